// Making, shaping and removing guests, and their downloads and backups.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { describe, test } from 'node:test';
import { EVERYTHING, now } from '../../fakes/proxmox/cluster.mjs';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';

const BAD = 'INVALID_ARGUMENT', BLOCKED = 'PRECONDITION_FAILED';
const VM = { type: 'vm', node: 'pve1', name: 'vm', image: 'local:iso/debian.iso', storage: 'local-lvm', disk_gb: 8 };
const CT = { ...VM, type: 'lxc', name: 'ct', image: 'local:vztmpl/debian-12.tar.zst' };

describe('guests, downloads and backups', { concurrency: 3 }, () => {
  test('a token that is confined to a pool makes a container from a template that it downloads', async (t) => {
    const { pve, call, apply, use } = await withProxmox(t);
    const storage = ['Datastore.Audit', 'Datastore.AllocateSpace', 'Datastore.AllocateTemplate'];
    pve.privileges.clear();
    pve.acl = { '/pool/lab': EVERYTHING.filter((name) => /^(VM|Pool)\./.test(name)), '/storage/local': storage, '/storage/local-lvm': storage,
      '/sdn/zones/localnetwork/vmbr0': ['SDN.Use'] };
    const { templates } = succeeded(await call('get_storage_content', { downloadable: true }));
    const { volid } = succeeded(await apply('manage_volume', { action: 'download', node: 'pve2', template: templates[1].template }));
    assert.equal(volid, 'local:vztmpl/debian-13-standard_13.1-2_amd64.tar.zst');
    assert.equal(succeeded(await call('manage_volume', { action: 'download', node: 'pve2', template: 'debian-13-standard' })).changed, false);
    const wish = { ...CT, node: 'pve2', image: volid };
    failed(await call('create_guest', wish), BLOCKED, /Give `pool`: lab/);
    const made = succeeded(await apply('create_guest', { ...wish, pool: 'lab' }));
    assert.equal(made.pool, 'lab');
    succeeded(await apply('clone_guest', { guest: 'ct', name: 'second', pool: 'lab' }));
    assert.equal(succeeded(await apply('start_container', { vmid: made.vmid })).status, 'running');
    assert.equal(succeeded(await apply('restore_backup', { volid: pve.addBackup(pve.guests.get(made.vmid), 'local'), pool: 'lab' })).pool, 'lab');
    assert.deepEqual(succeeded(await call('get_containers')).guests.map(({ vmid, pool }) => `${vmid} ${pool}`), ['105 lab', '106 lab', '107 lab']);
    await use({ protected: { pools: ['lab'] } });
    failed(await call('create_guest', { ...wish, pool: 'lab' }), 'PERMISSION_DENIED', 'protected');
  });

  test('an ISO is kept only with the right checksum, and nothing is overwritten', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    const url = 'https://mirror.invalid/rocky-9.iso?arch=x86', checksum = createHash('sha256').update('image').digest('hex');
    const wish = { action: 'download', node: 'pve1', url, checksum };
    for (const [more, code, why] of [[{ checksum: undefined }, BAD, /checksum/], [{ checksum: 'abc' }, BAD, /checksum/], [{ checksum: `md5:${checksum}` }, BAD, /checksum/],
      [{ url: 'file:///etc/x.iso' }, BAD, /url/], [{ filename: '../x.iso' }, BAD, /filename/], [{ filename: 'x.exe' }, BAD, /no name for an ISO/],
      [{ node: undefined }, BAD, /local on pve1/], [{ storage: 'local-lvm' }, 'NOT_FOUND', /local/], [{ filename: 'debian.iso' }, BLOCKED, /there already/],
      [{ url: undefined, checksum: undefined, template: 'debian-13-standrad' }, 'NOT_FOUND', /Did you mean debian-13-standard/]]) failed(await call('manage_volume', { ...wish, ...more }), code, why);
    assert.deepEqual(pve.changes, []);
    pve.web[url] = 'forged';
    failed(await apply('manage_volume', wish), 'FAILED', /checksum mismatch/);
    pve.web[url] = 'image';
    const done = succeeded(await apply('manage_volume', { ...wish, checksum: `SHA256:${checksum.toUpperCase()}` }));
    assert.equal(done.volid, 'local:iso/rocky-9.iso');
    pve.privileges.add('Datastore.Allocate');
    succeeded(await apply('plan_undo', { plan_id: done.plan_id }));
    assert.equal(pve.volumes.length, 2);
  });

  test('new guests get what the wizard would give them', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    succeeded(await apply('create_guest', VM));
    succeeded(await apply('create_guest', CT));
    assert.deepEqual([pve.guests.get(105).config.cpu, pve.guests.get(106).config.features], ['x86-64-v2-AES', 'nesting=1']);
    pve.node('pve1').version = '8.2';
    assert.match(succeeded(await call('create_guest', { ...VM, name: 'old', dry_run: true })).plan.warnings.join(), /qemu-guest-agent/);
  });

  test('firmware, network and cloud-init are set at creation, changed later and changed back', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    for (const [tool, args, code, why] of [['create_guest', { ...CT, uefi: true }, BAD, /container, which has no uefi/], ['create_guest', { ...VM, bridge: 'vmbr7' }, 'NOT_FOUND', /vmbr0, vmbr1/],
      ['create_guest', { ...VM, pool: 'lba' }, 'NOT_FOUND', /lab/], ['create_guest', { ...VM, cpu_type: 'host,flags=x' }, BAD, /cpu_type/], ['create_guest', { ...VM, dns: ['x'] }, BAD, /IP address/],
      ['update_guest', { guest: 100, nesting: true }, BAD, /nesting/], ['update_guest', { guest: 100, ci_user: 'ops' }, BLOCKED, /cloud-init drive/],
      ['update_guest', { guest: 100, vlan: 5000 }, BAD, /vlan/]]) failed(await call(tool, args), code, why);
    assert.deepEqual(pve.changes, []);
    succeeded(await apply('create_guest', { ...VM, uefi: true, tpm: true, vlan: 20, cpu_type: 'host', ci_user: 'ops', dns: ['192.0.2.1', '192.0.2.2'] }));
    const { bios, efidisk0, tpmstate0, net0, cpu, ciuser, nameserver, ide0 } = pve.changes[0].parameters;
    assert.deepEqual([bios, efidisk0, tpmstate0, net0, cpu, ciuser, nameserver, ide0], ['ovmf', 'local-lvm:1,efitype=4m,pre-enrolled-keys=1', 'local-lvm:1,version=v2.0',
      'virtio,bridge=vmbr0,tag=20', 'host', 'ops', '192.0.2.1 192.0.2.2', 'local-lvm:cloudinit']);

    const { config } = pve.guests.get(9000), before = { ...Object.assign(config, { cpu: 'cputype=kvm64,flags=+aes' }) };
    const { plan_id } = succeeded(await apply('update_guest', { guest: 9000, bridge: 'vmbr1', vlan: 7, cpu_type: 'x86-64-v3', ci_user: 'ops', dns: '192.0.2.1', search_domain: 'lan.example' }));
    assert.deepEqual(config, { ...before, net0: before.net0.replace('vmbr0', 'vmbr1,tag=7'), cpu: 'x86-64-v3,flags=+aes', ciuser: 'ops', nameserver: '192.0.2.1', searchdomain: 'lan.example' });
    succeeded(await apply('plan_undo', { plan_id }));
    assert.deepEqual(config, before);
    const container = Object.assign(pve.guests.get(200).config, { features: 'keyctl=1' });
    succeeded(await apply('update_guest', { guest: 200, nesting: true, vlan: 7, ip: '192.0.2.9/24' }));
    assert.deepEqual([container.features, /hwaddr=.*,tag=7,ip=192/.test(container.net0)], ['keyctl=1,nesting=1', true]);
    container.unprivileged = 0;
    failed(await call('update_guest', { guest: 200, nesting: false }), BLOCKED, /privileged/);
  });

  test('a guest becomes a template, and a running container is cloned from its snapshot', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    failed(await call('update_guest', { guest: 100, template: true }), BLOCKED, /Stop it first/);
    failed(await call('update_guest', { guest: 102, template: true, cores: 4 }), BAD, /alone/);
    pve.nextTask.vztemplate = { error: 'Template feature is not available' };
    failed(await apply('update_guest', { guest: 201, template: true }), 'FAILED', /feature is not available/);
    for (const guest of [102, 201]) assert.equal(succeeded(await apply('update_guest', { guest, template: true })).template, true);
    failed(await call('create_snapshot', { guest: 102, name: 'ab' }), BLOCKED, /template/);
    pve.guests.get(200).snapshots.push({ name: 'clean', snaptime: now(), config: { ...pve.guests.get(200).config, memory: 256 } });
    failed(await call('clone_guest', { guest: 200, name: 'copy' }), BLOCKED, /snapshot/);
    failed(await call('clone_guest', { guest: 200, name: 'copy', snapshot: 'none' }), 'NOT_FOUND', /clean/);
    assert.equal(pve.guests.get(succeeded(await apply('clone_guest', { guest: 200, name: 'copy', snapshot: 'clean' })).vmid).config.memory, 256);
  });

  test('a disk is added only to a free place, and moved', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    const add = { disk: 'new', size: '16G', storage: 'local-lvm' }, web = pve.guests.get(100).config;
    for (const [tool, args, code, why] of [['resize_disk', { ...add, guest: 100, disk: 'scsi0' }, BAD, /no free place scsi0/], ['resize_disk', { ...add, guest: 100, disk: 'args' }, BAD, /no free place/],
      ['resize_disk', { ...add, guest: 200 }, BAD, /mountpoint/], ['resize_disk', { ...add, guest: 200, mountpoint: '/a,ro=1' }, BAD, /mountpoint/],
      ['migrate_guest', { guest: 100 }, BAD, /target/], ['migrate_guest', { guest: 100, disk: 'net0', storage: 'nas' }, 'NOT_FOUND', /scsi0 \(on local-lvm/]]) failed(await call(tool, args), code, why);
    assert.equal(succeeded(await apply('resize_disk', { ...add, guest: 100 })).disk, 'scsi1');
    succeeded(await apply('resize_disk', { ...add, guest: 200, mountpoint: '/data' }));
    assert.match(pve.guests.get(200).config.mp0, /mp=\/data,backup=1,size=16G/);
    assert.match(succeeded(await apply('migrate_guest', { guest: 100, disk: 'scsi0', storage: 'nas' })).notes[0], /stays as unused0/);
    assert.match(web.scsi0, /^nas:/);
    pve.storages[2].content += ',rootdir';
    failed(await call('migrate_guest', { guest: 200, disk: 'rootfs', storage: 'nas' }), BLOCKED, /Stop it first/);
    succeeded(await apply('migrate_guest', { guest: 201, disk: 'rootfs', storage: 'nas', delete_source: true }));
    assert.equal(pve.guests.get(201).config.unused0, undefined);
  });

  test('a container whose filesystem did not grow is no success, and a crashed VM is not started', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    pve.nextTask.resize = { log: ["Failed to update the container's filesystem: command 'resize2fs' failed: exit code 1"] };
    failed(await apply('resize_disk', { guest: 200, disk: 'rootfs', size: '+1G' }), 'FAILED', /filesystem has not/);
    pve.guests.get(100).status = 'internal-error';
    failed(await call('start_vm', { vmid: 100 }), BLOCKED, /force: true/);
    assert.doesNotMatch(failed(await call('stop_vm', { vmid: 100 }), BLOCKED).error, /resumes/);
  });

  test('a deleted guest leaves its jobs, and what is not its own stays', async (t) => {
    const { pve, apply } = await withProxmox(t, { policy: [{ tool: 'delete_guest', tier: 'red' }] });
    pve.backupJobs.push({ id: 'nightly', vmid: '100,102' });
    pve.replication.push({ id: '102-0', guest: 102, target: 'pve1' });
    Object.assign(pve.guests.get(102).config, { scsi1: '/dev/disk/by-id/ata-X,size=4T', scsi2: 'nas:100/vm-100-disk-3.raw', scsi3: 'nas:9000/base-9000-disk-0.qcow2/102/vm-102-disk-1.qcow2' });
    const { plan } = succeeded(await apply('delete_guest', { guest: 102 }));
    assert.deepEqual([pve.backupJobs[0].vmid, plan.changes.map(({ resource_id }) => resource_id)], ['100', ['102', 'scsi0', 'scsi3']]);
    assert.match(plan.warnings.join(), /scsi1 .*stays.*scsi2 .*stays.*nightly.*copies of its disks on pve1/);
  });

  test('a copy that Proxmox would refuse is blocked in the plan, and a warning is told whole', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    const backupWith = (vmid, more) => pve.addBackup({ ...pve.guests.get(vmid), config: { ...pve.guests.get(vmid).config, ...more } }, 'nas');
    for (const [vmid, more, why] of [[200, { mp0: '/tank/photos,mp=/photos' }, /mp0 is a folder/], [200, { unprivileged: 0 }, /Sys\.Modify/], [100, { usb0: 'host=1-2' }, /usb0 is a device/],
      [100, { hostpci0: '0000:01:00' }, /hostpci0/], [100, { hostpci0: 'mapping=gpu' }, /Mapping\.Use on \/mapping\/pci\/gpu/]]) failed(await call('restore_backup', { volid: backupWith(vmid, more) }), BLOCKED, why);
    pve.guests.get(102).config.usb0 = 'host=1-2';
    failed(await call('clone_guest', { guest: 102, name: 'copy' }), BLOCKED, /usb0/);
    succeeded(await call('restore_backup', { volid: backupWith(100, { usb0: 'spice' }), dry_run: true }));
    pve.nextTask.vzrestore = { log: ['WARN: skipping custom lxc options, restore manually as root:', '-'.repeat(32), 'lxc.cap.drop: ', '-'.repeat(32), 'more'], warning: 'other' };
    const { warnings } = succeeded(await apply('restore_backup', { volid: backupWith(200, {}) }));
    assert.deepEqual([warnings.length, /lxc\.cap\.drop/.test(warnings[0])], [2, true]);
  });

  test('a bind mount does not make a backup suspend its container', async (t) => {
    const { pve, call } = await withProxmox(t);
    pve.guests.get(200).config.mp0 = '/tank/photos,mp=/photos';
    succeeded(await call('create_backup', { guest: 200, storage: 'nas', wait_seconds: 200 }));
    pve.storages[1].type = 'lvm';
    failed(await call('create_backup', { guest: 200, storage: 'nas' }), 'APPROVAL_REQUIRED');
  });

  test('a backup is protected, made beyond the retention, and deleted', async (t) => {
    const { pve, call, apply, use } = await withProxmox(t);
    const volid = pve.addBackup(pve.guests.get(100), 'local'), manage = (action, more) => call('manage_volume', { action, volid, ...more });
    succeeded(await manage('protect'));
    failed(await manage('delete'), BLOCKED, /protected/);
    failed(await manage('delete', { volid: 'local-lvm:vm-100-disk-0' }), BAD, /no backup, ISO or template/);
    succeeded(await apply('manage_volume', { action: 'unprotect', volid }));
    assert.match(succeeded(await manage('delete', { dry_run: true })).plan.warnings.join(), /No other sound backup/);
    pve.retention = 1;
    const kept = succeeded(await apply('create_backup', { guest: 100, storage: 'local', protected: true }));
    succeeded(await apply('manage_volume', { action: 'delete', volid }));
    assert.deepEqual(succeeded(await call('get_backups')).backups.map((row) => [row.volid, row.protected]), [[kept.volid, true]]);
    await use({ safe_mode: true });
    failed(await manage('delete', { volid: kept.volid }), 'PERMISSION_DENIED', 'safe_mode');
  });

  test('backup jobs come with their last outcome, and with the guests that none saves', async (t) => {
    const { pve, call } = await withProxmox(t);
    const nightly = { 'id': 'nightly', 'schedule': '01:00', 'next-run': 1900000000, 'vmid': '103,100,101', 'storage': 'nas' };
    const copies = { id: 'copies', schedule: 'sun', vmid: '103,100,101', storage: 'local' };
    pve.backupJobs.push(nightly, copies, { id: 'off', enabled: 0, all: 1, exclude: '200', storage: 'nas' });
    pve.runBackupJob('pve1', nightly).starttime -= 86400;
    pve.runBackupJob('pve1', nightly, 'job errors').starttime -= 7200;
    pve.runBackupJob('pve2', nightly).starttime -= 7199;
    pve.runBackupJob('pve1', copies);
    const { jobs, not_backed_up: unsaved } = succeeded(await call('get_backups', { jobs: true }));
    assert.deepEqual(jobs.map((job) => [job.id, job.enabled, job.last_run?.status]), [['nightly', true, 'failed'], ['copies', true, 'succeeded'], ['off', false, undefined]]);
    assert.deepEqual([jobs[0].schedule, jobs[0].next_run, unsaved.map(({ vmid }) => vmid)], ['01:00', '2030-03-17T17:46:40Z', [102, 104, 200, 201, 202]]);
    assert.deepEqual(succeeded(await call('get_backups', { jobs: true, guest: 'dns' })).jobs, []);
  });
});
