// One plan, as the person who decides on it sees it.
import { ask } from './api.js';
import { changeView, facts } from './changes.js';
import { fill, h } from './dom.js';
import { actionButton, badge, icon, messageOf, metaLine, when } from './parts.js';

const SHOWN = ['id', 'mode', 'tool', 'tier', 'description', 'principal', 'source', 'expires_at', 'arguments', 'targets', 'changes',
  'warnings', 'blocking_resources', 'preflight_passed', 'undoable', 'undo', 'undo_of', 'fingerprint', 'preview_on_request',
  'reason', 'steps', 'on_failure', 'approvers', 'first_approver', 'only_reads'];

const GRANT_SPANS = [['', 'once'], ['30m', 'for 30 minutes'], ['2h', 'for 2 hours'], ['8h', 'for 8 hours']];

/** @type {Record<string, string>} */
export const SOURCES = { llm: 'model', user: 'person', api: 'script', monitor: 'monitor' };

/**
 * Only what the gate wrote counts: an argument or an earlier state could pose as a price.
 * @param {Plan} plan
 */
function prices(plan) {
  const places = [plan, ...plan.changes, ...plan.changes.map((change) => change.after)];
  return places.flatMap((place) => (place && typeof place === 'object' ? Object.entries(place) : [])).filter(([name]) => /^price|_price$/.test(name));
}

/**
 * @param {string} tone
 * @param {Child} picture
 * @param {Child[]} text
 */
const callout = (tone, picture, ...text) => h('div', { class: `callout ${tone}` }, picture, h('div', {}, text));

/** @param {{undoable?: boolean, undo?: string}} what */
const undoNote = ({ undoable, undo }) => (undoable ? callout('', icon('undo'), h('strong', {}, 'Can be undone. '), undo)
  : callout('bad', icon('warning'), h('strong', {}, 'No undo. '), undo));

/**
 * @param {Plan} plan
 * @param {Step} step
 */
const stepView = (plan, step) => h('li', { class: 'step' },
  h('h3', {}, h('span', { class: 'number' }, step.step), h('span', {}, step.description), h('code', { class: 'muted' }, step.tool)),
  step.provisional && callout('warn', icon('warning'), h('strong', {}, 'Not sure. '), step.provisional),
  plan.changes.filter((change) => change.step === step.step).map(changeView),
  facts(Object.entries(step.arguments ?? {})),
  step.check && callout('busy', icon('check'), h('strong', {}, 'Check: '), step.check),
  step.undo && !step.undoable && undoNote(step));

/** @param {Plan} plan */
const stepsView = (plan) => [
  h('ol', { class: 'steps', 'aria-label': 'Steps' }, plan.steps?.map((step) => stepView(plan, step))),
  callout('', icon('undo'), plan.on_failure === 'stop' ? 'If a step fails, the plan stops, and what was done stays.' : 'If a step fails, those before it are rolled back.'),
];

/** @param {Plan} plan */
function planBody(plan) {
  const price = prices(plan);
  return [
    plan.reason && h('figure', { class: 'claim' }, h('figcaption', { class: 'muted' }, 'The asker’s reason, which nobody has checked'), h('blockquote', {}, plan.reason)),
    h('ul', { class: 'targets', 'aria-label': 'Targets' }, plan.targets.map((target) => h('li', {},
      h('span', { class: 'muted' }, target.affected_only ? `affects ${target.kind}` : target.kind), h('code', {}, target.name),
      target.host && target.kind !== 'host' && [h('span', { class: 'muted' }, 'on'), h('strong', {}, target.host)]))),
    price.length > 0 && callout('busy', h('strong', {}, 'Price'), facts(price)),
    plan.blocking_resources?.map((text) => callout('bad', icon('warning'), text)),
    plan.warnings.map((text) => callout('warn', icon('warning'), text)),
    plan.steps ? stepsView(plan) : plan.changes.map(changeView),
    facts(Object.entries(plan).filter(([name]) => !SHOWN.includes(name))),
    h('section', { class: 'asked' }, h('h3', {}, 'The call: ', h('code', {}, plan.tool)), facts(Object.entries(plan.arguments))),
    plan.only_reads ? callout('', icon('check'), plan.undo) : undoNote(plan),
    plan.approvers && callout('busy', icon('approvals'),
      plan.first_approver ? `${plan.first_approver} has approved. It needs a second person.` : 'It needs two approvers, neither of them the asker.'),
  ];
}

/**
 * @param {Question} question
 * @param {(approved: boolean) => Promise<void>} onDecided
 */
function decisionForm({ plan_id, name_to_type: name, grant_terms }, onDecided) {
  const terms = h('div', { class: 'callout warn', hidden: true }, icon('warning'), h('div', {}, grant_terms?.map((line) => h('p', {}, line))));
  const span = h('select', { onchange: () => { terms.hidden = !span.value; } }, GRANT_SPANS.map(([value, label]) => h('option', { value }, label)));
  const reason = h('input', { maxlength: 2000, placeholder: 'Reason to deny (the asker is told)', 'aria-label': 'Reason to deny' });
  const typed = h('input', { autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false' });
  const problem = h('p', { class: 'problem', role: 'alert' });
  const progress = h('p', { role: 'status' });
  /** @param {boolean} approved */
  const decide = async (approved) => {
    try {
      const { state, message } = await (approved ? ask('approve', { plan_id, confirm: typed.value.trim(), for: span.value || null })
        : ask('deny', { plan_id, reason: reason.value.trim() || null }));
      if (state === 'pending') return void fill(progress, message);
    } catch (error) {
      fill(problem, messageOf(error));
      return;
    }
    await onDecided(approved);
  };
  const approve = actionButton({ class: name ? 'danger' : 'primary', disabled: Boolean(name) }, [icon('check'), 'Approve'], () => decide(true));
  typed.addEventListener('input', () => { approve.disabled = typed.value.trim() !== name; });
  return [
    name && h('label', { class: 'confirm' }, h('span', {}, 'To approve, type ', h('code', {}, name)), typed),
    grant_terms && [h('label', { class: 'confirm' }, h('span', {}, 'This yes holds'), span), terms],
    h('div', { class: 'decision' }, reason, actionButton({}, 'Deny', () => decide(false)), approve),
    problem,
    progress,
  ];
}

/**
 * @param {string} id
 * @param {Pick<PlanSummary, 'description' | 'tier' | 'principal' | 'source' | 'expires_at'> & {undo_of?: string}} plan
 * @param {Child[]} content
 */
const card = (id, plan, ...content) => h('article', { class: 'card plan', tabindex: -1, 'data-plan': id },
  h('header', {}, h('div', { class: 'title' }, h('h2', {}, plan.description), badge(plan.tier, `${plan.tier} tier`)),
    metaLine(['Asked by ', h('strong', {}, plan.principal), ` (${SOURCES[plan.source] ?? plan.source})`],
      plan.expires_at && ['expires ', when(plan.expires_at)], h('code', {}, id), plan.undo_of && ['undoes ', h('code', {}, plan.undo_of)])),
  content);

/**
 * What became of a plan, in sentences.
 * @param {PlanSummary & {outcome?: string}} plan
 */
export function fate(plan) {
  const approval = plan.approved_by && `Approved by ${plan.approved_by}.`;
  /** @type {Record<string, (string | undefined)[]>} */
  const sentences = {
    draft: ['A dry run. Nobody has asked to run it.'],
    pending: [plan.first_approver ? `Approved by ${plan.first_approver}. It waits for a second approver.` : 'It waits for an approver.'],
    approved: [approval, `It runs when ${plan.principal} applies it.`],
    running: [approval, 'It is running.'],
    applied: [approval, 'It has run.'],
    failed: [approval, 'It failed.', plan.outcome],
    unknown: [approval, 'Its outcome is not known.', plan.outcome],
    denied: [`Denied by ${plan.denied_by}${plan.reason ? `: ${plan.reason}` : '.'}`],
    stale: ['Nothing ran.', plan.reason ?? 'Things changed after it was made.'],
    expired: ['Nothing ran. Its time ran out.'],
  };
  return (sentences[plan.state] ?? []).filter(Boolean).join(' ');
}

/** @param {PlanSummary} plan */
const fateLine = (plan) => h('p', { class: 'outcome' }, badge(plan.state), h('span', {}, fate(plan)));

/**
 * A plan that is not for this person to decide now. Its fate comes before its changes, which may be long.
 * @param {StoredPlan} stored
 */
export const planRecord = (stored) => card(stored.plan_id, { ...stored, undo_of: stored.plan.undo_of },
  h('div', { class: 'fate' }, fateLine(stored)), h('div', { class: 'plan-body' }, planBody(stored.plan)));

/**
 * `settle` puts the plan's fate where the buttons were, and moves nothing else.
 * @param {Question} question
 * @param {(approved: boolean) => Promise<void>} onDecided
 */
export function planCard(question, onDecided) {
  const { plan, plan_id } = question;
  const body = h('div', { class: 'plan-body' });
  const footer = h('footer', { tabindex: -1 }, decisionForm(question, onDecided));
  const preview = async () => fill(body, planBody((await ask('review', { plan_id, preview: true })).plan));
  fill(body, planBody(plan), plan.preview_on_request && actionButton({}, 'Preview what it would change', preview));
  const element = card(plan_id, plan, body, footer);
  return {
    element,
    state: 'pending',
    /** @param {PlanSummary} now */
    settle(now) {
      if (now.state === this.state) return;
      const hadFocus = footer.contains(document.activeElement);
      this.state = now.state;
      footer.style.minHeight = `${footer.offsetHeight}px`;
      element.classList.add('settled');
      fill(footer, fateLine(now));
      if (hadFocus) footer.focus({ preventScroll: true });
    },
  };
}
