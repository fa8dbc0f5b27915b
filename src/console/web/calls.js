// A change that the person asks for in the console. It passes the gate like any other.
import { ask, Refusal } from './api.js';
import { modal, messageOf, toast } from './parts.js';
import { planCard } from './plan.js';

/** @param {string} plan_id */
async function applyPlan(plan_id) {
  try {
    toast((await ask('call', { tool: 'plan_apply', arguments: { plan_id } })).message ?? 'Done.');
  } catch (error) {
    toast(messageOf(error), true);
  }
}

/**
 * @param {Status} status
 * @param {string} title
 * @param {string} tool
 * @param {object} args
 */
export async function callTool(status, title, tool, args) {
  try {
    toast((await ask('call', { tool, arguments: args })).message ?? 'Done.');
  } catch (error) {
    const plan_id = error instanceof Refusal && error.envelope.code === 'APPROVAL_REQUIRED' && error.envelope.plan_id;
    if (!plan_id) throw error;
    if (!status.approver) return toast(`Plan ${plan_id} waits for an approver. Once it is approved, ask for the same again.`);
    const question = await ask('review', { plan_id });
    await modal(title, (close) => planCard(question, async (approved) => {
      if (approved) await applyPlan(plan_id);
      close();
    }).element);
  }
}

/**
 * The card on which to decide a waiting plan, or nothing when it has stopped waiting meanwhile.
 * @param {PlanSummary} plan
 * @param {Status} status
 */
export async function decisionCard({ plan_id, principal, source }, status) {
  const question = await ask('review', { plan_id }).catch((error) => {
    if (!(error instanceof Refusal && error.envelope.code === 'CONFLICT')) throw error;
    return undefined;
  });
  // Whoever asked runs the plan, and here that may be the person who is looking.
  return question && planCard(question, async (approved) => {
    if (approved && principal === status.principal && source === 'user') await applyPlan(plan_id);
  });
}
