import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, PROBE, succeeded } from '../../support/gate.mjs';
import { ON_POSTGRES } from '../../support/postgres.mjs';
import { until } from '../../support/wait.mjs';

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

test('a search shows an approved change once, and all of its rows when asked for them', (t) => {
  const gate = new Gate(t), outcomes = (filter) => gate.call('audit_search', filter).records.map(({ tool, outcome }) => `${tool} ${outcome}`).reverse();
  const { plan_id } = failed(gate.call('file_write', { path: gate.file('a'), content: 'a\n' }), 'APPROVAL_REQUIRED');
  assert.deepEqual(outcomes({ tool: 'file_write' }), ['file_write pending']);
  gate.approve(plan_id);
  succeeded(gate.call('plan_apply', { plan_id }));
  assert.deepEqual(outcomes({ tool: 'file_write' }), ['file_write ok']);
  assert.deepEqual(outcomes({ plan_id }), ['file_write pending', 'approve ok', 'file_write intent', 'file_write ok', 'plan_apply ok']);
});

test('the chain is what the docs say', async (t) => {
  const gate = await withRecords(t);
  let head = '0'.repeat(64);
  for (const { hash, ...columns } of gate.rows('SELECT * FROM audit ORDER BY seq')) {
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

test('a search by time, host or glob finds what a full scan finds, also after the clock was set back', async (t) => {
  const gate = new Gate(t);
  const start = Date.parse('2020-01-01T00:00:00Z'), hosts = ['web1', 'WEB1', 'Ünï', null, 'db'];
  // Every 512th record is the gate's own, which closes a span. The last ones are in none.
  const made = Array.from({ length: 1100 }, (_, at) => ({ seq: at + 1, time: start + (at % 700) * 1000, host: at === 7 ? 'rare' : hosts[at % 5], tool: `t${at % 3}+x` }));
  const insert = (rows) => gate.sql(`INSERT INTO audit VALUES ${rows.map((row) => `(${row.seq},${row.time},'p','llm','${row.tool}',${row.host && `'${row.host}'`},'green','ok','{}',0,NULL,NULL,'')`)}`);
  gate.log();
  for (const first of [0, 512]) {
    insert(made.slice(first, first + 511));
    gate.call('system_get_server_info');
    Object.assign(made[first + 511], { time: Infinity, host: null, tool: '' });
  }
  insert(made.slice(1024));
  assert.equal(gate.sql('SELECT count(*) FROM audit_spans'), '2');
  const at = (seconds) => new Date(start + seconds * 1000).toISOString();
  const within = (from, to) => (row) => row.time >= start + from * 1000 && row.time <= start + to * 1000;
  for (const [flags, matches, last = Infinity] of [
    [['--since', at(320), '--until', at(330)], within(320, 330)],
    [['--since', at(600), '--until', at(601)], within(600, 601)],
    [['--until', at(-1)], () => false],
    [['--host', 'Web1'], (row) => /web1/i.test(row.host)],
    [['--host', 'Ünï', '--limit', '30'], (row) => row.host === 'Ünï', 30],
    [['--host', 'rare'], (row) => row.host === 'rare'],
    [['--host', 'db', '--since', at(390), '--until', at(410)], (row) => row.host === 'db' && within(390, 410)(row)],
    [['--tool', 't[^0]+?'], (row) => /^t[12]/.test(row.tool)],
    [['--tool', '?[0-1]+*'], (row) => /^t[01]/.test(row.tool)],
    [['--tool', 't[0'], () => false],
  ]) assert.deepEqual(gate.log(...flags).map(({ seq }) => seq), made.filter(matches).map(({ seq }) => seq).slice(-last), flags.join(' '));
});

test('pruned records go to archives, which verify as one chain with the rest', async (t) => {
  const gate = await withRecords(t), folder = gate.file('archives');
  const verify = (...flags) => gate.json(['log', '--verify', ...flags]);
  const prune = (moment) => gate.json(['log', '--prune', moment, '--archive', folder]);
  const early = gate.sql('SELECT hash FROM audit WHERE seq = 1');
  assert.equal(succeeded(prune('1h')).records, 0);
  failed(gate.json(['log', '--prune', '0s', '--host', 'local']), 'INVALID_ARGUMENT', /no flag but/);
  failed(gate.json(['log', '--prune', '0s', '--archive', `${gate.file('plain', '')}/below`]), 'FAILED', /nothing was pruned/);
  gate.call('system_get_server_info');
  const first = succeeded(prune(gate.log().at(-1).time));
  assert.deepEqual([first.records, gate.log().map(({ seq, tool }) => `${seq} ${tool}`)], [5, ['6 system_get_server_info', '7 log_prune']]);
  assert.deepEqual([succeeded(verify()).archived, succeeded(verify('--archive', first.archive)).head], [5, first.head]);
  const second = succeeded(prune('0s'));
  assert.deepEqual([second.first, succeeded(verify('--archive', folder, '--head', early)).records], [6, 8]);
  failed(verify('--head', early), 'FAILED', /--archive/);

  const text = fs.readFileSync(first.archive, 'utf8'), lines = text.trimEnd().split('\n');
  for (const [damaged, cause] of [[text.replace('/etc/shadow', '/etc/motd'), /record 2 was edited/], [lines.toSpliced(3, 1).join('\n'), /record 3 was removed/],
    [lines.slice(0, -1).join('\n'), /ends with record 4/], [text.slice(0, -20), /not JSON/], ['', /first line/]]) {
    fs.writeFileSync(first.archive, damaged);
    failed(verify('--archive', folder), 'FAILED', cause);
  }
  fs.writeFileSync(first.archive, `\ufeff${lines.join('\r\n\r\n')}`);
  succeeded(verify('--archive', folder));
  fs.rmSync(second.archive);
  failed(verify('--archive', folder), 'FAILED', /do not lead to the record/);

  gate.call('system_get_server_info');
  gate.sql(`UPDATE marks SET value = '{"seq":8,"head":"' || (SELECT hash FROM audit WHERE seq = 8) || '"}' WHERE name = 'pruned'; DELETE FROM audit WHERE seq = 8`);
  failed(verify(), 'FAILED', /no pruning is recorded/);
});

test('a broken record is not pruned', async (t) => {
  const gate = await withRecords(t);
  gate.sql("UPDATE audit SET tool = 'other' WHERE seq = 2");
  failed(gate.json(['log', '--prune', '0s']), 'FAILED', /record 2 was edited/);
  assert.deepEqual([gate.log().length, fs.readdirSync(`${gate.state}/archive`)], [5, []]);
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
  if (!gate.postgres) assert.deepEqual([fs.statSync(gate.state).mode & 0o777, fs.statSync(`${gate.state}/opsgate.db`).mode & 0o777], [0o700, 0o600]);
  gate.sql(gate.postgres ? 'UPDATE store_format SET version = 999' : 'PRAGMA user_version = 999');
  failed(gate.call('file_write', { path: gate.file('a'), content: 'a' }, '--yes'), 'UNAVAILABLE', /format 999/);
  assert.equal(gate.sql('SELECT count(*) FROM audit'), '1');
});

const noMounts = ON_POSTGRES ? 'the disk is that of SQLite' : spawnSync('unshare', ['--mount', 'true']).status !== 0 && 'a full disk of its own needs a mount namespace';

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
