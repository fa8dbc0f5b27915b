// Plans that wait. A card stays in place once decided, and new ones go last, so no button moves under a finger.
import { ask, findPlan } from './api.js';
import { fill, h } from './dom.js';
import { grantsSection } from './grants.js';
import { emptyNote, listSection, pageHead } from './parts.js';
import { planCard } from './plan-card.js';
import { planRow } from './plan-row.js';

const CARDS_AT_ONCE = 25;
const ROWS_AT_ONCE = 200;
const SPENT = ['denied', 'stale', 'expired'];

/**
 * @param {Status} status
 * @returns {Page}
 */
export function approvalsPage(status) {
  /** Each with the summary that it last had among the waiting. @type {Map<string, {card: ReturnType<typeof planCard>, listed: string}>} */
  const cards = new Map();
  const waiting = h('div', { class: 'stack' });
  const note = h('p', { class: 'muted' });
  const empty = emptyNote('approvals', 'Nothing waits for you', 'When a model asks for a risky change, its plan appears here.');
  const others = listSection('Latest plans', (/** @type {PlanSummary} */ plan) => planRow(plan, status));
  const grants = grantsSection();

  /** @param {PlanSummary[]} pending */
  async function followCards(pending) {
    const listed = new Map(pending.map((plan) => [plan.plan_id, JSON.stringify(plan)]));
    for (const id of new Set([...cards.keys(), ...listed.keys()])) {
      const earlier = cards.get(id), card = earlier?.card ?? planCard(id, false);
      if (earlier && (earlier.listed === listed.get(id) || SPENT.includes(card.state))) continue;
      const plan = await findPlan(id);
      if (!plan) continue;
      await card.show(plan, status);
      if (!earlier) waiting.append(card.element);
      cards.set(id, { card, listed: plan.state === 'pending' ? listed.get(id) ?? '' : '' });
    }
  }

  async function refresh() {
    const { plans: pending, total } = await ask('plans', { state: 'pending', oldest_first: true, limit: status.approver ? CARDS_AT_ONCE : ROWS_AT_ONCE });
    await followCards(status.approver ? pending : []);
    const { changes } = await ask('changes', { limit: 12 });
    others.show([...(status.approver ? [] : pending), ...changes.filter((plan) => !cards.has(plan.plan_id))]);
    await grants.refresh();
    empty.hidden = cards.size > 0 || pending.length > 0;
    const unshown = total - pending.length;
    fill(note, status.approver ? unshown > 0 && `${unshown} more will appear as you decide.`
      : ['This token is no approver’s, so it can only watch.', unshown > 0 && ` ${unshown} more wait.`]);
  }

  const head = pageHead('Approvals', 'The gate wrote these plans. What you approve is what runs, once.');
  return { element: h('div', { class: 'stack' }, head, waiting, empty, note, grants.element, others.element), refresh };
}
