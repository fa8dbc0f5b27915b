// A plan as one row of a list.
import { undoButton } from './calls.js';
import { h } from './dom.js';
import { metaLine, when } from './parts.js';
import { fate, planLink, SOURCES, stateBadge } from './plan.js';

/**
 * @param {PlanSummary} plan
 * @param {Status} status
 */
export const planRow = (plan, status) => h('li', { class: 'row' }, stateBadge(plan),
  h('div', {}, planLink(plan), metaLine(`${plan.principal} (${SOURCES[plan.source] ?? plan.source})`, when(plan.created_at), fate(plan))),
  undoButton(plan, status));
