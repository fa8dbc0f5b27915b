// Migrations, and draining a node.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { GIB } from '../../fakes/proxmox/cluster.mjs';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';

const BLOCKED = 'PRECONDITION_FAILED';
const places = (pve) => Object.fromEntries([...pve.guests.values()].map(({ vmid, node, status }) => [vmid, `${node} ${status}`]));
const drain = (node, more) => ({ action: 'drain', node, ...more }), back = (node) => ({ action: 'return', node });

describe('moving guests', { concurrency: 3 }, () => {
  test('a migration is judged by what Proxmox would do with its devices, mounts and copies', async (t) => {
    const { pve, call } = await withProxmox(t);
    const move = (guest, target) => call('migrate_guest', { guest, target, dry_run: true });
    Object.assign(pve.guests.get(102).config, { usb0: 'mapping=key', hostpci0: 'mapping=gpu' });
    pve.node('pve2').unmapped = ['hostpci0'];
    succeeded(await move(102, 'pve1'));
    failed(await move(102, 'pve2'), BLOCKED, /no mapping for hostpci0/);
    pve.guests.get(102).status = 'running';
    failed(await move(102, 'pve1'), BLOCKED, /usb0/);
    pve.guests.get(200).config.mp0 = '/tank/photos,mp=/photos';
    failed(await move(200, 'pve2'), BLOCKED, /mp0 is a folder/);
    pve.replication.push({ id: '100-0', guest: 100, target: 'Home' });
    failed(await move(100, 'pve2'), BLOCKED, /replicated to: Home/);
    succeeded(await move(100, 'Home'));
  });

  test('local disks go to the storage that is named, and back', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    pve.storages[1].nodes = ['pve1'];
    pve.storages.push({ name: 'local-zfs', type: 'zfspool', content: 'images,rootdir', used: 0.1, nodes: ['pve2'] });
    failed(await call('migrate_guest', { guest: 200, target: 'pve2' }), BLOCKED, /lacks the storage local-lvm/);
    succeeded(await apply('migrate_guest', { guest: 200, target: 'pve2', storage: 'local-zfs' }));
    const { plan_id } = succeeded(await apply('migrate_guest', { guest: 100, target: 'pve2', storage: 'local-zfs' }));
    assert.match(pve.guests.get(100).config.scsi0, /^local-zfs:/);
    succeeded(await apply('plan_undo', { plan_id }));
    assert.match(pve.guests.get(100).config.scsi0, /^local-lvm:/);
  });

  test('a migration that HA fails at is a failure, with its log, and spoils no later one', async (t) => {
    const { pve, apply } = await withProxmox(t, {}, { settle_timeout: '20s' });
    pve.nextTask.qmigrate = { error: 'migration problems', log: ['ERROR: no space left'] };
    assert.match(failed(await apply('migrate_guest', { guest: 104, target: 'pve1' }), 'FAILED', /migration problems/).log.join(), /no space left/);
    pve.haLooks = 3;
    succeeded(await apply('migrate_guest', { guest: 104, target: 'pve1' }));
  });

  test('a node is drained by free memory, and gets its guests back', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    const before = places(pve);
    pve.node('pve2').mem = 9 * GIB;
    pve.guests.get(103).devices = ['hostpci0'];
    failed(await call('node_maintenance', drain('pve1')), BLOCKED, /VM 103 .* cannot move.*hostpci0.*shut_down/);
    failed(await call('node_maintenance', drain('pve1', { shut_down: ['db'] })), 'INVALID_ARGUMENT', /is on pve2/);
    assert.equal(succeeded(await call('node_maintenance', back('pve1'))).changed, false);
    assert.deepEqual(pve.changes, []);
    const done = succeeded(await apply('node_maintenance', drain('pve1', { shut_down: ['management'] })));
    assert.deepEqual(done.guests.map(({ vmid, node, status }) => `${vmid} ${node} ${status}`), ['100 Home running', '200 pve2 running', '103 pve1 stopped']);
    assert.deepEqual(succeeded(await call('get_cluster_status')).nodes.filter(({ drained }) => drained).map(({ node }) => node), ['pve1']);
    failed(await call('node_maintenance', drain('pve2', { target: 'pve1' })), BLOCKED, /neither drained nor protected/);
    succeeded(await apply('node_maintenance', back('pve1')));
    assert.deepEqual(places(pve), before);
    assert.equal(succeeded(await call('node_maintenance', back('pve1'))).changed, false);
  });

  test('a drain stops at the first failure, and can be taken back; a guest that was replaced meanwhile stays', async (t) => {
    const { pve, apply } = await withProxmox(t, { protected: { hosts: ['pve2'] } });
    const before = places(pve);
    pve.guests.get(103).pinned = true;
    const stopped = failed(await apply('node_maintenance', drain('pve1')), 'FAILED', /stopped at VM 103 .*after 1 of 3.*migration aborted/);
    assert.deepEqual(places(pve), { ...before, 100: 'Home running' });
    succeeded(await apply('plan_undo', { plan_id: stopped.plan_id }));
    assert.deepEqual(places(pve), before);
    pve.guests.get(103).pinned = false;
    succeeded(await apply('node_maintenance', drain('pve1')));
    pve.add(100, 'qemu', 'Home', 'other');
    assert.match(succeeded(await apply('node_maintenance', back('pve1'))).plan.warnings.join(), /100 that left is gone, hidden or replaced/);
    assert.deepEqual(places(pve), { ...before, 100: 'Home stopped' });
  });

  test('guests that HA keeps together are asked to move once, and one that is left running is no success', async (t) => {
    const { pve, apply } = await withProxmox(t);
    Object.assign(pve.guests.get(101), { ha: 'started', companions: ['vm:104'] });
    Object.assign(pve.guests.get(104), { ha: 'started', status: 'running', companions: ['vm:101'] });
    pve.inject(/POST/, { before: () => Object.assign(pve.guests.get(201), { status: 'running' }) });
    failed(await apply('node_maintenance', drain('pve2')), 'FAILED', /these run on pve2: CT 201/);
    assert.deepEqual([pve.changes.length, pve.guests.get(101).node, pve.guests.get(104).node], [1, 'Home', 'Home']);
  });
});
