// Several gates on one PostgreSQL. The other files on the store run there too: see scripts/test.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { register, sshSettings } from '../../support/cloud.mjs';
import { fleetMissing, startFleet } from '../../support/fleet.mjs';
import { failed, Gate, OPSGATE, PROBE, succeeded } from '../../support/gate.mjs';
import { faultyLink, newStore, PORT, SERVER } from '../../support/postgres.mjs';
import { certificate, listen, SharedGate } from '../../support/shared.mjs';
import { isRunning, startSshd } from '../../support/sshd.mjs';
import { until } from '../../support/wait.mjs';

const RED = { policy: [{ tool: 'probe_mark', tier: 'red' }] };
const noNames = spawnSync('unshare', ['--uts', 'true']).status !== 0 && 'another host name needs a namespace';

/** Two gates with a state folder each. `first` holds more of `store.postgres` for the first. */
function twoGates(t, config = {}, { first = {}, Kind = Gate, program = PROBE } = {}) {
  const store = newStore();
  const [a, b] = [first, {}].map((more) => new Kind(t, config, { program, postgres: { ...store, ...more } }));
  const path = a.file('mark');
  const sleeper = () => until('the command has begun', () => fs.existsSync(`${path}.pid`) && Number(fs.readFileSync(`${path}.pid`)));
  return { a, b, path, sleeper, long: { path, seconds: 100, timeout_ms: 200_000 }, marks: () => fs.readFileSync(path, 'utf8') };
}

function moveToAnotherMachine(gate) {
  gate.program = gate.file('elsewhere', `#!/bin/sh\nexec unshare --uts sh -c 'echo elsewhere >/proc/sys/kernel/hostname && exec "$0" "$@"' ${PROBE} "$@"\n`, 0o755);
}

/** As gate.json(), without blocking. */
async function command(gate, ...args) {
  return JSON.parse(Buffer.concat(await gate.spawn(['--json', ...args]).stdout.toArray()));
}

test('a plan that one gate made and another approved runs once, whichever race for it', async (t) => {
  const { a, b, path, marks } = twoGates(t, RED);
  // They also race to make the tables.
  const asked = await Promise.all([a, b, a, b].map((gate) => gate.run('probe_mark', { path })));
  const [plan_id, ...others] = new Set(asked.map((envelope) => failed(envelope, 'APPROVAL_REQUIRED').plan_id));
  b.approve(plan_id);
  const results = await Promise.all([a, b, a, b, a, b].map((gate) => gate.run('plan_apply', { plan_id })));
  assert.deepEqual([others, results.map(({ code }) => code ?? 'ok').sort(), marks()], [[], [...Array(5).fill('CONFLICT'), 'ok'], 'began\nended\n']);
  assert.equal(succeeded(a.json(['log', '--verify'])).head, b.json(['log', '--verify']).head);
  assert.equal(fs.existsSync(a.state), false);
});

test('locks and jobs are shared, and a gate that dies leaves its work as unknown', async (t) => {
  const { a, b, path, long, sleeper } = twoGates(t);
  const { job_id } = succeeded(a.call('probe_job', { ...long, wait_seconds: 0 }));
  await sleeper();
  failed(b.call('probe_mark', { path }), 'CONFLICT', /locked: probe_job/);
  assert.equal(succeeded(b.call('job_cancel', { job_id })).cancelled, true);
  fs.rmSync(`${path}.pid`);
  const child = a.spawn(['call', 'probe_mark', JSON.stringify(long), '--yes']);
  const pid = await sleeper();
  child.kill('SIGKILL');
  process.kill(pid);
  await until('the other gate has settled it', () => b.log('--tool', 'probe_mark').at(-1).outcome === 'unknown');
  assert.match(failed(b.call('probe_mark', { path }), 'APPROVAL_REQUIRED').plan.warnings[0], /is unknown/);
});

test('`local` is a different machine on each gate', { skip: noNames }, async (t) => {
  const { a, b, path, long, sleeper } = twoGates(t);
  moveToAnotherMachine(b);
  const write = { path: a.file('written'), content: 'new\n' }, { plan_id } = failed(a.call('file_write', write), 'APPROVAL_REQUIRED');
  b.approve(plan_id);
  failed(b.call('plan_apply', { plan_id }), 'PRECONDITION_FAILED', /this gate runs on elsewhere/);
  b.configure({ files: { readable: [a.files] } });
  assert.notEqual(failed(b.call('file_write', write), 'APPROVAL_REQUIRED').plan_id, plan_id);
  const boot = a.sql(`SELECT boot FROM plans WHERE id = '${plan_id}'`);
  a.sql("UPDATE plans SET boot = 'of a clone'");
  failed(a.call('plan_apply', { plan_id }), 'PRECONDITION_FAILED', /clone/);
  assert.equal(fs.existsSync(write.path), false);
  a.sql(`UPDATE plans SET boot = '${boot}'`);
  succeeded(a.call('file_write', { ...write, idempotency_key: 'k' }));
  failed(b.call('file_write', { ...write, idempotency_key: 'k' }), 'CONFLICT', /different call/);
  failed(b.call('plan_undo', { plan_id }, '--yes'), 'PRECONDITION_FAILED', /this gate runs on elsewhere/);
  const rollOut = succeeded(a.call('file_write', { ...write, host: ['local'], content: 'newer\n' }, '--yes'));
  failed(b.call('plan_undo', { plan_id: rollOut.plan_id }, '--yes'), 'PRECONDITION_FAILED', /this gate runs on elsewhere/);
  assert.equal(fs.readFileSync(write.path, 'utf8'), 'newer\n');

  const running = a.run('probe_mark', long), pid = await sleeper();
  succeeded(b.call('probe_mark', { path }));
  process.kill(pid);
  succeeded(await running);
  assert.equal(new Set(a.log().map(({ gate }) => gate)).size, 2);
});

test('a password comes from outside the config and shows nowhere, and TLS is verified', async (t) => {
  const password = fs.readFileSync(`${SERVER}/password`, 'utf8').trim(), store = { ...newStore(), host: '127.0.0.1' };
  const gate = new Gate(t, {}, { env: { RIGHT: password, WRONG: 'canary', PGSSLMODE: 'disable' } });
  const reach = (more) => {
    gate.configure({ store: { postgres: { ...store, ...more } } });
    const envelope = gate.json(['log', '--verify']);
    assert.doesNotMatch(JSON.stringify(envelope), new RegExp(`canary|${password}`));
    return envelope;
  };
  const right = { password_env: 'RIGHT' }, ca_file = `${SERVER}/server.crt`;
  succeeded(reach({ password_command: `cat ${SERVER}/password` }));
  succeeded(reach({ password_file: gate.file('password', `\ufeff${password}\r\n`), ca_file }));
  failed(gate.call('file_read', { path: gate.file('password') }), 'PERMISSION_DENIED');
  failed(reach({ password_env: 'WRONG' }), 'UNAVAILABLE', /password authentication failed/);
  failed(reach({ password_env: 'UNSET' }), 'UNAVAILABLE', /UNSET holds nothing/);
  failed(reach({ password: 'canary' }), 'INVALID_ARGUMENT', /password_env/);
  failed(reach({ host: `postgres://opsgate:canary@127.0.0.1:${PORT}` }), 'INVALID_ARGUMENT', /keys of their own/);
  failed(reach({ ...right, ca_file: certificate(gate.files).cert_file }), 'UNAVAILABLE', /certificate verify failed/);
  // It leads to loopback, and is not one of the spellings that go without TLS.
  failed(reach({ ...right, host: '::ffff:127.0.0.1' }), 'UNAVAILABLE', /certificate verify failed/);
  failed(reach({ ...right, host: '::ffff:127.0.0.1', ca_file }), 'UNAVAILABLE', /does not match host name/);
  assert.doesNotMatch(gate.cli(['tools'], { env: { LD_DEBUG: 'files' } }).stderr, /libpq/);
});

test('a cloud server and its pinned host key reach every gate', async (t) => {
  const sshd = await startSshd(t), { a, b } = twoGates(t, { cloud: { ssh: sshSettings(sshd.host) } }, { program: OPSGATE });
  const pinOf = (gate) => `${gate.state}/servers/hetzner-4711.hostkey`, stored = () => a.sql('SELECT content FROM pins');
  const reach = (gate) => gate.call('execute_ssh', { host: 'web-1', command: 'uname' });
  register(a);
  succeeded(reach(a));
  const pin = fs.readFileSync(pinOf(a), 'utf8').trim();
  assert.equal(stored(), pin);
  // As if the first gate had met another machine there.
  const other = `hetzner-4711 ssh-ed25519 ${fs.readFileSync(`${sshd.host.identity}.pub`, 'utf8').split(/\s/)[1]}`;
  a.sql(`UPDATE pins SET content = '${other}'`);
  assert.match(reach(b).error, /host key/i);
  fs.rmSync(pinOf(b));
  succeeded(reach(b));
  succeeded(a.call('server_info', { action: 'list' }));
  assert.deepEqual([stored(), fs.readFileSync(pinOf(a), 'utf8').trim()], [pin, pin]);
});

test('store copy moves all of a store, once', async (t) => {
  const gate = new SharedGate(t, RED, { program: PROBE }), path = gate.file('mark'), store = newStore();
  const tables = () => ['audit', 'tokens', 'servers', 'marks', 'jobs', 'constants', 'plan_secrets'].map((table) => gate.rows(`SELECT * FROM ${table} ORDER BY 1, 2`));
  const use = (postgres) => { gate.postgres = postgres; gate.configure(RED); };
  gate.token('model');
  succeeded(gate.json(['log', '--prune', '0s']));
  succeeded(gate.call('probe_job', { path: gate.file('ü\'"\\') }));
  register(gate);
  const { plan_id } = failed(gate.call('probe_mark', { path }), 'APPROVAL_REQUIRED');
  gate.approve(plan_id);
  failed(gate.json(['store', 'copy']), 'PRECONDITION_FAILED', /store.postgres/);
  const client = await gate.client();
  await client.call('system_get_server_info');
  const before = tables(), { head } = gate.json(['log', '--verify']);
  use(store);
  failed(gate.json(['store', 'copy']), 'CONFLICT', /Another opsgate/);
  assert.equal(fs.existsSync(`${gate.state}/opsgate.db.moved`), false);
  await client.close();
  assert.equal(succeeded(gate.json(['store', 'copy'])).head, head);
  assert.deepEqual(tables(), before);
  assert.equal(gate.log('--host', 'local').length, before[0].filter(({ host }) => host === 'local').length);
  failed(gate.json(['store', 'copy']), 'CONFLICT', /used already/);
  assert.equal(gate.sql('SELECT count(*) FROM plans WHERE machine IS NULL'), '0');
  succeeded(gate.call('plan_apply', { plan_id }));
  succeeded(gate.json(['log', '--verify', '--archive', `${gate.state}/archive`, '--head', head]));
  use(null);
  failed(gate.call('plan_apply', { plan_id }), 'UNAVAILABLE', /was moved to PostgreSQL/);
  assert.equal(fs.readFileSync(path, 'utf8'), 'began\nended\n');
});

describe('when connections fail', { concurrency: true }, () => {
  /** Repeats a call while the gate still takes the database for gone. */
  const recovered = (call) => until('the gate has recovered', async () => {
    const envelope = await call();
    return envelope.code !== 'UNAVAILABLE' && envelope;
  });

  for (const [fault, cause] of [['away', /cannot be used/], ['hanging', /did not answer within 2 s/]]) {
    test(`with the database ${fault}, a change stops, none begins, and the gate recovers`, async (t) => {
      const link = await faultyLink(t);
      const { a, b, path, long, sleeper, marks } = twoGates(t, {}, { first: { ...link.settings, timeout: '2s' } });
      const client = await a.client(), other = { path: a.file('other') };
      await recovered(() => client.call('probe_mark', { ...other, dry_run: true }));
      const running = client.call('probe_mark', long), pid = await sleeper();
      link.set(fault);
      const { plan_id } = failed(await running, 'OUTCOME_UNKNOWN', /lost the state database/);
      await until('its command is gone', () => !isRunning(pid));
      for (const refused of await Promise.all([1, 2, 3].map(() => client.call('probe_mark', other)))) failed(refused, 'UNAVAILABLE', cause);
      assert.deepEqual([marks(), fs.existsSync(other.path)], ['began\n', false]);
      assert.match(succeeded(await client.call('system_get_server_info')).notes[0], /missing from the record/);
      link.set('up');
      succeeded(await recovered(() => client.call('probe_mark', other)));
      assert.equal((await b.run('plan_get', { plan_id })).state, 'unknown');
      assert.match(failed(await b.run('probe_mark', { path }), 'APPROVAL_REQUIRED').plan.warnings[0], /is unknown/);
      succeeded(await command(b, 'log', '--verify'));
    });
  }

  test('a gate that reconnects at once has still lost its locks', async (t) => {
    const link = await faultyLink(t), { a, b, long, sleeper, marks } = twoGates(t, {}, { first: link.settings });
    const { job_id } = succeeded(await a.run('probe_firm_job', { ...long, wait_seconds: 0 }, '--yes')), pid = await sleeper();
    link.set('away');
    link.set('up');
    await until('its command is gone', () => !isRunning(pid));
    assert.deepEqual([(await b.run('job_get', { job_id, wait_seconds: 60 })).state, marks()], ['unknown', 'began\n']);
  });

  test('a roll-out that has lost its locks goes to no further host', { skip: fleetMissing() }, async (t) => {
    const link = await faultyLink(t), { hosts, folder, at } = await startFleet(t, ['one', 'two']);
    const { a, b, long } = twoGates(t, { hosts }, { first: link.settings });
    const { job_id } = succeeded(await a.run('probe_mark', { ...long, path: `${folder}/mark`, host: 'web', wait_seconds: 0 }, '--yes'));
    const pid = await until('the canary has begun', () => fs.existsSync(at('one', 'mark.pid')) && Number(fs.readFileSync(at('one', 'mark.pid'))));
    t.after(() => isRunning(pid) && process.kill(pid));
    link.set('away');
    link.set('up');
    await until('the roll-out has reported', async () => (await b.run('audit_search', { text: 'stopped part-way' })).records.some((one) => one.tool === 'probe_mark' && !one.part_of));
    assert.deepEqual([(await b.run('job_get', { job_id })).state, fs.existsSync(at('two', 'mark')), a.sql('SELECT count(*) FROM locks')], ['unknown', false, '0']);
  });

  test('one gate sends the notices, and another takes over when it dies', async (t) => {
    const posts = [], hooks = await listen(t, (request, response) => response.end(void posts.push(request)));
    const { a, b } = twoGates(t, {}, { Kind: SharedGate });
    for (const [gate, name] of [[a, 'a'], [b, 'b']]) gate.configure({ ...RED, notify: [{ url: `${hooks}/${name}` }] });
    const told = async (name) => {
      const { plan_id } = await b.run('probe_mark', { path: b.file(name) });
      await until('the webhook has heard', () => posts.some(({ body }) => body.includes(plan_id)));
      return plan_id;
    };
    await a.start();
    await until('the first gate leads', () => /now runs the monitor/.test(a.said));
    await b.start();
    const { token } = await command(a, 'token', 'add', 'model', '--role', 'admin');
    succeeded(await b.api(token, 'status'));
    await told('one');
    await told('two');
    assert.deepEqual([posts.map(({ url }) => url), /runs the monitor/.test(b.said)], [['/a', '/a'], false]);
    a.server.kill('SIGKILL');
    const last = await told('three');
    assert.equal(posts.find(({ body }) => body.includes(last)).url, '/b');
  });
});
