// Plans that wait. A card stays in place once decided, and new ones go last, so no button moves under a finger.
import { ask, findPlan } from './api.js';
import { decisionCard } from './calls.js';
import { fill, h, liveList } from './dom.js';
import { badge, emptyNote, metaLine, pageHead, when } from './parts.js';
import { fate } from './plan.js';

const CARDS_AT_ONCE = 25;
const ROWS_AT_ONCE = 200;
const UNFINISHED = ['pending', 'approved', 'running'];

/** @param {PlanSummary} plan */
const planRow = (plan) => h('li', { class: 'row' }, badge(plan.state),
  h('div', {}, h('a', { href: `#/activity/${plan.plan_id}` }, plan.description),
    metaLine(plan.principal, plan.host && `on ${plan.host}`, when(plan.created_at), fate(plan))));

/** @returns {Page} */
export function approvalsPage() {
  /** @type {Map<string, NonNullable<Awaited<ReturnType<typeof decisionCard>>>>} */
  const cards = new Map();
  const waiting = h('div', { class: 'stack' });
  const note = h('p', { class: 'muted' });
  const empty = emptyNote('approvals', 'Nothing waits for you', 'When a model asks for a risky change, its plan appears here.');
  const rows = h('ul', { class: 'card rows' });
  const showRows = liveList(rows, planRow);
  const others = h('section', { class: 'stack', hidden: true }, h('h2', { class: 'section' }, 'Latest plans'), rows);

  /**
   * A plan that has a card already waits again, as its approval was taken back.
   * @param {PlanSummary} plan
   * @param {Status} status
   */
  async function addCard(plan, status) {
    const card = await decisionCard(plan, status), earlier = cards.get(plan.plan_id);
    if (!card) return;
    if (earlier) earlier.element.replaceWith(card.element);
    else waiting.append(card.element);
    cards.set(plan.plan_id, card);
  }

  /** @param {Status} status */
  async function refresh(status) {
    const { plans: pending, total } = await ask('plans', { state: 'pending', oldest_first: true, limit: status.approver ? CARDS_AT_ONCE : ROWS_AT_ONCE });
    const { plans: latest } = await ask('plans', { limit: 40 });
    for (const plan of status.approver ? pending : []) if (cards.get(plan.plan_id)?.state !== 'pending') await addCard(plan, status);
    for (const [id, card] of cards) {
      if (!UNFINISHED.includes(card.state)) continue;
      const plan = [...pending, ...latest].find((one) => one.plan_id === id) ?? await findPlan(id);
      if (plan) card.settle(plan);
    }
    const rest = [...(status.approver ? [] : pending), ...latest.filter((plan) => !['pending', 'draft'].includes(plan.state) && !cards.has(plan.plan_id)).slice(0, 12)];
    showRows(rest);
    others.hidden = rest.length === 0;
    empty.hidden = cards.size > 0 || pending.length > 0;
    const unshown = total - pending.length;
    fill(note, status.approver ? unshown > 0 && `${unshown} more will appear as you decide.`
      : ['This token is no approver’s, so it can only watch.', unshown > 0 && ` ${unshown} more wait.`]);
  }

  const head = pageHead('Approvals', 'The gate wrote these plans. What you approve is what runs, once.');
  return { element: h('div', { class: 'stack' }, head, waiting, empty, note, others), refresh };
}
