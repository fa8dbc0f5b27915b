// The record, newest first.
import { ask } from './api.js';
import { changeView, facts } from './changes.js';
import { h, liveList } from './dom.js';
import { actionButton, badge, choice, emptyNote, loader, metaLine, pageHead } from './parts.js';
import { SOURCES } from './plan.js';

const PAGE = 50;
/** After a longer absence the list begins anew, and does not fetch all that came meanwhile. */
const CATCH_UP = 500;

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
    plan_id && h('a', { href: `#/approvals/${plan_id}` }, `Plan ${plan_id}`));
}

/** @param {AuditRecord} record */
function recordRow(record) {
  const date = new Date(record.time);
  const day = date.toDateString() === new Date().toDateString() ? {} : /** @type {const} */ ({ month: 'short', day: 'numeric' });
  const details = h('details', {}, h('summary', {},
    outcomeBadge(record),
    h('div', {}, h('p', { class: 'headline' }, h('code', {}, record.tool), ' ', headline(record)),
      metaLine(h('time', { datetime: record.time }, date.toLocaleString([], { ...day, hour: '2-digit', minute: '2-digit', second: '2-digit', hour12: false })),
        `${record.principal} (${SOURCES[record.source] ?? record.source})`, record.host && `on ${record.host}`,
        record.approved_by && `approved by ${record.approved_by}`))));
  details.addEventListener('toggle', () => details.append(recordBody(record)), { once: true });
  return h('li', { class: 'record' }, details);
}

/**
 * @param {Status} status
 * @param {string} planId shows only this plan's records
 * @returns {Page}
 */
export function recordList(status, planId) {
  const text = h('input', { type: 'search', placeholder: 'Search arguments and messages', 'aria-label': 'Search' });
  const [tool, host, principal] = ['Tool', 'Host', 'Who'].map((name) => h('input', { placeholder: name, 'aria-label': name, autocapitalize: 'off' }));
  const kind = choice('Kind', [['all', 'Reads too'], ['changes', 'No reads']]);
  const outcome = choice('Outcome', [['', 'Any outcome'], ['ok', 'OK'], ['refused', 'Refused'], ['failed', 'Failed'], ['unknown', 'Unknown'], ['pending', 'Asked']]);
  const age = choice('Age', [['', 'Any time'], ['1', 'Last hour'], ['24', 'Last day'], ['168', 'Last week']]);
  const list = h('ul', { class: 'card rows', hidden: true }), show = liveList(list, recordRow);
  const empty = emptyNote('activity', 'No record matches', 'Every answered call is recorded. Widen the filters.');
  /** @type {AuditRecord[]} */
  let records = [];
  let filtered = '', wantsOlder = false;

  const load = loader(async () => {
    const filter = {
      text: text.value.trim() || null, tool: tool.value.trim() ? `*${tool.value.trim()}*` : null, host: host.value.trim() || null,
      principal: principal.value.trim() || null, outcome: outcome.value || null, plan_id: planId || null, without_reads: kind.value === 'changes',
    };
    const key = JSON.stringify([filter, age.value]), have = key === filtered ? records : [];
    const since_ms = age.value ? Date.now() - Number(age.value) * 3_600_000 : 0, newer = have.length > 0 && !wantsOlder;
    wantsOlder = false;
    const { records: found } = await ask('records', { ...filter, since_ms, ...(newer ? { after: have[0].seq, limit: CATCH_UP } : { before: have.at(-1)?.seq, limit: PAGE }) });
    const anew = newer && found.length === CATCH_UP;
    if (!newer || anew) older.hidden = found.length < PAGE;
    [records, filtered] = [anew ? found : newer ? [...found, ...have] : [...have, ...found], key];
    show(records);
    list.hidden = records.length === 0;
    empty.hidden = records.length > 0;
  });
  const older = actionButton({ hidden: true }, 'Show older', () => {
    wantsOlder = true;
    return load.now();
  });
  const filters = !planId && h('div', { class: 'filters', role: 'search', oninput: load.soon }, text, kind, outcome, age, tool, host, status.sees_all && principal);
  return { element: h('div', { class: 'stack' }, filters, list, empty, older), refresh: load.now };
}

/**
 * @param {Status} status
 * @param {string} planId
 * @returns {Page}
 */
export function recordsPage(status, planId) {
  const { element, refresh } = recordList(status, planId);
  const head = pageHead('Records', `Of plan ${planId}`, h('a', { href: `#/approvals/${encodeURIComponent(planId)}` }, 'The plan'));
  return { element: h('div', { class: 'stack' }, head, element), refresh };
}
