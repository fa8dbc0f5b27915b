// What models may repeat without asking.
import { ask } from './api.js';
import { h } from './dom.js';
import { actionButton, listSection, metaLine, when } from './parts.js';

/** @param {Grant} grant */
const grantRow = (grant) => h('li', { class: 'row' },
  h('div', {}, h('p', {}, h('strong', {}, grant.principal), ' may, without asking:'), grant.allows.map((line) => h('p', {}, h('code', {}, line))),
    metaLine(`used ${grant.uses === 1 ? 'once' : `${grant.uses} times`}`, ['ends ', when(grant.expires_at)],
      h('a', { href: `#/approvals/${grant.plan_id}` }, `given by ${grant.approved_by}`))),
  grant.may_end && actionButton({ class: 'small' }, 'End grant', () => ask('revoke_grant', { grant_id: grant.grant_id })));

export function grantsSection() {
  const { element, show } = listSection('Grants', grantRow);
  return { element, refresh: async () => show((await ask('grants')).grants) };
}
