// ZFS goes on printing the kernel name of a drive that it has closed, though that name may have passed to another disk.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Machine, namespaceMissing } from '../../fakes/machine.mjs';
import { status, ZPOOL } from '../../fakes/zpool.mjs';
import { failed, Gate, OPSGATE, succeeded } from '../../support/gate.mjs';

const raidz = (...drives) => status('DEGRADED', ['  raidz1-0 DEGRADED', ...drives.map((drive) => `    ${drive}`)]);

test('a healthy disk is never named as the failed one', { skip: namespaceMissing() }, async (t) => {
  const machine = new Machine(t);
  for (const disk of ['sdxa', 'sdxb', 'sdxc', 'sdxd']) {
    machine.disk(disk);
    machine.partition(disk, `${disk}1`);
    machine.block(`${disk}9`, { partition: 9, size: 16384 }, `sys/block/${disk}/${disk}9`);
  }
  machine.disk('sdxn');
  machine.md('md901', 'other', { sdxd1: 'in_sync' }, { level: 'raid1' });
  machine.mkdir('sys/module/zfs');
  for (const [name, script] of Object.entries({ zpool: ZPOOL, zfs: 'printf "tank\\t/tank\\n"', udevadm: ':' })) machine.standIn(name, script);
  machine.write({ list: 'tank\t77\t1000000\t1000\n' });
  const gate = new Gate(t, { toolsets: ['linux', 'storage'] }, { program: machine.program(OPSGATE, ['sys/module']) });
  const { call } = await gate.client();
  const show = (first) => machine.write({ status: raidz(first, '/dev/sdxa1 ONLINE', '/dev/sdxb1 ONLINE'),
    ids: raidz(first.replace(/^\S+/, '9911'), '1100 ONLINE', '2200 ONLINE') });
  const serials = async () => succeeded(await call('raid_list')).arrays.find(({ name }) => name === 'tank').members.map(({ serial }) => serial);
  const replace = (old) => call('raid_replace_drive', { array_id: 'tank', old, new: 'sdxn' });

  for (const row of ['/dev/sdxb1 FAULTED 0 0 0  corrupted data', '/dev/sdxc1 FAULTED 0 0 0  corrupted data', '/dev/sdxb1 OFFLINE 0 0 0',
    '/dev/sdxa1 FAULTED 0 0 0  too many errors', '/dev/sdxd1 FAULTED 0 0 0  external device fault', '/dev/sdxc1 SPLIT 0 0 0  split into new pool']) {
    await t.test(row, async () => {
      show(row);
      assert.deepEqual(await serials(), [undefined, 'SN-sdxa', 'SN-sdxb']);
      const { checks } = succeeded(await call('health_run_check', { profile: 'quick' }));
      assert.doesNotMatch(checks.find(({ check_id: id }) => id === 'raid_integrity_tank').evidence, /SN-/);
      for (const old of ['missing', row.split(' ')[0]]) assert.doesNotMatch(JSON.stringify(failed(await replace(old), 'APPROVAL_REQUIRED').plan), /SN-sdx[a-d]/);
    });
  }

  await t.test('a drive that failed under its own name keeps its serial', async () => {
    for (const row of ['/dev/sdxc1 FAULTED 3 90 0  too many errors', '/dev/sdxc1 OFFLINE 0 0 0', '/dev/sdxc1 DEGRADED 0 0 40  too many errors']) {
      show(row);
      assert.deepEqual(await serials(), ['SN-sdxc', 'SN-sdxa', 'SN-sdxb']);
    }
  });

  await t.test('a name that two members have is never given to zpool', async () => {
    show('/dev/sdxb1 FAULTED 0 0 0  corrupted data');
    failed(await replace('SN-sdxb'), 'PRECONDITION_FAILED', /Replace the failed drive first/);
    fs.rmSync(machine.at('ids'));
    failed(await replace('missing'), 'PRECONDITION_FAILED', /zpool status -g/);
    show('/dev/sdxb1 FAULTED 0 0 0  corrupted data');
    machine.write({ after: raidz('/dev/sdxn ONLINE', '/dev/sdxa1 ONLINE', '/dev/sdxb1 ONLINE').replaceAll('DEGRADED', 'ONLINE') });
    const { plan_id } = failed(await replace('missing'), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    succeeded(await call('plan_apply', { plan_id, wait_seconds: 60 }));
    assert.equal(fs.readFileSync(machine.at('asked'), 'utf8'), 'replace tank 9911 /dev/sdxn\n');
  });
});
