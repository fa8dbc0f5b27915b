// Changes to guests, against the fake cluster.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { now } from '../../fakes/proxmox/cluster.mjs';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { until } from '../../support/wait.mjs';

const KEY = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIB+/x= ops@example';
const sent = (pve) => pve.changes.map(({ method, path }) => `${method} ${path}`);

describe('proxmox changes', { concurrency: 4 }, () => {
  test('a client clones a template, starts it, reads its address, snapshots, resizes, rolls back, backs up, migrates and stops it', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    const guest = 'shop';
    assert.equal(succeeded(await apply('clone_guest', { guest: 'debian-12', name: guest })).vmid, 105);
    const vm = pve.guests.get(105);
    assert.equal(succeeded(await apply('start_vm', { vmid: guest })).status, 'running');
    const network = succeeded(await call('get_guest_network', { guest }));
    assert.deepEqual([network.source, network.interfaces[0].addresses], ['agent', ['192.0.2.105/24']]);
    succeeded(await apply('create_snapshot', { guest, name: 'clean', description: 'a=b;c&d +é' }));
    assert.deepEqual(succeeded(await call('get_snapshots', { guest })).snapshots.map(({ name, description }) => [name, description]), [['clean', 'a=b;c&d +é']]);
    assert.equal(succeeded(await apply('resize_disk', { guest, disk: 'scsi0', size: '+8G' })).size_gb, 40);
    assert.equal(pve.changes.at(-1).parameters.size, '40G');
    assert.match(pve.changes.at(-1).parameters.digest, /^[0-9a-f]{40}$/);
    assert.match(succeeded(await apply('rollback_snapshot', { guest, name: 'clean', start: true })).plan.description, /\d minutes? old/);
    assert.match(vm.config.scsi0, /size=32G/);
    const { volid } = succeeded(await apply('create_backup', { guest, storage: 'nas', notes: 'one\ntwo' }));
    assert.deepEqual(succeeded(await call('get_backups', { guest })).backups.map((backup) => backup.volid), [volid]);
    assert.equal(succeeded(await apply('migrate_guest', { guest, target: 'home' })).node, 'Home');
    const stopped = succeeded(await apply('stop_vm', { vmid: 105, node: 'Home' }));
    assert.deepEqual([stopped.action, stopped.vmid, stopped.node, vm.status], ['stop_vm', 105, 'Home', 'stopped']);
    assert.match(stopped.upid, /^UPID:Home:.*:qmshutdown:105:/);
    assert.equal(pve.changes.length, 8);
  });

  test('a task that fails, warns or does nothing is told as such', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    pve.nextTask.qmstart = { error: 'QEMU exited with code 1', log: [...Array.from({ length: 900 }, (_, at) => `step ${at}`), 'kvm: no\b memory'] };
    const broken = failed(await apply('start_vm', { vmid: 102 }), 'FAILED', /QEMU exited with code 1/);
    assert.deepEqual(broken.log.slice(-2), ['kvm: no memory', 'TASK ERROR: QEMU exited with code 1']);
    assert.equal(succeeded(await call('get_task', { upid: broken.upid })).status, 'failed');
    assert.deepEqual(succeeded(await call('get_recent_tasks', { failed: true, limit: 5 })).tasks.map(({ upid }) => upid), [broken.upid]);
    pve.nextTask.qmstart = { idle: true };
    failed(await apply('start_vm', { vmid: 102 }), 'FAILED', /no error, but VM 102 \(lab\) is stopped/);
    pve.nextTask.qmstart = { warning: 'no efidisk configured' };
    assert.deepEqual(succeeded(await apply('start_vm', { vmid: 102 })).warnings, ['WARN: no efidisk configured']);
    assert.equal(succeeded(await call('start_vm', { vmid: 102 })).changed, false);
    pve.guests.get(100).lock = 'backup';
    failed(await apply('create_snapshot', { guest: 100, name: 'now' }), 'FAILED', /locked \(backup\)/);
  });

  test('no change counts as done when its task ends well without its effect', async (t) => {
    const { pve, apply } = await withProxmox(t, { policy: [{ tool: 'delete_guest', tier: 'red' }] }, { settle_timeout: '1s' });
    pve.guests.get(102).snapshots.push({ name: 'old', snaptime: now(), config: {} });
    for (const [type, tool, args] of [['qmsnapshot', 'create_snapshot', { name: 'new' }], ['qmrollback', 'rollback_snapshot', { name: 'old' }],
      ['qmdelsnapshot', 'delete_snapshot', { name: 'old' }], ['vzdump', 'create_backup', { storage: 'nas' }], ['qmclone', 'clone_guest', { name: 'copy' }],
      ['resize', 'resize_disk', { disk: 'scsi0', size: '1T' }], ['qmigrate', 'migrate_guest', { target: 'pve1' }], ['qmconfig', 'update_guest', { cores: 8 }],
      ['qmdestroy', 'delete_guest', {}], ['qmreboot', 'restart_vm', { guest: 100 }]]) {
      pve.nextTask[type] = { idle: true };
      failed(await apply(tool, { guest: 102, ...args }), 'FAILED', /reported no error, but/);
    }
  });

  test('stop shuts down cleanly, and cuts the power only with force', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    const vm = Object.assign(pve.guests.get(100), { ignoresAcpi: true });
    failed(await apply('stop_vm', { vmid: 100, timeout: 5 }), 'FAILED', /got timeout.*power was not cut/);
    assert.deepEqual([vm.status, pve.changes[0].parameters], ['running', { timeout: '5' }]);
    pve.nextTask.qmshutdown = { hold: true };
    pve.task('pve1', 'qmshutdown', 100, () => {});
    const cut = succeeded(await apply('stop_vm', { vmid: 100, force: true }));
    assert.match(cut.plan.description, /^Cut the power of VM 100 \(web\)/);
    assert.equal(vm.status, 'stopped');
    succeeded(await apply('plan_undo', { plan_id: cut.plan_id }));
    assert.equal(vm.status, 'running');
    vm.status = 'paused';
    failed(await call('stop_vm', { vmid: 100 }), 'PRECONDITION_FAILED', /paused/);
    succeeded(await apply('start_vm', { vmid: 100 }));
    assert.deepEqual(sent(pve).map((line) => line.split('/').at(-1)), ['shutdown', 'stop', 'start', 'resume']);
  });

  test('restarts, containers and HA guests are followed to their end', async (t) => {
    const { pve, apply, use } = await withProxmox(t);
    succeeded(await apply('restart_vm', { vmid: 'web' }));
    assert.ok(pve.guests.get(100).status === 'running' && pve.guests.get(100).booted > now() - 3600);
    for (const [tool, status] of [['restart_container', 'running'], ['stop_container', 'stopped'], ['start_container', 'running']]) {
      assert.equal(succeeded(await apply(tool, { node: 'pve1', vmid: 200 })).status, status);
    }
    const moved = succeeded(await apply('migrate_guest', { guest: 'dns', target: 'pve2' }));
    assert.match(moved.plan.description, /downtime/);
    succeeded(await apply('plan_undo', { plan_id: moved.plan_id }));
    assert.equal(pve.guests.get(200).node, 'pve1');
    const app = pve.guests.get(104);
    succeeded(await apply('start_vm', { vmid: 104 }));
    succeeded(await apply('migrate_guest', { guest: 104, target: 'pve1' }));
    assert.deepEqual([app.status, app.node], ['running', 'pve1']);
    Object.assign(app, { status: 'stopped', broken: true });
    failed(await apply('start_vm', { vmid: 104 }), 'FAILED', /HA has given up/);
    Object.assign(app, { ha: 'stopped', broken: false });
    pve.haLooks = Infinity;
    await use({}, { settle_timeout: '1s' });
    failed(await apply('start_vm', { vmid: 104 }), 'OUTCOME_UNKNOWN', /still stopped/);
  });

  test('a change is never sent twice, and a lost poll or a deadline is no failure', async (t) => {
    const { pve, apply, use } = await withProxmox(t);
    pve.inject(/POST .*start/, { drop: 'after' });
    const lost = failed(await apply('start_vm', { vmid: 102 }), 'OUTCOME_UNKNOWN', /may or may not/);
    assert.deepEqual([sent(pve), lost.recent_tasks[0].type], [['POST /nodes/Home/qemu/102/status/start'], 'qmstart']);
    pve.inject(/POST .*shutdown/, { status: 596, reason: 'Connection timed out' });
    failed(await apply('stop_vm', { vmid: 100 }), 'OUTCOME_UNKNOWN', /pve1/);
    pve.inject(/GET .*tasks.*status/, { drop: 'before', times: 7 });
    succeeded(await apply('stop_container', { vmid: 200 }));
    assert.equal(pve.changes.length, 3);
    pve.inject(/POST .*snapshot/, { status: 500, reason: 'cluster not ready - no quorum?' });
    failed(await apply('create_snapshot', { guest: 101, name: 'ab' }), 'PRECONDITION_FAILED', /no quorum/);
    await use({}, { task_timeout: '1s' });
    pve.nextTask.vzstart = { hold: true };
    assert.match(failed(await apply('start_container', { vmid: 200 }), 'OUTCOME_UNKNOWN', /still running/).upid, /vzstart/);
    assert.equal(pve.changes.length, 5);
  });

  test('what was not seen proves nothing', async (t) => {
    const { pve, call, apply } = await withProxmox(t, {}, { settle_timeout: '1s' });
    pve.inject(/content/, { status: 500, reason: 'mount is busy' });
    failed(await apply('create_backup', { guest: 100, storage: 'nas' }), 'UNAVAILABLE', /mount is busy/);
    pve.inject(/feature/, { status: 500, reason: 'down' });
    failed(await call('create_backup', { guest: 200, storage: 'nas' }), 'APPROVAL_REQUIRED');
    assert.deepEqual(pve.changes, []);
    pve.inject(/POST/, { status: 524, reason: 'A Timeout Occurred' });
    failed(await apply('start_vm', { vmid: 102 }), 'OUTCOME_UNKNOWN', /may or may not/);
    pve.inject(/current/, { status: 200, body: '{"data":{"status":"running"}}', times: Infinity });
    failed(await apply('restart_vm', { vmid: 100 }), 'FAILED', /has not restarted/);
  });

  test('a backup is a job that can be cancelled, prunes nothing, and restores to a new guest only', async (t) => {
    const { pve, call, apply } = await withProxmox(t);
    failed(await call('create_backup', { guest: 100 }), 'INVALID_ARGUMENT', /local, nas/);
    pve.nextTask.vzdump = { hold: true };
    const { job_id: id } = succeeded(await apply('create_backup', { guest: 100, storage: 'nas' }, 0));
    await until('the task runs', () => pve.tasks[0]?.looked, 100_000);
    failed(await apply('create_snapshot', { guest: 'web', name: 'meanwhile' }), 'CONFLICT');
    await call('job_cancel', { job_id: id });
    assert.match(JSON.stringify(await call('job_get', { job_id: id, wait_seconds: 100 })), /cancelled.*received interrupt/);
    const volid = pve.addBackup(pve.guests.get(200), 'nas');
    pve.retention = 1;
    failed(await apply('create_backup', { guest: 200, storage: 'nas' }), 'PRECONDITION_FAILED', /keeps 1 of each/);
    pve.inject(/defaults/, { status: 500, reason: 'busy', times: 9 });
    assert.match(failed(await apply('create_backup', { guest: 200, storage: 'nas' }), 'FAILED', /job errors/).log.join(), /max backup limit/);
    pve.inject(/POST .*vzdump/, { before: () => Object.assign(pve.guests.get(102), { node: 'pve1' }) });
    failed(await apply('create_backup', { guest: 102, storage: 'nas' }), 'FAILED', /no backup began/);
    failed(await call('restore_backup', { volid, vmid: 200 }), 'PERMISSION_DENIED', 'black');
    const copy = succeeded(await apply('restore_backup', { volid }));
    assert.deepEqual([copy.vmid, copy.name, copy.status], [105, 'dns', 'stopped']);
    assert.deepEqual(pve.changes.at(-1).parameters, { vmid: '105', ostemplate: volid, storage: 'local-lvm', unique: '1', restore: '1' });
    assert.equal(succeeded(await apply('restore_backup', { volid: pve.addBackup(pve.guests.get(101), 'local'), vmid: 500 })).node, 'pve2');
  });

  test('guests are made, changed, changed back and deleted', async (t) => {
    const { pve, call, apply } = await withProxmox(t, { policy: [{ tool: 'delete_guest', tier: 'red' }, { tool: 'reboot_node', tier: 'red' }] });
    const common = { node: 'pve1', storage: 'local-lvm', disk_gb: 8, ip: '192.0.2.5/24,gw=192.0.2.1', ssh_keys: KEY };
    succeeded(await apply('create_guest', { ...common, type: 'lxc', name: 'ct', image: 'local:vztmpl/debian-12.tar.zst' }));
    assert.equal(pve.guests.get(105).config.unprivileged, '1');
    succeeded(await apply('create_guest', { ...common, type: 'vm', name: 'vm', image: 'local:iso/debian.iso' }));
    assert.equal(decodeURIComponent(pve.guests.get(106).config.sshkeys), KEY);
    const web = pve.guests.get(100);
    const before = { ...web.config };
    const changed = succeeded(await apply('update_guest', { guest: 'web', name: 'www', tags: ['z', 'a'], onboot: true, description: 'new', iso: 'local:iso/debian.iso' }));
    assert.deepEqual([web.config.name, web.config.tags, web.config.onboot], ['www', 'a;z', '1']);
    succeeded(await apply('plan_undo', { plan_id: changed.plan_id }));
    assert.deepEqual(web.config, { ...before, tags: 'eu;web' });
    assert.deepEqual(succeeded(await apply('update_guest', { guest: 100, memory_mb: 4096 })).pending, { memory: '4096' });
    const shown = succeeded(await call('get_guest', { guest: 100 }));
    assert.deepEqual([shown.config.memory, shown.pending, shown.disks[0].size_gb], ['2048', { memory: '4096' }, 32]);
    succeeded(await apply('update_guest', { guest: 200, ip: '192.0.2.9/24' }));
    assert.match(pve.guests.get(200).config.net0, /hwaddr=BC.*ip=192\.0\.2\.9\/24$/);
    succeeded(await apply('delete_guest', { guest: 'vm' }));
    assert.ok(!pve.guests.has(106));
    failed(await apply('reboot_node', { node: 'pve2' }), 'PRECONDITION_FAILED', /VM 101 \(db\)/);
  });

  test('bad input is refused with the candidates before any change is sent', async (t) => {
    const { pve, gate, call } = await withProxmox(t);
    pve.guests.get(101).devices = ['hostpci0'];
    pve.guests.get(102).noSnapshots = true;
    const bad = 'INVALID_ARGUMENT';
    for (const [tool, args, code, text] of [
      ['start_vm', { vmid: 'wbe' }, 'NOT_FOUND', /web/], ['start_vm', { vmid: 999 }, 'NOT_FOUND', /VM 102 \(lab\)/],
      ['start_container', { vmid: 'twin' }, bad, /CT 201 \(twin\) on pve2, CT 202/], ['stop_vm', { vmid: 100, node: 'pve2' }, bad, /is on pve1/],
      ['stop_vm', { vmid: 100, node: 'pve9' }, 'NOT_FOUND', /Home, pve1, pve2/], ['stop_vm', { vmid: 200 }, bad, /is a container/],
      ['stop_vm', { vmid: 100, node: '../x' }, bad, /node/], ['start_vm', { vmid: 9000 }, 'PRECONDITION_FAILED', /template/],
      ['resize_disk', { guest: 100, disk: 'scsi0', size: '8G' }, bad, /cannot shrink/], ['resize_disk', { guest: 100, disk: 'scsi0', size: '40' }, bad, /unit/],
      ['resize_disk', { guest: 100, disk: 'sda', size: '40G' }, 'NOT_FOUND', /scsi0 \(32/], ['create_snapshot', { guest: 100, name: '1st' }, bad, /letter/],
      ['create_snapshot', { guest: 200, name: 'vzdump' }, bad, /itself/], ['create_snapshot', { guest: 102, name: 'ab' }, 'PRECONDITION_FAILED', /without snapshots/],
      ['rollback_snapshot', { guest: 100, name: 'ab' }, 'NOT_FOUND', /has none/], ['clone_guest', { guest: 9000, name: 'a', newid: 100 }, 'PRECONDITION_FAILED', /not free/],
      ['migrate_guest', { guest: 101, target: 'pve1' }, 'PRECONDITION_FAILED', /hostpci0/], ['update_guest', { guest: 100 }, bad, /Nothing to change/],
      ['update_guest', { guest: 100, ip: 'dhcp,bridge=vmbr9' }, bad, /ip/], ['update_guest', { guest: 100, iso: 'local:iso/x.iso' }, 'NOT_FOUND', /debian\.iso/],
      ['create_backup', { guest: 100, storage: 'local-lvm' }, 'NOT_FOUND', /local, nas/]]) failed(await call(tool, args), code, text);

    const { plan_id: id } = failed(await call('start_vm', { vmid: 102 }), 'APPROVAL_REQUIRED');
    gate.approve(id);
    pve.add(102, 'qemu', 'Home', 'lab');
    failed(await call('plan_apply', { plan_id: id }), 'CONFLICT');
    pve.quorate = false;
    failed(await call('start_vm', { vmid: 102 }), 'PRECONDITION_FAILED', /no quorum/);
    assert.deepEqual(pve.changes, []);
  });
});
