// The record, newest first.
import { ask } from './api.js';
import { callTool } from './calls.js';
import { changeView, facts } from './changes.js';
import { h, liveList } from './dom.js';
import { actionButton, badge, emptyNote, icon, messageOf, metaLine, pageHead, toast } from './parts.js';
import { SOURCES } from './plan.js';

const PAGE = 50;
const FORWARDING = ['approve', 'deny', 'plan_apply', 'plan_undo', 'plan_get'];

/**
 * @param {string} label
 * @param {[string, string][]} choices
 */
const choice = (label, choices) => h('select', { 'aria-label': label }, choices.map(([value, text]) => h('option', { value }, text)));

/**
 * A record is of one moment, so a call that had to wait reads "asked" for ever.
 * @param {AuditRecord} record
 */
function outcomeBadge({ outcome, tool, dry_run }) {
  if (outcome === 'ok' && (tool === 'approve' || tool === 'deny')) return badge(tool === 'deny' ? 'denied' : 'approved');
  return dry_run ? badge('dry run') : badge(outcome, { intent: 'started', pending: 'asked' }[outcome]);
}

/** @param {AuditRecord} record */
function headline(record) {
  const given = Object.entries(record.arguments).filter(([name]) => name !== 'host')
    .map(([name, value]) => `${name} ${typeof value === 'string' ? value : JSON.stringify(value)}`);
  return (record.outcome !== 'pending' && record.message) || given.join(', ');
}

/** @param {AuditRecord} record */
function recordBody({ seq, time, duration_ms: ms, changes, arguments: given, plan_id, ...rest }) {
  const more = Object.entries(rest).filter(([name]) => !['principal', 'source', 'tool', 'host', 'outcome'].includes(name));
  return h('div', { class: 'record-body' }, changes?.map(changeView),
    facts([['arguments', given], ...more, ['record', `${seq}, at ${time}, took ${ms} ms`]]),
    plan_id && h('a', { href: `#/activity/${plan_id}` }, `All steps of plan ${plan_id}`));
}

/**
 * @param {AuditRecord} record
 * @param {Child} action
 */
function recordRow(record, action) {
  const date = new Date(record.time);
  const day = date.toDateString() === new Date().toDateString() ? {} : /** @type {const} */ ({ month: 'short', day: 'numeric' });
  const details = h('details', {}, h('summary', {},
    outcomeBadge(record),
    h('div', {}, h('p', { class: 'headline' }, h('code', {}, record.tool), ' ', headline(record)),
      metaLine(h('time', { datetime: record.time }, date.toLocaleString([], { ...day, hour: '2-digit', minute: '2-digit', second: '2-digit', hour12: false })),
        `${record.principal} (${SOURCES[record.source] ?? record.source})`, record.host && `on ${record.host}`,
        record.approved_by && `approved by ${record.approved_by}`))));
  details.addEventListener('toggle', () => details.append(recordBody(record)), { once: true });
  return h('li', { class: 'record' }, details, action);
}

/**
 * @param {string} planId shows only this plan's steps
 * @param {Status} status
 * @returns {Page}
 */
export function activityPage(planId, status) {
  const text = h('input', { type: 'search', placeholder: 'Search arguments and messages', 'aria-label': 'Search' });
  const [tool, host, principal] = ['Tool', 'Host', 'Who'].map((name) => h('input', { placeholder: name, 'aria-label': name, autocapitalize: 'off' }));
  const kind = choice('Kind', [['changes', 'Changes'], ['all', 'Reads too']]);
  const outcome = choice('Outcome', [['', 'Any outcome'], ['ok', 'OK'], ['refused', 'Refused'], ['failed', 'Failed'], ['unknown', 'Unknown'], ['pending', 'Asked']]);
  const age = choice('Age', [['', 'Any time'], ['1', 'Last hour'], ['24', 'Last day'], ['168', 'Last week']]);
  const list = h('ul', { class: 'card rows', hidden: true });
  const empty = emptyNote('activity', 'No record matches', 'Every answered call is recorded. Widen the filters, or show reads too.');
  /** @type {(AuditRecord & {undoable: boolean})[]} */
  let records = [];
  let filtering = 0;

  const show = liveList(list, (/** @type {typeof records[0]} */ record) => recordRow(record, record.undoable &&
    actionButton({ class: 'small' }, [icon('undo'), 'Undo'], () => callTool(status, 'Undo this change?', 'plan_undo', { plan_id: record.plan_id }))));
  const older = actionButton({ hidden: true }, 'Show older', () => load(records.at(-1)?.seq));

  /** @param {number} [before] */
  async function load(before) {
    const mine = filtering;
    const found = await ask('records', {
      text: text.value.trim() || null, tool: tool.value.trim() ? `*${tool.value.trim()}*` : null, host: host.value.trim() || null,
      principal: principal.value.trim() || null, outcome: outcome.value || null, plan_id: planId || null, before, limit: PAGE,
      since_ms: age.value ? Date.now() - Number(age.value) * 3_600_000 : 0, without_reads: kind.value === 'changes' && !planId,
    });
    if (mine !== filtering) return;
    const page = found.records.map((record) => ({ ...record, undoable: status.role !== 'viewer' && record.outcome === 'ok' && !record.dry_run &&
      !FORWARDING.includes(record.tool) && found.undoable.includes(record.plan_id ?? '') }));
    const joint = records.findIndex((record) => record.seq === page.at(-1)?.seq);
    if (before || joint < 0) older.hidden = page.length < PAGE;
    records = before ? [...records.filter((record) => record.seq >= before), ...page] : [...page, ...(joint < 0 ? [] : records.slice(joint + 1))];
    const undone = records.filter((record) => record.outcome === 'ok').map((record) => record.undo_of);
    show(records.map((record) => ({ ...record, undoable: record.undoable && !undone.includes(record.plan_id) })));
    list.hidden = records.length === 0;
    empty.hidden = records.length > 0;
  }

  function refilter() {
    const mine = ++filtering;
    records = [];
    setTimeout(() => mine === filtering && load().catch((error) => toast(messageOf(error), true)), 200);
  }

  const verify = actionButton({}, 'Verify the record', async () => {
    const chain = await ask('verify');
    toast(`All ${chain.records} records are intact. The chain’s head is ${chain.head}.`);
  });
  const filters = planId ? h('p', {}, 'The steps of plan ', h('code', {}, planId), '. ', h('a', { href: '#/activity' }, 'Show everything'))
    : h('div', { class: 'filters', role: 'search', oninput: refilter }, text, kind, outcome, age, tool, host, principal);
  return {
    element: h('div', { class: 'stack' }, pageHead('Activity', 'Who asked for what, and what came of it.', verify), filters, list, empty, older),
    refresh: () => load(),
  };
}
