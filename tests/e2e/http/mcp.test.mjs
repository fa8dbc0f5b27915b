import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import { test } from 'node:test';
import { failed, PROBE, REVISIONS, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

const META = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28', 'io.modelcontextprotocol/clientCapabilities': {} };
const rpc = (method, params, id = 1) => ({ jsonrpc: '2.0', id, method, params });
const hello = (protocolVersion) => rpc('initialize', { protocolVersion, capabilities: {}, clientInfo: { name: 'raw', version: '1' } });

test('MCP over HTTP', async (t) => {
  const gate = await new SharedGate(t, { approval: { elicit: true } }, { program: PROBE }).start();
  const token = gate.token('model'), alice = gate.token('alice', 'admin', '--approver');
  const post = (body, headers, as = token) => gate.request('/mcp', { token: as, body, headers });
  const modern = (method, params, headers) => post(rpc(method, { ...params, _meta: META }),
    { 'MCP-Protocol-Version': '2026-07-28', 'Mcp-Method': method, ...(params?.name && { 'Mcp-Name': params.name }), ...headers });

  for (const revision of REVISIONS) {
    await t.test(`the official client plans, waits for a person and applies in ${revision}`, async () => {
      const client = await gate.mcp(token, revision);
      assert.equal(client.getNegotiatedProtocolVersion(), revision);
      assert.ok((await client.listTools()).tools.some((tool) => tool.name === 'file_write'));
      const info = succeeded(await client.call('system_get_server_info'));
      assert.deepEqual([info.principal, info.transport], ['model', 'http']);

      // This client would say yes to any dialog, and `confirmed` is only the model's word.
      const path = gate.file(`${revision}.conf`, 'old\n');
      const asked = failed(await client.call('file_write', { path, content: 'new\n', confirmed: true }), 'APPROVAL_REQUIRED');
      assert.equal(asked.approve_url, `${gate.url}/#/approvals/${asked.plan_id}`);
      assert.equal(fs.readFileSync(path, 'utf8'), 'old\n');
      succeeded(await gate.api(alice, 'approve', { plan_id: asked.plan_id }));
      succeeded(await client.call('plan_apply', { plan_id: asked.plan_id }));
      assert.equal(fs.readFileSync(path, 'utf8'), 'new\n');
      const intent = gate.log('--plan', asked.plan_id, '--outcome', 'intent')[0];
      assert.deepEqual([intent.principal, intent.source, intent.approved_by], ['model', 'llm', 'alice']);
    });
  }

  for (const revision of ['2025-11-25', '2026-07-28']) {
    await t.test(`progress is streamed, and a cancelled wait ends, in ${revision}`, async () => {
      const client = await gate.mcp(token, revision), abort = new AbortController();
      const { job_id } = succeeded(await client.call('probe_job', { path: gate.file(`job-${revision}`), seconds: 600, wait_seconds: 0 }));
      const waiting = client.call('job_get', { job_id, wait_seconds: 600 }, { signal: abort.signal, onprogress: () => abort.abort() });
      await assert.rejects(waiting);
      assert.ok(abort.signal.aborted);
      await until('the wait has ended', () => gate.log('--tool', 'job_get', '--text', job_id).length);
      succeeded(await client.call('job_cancel', { job_id }));
    });
  }

  await t.test('a session keeps its revision, belongs to its principal, and ends', async () => {
    const session = { 'Mcp-Session-Id': (await post(hello('2024-11-05'))).headers['mcp-session-id'] };
    assert.equal((await post({ jsonrpc: '2.0', method: 'notifications/initialized' }, session)).status, 202);
    assert.equal((await post(rpc('tools/list'), session)).json.result.tools[0].annotations, undefined);
    assert.ok((await post(rpc('tools/list'))).json.result.tools[0].annotations);
    assert.equal((await post(rpc('ping'), session, gate.token('other'))).status, 404);
    assert.equal((await gate.request('/mcp', { body: rpc('ping'), headers: session })).status, 401);
    assert.equal((await gate.request('/mcp', { token, headers: session })).status, 405);
    assert.equal((await gate.request('/mcp', { token, headers: session, method: 'DELETE' })).status, 204);
    assert.equal((await post(rpc('ping'), session)).status, 404);
  });

  await t.test('a batch is answered in 2025-03-26 only', async () => {
    const batch = [rpc('ping', {}, 1), rpc('ping', {}, 2)];
    assert.deepEqual((await post(batch, { 'MCP-Protocol-Version': '2025-03-26' })).json.map((one) => one.id), [1, 2]);
    for (const version of ['2025-06-18', '2026-07-28']) assert.equal((await post(batch, { 'MCP-Protocol-Version': version })).status, 400);
    assert.match((await post(Array(1001).fill(batch[0]), { 'MCP-Protocol-Version': '2025-03-26' })).json.error.message, /1,000/);
  });

  await t.test("a prompt's argument and a principal's sessions are limited", async () => {
    assert.match((await post(rpc('prompts/get', { name: 'diagnose_host', arguments: { host: 'x'.repeat(501) } }))).json.error.message, /500 bytes/);
    const agent = new http.Agent({ keepAlive: true }), ids = [];
    while (ids.length <= 1000) ids.push((await gate.request('/mcp', { token, agent, body: hello('2025-11-25') })).headers['mcp-session-id']);
    agent.destroy();
    for (const [at, status] of [[0, 404], [1, 200]]) assert.equal((await post(rpc('ping'), { 'Mcp-Session-Id': ids[at] })).status, status);
  });

  await t.test('each fault has its status and code', async () => {
    const name = 'system_get_server_info';
    for (const [sent, status, code] of [
      [post('{"jsonrpc":'), 400, -32700],
      [post(''), 400, -32700],
      [post({ id: 1 }), 400, -32600],
      [post(rpc('nothing')), 200, -32601],
      [post(rpc('ping'), { 'MCP-Protocol-Version': '1999-01-01' }), 400, -32022],
      [post(rpc('tools/list'), { 'MCP-Protocol-Version': '2026-07-28', 'Mcp-Method': 'tools/list' }), 400, -32602],
      [post(rpc('tools/list', { _meta: META })), 400, -32020],
      [modern('ping'), 404, -32601],
      [modern('tools/list', {}, { 'Mcp-Method': 'tools/call' }), 400, -32020],
      [modern('tools/call', { name }, { 'Mcp-Name': 'file_read' }), 400, -32020],
      [modern('tools/call', { name }, { 'Mcp-Name': `=?base64?${btoa(name)}?=` }), 200, undefined],
    ]) {
      const response = await sent;
      assert.deepEqual([response.status, response.json.error?.code], [status, code], response.text);
    }
  });
});

test('calls that arrive together each have their record, and each says so when it cannot be written', async (t) => {
  const gate = await new SharedGate(t).start(), token = gate.token('model');
  const burst = () => Promise.all(Array.from({ length: 80 }, (_, at) => gate.api(token, 'call', { tool: 'plan_get', arguments: { plan_id: `p${at}` } })));
  assert.deepEqual((await burst()).filter((answer) => answer.notes), []);
  assert.equal(new Set(gate.log('--tool', 'plan_get').map((record) => record.arguments.plan_id)).size, 80);

  gate.sql("CREATE TRIGGER fault BEFORE INSERT ON audit WHEN new.arguments LIKE '%7\"}' BEGIN SELECT raise(ABORT, 'no room'); END");
  const unrecorded = (await burst()).flatMap((answer, at) => (/missing from the record/.test(answer.notes) ? [at] : []));
  assert.deepEqual(unrecorded, [7, 17, 27, 37, 47, 57, 67, 77]);
  assert.equal(gate.json(['log', '--verify']).records, 1 + 80 + 72);
});
