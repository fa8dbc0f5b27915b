// Where a backup goes, and whether it fits.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { GIB } from '../../fakes/proxmox/cluster.mjs';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';

const PBS = { name: 'pbs', type: 'pbs', content: 'backup', shared: 1, used: 0.5, size: 4000 * GIB };

test('a backup goes to `local` unasked only when there is no other place', async (t) => {
  const { pve, call } = await withProxmox(t);
  const backUp = () => call('create_backup', { guest: 100, dry_run: true });
  failed(await backUp(), 'INVALID_ARGUMENT', /local, nas/);
  pve.storages[2] = PBS;
  failed(await backUp(), 'INVALID_ARGUMENT', /local, pbs/);
  pve.backupStorage = 'pbs';
  assert.match(succeeded(await backUp()).plan.description, / to pbs\./);
  pve.storages.pop();
  assert.match(succeeded(await backUp()).plan.description, / to local\./);
});

test('a backup that may not fit needs approval', async (t) => {
  const { pve, gate, call } = await withProxmox(t);
  const backUp = (guest, storage) => call('create_backup', { guest, storage, wait_seconds: 200 });
  const asks = async (guest, storage, size) => {
    const asked = failed(await backUp(guest, storage), 'APPROVAL_REQUIRED');
    assert.match(JSON.stringify(asked.plan), new RegExp(`may not fit.*${size}`));
    return asked;
  };
  const [vm, container] = [pve.guests.get(100).config, pve.guests.get(200).config];
  pve.storages.push({ ...PBS, used: 0.99 });
  pve.storages[0].used = 0.26;

  vm.scsi0 = 'local-lvm:vm-100-disk-0,size=500G';
  await asks(100, 'local', '500(\\.0)? GiB.*74(\\.0)? GiB');
  Object.assign(vm, { scsi0: 'local-lvm:vm-100-disk-0,size=40G', virtio1: 'local-lvm:vm-100-disk-1,size=40G' });
  await asks(100, 'local', '80(\\.0)? GiB');
  await asks(100, 'pbs', '80(\\.0)? GiB');
  container.mp0 = 'local-lvm:vm-200-disk-1,mp=/data,backup=1,size=1T';
  const { plan_id } = await asks(200, 'nas', 'TiB');
  assert.deepEqual(pve.changes, []);

  pve.storages[2].used = 0.6;
  gate.approve(plan_id);
  succeeded(await call('plan_apply', { plan_id, wait_seconds: 200 }));
  // A backup server takes only what has changed since the last one.
  pve.addBackup(pve.guests.get(100), 'pbs');
  succeeded(await backUp(100, 'pbs'));
});

test('what stays out of a backup takes no room, and is named', async (t) => {
  const { pve, call } = await withProxmox(t);
  Object.assign(pve.guests.get(100).config, { scsi1: 'local-lvm:vm-100-disk-1,backup=0,size=2T', ide2: 'local:iso/huge.iso,media=cdrom,size=90G' });
  Object.assign(pve.guests.get(200).config, { mp0: '/tank/photos,mp=/photos,backup=1', mp1: 'local-lvm:vm-200-disk-1,mp=/data,size=2T' });
  for (const [guest, skipped] of [[100, ['scsi1']], [200, ['mp0', 'mp1']]]) {
    const { plan } = succeeded(await call('create_backup', { guest, storage: 'local', dry_run: true }));
    assert.deepEqual(plan.warnings.map((warning) => /disk (\w+)/.exec(warning)?.[1]), skipped);
    const { disks } = succeeded(await call('get_guest', { guest }));
    assert.deepEqual(disks.filter(({ backed_up: saved }) => saved === false).map(({ disk }) => disk), skipped);
  }
});
