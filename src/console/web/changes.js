// A plan's changes and arguments, shown whole.
import { h } from './dom.js';
import { badge } from './parts.js';

const LINES_A_BLOCK = 200;

/**
 * In blocks, which the browser lays out only when they come into view.
 * @param {string} diff
 */
function diffView(diff) {
  let before = 0, after = 0, inHunk = false;
  const rows = diff.replace(/\n$/, '').split('\n').map((line) => {
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    if (hunk) [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    const kind = hunk || !inHunk ? 'head' : { '+': 'added', '-': 'removed', ' ': 'same' }[line[0]] ?? 'head';
    return h('div', { class: `line ${kind}` },
      h('span', { class: 'number' }, (kind === 'same' || kind === 'removed') && before++),
      h('span', { class: 'number' }, (kind === 'same' || kind === 'added') && after++),
      h('code', {}, line));
  });
  const blocks = [];
  for (let at = diff.startsWith('--- ') && diff.includes('\n@@ ') ? 2 : 0; at < rows.length; at += LINES_A_BLOCK) {
    blocks.push(h('div', { class: blocks.length > 0 && 'later' }, rows.slice(at, at + LINES_A_BLOCK)));
  }
  return h('div', { class: 'diff' }, blocks);
}

/**
 * @param {unknown} value
 * @returns {Child}
 */
function valueView(value) {
  if (value && typeof value === 'object' && !Array.isArray(value) && Object.keys(value).length) return facts(Object.entries(value));
  if (Array.isArray(value) && value.length > 3 && value.every((item) => typeof item === 'string')) return h('div', { class: 'block' }, value.map((line) => h('code', {}, line)));
  if (typeof value !== 'string' || !value) return h('code', {}, JSON.stringify(value));
  return value.includes('\n') ? h('div', { class: 'block' }, value.split('\n').map((line) => h('code', {}, line))) : h('code', {}, value);
}

/** @param {[string, unknown][]} entries */
export const facts = (entries) =>
  entries.length > 0 && h('dl', { class: 'facts' }, entries.map(([name, value]) => [h('dt', {}, name), h('dd', {}, valueView(value))]));

/** @param {Change} change */
export function changeView({ action, resource_type: type, resource_id: id, diff, ...rest }) {
  return h('section', { class: 'change' },
    h('header', {}, badge(action), h('span', { class: 'muted' }, type), id === '{host}' && rest.hosts ? 'each host' : h('code', {}, id)),
    diff && diffView(diff),
    facts(Object.entries(rest).filter(([name]) => name !== 'step')));
}
