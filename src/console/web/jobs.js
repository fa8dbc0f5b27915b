// Long changes, which run in processes of their own.
import { ask } from './api.js';
import { callTool } from './calls.js';
import { fill, h, liveList } from './dom.js';
import { actionButton, badge, duration, emptyNote, metaLine, modal, pageHead, when } from './parts.js';

/** @param {Job} job */
const isActive = (job) => job.state === 'running' || job.state === 'queued';

/**
 * @param {Job} job
 * @param {Status} status
 */
function cancelButton(job, status) {
  const may = status.role === 'admin' || (status.role === 'operator' && job.principal === status.principal);
  if (!job.cancellable) return h('span', { class: 'muted' }, 'Cannot be stopped');
  return may && actionButton({ class: 'small' }, 'Cancel', () => modal('Stop this job?', (close) => h('div', { class: 'stack padded' },
    h('p', {}, job.description), h('p', { class: 'muted' }, 'What it has done so far stays.'),
    h('div', { class: 'decision' }, h('button', { onclick: close }, 'Let it run'), actionButton({ class: 'danger' }, 'Stop the job', () =>
      callTool(status, 'Stop this job?', 'job_cancel', { job_id: job.job_id }).finally(close))))));
}

/**
 * @param {string} _
 * @param {Status} status
 * @returns {Page}
 */
export function jobsPage(_, status) {
  const list = h('ul', { class: 'card rows', hidden: true });
  const empty = emptyNote('jobs', 'No jobs yet', 'Long changes, such as a role run or a new array, appear here with their progress.');
  /** Filled apart from the rows, so that progress does not take the focus from a button. @type {Map<string, HTMLElement>} */
  const progress = new Map();

  const show = liveList(list, (/** @type {Job} */ job) => {
    const place = h('div', { class: 'progress' });
    progress.set(job.job_id, place);
    return h('li', { class: 'row' }, badge(job.state),
      h('div', {}, h('a', { href: `#/activity/${job.plan_id}` }, job.description),
        metaLine(h('code', {}, job.tool), job.principal, job.host && `on ${job.host}`, ['started ', when(job.started_at)],
          job.finished_at && `took ${duration(Date.parse(job.finished_at) - Date.parse(job.started_at))}`), place),
      isActive(job) && cancelButton(job, status));
  });

  async function refresh() {
    const { jobs } = await ask('jobs');
    show([...jobs.filter(isActive), ...jobs.filter((job) => !isActive(job))].map((job) => ({ ...job, percent: 0, message: '' })));
    for (const job of jobs) {
      const known = job.percent >= 0;
      fill(progress.get(job.job_id) ?? h('div'),
        isActive(job) && h('progress', { max: 100, value: known && job.percent, 'aria-label': 'Progress' }),
        job.message && h('p', { class: 'muted' }, job.message, isActive(job) && known && ` (${job.percent}%)`));
    }
    list.hidden = jobs.length === 0;
    empty.hidden = jobs.length > 0;
  }

  return { element: h('div', { class: 'stack' }, pageHead('Jobs', 'Long changes, which outlive their client.'), list, empty), refresh };
}
