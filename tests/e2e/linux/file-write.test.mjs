// What a write must keep: who may read a file, the inode that others hold, and the bytes that the model did not see.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

const unasked = { policy: [{ tool: 'file_write', tier: 'yellow' }] };
const inVar = { ...unasked, files: { readable: ['/var'] } };
const modeOf = (path) => fs.statSync(path).mode & 0o7777;
const read = (path) => fs.readFileSync(path, 'latin1');
const drafts = (folder) => fs.readdirSync(folder).filter((name) => name.startsWith('.opsgate'));

async function tools(gate) {
  const { call } = await gate.client();
  const plan = async (args) => succeeded(await call('file_write', { ...args, dry_run: true })).plan;
  return {
    call, plan,
    write: (args) => call('file_write', args),
    warnings: async (args) => (await plan(args)).warnings.join('\n'),
    undo: ({ plan_id }) => gate.run('plan_undo', { plan_id }, '--yes'),
  };
}

/** As `docker -v` does: a mount that only a namespace of its own has. Gives the file as that sees it. */
async function mountElsewhere(t, source, point) {
  const holder = spawn('unshare', ['--mount', 'sh', '-c', 'mount --bind "$0" "$1" && echo && exec sleep 600', source, point]);
  t.after(() => holder.kill());
  await once(holder.stdout, 'data');
  return `/proc/${holder.pid}/root${point}`;
}

describe('file_write', { concurrency: 3 }, () => {
  test('a mode is planned, set and undone, and a secret that all could read is warned of', async (t) => {
    const gate = new Gate(t, unasked);
    const { write, plan, warnings, undo } = await tools(gate);
    const path = gate.file('db.conf');
    for (const content of ['password = Xk39-canary\n', 'url: postgres://app:Xk39-canary@db/app\n']) {
      assert.match(await warnings({ path, content }), /world-readable \(mode 0644\)/);
      assert.equal(await warnings({ path, content, mode: '640' }), '');
    }
    assert.equal(await warnings({ path, content: 'port = 1\n' }), '');
    assert.match(await warnings({ path, content: '', mode: '4777' }), /world-writable[^]*setuid/);
    for (const mode of ['rw-', '0888', '17777', '-600']) failed(await write({ path, content: '', mode }), 'INVALID_ARGUMENT', /octal/);

    const made = succeeded(await write({ path, content: 'password = Xk39-canary\n', mode: 600 }));
    assert.deepEqual([made.mode, modeOf(path)], ['0600', 0o600]);
    succeeded(await undo(made));
    assert.equal(fs.existsSync(path), false);

    gate.file('db.conf', 'port = 1\npassword = Xk39-canary\n', 0o664);
    assert.equal(await warnings({ path, old: 'port = 1', new: 'port = 2' }), '');
    assert.match(await warnings({ path, old: 'port = 1', new: 'api_key = Zq81-canary' }), /world-readable/);
    const onlyMode = { path, old: 'port', new: 'port', mode: '0600' };
    const [change] = (await plan(onlyMode)).changes;
    assert.deepEqual([change.mode_before, change.mode], ['0664', '0600']);
    const closed = succeeded(await write(onlyMode));
    assert.equal(modeOf(path), 0o600);
    fs.appendFileSync(path, 'added-while-private\n');
    const undone = succeeded(await undo(closed));
    assert.deepEqual([read(path), modeOf(path)], ['port = 1\npassword = Xk39-canary\n', 0o664]);
    assert.doesNotMatch(JSON.stringify([gate.call('plan_get', { plan_id: undone.plan_id }), await undo(undone), gate.log()]), /while-private/);
    assert.deepEqual([read(path).endsWith('private\n'), modeOf(path)], [true, 0o600]);
  });

  test('every hard link gets the new content, unless one of them is protected', async (t) => {
    const gate = new Gate(t);
    gate.configure({ ...unasked, protected: { paths: [gate.file('vault'), `${gate.files}/*/keep.conf`] } });
    const { write, warnings, undo } = await tools(gate);
    const path = gate.file('a.conf', 'a long first text\n', 0o640), twin = gate.file('b.conf');
    fs.linkSync(path, twin);
    assert.match(await warnings({ path, content: 'x' }), /2 hard links/);
    for (const content of ['short\n', '', 'longer than it ever was\n'.repeat(9000)]) {
      const written = succeeded(await write({ path, content, mode: '0644' }));
      assert.deepEqual([read(twin) === content, modeOf(twin)], [true, 0o644]);
      succeeded(await undo(written));
      assert.deepEqual([read(twin), modeOf(twin)], ['a long first text\n', 0o640]);
    }
    assert.deepEqual(drafts(gate.files), []);
    for (const name of ['vault/deep/file', 'app/keep.conf']) {
      fs.linkSync(gate.file(name, 'kept'), gate.file('way-in'));
      failed(await write({ path: gate.file('way-in'), content: 'x' }), 'PERMISSION_DENIED', 'protected');
      fs.rmSync(gate.file('way-in'));
    }
  });

  test("a container's mount of the file gets the new content, and a namesake is still replaced in one step", { skip: sandboxMissing() }, async (t) => {
    const gate = new Gate(t, unasked);
    const { write, warnings, undo } = await tools(gate);
    for (const name of ['nginx.conf', 'my site\\.conf']) {
      const path = gate.file(`host/${name}`, 'listen 80;\n'), namesake = gate.file(`other/${name}`, 'old');
      const inside = await mountElsewhere(t, path, gate.file(`container/${name.length}`, ''));
      assert.match(await warnings({ path, old: '80', new: '8080' }), /bind-mounted at .*container/);
      const written = succeeded(await write({ path, old: '80', new: '8080' }));
      assert.equal(read(inside), 'listen 8080;\n');
      succeeded(await undo(written));
      assert.equal(read(inside), 'listen 80;\n');
      const { ino } = fs.statSync(namesake);
      succeeded(await write({ path: namesake, content: 'new' }));
      assert.notEqual(fs.statSync(namesake).ino, ino);
    }
  });

  test('a mount point is written through, and what cannot work is refused before approval', { skip: sandboxMissing() }, async (t) => {
    const { gate, at, write: put } = sandbox(t, { ...inVar, protected: { paths: ['/var/vault'] } }, `cd /var; mount --bind -o ro frozen frozen
      mount --bind source/a point; mount --bind source/b frozen/point; mount --bind -o ro source/c read-only; mount --bind vault/file way-in`);
    for (const name of ['source/a', 'source/b', 'source/c', 'point', 'frozen/point', 'read-only', 'vault/file', 'way-in']) put(`var/${name}`, 'old');
    const { write, call } = await tools(gate);
    for (const [path, source] of [['/var/point', 'a'], ['/var/frozen/point', 'b']]) {
      succeeded(await write({ path, content: 'new' }));
      assert.equal(read(at(`var/source/${source}`)), 'new');
    }
    succeeded(await write({ path: '/var/source/a', content: 'newer' }));
    assert.equal((await call('file_read', { path: '/var/point' })).content, 'newer');
    failed(await write({ path: '/var/read-only', content: 'new', dry_run: true }), 'PRECONDITION_FAILED', /read-only mount/);
    failed(await write({ path: '/var/way-in', content: 'new' }), 'PERMISSION_DENIED', 'protected');
  });

  test('a write in place that fails half-way puts the old content back', { skip: sandboxMissing() }, async (t) => {
    const { gate, write: put } = sandbox(t, inVar, `cd /var; mount -t tmpfs -o size=16k none small; echo old >small/file; mount --bind small/file point`);
    put('var/small/.keep');
    put('var/point');
    const { write, call } = await tools(gate);
    failed(await write({ path: '/var/point', content: 'x'.repeat(100_000) }), 'FAILED', /No space left/);
    assert.equal((await call('file_read', { path: '/var/small/file' })).content, 'old\n');
  });

  test('a write whose shell is killed is undone after a look at the file', { skip: sandboxMissing() }, async (t) => {
    const { gate, at, write: put, standIn, absent } = sandbox(t, inVar);
    const { write, undo } = await tools(gate);
    const before = 'a long first text\n';
    // Each stand-in kills the session's process group at its step.
    for (const [name, program, script, left] of [
      ['before', 'mv', '', before], ['after', 'mv', '/usr/bin/mv "$@"', 'new\n'], ['torn', 'dd', '/usr/bin/dd "$@"', 'a lo'],
    ]) {
      const file = put(`var/${name}/file`, before), path = `/var/${name}/file`;
      if (name === 'torn') fs.linkSync(file, at('var/twin'));
      standIn(program, `${script}\nkill -9 0`);
      const unknown = failed(await write({ path, content: 'new\n' }), 'OUTCOME_UNKNOWN');
      absent(program);
      assert.equal(read(file), left);
      const { plan } = await gate.run('plan_undo', { plan_id: unknown.plan_id });
      assert.equal(/cut short/.test(plan?.warnings), name === 'torn');
      assert.equal(succeeded(await undo(unknown)).changed, left !== before);
      assert.equal(read(file), before);
      if (left === before) succeeded(await gate.run('file_write', { path, content: 'again\n' }, '--yes'));
      assert.deepEqual(drafts(at(`var/${name}`)), []);
    }
    assert.equal(read(at('var/twin')), before);
  });

  test('the revert of a file that SSH rests on keeps its inode too', { skip: sandboxMissing() }, async (t) => {
    const { gate, at, write: put, standIn } = sandbox(t, { ...unasked, hosts: { box: { ssh: '127.0.0.1', revert_after: '10s' } } },
      'mount --bind settings /etc/ssh; mount --bind source /etc/ssh/sshd_config');
    put('settings/sshd_config');
    put('source', 'Port 22\n');
    standIn('ssh', '[ "$1" = -G ] && exit; for last; do :; done; exec sh -c "$last"');
    standIn('sshd', 'grep -q Prot /etc/ssh/sshd_config || exit 0; echo "sshd_config: line 1: Bad configuration option" >&2; exit 255');
    gate.env.PATH = `${at('bin')}:${gate.env.PATH}`;
    const { write } = await tools(gate);
    failed(await write({ host: 'box', path: '/etc/ssh/sshd_config', content: 'Prot 22\n' }), 'FAILED', /old file was put back/);
    assert.deepEqual([read(at('source')), fs.readdirSync(at('settings'))], ['Port 22\n', ['sshd_config']]);
  });

  test('a whole write is blocked over bytes that are not UTF-8, and a replacement keeps them', async (t) => {
    const gate = new Gate(t, unasked);
    const { write, call, warnings } = await tools(gate);
    for (const text of ['# M\xfcller\nport = 1\n', '# \x93\xfa\x96\x7b \xef\xbf\xbd\nport = 1\n']) {
      const path = gate.file('legacy.conf', Buffer.from(text, 'latin1'));
      const { content } = await call('file_read', { path });
      for (const args of [{ content: content.replace('1', '2') }, { content: content.replaceAll('\ufffd', '?') }, { old: content, new: content.replace('1', '2') }]) {
        failed(await write({ path, ...args }), 'PRECONDITION_FAILED', /not UTF-8/);
      }
      assert.match(await warnings({ path, old: 'port', new: 'pört' }), /not UTF-8/);
      succeeded(await write({ path, old: 'port = 1', new: 'port = 2' }));
      assert.equal(read(path), text.replace('1', '2'));
      succeeded(await write({ path, old: content.split('\n')[0], new: '# plain' }));
      assert.equal(read(path), '# plain\nport = 2\n');
    }
  });

  test('line ends and a byte order mark are kept, unless line_ends says otherwise', async (t) => {
    const gate = new Gate(t, unasked);
    const { write, warnings } = await tools(gate);
    for (const [before, args, after] of [
      ['a\r\nb\r\n', { content: 'a\nc\nd' }, 'a\r\nc\r\nd'],
      ['a\r\nb\r\n', { content: 'a\r\nb\r\nc\n' }, 'a\r\nb\r\nc\r\n'],
      ['a\nb\n', { content: 'a\r\nc\r\n' }, 'a\nc\n'],
      ['a\nb\n', { content: 'a\nb\r\n' }, 'a\nb\r\n'],
      ['a\r\n\nb\r\n\r\nc\n', { content: 'a\n\nnew\nb\n\nc\n' }, 'a\r\n\nnew\r\nb\r\n\r\nc\n'],
      ['a\r\nb\n', { old: 'b', new: 'b\nc' }, 'a\r\nb\nc\n'],
      ['\ufeffa\r\n', { content: 'b\n' }, '\ufeffb\r\n'],
      ['\ufeff#!/bin/sh\r\n', { content: '#!/bin/sh\n', line_ends: 'lf' }, '#!/bin/sh\n'],
      ['a\r\npassword = Xk39-canary\r\nb\n', { line_ends: 'lf' }, 'a\npassword = Xk39-canary\nb\n'],
      ['a\nb', { line_ends: 'crlf' }, 'a\r\nb'],
      ['a\n', { content: 'a\n', line_ends: 'crlf' }, 'a\r\n'],
    ]) {
      const path = gate.file('file', before);
      succeeded(await write({ path, ...args }));
      assert.equal(fs.readFileSync(path, 'utf8'), after);
    }
    const same = succeeded(await write({ path: gate.file('file'), content: 'a\n' }));
    assert.deepEqual([same.changed, /line_ends/.test(same.notes)], [false, true]);
    failed(await write({ path: gate.file('absent'), line_ends: 'lf' }), 'NOT_FOUND');
    failed(await write({ path: gate.file('file'), old: 'a', new: 'b', line_ends: 'lf' }), 'INVALID_ARGUMENT', /line_ends alone/);
    assert.doesNotMatch(JSON.stringify(await write({ path: gate.file('app.conf', 'password = Xk39-canary\r\n'), line_ends: 'lf', dry_run: true })), /canary/);
    assert.match(await warnings({ path: gate.file('app.conf', 'password = Xk39-canary\n'), content: 'port = 1\n' }), /secrets that file_read masks/);
  });
});
