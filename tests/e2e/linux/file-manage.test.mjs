// file_manage, and file_write's owner and parents, on the test's own files: each change is planned, made, seen and undone.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

const asRoot = { skip: process.getuid() !== 0 && 'only root can give files away' };

function setUp(t, config) {
  const gate = new Gate(t);
  if (config) gate.configure(config(gate));
  const ask = (args, tool = 'file_manage') => gate.call(tool, args);
  return {
    gate,
    ask,
    planOf: (args, tool) => failed(ask(args, tool), 'APPROVAL_REQUIRED').plan,
    apply: (args, tool = 'file_manage') => succeeded(gate.call(tool, args, '--yes')),
    undo: ({ plan_id }) => gate.call('plan_undo', { plan_id }, '--yes'),
    /** Every name with its type, mode, owner, size and target. */
    tree: () => execFileSync('sh', ['-c', 'find . \\( -type d -printf "%p %m %U:%G\\n" \\) -o -printf "%p %y %m %U:%G %s %l\\n" | sort'], { cwd: gate.files, encoding: 'latin1' }),
  };
}

const rights = (path) => (({ mode, uid, gid }) => `${(mode & 0o7777).toString(8)} ${uid}:${gid}`)(fs.lstatSync(path));

test('chmod and chown take a whole tree, never through a link, and the undo gives each name its own old rights', asRoot, (t) => {
  const { gate, planOf, apply, undo, tree } = setUp(t);
  const outside = gate.file('outside', 'x'), path = gate.file('site');
  for (const [name, mode] of [['a', 0o600], ['b', 0o644], ['sub/run', 0o4755], ['sub/-odd\nname', 0o640]]) gate.file(`site/${name}`, 'x', mode);
  fs.writeFileSync(Buffer.concat([Buffer.from(`${path}/caf`), Buffer.from([0xe9])]), 'x');
  fs.symlinkSync(outside, `${path}/link`);
  fs.chmodSync(`${path}/sub`, 0o2750);
  const before = tree();

  assert.match(planOf({ action: 'chown', path, owner: 'daemon:' }).changes[0].after, /^daemon:daemon /);
  const owning = { action: 'chown', path, owner: 'daemon', group: '4242', recursive: true }, plan = planOf(owning);
  assert.match(plan.description, /8 of 8 names/);
  assert.deepEqual(plan.changes.filter(({ count }) => count).map(({ before: was, after, count }) => [was, after, count]), [['root:root 0644', 'daemon:4242 0644', 2]]);
  assert.match(plan.warnings.join(), /run loses its setuid/);
  const owned = apply(owning);
  assert.deepEqual([owned.names_changed, rights(`${path}/sub/run`), rights(`${path}/link`), rights(`${path}/sub`), rights(outside)], [8, '755 1:4242', '777 1:4242', '2750 1:4242', '644 0:0']);
  assert.equal(apply(owning).changed, false);

  const afterChown = tree(), moded = apply({ action: 'chmod', path, mode: 'u=rwX,g=rX,o=', recursive: true });
  assert.deepEqual([`${path}/a`, `${path}/sub/run`, `${path}/sub`, outside].map(rights), ['640 1:4242', '750 1:4242', '2750 1:4242', '644 0:0']);
  succeeded(undo(moded));
  assert.equal(tree(), afterChown);
  succeeded(undo(owned));
  assert.equal(tree(), before);
});

test('thousands of names go in several batches', (t) => {
  const { gate, apply, undo, tree } = setUp(t);
  for (let n = 0; n < 3000; n++) gate.file(`many/${n % 7}/${'long-'.repeat(10)}${n}`, '', n % 3 ? 0o644 : 0o640);
  const before = tree(), done = apply({ action: 'chmod', path: gate.file('many'), mode: 'go-rx', recursive: true });
  assert.deepEqual([done.names_changed, tree().match(/ [67]00 /g).length], [3008, 3008]);
  succeeded(undo(done));
  assert.equal(tree(), before);
});

test('the approver is told of each risk in a mode', asRoot, (t) => {
  const { gate, planOf } = setUp(t);
  for (const [name, old, args, risk] of [
    ['a', 0o644, { mode: '666' }, /world-writable/],
    ['b', 0o755, { mode: 'u+s' }, /setuid[^]*hand out root/],
    ['c', 0o600, { mode: '644' }, /secret only by its mode/],
    ['tls.key', 0o600, { mode: '644' }, /is a secret, and every account/],
    ['bin/nightly', 0o755, { action: 'chown', owner: 'daemon' }, /This hands out root/],
    ['d', 0o644, { mode: '640' }, /^$/],
  ]) assert.match((planOf({ action: 'chmod', path: gate.file(name, 'x', old), ...args }).warnings ?? []).join(), risk, name);
});

test('folders, links, moves, copies and removals are each undone exactly', asRoot, (t) => {
  const { gate, apply, undo, tree } = setUp(t);
  const at = (name) => gate.file(name), read = (name) => fs.readFileSync(at(name), 'latin1');
  gate.file('conf/a.conf', 'one\n', 0o640);
  gate.file('binary', Buffer.from([0, 255, 10]), 0o755);
  fs.chownSync(at('conf/a.conf'), 1, 2);
  fs.symlinkSync('conf', at('current'));
  fs.symlinkSync('nowhere', at('dangling'));
  fs.mkdirSync(at('empty'), 0o710);
  const before = tree();
  for (const [args, look, seen, tool] of [
    [{ action: 'mkdir', path: at('x/y/z'), mode: '750', owner: 'daemon:2' }, () => [rights(at('x')), rights(at('x/y/z'))], ['755 0:0', '750 1:2']],
    [{ action: 'link', path: at('conf/b.conf'), target: 'a.conf' }, () => read('conf/b.conf'), 'one\n'],
    [{ action: 'link', path: at('current'), target: at('empty') }, () => [fs.readlinkSync(at('current')), fs.readdirSync(at('conf'))], [at('empty'), ['a.conf']]],
    [{ action: 'link', path: at('dangling'), target: 'binary' }, () => read('dangling'), '\0\xff\n'],
    [{ action: 'move', path: at('current/a.conf'), to: at('empty') }, () => [rights(at('empty/a.conf')), fs.readdirSync(at('conf'))], ['640 1:2', []]],
    [{ action: 'move', path: at('conf'), to: at('conf.old') }, () => read('conf.old/a.conf'), 'one\n'],
    [{ action: 'copy', path: at('conf/a.conf'), to: at('copy') }, () => [read('copy'), rights(at('copy')), read('conf/a.conf')], ['one\n', '640 1:2', 'one\n']],
    ...['conf/a.conf', 'binary', 'current', 'dangling', 'empty'].map((name) => [{ action: 'remove', path: at(name) }, () => fs.lstatSync(at(name), { throwIfNoEntry: false }), undefined]),
    [{ path: at('new/deep/file'), content: 'x', owner: 'daemon', parents: true }, () => rights(at('new/deep/file')), '644 1:1', 'file_write'],
    [{ path: at('conf/a.conf'), content: 'one\n', owner: '3' }, () => rights(at('conf/a.conf')), '640 3:2', 'file_write'],
  ]) {
    const done = apply(args, tool);
    assert.deepEqual(look(), seen, JSON.stringify(args));
    succeeded(undo(done));
    assert.equal(tree(), before, JSON.stringify(args));
  }
  assert.equal(read('binary'), '\0\xff\n');
});

test('a file with a second name gets its owner in place', asRoot, (t) => {
  const { gate, apply, undo } = setUp(t);
  const path = gate.file('a', 'one');
  fs.linkSync(path, gate.file('b'));
  const done = apply({ path, content: 'two', owner: '1:2' }, 'file_write');
  assert.equal(rights(gate.file('b')), '644 1:2');
  succeeded(undo(done));
  assert.equal(rights(gate.file('b')), '644 0:0');
});

test('an undo loses nothing that came later', (t) => {
  const { gate, apply, undo } = setUp(t);
  const made = apply({ action: 'mkdir', path: gate.file('made') });
  gate.file('made/new', 'x');
  failed(undo(made), 'PRECONDITION_FAILED', /not empty/);

  for (const args of [{ action: 'remove' }, { action: 'move', to: gate.file('moved') }]) {
    const done = apply({ ...args, path: gate.file('a', 'old') });
    gate.file('a', 'newer');
    failed(undo(done), 'PRECONDITION_FAILED', /is there already/);
  }

  const copied = apply({ action: 'copy', path: gate.file('a'), to: gate.file('copy') });
  gate.file('copy', 'edited');
  succeeded(undo(succeeded(undo(copied))));
  assert.equal(fs.readFileSync(gate.file('copy'), 'utf8'), 'edited');
});

test('a secret can be moved or given a mode, but never so that the model could read it', (t) => {
  const { gate, ask, planOf, apply, undo } = setUp(t, ({ files }) => ({ files: { readable: [files], secret: [`${files}/live/token`] } }));
  const key = gate.file('tls/server.key', 'canary', 0o644), plain = gate.file('plain'), token = gate.file('release/token', 'canary');
  gate.file('home/.ssh/config', 'canary');
  fs.symlinkSync('release', gate.file('live'));
  fs.symlinkSync(key, gate.file('innocent'));
  for (const args of [
    { action: 'move', path: key, to: plain }, { action: 'copy', path: key, to: plain }, { action: 'copy', path: gate.file('innocent'), to: plain },
    { action: 'link', path: plain, target: key }, { action: 'remove', path: key }, { action: 'move', path: gate.file('home/.ssh'), to: plain },
    { action: 'copy', path: token, to: plain }, { action: 'move', path: gate.file('release'), to: plain }, { action: 'remove', path: token },
    { action: 'remove', path: gate.file('live') }, { action: 'link', path: gate.file('live'), target: 'tls' }, { action: 'move', path: gate.file('live'), to: plain },
  ]) failed(ask(args), 'PERMISSION_DENIED', 'files.secret');

  apply({ action: 'move', path: key, to: `${key}.bak` });
  apply({ action: 'move', path: gate.file('tls'), to: gate.file('certs') });
  apply({ action: 'chmod', path: gate.file('certs/server.key.bak'), mode: '600' });
  failed(ask({ path: gate.file('certs/server.key.bak') }, 'file_read'), 'PERMISSION_DENIED', 'files.secret');
  assert.doesNotMatch(JSON.stringify(planOf({ action: 'remove', path: gate.file('private', 'canary', 0o600) })), /canary/);
  assert.match(planOf({ action: 'move', path: gate.file('private'), to: gate.file('private.log') }).warnings.join(), /secret only by its mode/);

  // Back from a secret's name goes only what went there.
  succeeded(undo(apply({ action: 'move', path: gate.file('notes', 'x'), to: gate.file('notes.key') })));
  const hidden = apply({ action: 'move', path: gate.file('notes'), to: gate.file('notes.key') });
  gate.file('notes.key', 'canary');
  failed(undo(hidden), 'PERMISSION_DENIED', 'files.secret');
});

test('what is protected is refused under every name', (t) => {
  const { gate, ask, planOf } = setUp(t, ({ files }) => ({ protected: { paths: [`${files}/srv/ledger`, `${files}/deep/*/keep`] } }));
  const at = (name) => gate.file(name), book = gate.file('srv/ledger/book', 'x'), free = gate.file('free', 'x');
  gate.file('deep/a/keep', 'x');
  gate.file('other/x', 'x');
  fs.symlinkSync(book, at('soft'));
  fs.linkSync(book, at('other/hard'));
  for (const args of [
    ...[book, at('soft'), at('other/hard'), gate.configFile].map((path) => ({ action: 'chmod', path, mode: '666' })),
    ...['srv', 'deep', 'other'].map((name) => ({ action: 'chmod', path: at(name), mode: 'o-r', recursive: true })),
    { action: 'chmod', path: at('srv'), mode: '700' }, { action: 'chmod', path: at('srv'), mode: '777' },
    { action: 'move', path: at('srv'), to: at('gone') }, { action: 'move', path: free, to: at('srv/ledger') }, { action: 'copy', path: free, to: at('srv/ledger/new') },
    { action: 'remove', path: book }, { action: 'mkdir', path: at('srv/ledger/a/b') }, { action: 'link', path: at('srv/ledger/l'), target: free },
  ]) failed(ask(args), 'PERMISSION_DENIED', 'protected');
  assert.match(planOf({ action: 'remove', path: at('soft') }).changes[0].before, /which stays/);
});

test('bad input is refused before anything is touched', (t) => {
  const { gate, ask, tree } = setUp(t);
  const path = gate.file('a', 'x'), other = gate.file('folder/b', 'x'), before = tree();
  for (const [args, code, why] of [
    [{ action: 'chmod', path, mode: '999' }, 'INVALID_ARGUMENT', /mode/],
    [{ action: 'chmod', path }, 'INVALID_ARGUMENT', /needs mode/],
    [{ action: 'chmod', path, mode: '644', owner: 'root' }, 'INVALID_ARGUMENT', /does not take owner/],
    [{ action: 'remove', path, recursive: true }, 'INVALID_ARGUMENT', /does not take recursive/],
    [{ action: 'chown', path, owner: 'deamon' }, 'NOT_FOUND', /Did you mean daemon/],
    [{ action: 'chown', path, group: '4294967295' }, 'NOT_FOUND', /no group/],
    [{ action: 'chmod', path: `${path}*`, mode: '644' }, 'NOT_FOUND', /Wildcards/],
    [{ action: 'move', path, to: other }, 'PRECONDITION_FAILED', /is there already/],
    [{ action: 'move', path, to: gate.file('no/such') }, 'NOT_FOUND', /no folder/],
    [{ action: 'move', path: gate.file('folder'), to: gate.file('folder/in') }, 'INVALID_ARGUMENT', /lies in it/],
    [{ action: 'link', path, target: other }, 'PRECONDITION_FAILED', /is there already/],
    [{ action: 'link', path: gate.file('l'), target: 'missing' }, 'NOT_FOUND', /would lead to/],
    [{ action: 'mkdir', path: `${path}/below` }, /PRECONDITION_FAILED|FAILED/, /[Nn]ot a (folder|directory)/],
    [{ action: 'remove', path: gate.file('folder') }, 'PRECONDITION_FAILED', /not empty/],
    ...['/', '/etc', '/usr/lib', '/var/log'].map((system) => [{ action: 'chmod', path: system, mode: '777', recursive: true, dry_run: true }, 'PERMISSION_DENIED', /system|protected/]),
    ...['/etc/passwd', '/usr/bin/env', '/usr/lib'].map((system) => [{ action: 'remove', path: system, dry_run: true }, 'PERMISSION_DENIED', /system|protected/]),
    [{ action: 'chmod', path: '/usr/bin/env', mode: 'a-x', dry_run: true }, 'PRECONDITION_FAILED', /belongs to the system/],
  ]) {
    const answer = ask(args);
    assert.match(`${answer.code}`, new RegExp(code), JSON.stringify([args, answer]));
    failed(answer, answer.code, why);
  }
  assert.equal(tree(), before);
});

test('an approval holds only for the file that was shown', (t) => {
  const { gate, ask } = setUp(t);
  for (const [args, meddle] of [
    [{ action: 'chmod', mode: '664' }, (path) => fs.chmodSync(path, 0o640)],
    [{ action: 'chmod', mode: '664' }, (path) => { fs.rmSync(path); fs.symlinkSync(gate.file('victim', 'x'), path); }],
    [{ action: 'remove' }, (path) => fs.writeFileSync(path, 'newer')],
    [{ action: 'copy', to: gate.file('copy') }, (path) => fs.writeFileSync(path, 'longer')],
  ]) {
    fs.rmSync(gate.file('a'), { force: true });
    const path = gate.file('a', 'x'), { plan_id } = failed(ask({ ...args, path }), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    meddle(path);
    failed(gate.call('plan_apply', { plan_id }), 'CONFLICT');
  }
  assert.equal(fs.statSync(gate.file('victim')).mode & 0o777, 0o644);
});

test('a refused shell line comes back as calls that are ready to send', (t) => {
  const { gate, apply } = setUp(t);
  const command = `mkdir -p ${gate.file('run/app')} && sudo chmod 750 ${gate.file('run/app')}`;
  const { suggested_actions } = failed(gate.call('execute_ssh', { command }), 'PERMISSION_DENIED', /calls in suggested_actions/);
  for (const [tool, args] of suggested_actions.map((one) => one.command.split(/ (.*)/))) apply(JSON.parse(args), tool);
  assert.equal(fs.statSync(gate.file('run/app')).mode & 0o777, 0o750);
  const blocklisted = failed(gate.call('execute_ssh', { command: `chown -R daemon ${gate.file('run')}` }), 'PERMISSION_DENIED', /never runs in this form/);
  assert.match(blocklisted.suggested_actions[0].command, /^file_manage .*"owner":"daemon","recursive":true/);
  gate.configure({ policy: [{ tool: 'file_manage', tier: 'black' }] });
  assert.deepEqual(failed(gate.call('execute_ssh', { command }), 'PERMISSION_DENIED', 'commands.unlisted').suggested_actions, []);
});
