// An approver's yes or no to a waiting plan.
import { ask, startPlan, unless } from './api.js';
import { fill, h } from './dom.js';
import { actionButton, callout, icon, messageOf } from './parts.js';
import { planBody } from './plan.js';

const GRANT_SPANS = [['', 'once'], ['30m', 'for 30 minutes'], ['2h', 'for 2 hours'], ['8h', 'for 8 hours']];

/**
 * Nothing when the plan has stopped waiting meanwhile.
 * @param {string} plan_id
 */
export const findQuestion = (plan_id) => ask('review', { plan_id }).catch(unless('CONFLICT'));

/**
 * The whole plan, with its preview where it offers one.
 * @param {Question} question
 */
export function questionBody({ plan, plan_id }) {
  const body = h('div', { class: 'plan-body' });
  const preview = async () => fill(body, planBody((await ask('review', { plan_id, preview: true })).plan));
  return fill(body, planBody(plan), plan.preview_on_request && actionButton({}, 'Preview what it would change', preview));
}

/**
 * The field for what cannot be undone. Its buttons work once the name stands in it.
 * @param {string | undefined} name
 * @param {HTMLButtonElement[]} buttons
 */
export function nameField(name, buttons) {
  const typed = h('input', { autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false' });
  const follow = () => buttons.forEach((button) => { button.disabled = Boolean(name) && typed.value.trim() !== name; });
  typed.addEventListener('input', follow);
  follow();
  return { element: name && h('label', { class: 'confirm' }, h('span', {}, 'To approve, type ', h('code', {}, name)), typed), text: () => typed.value.trim() };
}

/**
 * `options` go at the plan's end. `buttons` are few, so that they can stay in view on a phone.
 * @param {Question} question
 */
export function decisionForm({ plan_id, plan, name_to_type: name, grant_terms }) {
  const terms = callout('warn', icon('warning'), grant_terms?.map((line) => h('p', {}, line)));
  const span = h('select', { onchange: () => { terms.hidden = !span.value; } }, GRANT_SPANS.map(([value, label]) => h('option', { value }, label)));
  const reason = h('input', { maxlength: 2000, placeholder: 'The asker is told' });
  const problem = h('p', { class: 'problem', role: 'alert' });
  /** @param {() => Promise<unknown>} act */
  const telling = (act) => () => act().then(() => fill(problem), (error) => fill(problem, messageOf(error)));
  const approve = () => ask('approve', { plan_id, confirm: typed.text(), for: span.value || null });
  const approveOnly = actionButton({}, 'Approve', telling(approve));
  // Once it is approved this form is gone, so a failure to start is left to the button's own note.
  const approveAndRun = actionButton({ class: name ? 'danger' : 'primary', hidden: Boolean(plan.approvers) && !plan.first_approver },
    'Approve and run', async () => {
      if ((await approve()).state === 'approved') await startPlan(plan_id);
    });
  const typed = nameField(name, [approveOnly, approveAndRun]);
  terms.hidden = true;
  return {
    options: h('div', { class: 'options' }, grant_terms && h('label', {}, 'This yes holds', span), h('label', {}, 'Reason to deny', reason), terms),
    buttons: [typed.element, problem, h('div', { class: 'decision' },
      actionButton({}, 'Deny', telling(() => ask('deny', { plan_id, reason: reason.value.trim() || null }))), approveOnly, approveAndRun)],
  };
}
