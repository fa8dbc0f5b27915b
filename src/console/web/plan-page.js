// The plan that a link leads to. It stands alone, so that nobody approves another in its place.
import { findPlan } from './api.js';
import { h } from './dom.js';
import { emptyNote, pageHead } from './parts.js';
import { planCard } from './plan-card.js';

/**
 * @param {Status} _
 * @param {string} id
 * @returns {Page}
 */
export function planPage(_, id) {
  const card = planCard(id, true), place = h('div');
  const missing = emptyNote('warning', 'This plan cannot be shown',
    'The link is wrong, the plan is beyond this token’s reach, or it ended over 30 days ago.');

  /** @param {Status} status */
  async function refresh(status) {
    const plan = await findPlan(id);
    if (plan) await card.show(plan, status);
    missing.hidden = Boolean(plan);
    if (!plan) card.element.remove();
    else if (!card.element.parentNode) place.append(card.element);
  }

  const head = pageHead('Plan', id, h('p', { class: 'links' },
    h('a', { href: `#/activity/${encodeURIComponent(id)}` }, 'Its records'), h('a', { href: '#/approvals' }, 'All approvals')));
  return { element: h('div', { class: 'stack' }, head, missing, place), refresh };
}
