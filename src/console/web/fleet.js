// A line for each host, the worst first.
import { ask } from './api.js';
import { fill, h, liveList } from './dom.js';
import { figuresNow, HEALTH, healthBadge, reading, scheduleText } from './health.js';
import { actionButton, badge, choice, emptyNote, loader, pageHead, when } from './parts.js';

const FIGURES = /** @type {const} */ ([['load', 'load'], ['memory_pct', 'memory'], ['disk_pct', 'disk']]);

/** @param {HostRow} host */
const hostCells = (host) => [
  healthBadge(host.health),
  h('span', { class: 'worst' }, host.worst_alert ?? h('span', { class: 'muted' }, host.groups.join(', ')),
    host.alert_count > 1 && h('span', { class: 'muted' }, ` and ${host.alert_count - 1} more`)),
  h('span', { class: 'figures' }, host.latest && FIGURES.map(([measure, label]) =>
    h('span', {}, h('span', { class: 'muted' }, `${label} `), reading(measure, host.latest?.[measure])))),
  h('span', { class: 'checked muted' }, host.checked ? when(host.checked) : !host.watched && 'not watched'),
];

/** @returns {Page} */
export function fleetPage() {
  const text = h('input', { type: 'search', placeholder: 'Search hosts', 'aria-label': 'Search', autocapitalize: 'off' });
  const group = choice('Group', []), showGroups = liveList(group, (/** @type {string} */ name) => h('option', { value: name }, name || 'All groups'));
  const summary = h('p', { class: 'summary' }), range = h('span', { class: 'muted' });
  const list = h('ul', { class: 'card rows', hidden: true });
  const empty = emptyNote('fleet', 'No host matches', 'Widen the search.');
  /** Filled apart from the links, so that a new check does not take the focus. @type {Map<string, HTMLElement>} */
  const cells = new Map();
  const show = liveList(list, (/** @type {string} */ name) => {
    const place = h('div');
    cells.set(name, place);
    return h('li', { class: 'host' }, h('a', { href: `#/fleet/${encodeURIComponent(name)}` }, name), place);
  });
  let offset = 0, pageSize = 0;

  const load = loader(async () => {
    const fleet = await ask('hosts', { text: text.value.trim() || null, group: group.value || null, offset });
    pageSize = fleet.page_size;
    show(fleet.hosts.map((host) => host.name));
    for (const host of fleet.hosts) fill(cells.get(host.name) ?? h('div'), hostCells({ ...host, latest: figuresNow(host, fleet) }));
    showGroups(['', ...fleet.groups]);
    fill(summary, Object.entries(HEALTH).map(([health, label]) => fleet.counts[health] > 0 && badge(health, `${fleet.counts[health]} ${label}`)),
      h('span', { class: 'muted' }, scheduleText(fleet)));
    fill(range, `${offset + 1} to ${offset + fleet.hosts.length} of ${fleet.total}`);
    [earlier.disabled, later.disabled] = [offset === 0, offset + pageSize >= fleet.total];
    pager.hidden = earlier.disabled && later.disabled;
    list.hidden = fleet.hosts.length === 0;
    empty.hidden = fleet.hosts.length > 0;
  });
  const [earlier, later] = /** @type {const} */ ([['Previous', -1], ['Next', 1]]).map(([label, by]) => actionButton({ class: 'small' }, label, () => {
    offset = Math.max(offset + by * pageSize, 0);
    return load.now();
  }));
  const pager = h('div', { class: 'actions', hidden: true }, range, earlier, later);

  function refilter() {
    offset = 0;
    load.soon();
  }

  const filters = h('div', { class: 'host-filters', role: 'search', oninput: refilter }, text, group);
  return { element: h('div', { class: 'stack' }, pageHead('Fleet', 'The health of each host, the worst first.'), filters, summary, pager, list, empty), refresh: load.now };
}
