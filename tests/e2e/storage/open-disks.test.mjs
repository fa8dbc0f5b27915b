// A disk that a program writes to without claiming it, as a virtual machine does with one that is passed through.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { Machine, namespaceMissing } from '../../fakes/machine.mjs';
import { failed, Gate, OPSGATE, succeeded } from '../../support/gate.mjs';

test('a disk that a program has open for writing is in use', { skip: namespaceMissing() }, async (t) => {
  const machine = new Machine(t);
  for (const name of ['sdwa', 'sdwaa', 'sdwb', 'sdwc']) machine.disk(name);
  machine.partition('sdwb', 'sdwb1');
  // Its /dev is an empty folder of its own, where plain files stand for the devices.
  const guest = spawn('unshare', ['--mount', 'sh', '-c',
    'mount -t tmpfs none /dev && : >/dev/sdwc && exec 3<>/dev/sdwa 4>/dev/sdwb1 5</dev/sdwc && echo ready && read -r line']);
  t.after(() => guest.kill());
  await once(guest.stdout, 'data');
  const { call } = await new Gate(t, { toolsets: ['linux', 'storage'] }, { program: machine.program(OPSGATE) }).client();
  const roles = async () => succeeded(await call('disk_list')).disks.map(({ path, role }) => `${path} ${role}`).sort();

  assert.deepEqual(await roles(), ['/dev/sdwa in_use', '/dev/sdwaa unassigned', '/dev/sdwb in_use', '/dev/sdwc unassigned']);
  for (const disk_id of ['sdwa', 'sdwb']) {
    failed(await call('disk_secure_erase', { disk_id, dangerous: true }), 'PRECONDITION_FAILED', new RegExp(`open for writing in process ${guest.pid}`));
  }
  guest.stdin.end();
  await once(guest, 'exit');
  assert.deepEqual((await roles()).slice(0, 3), ['/dev/sdwa unassigned', '/dev/sdwaa unassigned', '/dev/sdwb has_data']);
});
