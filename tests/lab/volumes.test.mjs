// volume_grow, swap, mounts and host_secure on a host with no storage or cloud set-up.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, succeeded } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing } from './guest.mjs';
import { repairLab } from './repairing.mjs';

const MIB = 1 << 20;

test('volumes and mounts', { skip: labMissing() }, async (t) => {
  const { guest, call, approve, guarded, mend, undo } = await repairLab(t);
  const fstab = () => guest.sh('cat /etc/fstab'), mounted = (path) => guest.sh(`findmnt -no FSTYPE,OPTIONS ${path} || :`);
  /** A disk with this table, which then grows to 1 GiB. */
  const grownDisk = (name, size, table) => guest.sh(`set -e; truncate -s ${size} /root/${name}; sfdisk -q /root/${name}; truncate -s 1G /root/${name}
    losetup -Pf --show /root/${name}; mkdir /srv/${name}`, table).trim();

  const labCase = cases(t);
  await labCase('a logical partition, its physical volume, the logical volume and ext4 grow in one call', async () => {
    const disk = grownDisk('lvm', '64M', 'label: dos\n,8M\n,,5\n,,8e\n');
    guest.sh(`set -e; vgcreate -qq data ${disk}p5; lvcreate -qq -L 32M -n db data; mkfs.ext4 -q /dev/data/db; mount /dev/data/db /srv/lvm; echo kept >/srv/lvm/file`);
    failed(await call('volume_grow', { path: '/srv/lvm', by: '2G' }), 'PRECONDITION_FAILED', /can grow by only 980/);
    const { plan, size_bytes } = await mend('volume_grow', { path: '/srv/lvm/file', by: '100M' });
    assert.deepEqual([plan.changes.map(({ resource_type }) => resource_type), size_bytes, plan.undoable],
      [['partition', 'physical_volume', 'logical_volume', 'filesystem'], 132 * MIB, false]);
    assert.equal(guest.sh('cat /srv/lvm/file; vgs --noheadings --units m -o vg_free data | xargs'), 'kept\n880.00m\n');
  });

  await labCase('free space in the group is taken, unless its disk is protected', { ...LONG, needs: ['a logical partition'] }, async () => {
    failed(guarded({ disks: [guest.sh('losetup -nO NAME -j /root/lvm').trim()] }, 'volume_grow', { path: '/srv/lvm' }), 'PERMISSION_DENIED', 'protected');
    const { warned, size_bytes } = await mend('volume_grow', { path: '/dev/data/db' });
    assert.deepEqual([size_bytes, /all the free space/.test(warned)], [1012 * MIB, true]);
  });

  await labCase('XFS and btrfs grow with a partition of GPT, which keeps its identity', LONG, async () => {
    guest.sh('for deb in $(ls /srv/apt/btrfs-progs_* /srv/apt/liblzo2*); do dpkg-deb --fsys-tarfile $deb | tar -x --keep-directory-symlink -C /; done');
    for (const [type, by, mib] of [['xfs', '100M', 420], ['btrfs', 'all', 1022]]) {
      const disk = grownDisk(type, '330M', 'label: gpt\nsize=320M, name=shop\n'), identity = () => guest.sh(`sfdisk -qd ${disk} | grep -o 'type=.*'`), before = identity();
      guest.sh(`mkfs.${type} -q ${disk}p1 && mount ${disk}p1 /srv/${type}`);
      assert.equal((await mend('volume_grow', { path: `/srv/${type}`, by })).size_bytes, mib * MIB);
      assert.equal(identity(), before);
      assert.match(guest.sh(`sfdisk --verify ${disk} 2>&1`), /No errors detected/);
    }
  });

  await labCase('swap is made, resized and turned off, and each is undone', LONG, async () => {
    const state = () => guest.sh('swapon --noheadings --show=NAME,SIZE; stat -c %a /swapfile 2>/dev/null; cat /etc/fstab'), before = state();
    failed(await call('system_configure', { action: 'swap', value: '1T' }), 'PRECONDITION_FAILED', /must be left/);
    failed(await call('system_configure', { action: 'swap', value: '8M', name: '/root/.bashrc' }), 'PRECONDITION_FAILED', /holds no swap/);
    const made = await mend('system_configure', { action: 'swap', value: '16M' }), after = state();
    assert.match(after, /^\/swapfile +16M\n600\n.*\n\/swapfile none swap /);
    for (const [value, seen] of [['32M', /swapfile +32M/], ['off', /^600\n.*\n$/]]) {
      const done = await mend('system_configure', { action: 'swap', value });
      assert.match(state(), seen);
      await undo(done);
      assert.equal(state(), after);
    }
    await undo(made);
    assert.equal(state(), before);
  });

  await labCase('a wrong entry is replaced, options are changed, and each is undone', LONG, async () => {
    guest.sh('mkfs.ext4 -q -L shop /dev/sda; udevadm settle; mkdir /srv/shop; : >/srv/shop/stray; sed -i "1i UUID=0badf00d /srv/shop ext4 nofail 0 2" /etc/fstab');
    const before = fstab(), mountpoint = '/srv/shop';
    failed(await call('filesystem_mount', { mountpoint }), 'NOT_FOUND', /not mounted: \/dev\/sda \(UUID=/);
    const first = await mend('filesystem_mount', { mountpoint, device: 'LABEL=shop', options: 'ro' });
    assert.match(first.warned, /replaces the entry.*holds files/);
    const writable = await mend('filesystem_mount', { mountpoint, options: 'rw' });
    assert.match(mounted(mountpoint) + fstab(), /^ext4 +rw.*\nUUID=\S+ \/srv\/shop ext4 defaults,nofail,rw 0 2\n/);
    await undo(writable);
    await mend('filesystem_unmount', { mountpoint, persist: false });
    await mend('filesystem_mount', { mountpoint });
    assert.match(mounted(mountpoint), /^ext4 +ro/);
    await undo(first);
    assert.deepEqual([mounted(mountpoint), fstab()], ['', before]);
    guest.sh('sed -i /0badf00d/d /etc/fstab; systemctl daemon-reload');
  });

  await labCase('a folder is bound, an image and a share are mounted, and each is undone', LONG, async () => {
    guest.sh(`mkdir -p /srv/data/in; echo kept >/srv/data/in/file; mkfs.ext4 -q -d /srv/data/in /srv/disk.img 8M
      echo '/srv/data/in 127.0.0.1(ro,fsid=7,no_subtree_check)' >/etc/exports; systemctl start nfs-server`);
    const before = fstab();
    for (const device of ['/srv/data/in', '/srv/disk.img', '127.0.0.1:/srv/data/in']) {
      const done = await mend('filesystem_mount', { mountpoint: '/srv/seen', device });
      assert.match(guest.sh('cat /srv/seen/file /etc/fstab'), /^kept\n.*\n\S+ \/srv\/seen /);
      await undo(done);
      assert.deepEqual([mounted('/srv/seen'), fstab()], ['', before]);
    }
  });

  await labCase('a mount that hides our key is reverted', async () => {
    const before = fstab();
    guest.sh('echo "tmpfs /home/ops tmpfs noauto 0 0" >>/etc/fstab');
    failed(await approve(call('filesystem_mount', { mountpoint: '/home/ops' })), 'FAILED', /so it was reverted/);
    assert.equal(mounted('/home/ops'), '');
    // systemd would otherwise keep the entry, and mount it at a later login.
    guest.sh('cat >/etc/fstab; systemctl daemon-reload', before);
  });

  await labCase('SSH is audited and hardened', LONG, async () => {
    const audit = async () => succeeded(await call('host_secure', { action: 'audit' })).score;
    assert.equal(await audit(), 25);
    await mend('host_secure', { action: 'harden' });
    assert.equal(await audit(), 75);
  });
});
