// Picks the page, and keeps it live: the status is asked for each second, and a page reloads when that has moved.
import { activityPage } from './activity.js';
import { ask, forgetLogin, hasLogin, Refusal } from './api.js';
import { approvalsPage } from './approvals.js';
import { fill } from './dom.js';
import { fleetPage } from './fleet.js';
import { jobsPage } from './jobs.js';
import { linkedPlanPage } from './linked-plan.js';
import { messageOf, updateTimes } from './parts.js';
import { applyTheme, makeShell, signInPage } from './shell.js';

/** @type {Map<string, (id: string, status: Status) => Page>} */
const PAGES = new Map([
  ['approvals', (id) => (id ? linkedPlanPage(id) : approvalsPage())], ['activity', activityPage], ['jobs', jobsPage], ['fleet', fleetPage],
]);
const root = /** @type {HTMLElement} */ (document.getElementById('app'));

/** @type {ReturnType<typeof makeShell> | undefined} */
let shell;
/** @type {{section: string, place: string, page: Page, status: Status, seen: string} | undefined} */
let current;
let wake = () => {};
let woken = false;

function refreshNow() {
  woken = true;
  wake();
}

async function signOut() {
  await ask('logout');
  forgetLogin();
  refreshNow();
}

/** @param {Status} status */
function openPage(status) {
  const [, asked = '', id = ''] = location.hash.split('/');
  const section = PAGES.has(asked) ? asked : 'approvals';
  const place = `${section}/${id}`;
  if (current?.place !== place) {
    current = { section, place, page: (PAGES.get(section) ?? approvalsPage)(id, status), status, seen: '' };
    document.querySelector('dialog')?.close();
    shell?.open(section, current.page.element);
    current.page.element.querySelector('h1')?.focus();
    scrollTo(0, 0);
  }
  return Object.assign(current, { status });
}

// At once, so that no button of the last page stays under the new address while the gate is slow to answer.
function followLink() {
  if (current) openPage(current.status);
  refreshNow();
}

/** @param {Status} status */
async function show(status) {
  if (!shell) fill(root, (shell = makeShell(status, signOut)).element);
  shell.show(status);
  const open = openPage(status), state = JSON.stringify([status, Math.floor(Date.now() / 60_000)]);
  if (state !== open.seen || (open.section === 'jobs' && status.running_jobs)) await open.page.refresh(status);
  open.seen = state;
  updateTimes();
}

async function askToSignIn() {
  shell = current = undefined;
  document.title = 'opsgate';
  document.querySelector('dialog')?.close();
  await new Promise((resolve) => fill(root, signInPage(() => resolve(undefined))));
}

async function run() {
  for (;;) {
    if (!hasLogin()) await askToSignIn();
    woken = false;
    try {
      await show(await ask('status'));
    } catch (error) {
      if (error instanceof Refusal && error.envelope.rule === 'credential') {
        forgetLogin();
        continue;
      }
      if (shell) shell.showTrouble(messageOf(error));
      else fill(root, messageOf(error));
    }
    if (!woken) await new Promise((resolve) => setTimeout((wake = () => resolve(undefined)), document.hidden ? 5000 : 1000));
  }
}

applyTheme();
addEventListener('hashchange', followLink);
addEventListener('opsgate-changed', refreshNow);
document.addEventListener('visibilitychange', refreshNow);
run();
