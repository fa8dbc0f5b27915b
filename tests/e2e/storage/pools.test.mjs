// What the lab's zfs-fuse cannot show: the texts of OpenZFS, and Ceph. Stand-ins print samples written after their sources.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Machine, namespaceMissing } from '../../fakes/machine.mjs';
import { SCRUBBED, status, ZPOOL } from '../../fakes/zpool.mjs';
import { failed, Gate, OPSGATE, succeeded } from '../../support/gate.mjs';

const mirror = (...drives) => ['  mirror-0 ONLINE', ...drives.map((drive) => `    ${drive}`)];
const WHOLE = mirror('/dev/sdxa1 ONLINE', '/dev/sdxb1 ONLINE');
const LOST = mirror('/dev/sdxa1 ONLINE', '9911 UNAVAIL 0 0 0  was /dev/sdxn');

test('pools and Ceph', { skip: namespaceMissing() }, async (t) => {
  const machine = new Machine(t);
  for (const name of ['sdxa', 'sdxb', 'sdxc', 'sdxd', 'sdxn', 'sdxp', 'zd0']) machine.disk(name);
  for (const disk of ['sdxa', 'sdxb', 'sdxc', 'sdxd']) {
    machine.partition(disk, `${disk}1`);
    machine.block(`${disk}9`, { partition: 9, size: 16384 }, `sys/block/${disk}/${disk}9`);
  }
  for (const number of [1, 2]) machine.partition('sdxp', `sdxp${number}`);
  for (const folder of ['sys/module/zfs', 'sys/firmware/efi', 'var/lib']) machine.mkdir(folder);
  machine.standIn('zpool', ZPOOL);
  machine.standIn('zfs', 'cat "$state/datasets"');
  machine.standIn('ceph', 'cat "$state/ceph"');
  machine.standIn('udevadm', ':');
  machine.write({ list: 'tank\t77\t1000000\t850000\n', datasets: 'tank\t/tank\ntank/vm-1\t-\ntank/books\t/srv/books\n' });
  const program = machine.program(OPSGATE, ['sys/module', 'sys/firmware', 'var/lib']);
  const open = (config) => new Gate(t, { toolsets: ['linux', 'storage'], ...config }, { program });
  const gate = open();
  const client = await gate.client();
  const show = (...args) => machine.write({ status: status(...args) });
  const pool = async (...args) => {
    show(...args);
    return succeeded(await client.call('raid_list')).arrays[0];
  };
  const checks = async (prefix, profile = 'quick') => Object.fromEntries(succeeded(await client.call('health_run_check', { profile })).checks
    .filter(({ check_id }) => prefix.test(check_id)).map(({ check_id, status: verdict }) => [check_id, verdict]));
  const replace = (old, by = client) => by.call('raid_replace_drive', { array_id: 'tank', old, new: 'sdxn' });

  await t.test('each form of the scan line is read', async () => {
    const since = 'since Sun Mar  8 00:24:01 2020';
    for (const [scan, ...expected] of [
      [SCRUBBED, 'scrub', 'finished', undefined, '2020-03-08T00:34:03Z'],
      ['scrub repaired 0B in 1 days 02:00:00 with 0 errors on Wed Mar 11 18:33:28 2020', 'scrub', 'finished', undefined, '2020-03-11T18:33:28Z'],
      ['', undefined, 'none', undefined, null],
      [`scrub in progress ${since}\n\t2T / 4T scanned at 1G/s, 1T / 4T issued at 500M/s\n\t0B repaired, 25.10% done, 01:44:00 to go`, 'scrub', 'running', 25, null],
      [`scrub paused ${since}\n\tscrub started on Sat Mar  7 00:00:01 2020\n\t0B repaired, 3.00% done`, 'scrub', 'paused', undefined, null],
      ['scrub canceled on Sun Mar  8 00:34:03 2020', 'scrub', 'cancelled', undefined, null],
      [`resilver in progress ${since}\n\t6T scanned at 644M/s, 4T issued at 444M/s, 6T total\n\t123G resilvered, 66.46% done, no estimated completion time`, 'resilver', 'running', 66, null],
      ['resilvered 3.68T in 08:17:47 with 0 errors on Wed Jun 18 07:56:59 2025', 'resilver', 'finished', undefined, null],
      [`${SCRUBBED}\n  scan: resilver (mirror-0) in progress ${since}\n\t1G resilvered, 9.50% done`, 'resilver', 'running', 9, null],
      [`error scrub in progress ${since}\n\t12.00% done, issued I/O for 3 error blocks`, 'error scrub', 'running', 12, null],
      ['scrubbed 3 error blocks in 0 days 00:00:01 on Sun Mar  8 00:34:03 2020', 'error scrub', 'finished', undefined, null],
      [`thorough ${SCRUBBED}`, 'scrub', 'finished', undefined, '2020-03-08T00:34:03Z'],
      ['something new', undefined, 'unknown', undefined, null],
    ]) {
      const found = await pool('ONLINE', WHOLE, { scan });
      assert.deepEqual([found.scan.kind, found.scan.state, found.progress_pct, found.last_scrub], expected, scan);
    }
  });

  await t.test('the tree is read with its spares, logs and errors', async () => {
    const found = await pool('DEGRADED', ['  raidz2-0 DEGRADED', '    /dev/sdxa1 ONLINE 1 2 1.5K', '    spare-1 DEGRADED',
      '      /dev/sdxb1 FAULTED 0 9 0  too many errors', '      /dev/sdxc1 ONLINE', '    replacing-2 DEGRADED', '      55 UNAVAIL 0 0 0  was /dev/sdxq1/old',
      '      /dev/sdxd1 ONLINE 0 0 0  (awaiting resilver)', '    /var/a file ONLINE', 'logs\t', '  /dev/sdxp1 ONLINE', 'cache', '  /dev/sdxp2 ONLINE',
      'spares', '  /dev/sdxc1 INUSE     currently in use', '  /dev/sdxn AVAIL   '], { errors: "2 data errors, use '-v' for a list" });
    assert.deepEqual(found.members.map(({ name, slot, state, use }) => [name, slot, state, use]), [
      ['/dev/sdxa1', 0, 'online', undefined], ['/dev/sdxb1', 1, 'faulty', undefined], ['/dev/sdxc1', 1, 'online', undefined],
      ['/dev/sdxq1/old', 2, 'unavail', undefined], ['/dev/sdxd1', 2, 'rebuilding', undefined], ['/var/a file', 3, 'online', undefined],
      ['/dev/sdxp1', 4, 'online', 'logs'], ['/dev/sdxp2', 5, 'online', 'cache'], ['/dev/sdxn', 7, 'spare', 'spares']]);
    assert.deepEqual([found.level, found.health, found.used_pct, found.members[0].errors], ['raidz2', 'CRIT', 85, { read: 1, write: 2, checksum: 1536 }]);
    const { disks } = succeeded(await client.call('disk_list'));
    assert.deepEqual(disks.map(({ role, raid_name }) => `${role} ${raid_name}`), Array(6).fill('raid_member tank'));
    assert.deepEqual((await pool('SUSPENDED', WHOLE)).state, ['offline']);
    assert.deepEqual((await pool('ONLINE', mirror('/dev/sdxa1 ONLINE', '/dev/sdxq1 ONLINE'))).state, ['online', 'degraded']);
    assert.equal((await pool('ONLINE', ['    /dev/sdxa1 ONLINE'])).members[0].vdev, 'unknown');
    assert.equal((await pool('NOVEL', WHOLE)).health, 'UNKNOWN');
  });

  await t.test('a drive that is repaired in place is not missing, and a hot spare that is being filled is', async () => {
    const marked = (name) => `/dev/${name} ONLINE 0 0 0  (resilvering)`, scan = 'resilver in progress since Sun Mar  8 00:24:01 2020';
    const raidz = (...rows) => pool('DEGRADED', ['  raidz2-0 DEGRADED', ...[...['sdxa1', 'sdxb1', 'sdxc1'].map(marked), ...rows].map((row) => `    ${row}`)], { scan });
    const spared = await raidz('spare-3 DEGRADED', '  9911 UNAVAIL 0 0 0  was /dev/sdxq1', `  ${marked('sdxd1')}`);
    assert.deepEqual(spared.members.map(({ state }) => state), ['resilvering', 'resilvering', 'resilvering', 'unavail', 'rebuilding']);
    await raidz('9911 UNAVAIL 0 0 0  was /dev/sdxq1');
    const { checks: all } = succeeded(await client.call('health_run_check', { profile: 'quick' }));
    assert.match(JSON.stringify(all.find(({ check_id }) => check_id === 'raid_integrity_tank')), /1 of 4/);
    succeeded(await client.call('raid_replace_drive', { array_id: 'tank', old: 'missing', new: 'sdxn', dry_run: true }));
  });

  await t.test('health judges state, space and the last scrub, and says when it could not look', async () => {
    show('ONLINE', WHOLE);
    assert.deepEqual(await checks(/tank|^zfs|^ceph/, 'standard'), { raid_integrity_tank: 'OK', pool_capacity_tank: 'WARN', pool_scrub_tank: 'WARN' });
    fs.rmSync(machine.at('status'));
    assert.deepEqual(await checks(/tank|^zfs/), { zfs_pools: 'UNKNOWN' });
    assert.match(succeeded(await client.call('raid_list')).message, /ZFS pools could not be read/);
    assert.equal(succeeded(await client.call('disk_list', { only_unassigned: true })).total, 0);
  });

  await t.test('the other raid tools refuse a pool', async () => {
    show('ONLINE', WHOLE);
    for (const [tool, args] of [['raid_unload'], ['raid_delete', { dangerous: true }], ['raid_modify_performance', { sync_speed_max: 1000 }],
      ['raid_restore', { source: 'drives' }], ['filesystem_create', { mountpoint: '/srv/x' }], ['raid_lifecycle_control', { action: 'stop', process: 'recon' }]]) {
      failed(await client.call(tool, { array_id: 'tank', ...args }), 'UNSUPPORTED', /is a ZFS pool/);
    }
  });

  await t.test('a pool is protected by its name, its datasets and their mount points', async () => {
    show('ONLINE', WHOLE);
    for (const list of [{ arrays: ['tank'] }, { arrays: ['tank/vm-*'] }, { paths: ['/srv'] }, { pools: ['tank'] }]) {
      const guarded = await open({ protected: list }).client();
      failed(await replace('SN-sdxb', guarded), 'PERMISSION_DENIED');
      failed(await guarded.call('raid_lifecycle_control', { array_id: 'tank', action: 'start', process: 'check' }), 'PERMISSION_DENIED');
      failed(await guarded.call('disk_secure_erase', { disk_id: 'zd0', dangerous: true }), 'PERMISSION_DENIED');
    }
    const unrelated = await open({ protected: { arrays: ['other'] } }).client();
    failed(await replace('SN-sdxb', unrelated), 'APPROVAL_REQUIRED');
    fs.rmSync(machine.at('datasets'));
    failed(await replace('SN-sdxb', unrelated), 'PRECONDITION_FAILED', /zfs list fails/);
  });

  await t.test('a lost drive is replaced by its id, though the new one has taken its name; the last copy stays', async () => {
    show('DEGRADED', LOST);
    machine.write({ ids: status('DEGRADED', mirror('1100 ONLINE', '9911 UNAVAIL 0 0 0')), after: status('ONLINE', mirror('/dev/sdxa1 ONLINE', '/dev/sdxn ONLINE')) });
    failed(await replace('SN-sdxa'), 'PRECONDITION_FAILED', /Replace the failed drive first/);
    const { plan_id } = failed(await replace('missing'), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    assert.equal(succeeded(await client.call('plan_apply', { plan_id, wait_seconds: 60 })).array.health, 'OK');
    assert.equal(fs.readFileSync(machine.at('asked'), 'utf8'), 'replace tank 9911 /dev/sdxn\n');
  });

  await t.test('on an EFI host the plan says what the new system partition needs', async () => {
    machine.standIn('sfdisk', `printf '%s\\n' 'label: gpt' '/dev/sdxp1 : start= 2048, size= 2048, type=C12A7328-F81F-11D2-BA4B-00A0C93EC93B' \\
      '/dev/sdxp2 : start= 4096, size= 1048576, type=6A898CC3-1DD2-11B2-99A6-080020736631'`);
    show('DEGRADED', mirror('/dev/sdxp2 ONLINE', '9911 UNAVAIL 0 0 0  was /dev/sdxq2'));
    assert.match(JSON.stringify(failed(await replace('missing'), 'APPROVAL_REQUIRED')), /mkfs.vfat -F 32 \/dev\/sdxn1.*efibootmgr --create --disk \/dev\/sdxn --part 1/);
  });

  await t.test('disk_list gives SMART health only when asked, and never calls an unread disk healthy', async () => {
    assert.equal(succeeded(await client.call('disk_list')).disks[0].health, undefined);
    assert.equal(succeeded(await client.call('disk_list', { health: true })).disks[0].health.status, 'UNKNOWN');
  });

  await t.test('Ceph', async () => {
    const check = (severity, muted = false) => ({ severity, summary: { message: '1 osds down', count: 1 }, detail: [{ message: 'osd.3 is down' }], muted });
    machine.mkdir('var/lib/ceph/osd/ceph-3');
    for (const [answer, expected] of [
      [{ status: 'HEALTH_OK', checks: { OSD_DOWN: check('HEALTH_WARN', true) }, mutes: [{ code: 'OSD_DOWN' }] }, { ceph_health: 'OK' }],
      [{ status: 'HEALTH_ERR', checks: { OSD_DOWN: check('HEALTH_WARN'), PG_DAMAGED: check('HEALTH_ERR') } }, { ceph_OSD_DOWN: 'WARN', ceph_PG_DAMAGED: 'CRIT' }],
      [{ status: 'HEALTH_WARN' }, { ceph_health: 'WARN' }],
      [{ checks: {} }, { ceph_health: 'UNKNOWN' }],
    ]) {
      machine.write({ ceph: `\n${JSON.stringify(answer)}\n` });
      assert.deepEqual(await checks(/^ceph/), expected);
    }
    fs.rmSync(machine.at('ceph'));
    assert.deepEqual(await checks(/^ceph/), { ceph_health: 'UNKNOWN' });
  });
});

const SFDISK = `if [ "$1" = --dump ]; then sed "s|DISK|$2|" "$state/table"; exit; fi
cat >"$state/written"
for n in 1 5; do d=/sys/block/sdxn/sdxn$n; mkdir $d; echo $n >$d/partition; echo 1048576 >$d/size; done`;
const MDADM = `echo "$*" >>"$state/asked"; md=/sys/block/\${2#/dev/}/md; member=$md/dev-\${4#/dev/}
case $3 in
--add) mkdir $member; echo in_sync >$member/state; echo 1 >$member/slot; echo 0 >$md/degraded;;
--replace) echo faulty >$member/state;;
--remove) rm -r $member;;
esac`;

test('a disk leaves every md mirror that it served', { skip: namespaceMissing() }, async (t) => {
  const machine = new Machine(t);
  for (const name of ['sdxa', 'sdxb', 'sdxn']) machine.disk(name, name.toUpperCase(), { size: 2 ** 22 });
  machine.disk('sdxs', 'SMALL');
  machine.disk('sdxk', 'WIDE', { size: 2 ** 22, 'queue/logical_block_size': 4096 });
  for (const name of ['sdxa1', 'sdxa5', 'sdxb1', 'sdxb5']) machine.partition(name.slice(0, -1), name);
  machine.md('md901', 'one', { sdxa1: 'in_sync', sdxb1: 'faulty' }, { level: 'raid1', degraded: 1, component_size: 500000 });
  machine.md('md902', 'two', { sdxa5: 'in_sync', sdxb5: 'in_sync' }, { level: 'raid1', component_size: 500000 });
  const rows = ['1 : start= 2048, size= 1048576, type=fd, bootable', '2 : start= 1050624, size= 1050624, type=5', '5 : start= 1052672, size= 1048576, type=fd'];
  machine.write({ table: `label: dos\nlabel-id: 0x1234\ndevice: DISK\n\n${rows.map((row) => `DISK${row}\n`).join('')}` });
  for (const [name, script] of Object.entries({ sfdisk: SFDISK, mdadm: MDADM, flock: 'shift 3; exec "$@"', udevadm: ':' })) machine.standIn(name, script);
  machine.mkdir('sys/firmware');
  const gate = new Gate(t, { toolsets: ['linux', 'storage'] }, { program: machine.program(OPSGATE, ['sys/firmware']) });
  const client = await gate.client();
  const replace = (array_id, old, drive) => client.call('raid_replace_drive', { array_id, old, new: drive });

  failed(await replace('md902', 'SDXA', 'SDXN'), 'PRECONDITION_FAILED', /Replace the failed drive first, in md901/);
  failed(await replace('md901', 'SDXB', 'SMALL'), 'PRECONDITION_FAILED', /too small/);
  failed(await replace('md901', 'SDXB', 'WIDE'), 'PRECONDITION_FAILED', /sectors of 4096 bytes/);
  const { plan_id } = failed(await replace('md901', 'SDXB', 'SDXN'), 'APPROVAL_REQUIRED');
  gate.approve(plan_id);
  const done = succeeded(await client.call('plan_apply', { plan_id, wait_seconds: 120 }));
  assert.deepEqual(done.arrays.map(({ members }) => members.map(({ path }) => path)), [['/dev/sdxa1', '/dev/sdxn1'], ['/dev/sdxa5', '/dev/sdxn5']]);
  assert.match(done.bootloader[0], /grub-install \/dev\/sdxn`/);
  assert.equal(fs.readFileSync(machine.at('written'), 'utf8'), `label: dos\n${rows.map((row) => `part${row}\n`).join('')}`);
  assert.match(fs.readFileSync(machine.at('asked'), 'utf8'), /md902 --replace \/dev\/sdxb5 --with \/dev\/sdxn5/);
});
