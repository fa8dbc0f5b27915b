// Arguments as real clients send them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

const BLANK = { string: '', integer: 0, number: 0, array: [], object: {}, boolean: false };

/** As a model calls that must fill in every argument. */
async function padding(client) {
  const schemas = new Map((await client.listTools()).tools.map(({ name, inputSchema }) => [name, inputSchema.properties]));
  return (tool, args) => client.call(tool, { ...Object.fromEntries(Object.entries(schemas.get(tool)).map(([key, { type }]) => [key, BLANK[type]])), ...args });
}

test('keys that clients add are dropped, and make no other plan', async (t) => {
  const gate = new Gate(t);
  const client = await gate.client();
  const write = { path: gate.file('a'), content: 'a' };
  const { plan_id } = failed(await client.call('file_write', write), 'APPROVAL_REQUIRED');
  for (const added of [{ toolCallId: 'call_1' }, { toolCallId: 'call_2', sessionId: 's', action: 'sendMessage', chatInput: 'write it', tool: 'file_write' }]) {
    assert.equal((await client.call('file_write', { ...write, ...added })).plan_id, plan_id);
  }
  for (const unknown of [{ action: 'append' }, { dryrun: '' }, { toolcall: 1 }]) failed(await client.call('file_write', { ...write, ...unknown }), 'INVALID_ARGUMENT', /has no argument/);
});

test('an empty value that could not be valid is absent', async (t) => {
  const gate = new Gate(t, { policy: [{ tool: 'file_write', tier: 'yellow' }] });
  const call = await padding(await gate.client());
  const path = gate.file('notes', 'one two\n');
  assert.match(JSON.stringify(succeeded(await call('log_read', { path }))), /one two/);
  for (const [tool, args] of Object.entries({ file_list: { path: gate.files }, file_read: { path }, process_list: {}, network_sockets: {}, audit_search: {}, execute_ssh: { command: 'uptime' } })) {
    succeeded(await call(tool, args));
  }
  for (const [args, content] of [[{ old: 'one ', new: '' }, 'two\n'], [{ content: 'three\n' }, 'three\n']]) {
    succeeded(await call('file_write', { path, ...args }));
    assert.equal(fs.readFileSync(path, 'utf8'), content);
  }
  failed(await call('file_write', { path }), 'INVALID_ARGUMENT', /either content/);
  failed(await call('file_read', {}), 'INVALID_ARGUMENT', /path must be/);
});

test('an empty value never widens a change', async (t) => {
  const gate = new Gate(t);
  gate.configure({ toolsets: ['linux', 'storage'], hosts: { box: { root: gate.files } }, policy: [{ tool: '*', tier: 'black' }] });
  const client = await gate.client();
  failed(await client.call('restart_service', { host: '', service: 'a' }), 'INVALID_ARGUMENT', /must name its host/);
  failed(await client.call('restart_service', { host: [], service: 'a' }), 'INVALID_ARGUMENT', /host/);
  for (const [tool, name, empty, more] of [['package_upgrade', 'packages', []], ['package_upgrade', 'packages', ''], ['package_upgrade', 'packages', '[]'], ['raid_restore', 'array_id', '', { source: 'drives' }],
    ['space_reclaim', 'older_than', '', { what: 'journal' }]]) {
    failed(await client.call(tool, { host: 'box', [name]: empty, ...more }), 'INVALID_ARGUMENT', new RegExp(`${name} is empty.*"\\*"`));
  }
  failed(await client.call('package_upgrade', { host: 'box', packages: ['*'] }), 'PERMISSION_DENIED', 'policy');
});

test('among empty values that cannot be meant, none clears a setting', async (t) => {
  const { gate } = await withProxmox(t);
  const client = await gate.client();
  const changed = ({ plan }) => plan.changes.map(({ key }) => key);
  const padded = succeeded(await (await padding(client))('update_guest', { guest: '101', cores: 7, onboot: null, dry_run: true }));
  assert.deepEqual(changed(padded), ['cores']);
  assert.match(padded.notes.join(), /Taken as not given.*tags, description/);
  assert.deepEqual(changed(succeeded(await client.call('update_guest', { guest: '101', tags: [], dry_run: true }))), ['tags']);
});

test('all faults of a call are named at once', (t) => {
  const gate = new Gate(t, { hosts: { box: { root: '/' } } });
  const { error, hint } = failed(gate.call('service_control', { actoin: 'stop', service: 'a b', dry_run: 'maybe', host: 'bxo' }), 'INVALID_ARGUMENT');
  for (const fault of [/no argument actoin/, /service must be/, /dry_run must be/, /no host bxo/, /action must be given/]) assert.match(error, fault);
  assert.match(hint, /Did you mean action.*Did you mean box/);
  failed(gate.call('file_write', { paht: '/a', content: 'a' }), 'INVALID_ARGUMENT', /paht.*must name its host.*path must be given/);
  const many = Object.fromEntries(Array.from({ length: 50_000 }, (_, at) => [`key${at}`, 1]));
  assert.ok(failed(gate.call('file_list', many), 'INVALID_ARGUMENT').error.length < 3000);
});

test('a read that finds nothing on an assumed host says which it asked', (t) => {
  const gate = new Gate(t, { hosts: { web: { ssh: 'root@127.0.0.1', port: 1 } } }), path = gate.file('none');
  failed(gate.call('file_read', { path }), 'NOT_FOUND', /No `host` was given, so this asked local/);
  assert.doesNotMatch(failed(gate.call('file_read', { host: 'local', path }), 'NOT_FOUND').hint, /was given/);
  gate.configure({});
  assert.doesNotMatch(failed(gate.call('file_read', { path }), 'NOT_FOUND').hint, /was given/);
});
