// Each host's health, as the monitor last saw it. The worst come first.
import { ask } from './api.js';
import { callTool } from './calls.js';
import { fill, h, liveList } from './dom.js';
import { actionButton, badge, duration, metaLine, pageHead, when } from './parts.js';
import { plot } from './plot.js';

const HOUR = 3_600_000;
const SPANS = { '1 h': HOUR, '6 h': 6 * HOUR, '24 h': 24 * HOUR, '7 days': 168 * HOUR };
const WORST_FIRST = ['UNREACHABLE', 'CRIT', 'WARN', 'STALE', 'UNKNOWN', 'UNCHECKED', 'OK'];
/** @type {Record<string, string>} */
const LABELS = { OK: 'healthy', WARN: 'warning', CRIT: 'critical', UNKNOWN: 'partly checked', UNCHECKED: 'not checked', STALE: 'no recent check' };

/**
 * An old "healthy" is no answer.
 * @param {Host} host
 * @param {Fleet} fleet
 */
function healthOf({ latest }, fleet) {
  if (!latest) return 'UNCHECKED';
  return fleet.now - latest.time > fleet.every_ms * 2 + 120_000 ? 'STALE' : latest.status;
}

/**
 * @param {Alert} alert
 * @param {Status} status
 */
const alertRow = (alert, status) => h('li', { class: 'row' }, badge(alert.severity, LABELS[alert.severity.toUpperCase()]),
  h('div', {}, h('p', {}, alert.message), metaLine(['first seen ', when(alert.first_seen)], alert.acknowledged_by && `acknowledged by ${alert.acknowledged_by}`)),
  !alert.acknowledged_by && status.role !== 'viewer' && actionButton({ class: 'small' }, 'Acknowledge', () =>
    callTool(status, 'Acknowledge this alert?', 'health_acknowledge_alert', { alert_id: alert.alert_id })));

/**
 * @param {string} _
 * @param {Status} status
 * @returns {Page}
 */
export function fleetPage(_, status) {
  let span = 6 * HOUR;
  let range = { from: 0, to: 0, step: 0 };
  const summary = h('p', { class: 'summary' });
  const list = h('div', { class: 'stack' });

  const show = liveList(list, (/** @type {Host & {health: string}} */ host) => h('article', { class: 'card host' },
    h('header', {}, h('div', { class: 'title' }, h('h2', {}, host.name), badge(host.health, LABELS[host.health] ?? host.health.toLowerCase())),
      metaLine(host.groups.join(', '), host.latest && ['checked ', when(host.latest.time)], !host.watched && 'the monitor does not watch it')),
    host.samples.some((sample) => Object.keys(sample).length > 1) && h('div', { class: 'plots' },
      plot('Load', 'load', host, range), plot('Memory', 'memory_pct', host, range), plot('Fullest disk', 'disk_pct', host, range)),
    host.alerts.length > 0 && h('ul', { class: 'rows' }, host.alerts.map((alert) => alertRow(alert, status)))));

  async function refresh() {
    const fleet = await ask('fleet', { span_ms: span });
    const hosts = fleet.hosts.map((host) => ({ ...host, span, health: healthOf(host, fleet) }));
    range = { from: fleet.now - span, to: fleet.now, step: fleet.step_ms };
    show(hosts.sort((one, other) => WORST_FIRST.indexOf(one.health) - WORST_FIRST.indexOf(other.health)));
    fill(summary, WORST_FIRST.map((health) => {
      const count = hosts.filter((host) => host.health === health).length;
      return count > 0 && badge(health, `${count} ${LABELS[health] ?? health.toLowerCase()}`);
    }), h('span', { class: 'muted' }, `Checked every ${duration(fleet.every_ms)}`));
  }

  const spans = h('div', { class: 'segments', role: 'group', 'aria-label': 'Time span' }, Object.entries(SPANS).map(([label, ms]) =>
    actionButton({ 'aria-pressed': String(ms === span) }, label, () => {
      span = ms;
      for (const button of spans.children) button.ariaPressed = String(button.textContent === label);
      return refresh();
    })));
  return { element: h('div', { class: 'stack' }, pageHead('Fleet', 'Health and alerts of each host, the worst first.', spans), summary, list), refresh };
}
