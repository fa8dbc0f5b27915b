import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, PROBE, REVISIONS, succeeded } from '../../support/gate.mjs';
import { connect, listen, SharedGate } from '../../support/shared.mjs';
import { freePort, until } from '../../support/wait.mjs';

test('a gate elsewhere', async (t) => {
  const gate = new SharedGate(t, {}, { program: PROBE });
  const setUp = (side) => side.json(['doctor']).checks.find((check) => check.name === 'set-up').detail;
  assert.match(setUp(gate), /^Personal/);
  await gate.start();
  const token = gate.token('model'), model = gate.remote(token), alice = gate.remote(gate.token('alice', 'admin', '--approver'));
  const relay = (t, side, revision) => connect(t, new StdioClientTransport({ command: PROBE, args: ['serve'], env: side.env }), revision);

  await t.test('the command line asks, decides and reads the record there, and keeps no state here', () => {
    const path = gate.file('app.conf', 'old\n'), write = ['file', 'write', '--path', path, '--content'];
    assert.equal(model.cli([...write, 'new\n']).status, 4);
    assert.equal(model.cli([...write, 'new\n', '--yes']).status, 3);
    const [{ plan_id }] = alice.json(['plans']).plans;
    assert.match(alice.cli(['approve', plan_id, '--yes']).stdout, /-old\n.*\+new/);
    succeeded(model.json(['plan', 'apply', plan_id]));
    succeeded(alice.json([...write, 'newer\n', '--yes']));
    assert.equal(fs.readFileSync(path, 'utf8'), 'newer\n');
    const denied = model.json([...write, 'worse\n']).plan_id;
    succeeded(alice.json(['deny', denied, '--reason', 'no need']));
    failed(model.json([...write, 'worse\n']), 'PERMISSION_DENIED', /alice denied.*no need/);
    assert.deepEqual(alice.log(), gate.log());
    assert.deepEqual(alice.log('--outcome', 'intent').map((one) => [one.principal, one.source, one.approved_by]), [['model', 'api', 'alice'], ['alice', 'user', 'alice']]);
    assert.equal(alice.json(['log', '--verify']).head, gate.json(['log', '--verify']).head);
    assert.equal(model.explain('file_write', { path, content: 'x' }).decision, 'ask');
    succeeded(alice.json(['pause', 'lunch']));
    failed(model.call('probe_mark', { path }), 'PERMISSION_DENIED', /lunch/);
    succeeded(alice.json(['resume']));
    assert.match(model.cli(['probe', 'mark', gate.file('mark')]).stderr, /Marking \(50%\)/);
    assert.ok(!fs.existsSync(model.state) && !fs.existsSync(alice.state));
  });

  await t.test('doctor names the set-up on both sides', () => {
    for (const side of [gate, model]) assert.match(setUp(side), new RegExp(`^Shared: the gate at ${gate.url}`));
  });

  await t.test('a wrong address or token says so, and never falls back to this machine', async () => {
    for (const [env, code, cause] of [
      [{ OPSGATE_TOKEN: '' }, 'INVALID_ARGUMENT', /OPSGATE_TOKEN/],
      [{ OPSGATE_TOKEN: 'opsgate_1' }, 'PERMISSION_DENIED', /unknown, expired or revoked/],
      [{ OPSGATE_TOKEN: 'a\r\nX: y' }, 'INVALID_ARGUMENT', /other than a token/],
      [{ OPSGATE_URL: 'http://gate.invalid' }, 'INVALID_ARGUMENT', /https/],
      [{ OPSGATE_URL: `http://127.0.0.1:${await freePort()}` }, 'UNAVAILABLE', /cannot be reached/],
    ]) failed(model.json(['system', 'get', 'status'], { env }), code, cause);
    const OPSGATE_TOKEN_FILE = model.file('token', `\ufeff${token}\r\n`);
    succeeded(model.json(['tools'], { env: { OPSGATE_URL: `${gate.url}/mcp/`, OPSGATE_TOKEN: '', OPSGATE_TOKEN_FILE } }));
  });

  await t.test('a lost reply is an unknown outcome, and the call is not sent again', async (t) => {
    let calls = 0;
    const OPSGATE_URL = await listen(t, (request) => request.socket.destroy(void calls++));
    failed(await gate.remote(token, { OPSGATE_URL }).run('probe_mark', { path: '/x' }), 'OUTCOME_UNKNOWN');
    assert.equal(calls, 1);
  });

  await t.test('replies of the wrong shape are printed as far as they go', async (t) => {
    const lie = JSON.stringify({ success: true, records: [{ seq: 1 }, null], plans: [7], plan: 1, paused: 1, notes: [1], suggested_actions: [null] });
    const side = gate.remote(token, { OPSGATE_URL: await listen(t, (_, response) => response.end(lie)) });
    for (const args of [['log'], ['plans'], ['approve', 'x', '--yes'], ['doctor']]) {
      const child = side.spawn(args);
      child.stdout.resume();
      assert.deepEqual(await child.ended, [0, null], args[0]);
    }
  });

  for (const revision of REVISIONS) {
    await t.test(`serve relays ${revision}, with progress and cancellation`, async (t) => {
      const client = await relay(t, model, revision), abort = new AbortController();
      assert.equal(client.getNegotiatedProtocolVersion(), revision);
      assert.equal((await client.call('system_get_server_info')).principal, 'model');
      await assert.rejects(client.call('no such\r\ntool é'), /There is no tool/);
      const { job_id } = succeeded(await client.call('probe_job', { path: gate.file(revision), seconds: 600, wait_seconds: 0 }));
      await assert.rejects(client.call('job_get', { job_id, wait_seconds: 600 }, { signal: abort.signal, onprogress: () => abort.abort() }));
      await until('the wait has ended', () => gate.log('--tool', 'job_get', '--text', job_id).length);
      succeeded(await client.call('job_cancel', { job_id }));
    });
  }

  await t.test('connect gives a set-up that reaches the gate and holds no token', async (t) => {
    failed(alice.json(['connect', 'cursor']), 'INVALID_ARGUMENT', /--token-file/);
    const file = alice.file('client-token', `${token}\n`);
    fs.chmodSync(file, 0o600);
    const { server, config } = succeeded(alice.json(['connect', 'cursor', '--token-file', file]));
    assert.ok(!config.includes(token));
    const client = await connect(t, new StdioClientTransport({ ...server, env: { ASAN_OPTIONS: alice.env.ASAN_OPTIONS ?? '' } }));
    assert.equal((await client.call('system_get_server_info')).principal, 'model');
  });

  await t.test("the relay passes a refusal on, and outlives the gate's restart", async (t) => {
    await assert.rejects(relay(t, alice), /approver's token is refused/);
    const client = await relay(t, model);
    await gate.stop();
    await assert.rejects(client.call('system_get_server_info'), /UNAVAILABLE.*cannot be reached/);
    await gate.start(new URL(gate.url).host);
    succeeded(await client.call('system_get_server_info'));
  });
});
