import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, PROBE, succeeded } from '../support/gate.mjs';
import { until } from '../support/wait.mjs';

async function withRecords(t) {
  const gate = new Gate(t, {}, { program: PROBE });
  const client = await gate.client();
  await client.call('system_get_server_info');
  await client.call('file_read', { path: '/etc/shadow' });
  await client.call('probe_mark', { path: gate.file('mark') });
  await assert.rejects(client.call('rm_rf', { password: 'canary' }));
  await client.close();
  return gate;
}

test('every call is there, and the log filters them', async (t) => {
  const gate = await withRecords(t);
  const seqs = (...flags) => gate.log(...flags).map(({ seq }) => seq);
  const records = gate.log();
  assert.deepEqual(records.map(({ tool, tier, outcome }) => `${tool} ${tier} ${outcome}`),
    ['system_get_server_info green ok', 'file_read green refused', 'probe_mark yellow intent', 'probe_mark yellow ok', 'rm_rf black refused']);
  for (const key of ['time', 'principal', 'source', 'arguments', 'duration_ms']) assert.ok(records.every((record) => key in record), key);
  assert.deepEqual(records[4].arguments, { password: '[REDACTED]' });
  assert.deepEqual([seqs('--tool', 'probe.*'), seqs('--outcome', 'refused'), seqs('--host', 'local'), seqs('--principal', 'nobody'), seqs('--limit', '2'), seqs('--text', 'SHADOW')],
    [[3, 4], [2, 5], [2, 3, 4], [], [4, 5], [2]]);
  assert.deepEqual([seqs('--since', '1h').length, seqs('--until', '1h'), seqs('--since', records[3].time).at(-1)], [5, [], 5]);
  const page = succeeded(gate.call('audit_search', { limit: 3 }));
  assert.deepEqual([page.records.map(({ seq }) => seq), page.truncated], [[5, 4, 3], true]);
  assert.deepEqual(gate.call('audit_search', { before: page.next_before }).records.map(({ seq }) => seq), [2, 1]);
});

test('the chain is what the docs say', async (t) => {
  const gate = await withRecords(t);
  let head = '0'.repeat(64);
  for (const { hash, ...columns } of JSON.parse(execFileSync('sqlite3', ['-json', `${gate.state}/opsgate.db`, 'SELECT * FROM audit ORDER BY seq']))) {
    head = createHash('sha256').update([head, ...Object.values(columns)].map((value) => (value === null ? '-' : `${Buffer.byteLength(String(value))}:${value}`)).join('')).digest('hex');
    assert.equal(hash, head);
  }
  assert.equal(succeeded(gate.json(['log', '--verify'])).head, head);
});

test('an edited, removed, reordered or cut-off record is found', async (t) => {
  const gate = await withRecords(t);
  const { head } = gate.json(['log', '--verify']);
  gate.sql('CREATE TABLE original AS SELECT * FROM audit');
  const edits = ['time', 'principal', 'source', 'tool', 'host', 'tier', 'outcome', 'arguments', 'duration_ms', 'plan_id', 'detail', 'hash']
    .map((column) => [`UPDATE audit SET ${column} = 123456789 WHERE seq = 3`, /record 3 was edited/]);
  for (const [damage, cause] of [...edits, ['DELETE FROM audit WHERE seq = 2', /record 2 was removed/], ['DELETE FROM audit WHERE seq = 1', /record 1 was removed/],
    ['UPDATE audit SET seq = 9 WHERE seq = 2; UPDATE audit SET seq = 2 WHERE seq = 3; UPDATE audit SET seq = 3 WHERE seq = 9', /record 2 was edited or moved/],
    ['DELETE FROM audit WHERE seq > 3', /cut off/]]) {
    gate.sql(damage);
    failed(gate.json(['log', '--verify', '--head', head]), 'FAILED', cause);
    gate.sql('DELETE FROM audit; INSERT INTO audit SELECT * FROM original');
  }
  gate.call('system_get_server_info');
  succeeded(gate.json(['log', '--verify', '--head', head]));
});

test('--follow prints new records', async (t) => {
  const gate = new Gate(t);
  let printed = '';
  gate.spawn(['log', '--follow']).stdout.on('data', (chunk) => { printed += chunk; });
  await gate.run('file_read', { path: '/nowhere/\x1b[2J' });
  await until('the record is printed', () => printed.includes('refused'));
  assert.match(printed, /file_read.*\\x1b\[2J/);
});

test('the state is private, and one of a newer format is left alone', (t) => {
  const gate = new Gate(t);
  gate.call('system_get_server_info');
  assert.deepEqual([fs.statSync(gate.state).mode & 0o777, fs.statSync(`${gate.state}/opsgate.db`).mode & 0o777], [0o700, 0o600]);
  gate.sql('PRAGMA user_version = 999');
  failed(gate.call('file_write', { path: gate.file('a'), content: 'a' }, '--yes'), 'UNAVAILABLE', /format 999/);
  assert.equal(gate.sql('SELECT count(*) FROM audit'), '1');
});

const noMounts = spawnSync('unshare', ['--mount', 'true']).status !== 0 && 'a full disk of its own needs a mount namespace';

test('on a full disk nothing changes, reads go on, and the server recovers', { skip: noMounts }, async (t) => {
  const gate = new Gate(t, {}, { program: PROBE });
  const path = gate.file('mark');
  fs.mkdirSync(gate.state, { recursive: true });
  gate.program = gate.file('on-small-disk', `#!/bin/sh\nexec unshare --mount sh -c 'mount -t tmpfs -o size=1m,mode=700 none ${gate.state} && exec ${PROBE} serve'\n`, 0o755);
  const client = await gate.client();
  const filler = `/proc/${client.transport.pid}/root${gate.state}/filler`;
  succeeded(await client.call('probe_mark', { path, dry_run: true }));
  assert.throws(() => fs.writeFileSync(filler, Buffer.alloc(2 << 20)), /ENOSPC/);
  failed(await client.call('probe_mark', { path }), 'UNAVAILABLE', /disk is full.*has room/);
  assert.equal(fs.existsSync(path), false);
  assert.match(succeeded(await client.call('system_get_server_info')).notes[0], /missing from the record/);
  fs.rmSync(filler);
  succeeded(await client.call('probe_mark', { path }));
});
