// What needs no Coolify and changes no machine. The rest is in tests/lab/cloud-upkeep.test.mjs.
import assert from 'node:assert/strict';
import os from 'node:os';
import { test } from 'node:test';
import { startCloud } from '../../fakes/cloud/server.mjs';
import { cloudGate, standInsMissing, withStandIns } from '../../support/cloud.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';
import { until } from '../../support/wait.mjs';

const skip = sshdMissing();

async function setUp(t, provider, machineFields = {}) {
  const sshd = await startSshd(t);
  const cloud = await startCloud(provider, { t });
  const machine = cloud.add({ ip: '127.0.0.1', ...machineFields });
  const config = { cloud: { ...cloud.config, reboot_timeout: '1s' } };
  const gate = cloudGate(t, sshd.host, { servers: [{ provider, id: String(machine.id), mode: 'bare' }], env: cloud.env, config });
  return { sshd, cloud, machine, gate };
}

test('a bare server is refused all that needs Coolify, before any login', { skip }, async (t) => {
  const { sshd, cloud, gate } = await setUp(t, 'hetzner');
  for (const action of ['update', 'maintain']) failed(await gate.run('server_maintain', { action }, '--yes'), 'UNSUPPORTED', /bare server/);
  failed(await gate.run('server_logs', { action: 'logs', service: 'coolify' }), 'UNSUPPORTED', /bare server/);
  for (const lines of [-1, 501, 1.5]) failed(gate.call('server_logs', { action: 'logs', lines }), 'INVALID_ARGUMENT', /lines/);
  assert.deepEqual([sshd.logins(), cloud.requests], [0, []]);
});

test('monitor gives real figures, and lists no containers on a bare server', { skip }, async (t) => {
  const { gate } = await setUp(t, 'hetzner');
  const { metrics, containers, notes } = succeeded(await gate.run('server_logs', { action: 'monitor', containers: true }));
  assert.ok(Math.abs(parseFloat(metrics.ramTotal) - os.totalmem() / 2 ** 30) < 0.1, metrics.ramTotal);
  assert.match(`${metrics.cpu} ${metrics.diskPercent}`, /^(100|\d\d?)\.\d% \d+%$/);
  assert.equal(containers, undefined);
  assert.match(notes[0], /bare/);
});

test('a colour code hides no secret in a log, and an endless line is not read', { skip: standInsMissing() }, async (t) => {
  const { gate, standIn } = await withStandIns(t);
  const line = '\x1b[3mpassword\x1b[0m\x1b[2m=\x1b[0mhunter2hunter2';
  standIn('journalctl', `echo '${JSON.stringify({ __CURSOR: 'c', __REALTIME_TIMESTAMP: '1000000', MESSAGE: [...Buffer.from(line)] })}'`);
  standIn('docker', `yes 'a b' | tr -d '\\n' | head -c 4200000; echo; echo '${line}'`);
  const read = async (service) => succeeded(await gate.run('server_logs', { action: 'logs', service }));
  assert.match((await read('system')).logs, / password=\[REDACTED\]$/);
  const host = succeeded(await gate.run('server_info', { action: 'list' })).servers[0].name;
  assert.deepEqual(succeeded(await gate.run('log_read', { host })).entries.map(({ message }) => message), [line.replace('hunter2hunter2', '[REDACTED]')]);
  const { logs, truncated } = await read('coolify');
  assert.deepEqual([logs, truncated], ['password=[REDACTED]', true]);
});

test('a reboot that the provider calls done and the system ignores is no success', { skip }, async (t) => {
  const { machine, gate } = await setUp(t, 'hetzner');
  failed(await gate.run('server_maintain', { action: 'restart' }), 'APPROVAL_REQUIRED');
  assert.equal(machine.reboots, 0);
  const unseen = failed(await gate.run('server_maintain', { action: 'restart', wait_seconds: 300 }, '--yes'), 'OUTCOME_UNKNOWN', /not rebooted/);
  assert.deepEqual([unseen.finalStatus, machine.reboots], ['running', 1]);
});

test('no Linux tool changes a server while it restarts', { skip }, async (t) => {
  const { cloud, machine, gate } = await setUp(t, 'hetzner');
  cloud.options.jobRequests = Infinity;
  const { job_id } = await gate.run('server_maintain', { action: 'restart', wait_seconds: 0 }, '--yes');
  await until('the reboot is ordered', () => machine.reboots);
  const write = await gate.run('file_write', { host: 'web-1', path: gate.file('a', 'before'), content: 'after' }, '--yes');
  cloud.finish();
  await gate.run('job_get', { job_id, wait_seconds: 60 });
  failed(write, 'CONFLICT', /server_maintain/);
});

test('a server that lets nobody in is rebooted all the same, and reported as not seen back', { skip }, async (t) => {
  const { sshd, machine, gate } = await setUp(t, 'linode');
  await sshd.stop();
  failed(await gate.run('server_maintain', { action: 'restart', wait_seconds: 300 }, '--yes'), 'OUTCOME_UNKNOWN', /not been seen back/);
  assert.equal(machine.reboots, 1);
});

test('the plan of a restart tells of a hard reset, and is blocked for another machine at that id', { skip }, async (t) => {
  const { machine, gate } = await setUp(t, 'vultr');
  const ask = () => gate.run('server_maintain', { action: 'restart', dry_run: true });
  assert.match(succeeded(await ask()).plan.warnings.join(), /Vultr's reboot is hard/);
  machine.ip = '127.0.0.5';
  failed(await ask(), 'PRECONDITION_FAILED', /at 127\.0\.0\.5/);
  Object.assign(machine, { ip: '127.0.0.1', state: 'off' });
  failed(await ask(), 'PRECONDITION_FAILED', /Power it on/);
});

test('safe mode, protection and a manual record each refuse a reboot', (t) => {
  const call = (options, args) => cloudGate(t, null, options).call('server_maintain', { action: 'restart', ...args }, '--yes');
  failed(call({ env: { QUICKLIFY_SAFE_MODE: 'true' } }), 'PERMISSION_DENIED', 'safe_mode');
  failed(call({ config: { safe_mode: true } }, { action: 'maintain', skipReboot: true }), 'PERMISSION_DENIED', 'safe_mode');
  failed(call({ config: { protected: { servers: ['web-1'] } } }, { server: 'web-1' }), 'PERMISSION_DENIED', 'protected');
  failed(call({ servers: [{ id: 'manual-1' }] }), 'UNSUPPORTED', /added manually/);
});
