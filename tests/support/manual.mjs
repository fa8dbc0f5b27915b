// The manual's pages, and the transcripts in them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from './gate.mjs';
import { Terminal } from './terminal.mjs';

export const read = (page) => fs.readFileSync(path.resolve(ROOT, page), 'utf8');
export const blocks = (page, language) => [...read(page).matchAll(new RegExp(`^ *\`\`\`${language}\n([^]*?)^ *\`\`\``, 'gm'))].map(([, text]) => text);

/** Types each `$` line on a terminal, and expects the lines below it, where `...` stands for any. A plan's id stands for `planId`. */
export async function replay(t, gate, transcript, planId) {
  for (const step of transcript.split(/^\$ /m).slice(1)) {
    const [line, ...shown] = step.replace(/\b[0-9a-f]{12}\b/g, planId ?? 'ID').trimEnd().split('\n');
    const terminal = new Terminal(t, gate, `stty cols 100; ${line.replace(/^opsgate/, '$OPSGATE')}`);
    if (shown.includes('Approve? [y/N] y')) await terminal.answer(/Approve/, 'y');
    await terminal.status();
    const pattern = shown.map((one) => (one === '...' ? '(.*\n)*' : `${one.replace(/[^\w\s]/g, '\\$&')}\n`)).join('');
    assert.match(terminal.screen.replaceAll('\r', '').replace(/\b[0-9a-f]{12}\b/g, (id) => (planId ? id : 'ID')), new RegExp(`^${pattern}$`));
  }
}
