// Long changes, which run in processes of their own.
import { ask, unless } from './api.js';
import { callTool } from './calls.js';
import { fill, h, liveList } from './dom.js';
import { actionButton, badge, confirmation, duration, emptyNote, messageOf, metaLine, pageHead, toast, when } from './parts.js';
import { planLink, spoken } from './plan.js';

/** @param {Job} job */
const isActive = (job) => job.state === 'running' || job.state === 'queued';

/**
 * The dialog does not wait for the job's end, which its row shows.
 * @param {Job} job
 */
const askToStop = ({ job_id, description }) => confirmation('Stop this job?',
  [h('p', {}, spoken(description)), h('p', { class: 'muted' }, 'What it has done so far stays.')], ['Let it run', 'Stop the job'], async () => {
    callTool('job_cancel', { job_id }).catch(unless('OUTCOME_UNKNOWN')).catch((error) => toast(messageOf(error), true));
  });

/** @param {Job} job */
export function cancelButton(job) {
  if (isActive(job) && !job.cancellable) return h('span', { class: 'muted' }, 'Cannot be stopped');
  return job.may_cancel && actionButton({ class: 'small' }, 'Cancel', () => askToStop(job));
}

/** @param {Job} job */
export function jobProgress(job) {
  const known = isActive(job) && job.percent >= 0;
  return h('div', { class: 'progress' },
    isActive(job) && h('progress', { max: 100, value: known && job.percent, 'aria-label': 'Progress' }),
    job.message && h('p', { class: 'muted' }, job.message, known && ` (${job.percent}%)`),
    job.stopping ? h('p', {}, `Stopping. What it has begun${job.running_on ? ` on ${job.running_on}` : ''} may finish first.`)
      : job.running_on && h('p', { class: 'muted' }, `Now on ${job.running_on}`),
    job.state === 'unknown' && h('p', {}, 'Its work may still go on. Look at the host before you repeat it.'));
}

/** @returns {Page} */
export function jobsPage() {
  const list = h('ul', { class: 'card rows', hidden: true });
  const empty = emptyNote('jobs', 'No jobs yet', 'Long changes, such as a role run or a new array, appear here with their progress.');
  /** Filled apart from the rows, so that progress does not take the focus from a button. @type {Map<string, HTMLElement>} */
  const progress = new Map();

  const show = liveList(list, (/** @type {Job} */ job) => {
    const place = h('div');
    progress.set(job.job_id, place);
    return h('li', { class: 'row' }, badge(job.stopping ? 'stopping' : job.state),
      h('div', {}, planLink(job),
        metaLine(h('code', {}, job.tool), job.principal, job.host && `on ${job.host}`, ['started ', when(job.started_at)],
          job.finished_at && `took ${duration(Date.parse(job.finished_at) - Date.parse(job.started_at))}`), place),
      cancelButton(job));
  });

  async function refresh() {
    const { jobs } = await ask('jobs');
    show(jobs.map((job) => ({ ...job, percent: 0, message: '', running_on: '' })));
    for (const job of jobs) fill(progress.get(job.job_id) ?? h('div'), jobProgress(job));
    list.hidden = jobs.length === 0;
    empty.hidden = jobs.length > 0;
  }

  return { element: h('div', { class: 'stack' }, pageHead('Jobs', 'Long changes, which outlive their client.'), list, empty), refresh };
}
