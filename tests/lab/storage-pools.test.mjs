// A dead drive in md mirrors of partitions and in ZFS pools. The ZFS is zfs-fuse.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, Gate } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing } from './guest.mjs';
import { byId, plug, storageLab } from './storage.mjs';

const BOOTING = 'label: gpt\n,1M,21686148-6449-6E6F-744E-656564454649\n,8M,U\n';
const part = (serial, number) => `${byId(serial)}-part${number}`;

test('dead drives are replaced in mirrors of partitions and in pools', { skip: labMissing() }, async (t) => {
  const { guest, call, read, change, approved } = await storageLab(t, []);
  await plug(guest, ['SMALL'], '32M');
  await plug(guest, ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H'], '128M');
  const partition = (serials, table) => guest.sh(`for d in ${serials.map(byId).join(' ')}; do printf '${table}' | flock $d sfdisk -q $d; done; udevadm settle`);
  const mirror = (name, ...members) => guest.sh(`mdadm --create /dev/md/${name} --run --quiet --assume-clean -l1 -n2 ${members.join(' ')}`);
  const tableOf = (serial) => JSON.parse(guest.sh(`sfdisk --json ${byId(serial)}`)).partitiontable;
  const pull = async (serial) => {
    await guest.monitor(`device_del ${serial}`);
    guest.sh(`while [ -e ${byId(serial)} ]; do sleep 0.3; done; udevadm settle`);
  };
  const members = ({ members: all }) => all.map(({ serial, state }) => `${serial} ${state}`).sort();
  const assertCopy = (original, copy) => {
    const [from, to] = [original, copy].map(tableOf);
    const shape = ({ partitions }) => partitions.map(({ start, size, type, name, bootable }) => [start, size, type, name, bootable]);
    const identifiers = ({ id, partitions }) => [id, ...partitions.map(({ uuid }) => uuid)].filter(Boolean);
    assert.deepEqual([to.label, shape(to)], [from.label, shape(from)]);
    assert.deepEqual(identifiers(to).filter((id) => identifiers(from).includes(id)), []);
  };

  const labCase = cases(t);
  await labCase('GPT: a pulled disk is replaced in both of its mirrors', async () => {
    partition(['A', 'B'], `${BOOTING}size=12M,type=R,name="a, uuid=b"\n,16M,R\n,4M,S\n`);
    mirror('boot', part('A', 3), part('B', 3));
    mirror('system', part('A', 4), part('B', 4));
    await pull('B');
    const wish = { array_id: 'system', old: 'missing' };
    guest.sh(`nvme format --force --lbaf=4 ${byId('H')} && udevadm settle`);
    failed(await call('raid_replace_drive', { ...wish, new: 'SMALL' }), 'PRECONDITION_FAILED', /too small/);
    failed(await call('raid_replace_drive', { ...wish, new: 'H' }), 'PRECONDITION_FAILED', /sectors of 4096 bytes/);
    const asked = await call('raid_replace_drive', { ...wish, new: 'C' });
    assert.match(JSON.stringify(asked), /p5 stays empty.*grub-install \/dev\/nvme\d+n1`/);
    const done = await approved(asked);
    assert.deepEqual(done.arrays?.map((array) => [array.name, array.state, members(array)]),
      ['boot', 'system'].map((name) => [name, ['online'], ['A online', 'C online']]), JSON.stringify(done));
    assert.match(done.bootloader[0], /grub-install/);
    assertCopy('A', 'C');
  });

  await labCase('MBR: a disk that failed in one mirror leaves both, unless it holds a last copy', async () => {
    partition(['D', 'E'], 'label: dos\n1M,12M,fd,*\n13M,40M,5\n14M,16M,fd\n');
    mirror('one', part('D', 1), part('E', 1));
    mirror('two', part('D', 5), part('E', 5));
    guest.sh(`mdadm --manage /dev/md/one --fail ${part('E', 1)}`);
    failed(await call('raid_replace_drive', { array_id: 'two', old: 'D', new: 'F' }), 'PRECONDITION_FAILED', /Replace the failed drive first, in one/);
    const { arrays } = await change('raid_replace_drive', { array_id: 'one', old: 'E', new: 'F' });
    assert.deepEqual(arrays.map(members), [['D online', 'F online'], ['D online', 'F online']]);
    assertCopy('D', 'F');
  });

  await labCase('a pool is listed, its drives are in use, and it can be protected', async (inner) => {
    guest.sh(`mdadm --stop --scan; for d in ${['A', 'C', 'D', 'E', 'F'].map(byId).join(' ')}; do blkdiscard -f $d; blockdev --rereadpt $d; done; udevadm settle`);
    partition(['A', 'C'], `${BOOTING},100M,6A898CC3-1DD2-11B2-99A6-080020736631\n`);
    guest.sh(`systemctl start zfs-fuse && zpool create rpool mirror ${part('A', 3)} ${part('C', 3)} && zpool create tank mirror ${byId('D')} ${byId('E')} &&
      zfs create -o mountpoint=/srv/ledger rpool/ledger && for f in /srv/ledger/x /tank/x; do dd if=/dev/urandom of=$f bs=1M count=3 conv=fsync; done`);
    const [rpool, tank] = (await read('raid_list')).arrays;
    assert.deepEqual([rpool.name, rpool.level, rpool.health, rpool.last_scrub, members(rpool), members(tank)],
      ['rpool', 'mirror', 'OK', null, ['A online', 'C online'], ['D online', 'E online']]);
    assert.ok(rpool.size_bytes > 80 << 20 && rpool.size_bytes <= 100 << 20 && rpool.used_bytes > 0, JSON.stringify(rpool));
    failed(await call('disk_secure_erase', { disk_id: 'A', mode: 'drive_clean', mcp_mode: 'apply', dangerous: true }), 'PRECONDITION_FAILED', /member of the ZFS pool rpool/);
    const guarded = await new Gate(inner, { hosts: { nas: { ...guest.host(), storage: {} } }, protected: { paths: ['/srv/ledger'] } }).client();
    failed(await guarded.call('raid_replace_drive', { host: 'nas', array_id: 'rpool', old: 'C', new: 'F' }), 'PERMISSION_DENIED', /ledger/);
  });

  await labCase('a scrub finds a damaged drive, which is then replaced', { needs: ['a pool is listed'] }, async () => {
    guest.sh(`zpool export tank && dd if=/dev/urandom of=${byId('E')} bs=1M seek=4 count=60 conv=fsync && zpool import -d /dev/disk/by-id tank`);
    const { array } = await read('raid_lifecycle_control', { array_id: 'tank', action: 'start', process: 'check', wait_seconds: 280 });
    assert.deepEqual([array.scan.kind, array.scan.state, array.scan.errors], ['scrub', 'finished', 0]);
    assert.ok(Math.abs(Date.parse(array.last_scrub) - Date.now()) < 600_000, array.last_scrub);
    assert.deepEqual(array.members.filter(({ errors }) => errors.checksum).map(({ serial }) => serial), ['E']);
    const finding = (await read('health_run_check', { profile: 'quick' })).checks.find(({ check_id }) => check_id === 'raid_integrity_tank');
    assert.equal(finding.status, 'WARN');
    assert.match(finding.evidence, /serial E.* checksum errors/);
    const done = await change('raid_replace_drive', { array_id: 'tank', old: 'E', new: 'F' });
    assert.deepEqual([done.array.health, members(done.array)], ['OK', ['D online', 'F online']]);
  });

  await labCase('a pool laid out as Proxmox does it gets a partitioned disk', { needs: ['a pool is listed'] }, async () => {
    guest.write('/etc/kernel/proxmox-boot-uuids', 'AAAA-BBBB\n');
    const checksum = guest.sh('sha256sum /srv/ledger/x');
    guest.sh('zpool export rpool');
    await pull('C');
    guest.sh('zpool import -d /dev/disk/by-id rpool');
    failed(await call('raid_replace_drive', { array_id: 'rpool', old: 'A', new: 'G' }), 'PRECONDITION_FAILED', /Replace the failed drive first/);
    const done = await change('raid_replace_drive', { array_id: 'rpool', old: 'missing', new: 'G' });
    assert.deepEqual([done.array.state, members(done.array)], [['online'], ['A online', 'G online']]);
    assert.match(done.bootloader[0], /proxmox-boot-tool format \/dev\/nvme\d+n1p2/);
    assert.match(guest.sh('zpool status rpool'), /by-id\/nvme-QEMU_NVMe_Ctrl_G(_1)?-part3 +ONLINE/);
    assertCopy('A', 'G');
    assert.equal(guest.sh('sha256sum /srv/ledger/x'), checksum);
  });

  await labCase('a new pool gets lasting names, and its snapshots are taken, listed and destroyed', async () => {
    await plug(guest, ['X', 'Y', 'Z'], '128M');
    guest.sh('systemctl start zfs-fuse');
    const { array } = await change('raid_create', { name: 'vault', level: 'raidz', drives: ['X', 'Y', 'Z'], mountpoint: '/srv/vault', mode: 'apply' });
    assert.deepEqual([array.level, array.health, members(array)], ['raidz1', 'OK', ['X online', 'Y online', 'Z online']]);
    assert.equal(guest.sh('zpool status vault').match(/by-id\/nvme-QEMU_NVMe_Ctrl_[XYZ]/g).length, 3);
    failed(await call('raid_create', { name: 'again', level: 'mirror', drives: ['X', 'Y'] }), 'PRECONDITION_FAILED', /member of the ZFS pool vault/);

    guest.sh('zfs create vault/home && dd if=/dev/urandom of=/srv/vault/home/x bs=1M count=2 conv=fsync');
    await read('zfs_snapshot', { action: 'create', dataset: 'vault', name: 'monday', recursive: true });
    guest.sh('rm /srv/vault/home/x && zfs snapshot vault/home@tuesday && zfs hold keep vault/home@tuesday');
    const { snapshots: [largest], total } = await read('zfs_snapshot', { action: 'list', dataset: 'vault' });
    assert.deepEqual([total, largest.dataset, largest.name, Math.round(largest.used_bytes / 2 ** 20)], [3, 'vault/home', 'monday', 2]);
    assert.ok(Math.abs(Date.parse(largest.created) - Date.now()) < 600_000, largest.created);
    failed(await call('zfs_snapshot', { action: 'destroy', dataset: 'vault/home@tuesday' }), 'PRECONDITION_FAILED', /hold/);
    await change('zfs_snapshot', { action: 'destroy', dataset: 'vault', name: 'monday', recursive: true });
    assert.equal(guest.sh('zfs list -H -o name -t snapshot -r vault').trim(), 'vault/home@tuesday');
  });

  await labCase('a new pool can be a mirror', LONG, async () => {
    await plug(guest, ['V', 'W'], '128M');
    guest.sh('systemctl start zfs-fuse');
    const { array, mountpoint } = await change('raid_create', { name: 'pair', level: 'mirror', drives: ['V', 'W'], mode: 'apply' });
    assert.deepEqual([array.level, members(array), mountpoint], ['mirror', ['V online', 'W online'], '/pair']);
  });
});
