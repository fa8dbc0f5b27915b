import assert from 'node:assert/strict';
import { test } from 'node:test';
import { namespaceMissing } from '../../fakes/machine.mjs';
import { countRoundTrips } from '../../support/round-trips.mjs';
import { sshdMissing } from '../../support/sshd.mjs';

test('round trips over SSH do not grow with the disks', { skip: sshdMissing() || namespaceMissing() }, async (t) => {
  for (const disks of [5, 500]) {
    const [health, list] = await countRoundTrips(t, disks, [['health_run_check', { profile: 'quick' }], ['disk_list', { only_unassigned: true }]]);
    assert.deepEqual([health.trips, list.trips, list.result.total], [2, 2, disks]);
  }
});
