// What surrounds every page: the navigation, the pause switch and who is signed in. Also the sign-in page.
import { ask, signIn } from './api.js';
import { fill, h } from './dom.js';
import { actionButton, confirmation, icon, messageOf, toast, when } from './parts.js';

const THEME = 'opsgate.theme';
const SECTIONS = /** @type {const} */ ([
  ['approvals', 'Approvals', 'pending_plans'], ['activity', 'Activity'], ['jobs', 'Jobs', 'running_jobs'], ['fleet', 'Fleet', 'open_alerts'],
]);

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? '';
}

function switchTheme() {
  const usual = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  if ((localStorage.getItem(THEME) ?? usual) === usual) localStorage.setItem(THEME, usual === 'dark' ? 'light' : 'dark');
  else localStorage.removeItem(THEME);
  applyTheme();
}

const brand = () => h('div', { class: 'brand' }, h('img', { src: '/icon.svg', alt: '' }), 'opsgate');

/**
 * @param {string} reason why the last login ended, if not by choice
 * @param {() => void} onSignedIn
 */
export function signInPage(reason, onSignedIn) {
  const token = h('input', { type: 'password', required: true, autocomplete: 'current-password', placeholder: 'opsgate_…' });
  const problem = h('p', { class: 'problem', role: 'alert' }, reason);
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    signIn(token.value).then(onSignedIn, (error) => fill(problem, messageOf(error)));
  };
  queueMicrotask(() => token.focus());
  return h('main', { class: 'sign-in' }, h('form', { class: 'card stack padded', onsubmit: submit }, brand(), h('h1', {}, 'Sign in'),
    h('label', {}, 'Token', token), h('button', { class: 'primary' }, 'Sign in'), problem,
    h('p', { class: 'muted' }, 'Use the token that ', h('code', {}, 'opsgate console'), ' printed, or one from ',
      h('code', {}, 'opsgate token add NAME --role admin --approver'), '.')));
}

function askToPause() {
  const reason = h('input', { maxlength: 200 });
  return confirmation('Pause all changes?', [
    h('p', {}, 'No change will start, not even an approved one. Jobs that can be stopped are stopped, and do not go on afterwards.'),
    h('p', { class: 'muted' }, 'Other changes that have begun run to their end. Reads still work. Only an approver of all hosts can resume.'),
    h('label', {}, 'Reason (those who are refused are told)', reason),
  ], ['Keep going', 'Pause'], async () => {
    const { notes } = await ask('pause', { reason: reason.value.trim() || null });
    if (notes) toast(notes.join(' '));
  });
}

const askToResume = () => confirmation('Resume changes?', h('p', {}, 'Approved plans can run again.'), ['Stay paused', 'Resume'], () => ask('resume'));

/**
 * @param {Status} first
 * @param {() => Promise<void>} signOut
 */
export function makeShell(first, signOut) {
  let status = first;
  const main = h('main');
  const banner = h('div', { class: 'banner', role: 'alert', hidden: true });
  const links = SECTIONS.map(([name, label, counted]) => {
    const count = h('span', { class: `count ${name}` });
    return { name, counted, count, link: h('a', { href: `#/${name}` }, icon(name), h('span', {}, label), count) };
  });
  const pause = actionButton({ class: 'switch', role: 'switch' }, [h('span', { class: 'track' }), 'Pause changes'], () => (status.paused ? askToResume() : askToPause()));
  const element = h('div', { class: 'shell' },
    h('aside', {}, brand(), h('nav', { 'aria-label': 'Sections' }, links.map(({ link }) => link)), pause,
      h('div', { class: 'account' },
        h('div', {}, h('strong', {}, status.principal), h('span', { class: 'muted' }, status.role, status.approver && ', approver')),
        h('button', { class: 'plain', 'aria-label': 'Switch between light and dark', title: 'Light or dark', onclick: switchTheme }, icon('theme')),
        actionButton({ class: 'plain', 'aria-label': 'Sign out', title: 'Sign out' }, icon('leave'), signOut))),
    h('div', { class: 'content' }, banner, main));

  let said = '';
  /**
   * @param {string} key
   * @param {Child} text
   */
  function announce(key, text) {
    if (key !== said) fill(banner, text);
    said = key;
    banner.hidden = !key;
  }

  return {
    element,
    /**
     * @param {string} section
     * @param {HTMLElement} page
     */
    open(section, page) {
      for (const { name, link } of links) link.ariaCurrent = name === section ? 'page' : null;
      fill(main, page);
    },
    /** @param {Status} next */
    show(next) {
      const { paused } = status = next;
      for (const { counted, count } of links) fill(count, counted && status[counted] > 0 && status[counted]);
      pause.ariaChecked = String(Boolean(paused));
      pause.hidden = !(paused ? status.may_resume : status.may_pause);
      document.title = status.pending_plans ? `(${status.pending_plans}) opsgate` : 'opsgate';
      announce(paused?.since ?? '', paused && [icon('pause'), h('p', {}, h('strong', {}, 'All changes are paused. '),
        `${paused.by} paused them `, when(paused.since), paused.reason ? `: ${paused.reason}` : '. Reads still work.')]);
    },
    /** @param {string} message */
    showTrouble(message) {
      announce(message, [icon('warning'), h('p', {}, h('strong', {}, 'This page may be out of date. '), message)]);
    },
  };
}
