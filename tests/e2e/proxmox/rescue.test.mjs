// A VM that won't boot.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { test } from 'node:test';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';

const skip = sshdMissing() || (spawnSync('unshare', ['-rm', 'true']).status !== 0 && 'a mount namespace cannot be made');

test('get_guest shows the last failed task, and boot_order is checked, set and undone', async (t) => {
  const { pve, call, apply } = await withProxmox(t);
  assert.equal(succeeded(await call('get_guest', { guest: 102 })).last_failed_task, undefined);
  for (const error of ['an older failure', 'QEMU exited with code 1']) {
    pve.nextTask.qmstart = { error, log: ['kvm: no such disk'] };
    failed(await apply('start_vm', { vmid: 102 }), 'FAILED');
  }
  const { config } = pve.guests.get(102);
  failed(await call('update_guest', { guest: 102, boot_order: ['sata3'] }), 'INVALID_ARGUMENT', /no sata3.*scsi0/);
  failed(await call('update_guest', { guest: 200, boot_order: ['rootfs'] }), 'INVALID_ARGUMENT', /container/);
  succeeded(await apply('update_guest', { guest: 102, boot_order: ['net0', 'scsi0'] }));
  const { plan_id } = succeeded(await apply('update_guest', { guest: 102, boot_order: ['scsi0;net0'] }));
  assert.equal(config.boot, 'order=scsi0;net0');
  succeeded(await apply('plan_undo', { plan_id }));
  assert.equal(config.boot, 'order=net0;scsi0');
  const { last_failed_task: task } = succeeded(await call('get_guest', { guest: 102 }));
  assert.deepEqual([task.type, task.exitstatus, task.log.slice(-2)], ['qmstart', 'QEMU exited with code 1', ['kvm: no such disk', 'TASK ERROR: QEMU exited with code 1']]);
});

test('unlock_guest clears a lock over SSH, but not one that a task may hold', { skip }, async (t) => {
  const { host } = await startSshd(t);
  const { pve, gate, call, apply, use } = await withProxmox(t);
  const [vm, ran] = [pve.guests.get(100), gate.file('ran', '')];
  const unlock = () => call('unlock_guest', { guest: 100 });
  assert.equal(succeeded(await unlock()).changed, false);
  Object.defineProperty(vm, 'lock', { get: () => (fs.readFileSync(ran, 'utf8') === 'unlock 100\n' ? undefined : 'backup') });
  failed(await unlock(), 'PRECONDITION_FAILED', /needs SSH/);

  await use({ hosts: { pve1: host } });
  failed(await unlock(), 'APPROVAL_REQUIRED');
  pve.node('pve1').ip = '127.0.0.2';
  failed(await unlock(), 'PRECONDITION_FAILED', /needs SSH.*group home/);
  pve.node('pve1').ip = '127.0.0.1';

  const qm = gate.file('bin/qm', '#!/bin/sh\n', 0o755);
  const login = gate.file('login', `mount --bind ${gate.file('bin')} /usr/local/sbin && exec sh -c "$SSH_ORIGINAL_COMMAND"\n`);
  fs.writeFileSync(`${host.identity}.pub`, `command="unshare -rm sh ${login}" ${fs.readFileSync(`${host.identity}.pub`, 'utf8')}`);
  await use({}, { ssh: { ...host, ssh: undefined, user: os.userInfo().username } });
  for (const [node, type, id] of [['pve1', 'vzdump', ''], ['pve2', 'qmigrate', 100]]) {
    pve.task(node, type, id, () => {});
    failed(await unlock(), 'PRECONDITION_FAILED', new RegExp(`${type}.*still runs`));
    pve.release();
  }
  pve.privileges.delete('Sys.Audit');
  assert.notEqual((await unlock()).code, 'APPROVAL_REQUIRED');
  pve.privileges.add('Sys.Audit');
  pve.task('pve1', 'vncproxy', 100, () => {});
  failed(await apply('unlock_guest', { guest: 100 }), 'FAILED', /still locked/);
  fs.appendFileSync(qm, `echo "$@" >${ran}\n`);
  assert.match(succeeded(await apply('unlock_guest', { guest: 100 })).message, /is unlocked/);

  gate.file('bin/pct', `#!/bin/sh\necho pct "$@" >${ran}\n`, 0o755);
  Object.defineProperty(pve.guests.get(200), 'lock', { get: () => (fs.readFileSync(ran, 'utf8') === 'pct unlock 200\n' ? undefined : 'snapshot') });
  assert.match(succeeded(await apply('unlock_guest', { guest: 'dns' })).message, /CT 200.*is unlocked/);
});
