// What a plan will do, and in a sentence what became of it.
import { changeView, facts } from './changes.js';
import { h } from './dom.js';
import { badge, callout, icon, metaLine, when } from './parts.js';

const SHOWN = ['id', 'mode', 'tool', 'tier', 'description', 'principal', 'source', 'expires_at', 'arguments', 'targets', 'changes',
  'warnings', 'blocking_resources', 'preflight_passed', 'undoable', 'undo', 'undo_of', 'fingerprint', 'preview_on_request',
  'reason', 'steps', 'on_failure', 'approvers', 'first_approver', 'only_reads'];

/** @type {Record<string, string>} */
export const SOURCES = { llm: 'model', user: 'person', api: 'API', console: 'in the console', monitor: 'monitor' };

/**
 * What is said of several hosts at once has a mark in the place of their names.
 * @param {string} text
 */
export const spoken = (text) => text.replaceAll(/(?<=^|\s)\{host\}(?=$|[\s,:]|\.(\s|$))/g, 'each host');

/**
 * Only what the gate wrote counts: an argument or an earlier state could pose as a price.
 * @param {Plan} plan
 */
function prices(plan) {
  const places = [plan, ...plan.changes, ...plan.changes.map((change) => change.after)];
  return places.flatMap((place) => (place && typeof place === 'object' ? Object.entries(place) : [])).filter(([name]) => /^price|_price$/.test(name));
}

/** @param {{undoable?: boolean, undo?: string}} what */
const undoNote = ({ undoable, undo = '' }) => (undoable ? callout('', icon('undo'), h('strong', {}, 'Can be undone. '),
  spoken(undo).replace(/^plan_undo /, 'Undo '))
  : callout('bad', icon('warning'), h('strong', {}, 'No undo. '), spoken(undo)));

/**
 * @param {Plan} plan
 * @param {Step} step
 */
const stepView = (plan, step) => h('li', { class: 'step' },
  h('h3', {}, h('span', { class: 'number' }, step.step), h('span', {}, spoken(step.description)), h('code', { class: 'muted' }, step.tool)),
  step.provisional && callout('warn', icon('warning'), h('strong', {}, 'Not sure. '), step.provisional),
  plan.changes.filter((change) => change.step === step.step).map(changeView),
  facts(Object.entries(step.arguments ?? {})),
  // No tick: this says what is asked, also of a check that failed or has not run.
  step.check && callout('busy', icon('magnifier'), h('strong', {}, 'Check: '), step.check),
  step.undo && !step.undoable && undoNote(step));

/** @param {Plan} plan */
const stepsView = (plan) => [
  h('ol', { class: 'steps', 'aria-label': 'Steps' }, plan.steps?.map((step) => stepView(plan, step))),
  callout('', icon('undo'), plan.on_failure === 'stop' ? 'If a step fails, the plan stops, and what was done stays.' : 'If a step fails, those before it are rolled back.'),
];

/** @param {Plan} plan */
export function planBody(plan) {
  const price = prices(plan);
  return [
    plan.reason && h('figure', { class: 'claim' }, h('figcaption', { class: 'muted' }, 'The asker’s reason, which nobody has checked'), h('blockquote', {}, plan.reason)),
    h('ul', { class: 'targets', 'aria-label': 'Targets' }, plan.targets.map((target) => h('li', {},
      h('span', { class: 'muted' }, target.affected_only ? `affects ${target.kind}` : target.kind), h('code', {}, target.name),
      target.host && target.kind !== 'host' && [h('span', { class: 'muted' }, 'on'), h('strong', {}, target.host)]))),
    price.length > 0 && callout('busy', h('strong', {}, 'Price'), facts(price)),
    plan.blocking_resources?.map((text) => callout('bad', icon('warning'), text)),
    plan.warnings.map((text) => callout('warn', icon('warning'), spoken(text))),
    plan.steps ? stepsView(plan) : plan.changes.map(changeView),
    facts(Object.entries(plan).filter(([name]) => !SHOWN.includes(name))),
    h('section', { class: 'asked' }, h('h3', {}, 'The call: ', h('code', {}, plan.tool)), facts(Object.entries(plan.arguments))),
    plan.only_reads ? callout('', icon('check'), plan.undo) : undoNote(plan),
    plan.approvers && callout('busy', icon('approvals'), 'It needs two approvers, neither of them the asker.'),
  ];
}

/**
 * @param {PlanSummary} plan
 * @param {boolean} linked whether its title leads to its page
 */
export const planHead = (plan, linked) => h('header', {},
  h('div', { class: 'title' }, h('h2', {}, linked ? planLink(plan) : spoken(plan.description)), badge(plan.tier, `${plan.tier} tier`)),
  metaLine(['Asked by ', h('strong', {}, plan.principal), ` (${SOURCES[plan.source] ?? plan.source})`], when(plan.created_at),
    plan.expires_at && ['expires ', when(plan.expires_at)], linked && h('code', {}, plan.plan_id),
    plan.undo_of && ['undoes ', h('a', { href: `#/approvals/${plan.undo_of}` }, plan.undo_of)]));

/** @param {{plan_id: string, description: string}} plan */
export const planLink = (plan) => h('a', { href: `#/approvals/${plan.plan_id}` }, spoken(plan.description));

/**
 * What became of a plan, in sentences.
 * @param {PlanSummary} plan
 */
export function fate(plan) {
  const approval = [plan.approved_by && `Approved by ${plan.approved_by}.`, plan.started_by && `Started by ${plan.started_by}.`];
  const undone = plan.undone_by && (plan.stands_in_part ? 'It was undone in part.' : 'It was undone.');
  /** @type {Record<string, (string | undefined)[]>} */
  const sentences = {
    draft: ['A dry run. Nobody has asked to run it.'],
    pending: [plan.first_approver ? `Approved by ${plan.first_approver}. It waits for a second person.` : 'It waits for an approver.'],
    approved: [...approval, `It runs when ${plan.principal} applies it.`],
    running: [...approval, 'It is running.'],
    applied: [...approval, 'It has run.', undone],
    failed: [...approval, 'It failed.', plan.outcome, undone],
    unknown: [...approval, 'Its outcome is not known, and its work may still go on.', plan.outcome, undone],
    denied: [`Denied by ${plan.denied_by}${plan.reason ? `: ${plan.reason}` : '.'}`],
    stale: ['Nothing ran.', plan.reason ?? 'Things changed after it was made.'],
    expired: ['Nothing ran. Its time ran out.'],
  };
  return (sentences[plan.state] ?? []).filter(Boolean).join(' ');
}

/** @param {PlanSummary} plan */
export const stateBadge = (plan) => badge(plan.undone_by && !plan.stands_in_part ? 'undone' : plan.state);

/** @param {PlanSummary} plan */
export const fateLine = (plan) => h('p', { class: 'outcome' }, stateBadge(plan), h('span', {}, fate(plan)));
