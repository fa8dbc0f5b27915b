// A call that needs too much memory fails alone. bench/crowded does the same to a release build under a real cap.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, PROBE, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';

async function setUp(t) {
  const gate = new SharedGate(t, { limits: { memory_mib: 64 }, policy: [{ tool: 'probe_greedy', action: 'change', tier: 'yellow' }] }, { program: PROBE });
  const token = gate.token('model');
  await gate.start();
  return { gate, token, call: (tool, args) => gate.api(token, 'call', { tool, arguments: args }), path: gate.file('mark') };
}

test('a read beyond its bound fails and is recorded, and its connection to the host comes back', async (t) => {
  const { gate, call, path } = await setUp(t);
  // More often than a host has places for calls.
  for (const action of ['print', 'print', 'print', 'print', 'print', 'parse', 'list']) {
    const answer = failed(await call('probe_greedy', { action, path }), 'FAILED', /more than the 21\.3 MiB of memory.*Ask for less/);
    assert.equal(answer.rows, undefined);
  }
  succeeded(await call('execute_ssh', { command: 'uptime' }));
  assert.equal(gate.log().filter(({ tool, outcome }) => tool === 'probe_greedy' && outcome === 'failed').length, 7);
});

test('a plan beyond its bound runs nothing, and a change that has begun reaches its outcome', async (t) => {
  const { gate, call, path } = await setUp(t);
  failed(await call('probe_greedy', { action: 'plan', path }), 'FAILED', /memory/);
  assert.equal(fs.existsSync(path), false);
  succeeded(await call('probe_greedy', { action: 'change', path }));
  assert.deepEqual(gate.log().filter(({ tool }) => tool === 'probe_greedy').map(({ outcome }) => outcome).sort(), ['failed', 'intent', 'ok']);
});

test('many large calls and requests at once each get an answer', async (t) => {
  const { gate, token, call, path } = await setUp(t);
  const answers = await Promise.all(Array.from({ length: 12 }, (_, at) => call('probe_greedy', { action: at % 2 ? 'print' : 'list', path })));
  for (const { error } of answers) assert.match(error, /memory/);
  assert.match((await gate.api(token, 'call', { tool: 'file_list', arguments: { path: Array(1_000_000).fill({}) } })).error, /memory/);
  succeeded(await call('file_list', { path: gate.files }));
});
