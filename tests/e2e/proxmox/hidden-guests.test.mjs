// Guests that an access rule hides from the token.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { EVERYTHING } from '../../fakes/proxmox/cluster.mjs';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';

const LENIENT = { policy: [{ tool: 'reboot_node', tier: 'red' }], commands: { unlisted: 'ask' } };
const NO_ACCESS = [];
const NO_AUDIT = ['VM.Console', 'VM.Backup'];
const refused = (envelope) => failed(envelope, 'PERMISSION_DENIED', 'protected');

/** Only `vmid` runs, so nothing else stands in the way of a reboot. */
async function clusterRunning(t, vmid, protection) {
  const world = await withProxmox(t, { ...LENIENT, protected: protection });
  for (const guest of world.pve.guests.values()) guest.status = guest.vmid === vmid ? 'running' : 'stopped';
  const reboot = (node) => world.call('reboot_node', { node, dry_run: true });
  const shell = (command) => world.call('execute_ssh', { host: 'local', command, dry_run: true });
  return { ...world, reboot, shell };
}

describe('hidden guests', { concurrency: 4 }, () => {
  for (const [vmid, protection, acl] of [
    [103, { guests: [103] }, { '/vms/103': NO_ACCESS }],
    [103, { guests: [103] }, { '/vms/103': NO_AUDIT }],
    [103, { guests: ['management'] }, { '/vms/103': NO_ACCESS }],
    [200, { guests: ['20*'] }, { '/vms/200': NO_AUDIT }],
    [100, { tags: ['web'] }, { '/vms/100': NO_ACCESS }],
    [101, { pools: ['billing'] }, { '/vms/101': NO_ACCESS }],
    [101, { tags: ['prod'] }, { '/pool/billing': NO_ACCESS }],
    [101, { guests: ['db'] }, { '/vms': NO_ACCESS, '/vms/102': EVERYTHING }],
    [103, { guests: ['management'] }, { '/vms/103': NO_ACCESS, '/access': NO_ACCESS }],
  ]) {
    test(`${JSON.stringify(protection)} holds under ${JSON.stringify(acl).slice(0, 60)}`, async (t) => {
      const { pve, call, reboot, shell } = await clusterRunning(t, vmid, protection);
      const guest = pve.guests.get(vmid);
      const volid = pve.addBackup(guest, 'nas');
      pve.acl = acl;
      // Without it, the backups of a hidden guest are hidden too.
      pve.privileges.add('Datastore.Allocate');
      refused(await reboot(guest.node));
      for (const command of [`qm stop ${vmid}`, `pvesh create /nodes/${guest.node}/stopall`]) refused(await shell(command));
      refused(await call('file_write', { host: 'local', path: `/rpool/data/subvol-${vmid}-disk-0/etc/motd`, content: '', dry_run: true }));
      refused(await call('restore_backup', { volid, node: 'Home', storage: 'local-lvm', dry_run: true }));
      refused(await call('manage_volume', { action: 'delete', volid }));
      pve.guests.get(102).companions = [`vm:${vmid}`];
      refused(await call('migrate_guest', { guest: 102, target: 'pve1' }));
      succeeded(await call('start_vm', { vmid: 102, dry_run: true }));
      assert.deepEqual(pve.changes, []);
    });
  }

  test('a hidden guest that is not protected still blocks a reboot, and nothing else', async (t) => {
    const { pve, reboot, shell } = await clusterRunning(t, 103, { guests: [101] });
    for (const granted of [NO_ACCESS, NO_AUDIT]) {
      pve.acl = { '/vms/103': granted };
      failed(await reboot('pve1'), 'PRECONDITION_FAILED', /cannot be told.*guest 103/);
      succeeded(await shell('qm stop 103'));
    }
  });

  test('a hidden guest may be on a protected node', async (t) => {
    const { pve, shell } = await clusterRunning(t, 103, { hosts: ['pve1'] });
    pve.acl = { '/vms/103': NO_ACCESS };
    refused(await shell('ha-manager set vm:103 --state stopped'));
  });

  test('a rule on a pool within a protected one does not hide who is in it', async (t) => {
    const { pve, call } = await clusterRunning(t, 101, { pools: ['billing'] });
    pve.acl = { '/pool/billing/eu': ['VM.Audit', 'VM.PowerMgmt'] };
    failed(await call('stop_vm', { vmid: 101 }), 'PERMISSION_DENIED', /Pool\.Audit on \/pool\/billing\/eu/);
  });

  test('rules that hide nothing, and protected guests that do not exist, stop nothing', async (t) => {
    const { pve, reboot, shell } = await clusterRunning(t, 101, { guests: [7, 777, 'vault'], tags: ['prod'] });
    pve.acl = { '/vms/888': NO_ACCESS, '/vms/100': ['VM.Audit'], '/storage/nas': NO_ACCESS, '/pool/lab': ['Pool.Audit'] };
    succeeded(await reboot('pve1'));
    succeeded(await shell('qm stop 888'));
    pve.inject(/access\/acl/, { status: 501, reason: 'Not Implemented', times: 2 });
    assert.match(succeeded(await reboot('pve1')).plan.warnings.join(), /NoAccess/);
  });

  test('a question that gets no answer clears no guest', async (t) => {
    const { pve, reboot } = await clusterRunning(t, 101, { guests: [777, 'vault'] });
    for (const pattern of [/nextid/, /access\/acl/]) {
      pve.inject(pattern, { status: 500, reason: 'busy' });
      failed(await reboot('pve1'), 'PERMISSION_DENIED', /cannot be told.*busy/);
    }
  });
});
