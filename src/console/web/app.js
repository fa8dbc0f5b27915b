// Picks the page, and keeps it live: the status is asked for each second, and a page reloads when that has moved.
import { activityPage } from './activity.js';
import { ask, forgetLogin, hasLogin, Refusal } from './api.js';
import { approvalsPage } from './approvals.js';
import { fill } from './dom.js';
import { fleetPage } from './fleet.js';
import { jobsPage } from './jobs.js';
import { messageOf, updateTimes } from './parts.js';
import { applyTheme, makeShell, signInPage } from './shell.js';

/** @type {Map<string, (id: string, status: Status) => Page>} */
const PAGES = new Map([['approvals', approvalsPage], ['activity', activityPage], ['jobs', jobsPage], ['fleet', fleetPage]]);
const root = /** @type {HTMLElement} */ (document.getElementById('app'));

/** @type {ReturnType<typeof makeShell> | undefined} */
let shell;
/** @type {{place: string, page: Page, seen: string} | undefined} */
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
async function show(status) {
  if (!shell) fill(root, (shell = makeShell(status, signOut)).element);
  shell.show(status);
  const [, asked = '', id = ''] = location.hash.split('/');
  const section = PAGES.has(asked) ? asked : 'approvals';
  const place = `${section}/${id}`;
  if (current?.place !== place) {
    current = { place, page: (PAGES.get(section) ?? approvalsPage)(id, status), seen: '' };
    shell.open(section, current.page.element);
    current.page.element.querySelector('h1')?.focus();
  }
  const state = JSON.stringify([status, Math.floor(Date.now() / 60_000)]);
  if (state !== current.seen || (section === 'jobs' && status.running_jobs)) await current.page.refresh(status);
  current.seen = state;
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
addEventListener('hashchange', refreshNow);
addEventListener('opsgate-changed', refreshNow);
document.addEventListener('visibilitychange', refreshNow);
run();
