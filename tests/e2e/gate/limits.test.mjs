// The limits of docs/limits.md that belong to no toolset: what is within is taken, and what is beyond is refused by name.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

const KIB = 1024, MIB = KIB * KIB;
const starts = (gate) => gate.call('system_get_server_info');
const repeated = (count, part) => Array.from({ length: count }, (_, at) => part(at)).join('');

test('the config file', (t) => {
  const gate = new Gate(t), comment = (bytes) => `${'#'.repeat(KIB - 1)}\n`.repeat(bytes / KIB);
  gate.configure(comment(16 * MIB));
  succeeded(starts(gate));
  gate.configure(`${comment(16 * MIB)}\n`);
  failed(starts(gate), 'INVALID_ARGUMENT', /at most 16 MiB/);
  gate.configure(`policy: ${'['.repeat(100_000)}`);
  failed(starts(gate), 'INVALID_ARGUMENT', /deeper than 32 levels/);
});

test('inventories', (t) => {
  const gate = new Gate(t), read = (name, text) => {
    gate.configure({ inventory: gate.file(name, text) });
    return starts(gate);
  };
  const groups = (depth) => `${repeated(depth, (at) => `[g${depth - at}:children]\ng${depth - at - 1}\n`)}[g0]\nweb\n`;
  succeeded(read('hosts.ini', groups(31)));
  failed(read('hosts.ini', groups(32)), 'INVALID_ARGUMENT', /more than 32 groups deep/);
  failed(read('hosts.ini', 'web[0:999999999]\n'), 'INVALID_ARGUMENT', /more than 100000 names/);
  failed(read('hosts.ini', 'web[0:9999]\n'.repeat(10_000)), 'INVALID_ARGUMENT', /1,000,000 times/);
  const vars = (text) => read('hosts.yml', `all:\n  vars:\n${text}`);
  succeeded(vars(repeated(2000, (at) => `    v${at}: &a${at} x\n`)));
  failed(vars(repeated(2001, (at) => `    v${at}: &a${at} x\n`)), 'INVALID_ARGUMENT', /2,000 anchors/);
  succeeded(vars(`    v: ${'['.repeat(45)}${']'.repeat(45)}\n`));
  failed(vars(`    v: ${'['.repeat(100_000)}\n`), 'INVALID_ARGUMENT', /48 levels/);
  failed(vars(`    v0: &a0 x\n${repeated(40, (at) => `    v${at + 1}: &a${at + 1} [*a${at}, *a${at}]\n`)}`), 'INVALID_ARGUMENT', /32 MiB/);
});

test('arguments', (t) => {
  const gate = new Gate(t);
  succeeded(gate.call('audit_search', { text: 'é'.repeat(10_000) }));
  failed(gate.call('audit_search', { text: 'é'.repeat(10_001) }), 'INVALID_ARGUMENT', /10,000 characters/);
  const padded = (bytes) => gate.json(['call', 'job_list', '-'], { input: '{}'.padEnd(bytes) });
  succeeded(padded(4 * MIB));
  failed(padded(4 * MIB + 1), 'INVALID_ARGUMENT', /4 MiB/);
});

test("a secret's file", (t) => {
  const gate = new Gate(t), OPSGATE_TOKEN_FILE = gate.file('token', 'x'.repeat(64 * KIB + 1), 0o600);
  failed(gate.json(['plans'], { env: { OPSGATE_URL: 'http://127.0.0.1:9', OPSGATE_TOKEN_FILE } }), 'INVALID_ARGUMENT', /at most 64 KiB/);
});

test('a certificate', (t) => {
  const gate = new Gate(t), file = gate.file('pem', 'x'.repeat(MIB + 1), 0o600);
  gate.configure({ http: { cert_file: file, key_file: file } });
  const { status, stderr } = gate.cli(['serve', '--http', '127.0.0.1:0']);
  assert.deepEqual([status, /at most 1 MiB/.test(stderr)], [2, true], stderr);
});

test('SSH configs that include each other are read once', (t) => {
  const gate = new Gate(t), key = gate.file('deploy'), folder = `${gate.home}/.ssh`;
  fs.mkdirSync(folder);
  for (const name of ['config', 'a', 'b', 'c', 'd']) fs.writeFileSync(`${folder}/${name}`, `Include *\n${name === 'd' ? `IdentityFile ${key}\n` : ''}`);
  failed(gate.call('file_write', { path: key, content: 'x' }), 'PERMISSION_DENIED', 'protected');
  assert.equal(fs.existsSync(key), false);
});
