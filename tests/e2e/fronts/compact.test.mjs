import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { connect, SharedGate } from '../../support/shared.mjs';

const ALL = { toolsets: ['linux', 'storage', 'proxmox', 'cloud', 'roles'] }, COMPACT = { flags: ['--compact'] };
const listed = async (client) => (await client.listTools()).tools.map(({ name }) => name);

test('the lists keep to their budgets', async (t) => {
  const gate = new Gate(t, ALL);
  const full = await listed(await gate.client()), compact = await listed(await gate.client(COMPACT));
  assert.ok(full.length <= 125 && compact.length <= 30, `${full.length} and ${compact.length} tools`);
  assert.deepEqual(compact.filter((name) => !full.includes(name)), ['tool_search', 'tool_call']);
  for (const name of ['health_run_check', 'execute_ssh', 'file_write', 'plan_apply', 'get_cluster_resources']) assert.ok(compact.includes(name), name);
});

test('with no config, the list stays under 26 KB, and names no host since there is only one', async (t) => {
  const gate = new Gate(t, null), client = await gate.client(), own = new Set(gate.json(['tools']).tools.filter(({ toolset }) => /^(linux|gate)$/.test(toolset)).map(({ name }) => name));
  const { tools } = await client.listTools(), bytes = JSON.stringify(tools.filter(({ name }) => own.has(name))).length;
  assert.ok(bytes < 26_000, `${bytes} bytes`);
  assert.deepEqual(tools.filter(({ inputSchema }) => inputSchema.properties.host), []);
  succeeded(await client.call('system_get_status', { host: 'local' }));
  gate.configure({});
  assert.ok((await (await gate.client()).listTools()).tools.find(({ name }) => name === 'file_read').inputSchema.properties.host);
});

test('tool_search finds what the caller is offered, with its schema', async (t) => {
  const gate = new Gate(t, ALL), client = await gate.client(COMPACT);
  const search = async (query, asker = client) => succeeded(await asker.call('tool_search', { query }));
  const { tools: full } = await (await gate.client()).listTools();
  assert.deepEqual((await search('raid.create')).tools.map(({ inputSchema }) => inputSchema), [full.find(({ name }) => name === 'raid_create').inputSchema]);
  for (const [query, name] of Object.entries({ 'delete a snapshot': 'delete_snapshot', 'SMART of disks': 'disk_get_smart', sysctl: 'system_configure', 'lock user': 'user_manage' })) {
    assert.equal((await search(query)).tools[0].name, name, query);
  }
  for (const query of [undefined, 'xyzzy']) assert.deepEqual(Object.values((await search(query)).toolsets).flat(), full.map(({ name }) => name));
  failed(await client.call('tool_search', { words: 'raid' }), 'INVALID_ARGUMENT', /only query/);
  gate.configure({ ...ALL, role: 'viewer' });
  const viewer = await gate.client(COMPACT);
  assert.deepEqual((await search('raid_create', viewer)).tools, []);
  assert.ok(!(await listed(viewer)).includes('file_write'));
  failed(await viewer.call('tool_call', { tool: 'user_manage', arguments: { action: 'lock', user: 'daemon' } }), 'PERMISSION_DENIED', 'role');
});

test('tool_call is judged, approved and recorded as the call that it holds', async (t) => {
  const gate = new Gate(t), client = await gate.client(COMPACT), path = gate.file('old.dump', 'x');
  const call = { tool: 'file_delete', arguments: { paths: [path] } };
  failed(await client.call('tool_call', { ...call, dry_run: true }), 'INVALID_ARGUMENT', /inside arguments/);
  failed(await client.call('tool_call', {}), 'INVALID_ARGUMENT', /needs tool/);
  const { plan_id } = failed(await client.call('tool_call', call), 'APPROVAL_REQUIRED');
  assert.equal((await client.call('tool_call', { name: 'file.delete', arguments: JSON.stringify(call.arguments) })).plan_id, plan_id);
  for (const tool of ['approve', 'tool_call']) failed(await client.call('tool_call', { tool, arguments: { plan_id } }), 'PERMISSION_DENIED', 'unknown_tool');
  assert.deepEqual(gate.log().map(({ tool, outcome }) => `${tool} ${outcome}`), ['file_delete pending', 'file_delete pending', 'approve refused', 'tool_call refused']);
  gate.approve(plan_id);
  succeeded(await client.call('plan_apply', { plan_id }));
  assert.equal(fs.existsSync(path), false);
  await assert.rejects((await gate.client()).call('tool_call', call), /no tool/);
});

test('the shared gate is compact for all, or for the client that asks', async (t) => {
  const gate = await new SharedGate(t).start(), token = gate.token('model');
  const relay = await connect(t, new StdioClientTransport({ command: gate.program, args: ['serve', '--compact'], env: gate.remote(token).env }));
  assert.equal(succeeded(await relay.call('tool_call', { tool: 'system_get_server_info' })).principal, 'model');
  assert.deepEqual([(await listed(relay)).includes('tool_call'), (await listed(await gate.mcp(token))).includes('tool_call')], [true, false]);
  await gate.stop();
  [, gate.url] = await gate.launch(['serve', '--http', '127.0.0.1:0', '--compact'], /Serving MCP at (\S+)\/mcp/);
  assert.ok((await listed(await gate.mcp(token, '2026-07-28'))).includes('tool_search'));
});
