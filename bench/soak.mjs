// Started by bench/soak. Twelve callers play a load, among reloads and the monitor.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { parseArgs } from 'node:util';
import { succeeded } from '../tests/support/gate.mjs';

const { values: { threads }, positionals: [load, calls] } = parseArgs({ options: { threads: { type: 'boolean' } }, allowPositionals: true });
const total = Number(calls ?? (threads ? 2000 : { gate: 100_000, toolsets: 10_000 }[load]));
const CALLERS = 12, STRETCHES = 10, MIB_ALLOWED = 4, DESCRIPTORS_ALLOWED = 3;
const endings = [], reports = fs.mkdtempSync(`${os.tmpdir()}/races-`);

function measure(pid) {
  const field = (name) => Number(new RegExp(`${name}:\\s*(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  const children = execFileSync('ps', ['-e', '-o', 'ppid='], { encoding: 'utf8' }).split('\n').filter((parent) => Number(parent) === pid).length;
  // Each pooled connection is a child with three pipes, and a pool fills as calls happen to overlap.
  return { MiB: Math.round(field('RssAnon') / 102.4) / 10, descriptors: fs.readdirSync(`/proc/${pid}/fd`).length - 3 * children, children, threads: field('Threads') };
}

async function soak({ gate, approver, deck, fronts, stop }) {
  const names = Object.keys(fronts), samples = Object.fromEntries(names.map((name) => [name, []])), surprises = [];
  let made = 0;
  async function caller(at, end) {
    while (made < end) {
      // A prime stride, so that neighbours differ.
      const number = made++, { send, isExpected } = deck[number * 1009 % deck.length];
      const envelope = await send(fronts[names[at % names.length]].call, `caller${at}`, number);
      if (!isExpected(envelope)) surprises.push(envelope);
    }
  }
  for (let stretch = 1; stretch <= STRETCHES; stretch++) {
    await Promise.all([...Array.from({ length: CALLERS }, (_, at) => caller(at, total * stretch / STRETCHES)),
      gate.reload(), gate.request('/metrics', { token: approver }), gate.api(approver, 'fleet').then(succeeded)]);
    for (const name of names) samples[name].push({ calls: made, ...measure(fronts[name].pid) });
    console.error(JSON.stringify(names.map((name) => samples[name].at(-1))));
  }
  const exits = await stop(), races = fs.readdirSync(reports).map((name) => fs.readFileSync(`${reports}/${name}`, 'utf8'));
  console.log(`${races.join('')}${load}: ${made} calls, ${surprises.length} with an unexpected answer. ${succeeded(gate.json(['log', '--verify'])).message}`);
  assert.deepEqual([races.length, surprises.slice(0, 5), exits.filter((status) => status !== 0)], [0, [], []]);
  assert.notEqual(gate.sql("SELECT count(*) FROM audit WHERE source = 'monitor'"), '0');
  return samples;
}

function assertFlat(front, rows) {
  console.log(front);
  console.table(rows);
  // The least of three samples, since the monitor may be at work during one.
  const growth = (key) => Math.min(...rows.slice(-3).map((row) => row[key])) - Math.min(...rows.slice(2, 5).map((row) => row[key]));
  assert.ok(growth('MiB') <= MIB_ALLOWED && growth('descriptors') <= DESCRIPTORS_ALLOWED && growth('children') <= 8, `${front} grows`);
}

try {
  const { start } = await import(`./soak-${load}.mjs`);
  const samples = await soak(await start({ after: (end) => endings.push(end) }, { TSAN_OPTIONS: `log_path=${reports}/race` }, threads));
  for (const [front, rows] of threads ? [] : Object.entries(samples)) assertFlat(front, rows);
} finally {
  for (const end of endings.reverse()) await end();
  fs.rmSync(reports, { recursive: true });
}
