// The plan that a link leads to. It stands alone, so that nobody approves another in its place.
import { findPlan } from './api.js';
import { decisionCard } from './calls.js';
import { fill, h } from './dom.js';
import { emptyNote, pageHead } from './parts.js';
import { planRecord } from './plan.js';

/**
 * @param {string} id
 * @returns {Page}
 */
export function linkedPlanPage(id) {
  const place = h('div');
  const missing = emptyNote('warning', 'This plan cannot be shown',
    'The link is wrong, the plan is beyond this token’s reach, or it ended over 30 days ago.');
  /** @type {Awaited<ReturnType<typeof decisionCard>>} */
  let card;
  let shown = '';

  /** @param {Status} status */
  async function refresh(status) {
    const plan = await findPlan(id);
    const now = JSON.stringify([plan?.state, plan?.approved_by]);
    missing.hidden = Boolean(plan);
    if (now === shown) return;
    if (card && plan && plan.state !== 'pending') {
      card.settle(plan);
    } else {
      card = plan?.may_decide && plan.state === 'pending' ? await decisionCard(plan, status) : undefined;
      fill(place, card?.element ?? (plan && planRecord(plan)));
    }
    shown = now;
  }

  const head = pageHead('Plan', id, h('a', { href: '#/approvals' }, 'All approvals'));
  return { element: h('div', { class: 'stack' }, head, missing, place), refresh };
}
