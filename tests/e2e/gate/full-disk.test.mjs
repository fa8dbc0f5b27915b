import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';

const MIB = 2 ** 20;
const data = Buffer.alloc(MIB, 1);
const tree = (folder) => fs.readdirSync(folder, { recursive: true }).sort();
const ask = async (gate, tool, args) => failed(await gate.run(tool, args), 'APPROVAL_REQUIRED');
const apply = (gate, { plan_id }) => gate.approve(plan_id) && gate.run('plan_apply', { plan_id, wait_seconds: 200 });

describe('a full disk', { concurrency: 3 }, () => {
  test('over SSH, the plan counts what really comes back, and just that goes', { skip: sshdMissing() }, async (t) => {
    const gate = new Gate(t, { hosts: { box: (await startSshd(t)).host } });
    const odd = ['-rf', 'a b ', 'new\nline\n', 'back\\nslash', '*', '$(touch x)', "it's", 'sub\n/deep/é'];
    for (const name of [...odd, ...Array.from({ length: 450 }, (_, at) => `many/${at}`)]) gate.file(`old/${name}`, '');
    fs.linkSync(gate.file('old/twice', data), gate.file('old/twice-again'));
    fs.linkSync(gate.file('old/shared', data), gate.file('shared'));
    fs.truncateSync(gate.file('old/sparse', ''), 1024 * MIB);
    fs.symlinkSync(gate.file('keep/file', 'kept').replace('/file', ''), gate.file('old/link'));
    fs.symlinkSync(gate.file('keep'), gate.file('link'));
    const fd = fs.openSync(gate.file('old/held', data));
    const holder = spawn('sleep', ['600'], { stdio: [fd, 'ignore', 'ignore'] });
    fs.closeSync(fd);
    t.after(() => holder.kill());

    const { entries } = succeeded(await gate.run('file_list', { host: 'box', path: gate.file('old') }));
    assert.equal(entries[0].size_bytes, MIB);
    assert.equal(entries.find(({ name }) => name === 'sparse').disk_bytes, 0);
    const [crowded] = succeeded(await gate.run('file_list', { host: 'box', path: gate.file('old'), sort: 'inodes' })).entries;
    assert.deepEqual([crowded.name, crowded.inodes], ['many', 451]);

    const asked = await ask(gate, 'file_delete', { host: 'box', paths: [gate.file('old'), gate.file('old/many'), `${gate.file('link')}/`] });
    const [link, old] = asked.plan.changes;
    assert.deepEqual([link.resource_type, old.file_count, Math.round(old.frees_bytes / MIB)], ['link', 464, 1]);
    assert.match(asked.plan.warnings.join(), new RegExp(`1.0 MiB do not come back.*old/shared.*old/held is held open by sleep \\(pid ${holder.pid}`));
    fs.appendFileSync(gate.file('old/held'), 'it still grows');
    assert.equal(succeeded(await apply(gate, asked)).deleted, 469);
    assert.deepEqual(tree(gate.files), ['keep', 'keep/file', 'shared']);
  });

  test('with older_than only old files go, new ones do not void the approval, and one that is used again does', async (t) => {
    const gate = new Gate(t), longAgo = new Date(Date.now() - 10 * 86_400_000), args = { paths: [gate.file('sessions')], older_than: '7d' };
    for (const name of ['stale', 'revived', 'deep/stale']) fs.utimesSync(gate.file(`sessions/${name}`, 'x'), longAgo, longAgo);
    fs.symlinkSync(gate.file('kept', 'x'), gate.file('sessions/link'));
    for (const name of ['kept', 'sessions/link', 'sessions/deep']) fs.lutimesSync(gate.file(name), longAgo, longAgo);
    const first = await ask(gate, 'file_delete', args);
    assert.match(first.plan.description, /the files older than 7d in .*sessions on local: 3 items/);
    gate.file('sessions/revived', 'y');
    failed(await apply(gate, first), 'CONFLICT');

    const second = await ask(gate, 'file_delete', args);
    gate.file('sessions/new', 'x');
    assert.equal(succeeded(await apply(gate, second)).deleted, 2);
    assert.deepEqual(tree(gate.files), ['kept', 'sessions', 'sessions/deep', 'sessions/link', 'sessions/new', 'sessions/revived']);
    assert.equal(succeeded(await gate.run('file_delete', args)).changed, false);
    failed(await gate.run('file_delete', { ...args, older_than: '' }), 'INVALID_ARGUMENT');
  });

  test('an approval is void when a file is added or replaced, or its folder becomes a link', async (t) => {
    const gate = new Gate(t);
    const swaps = {
      added: () => gate.file('added/new', 'new'),
      replaced: () => fs.renameSync(gate.file('other', 'new'), gate.file('replaced/file')),
      linked: () => fs.renameSync(gate.file('linked'), gate.file('moved')) ?? fs.symlinkSync('moved', gate.file('linked')),
    };
    for (const [name, swap] of Object.entries(swaps)) {
      const file = gate.file(`${name}/file`, 'old');
      const asked = await ask(gate, 'file_delete', { paths: [name === 'added' ? gate.file(name) : file] });
      swap();
      failed(await apply(gate, asked), 'CONFLICT');
      assert.ok(fs.existsSync(file));
    }
  });

  test('a swap after the last check catches nothing either', { skip: sandboxMissing() }, async (t) => {
    const { gate, at, write, standIn } = sandbox(t);
    // Free space is measured between the last check and the deletion.
    standIn('stat', '[ "$1" != -f ] || [ ! -e $root/swap ] || { sh $root/swap; rm $root/swap; }; exec /usr/bin/stat "$@"');
    for (const [name, swap, code, survivor] of [
      ['a', 'mv a a-moved; ln -s a-moved a', 'CONFLICT', 'a-moved/file'],
      ['b', 'echo new >new; mv new b/file', 'CONFLICT', 'b/file'],
      ['c', 'echo new >c/new', 'FAILED', 'c/new'],
    ]) {
      write(`var/tmp/${name}/file`, 'old');
      write('swap', `cd /var/tmp; ${swap}`);
      failed(await gate.run('file_delete', { paths: [`/var/tmp/${name}`] }, '--yes'), code);
      assert.ok(fs.existsSync(at(`var/tmp/${survivor}`)), survivor);
    }
  });

  test('system folders, secrets and protected paths are refused under any name', async (t) => {
    const gate = new Gate(t, null);
    gate.configure({ protected: { paths: [gate.file('vault/gold'), `${gate.files}/*/keep.db`] } });
    for (const name of ['vault/gold', 'app/keep.db', 'site/deep/.env', 'db/pg_wal/0001', 'images/vm-100-disk-0.raw', 'plain']) gate.file(name, 'x');
    fs.symlinkSync('/etc', gate.file('settings'));
    fs.symlinkSync('vault', gate.file('alias'));
    const client = await gate.client();
    const plan = (path) => client.call('file_delete', { paths: [path], dry_run: true });
    for (const [rule, paths] of Object.entries({
      system_path: ['/', '/usr/bin/env', '//etc/hostname', '/var/log', '/var/lib/dpkg/status', '/home/ops', gate.file('settings/hostname'), gate.file('db'), gate.file('images')],
      'files.secret': [gate.file('site'), gate.file('site/deep/.env')],
      protected: [gate.file('vault'), gate.file('alias/gold'), gate.file('app'), gate.configFile, gate.state],
    })) {
      for (const path of paths) failed(await plan(path), 'PERMISSION_DENIED', path === '/' ? undefined : rule);
    }
    failed(await plan(gate.file('pla*')), 'NOT_FOUND', /Wildcards/);
    failed(await plan(`${gate.files}/settings/../plain`), 'INVALID_ARGUMENT', /\.\./);
    succeeded(await plan(gate.file('plain')));
  });

  test('a file that a protected service holds is refused, among any number of files and holders', { skip: sandboxMissing() }, async (t) => {
    const names = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
    const { gate, write } = sandbox(t, { protected: { services: ['ledger'] } }, 'mount --bind cgroup /proc/$(cat pid)/cgroup');
    const fds = names.map((name) => fs.openSync(write(`var/tmp/old/${name}`, 'x')));
    const holders = [fds, fds.slice(-1), fds].map((held) => spawn('sleep', ['600'], { stdio: ['ignore', 'ignore', 'ignore', ...held] }));
    fds.forEach((fd) => fs.closeSync(fd));
    t.after(() => holders.forEach((holder) => holder.kill()));
    write('pid', `${holders[1].pid}`);
    write('cgroup', '0::/system.slice/ledger.service\n');
    const client = await gate.client();
    const plan = (path) => client.call('file_delete', { paths: [path], dry_run: true });
    for (const path of ['/var/tmp/old', '/var/tmp/old/g']) failed(await plan(path), 'PERMISSION_DENIED', 'protected');
    succeeded(await plan('/var/tmp/old/a'));
  });

  test('an image that cannot be read is refused', { skip: sandboxMissing() }, async (t) => {
    const { gate, standIn } = sandbox(t);
    standIn('docker', 'case $1$2 in info*) echo root /var;; imagels) echo one;; imageinspect) echo "image [cut";; esac');
    const client = await gate.client();
    failed(await client.call('space_reclaim', { what: 'docker_images' }), 'FAILED', /not known/);
  });

  test('a filesystem at 100% is freed, and mounts below a folder stay', { skip: sandboxMissing() }, async (t) => {
    const { gate, at } = sandbox(t, { protected: { paths: ['/var/tmp/vault'] } }, `if [ "$1" = serve ]; then mount -t tmpfs -o size=8m none /var/tmp; cd /var/tmp
      mkdir -p old/in/bound elsewhere settings; echo kept >elsewhere/file; mount --bind elsewhere old/in/bound; mount --bind /etc settings
      mkdir -p vault disk/source; mount --bind disk/source vault
      head -c 2M /dev/zero >gone; exec 7<gone; rm gone; cat /dev/zero >old/big 2>/dev/null || :; fi`);
    fs.mkdirSync(at('var/tmp'));
    const client = await gate.client();
    const listed = succeeded(await client.call('file_list', { path: '/var/tmp' }));
    assert.deepEqual([listed.filesystem.used_pct, listed.entries[0].name], [100, 'old']);
    assert.deepEqual(listed.deleted_but_open.map(({ path, disk_bytes }) => [path, disk_bytes]), [['/var/tmp/gone (deleted)', 2 * MIB]]);
    failed(await client.call('file_delete', { paths: ['/var/tmp/settings/hostname'] }), 'PERMISSION_DENIED', 'system_path');
    failed(await client.call('file_delete', { paths: ['/var/tmp/disk'] }), 'PERMISSION_DENIED', 'protected');
    failed(await client.call('file_delete', { paths: ['/var/tmp/old/in/bound'] }), 'PRECONDITION_FAILED', /mounted/);
    const { plan, plan_id } = failed(await client.call('file_delete', { paths: ['/var/tmp/old'] }), 'APPROVAL_REQUIRED');
    assert.match(plan.warnings.join(), /old\/in\/bound is another mount/);
    gate.approve(plan_id);
    const done = succeeded(await client.call('plan_apply', { plan_id, wait_seconds: 200 }));
    assert.deepEqual(done.filesystems, [{ path: '/var/tmp', available_bytes_before: 0, available_bytes_after: plan.changes[0].frees_bytes }]);
    assert.equal(succeeded(await client.call('file_list', { path: '/var/tmp/old/in/bound' })).entries[0].name, 'file');
  });

  test('where inodes had run out, the result says how many are free', { skip: sandboxMissing() }, async (t) => {
    const { gate, at } = sandbox(t, {}, 'if [ "$1" = serve ]; then mount -t tmpfs -o nr_inodes=22 none /var/tmp; mkdir /var/tmp/old; (cd /var/tmp/old; touch $(seq 20)); fi');
    fs.mkdirSync(at('var/tmp'));
    const client = await gate.client();
    const { plan_id } = failed(await client.call('file_delete', { paths: ['/var/tmp/old'] }), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    assert.deepEqual(succeeded(await client.call('plan_apply', { plan_id })).notes, ['The free inodes on /var/tmp went from 0 to 21.']);
  });

  test('space_reclaim takes what is of its kind, and nothing that is live or protected', { skip: sandboxMissing() }, async (t) => {
    const protection = { protected: { paths: ['/var/log/audit'] } };
    const { gate, at, write } = sandbox(t, protection);
    const goes = {
      rotated_logs: ['log/syslog.1', 'log/syslog.12.gz', 'log/messages-20260101', 'log/nginx/gone.log.2.gz', 'log/app.log.2026-01-31.zst'],
      journal: ['log/journal/id/system@ab-01-02.journal', 'log/journal/id/system@01-02.journal~'],
      package_cache: ['cache/apt/archives/a_1_all.deb', 'cache/dnf/base-1/packages/a-1.rpm'],
    };
    const stays = ['log/syslog', 'log/messages', 'log/app.log', 'log/samba/log.10.0.0.7', 'log/mysql/bin', 'log/mysql/bin.000007', 'log/ceph-osd.1.log',
      'log/app.log.1', 'log/today.log.2026-02-01', 'log/backup.tar.gz', 'log/audit/audit.log', 'log/audit/audit.log.1', 'log/journal/id/system.journal',
      'cache/apt/archives/lock', 'cache/dnf/base-1/repodata/repomd.xml'];
    for (const name of [...Object.values(goes).flat(), ...stays]) write(`var/${name}`, 'x');
    fs.utimesSync(at('var/log/syslog.12.gz'), 1e9, 1e9);
    const open = fs.openSync(at('var/log/app.log.1'));
    t.after(() => fs.closeSync(open));
    assert.match((await ask(gate, 'space_reclaim', { what: 'rotated_logs' })).plan.warnings.join(), /app\.log\.1 is held open.*audit\.log\.1 is protected/);
    const { plan } = await ask(gate, 'space_reclaim', { what: 'rotated_logs', older_than: '7d' });
    assert.match(plan.changes.map(({ before }) => before).join(), /^syslog\.12\.gz \([^,]*$/);

    gate.configure({ safe_mode: true });
    for (const what of ['journal', 'rotated_logs', 'docker_images']) failed(await gate.run('space_reclaim', { what }), 'PERMISSION_DENIED', 'safe_mode');
    failed(await gate.run('file_delete', { paths: ['/var/log/syslog.1'] }), 'PERMISSION_DENIED', 'safe_mode');
    await ask(gate, 'space_reclaim', { what: 'package_cache' });

    gate.configure(protection);
    for (const [what, names] of Object.entries(goes)) assert.equal(succeeded(await gate.run('space_reclaim', { what }, '--yes')).deleted, names.length, what);
    assert.deepEqual(tree(at('var')).filter((name) => fs.statSync(at(`var/${name}`)).isFile()), stays.sort());
    assert.equal(succeeded(await gate.run('space_reclaim', { what: 'journal' })).changed, false);
  });
});
