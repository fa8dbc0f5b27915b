// One call for many hosts, on real SSH servers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { after, test as plainTest } from 'node:test';
import { fleetMissing, startFleet } from '../../support/fleet.mjs';
import { failed, Gate, PROBE, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';
import { freePort, until } from '../../support/wait.mjs';

const NAMES = ['web1', 'web2', 'web3', 'web4'];
const skip = fleetMissing();
const test = (name, body) => plainTest(name, { skip }, body);
const fleet = skip ? null : await startFleet({ after }, NAMES);
let files = 0;

/** A gate on the fleet, and a file of this test's own: `path` on each host, and `read(host)` from here. */
function setUp(t, config = {}) {
  const gate = new Gate(t, { files: { readable: [fleet.folder] }, ...config, hosts: { ...fleet.hosts, ...config.hosts } }, { program: PROBE });
  const name = `file${++files}`;
  const at = (host) => fleet.at(host, name);
  const read = (host) => (fs.existsSync(at(host)) ? fs.readFileSync(at(host), 'utf8') : null);
  return { gate, path: `${fleet.folder}/${name}`, at, read, all: () => NAMES.map(read) };
}

const fates = (result) => ['changed', 'unchanged', 'failed', 'unknown', 'not_tried'].map((fate) => result[`${fate}_hosts`].join(' '));
const MARKED = 'began\nended\n';

test('a read folds equal answers, with the unreachable and the odd first, and each host is on record', async (t) => {
  const { gate, path, at } = setUp(t, { hosts: { gone: { ...fleet.hosts.web1, port: await freePort() } } });
  for (const name of NAMES) fs.writeFileSync(at(name), name === 'web3' ? 'odd\n' : 'usual\n');
  const client = await gate.client();
  const result = succeeded(await client.call('file_read', { host: 'web', path }));
  assert.deepEqual(result.answers.map((one) => [one.status, one.hosts, one.answer.content]),
    [['UNAVAILABLE', ['gone'], undefined], ['ok', ['web3'], 'odd\n'], ['ok', ['web1', 'web2', 'web4'], 'usual\n']]);
  assert.equal(result.failed_count, 1);
  assert.deepEqual(gate.log().filter((row) => row.host).map((row) => `${row.host} ${row.outcome}`).sort(), ['gone failed', ...NAMES.map((name) => `${name} ok`)]);

  for (const host of [['web1', 'WEB2', 'web1'], 'web1, web2', '["web1","web2"]', 'web[1:2]']) {
    const names = succeeded(await client.call('execute_ssh', { host, command: 'hostname' }));
    assert.deepEqual(names.answers.map((one) => [one.hosts, one.answer.stdout.trim()]), [[['web1', 'web2'], '{host}']]);
  }
  assert.equal(fleet.servers.web4.logins(), 1);
  failed(await client.call('file_read', { host: 'web1,web2', path: '/etc/shadow' }), 'PERMISSION_DENIED');
  assert.match(gate.cli(['file', 'read', path, '--host', 'web']).stdout, /UNAVAILABLE +1 +gone\nok +1 +web3\nok +3 +web1, web2, web4\n[^]*== web3\n[^]*odd/);
});

test('an empty or unknown group is an error, and nothing is asked', (t) => {
  const { gate, path } = setUp(t);
  for (const host of ['wbe', 'all', '*', 'web1,nothing', 'web[1:5]']) failed(gate.call('probe_mark', { host, path }), 'NOT_FOUND');
  for (const host of [',', [], [''], '[]', [['web1']], 'web[4:1]', 'w[0:999][0:999]']) failed(gate.call('system_get_status', { host }), 'INVALID_ARGUMENT');
  assert.ok(gate.log().every((row) => !row.host));
});

test('a hung host holds up no other', async (t) => {
  const sockets = [];
  const silent = net.createServer((socket) => sockets.push(socket)).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  t.after(() => silent.close());
  const { gate } = setUp(t, { fleet: { concurrency: 2 }, hosts: { hung: { ...fleet.hosts.web1, port: silent.address().port } } });
  gate.log();
  const call = gate.run('system_get_status', { host: 'hung,web' });
  await until('the others have answered', () => sockets.length && gate.log().filter((row) => row.outcome === 'ok').length === 4);
  sockets[0].destroy();
  const [first, ...rest] = succeeded(await call).answers;
  assert.deepEqual([first.hosts, first.status], [['hung'], 'UNAVAILABLE']);
  assert.deepEqual(rest.flatMap((one) => one.hosts).sort(), NAMES);
});

test('a change is one plan and one approval, and its undo is another', async (t) => {
  const { gate, path, at, all } = setUp(t, { fleet: { batch: 2 } });
  const before = ['old\n', 'old\n', 'new\n', 'other\n'];
  NAMES.forEach((name, i) => fs.writeFileSync(at(name), before[i]));
  const client = await gate.client();
  const args = { host: 'web', path, content: 'new\n', idempotency_key: 'once' };
  const dry = succeeded(await client.call('file_write', { ...args, dry_run: true }));
  const { plan, plan_id } = failed(await client.call('file_write', args), 'APPROVAL_REQUIRED');
  assert.equal(plan_id, dry.plan_id);
  assert.deepEqual([plan.hosts, plan.nothing_to_do_on, plan.changes.map((change) => change.hosts)], [NAMES, 'web3', ['web1, web2', 'web4']]);
  assert.match(plan.changes[1].diff, /-other\n\+new/);
  assert.match(plan.rollout, /^web1 first, then up to 2/);
  assert.deepEqual(all(), before);

  gate.approve(plan_id);
  const done = succeeded(await client.call('plan_apply', { plan_id, idempotency_key: 'once' }));
  assert.deepEqual(fates(done), ['web1 web2 web4', 'web3', '', '', '']);
  assert.deepEqual(all(), Array(4).fill('new\n'));
  const parts = gate.log().filter((row) => row.part_of === plan_id).sort((a, b) => a.seq - b.seq);
  assert.deepEqual(parts.slice(0, 2).map((row) => `${row.host} ${row.outcome}`), ['web1 intent', 'web1 ok']);
  assert.deepEqual(parts.slice(2).map((row) => `${row.host} ${row.outcome}`).sort(), ['web2 intent', 'web2 ok', 'web4 intent', 'web4 ok']);
  assert.ok(parts.every((row) => row.approved_via === '--yes'));
  assert.equal(succeeded(await client.call('file_write', args)).replayed, true);
  failed(await client.call('plan_apply', { plan_id }), 'CONFLICT');
  failed(await client.call('plan_apply', { plan_id: `${plan_id}-1` }), 'CONFLICT');

  const undo = failed(await client.call('plan_undo', { plan_id }), 'APPROVAL_REQUIRED');
  assert.deepEqual(undo.plan.hosts, ['web1', 'web2', 'web4']);
  gate.approve(undo.plan_id);
  succeeded(await client.call('plan_apply', { plan_id: undo.plan_id }));
  assert.deepEqual(all(), before);
  failed(await client.call('plan_undo', { plan_id }), 'CONFLICT', /undone already/);
  assert.equal(gate.sql('SELECT count(*) FROM locks'), '0');
  succeeded(gate.json(['log', '--verify']));
});

test('nothing runs when a host or the group has changed since the approval', (t) => {
  const { gate, path, at, all } = setUp(t);
  const approved = () => {
    const { plan_id } = failed(gate.call('file_write', { host: 'web', path, content: 'new\n' }), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    return { plan_id };
  };
  const first = approved();
  fs.writeFileSync(at('web4'), 'moved\n');
  failed(gate.call('plan_apply', first), 'CONFLICT', /have changed/);
  const second = approved();
  gate.configure({ files: { readable: [fleet.folder] }, hosts: { ...fleet.hosts, web2: { ...fleet.hosts.web2, groups: [] } } });
  failed(gate.call('plan_apply', second), 'CONFLICT', /have changed/);
  assert.deepEqual(all(), [null, null, null, 'moved\n']);
});

test('a roll-out stops at the first failure, and says what became of each host', (t) => {
  const { gate, path, at } = setUp(t, { commands: { unlisted: 'ask' } });
  fs.mkdirSync(at('web2'));
  const result = failed(gate.call('execute_ssh', { host: 'web', command: `mkdir ${path}` }, '--yes'), 'FAILED', /stopped at web2 \(1 changed, 1 failed, 2 not tried\)/);
  assert.deepEqual(fates(result), ['web1', '', 'web2', '', 'web3 web4']);
  assert.deepEqual(NAMES.map((name) => fs.existsSync(at(name))), [true, true, false, false]);
  assert.equal(gate.sql('SELECT count(*) FROM locks'), '0');
});

test('a canary whose outcome is unknown ends it, and marks only that host', (t) => {
  const { gate, path, all } = setUp(t);
  const result = failed(gate.call('probe_mark', { host: 'web', path, seconds: 60, timeout_ms: 300 }, '--yes'), 'OUTCOME_UNKNOWN');
  assert.deepEqual(fates(result), ['', '', '', 'web1', 'web2 web3 web4']);
  assert.deepEqual(all().slice(1), [null, null, null]);
  assert.deepEqual(['web1', 'web2'].map((host) => gate.explain('probe_mark', { host, path }).decision), ['ask', 'allow']);
});

test('a roll-out holds the locks of all its hosts, and can be cancelled', async (t) => {
  const { gate, path, read, all } = setUp(t);
  const { job_id } = succeeded(gate.call('probe_job', { host: 'web', path, seconds: 600, wait_seconds: 0 }, '--yes'));
  await until('the canary has begun', () => read('web1'));
  failed(gate.call('probe_mark', { host: 'web4', path }), 'CONFLICT', /locked/);
  failed(gate.call('probe_mark', { host: 'web3,web4', path }, '--yes'), 'CONFLICT', /locked/);
  succeeded(gate.call('job_cancel', { job_id }));
  assert.deepEqual(fates(gate.call('job_get', { job_id }).result), ['', '', '', 'web1', 'web2 web3 web4']);
  assert.deepEqual(all(), ['began\n', null, null, null]);
  succeeded(gate.call('probe_mark', { host: 'web4', path }));
});

test('each host is checked again when its turn comes, and what changed before can be undone', async (t) => {
  const { gate, path, at, all } = setUp(t);
  const { plan_id } = failed(gate.call('file_write', { host: 'web', path, content: 'new\n' }), 'APPROVAL_REQUIRED');
  // The canary's write shows up on web3 too, which has then moved since the roll-out began.
  const gateway = fleet.at('web3', '');
  const pid = execFileSync('pgrep', ['-P', String(process.pid)], { encoding: 'utf8' }).trim().split('\n')
    .find((one) => fs.existsSync(`/proc/${one}/mountinfo`) && fs.readFileSync(`/proc/${one}/mountinfo`, 'utf8').includes(`${gateway} `));
  const inside = (...command) => execFileSync('nsenter', ['--mount', '--target', pid, ...command]);
  inside('mount', '--bind', fleet.at('web1', ''), fleet.folder);
  t.after(() => inside('umount', fleet.folder));
  gate.approve(plan_id);
  const result = failed(gate.call('plan_apply', { plan_id }), 'FAILED', /stopped at web3.*have changed/);
  assert.deepEqual(fates(result), ['web1 web2', '', 'web3', '', 'web4']);
  assert.deepEqual(fates(succeeded(gate.call('plan_undo', { plan_id }, '--yes')))[0], 'web1 web2');
  assert.deepEqual(all(), [null, null, null, null]);
  assert.ok(!fs.existsSync(at('web4')));
});

test('a protected host blocks the plan under any name, and so does one that is down', async (t) => {
  const down = { ...fleet.hosts.web1, port: await freePort(), groups: [] };
  const { gate, path, all } = setUp(t, { hosts: { vault: { ...fleet.hosts.web3, groups: [] }, down }, protected: { hosts: ['vault'] } });
  failed(gate.call('probe_mark', { host: 'web', path }, '--yes'), 'PERMISSION_DENIED', /web3 is protected/);
  failed(gate.call('probe_either', { host: 'web1,vault', path }, '--yes'), 'PERMISSION_DENIED', 'protected');
  assert.equal(gate.explain('probe_mark', { host: 'web', path }).rule, 'protected');
  const { plan } = failed(gate.call('probe_mark', { host: 'web1,down', path }, '--yes'), 'PRECONDITION_FAILED');
  assert.match(plan.blocking_resources[0], /^On down: Cannot reach/);
  assert.deepEqual(all(), [null, null, null, null]);
  assert.equal(succeeded(gate.call('probe_either', { host: 'web', path, harmless: true })).failed_count, 0);
});

test('the heaviest tier among the hosts counts', (t) => {
  const policy = [{ tool: 'probe_mark', hosts: ['web3'], tier: 'red' }, { tool: 'probe_mark', hosts: ['web4'], tier: 'black' },
    { tool: 'system_get_status', hosts: ['web2'], tier: 'red' }];
  const { gate, path, all } = setUp(t, { policy, fleet: { unasked: 2 } });
  const verdict = (tool, host, more = { path }) => Object.values((({ decision, rule }) => ({ decision, rule }))(gate.explain(tool, { host, ...more }))).join(' ');
  assert.deepEqual(['web1,web2', 'web1,web3', 'web'].map((host) => verdict('probe_mark', host)), ['allow tier', 'ask policy', 'deny policy']);
  assert.equal(verdict('probe_job', 'web'), 'ask many_hosts');
  assert.deepEqual(['web1,web3', 'web'].map((host) => verdict('system_get_status', host, {})), ['allow tier', 'ask policy']);
  failed(gate.call('system_get_status', { host: 'web1,web2' }), 'APPROVAL_REQUIRED');
  assert.equal(succeeded(gate.call('system_get_status', { host: 'web1,web2' }, '--yes')).host_count, 2);
  succeeded(gate.call('probe_mark', { host: 'web1,web2', path }));
  assert.deepEqual(all(), [MARKED, MARKED, null, null]);
});

test('two names for one machine change it once, and the hook can be told to see only the whole', (t) => {
  const other = { ...fleet.hosts.web1, ssh: fleet.hosts.web1.ssh.replace('127.0.0.1', 'localhost') };
  const { gate, path, all } = setUp(t);
  const hook = gate.file('hook', `#!/bin/sh\ncat >>${gate.file('seen')}\necho '{"decision":"approve"}'\n`, 0o755);
  gate.configure({ hosts: { ...fleet.hosts, other }, approval: { by: 'hook', hook }, fleet: { batch: 5, hook_each: false } });
  const result = succeeded(gate.call('probe_in_turn', { host: 'web1,other,web2', path }));
  assert.deepEqual([fates(result)[0], result.same_machine], ['web1 web2', { other: 'web1' }]);
  assert.deepEqual(all(), [MARKED, MARKED, null, null]);
  const { plan } = JSON.parse(fs.readFileSync(gate.file('seen'), 'utf8'));
  assert.deepEqual(plan.hosts, ['web1', 'other', 'web2']);
  assert.match(plan.rollout, /then one at a time/);
});

test('a hook that guards one host is not passed by a group or a list', (t) => {
  const { gate, path, all } = setUp(t);
  const hook = gate.file('hook', `#!/bin/sh
case $(cat) in
*'"tool_input":{"host":"web3"'*) echo '{"decision":"block","reason":"not that one"}' ;;
*'"tool_input":{"host":"web2"'*) echo '{"decision":"ask"}' ;;
*) echo '{"decision":"approve"}' ;;
esac\n`, 0o755);
  gate.configure({ hosts: fleet.hosts, approval: { by: 'hook', hook } });
  for (const host of ['web', ['web3']]) failed(gate.call('probe_mark', { host, path }), 'PERMISSION_DENIED', /on web3: not that one/);
  failed(gate.call('probe_mark', { host: 'web1,web2', path }), 'APPROVAL_REQUIRED');
  succeeded(gate.call('probe_mark', { host: 'web1,web4', path }));
  assert.deepEqual(all(), [MARKED, null, null, MARKED]);
});

test('a token reads only the part of a group that it reaches, and neither changes nor approves the whole', async (t) => {
  const { path, all } = setUp(t);
  const gate = await new SharedGate(t, { hosts: fleet.hosts }, { program: PROBE }).start();
  const [limited, wide] = await Promise.all([gate.token('limited', 'operator', '--hosts', 'web1,web2'), gate.token('wide')].map((token) => gate.mcp(token)));
  const result = succeeded(await limited.call('system_get_status', { host: 'web' }));
  assert.deepEqual([result.host_count, /cannot reach all of the group web/.test(result.notes[0])], [2, true]);
  const refusal = failed(await limited.call('probe_mark', { host: 'web', path }), 'PERMISSION_DENIED', 'hosts');
  assert.doesNotMatch(JSON.stringify([result, refusal]), /web[34]/);
  failed(await limited.call('probe_mark', { host: 'web1,web3', path }), 'PERMISSION_DENIED', 'hosts');

  const approver = gate.token('approver', 'admin', '--approver', '--hosts', 'web1,web2');
  const planOn = async (host) => ({ plan_id: failed(await wide.call('probe_mark', { host, path }), 'APPROVAL_REQUIRED').plan_id });
  failed(await gate.api(approver, 'approve', await planOn('web')), 'PERMISSION_DENIED', 'hosts');
  const plan = await planOn('web1,web2');
  succeeded(await gate.api(approver, 'approve', plan));
  succeeded(await wide.call('plan_apply', plan));
  assert.deepEqual(all(), [MARKED, MARKED, null, null]);
});

test('when its process dies, only the host that was being changed is in doubt', async (t) => {
  const { gate, path, read } = setUp(t);
  const { job_id, plan_id } = succeeded(gate.call('probe_mark', { host: 'web', path, seconds: 5, wait_seconds: 0 }, '--yes'));
  await until('the canary has begun', () => read('web1'));
  process.kill(Number(execFileSync('pgrep', ['-f', `run-job ${job_id}`], { encoding: 'utf8' })), 'SIGKILL');
  await until('the job is settled', () => gate.call('job_get', { job_id }).state === 'unknown');
  assert.deepEqual(fates(gate.call('plan_get', { plan_id })), ['', '', '', 'web1', 'web2 web3 web4']);
  assert.deepEqual(['web1', 'web2'].map((host) => gate.explain('probe_mark', { host, path }).decision), ['ask', 'allow']);
  assert.equal(gate.sql('SELECT count(*) FROM locks'), '0');
});

test('a low limit on descriptors slows a read down, and fails none', (t) => {
  const many = Object.fromEntries(Array.from({ length: 16 }, (_, i) => [`n${i}`, { ...fleet.hosts.web1, identity: `${fleet.folder}/key${i}`, groups: ['many'] }]));
  for (const host of Object.values(many)) fs.copyFileSync(fleet.hosts.web1.identity, host.identity);
  const { gate } = setUp(t, { hosts: many });
  const said = execFileSync('sh', ['-c', 'ulimit -n 48 && exec "$@"', 'sh', PROBE, '--json', 'system_get_status', '--host', 'many'], { env: gate.env, stdio: 'pipe' });
  assert.equal(JSON.parse(said).failed_count, 0);
});
