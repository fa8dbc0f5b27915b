import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

const KEY = `-----BEGIN OPENSSH ${'PRIVATE'} KEY-----\n${'canaryAAAA\n'.repeat(400)}-----END OPENSSH PRIVATE KEY-----\n`;

async function setUp(t, config) {
  const gate = new Gate(t, { policy: [{ tool: 'file_write', tier: 'yellow' }], ...config });
  return { gate, call: (await gate.client()).call };
}

test('secrets and what lies outside files.readable are refused by every tool, under every spelling', async (t) => {
  const { gate, call } = await setUp(t);
  fs.writeFileSync(`${gate.home}/outside`, 'canary');
  gate.file('app/.env', 'canary');
  for (const [name, to] of [['shadow', '/etc/shadow'], ['out', '../outside'], ['up', '..'], ['plain.txt', 'app/.env'], ['dangling', '/etc/ssl/private/none']]) fs.symlinkSync(to, gate.file(name));
  for (const path of ['/etc/shadow', '/etc/../etc//shadow', '/proc/self/environ', '/proc/1/root/etc/shadow', '/proc/self/task/../environ', '/etc/ssh/ssh_host_rsa_key', '/etc/wireguard/none.conf',
    '/root/none', `${gate.files}/../outside`, `${gate.files}/none/../../outside`, ...['shadow', 'out', 'up/outside', 'plain.txt', 'app/.env', 'dangling', 'tls.KEY'].map((name) => gate.file(name))]) {
    for (const [tool, more] of [['file_read'], ['log_read'], ['file_write', { content: 'x', dry_run: true }]]) failed(await call(tool, { path, ...more }), 'PERMISSION_DENIED');
  }
  assert.equal(succeeded(await call('file_list', { path: '/etc/shadow' })).entries[0].name, 'shadow');
  assert.match(succeeded(await call('file_read', { path: '/proc/mounts' })).content, / \/proc proc /);
});

test('a folder host keeps links inside it, applies the rule for /etc, and is never changed', async (t) => {
  const gate = new Gate(t);
  gate.configure({ files: { secret: ['*.token'] }, hosts: { box: { root: gate.files } } });
  const { call } = await gate.client();
  const read = (path) => call('file_read', { host: 'box', path });
  gate.file('etc/passwd', 'of the box\n');
  gate.file('etc/pve/storage.cfg', 'open\n', 0o640);
  for (const [name, mode] of [['etc/private.conf', 0o640], ['etc/closed/inner.conf', 0o644], ['etc/a.token', 0o644], ['etc/pve/priv/token.cfg', 0o644]]) gate.file(name, 'canary', mode);
  fs.chmodSync(gate.file('etc/closed'), 0o750);
  fs.symlinkSync('/etc/passwd', gate.file('etc/absolute'));
  fs.symlinkSync('../../../../../../etc/passwd', gate.file('etc/climbing'));
  fs.symlinkSync('loop', gate.file('etc/loop'));
  for (const path of ['/etc/absolute', '/etc/climbing', '/../etc/passwd']) assert.equal(succeeded(await read(path)).content, 'of the box\n');
  for (const path of ['/etc/private.conf', '/etc/closed/inner.conf', '/etc/a.token', '/etc/pve/priv/token.cfg']) failed(await read(path), 'PERMISSION_DENIED', 'files.secret');
  succeeded(await read('/etc/pve/storage.cfg'));
  failed(await read('/etc/loop'), 'FAILED', /symbolic links/);
  assert.ok(succeeded(await call('file_list', { host: 'box', path: '/' })).entries[0].size_bytes > 0);
  const edit = { host: 'box', path: '/etc/passwd', content: 'x\n' };
  assert.match(succeeded(await call('file_write', { ...edit, dry_run: true })).plan.changes[0].diff, /-of the box/);
  failed(await call('file_write', edit), 'UNSUPPORTED', /folder/);
});

test('what is not a text file gets its own message', async (t) => {
  const { gate, call } = await setUp(t);
  execFileSync('mkfifo', [gate.file('pipe')]);
  failed(await call('file_read', { path: gate.file('pipe') }), 'INVALID_ARGUMENT', /is a pipe/);
  failed(await call('file_read', { path: gate.files }), 'INVALID_ARGUMENT', /is a directory/);
  failed(await call('file_read', { path: gate.file('none/none') }), 'NOT_FOUND');
  failed(await call('file_read', { path: gate.file('binary', 'a\0b') }), 'UNSUPPORTED', /not text/);
  assert.equal((await call('file_read', { path: gate.file('latin1', Buffer.from('caf\xe9', 'latin1')) })).content, 'caf\ufffd');
  assert.equal((await call('file_read', { path: gate.file('empty', '') })).content, '');
});

test('pages of a file join up, stay within the bound, and no offset shows a secret', async (t) => {
  const { gate, call } = await setUp(t, { limits: { result_bytes: 3000 } });
  const path = gate.file('long', `${'"é"\t😀\n'.repeat(900)}${KEY}${'é'.repeat(4000)}\nurl = https://me:canary@db/\n`);
  let whole = '';
  for (let offset = 0; offset !== undefined;) {
    const page = succeeded(await call('file_read', { path, offset }));
    assert.ok(Buffer.byteLength(JSON.stringify(page)) <= 3000);
    assert.equal(page.truncated, page.next_offset && true);
    whole += page.content;
    offset = page.next_offset;
  }
  assert.equal(whole, fs.readFileSync(path, 'utf8').replace(/canary(AAAA)?/g, '[REDACTED]'));
  for (let back = 1; back < 30; back += 4) assert.doesNotMatch((await call('file_read', { path, offset: Buffer.byteLength(whole) - back })).content, /nary/);
});

test('any name and any text arrive as they are', async (t) => {
  const { gate, call } = await setUp(t);
  const content = `-n %s \\n '"$(touch ${gate.file('pwned')})" \`id\` \x01\x7f\r\né😀\n\n`;
  for (const name of ['-rf', `a b'"$(id);*?[x]\\`, 'é ./%s']) {
    const path = gate.file(name);
    if (name.includes('/')) fs.mkdirSync(gate.file('é .'));
    succeeded(await call('file_write', { path, content }));
    assert.equal(fs.readFileSync(path, 'utf8'), content);
    assert.equal(succeeded(await call('file_read', { path })).content, content);
  }
  gate.file('\nnew\nline', 'x');
  assert.deepEqual(succeeded(await call('file_list', { path: gate.files })).entries.map(({ name }) => name).sort(), fs.readdirSync(gate.files).sort());
  assert.equal(fs.existsSync(gate.file('pwned')), false);
});

test('a write replaces the file whole, through links, and keeps its mode', async (t) => {
  const { gate, call } = await setUp(t);
  const real = gate.file('real', 'old', 0o2751);
  const held = fs.openSync(real);
  fs.symlinkSync('real', gate.file('link'));
  const content = `${'x'.repeat((1 << 20) - 1)}\n`;
  succeeded(await call('file_write', { path: gate.file('link'), content }));
  assert.deepEqual([fs.readFileSync(real, 'utf8') === content, fs.statSync(real).mode & 0o7777, fs.readFileSync(held, 'utf8')], [true, 0o2751, 'old']);
  assert.deepEqual([fs.readdirSync(gate.files), fs.readlinkSync(gate.file('link'))], [['link', 'real'], 'real']);
  failed(await call('file_write', { path: real, content: `${content}x` }), 'INVALID_ARGUMENT', /1048576 bytes/);
  failed(await call('file_write', { path: gate.file('none/a'), content: '' }), 'PRECONDITION_FAILED', /does not exist/);
  failed(await call('file_write', { path: '/proc/sys/kernel/hostname', content: '', dry_run: true }), 'PRECONDITION_FAILED', /kernel/);
  for (const args of [{}, { old: 'a' }, { old: '', new: 'a' }, { content: 'a', old: 'a', new: 'b' }]) failed(await call('file_write', { path: real, ...args }), 'INVALID_ARGUMENT');
});

test('an undo restores the very bytes, or removes what was made', async (t) => {
  const { gate, call } = await setUp(t);
  const bytes = Buffer.from('caf\xe9\r\nport = 1\r\nlast', 'latin1');
  const path = gate.file('latin1', bytes);
  const edited = succeeded(await call('file_write', { path, old: 'port = 1\nlast', new: 'port = 2\nlast' }));
  assert.equal(fs.readFileSync(path, 'latin1'), 'caf\xe9\r\nport = 2\r\nlast');
  succeeded(gate.call('plan_undo', { plan_id: edited.plan_id }, '--yes'));
  assert.deepEqual(fs.readFileSync(path), bytes);
  const made = succeeded(await call('file_write', { path: gate.file('made'), content: 'a' }));
  const removed = succeeded(gate.call('plan_undo', { plan_id: made.plan_id }, '--yes'));
  assert.equal(fs.existsSync(gate.file('made')), false);
  succeeded(gate.call('plan_undo', { plan_id: removed.plan_id }, '--yes'));
  assert.equal(fs.readFileSync(gate.file('made'), 'utf8'), 'a');
});

test('an edit neither destroys, shows nor confirms a secret', async (t) => {
  const { gate, call } = await setUp(t);
  const text = `a = 1\na = 1\npassword = canary\nurl = db://me:canary@old/\n${KEY}after the key\n`;
  const path = gate.file('app.conf', text);
  const edit = (args) => call('file_write', { path, ...args });
  failed(await edit({ content: (await call('file_read', { path })).content }), 'PRECONDITION_FAILED', /REDACTED/);
  failed(await edit({ old: 'a = 1', new: '' }), 'PRECONDITION_FAILED', /more than once/);
  assert.deepEqual(await edit({ old: 'password = c', new: 'x' }), await edit({ old: 'password = z', new: 'x' }));
  for (const old of ['password', 'db://']) failed(await edit({ old, new: 'x' }), 'PRECONDITION_FAILED', /without the name/);
  // Either of its two marker lines keeps a key masked, so one may go but not both.
  const key = gate.file('bundle.conf', KEY);
  succeeded(await call('file_write', { path: key, old: '-----BEGIN', new: 'x' }));
  assert.doesNotMatch(succeeded(await call('file_read', { path: key })).content, /canary/);
  failed(await call('file_write', { path: key, old: '-----END', new: 'x' }), 'PRECONDITION_FAILED', /without the name/);
  const guesses = await Promise.all([text, text.replace('canary', 'wrong1')].map((content) => edit({ content, dry_run: true })));
  assert.deepEqual(guesses[0].plan, guesses[1].plan);
  assert.doesNotMatch(JSON.stringify(succeeded(await edit({ old: 'after the key', new: 'x', dry_run: true }))), /canary/);
  succeeded(await edit({ old: '@old/', new: '@new/' }));
  succeeded(await edit({ old: 'password = [REDACTED]\n', new: '' }));
  assert.equal(fs.readFileSync(path, 'utf8'), text.replace('@old', '@new').replace('password = canary\n', ''));
  assert.doesNotMatch(JSON.stringify(gate.log()), /canary/);
});

test('file_list puts what fills the disk first', async (t) => {
  const { gate, call } = await setUp(t);
  gate.file('small', 'x');
  gate.file('medium', 'x'.repeat(100_000));
  gate.file('folder/deep/large', 'x'.repeat(900_000));
  const first = succeeded(await call('file_list', { path: gate.files, limit: 2 }));
  assert.deepEqual([first.entries.map(({ name }) => name), first.total, first.next_offset], [['folder', 'medium'], 3, 2]);
  assert.ok(first.entries[0].size_bytes >= 900_000 && first.filesystem.available_bytes > 0);
  const unmeasured = succeeded(await call('file_list', { path: gate.files, sizes: false, sort: 'name' }));
  assert.deepEqual(unmeasured.entries.map(({ size_bytes }) => size_bytes), [null, 100_000, 1]);
});

test('a log file is read from its end, by text and time, page by page', async (t) => {
  const { gate, call } = await setUp(t);
  const stamp = (i) => new Date(Date.UTC(2026, 0, 1) + i * 1000).toISOString();
  const lines = Array.from({ length: 30_000 }, (_, i) => `${stamp(i)} ${i % 1000 ? 'info' : 'ERROR'} request ${i} token=canary${i}`);
  const masked = lines.map((line) => line.replace(/canary\d+/, '[REDACTED]'));
  for (const path of [gate.file('app.log', `${lines.join('\r\n')}\r\n`), gate.file('app.log.1.gz', gzipSync(lines.join('\n')))]) {
    assert.deepEqual(succeeded(await call('log_read', { path, limit: 2 })).lines, masked.slice(-2));
    const errors = [];
    for (let page = { next_cursor: null }; 'next_cursor' in page;) {
      page = succeeded(await call('log_read', { path, text: 'error', limit: 13, cursor: page.next_cursor }));
      errors.unshift(...page.lines);
    }
    assert.deepEqual(errors, masked.filter((line) => line.includes('ERROR')));
    assert.deepEqual((await call('log_read', { path, since: stamp(500), until: stamp(502) })).lines, masked.slice(500, 503));
    assert.deepEqual((await call('log_read', { path, text: 'canary' })).lines, []);
  }
  failed(await call('log_read', { path: gate.file('plain.log', 'no time\n'), since: '1h' }), 'UNSUPPORTED', /no time/);
});
