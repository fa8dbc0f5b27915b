// What was changed, a row each. The record of every call is behind a switch.
import { ask } from './api.js';
import { fill, h, liveList } from './dom.js';
import { actionButton, callout, emptyNote, icon, loader, pageHead } from './parts.js';
import { planRow } from './plan-row.js';
import { recordList } from './records.js';

/**
 * @param {Status} status
 * @returns {Page}
 */
function changeList(status) {
  const text = h('input', { type: 'search', placeholder: 'Search text, hosts, tools, names, ids', 'aria-label': 'Search' });
  const list = h('ul', { class: 'card rows', hidden: true }), show = liveList(list, (/** @type {PlanSummary} */ plan) => planRow(plan, status));
  const empty = emptyNote('activity', 'No change matches', 'Changes are listed for 30 days. Older ones, refusals and reads are under “Every call”.');
  /** Where older ones go on. @type {string | undefined} */
  let next;
  let pages = 1, oldest = '';

  // Every row is asked for again, since an old one may have been undone.
  const load = loader(async () => {
    /** @type {PlanSummary[]} */
    const rows = [];
    next = undefined;
    for (let page = 0; !page || (next && (page < pages || (pages > 1 && (rows.at(-1)?.created_at ?? '') > oldest))); page++) {
      /** @type {Answers['changes']} */
      const found = await ask('changes', { text: text.value.trim() || null, before: next });
      rows.push(...found.changes);
      next = found.next_before;
    }
    oldest = rows.at(-1)?.created_at ?? '';
    show(rows);
    list.hidden = rows.length === 0;
    empty.hidden = rows.length > 0 || Boolean(next);
    older.hidden = !next;
  });
  const older = actionButton({ hidden: true }, 'Show older', () => {
    pages++;
    return load.now();
  });
  text.addEventListener('input', () => {
    pages = 1;
    load.soon();
  });
  return { element: h('div', { class: 'stack' }, h('div', { class: 'filters', role: 'search' }, text), list, empty, older), refresh: load.now };
}

/**
 * @param {Status} status
 * @returns {Page}
 */
export function activityPage(status) {
  const changes = changeList(status), records = recordList(status, '');
  const place = h('div', {}, changes.element), verified = h('div', { hidden: true, role: 'status' });
  let shown = changes;

  const every = actionButton({ class: 'switch', role: 'switch', 'aria-checked': 'false' }, [h('span', { class: 'track' }), 'Every call'], () => {
    shown = shown === changes ? records : changes;
    every.ariaChecked = String(shown === records);
    fill(place, shown.element);
    return shown.refresh(status);
  });
  const verify = status.sees_all && actionButton({}, 'Verify the record', async () => {
    verified.hidden = true;
    const chain = await ask('verify');
    fill(verified, callout('good', icon('check'), `All ${chain.records} records are intact. The chain’s head is `, h('code', {}, chain.head))).hidden = false;
  });
  const head = pageHead('Activity', 'Who asked for what, and what came of it.', h('div', { class: 'actions' }, every, verify));
  return { element: h('div', { class: 'stack' }, head, verified, place), refresh: (now) => shown.refresh(now) };
}
