// process_signal, on processes that the test has started.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

/** A process that has set itself up. `script` runs first. */
async function started(t, script = '', ...words) {
  const child = spawn('sh', ['-c', `${script}\necho; read -r line; read -r line`, ...words]);
  t.after(() => child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return child;
}

const stateOf = ({ pid }) => fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)[0];

test('the plan says what the process is, without its secrets, and the result that it has ended', async (t) => {
  const gate = new Gate(t), child = await started(t, '', 'worker', '--password=hunter2-canary'), { pid } = child;
  const { plan, plan_id } = failed(gate.call('process_signal', { pid }), 'APPROVAL_REQUIRED');
  assert.equal(plan.description, `Send TERM to sh (pid ${pid}) on local.`);
  assert.match(plan.changes[0].command, /worker --password=\[REDACTED\]$/);
  assert.ok(plan.changes[0].user && plan.changes[0].age_seconds < 300 && !plan.undoable);
  assert.equal(stateOf(child), 'S');
  gate.approve(plan_id);
  assert.equal(succeeded(gate.call('plan_apply', { plan_id })).status, 'ended');
  assert.equal((await once(child, 'exit'))[1], 'SIGTERM');
  failed(gate.call('process_signal', { pid }), 'NOT_FOUND');
});

test('one that ignores the signal is a failure, with the next call', async (t) => {
  const gate = new Gate(t), { pid } = await started(t, "trap '' TERM HUP");
  assert.equal(succeeded(gate.call('process_signal', { pid, signal: 'hup' }, '--yes')).status, 'running');
  const [next] = failed(gate.call('process_signal', { pid }, '--yes'), 'FAILED', /still in the state S/).suggested_actions;
  assert.equal(succeeded(gate.call('process_signal', JSON.parse(next.command.split(/ (.*)/)[1]), '--yes')).status, 'ended');
  // This test has not collected it yet.
  failed(gate.call('process_signal', { pid }), 'PRECONDITION_FAILED', /has ended already/);
});

test('a stop is undone', async (t) => {
  const gate = new Gate(t), child = await started(t);
  const { plan_id } = succeeded(gate.call('process_signal', { pid: child.pid, signal: 'STOP' }, '--yes'));
  assert.equal(stateOf(child), 'T');
  failed(gate.call('process_signal', { pid: child.pid }), 'PRECONDITION_FAILED', /CONT first/);
  succeeded(gate.call('plan_undo', { plan_id }, '--yes'));
  assert.notEqual(stateOf(child), 'T');
});

test('an approval does not pass to another program with the same pid', async (t) => {
  const gate = new Gate(t), child = await started(t, 'echo; read -r line; exec cat');
  const { plan_id } = failed(gate.call('process_signal', { pid: child.pid }), 'APPROVAL_REQUIRED');
  gate.approve(plan_id);
  child.stdin.write('\necho\n');
  await once(child.stdout, 'data');
  failed(gate.call('plan_apply', { plan_id }), 'CONFLICT');
  assert.match(stateOf(child), /[SR]/);
});

test('the first process, the connection, a thread and a protected service get no signal', async (t) => {
  const gate = new Gate(t, { protected: { services: ['sh'] } }), { pid } = await started(t);
  const ask = (one) => gate.call('process_signal', { pid: one, dry_run: true });
  failed(ask(1), 'PERMISSION_DENIED', /first process/);
  failed(ask(process.pid), 'PERMISSION_DENIED', /own connection/);
  failed(ask(fs.readdirSync('/proc/self/task').find((id) => id !== `${process.pid}`)), 'INVALID_ARGUMENT', /is a thread/);
  failed(ask(pid), 'PERMISSION_DENIED', 'protected');
  for (const none of [0, -1]) failed(ask(none), 'INVALID_ARGUMENT');
});
