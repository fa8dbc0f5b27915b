// A change that the person asks for in the console. It passes the gate like any other.
import { ask, Refusal, unlessEnded } from './api.js';
import { nameField, questionBody } from './decision.js';
import { h } from './dom.js';
import { actionButton, icon, modal, toast } from './parts.js';
import { planBody, spoken } from './plan.js';

/** @param {string} id */
const openPlan = (id) => { location.hash = `#/approvals/${id}`; };

/**
 * One that needs approval leads to its plan's page.
 * @param {string} tool
 * @param {object} args
 */
export async function callTool(tool, args) {
  try {
    return await ask('call', { tool, arguments: args });
  } catch (error) {
    const plan_id = error instanceof Refusal && error.envelope.code === 'APPROVAL_REQUIRED' && error.envelope.plan_id;
    if (!plan_id) throw error;
    return void openPlan(plan_id);
  }
}

/** @param {string} plan_id */
export const applyPlan = (plan_id) => callTool('plan_apply', { plan_id, wait_seconds: 1 }).catch(unlessEnded(plan_id));

/**
 * It is shown as a dry run, so that nothing waits for anyone when the person thinks better of it.
 * @param {Status} status
 * @param {string} original
 */
async function offerUndo(status, original) {
  const { plan_id, plan, needs_approval, message } = await ask('call', { tool: 'plan_undo', arguments: { plan_id: original, dry_run: true } });
  if (!plan_id || !plan || plan_id === original) return toast(message ?? 'There is nothing to undo.');
  const question = needs_approval && status.approver && !plan.approvers ? await ask('review', { plan_id }) : undefined;
  return modal('Undo this change?', (close) => {
    const go = actionButton({ class: 'primary' }, question ? 'Approve and run' : needs_approval ? 'Ask for approval' : 'Undo it', async () => {
      try {
        if (question) await ask('approve', { plan_id, confirm: typed.text() });
        await applyPlan(plan_id);
        openPlan(plan_id);
      } finally {
        close();
      }
    });
    const typed = nameField(question?.name_to_type, [go]);
    return h('article', { class: 'card plan' }, h('header', {}, h('h2', {}, spoken(plan.description))),
      question ? questionBody(question) : h('div', { class: 'plan-body' }, planBody(plan)),
      h('footer', {}, typed.element, h('div', { class: 'decision' }, h('button', { onclick: close }, 'Cancel'), go)));
  });
}

/**
 * @param {PlanSummary} plan
 * @param {Status} status
 */
export const undoButton = (plan, status) =>
  plan.may_undo && actionButton({ class: 'small' }, [icon('undo'), 'Undo'], () => offerUndo(status, plan.plan_id));
