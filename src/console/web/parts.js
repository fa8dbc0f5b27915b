// Small pieces that the pages share.
import { fill, h, liveList, svg } from './dom.js';

const ICONS = {
  approvals: 'M12 3l7 3v5c0 4.5-2.8 8-7 10-4.2-2-7-5.5-7-10V6zM9 12l2.2 2.2L15 10',
  activity: 'M9 6h11M9 12h11M9 18h11M4.5 6h.01M4.5 12h.01M4.5 18h.01',
  jobs: 'M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18zM12 7v5l3 2',
  fleet: 'M4 4h16v6H4zM4 14h16v6H4zM8 7h.01M8 17h.01',
  warning: 'M12 4l9 16H3zM12 10v4M12 17h.01',
  undo: 'M8 5L4 9l4 4M4 9h10a5.5 5.5 0 0 1 0 11h-3',
  pause: 'M9 5v14M15 5v14',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  magnifier: 'M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.2 15.2L20 20',
  theme: 'M20 14.5A8.5 8.5 0 0 1 9.5 4a8.5 8.5 0 1 0 10.5 10.5z',
  leave: 'M10 4H5v16h5M15 8l4 4-4 4M19 12H9',
};

/** @param {keyof typeof ICONS} name */
export const icon = (name) => svg('svg', { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: ICONS[name] }));

const TONES = {
  good: ['ok', 'applied', 'success', 'green', 'create', 'changed', 'passed'],
  warn: ['warn', 'pending', 'yellow', 'unknown', 'modify', 'stopping'],
  bad: ['crit', 'failed', 'refused', 'denied', 'red', 'unreachable', 'delete', 'black'],
  busy: ['running', 'queued', 'approved'],
};

/**
 * @param {string} word
 * @param {string} [label]
 */
export function badge(word, label = word.toLowerCase()) {
  const tone = Object.entries(TONES).find(([, words]) => words.includes(word.toLowerCase()))?.[0];
  return h('span', { class: `badge ${tone ?? ''}` }, label);
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.round(Math.abs(ms) / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

/** @param {string} moment */
function distance(moment) {
  const ms = Date.parse(moment) - Date.now();
  if (Math.abs(ms) < 45_000) return ms > 5000 ? 'in under a minute' : 'just now';
  return ms > 0 ? `in ${duration(ms)}` : `${duration(ms)} ago`;
}

/** @param {string | number} moment */
export function when(moment) {
  const date = new Date(moment);
  return h('time', { class: 'relative', datetime: date.toISOString(), title: date.toLocaleString() }, distance(date.toISOString()));
}

export function updateTimes() {
  for (const time of document.querySelectorAll('time.relative')) {
    const text = distance(time.getAttribute('datetime') ?? '');
    if (time.textContent !== text) fill(time, text);
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * A failure stays until it is dismissed.
 * @param {string} text
 */
export function toast(text, failed = false) {
  /** @type {HTMLElement} */
  const note = h('div', { class: `toast ${failed ? 'bad' : ''}` }, h('p', {}, text),
    h('button', { class: 'plain', 'aria-label': 'Dismiss', onclick: () => note.remove() }, '×'));
  document.getElementById('toasts')?.append(note);
  if (!failed) setTimeout(() => note.remove(), 6000);
}

/**
 * It cannot be pressed again while `act` runs, and shows what `act` throws.
 * @param {Attributes} attributes
 * @param {Child} label
 * @param {() => Promise<unknown>} act
 */
export function actionButton(attributes, label, act) {
  const button = h('button', { type: 'button', ...attributes }, label);
  button.addEventListener('click', async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = 'true';
    await act().catch((error) => toast(messageOf(error), true));
    button.ariaBusy = null;
  });
  return button;
}

/**
 * @param {string} title
 * @param {(close: () => void) => Child} content
 * @returns {Promise<void>} when it has closed
 */
export function modal(title, content) {
  const dialog = h('dialog', { 'aria-label': title });
  const close = () => dialog.close();
  fill(dialog, h('header', {}, h('h2', {}, title), h('button', { class: 'plain', 'aria-label': 'Close', onclick: close }, '×')), content(close));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener('close', () => resolve(dialog.remove())));
}

/**
 * The dialog closes once `act` has succeeded.
 * @param {string} title
 * @param {Child} content
 * @param {[string, string]} labels for no, and for yes
 * @param {() => Promise<unknown>} act
 */
export function confirmation(title, content, [no, yes], act) {
  const problem = h('p', { class: 'problem', role: 'alert' });
  return modal(title, (close) => h('div', { class: 'stack padded' }, content, problem,
    h('div', { class: 'decision' }, h('button', { onclick: close }, no),
      actionButton({ class: 'danger' }, yes, () => act().then(close, (error) => fill(problem, messageOf(error)))))));
}

/**
 * @param {string} title
 * @param {string} subtitle
 * @param {Child[]} tools
 */
export const pageHead = (title, subtitle, ...tools) =>
  h('header', { class: 'page-head' }, h('div', {}, h('h1', { tabindex: -1 }, title), h('p', { class: 'muted' }, subtitle)), tools);

/**
 * @param {keyof typeof ICONS} picture
 * @param {string} title
 * @param {string} text
 */
export const emptyNote = (picture, title, text) =>
  h('div', { class: 'empty', hidden: true }, icon(picture), h('h2', {}, title), h('p', { class: 'muted' }, text));

/** @param {Child[]} parts */
export const metaLine = (...parts) => h('p', { class: 'meta' }, parts.filter(Boolean).map((part) => h('span', {}, part)));

/**
 * @param {string} tone
 * @param {Child} picture
 * @param {Child[]} text
 */
export const callout = (tone, picture, ...text) => h('div', { class: `callout ${tone}` }, picture, h('div', {}, text));

/**
 * A list under a heading, which is hidden while it is empty.
 * @template Item
 * @param {string} title
 * @param {(item: Item) => Element} make
 */
export function listSection(title, make) {
  const rows = h('ul', { class: 'card rows' }), showRows = liveList(rows, make);
  const element = h('section', { class: 'stack', hidden: true, 'aria-label': title }, h('h2', { class: 'section' }, title), rows);
  return {
    element,
    /** @param {Item[]} items */
    show(items) {
      showRows(items);
      element.hidden = items.length === 0;
    },
  };
}

/**
 * @param {string} label
 * @param {[string, string][]} choices
 */
export const choice = (label, choices) => h('select', { 'aria-label': label }, choices.map(([value, text]) => h('option', { value }, text)));

/**
 * Loads that run one after the other, so that a slow answer never lands on top of a newer one.
 * @param {() => Promise<void>} load
 */
export function loader(load) {
  let last = Promise.resolve(), timer = 0;
  const now = () => (last = last.then(load, load));
  return {
    now,
    /** For typing, which it waits out. */
    soon() {
      clearTimeout(timer);
      timer = setTimeout(() => now().catch((error) => toast(messageOf(error), true)), 200);
    },
  };
}
