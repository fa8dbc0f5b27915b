// Taking back a change that died or failed, and never taking one back twice.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { namespaceMissing } from '../../fakes/machine.mjs';
import { fleetMissing, startFleet } from '../../support/fleet.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

const content = (path) => fs.readFileSync(path, 'utf8');

/** Runs the call with an `mv` that is this script, in a mount namespace of its own. */
function withMv(gate, script, tool, args) {
  const { program } = gate, mv = gate.file('../tools/mv', `#!/bin/sh\n${script}\n`, 0o755);
  gate.program = gate.file('../enter', `#!/bin/sh\nexec unshare --mount sh -c 'mount --bind "$0" /usr/local/sbin && exec "$@"' "$(dirname '${mv}')" '${program}' "$@"\n`, 0o755);
  const child = gate.spawn(['--json', 'call', tool, JSON.stringify(args), '--yes']);
  gate.program = program;
  return child;
}

/** Kills opsgate when its write has got to the rename, which `renames` or not. Gives the plan's id. */
async function killedWrite(gate, args, renames) {
  const reached = gate.file('../reached');
  const child = withMv(gate, `${renames ? '/bin/mv "$@"' : ':'}; echo $$ >'${reached}'; exec sleep 100`, 'file_write', args);
  const mv = await until('it renames', () => fs.existsSync(reached) && Number(content(reached)));
  child.kill('SIGKILL');
  await child.ended;
  process.kill(mv);
  fs.rmSync(reached);
  const { plan_id, outcome } = gate.log().at(-1);
  assert.equal(outcome, 'unknown');
  return plan_id;
}

test('a write that was killed just after its rename is undone, with the old mode', { skip: namespaceMissing() }, async (t) => {
  const gate = new Gate(t), path = gate.file('app.conf', 'old\n', 0o664);
  const plan_id = await killedWrite(gate, { path, content: 'new\n' }, true);
  assert.equal(content(path), 'new\n');
  assert.match(succeeded(gate.call('plan_get', { plan_id })).suggested_actions[0].command, /plan_undo/);
  const { plan } = failed(gate.call('plan_undo', { plan_id }), 'APPROVAL_REQUIRED');
  assert.match(plan.changes[0].diff, /-new\n\+old/);
  assert.match(plan.warnings.join(), /not seen to succeed/);
  succeeded(gate.call('plan_undo', { plan_id }, '--yes'));
  assert.deepEqual([content(path), fs.statSync(path).mode & 0o777], ['old\n', 0o664]);
  failed(gate.call('plan_undo', { plan_id }, '--yes'), 'CONFLICT', /undone already/);
});

test('so is a new file, and a write that was killed before its rename has nothing to undo', { skip: namespaceMissing() }, async (t) => {
  const gate = new Gate(t), fresh = gate.file('fresh.conf'), kept = gate.file('kept.conf', 'old\n');
  succeeded(gate.call('plan_undo', { plan_id: await killedWrite(gate, { path: fresh, content: 'new\n' }, true) }, '--yes'));
  assert.equal(fs.existsSync(fresh), false);
  const plan_id = await killedWrite(gate, { path: kept, content: 'new\n' }, false);
  assert.deepEqual([succeeded(gate.call('plan_undo', { plan_id })).changed, content(kept)], [false, 'old\n']);
});

test('a write that failed after it had changed the file is undone', { skip: namespaceMissing() }, async (t) => {
  const gate = new Gate(t), path = gate.file('app.conf', 'old\n');
  const child = withMv(gate, '/bin/mv "$@"; echo Input/output error >&2; exit 1', 'file_write', { path, content: 'new\n' });
  const { plan_id, undoable } = failed(JSON.parse(Buffer.concat(await child.stdout.toArray())), 'FAILED', /Input\/output/);
  assert.deepEqual([undoable, content(path)], [true, 'new\n']);
  succeeded(gate.call('plan_undo', { plan_id }, '--yes'));
  assert.equal(content(path), 'old\n');
});

test('a plan is undone once, whoever asks and whatever was approved beforehand', async (t) => {
  const gate = new SharedGate(t), path = gate.file('app.conf', 'one\n'), other = gate.token('other');
  await gate.start();
  const { plan_id } = succeeded(gate.call('file_write', { path, content: 'two\n' }, '--yes'));
  const waiting = failed(await gate.api(other, 'call', { tool: 'plan_undo', arguments: { plan_id } }), 'APPROVAL_REQUIRED');
  gate.approve(waiting.plan_id);
  const undo = succeeded(gate.call('plan_undo', { plan_id, idempotency_key: 'undo' }, '--yes'));
  assert.equal(succeeded(gate.call('plan_undo', { plan_id, idempotency_key: 'undo' })).replayed, true);
  failed(gate.call('plan_undo', { plan_id }, '--yes'), 'CONFLICT', new RegExp(`undone already, by plan ${undo.plan_id}`));

  // With the file as the waiting undo saw it, nothing else would stop that one.
  succeeded(gate.call('plan_undo', { plan_id: undo.plan_id }, '--yes'));
  failed(await gate.api(other, 'call', { tool: 'plan_apply', arguments: { plan_id: waiting.plan_id } }), 'CONFLICT', /undone already/);
  failed(gate.call('plan_undo', { plan_id }, '--yes'), 'CONFLICT', /undone already/);
  assert.equal(content(path), 'two\n');
});

test('a roll-out is undone once, and a host that died in it holds up no other', { skip: fleetMissing() }, async (t) => {
  const fleet = await startFleet(t, ['web1', 'web2']), config = { hosts: fleet.hosts, files: { readable: [fleet.folder] } }, gate = new Gate(t, config);
  const contents = () => ['web1', 'web2'].map((host) => content(fleet.at(host, 'app.conf')));
  const write = () => succeeded(gate.call('file_write', { host: 'web', path: `${fleet.folder}/app.conf`, content: 'new\n' }, '--yes')).plan_id;
  for (const host of ['web1', 'web2']) fs.writeFileSync(fleet.at(host, 'app.conf'), 'old\n');

  const first = write();
  succeeded(gate.call('plan_undo', { plan_id: first }, '--yes'));
  for (const plan_id of [first, `${first}-2`]) failed(gate.call('plan_undo', { plan_id }, '--yes'), 'CONFLICT', /undone already/);
  assert.deepEqual(contents(), ['old\n', 'old\n']);

  const plan_id = write();
  gate.sql(`UPDATE plans SET state = 'unknown' WHERE id IN ('${plan_id}', '${plan_id}-2')`);
  gate.configure({ ...config, hosts: { ...fleet.hosts, web2: { ...fleet.hosts.web2, port: 1 } } });
  assert.match(failed(gate.call('plan_undo', { plan_id }), 'APPROVAL_REQUIRED').plan.warnings.join(), new RegExp(`On web2: It is left as it is.*${plan_id}-2`));
  succeeded(gate.call('plan_undo', { plan_id }, '--yes'));
  assert.deepEqual(contents(), ['old\n', 'new\n']);
  gate.configure(config);
  succeeded(gate.call('plan_undo', { plan_id: `${plan_id}-2` }, '--yes'));
  assert.deepEqual(contents(), ['old\n', 'old\n']);
});
