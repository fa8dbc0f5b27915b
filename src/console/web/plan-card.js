// A plan from its question to its outcome. Its body stays as it is, so a preview and the reader's place are kept.
import { ask, startPlan } from './api.js';
import { applyPlan, undoButton } from './calls.js';
import { decisionForm, findQuestion, questionBody } from './decision.js';
import { fill, h, liveList } from './dom.js';
import { cancelButton, jobProgress } from './jobs.js';
import { actionButton, badge, callout, icon } from './parts.js';
import { fateLine, planBody, planHead, spoken } from './plan.js';

/** @param {Part} part */
const partRow = ({ step, tool, outcome, hosts, message }) => h('li', { class: 'row' }, badge(outcome, outcome.replace('_', ' ')),
  h('div', {}, h('p', {}, step && `Step ${step} `, tool && [h('code', {}, tool), ' '], hosts && [step && 'on ', h('strong', {}, hosts)]),
    message && h('p', { class: 'muted' }, spoken(message))));

/**
 * @param {StoredPlan} plan
 * @param {Status} status
 */
function actions(plan, status) {
  const { plan_id, job } = plan, starting = job?.state === 'queued' || job?.state === 'running';
  return h('div', { class: 'actions' },
    plan.may_withdraw && !starting && actionButton({ class: 'small' }, 'Withdraw approval', () => ask('withdraw', { plan_id })),
    plan.state === 'approved' && !starting && (plan.is_own || plan.may_decide) &&
      actionButton({ class: 'small primary' }, 'Run now', () => (plan.is_own ? applyPlan(plan_id) : startPlan(plan_id))),
    job && cancelButton(job), undoButton(plan, status));
}

/**
 * @param {StoredPlan} plan
 * @param {Status} status
 */
const fateView = (plan, status) => h('div', { class: 'stack' }, h('div', { class: 'verdict' }, fateLine(plan), actions(plan, status)),
  plan.state === 'approved' && plan.job?.state === 'failed' && callout('bad', icon('warning'), 'It did not start. ', plan.job.message),
  plan.parts && h('ul', { class: 'card rows', 'aria-label': 'Outcomes' }, plan.parts.map(partRow)),
  plan.stands?.map((text) => callout('bad', icon('warning'), h('strong', {}, 'Still stands. '), text)),
  plan.notes?.map((text) => callout('', icon('warning'), text)));

/**
 * On a page of its own the fate comes first. In a list it takes the buttons' place, and moves nothing else.
 * @param {string} id
 * @param {boolean} alone
 */
export function planCard(id, alone) {
  const [head, body, options, progress, told] = [h('div'), h('div'), h('div'), h('div'), h('div')];
  const showFate = liveList(told, (/** @type {[StoredPlan, Status]} */ [plan, status]) => fateView(plan, status), ([plan]) => plan);
  const fate = h('div', { class: 'fate', tabindex: -1 }, told, progress), footer = h('footer', { hidden: true });
  const element = h('article', { class: `card plan ${alone ? 'alone' : ''}`, tabindex: -1, 'data-plan': id },
    head, alone && fate, body, options, footer, !alone && fate);
  let asked = '', headed = '';

  /**
   * @param {StoredPlan} plan
   * @param {Status} status
   */
  async function followQuestion(plan, status) {
    const mine = plan.state === 'pending' && plan.may_decide && plan.first_approver !== status.principal;
    const now = mine ? `waits after ${plan.first_approver}` : 'settled';
    if (now === asked) return;
    const question = mine || (!asked && plan.may_decide && plan.expires_at) ? await findQuestion(id) : undefined;
    const form = mine && question ? decisionForm(question) : undefined, hadFocus = footer.contains(document.activeElement);
    if (!asked) fill(body, question ? questionBody(question) : h('div', { class: 'plan-body' }, planBody(plan.plan)));
    if (!alone) fate.style.minHeight = form ? '' : `${footer.offsetHeight + options.offsetHeight}px`;
    fill(options, form?.options);
    fill(footer, form?.buttons).hidden = !form;
    fate.hidden = Boolean(form) && !plan.first_approver;
    if (hadFocus) fate.focus({ preventScroll: !alone });
    asked = now;
  }

  return {
    element,
    state: '',
    /**
     * @param {StoredPlan} plan
     * @param {Status} status
     */
    async show(plan, status) {
      await followQuestion(plan, status);
      if (headed !== String(plan.expires_at)) fill(head, planHead(plan, !alone));
      headed = String(plan.expires_at);
      const { job } = plan, active = job?.state === 'running';
      showFate([[{ ...plan, job: active ? { ...job, percent: 0, message: '', running_on: '' } : job }, status]]);
      fill(progress, active && jobProgress(job));
      this.state = plan.state;
    },
  };
}
