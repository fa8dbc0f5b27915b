// Real disks: SMART, self-tests, erasing, what counts as in use, and the life of a mirror.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, succeeded } from '../support/gate.mjs';
import { until } from '../support/wait.mjs';
import { cases } from './cases.mjs';
import { labMissing } from './guest.mjs';
import { byId, plug, storageLab } from './storage.mjs';

test('disks and mirrors', { skip: labMissing() }, async (t) => {
  const { guest, configure, gate, client, call, read, change, approved, undo, jobEnd } = await storageLab(t, ['LAB0', 'LAB1', 'LAB2']);
  const erase = (disk_id, mode = 'drive_clean') => ({ disk_id, mode, dangerous: true, mcp_mode: 'apply' });
  const refusal = async (disk, pattern) => failed(await call('disk_secure_erase', erase(disk)), 'PRECONDITION_FAILED', pattern);
  const pull = async (serial) => {
    await guest.monitor(`device_del ${serial}`);
    guest.sh(`while [ -e ${byId(serial)} ]; do sleep 0.3; done; udevadm settle`);
  };

  const labCase = cases(t);
  await labCase('SMART and self-tests come from the drives', async () => {
    const nvme = await read('disk_get_smart', { disk_id: 'LAB0' });
    assert.deepEqual([nvme.status, nvme.health.critical_warning, nvme.health.temperature_celsius], ['OK', 0, 50]);
    await guest.monitor('qom-set /machine/peripheral/LAB2 smart_critical_warning 4');
    const { checks } = await read('health_run_check');
    assert.match(checks.find(({ name }) => name.includes('LAB2')).actual, /reliability is degraded/);
    await guest.monitor('qom-set /machine/peripheral/LAB2 smart_critical_warning 0');
    const sata = await read('disk_get_smart', { disk_id: '/dev/sda' });
    assert.deepEqual([sata.source, sata.status, sata.health.passed], ['smartctl', 'OK', true]);
    failed(await call('disk_get_smart', { disk_id: '/dev/vda' }), 'UNSUPPORTED');
    failed(await call('disk_run_selftest', { disk_id: 'LAB0' }), 'UNSUPPORTED', /no self-test/);
    assert.equal((await read('disk_run_selftest', { disk_id: 'LABSATA', wait_seconds: 280 })).verdict, 'passed');
    assert.match(guest.sh('smartctl -l selftest /dev/sda || :'), /# 1 +Short offline +Completed without error/);
    failed(await call('disk_set_led', { disk_id: 'LAB0', state: 'identify_on' }), 'UNSUPPORTED', /no LED/);
  });

  await labCase('a disk is in use through LVM, swap, an external log, fstab and another namespace', async () => {
    for (const serial of ['LAB0', 'LAB1']) guest.sh(`printf canary | dd of=${byId(serial)} bs=1M seek=100 conv=fsync; udevadm settle`);
    guest.sh(`echo ,,L | sfdisk -q ${byId('LAB0')}; udevadm settle; vgcreate -q vg ${byId('LAB0')}-part1; lvcreate -q -L 16M -n swap vg;
      mkswap /dev/vg/swap; swapon /dev/vg/swap; mkfs.xfs -q -l logdev=${byId('LAB1')},size=64m /dev/sda; mount -o logdev=${byId('LAB1')} /dev/sda /mnt`);
    await refusal('LAB0', /held by \/dev\/dm-0 \(LVM\).*dm-0 is in use as swap/);
    await refusal('LAB1', /external log of \/mnt/);
    guest.sh(`umount /mnt; swapoff /dev/vg/swap; vgchange -q -an vg; mkfs.ext4 -q -L keep ${byId('LAB2')};
      systemd-run -q --unit hidden unshare --mount sh -c 'mount ${byId('LAB2')} /mnt && touch /run/hidden && exec sleep 1d';
      until [ -e /run/hidden ]; do sleep 0.2; done`);
    await refusal('LAB2', /claimed by the kernel/);
    guest.sh(`systemctl stop hidden; systemd-run -q --unit writer sh -c 'exec 3<>${byId('LAB2')} && touch /run/writer && exec sleep 1d';
      until [ -e /run/writer ]; do sleep 0.2; done`);
    await refusal('LAB2', /open for writing in process/);
    guest.sh('systemctl stop writer; echo "LABEL=keep /keep ext4 nofail 0 0" >>/etc/fstab');
    await refusal('LAB2', /needed at boot for \/keep/);
    guest.sh('sed -i /keep/d /etc/fstab');
    failed(await call('raid_create', { name: 'x', level: '1', drives: ['LAB0', 'LAB2'] }), 'PRECONDITION_FAILED', /LVM2_member.*ext4/);
  });

  await labCase('a device that cannot be read is not taken for blank, with perl or without', async () => {
    guest.sh('dmsetup create broken --table "0 8192 error"');
    await refusal('/dev/mapper/broken', /cannot be examined/);
    guest.sh('mv /usr/bin/perl /usr/bin/perl.aside');
    await refusal('/dev/mapper/broken', /cannot be examined/);
    await read('disk_secure_erase', { ...erase('LAB2'), mcp_mode: 'plan' });
    guest.sh('mv /usr/bin/perl.aside /usr/bin/perl; dmsetup remove broken');
  });

  await labCase('a format erases, and a clean says that it does not', { needs: ['a disk is in use through'] }, async () => {
    const canary = (serial) => guest.sh(`dd if=${byId(serial)} bs=1M skip=100 count=1 iflag=direct | head -c 6 | tr -d '\\0'`);
    assert.equal((await change('disk_secure_erase', erase('LAB0'))).data_erased, false);
    assert.equal((await change('disk_secure_erase', erase('LAB1', 'nvme_format'))).data_erased, true);
    assert.deepEqual([canary('LAB0'), canary('LAB1')], ['canary', '']);
    failed(await call('disk_secure_erase', erase('/dev/sda', 'nvme_format')), 'UNSUPPORTED');
  });

  await labCase('a plan does not follow a device name to another disk', async () => {
    const name = guest.sh(`readlink -f ${byId('LAB2')}`).trim();
    const asked = await call('disk_secure_erase', erase(name));
    await pull('LAB2');
    await plug(guest, ['LAB9']);
    assert.equal(guest.sh(`readlink -f ${byId('LAB9')}`).trim(), name);
    failed(await approved(asked), 'CONFLICT');
  });

  await labCase('a mirror is stopped, scrubbed, unloaded, and outlives two drives', { needs: ['a plan does not follow'] }, async () => {
    const control = (action, process, more) => ({ array_id: 'pair', action, process, ...more });
    const action = () => guest.sh('cat /sys/block/md127/md/sync_action').trim();
    const limit = (kib) => guest.sh(`echo ${Math.min(kib, 1000)} >/proc/sys/dev/raid/speed_limit_min; echo ${kib} >/proc/sys/dev/raid/speed_limit_max`);
    const start = async (process) => {
      const { job_id } = await read('raid_lifecycle_control', control('start', process, { wait_seconds: 0 }));
      await until('the job follows it', async () => (await client.call('job_get', { job_id, wait_seconds: 1 })).progress, 120_000);
      return job_id;
    };
    const members = async () => (await read('raid_list')).arrays[0].members.map(({ serial, state }) => `${serial} ${state}`).sort();

    limit(100);
    await change('raid_create', { name: 'pair', level: '1', drives: ['LAB0', 'LAB1'], mode: 'apply' });
    assert.equal(succeeded(await client.call('job_cancel', { job_id: await start('init') })).cancelled, true);
    assert.equal(action(), 'frozen');
    limit(200_000);
    assert.deepEqual((await read('raid_lifecycle_control', control('start', 'init', { wait_seconds: 280 }))).array.state, ['online']);

    limit(100);
    const scrub = await start('check');
    failed(await call('raid_delete', { array_id: 'pair', dangerous: true }), 'CONFLICT', /scrub/);
    await change('raid_lifecycle_control', control('stop', 'check'));
    assert.match((await jobEnd(scrub)).error, /stopped before its end/);
    limit(200_000);
    guest.sh(`dd if=/dev/urandom of=${byId('LAB1')} bs=4k seek=20000 count=1 oflag=direct`);
    assert.ok((await read('raid_lifecycle_control', control('start', 'check', { wait_seconds: 280 }))).mismatch_cnt > 0);

    const unloaded = await change('raid_unload', { array_id: 'pair' });
    assert.deepEqual((await read('raid_list')).arrays, []);
    configure({ protected: { disks: ['LAB1'] } });
    failed(gate.call('raid_restore', { host: 'nas', source: 'drives' }), 'PERMISSION_DENIED', /LAB1/);
    configure({ protected: { disks: ['vda'] } });
    failed(gate.call('raid_restore', { host: 'nas', source: 'drives' }), 'APPROVAL_REQUIRED');
    configure({});
    await undo(unloaded);
    await change('raid_replace_drive', { array_id: 'pair', old: 'LAB0', new: 'LAB9' });
    assert.deepEqual(await members(), ['LAB1 online', 'LAB9 online']);
    await pull('LAB1');
    await change('disk_secure_erase', erase('LAB0'));
    await change('raid_replace_drive', { array_id: 'pair', old: 'missing', new: 'LAB0' });
    assert.deepEqual(await members(), ['LAB0 online', 'LAB9 online']);
  });
});
