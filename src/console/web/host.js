// One host: what is wrong and why, what was not checked, and its past.
import { ask, unless } from './api.js';
import { callTool } from './calls.js';
import { fill, h } from './dom.js';
import { healthBadge, scheduleText } from './health.js';
import { actionButton, badge, callout, duration, emptyNote, icon, listSection, loader, metaLine, pageHead, when } from './parts.js';
import { planRow } from './plan-row.js';
import { plot } from './plot.js';

const HOUR = 3_600_000;
const SPANS = { '1 h': HOUR, '6 h': 6 * HOUR, '24 h': 24 * HOUR, '7 days': 168 * HOUR };
const EXPLAINED = /** @type {const} */ ([['expected', 'Expected'], ['evidence', 'Cause'], ['impact', 'Impact'], ['recommended_action', 'Next']]);

/** @param {Finding} finding */
const explanation = (finding) => h('dl', { class: 'facts' }, EXPLAINED.map(([key, label]) =>
  finding[key] && finding[key] !== finding.actual && [h('dt', {}, label), h('dd', {}, finding[key].split('\n').map((line) => h('p', {}, line)))]));

/**
 * @param {Alert & {finding?: Finding}} alert
 * @param {Status} status
 */
const alertRow = (alert, status) => h('li', { class: 'row' }, healthBadge(alert.severity),
  h('div', {}, h('p', {}, alert.message), alert.finding && explanation(alert.finding),
    metaLine(['first seen ', when(alert.first_seen)], alert.acknowledged_by && `acknowledged by ${alert.acknowledged_by}`)),
  !alert.acknowledged_by && status.role !== 'viewer' &&
    actionButton({ class: 'small' }, 'Acknowledge', () => callTool('health_acknowledge_alert', { alert_id: alert.alert_id })));

/** @param {Finding} finding */
const uncheckedRow = (finding) => h('li', { class: 'row' }, h('div', {}, h('p', {}, h('strong', {}, finding.name)), h('p', { class: 'muted' }, finding.evidence)));

/** @param {Host['past_alerts'][0]} alert */
const pastRow = (alert) => h('li', { class: 'row' }, healthBadge(alert.severity),
  h('div', {}, h('p', {}, alert.message), metaLine(['cleared ', when(alert.cleared)], `after ${duration(alert.cleared - alert.first_seen)}`)));

/** @param {Host} host */
const standing = (host) => [
  h('p', { class: 'summary' }, healthBadge(host.health), host.check && h('span', {}, 'checked ', when(host.check.time)),
    host.groups.map((group) => badge('', group)),
    h('span', { class: 'muted' }, host.monitored && !host.watched ? 'The monitor does not watch it' : scheduleText(host))),
  host.check?.status !== 'OK' && host.check?.findings.length === 0 && !host.alerts.some((alert) => alert.message === host.check?.message) &&
    callout('bad', icon('warning'), 'The last check failed. ', host.check.message),
];

/**
 * @param {Status} status
 * @param {string} name
 * @returns {Page}
 */
export function hostPage(status, name) {
  let span = 6 * HOUR;
  const top = h('div', { class: 'stack' }), plots = h('div', { class: 'card plots' });
  const missing = emptyNote('warning', 'This host cannot be shown', 'It has left the config, or is beyond this token’s reach.');
  const alerts = listSection('Alerts', (/** @type {Alert & {finding?: Finding}} */ alert) => alertRow(alert, status));
  const unchecked = listSection('Not checked', uncheckedRow), past = listSection('Past alerts', pastRow);
  const changes = listSection('Changes', (/** @type {PlanSummary} */ plan) => planRow(plan, status));

  const load = loader(async () => {
    const host = await ask('host', { host: name, span_ms: span }).catch(unless('NOT_FOUND'));
    missing.hidden = Boolean(host);
    content.hidden = check.hidden = !host;
    if (!host) return;
    const findings = host.check?.findings ?? [];
    fill(top, standing(host));
    alerts.show(host.alerts.map((alert) => ({ ...alert, last_seen: '', finding: findings.find((one) => one.check_id === alert.check_id) }))
      .sort((one, other) => one.severity.localeCompare(other.severity) || one.check_id.localeCompare(other.check_id)));
    unchecked.show(findings.filter((finding) => finding.status === 'UNKNOWN'));
    history.hidden = !host.latest;
    fill(plots, plot('Load', 'load', host, span), plot('Memory', 'memory_pct', host, span), plot('Fullest disk', 'disk_pct', host, span));
    past.show(host.past_alerts);
    changes.show((await ask('changes', { host: host.name, limit: 20 })).changes);
  });

  const spans = h('div', { class: 'segments', role: 'group', 'aria-label': 'Time span' }, Object.entries(SPANS).map(([label, ms]) =>
    actionButton({ 'aria-pressed': String(ms === span) }, label, () => {
      span = ms;
      for (const button of spans.children) button.ariaPressed = String(button.textContent === label);
      return load.now();
    })));
  const history = h('section', { class: 'stack' }, h('div', { class: 'page-head' }, h('h2', { class: 'section' }, 'Over time'), spans), plots);
  const content = h('div', { class: 'stack', hidden: true }, top, alerts.element, unchecked.element, history, changes.element, past.element);
  // The deepest, so that it looks again at whatever has an alert.
  const check = actionButton({ hidden: true }, 'Check now', () => callTool('health_run_check', { host: name, profile: 'deep' }));
  return { element: h('div', { class: 'stack' }, pageHead(name, '', check), missing, content), refresh: load.now };
}
