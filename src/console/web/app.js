// Picks the page, and keeps it live: the status is asked for each second, and a page reloads when that has moved.
import { activityPage } from './activity.js';
import { ask, currentLogin, forgetLogin, Refusal } from './api.js';
import { approvalsPage } from './approvals.js';
import { fill } from './dom.js';
import { fleetPage } from './fleet.js';
import { hostPage } from './host.js';
import { jobsPage } from './jobs.js';
import { messageOf, updateTimes } from './parts.js';
import { planPage } from './plan-page.js';
import { recordsPage } from './records.js';
import { applyTheme, makeShell, signInPage } from './shell.js';

/** @typedef {(status: Status, id: string) => Page} MakePage */
/** For each section its list, and the page of one item. @type {Map<string, [MakePage, MakePage]>} */
const PAGES = new Map([
  ['approvals', [approvalsPage, planPage]], ['activity', [activityPage, recordsPage]], ['jobs', [jobsPage, jobsPage]], ['fleet', [fleetPage, hostPage]],
]);
/** Lists that are found again as they were left, with their search and their place. */
const KEPT = ['activity/', 'fleet/'];
const root = /** @type {HTMLElement} */ (document.getElementById('app'));

/** @type {ReturnType<typeof makeShell> | undefined} */
let shell;
/** @typedef {{section: string, place: string, page: Page, status: Status, seen: string, scrolled: number}} OpenPage */
/** @type {OpenPage | undefined} */
let current;
/** @type {Map<string, OpenPage>} */
const kept = new Map();
let login = currentLogin();
let wake = () => {};
let woken = false;

function refreshNow() {
  woken = true;
  wake();
}

// Nothing of one login stays for the next.
function clear() {
  shell = current = undefined;
  kept.clear();
  login = currentLogin();
  document.title = 'opsgate';
  for (const note of document.querySelectorAll('.toast')) note.remove();
  document.querySelector('dialog')?.close();
  fill(root);
}

function followLogin() {
  if (login === currentLogin()) return;
  clear();
  refreshNow();
}

// The cookie is useless without the proof, so this holds while the gate is down too.
async function signOut() {
  const told = ask('logout').catch(() => {});
  forgetLogin();
  followLogin();
  await told;
}

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @param {Status} status */
function openPage(status) {
  const [, asked = '', id = ''] = location.hash.split('/');
  const section = PAGES.has(asked) ? asked : 'approvals';
  const place = `${section}/${id}`;
  if (current?.place !== place) {
    if (current) current.scrolled = scrollY;
    const make = PAGES.get(section)?.[id ? 1 : 0] ?? approvalsPage;
    current = kept.get(place) ?? { section, place, page: make(status, decoded(id)), status, seen: '', scrolled: 0 };
    if (KEPT.includes(place)) kept.set(place, current);
    document.querySelector('dialog')?.close();
    shell?.open(section, current.page.element);
    current.page.element.querySelector('h1')?.focus();
    scrollTo(0, current.scrolled);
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
  if (state !== open.seen || (status.running_jobs && (open.section === 'jobs' || /^approvals\/./.test(open.place)))) await open.page.refresh(status);
  open.seen = state;
  updateTimes();
}

/** @param {string} reason */
async function askToSignIn(reason) {
  clear();
  fill(root, signInPage(reason, followLogin));
  while (!currentLogin()) await new Promise((resolve) => { wake = () => resolve(undefined); });
}

async function run() {
  for (let reason = ''; ;) {
    if (!currentLogin()) await askToSignIn(reason);
    followLogin();
    const asking = login;
    reason = '';
    woken = false;
    try {
      const status = await ask('status');
      if (asking === currentLogin()) await show(status);
    } catch (error) {
      if (asking !== currentLogin()) continue;
      if (error instanceof Refusal && error.envelope.rule === 'credential') {
        reason = 'You were signed out: the token was revoked or has expired, or the login is over 12 hours old.';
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
history.scrollRestoration = 'manual';
addEventListener('storage', followLogin);
addEventListener('hashchange', followLink);
addEventListener('opsgate-changed', refreshNow);
document.addEventListener('visibilitychange', refreshNow);
run();
