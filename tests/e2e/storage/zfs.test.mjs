// New pools and snapshots against stand-ins for OpenZFS, which partitions a disk and has -p. The lab has zfs-fuse.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Machine, namespaceMissing } from '../../fakes/machine.mjs';
import { status } from '../../fakes/zpool.mjs';
import { failed, Gate, OPSGATE, succeeded } from '../../support/gate.mjs';

const ZPOOL = `case $1 in
status) cat "$state/status";;
list) ;;
create) echo "$*" >"$state/asked"; cp "$state/after" "$state/status"
  for disk in sdxa sdxb sdxc sdxd; do d=/sys/block/$disk/\${disk}1; mkdir $d; echo 1 >$d/partition; echo 2000000 >$d/size; done;;
esac`;
const ZFS = `for last; do :; done
case "$*" in
"list -Hp -d 0"*) ;;
list*" -r "*) grep "^$last[/@\t]" "$state/datasets" || { echo "cannot open '$last': dataset does not exist" >&2; exit 1; };;
list*) cat "$state/datasets";;
*) echo "$*" >>"$state/asked"; [ -e "$state/idle" ] && exit
  if [ $1 = snapshot ]; then printf '%s\\t0\\t9\\t1700000000\\t5\\t0\\t-\\t-\\t-\\n' "$last" >>"$state/datasets"; else sed -i "\\|^$last\t|d" "$state/datasets"; fi;;
esac`;

const dataset = (name, held, mountpoint, origin = '-') => [name, 1, 1, 1600000000, 1, '-', origin, held, mountpoint].join('\t');
const snapshot = (name, used, holds = 0) => [name, used, 5000, 1700000000, 2, holds, '-', '-', '-'].join('\t');

function setUp(t) {
  const machine = new Machine(t);
  for (const name of ['sdxa', 'sdxb', 'sdxc', 'sdxd', 'sdxm']) machine.disk(name);
  machine.disk('sdxl', 'LARGE', { size: 2 ** 22 });
  machine.md('md901', 'other', { sdxm: 'in_sync' }, { level: 'raid1' });
  machine.mkdir('sys/module/zfs');
  for (const [name, script] of Object.entries({ zpool: ZPOOL, zfs: ZFS, udevadm: ':' })) machine.standIn(name, script);
  machine.write({ status: 'no pools available\n', datasets: '', asked: '' });
  const program = machine.program(OPSGATE, ['sys/module']);
  const open = async (config) => {
    const gate = new Gate(t, { toolsets: ['linux', 'storage'], ...config }, { program }), { call } = await gate.client();
    const approved = (asked) => {
      gate.approve(failed(asked, 'APPROVAL_REQUIRED').plan_id);
      return call('plan_apply', { plan_id: asked.plan_id, wait_seconds: 120 });
    };
    return { gate, call, approved };
  };
  return { machine, open, asked: () => fs.readFileSync(machine.at('asked'), 'utf8') };
}

test('a pool is made from blank disks, and never by force', { skip: namespaceMissing() }, async (t) => {
  const { machine, open, asked } = setUp(t), { gate, call, approved } = await open();
  const mountpoint = `${gate.files}/tank`, wish = { name: 'tank', level: 'mirror', drives: ['sdxa', 'sdxb'], mountpoint, mode: 'apply' };
  gate.file('full/.hidden', '');
  for (const [more, code, why] of [
    [{ drives: ['sdxa', 'sdxm'] }, 'PRECONDITION_FAILED', /member of the array/], [{ drives: ['sdxa', 'LARGE'] }, 'PRECONDITION_FAILED', /sizes differ/],
    [{ level: 'raidz2' }, 'PRECONDITION_FAILED', /at least 3 drives/], [{ name: 'mirror1' }, 'PRECONDITION_FAILED', /pool's name/],
    [{ drives: ['sdxa', 'sdxb', 'sdxc'], group_size: 2 }, 'PRECONDITION_FAILED', /whole groups/], [{ mountpoint: `${gate.files}/full` }, 'PRECONDITION_FAILED', /would cover it/],
    [{ strip_size: 64 }, 'UNSUPPORTED', /strip_size/], [{ sparepool: 'x' }, 'UNSUPPORTED', /sparepool/], [{ level: '1' }, 'UNSUPPORTED', /mountpoint/],
  ]) failed(await call('raid_create', { ...wish, ...more }), code, why);
  failed(await (await open({ protected: { paths: [`${mountpoint}/books`] } })).call('raid_create', wish), 'PERMISSION_DENIED', 'protected');
  assert.equal(asked(), '');

  const pair = (number, ...disks) => [`  mirror-${number} ONLINE`, ...disks.map((disk) => `    /dev/${disk}1 ONLINE`)];
  machine.write({ after: status('ONLINE', [...pair(0, 'sdxa', 'sdxb'), ...pair(1, 'sdxc', 'sdxd')], { scan: '' }) });
  const done = succeeded(await approved(await call('raid_create', { ...wish, drives: ['sdxa', 'sdxb', 'sdxc', 'sdxd'], group_size: 2 })));
  assert.deepEqual([done.array.backend, done.array.level, done.mountpoint], ['zfs', 'mirror', mountpoint]);
  assert.equal(asked(), `create -o ashift=12 -m ${mountpoint} tank mirror /dev/sdxa /dev/sdxb mirror /dev/sdxc /dev/sdxd\n`);
});

test('snapshots are listed by the space that they hold, taken and destroyed', { skip: namespaceMissing() }, async (t) => {
  const { machine, open, asked } = setUp(t), { call, approved } = await open();
  machine.write({ datasets: `${[dataset('tank', 0, '/tank'), dataset('tank/books', 900, '/srv/books'), snapshot('tank/books@old', 100), snapshot('tank/books@large', 700),
    snapshot('tank/books@held', 1, 1), snapshot('tank/books@base', 0), dataset('tank/copy', 0, '/tank/copy', 'tank/books@base'), dataset('tank/vm-101-disk-0', 0, '-')].join('\n')}\n` });
  const zfs = (action, args, by = call) => by('zfs_snapshot', { action, ...args });
  const listed = succeeded(await zfs('list'));
  assert.deepEqual([listed.snapshots_bytes, listed.datasets[0], listed.snapshots.map(({ name }) => name)],
    [900, { dataset: 'tank/books', snapshots_bytes: 900 }, ['large', 'old', 'held', 'base']]);
  assert.deepEqual(listed.snapshots[0], { dataset: 'tank/books', name: 'large', created: '2023-11-14T22:13:20Z', used_bytes: 700, referenced_bytes: 5000 });

  const books = { dataset: 'tank/books' }, bad = 'INVALID_ARGUMENT';
  for (const [action, args, code, why] of [['destroy', books, bad, /snapshot's name/], ['destroy', { dataset: 'tank/books@' }, bad, /snapshot's name/],
    ['destroy', { ...books, name: '%' }, bad, /name/], ['destroy', { dataset: 'tank/books@old,large' }, bad, /dataset/], ['destroy', { dataset: '-R', name: 'x' }, bad, /dataset/],
    ['destroy', { ...books, name: 'held' }, 'PRECONDITION_FAILED', /hold/], ['destroy', { ...books, name: 'base' }, 'PRECONDITION_FAILED', /tank\/copy is a clone/],
    ['destroy', { ...books, name: 'none' }, 'NOT_FOUND', /no snapshot/], ['create', { dataset: 'tank/none', name: 'x' }, 'NOT_FOUND', /no dataset/],
    ['create', { dataset: 'tank', name: 'old', recursive: true }, 'PRECONDITION_FAILED', /books@old is there already/],
    ['create', { dataset: 'tank/vm-101-disk-0', name: 'x' }, 'APPROVAL_REQUIRED', undefined]]) failed(await zfs(action, args), code, why);
  for (const list of [{ arrays: ['tank'] }, { arrays: ['tank/books'] }, { pools: ['tank'] }, { paths: ['/srv'] }]) {
    const guarded = await open({ protected: { ...list, reads: 'deny' } });
    failed(await zfs('destroy', { ...books, name: 'old' }, guarded.call), 'PERMISSION_DENIED', 'protected');
    failed(await zfs('create', { dataset: 'tank', name: 'x', recursive: true }, guarded.call), 'PERMISSION_DENIED', 'protected');
    assert.deepEqual(succeeded(await zfs('list', {}, guarded.call)).snapshots, []);
  }
  failed(await zfs('destroy', { ...books, name: 'old' }, (await open({ safe_mode: true })).call), 'PERMISSION_DENIED', 'safe_mode');
  assert.equal(asked(), '');

  const { plan_id } = succeeded(await zfs('create', { ...books, name: 'new' }));
  succeeded(await approved(await call('plan_undo', { plan_id })));
  succeeded(await approved(await zfs('destroy', { dataset: 'tank/books@large' })));
  assert.equal(asked(), 'snapshot tank/books@new\ndestroy tank/books@new\ndestroy tank/books@large\n');
  machine.write({ idle: '' });
  failed(await zfs('create', { ...books, name: 'new' }), 'FAILED', /not there/);
  failed(await approved(await zfs('destroy', { ...books, name: 'old' })), 'FAILED', /still there/);
});
