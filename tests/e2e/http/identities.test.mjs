import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { failed, PROBE, succeeded } from '../../support/gate.mjs';
import { ON_POSTGRES } from '../../support/postgres.mjs';
import { connect, SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };

test('tokens', async (t) => {
  const gate = await new SharedGate(t).start();
  const statusOf = async (token) => (await gate.request('/mcp', { token, body: PING })).status;

  await t.test('a token is shown once, is kept only as a hash, and stops at its revocation', async () => {
    const token = gate.token('laptop', 'operator');
    assert.equal(await statusOf(token), 200);
    assert.deepEqual(gate.json(['token', 'list']).tokens.map(({ name, role, state }) => [name, role, state]), [['laptop', 'operator', 'valid']]);
    assert.ok(!gate.call('file_read', { path: gate.file('leak', `saw ${token} here\n`) }).content.includes(token));
    assert.ok(!gate.stored().includes(token.slice(8)));
    failed(gate.json(['token', 'add', 'Laptop', '--role', 'admin']), 'CONFLICT');
    succeeded(gate.json(['token', 'revoke', 'laptop']));
    assert.equal(await statusOf(token), 401);
    assert.equal(await statusOf(gate.token('laptop')), 200);
    assert.deepEqual(gate.log('--tool', 'token_*').map((one) => one.tool), ['token_add', 'token_revoke', 'token_add']);
  });

  await t.test('a connection that is kept open gains nothing from the token that it showed before', async () => {
    const agent = new http.Agent({ keepAlive: true, maxSockets: 1 }), token = gate.token('kept');
    const statusOnKept = async (given) => (await gate.request('/mcp', { token: given, body: PING, agent })).status;
    assert.deepEqual([await statusOnKept(token), await statusOnKept('opsgate_0'), await statusOnKept(token)], [200, 401, 200]);
    succeeded(gate.json(['token', 'revoke', 'kept']));
    assert.equal(await statusOnKept(token), 401);
    agent.destroy();
  });

  await t.test('a token expires', async () => {
    assert.equal(await statusOf(gate.token('lasting', 'viewer', '--expires', '90d')), 200);
    const token = gate.token('brief', 'viewer', '--expires', '1s');
    await until('it is refused', async () => await statusOf(token) === 401);
  });

  await t.test('what was seen expired stays so when its time is ahead again, as after a clock is set back', async () => {
    const seenThen = async (table, see) => {
      gate.sql(`UPDATE ${table} SET expires = 1 WHERE expires > 0`);
      await see();
      gate.sql(`UPDATE ${table} SET expires = ${Date.now() + 3_600_000} WHERE expires > 0`);
    };
    for (const see of [statusOf, () => gate.json(['token', 'list']), () => gate.token('again')]) {
      const token = gate.token('again', 'viewer', '--expires', '1d');
      await seenThen('tokens', () => see(token));
      assert.equal(await statusOf(token), 401);
    }
    assert.deepEqual(gate.json(['token', 'list']).tokens.filter(({ name }) => name === 'again').map(({ state }) => state), ['expired', 'expired', 'expired', 'valid']);
    const login = await gate.request('/api/login', { body: { token: gate.token('visitor') } });
    const headers = { Cookie: login.headers['set-cookie'][0].split(';')[0], 'X-Opsgate-Proof': login.json.proof };
    const status = async () => (await gate.request('/api/status', { headers, body: {} })).status;
    assert.equal(await status(), 200);
    await seenThen('logins', status);
    assert.equal(await status(), 401);
  });

  await t.test('a slip makes no token', () => {
    for (const words of [['x'], ['x', '--role', 'root'], ['oauth:x', '--role', 'admin'], ['monitor', '--role', 'admin'],
      ['x', '--role', 'admin', '--hosts', ''], ['x', '--role', 'admin', '--hosts', 'locl'], ['x', '--role', 'admin', '--expires', '2020-01-01']]) {
      failed(gate.json(['token', 'add', ...words]), 'INVALID_ARGUMENT');
    }
    failed(gate.json(['token', 'revoke', 'x']), 'NOT_FOUND');
  });

  await t.test('all but the login page and /healthz needs a credential, in a header', async () => {
    const token = gate.token('good');
    for (const [target, body] of [['/mcp', PING], ['/mcp'], ['/metrics'], ['/api/status', {}], ['/api/nothing', {}], [`/mcp?access_token=${token}`, PING]]) {
      for (const given of [undefined, 'opsgate_0', token.slice(0, -1), 'a.b.c']) {
        const response = await gate.request(target, { token: given, body });
        assert.equal(response.status, 401, target);
        assert.match(response.headers['www-authenticate'], /^Bearer /);
      }
    }
    assert.equal((await gate.request('/healthz')).status, 200);
    assert.match((await gate.request('/')).headers['content-security-policy'], /^default-src 'none'; script-src 'self';/);
  });

  await t.test('a login needs its cookie and its proof, from this origin, and never opens /mcp', async () => {
    const login = await gate.request('/api/login', { body: { token: gate.token('carol', 'admin', '--approver') } });
    assert.match(login.headers['set-cookie'][0], /; HttpOnly; SameSite=Strict/);
    const Cookie = login.headers['set-cookie'][0].split(';')[0], both = { Cookie, 'X-Opsgate-Proof': login.json.proof };
    const status = async (headers, target = '/api/status') => (await gate.request(target, { headers, body: {} })).status;
    assert.equal(await status({ ...both, Origin: gate.url }), 200);
    assert.equal(await status({ Cookie }), 401);
    assert.equal(await status({ ...both, Cookie: '' }), 401);
    assert.equal(await status({ ...both, Origin: 'http://127.0.0.1:1' }), 403);
    assert.equal(await status({ ...both, 'Content-Type': 'text/plain' }), 415);
    assert.equal(await status(both, '/mcp'), 401);
    assert.equal(await status(both, '/api/logout'), 200);
    assert.equal(await status(both), 401);
    const token = gate.token('often');
    for (let count = 0; count <= 100; count++) await gate.request('/api/login', { body: { token } });
    assert.equal(gate.sql("SELECT count(*) FROM logins JOIN tokens ON tokens.hash = token WHERE name = 'often'"), '100');
  });
});

test('who may see and decide', async (t) => {
  const gate = new SharedGate(t, {}, { program: PROBE });
  gate.configure({ hosts: { web: { root: gate.files, groups: ['front'] } }, policy: [{ tool: 'service_list', tier: 'red' }] });
  await gate.start();
  const model = gate.token('model'), alice = gate.token('alice', 'viewer', '--approver');
  const call = (token, tool, args = {}) => gate.api(token, 'call', { tool, arguments: args });
  const { plan_id } = failed(await call(model, 'file_write', { host: 'local', path: gate.file('a'), content: 'x\n' }), 'APPROVAL_REQUIRED');

  await t.test('only an approver decides, and never through /mcp', async () => {
    for (const operation of ['review', 'approve', 'deny']) failed(await gate.api(model, operation, { plan_id }), 'PERMISSION_DENIED', 'approver');
    assert.equal(gate.log('--principal', 'model', '--outcome', 'refused').length, 3);
    const refused = await gate.request('/mcp', { token: alice, body: PING });
    assert.deepEqual([refused.status, refused.json.rule], [403, 'approver']);
    assert.match((await gate.api(alice, 'review', { plan_id })).plan.changes[0].diff, /^\+x$/m);
  });

  await t.test('a viewer sees only its own plans and records', async () => {
    const viewer = gate.token('viewer', 'viewer');
    const own = failed(await call(viewer, 'service_list'), 'APPROVAL_REQUIRED').plan_id;
    assert.deepEqual((await gate.api(viewer, 'plans')).plans.map((plan) => plan.plan_id), [own]);
    assert.equal((await gate.api(viewer, 'status')).pending_plans, 1);
    failed(await call(viewer, 'plan_get', { plan_id }), 'NOT_FOUND');
    failed(await gate.api(viewer, 'records', { principal: 'model' }), 'PERMISSION_DENIED');
    for (const { records } of [await gate.api(viewer, 'records'), await call(viewer, 'audit_search')]) {
      assert.deepEqual([...new Set(records.map((record) => record.principal))], ['viewer']);
    }
  });

  await t.test('a token that is limited to some hosts reaches, sees and approves no other', async () => {
    const front = gate.token('front', 'admin', '--hosts', 'front');
    succeeded(await call(front, 'file_list', { host: 'web', path: '/' }));
    for (const args of [{}, { host: 'LOCAL' }, { node: 'local' }]) failed(await call(front, 'system_get_status', args), 'PERMISSION_DENIED', 'hosts');
    failed(await call(front, 'probe_job', { host: 'local', path: gate.file('never') }), 'PERMISSION_DENIED', 'hosts');
    failed(await call(front, 'plan_undo', { plan_id }), 'NOT_FOUND');
    assert.deepEqual((await call(front, 'system_list_controllers')).controllers.map((host) => host.controller_id), ['web']);
    assert.deepEqual((await gate.api(front, 'fleet')).hosts.map((host) => host.name), ['web']);
    const bob = gate.token('bob', 'admin', '--approver', '--hosts', 'w*');
    assert.deepEqual((await gate.api(bob, 'plans')).plans, []);
    failed(await gate.api(bob, 'approve', { plan_id }), 'PERMISSION_DENIED', 'hosts');
    const { job_id } = succeeded(await call(gate.token('here', 'admin', '--hosts', 'local'), 'probe_job', { host: 'local', path: gate.file('mark') }));
    assert.equal(gate.sql(`SELECT reach FROM jobs WHERE id = '${job_id}'`), 'local');
  });

  await t.test('a pause refuses every change, stops the jobs that can stop, and only a person ends it', async () => {
    const mark = { host: 'local', path: gate.file('paused') };
    const { job_id } = succeeded(await call(model, 'probe_job', { host: 'local', path: gate.file('long'), seconds: 600, wait_seconds: 0 }));
    await until('the job has begun', () => fs.existsSync(gate.file('long.pid')));
    succeeded(await gate.api(alice, 'approve', { plan_id }));
    failed(await gate.api(gate.token('watcher', 'viewer'), 'pause'), 'PERMISSION_DENIED');
    succeeded(await gate.api(model, 'pause', { reason: 'an incident' }));
    assert.equal((await call(model, 'job_get', { job_id, wait_seconds: 60 })).state, 'cancelled');
    failed(await call(model, 'plan_apply', { plan_id }), 'PERMISSION_DENIED', /model has paused all changes: an incident/);
    for (const tool of ['probe_mark', 'probe_job', 'probe_either']) failed(gate.call(tool, mark, '--yes'), 'PERMISSION_DENIED', 'paused');
    assert.equal(gate.explain('probe_mark', mark).rule, 'paused');
    succeeded(await call(model, 'probe_mark', { ...mark, dry_run: true }));
    succeeded(await call(model, 'probe_either', { ...mark, harmless: true }));
    assert.ok(!fs.existsSync(mark.path) && !fs.existsSync(gate.file('a')));
    failed(await gate.api(model, 'resume'), 'PERMISSION_DENIED', 'approver');
    succeeded(gate.json(['resume']));
    succeeded(await call(model, 'plan_apply', { plan_id }));
  });
});

test('a pause that comes between the approval and the start still stops a job', async (t) => {
  const gate = new SharedGate(t, {}, { program: PROBE });
  const hook = gate.file('hook', `#!/bin/sh\n'${PROBE}' pause >&2\necho '{"decision":"approve"}'\n`, 0o755);
  gate.configure({ approval: { by: 'hook', hook } });
  failed(gate.call('probe_firm_job', { path: gate.file('mark') }), 'PERMISSION_DENIED', 'paused');
  assert.ok(!fs.existsSync(gate.file('mark')));
});

test("another Unix user with the model's token can neither approve nor read the state",
  { skip: ON_POSTGRES ? 'the state is not in files' : process.getuid() !== 0 && 'it takes root to be another user' }, async (t) => {
    const gate = await new SharedGate(t).start();
    const target = gate.file('guarded.conf', 'old\n'), home = fs.mkdtempSync(path.join(os.tmpdir(), 'opsgate-other-'));
    const program = path.join(home, 'opsgate'), other = ['--reuid=65534', '--regid=65534', '--clear-groups'];
    t.after(() => fs.rmSync(home, { recursive: true }));
    fs.copyFileSync(gate.program, program);
    fs.chownSync(home, 65534, 65534);
    // As open as a home folder can be, so that only opsgate's own modes protect the state.
    for (const folder of ['.', '.local', '.local/state']) fs.chmodSync(path.join(gate.home, folder), 0o755);
    const env = { ...gate.env, HOME: home, OPSGATE_URL: gate.url, OPSGATE_TOKEN: gate.token('model') };
    const run = (words, more) => spawnSync('setpriv', [...other, ...words], { env: { ...env, ...more }, cwd: home, encoding: 'utf8' });
    const opsgate = (words, more) => JSON.parse(run([program, '--json', ...words], more).stdout);

    const client = await connect(t, new StdioClientTransport({ command: 'setpriv', args: [...other, program, 'serve'], env }));
    const { plan_id } = failed(await client.call('file_write', { path: target, content: 'new\n' }), 'APPROVAL_REQUIRED');
    failed(opsgate(['approve', plan_id, '--yes']), 'PERMISSION_DENIED', 'approver');
    failed(opsgate(['plan', 'apply', plan_id, '--yes']), 'PERMISSION_DENIED', 'approver');
    failed(opsgate(['token', 'add', 'mine', '--role', 'admin', '--approver']), 'PERMISSION_DENIED');
    const directly = { OPSGATE_URL: '', OPSGATE_STATE_DIR: gate.state };
    for (const words of [['approve', plan_id, '--yes'], ['log'], ['token', 'add', 'mine', '--role', 'admin']]) failed(opsgate(words, directly), 'UNAVAILABLE');
    assert.match(run(['cat', path.join(gate.state, 'opsgate.db')]).stderr, /Permission denied/);
    failed(await client.call('file_read', { path: path.join(gate.state, 'opsgate.db') }), 'PERMISSION_DENIED');
    failed(await client.call('plan_apply', { plan_id }), 'APPROVAL_REQUIRED');
    assert.equal(fs.readFileSync(target, 'utf8'), 'old\n');

    gate.approve(plan_id);
    succeeded(await client.call('plan_apply', { plan_id }));
    assert.equal(fs.readFileSync(target, 'utf8'), 'new\n');
  });
