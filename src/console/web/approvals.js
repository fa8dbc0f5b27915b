// Plans that wait. A card stays in place once decided, and new ones go last, so no button moves under a finger.
import { ask, Refusal } from './api.js';
import { applyPlan } from './calls.js';
import { fill, h, liveList } from './dom.js';
import { badge, emptyNote, metaLine, pageHead, when } from './parts.js';
import { planCard } from './plan.js';

const CARDS_AT_ONCE = 25;

/** @param {PlanSummary} plan */
function verdict(plan) {
  if (plan.denied_by) return `Denied by ${plan.denied_by}${plan.reason ? `: ${plan.reason}` : ''}`;
  return plan.approved_by && `Approved by ${plan.approved_by}${plan.state === 'approved' ? `; it runs when ${plan.principal} applies it` : ''}`;
}

/** @param {PlanSummary} plan */
const planRow = (plan) => h('li', { class: 'row' }, badge(plan.state),
  h('div', {}, h('a', { href: `#/activity/${plan.plan_id}` }, plan.description),
    metaLine(plan.principal, plan.host && `on ${plan.host}`, when(plan.created_at), verdict(plan))));

/**
 * @param {string} wanted the plan that a link leads to
 * @returns {Page}
 */
export function approvalsPage(wanted) {
  /** @type {Map<string, {element: HTMLElement, footer: HTMLElement, state: string}>} */
  const cards = new Map();
  const waiting = h('div', { class: 'stack' });
  const note = h('p', { class: 'muted' });
  const empty = emptyNote('approvals', 'Nothing waits for you', 'When a model asks for a risky change, its plan appears here.');
  const rows = h('ul', { class: 'card rows' });
  const showRows = liveList(rows, planRow);
  const others = h('section', { class: 'stack', hidden: true }, h('h2', { class: 'section' }, 'Latest plans'), rows);

  /**
   * @param {string} id
   * @param {string} state
   * @param {Child} text
   */
  function settle(id, state, text) {
    const card = cards.get(id);
    if (!card || card.state === state) return;
    const hadFocus = card.footer.contains(document.activeElement);
    card.state = state;
    card.footer.style.minHeight = `${card.footer.offsetHeight}px`;
    card.element.classList.add('settled');
    fill(card.footer, h('p', { class: 'outcome' }, badge(state), h('span', {}, text)));
    if (hadFocus) card.footer.focus();
  }

  /**
   * @param {PlanSummary} plan
   * @param {Status} status
   */
  async function addCard({ plan_id, principal, source }, status) {
    const question = await ask('review', { plan_id }).catch((error) => {
      if (!(error instanceof Refusal && error.envelope.code === 'CONFLICT')) throw error;
    });
    if (!question) return;
    // Whoever asked runs the plan, and here that may be the person who is looking.
    const card = planCard(question, async (approved) => {
      if (approved && principal === status.principal && source === 'user') await applyPlan(plan_id);
    });
    cards.set(plan_id, { ...card, state: 'pending' });
    waiting.append(card.element);
    if (plan_id === wanted) card.element.focus();
  }

  /** @param {Status} status */
  async function refresh(status) {
    const { plans: pending } = await ask('plans', { state: 'pending' });
    const { plans: latest } = await ask('plans', { limit: 40 });
    const queue = pending.reverse().filter((plan, at) => at < CARDS_AT_ONCE || plan.plan_id === wanted);
    for (const plan of status.approver ? queue : []) if (!cards.has(plan.plan_id)) await addCard(plan, status);
    for (const [id, { state }] of cards) {
      const plan = latest.find((one) => one.plan_id === id);
      if (plan && plan.state !== 'pending') settle(id, plan.state, verdict(plan));
      else if (!plan && state === 'pending' && !pending.some((one) => one.plan_id === id)) settle(id, 'closed', 'It waits no more.');
    }
    const rest = [...(status.approver ? [] : pending), ...latest.filter((plan) => !['pending', 'draft'].includes(plan.state) && !cards.has(plan.plan_id)).slice(0, 12)];
    showRows(rest);
    others.hidden = rest.length === 0;
    empty.hidden = cards.size > 0 || pending.length > 0;
    const unshown = pending.filter((plan) => !cards.has(plan.plan_id)).length;
    fill(note, status.approver ? unshown > 0 && `${unshown} more will appear as you decide.` : 'This token is no approver’s, so it can only watch.');
  }

  const head = pageHead('Approvals', 'The gate wrote these plans. What you approve is what runs, once.');
  return { element: h('div', { class: 'stack' }, head, waiting, empty, note, others), refresh };
}
