import { Client as OlderClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import Ajv from 'ajv';
import Ajv2020 from 'ajv/dist/2020.js';
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, PROBE, REVISIONS, ROOT, sharedData, succeeded } from '../../support/gate.mjs';
import { MODERN, RawClient } from '../../support/raw.mjs';
import { until } from '../../support/wait.mjs';

for (const revision of REVISIONS) {
  test(`the official client works in ${revision}, with no config file`, async (t) => {
    const client = await new Gate(t, null).client({ revision });
    assert.equal(client.getNegotiatedProtocolVersion(), revision);
    assert.match(client.getInstructions(), /plan_apply/);
    assert.equal((await client.listTools()).tools[0].name, 'system_get_server_info');
    assert.equal(succeeded(await client.call('file.read', { path: '/etc/passwd' })).content, fs.readFileSync('/etc/passwd', 'utf8'));
    const refusal = await client.callTool({ name: 'file_read', arguments: { path: '/etc/shadow' } });
    assert.equal(refusal.isError, true);
    assert.deepEqual(refusal.structuredContent, revision >= '2025-06-18' ? JSON.parse(refusal.content[0].text) : undefined);
    const prompt = await client.getPrompt({ name: 'diagnose_host', arguments: { host: 'nas{host}' } });
    assert.match(prompt.messages[0].content.text, /the host nas\{host\}\. /);
  });

  const schemaFile = sharedData(`mcp/${revision}.schema.json`);
  test(`every message fits the schema of ${revision}`, { skip: schemaFile.skip }, async (t) => {
    const schema = JSON.parse(fs.readFileSync(schemaFile.file));
    const ajv = new (schema.$defs ? Ajv2020 : Ajv)({ strict: false, validateFormats: false }).addSchema(schema, 'mcp');
    const fits = (type, value) => assert.ok(ajv.validate(`mcp#/${schema.$defs ? '$defs' : 'definitions'}/${type}`, value), `${type}: ${ajv.errorsText()}`);
    const gate = new Gate(t, {}, { program: PROBE });
    const raw = new RawClient(gate);
    const modern = revision >= '2026';
    const _meta = modern ? { ...MODERN, 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } } : {};
    const answers = async (type, method, params) => {
      const response = await raw.request(method, { _meta, ...params });
      fits('JSONRPCMessage', response);
      if (type) fits(type, response.result);
      else assert.ok(response.error);
    };

    if (modern) await answers('DiscoverResult', 'server/discover');
    else fits('InitializeResult', (await raw.initialize(revision, { elicitation: {} })).result);
    await answers('ListToolsResult', 'tools/list');
    await answers('CallToolResult', 'tools/call', { name: 'system_get_server_info' });
    await answers('CallToolResult', 'tools/call', { name: 'file_read' });
    await answers(null, 'tools/call', { name: 'no_such_tool' });
    await answers('ListPromptsResult', 'prompts/list');
    await answers('GetPromptResult', 'prompts/get', { name: 'diagnose_host' });
    await answers('CompleteResult', 'completion/complete', { ref: { type: 'ref/prompt', name: 'diagnose_host' }, argument: { name: 'host', value: 'l' } });
    fits('ProgressNotification', await raw.request('tools/call', { name: 'health_run_check', arguments: { profile: 'quick' }, _meta: { ..._meta, progressToken: 'p' } }));
    await raw.next();
    const asked = await raw.request('tools/call', { _meta, name: 'file_write', arguments: { path: gate.file('a'), content: 'a' } });
    if (modern) fits('InputRequiredResult', asked.result);
    else if (revision >= '2025-06-18') fits('ElicitRequest', asked);
    else fits('CallToolResult', asked.result);
  });
}

test('the older SDK, which most clients embed, works too', async (t) => {
  const gate = new Gate(t);
  const client = new OlderClient({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: gate.program, args: ['serve'], env: gate.env }));
  await client.listTools();
  const result = await client.callTool({ name: 'system_get_server_info' });
  await client.close();
  assert.equal(result.structuredContent.transport, 'stdio');
});

test("the Inspector's strict lint passes", (t) => {
  const gate = new Gate(t, {}, { program: PROBE });
  const config = gate.file('inspector.json', JSON.stringify({ mcpServers: { ops: { command: gate.program, args: ['serve'], env: gate.env } } }));
  const done = spawnSync(`${ROOT}/tests/node_modules/.bin/mcp-inspector`, ['--cli', '--config', config, '--server', 'ops', '--method', 'tools/list', '--strict'],
    { env: gate.env, encoding: 'utf8', timeout: 120_000 });
  assert.equal(done.status, 0, done.stderr);
  assert.doesNotMatch(done.stderr, /warning/i);
  assert.ok(JSON.parse(done.stdout).tools.length > 20);
});

test('listing is small, annotated by tier, and touches no state', async (t) => {
  const gate = new Gate(t);
  const { tools } = await (await gate.client()).listTools();
  const hints = (name) => tools.find((tool) => tool.name === name).annotations;
  assert.ok(JSON.stringify(tools).length / tools.length <= 650);
  assert.deepEqual(hints('file_read'), { readOnlyHint: true });
  assert.deepEqual(hints('restart_service'), { readOnlyHint: false, destructiveHint: false });
  assert.deepEqual(hints('file_write'), { readOnlyHint: false, destructiveHint: true });
  assert.deepEqual(hints('plan_apply'), hints('file_write'));
  assert.equal(fs.existsSync(gate.state), false);
});

test('bad messages get a clear error, and the next request is answered', async (t) => {
  const raw = new RawClient(new Gate(t));
  const call = (args) => `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"file_read","arguments":${args}}}`;
  await raw.initialize('2025-11-25');
  for (const [message, code, cause] of [
    ['{"jsonrpc":', -32700, /line 1/],
    [Buffer.from(call('{"path":"/\xff"}'), 'latin1'), -32700, /UTF-8/],
    [call('{"path":"/a","path":"/b"}'), -32700, /duplicate/],
    [call('{"path":"/a\\u0000"}'), -32700, /NUL/],
    [`${call('{}')}\0`, -32700, /NUL/],
    [call(`{"path":${'['.repeat(70)}${']'.repeat(70)}}`), -32700, /deeper than 64/],
    [call(`{"path":"${'x'.repeat(4 << 20)}"}`), -32600, /4 MiB/],
    ['7', -32600, /object/],
    ['{"id":1,"method":"ping"}', -32600, /jsonrpc/],
    ['{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600, /id/],
    ['[{"jsonrpc":"2.0","id":1,"method":"ping"}]', -32600, /2025-03-26/],
    ['{"jsonrpc":"2.0","id":1,"method":"nope"}', -32601, /nope/],
    ['{"jsonrpc":"2.0","id":1,"method":"tools/call","params":[]}', -32602, /object/],
    ['{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"file_raed"}}', -32602, /Did you mean file_read/],
  ]) {
    raw.write(message);
    const { error } = await raw.next();
    assert.equal(error.code, code, error.message);
    assert.match(error.message, cause);
    assert.deepEqual((await raw.request('ping')).result, {});
  }
  raw.write('\r');
  raw.write('{"jsonrpc":"2.0","method":"notifications/unheard_of"}');
  raw.write('{"jsonrpc":"2.0","id":"crlf","method":"ping"}\r');
  assert.equal((await raw.next()).id, 'crlf');
});

test('errors and completions say only what is so', async (t) => {
  const raw = new RawClient(new Gate(t));
  const { error } = await raw.request('tools/list', { _meta: { ...MODERN, 'io.modelcontextprotocol/protocolVersion': '2025-11-25' } });
  assert.deepEqual(error.data.supported, ['2026-07-28']);
  for (const [revision, id] of [['2025-06-18', null], ['2025-11-25', undefined]]) {
    await raw.initialize(revision);
    raw.write('{"jsonrpc":');
    assert.equal((await raw.next()).id, id);
  }
  const complete = async (name) => (await raw.request('completion/complete', { ref: { type: 'ref/prompt', name }, argument: { name: 'host', value: '' } })).result.completion.values;
  assert.deepEqual([await complete('diagnose_host'), await complete('no_such_prompt')], [['local'], []]);
});

test('each era keeps to its own methods and versions', async (t) => {
  const raw = new RawClient(new Gate(t));
  const { error } = await raw.request('tools/list', { _meta: { ...MODERN, 'io.modelcontextprotocol/protocolVersion': '2031-01-01' } });
  assert.deepEqual([error.code, error.data.requested, error.data.supported[0]], [-32022, '2031-01-01', '2026-07-28']);
  assert.equal((await raw.request('ping', { _meta: MODERN })).error.code, -32601);
  assert.equal((await raw.request('tools/list', { _meta: { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' } })).error.code, -32602);
  assert.equal((await raw.initialize('2026-07-28')).result.protocolVersion, '2025-11-25');
  await raw.initialize('2025-03-26');
  raw.write([{ jsonrpc: '2.0', id: 'a', method: 'ping' }, { jsonrpc: '2.0', method: 'notifications/x' }, { jsonrpc: '2.0', id: 'b', method: 'initialize' }]);
  assert.deepEqual((await raw.next()).map(({ id, error: refusal }) => [id, refusal?.code]), [['a', undefined], ['b', -32600]]);
});

test('calls overlap, progress rises, and a cancelled call gets no answer while its job goes on', async (t) => {
  const gate = new Gate(t, {}, { program: PROBE });
  const raw = new RawClient(gate);
  const path = gate.file('mark');
  await raw.initialize('2025-11-25');
  const slow = raw.send('tools/call', { name: 'probe_job', arguments: { path, seconds: 100, timeout_ms: 200_000 }, _meta: { progressToken: 7 } });
  const notes = [await raw.next(), await raw.next()].map(({ params }) => params);
  assert.deepEqual(notes.map(({ progressToken, progress }) => [progressToken, progress]), [[7, 1], [7, 2]]);
  await until('the job has begun', () => fs.existsSync(path));
  raw.write({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: slow } });
  const quick = raw.send('tools/call', { name: 'job_list' });
  raw.child.stdin.end();
  const responses = [];
  for (let message; (message = await raw.next());) if (message.id) responses.push(message);
  assert.deepEqual(responses.map(({ id }) => id), [quick]);
  const [job] = responses[0].result.structuredContent.jobs;
  assert.equal(job.state, 'running');
  succeeded(gate.call('job_cancel', { job_id: job.job_id }));
});

test('arguments are read the way models write them', async (t) => {
  const gate = new Gate(t, {}, { program: PROBE });
  const client = await gate.client();
  const path = gate.file('mark');
  const echoed = succeeded(await client.call('probe_either',
    { controller_id: 'LOCAL', path, harmless: 'true', seconds: '100', timeout_ms: null, tags: '["a", 7]', clients: '[{"host":"h"}]', wait_for_previous: true }));
  assert.deepEqual([echoed.tags, echoed.clients], [['a', '7'], [{ host: 'h', port: 2049 }]]);
  for (const [args, cause] of [
    [{ path, dryrun: true }, /Did you mean dry_run/], [{}, /path must be given/], [{ path: ['/a'] }, /a string/], [{ path: 'a' }, /absolute/],
    [{ path: '/a\nb' }, /control/], [{ path: '/a\u202eb' }, /invisible/], [{ path, seconds: 1.5 }, /whole number/], [{ path, seconds: '1x' }, /whole number/],
    [{ path, seconds: -1 }, /from 0/], [{ path, dry_run: 'maybe' }, /true or false/], [{ path, tags: ['x'.repeat(10_001)] }, /10,000/],
    [{ path, clients: [{ host: 'h', prot: 1 }] }, /clients\[0\]\.prot.*Did you mean port/], [{ path, clients: [{}] }, /clients\[0\]\.host must be given/],
  ]) failed(await client.call('probe_mark', args), 'INVALID_ARGUMENT', cause);
  failed(await client.call('probe_mark', { path, host: 'locla' }), 'NOT_FOUND', /Did you mean local/);
  assert.equal(fs.existsSync(path), false);
});
