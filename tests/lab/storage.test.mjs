// From blank disks to a served NFS share, through a disk failure and a reboot, and back to blank disks.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, succeeded } from '../support/gate.mjs';
import { until } from '../support/wait.mjs';
import { cases } from './cases.mjs';
import { labMissing } from './guest.mjs';
import { byId, storageLab } from './storage.mjs';

const SHARE = '/srv/data/team #1';
const NEIGHBOUR = '# Kept by hand\n/srv/other   10.0.2.99(ro,no_subtree_check)  # do not touch\n';

test('blank disks become a share that survives a failed disk and a reboot', { skip: labMissing() }, async (t) => {
  const { guest, client, call, read, change, approved, undo, jobEnd } = await storageLab(t, ['LAB0', 'LAB1', 'LAB2', 'LAB3']);
  const array = async () => (await read('raid_list')).arrays.find(({ name }) => name === 'data');
  const raidAlerts = async () => succeeded(await client.call('health_get_alerts')).alerts.filter(({ check_id }) => check_id.startsWith('raid_'));
  const mountClient = () => guest.sh(`mkdir -p /mnt/client && mount -t nfs -o vers=4.2,soft '10.0.2.15:${SHARE}' /mnt/client`);
  const remove = { array_id: 'data', dangerous: true, mode: 'apply' };
  let checksum;

  const labCase = cases(t);
  await labCase('a RAID 5 is made and initialised', async () => {
    const blank = (await read('disk_list', { only_unassigned: true })).disks;
    assert.deepEqual(blank.map(({ serial }) => serial).sort(), ['LAB0', 'LAB1', 'LAB2', 'LAB3', 'LABSATA']);
    const design = { name: 'data', level: '5', strip_size: 64, drives: ['LAB0', byId('LAB1'), blank.find(({ serial }) => serial === 'LAB2').path] };
    const { plan } = await read('raid_create', design);
    assert.deepEqual(plan.changes[0].after.disks.map(({ serial, size_bytes }) => [serial, size_bytes]), [0, 1, 2].map((n) => [`LAB${n}`, 256 << 20]));
    assert.doesNotMatch(guest.sh('cat /proc/mdstat'), /^md/m);
    const made = await change('raid_create', { ...design, mode: 'apply' });
    assert.equal(made.array.degraded, false);
    await read('raid_lifecycle_control', { array_id: 'data', action: 'start', process: 'init', wait_seconds: 280 });
    assert.deepEqual((await array()).state, ['online']);
    failed(await call('raid_create', { ...design, drives: ['LAB3'] }), 'CONFLICT');
  });

  await labCase('it gets an aligned filesystem and a share', { needs: ['a RAID 5'] }, async () => {
    const { uuid } = await change('filesystem_create', { array_id: 'data', mountpoint: '/srv/data' });
    assert.match(guest.sh('xfs_info /srv/data'), /sunit=16 +swidth=32 blks/);
    assert.match(guest.sh('cat /etc/fstab'), new RegExp(`^UUID=${uuid} /srv/data xfs .*prjquota`, 'm'));
    failed(await call('raid_delete', remove), 'PRECONDITION_FAILED', /mounted at \/srv\/data/);
    guest.sh(`mkdir -m 777 '${SHARE}' /srv/other`);
    guest.write('/etc/exports', NEIGHBOUR);
    await change('share_create', { path: SHARE, clients: [{ host: '10.0.2.0/24', options: ['rw'] }], mode: 'apply' });
    assert.equal(guest.sh('cat /etc/exports'), `${NEIGHBOUR}/srv/data/team\\040\\0431 10.0.2.0/24(rw,sync,no_subtree_check)\n`);
  });

  await labCase('a client writes, and hits its quota', { needs: ['it gets an aligned'] }, async () => {
    const quota = await read('share_set_quota', { share_id: SHARE, soft_limit_gb: 0.015625, hard_limit_gb: 0.015625, wait_seconds: 280 });
    assert.equal(quota.hard_limit_kib, 16384);
    mountClient();
    guest.sh('dd if=/dev/urandom of=/mnt/client/payload bs=1M count=6 conv=fsync');
    checksum = guest.sh('sha256sum </mnt/client/payload');
    assert.throws(() => guest.sh('dd if=/dev/zero of=/mnt/client/more bs=1M count=14 conv=fsync'), /No space left|quota exceeded/);
    guest.sh('rm /mnt/client/more');
    for (const [type, id, flag] of [['user', 'ops', '-u'], ['group', 4242, '-g']]) {
      const set = await read('share_set_quota', { share_id: SHARE, type, id, soft_limit_gb: 1, hard_limit_gb: 2, wait_seconds: 280 });
      const report = () => guest.sh(`xfs_quota -x -c 'report ${flag} -b -n -N' /srv/data`);
      assert.match(report(), new RegExp(`^#${set.id} +0 +1048576 +2097152 `, 'm'));
      await undo(set);
      assert.doesNotMatch(report(), /1048576/);
    }
  });

  await labCase('what is in use cannot be removed', { needs: ['a client writes'] }, async () => {
    const { sessions } = await read('share_get_active_sessions', { share_id: SHARE });
    assert.deepEqual(sessions.map(({ client_ip, nfs_version }) => [client_ip, nfs_version]), [['10.0.2.15', '4.2']]);
    failed(await call('share_delete', { share_id: SHARE, mode: 'apply' }), 'PRECONDITION_FAILED', /10\.0\.2\.15.*dangerous/);
    failed(await call('raid_delete', remove), 'PRECONDITION_FAILED', /NFS export \/srv\/data\/team #1/);
    failed(await call('raid_unload', { array_id: 'data' }), 'PRECONDITION_FAILED', /mounted/);
    failed(await call('filesystem_unmount', { mountpoint: '/srv/data' }), 'PRECONDITION_FAILED', /NFS export/);
    failed(await call('disk_secure_erase', { disk_id: '/dev/vda', dangerous: true, mcp_mode: 'apply' }), 'PRECONDITION_FAILED', /mounted at \/\./);
    failed(await call('disk_secure_erase', { disk_id: 'LAB1', mode: 'nvme_format', dangerous: true, mcp_mode: 'apply' }), 'PRECONDITION_FAILED', /member of the array data/);
  });

  await labCase('an edit that does not go live is put back, and one that does can be undone', { needs: ['it gets an aligned'] }, async () => {
    const before = guest.sh('cat /etc/exports');
    const update = (clients) => call('share_update_policy', { share_id: SHARE, clients, mode: 'apply' });
    failed(await approved(await update([{ host: 'nowhere.invalid', options: ['rw'] }])), 'FAILED', /put back/);
    assert.equal(guest.sh('cat /etc/exports'), before);
    const updated = succeeded(await approved(await update([{ host: 'lab', options: ['ro'] }])));
    assert.match(guest.sh('exportfs -s'), /team\S+ +lab\.test\(.*,ro,/);
    await undo(updated);
    assert.equal(guest.sh('cat /etc/exports'), before);
  });

  await labCase('a failed disk raises one alert, which clears after the rebuild', { needs: ['a client writes'] }, async () => {
    guest.sh(`mdadm --manage /dev/md/data --fail ${byId('LAB1')}`);
    for (const profile of ['quick', 'standard']) {
      const finding = (await read('health_run_check', { profile })).checks.find(({ check_id }) => check_id === 'raid_integrity_data');
      assert.equal(finding.status, 'WARN');
      assert.match(finding.evidence, /serial LAB1.* is faulty/);
    }
    assert.deepEqual((await raidAlerts()).map(({ check_id }) => check_id), ['raid_integrity_data']);
    failed(await call('raid_replace_drive', { array_id: 'data', old: 'LAB0', new: 'LAB3' }), 'PRECONDITION_FAILED', /failed drive first/);

    const slowed = await change('raid_modify_performance', { array_id: 'data', sync_speed_min: 200, sync_speed_max: 200, mode: 'apply' });
    const { job_id } = succeeded(await approved(await call('raid_replace_drive', { array_id: 'data', old: 'LAB1', new: 'LAB3' }), 0));
    await until('the rebuild shows progress', async () => (await client.call('job_get', { job_id, wait_seconds: 1 })).progress_pct >= 0, 120_000);
    failed(await call('raid_lifecycle_control', { array_id: 'data', action: 'start', process: 'recon' }), 'CONFLICT', /raid_replace_drive/);
    await undo(slowed);
    const job = await jobEnd(job_id);
    assert.equal(job.state, 'success', JSON.stringify(job));
    assert.deepEqual((await array()).members.map(({ serial, state }) => `${serial} ${state}`).sort(), ['LAB0 online', 'LAB2 online', 'LAB3 online']);
    assert.equal(guest.sh('echo 3 >/proc/sys/vm/drop_caches; sha256sum </mnt/client/payload'), checksum);
    await read('health_run_check', { profile: 'quick' });
    assert.deepEqual(await raidAlerts(), []);
  });

  await labCase('the array and the share survive a reboot', { needs: ['a client writes'] }, async () => {
    const boot = guest.sh('cat /proc/sys/kernel/random/boot_id');
    guest.sh('umount /mnt/client; systemd-run --on-active=1 --timer-property=AccuracySec=100ms systemctl reboot');
    guest.hangUp();
    await until('the guest goes down', () => !guest.letsNewLoginIn(), 120_000);
    await until('the guest is back', () => guest.letsNewLoginIn(), 400_000);
    assert.notEqual(guest.sh('systemctl is-system-running --wait >/dev/null; cat /proc/sys/kernel/random/boot_id'), boot);
    assert.deepEqual((await array()).state, ['online']);
    assert.equal((await read('share_list')).shares.find(({ path }) => path === SHARE).active, true);
    // Without this, the server waits 90 s for the clients of its last life.
    guest.sh('echo Y >/proc/fs/nfsd/v4_end_grace || :');
    mountClient();
    assert.equal(guest.sh('sha256sum </mnt/client/payload'), checksum);
    guest.sh('umount /mnt/client');
  });

  await labCase('it is taken apart in order', { needs: ['a failed disk raises', 'the array and the share'] }, async () => {
    await change('share_delete', { share_id: SHARE, dangerous: true, mode: 'apply' });
    assert.equal(guest.sh('cat /etc/exports'), NEIGHBOUR);
    await undo(await change('filesystem_unmount', { mountpoint: '/srv/data' }));
    assert.equal(guest.sh(`sha256sum <'${SHARE}/payload'`), checksum);
    await change('filesystem_unmount', { mountpoint: '/srv/data' });
    failed(await call('raid_delete', { ...remove, dangerous: false }), 'PRECONDITION_FAILED', /dangerous/);
    await change('raid_delete', remove);
    assert.doesNotMatch(guest.sh('cat /proc/mdstat /etc/fstab /etc/mdadm/mdadm.conf'), /^(md|ARRAY|UUID)/m);
    const roles = Object.fromEntries((await read('disk_list')).disks.map(({ serial, role }) => [serial, role]));
    assert.deepEqual([roles.LAB0, roles.LAB1, roles.LAB2, roles.LAB3], ['unassigned', 'has_data', 'unassigned', 'unassigned']);
  });
});
