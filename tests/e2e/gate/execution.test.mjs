// Locks, idempotency keys, jobs and crashes, across real processes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, PROBE, succeeded } from '../../support/gate.mjs';
import { isRunning } from '../../support/sshd.mjs';
import { until } from '../../support/wait.mjs';

function setUp(t, config) {
  const gate = new Gate(t, config, { program: PROBE });
  const path = gate.file('mark');
  const sleeper = () => until('the command has begun', () => fs.existsSync(`${path}.pid`) && Number(fs.readFileSync(`${path}.pid`)));
  return { gate, path, sleeper, long: { path, seconds: 100, timeout_ms: 200_000 }, marks: () => fs.readFileSync(path, 'utf8') };
}

test('of many processes that race for one plan, one runs it', async (t) => {
  const { gate, path, marks } = setUp(t, { policy: [{ tool: 'probe_mark', tier: 'red' }] });
  for (const tool of ['probe_mark', 'probe_firm_job']) {
    fs.writeFileSync(path, '');
    const asked = await Promise.all(Array.from({ length: 4 }, () => gate.run(tool, { path })));
    assert.equal(new Set(asked.map((envelope) => failed(envelope, 'APPROVAL_REQUIRED').plan_id)).size, 1);
    const [{ plan_id }] = asked;
    gate.approve(plan_id);
    const results = await Promise.all(Array.from({ length: 8 }, () => gate.run('plan_apply', { plan_id })));
    assert.deepEqual(results.map(({ code }) => code ?? 'ok').sort(), [...Array(7).fill('CONFLICT'), 'ok']);
    assert.equal(marks(), 'began\nended\n');
  }
  succeeded(gate.json(['log', '--verify']));
});

test('a target is locked while it changes, and others are not', async (t) => {
  const { gate, path, long, sleeper } = setUp(t);
  const running = gate.run('probe_mark', long);
  const pid = await sleeper();
  failed(gate.call('probe_job', { path }), 'CONFLICT', /locked: probe_mark/);
  failed(gate.call('probe_mark', long), 'CONFLICT', /running now/);
  succeeded(gate.call('probe_mark', { path: gate.file('other') }));
  process.kill(pid);
  succeeded(await running);
  succeeded(gate.call('probe_job', { path }));
});

test('an idempotency key returns the first result', async (t) => {
  const { gate, path, marks } = setUp(t);
  const first = succeeded(gate.call('probe_mark', { path, idempotency_key: 'k' }));
  assert.deepEqual(gate.call('probe_mark', { path, idempotency_key: 'k' }), { ...first, replayed: true });
  failed(gate.call('probe_mark', { path, seconds: 1, idempotency_key: 'k' }), 'CONFLICT', /different call/);
  await Promise.all(Array.from({ length: 6 }, () => gate.run('probe_job', { path, idempotency_key: 'raced' })));
  const red = { path, idempotency_key: 'red' };
  const { plan_id } = failed(gate.call('probe_firm_job', red), 'APPROVAL_REQUIRED');
  succeeded(gate.call('plan_apply', { plan_id, idempotency_key: 'apply' }, '--yes'));
  assert.equal(succeeded(gate.call('plan_apply', { plan_id, idempotency_key: 'apply' })).replayed, true);
  assert.equal(succeeded(gate.call('probe_firm_job', red)).replayed, true);
  assert.equal(marks(), 'began\nended\n'.repeat(3));
});

test('an intent whose process died reads as unknown, and the next change asks', async (t) => {
  const { gate, path, long, sleeper } = setUp(t);
  const child = gate.spawn(['call', 'probe_mark', JSON.stringify(long)]);
  const pid = await sleeper();
  assert.deepEqual(gate.log().map(({ outcome }) => outcome), ['intent']);
  child.kill('SIGKILL');
  await child.ended;
  process.kill(pid);
  assert.deepEqual(gate.log().map(({ outcome }) => outcome), ['intent', 'unknown']);
  const asked = failed(gate.call('probe_mark', { path }), 'APPROVAL_REQUIRED');
  assert.match(asked.plan.warnings[0], /is unknown/);
  succeeded(gate.call('probe_mark', { path }, '--yes'));
  succeeded(gate.call('probe_mark', { path }));
});

test('a change that passes its deadline is stopped, and its outcome is unknown', async (t) => {
  const { gate, path, sleeper, marks } = setUp(t);
  const done = gate.cli(['--json', 'call', 'probe_mark', JSON.stringify({ path, seconds: 100, timeout_ms: 1500 })]);
  assert.equal(done.status, 5);
  failed(JSON.parse(done.stdout), 'OUTCOME_UNKNOWN', /1.5 s/);
  const pid = await sleeper();
  await until('its child is gone', () => !isRunning(pid));
  assert.equal(marks(), 'began\n');
});

test('a job outlives its client', async (t) => {
  const { gate, long, sleeper, marks } = setUp(t);
  const client = await gate.client();
  const { job_id, state } = succeeded(await client.call('probe_job', { ...long, wait_seconds: 0 }));
  assert.equal(state, 'running');
  await client.close();
  const pid = await sleeper();
  const running = succeeded(gate.call('job_get', { job_id }));
  assert.deepEqual([running.state, running.progress_pct, running.tool_name, running.controller_id], ['running', 50, 'probe_job', 'local']);
  process.kill(pid);
  const ended = succeeded(gate.call('job_get', { job_id, wait_seconds: 60 }));
  assert.deepEqual([ended.state, ended.result.success, marks()], ['success', true, 'began\nended\n']);
  assert.deepEqual(gate.call('job_list', { controller_id: 'local' }).jobs.map((job) => job.job_id), [job_id]);
  failed(gate.call('job_cancel', { job_id }), 'PRECONDITION_FAILED', /has ended/);
  failed(gate.call('job_get', { job_id: 'none' }), 'NOT_FOUND');
  assert.deepEqual(gate.log('--tool', 'probe_job').map(({ outcome, source }) => `${outcome} ${source}`), ['intent llm', 'ok llm']);
});

test('job_cancel really stops the work', async (t) => {
  const { gate, long, sleeper, marks } = setUp(t);
  const { job_id } = succeeded(gate.call('probe_job', { ...long, wait_seconds: 0 }));
  const pid = await sleeper();
  assert.equal(succeeded(gate.call('job_cancel', { job_id })).cancelled, true);
  await until('its child is gone', () => !isRunning(pid));
  assert.deepEqual([gate.call('job_get', { job_id }).state, marks()], ['cancelled', 'began\n']);
});

test('job_cancel says when it cannot, and a job whose process dies is unknown', async (t) => {
  const { gate, long, sleeper } = setUp(t);
  const { job_id } = succeeded(gate.call('probe_firm_job', { ...long, wait_seconds: 0 }, '--yes'));
  const pid = await sleeper();
  failed(gate.call('job_cancel', { job_id }), 'UNSUPPORTED', /cannot be stopped/);
  let runner = pid;
  while (fs.readFileSync(`/proc/${runner}/comm`, 'utf8') !== 'opsgate-job\n') runner = Number(/PPid:\s*(\d+)/.exec(fs.readFileSync(`/proc/${runner}/status`, 'utf8'))[1]);
  process.kill(runner, 'SIGKILL');
  process.kill(pid);
  const job = succeeded(gate.call('job_get', { job_id, wait_seconds: 60 }));
  assert.deepEqual([job.state, job.result.code], ['unknown', 'OUTCOME_UNKNOWN']);
});

test('SIGTERM lets a change that has begun finish and be recorded', async (t) => {
  const { gate, long, sleeper } = setUp(t);
  const server = gate.spawn(['serve']);
  server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'probe_mark', arguments: long } })}\n`);
  server.stdout.resume();
  const pid = await sleeper();
  server.kill('SIGTERM');
  assert.deepEqual(gate.log().map(({ outcome }) => outcome), ['intent']);
  process.kill(pid);
  assert.deepEqual(await server.ended, [0, null]);
  assert.deepEqual(gate.log().map(({ outcome }) => outcome), ['intent', 'ok']);
});
