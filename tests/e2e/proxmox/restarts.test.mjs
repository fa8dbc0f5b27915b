// Restarts of guests that are slow to shut down, or do not come back.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { now } from '../../fakes/proxmox/cluster.mjs';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';

const verbs = (pve) => pve.changes.map(({ path }) => path.split('/').at(-1));
const hasRestarted = (guest) => guest.status === 'running' && guest.booted > now() - 3600;

describe('restarts', { concurrency: 4 }, () => {
  for (const [tool, vmid] of [['restart_vm', 100], ['restart_container', 200]]) {
    test(`${tool} passes its timeout on`, async (t) => {
      const { pve, apply } = await withProxmox(t);
      const guest = Object.assign(pve.guests.get(vmid), { shutdownSeconds: 90, stuck: true });
      succeeded(await apply(tool, { vmid, timeout: 120 }));
      assert.deepEqual([pve.changes.map(({ parameters }) => parameters), hasRestarted(guest)], [[{ timeout: '120' }], true]);
    });

    test(`${tool} starts a guest that went down after Proxmox gave up, or says that it is off`, async (t) => {
      const { pve, apply } = await withProxmox(t);
      const guest = Object.assign(pve.guests.get(vmid), { shutdownSeconds: 90, stuck: true });
      assert.equal(succeeded(await apply(tool, { vmid })).status, 'running');
      assert.deepEqual([verbs(pve), hasRestarted(guest)], [['reboot', 'start'], true]);
      Object.assign(guest, { broken: true, booted: now() - 7200 });
      assert.equal(failed(await apply(tool, { vmid, timeout: 30 }), 'FAILED', /is off.*start failed/).status, 'stopped');
    });

    test(`${tool} says that a guest is off when Proxmox cannot start it again`, async (t) => {
      const { pve, apply } = await withProxmox(t, {}, { settle_timeout: '1s' });
      pve.guests.get(vmid).broken = true;
      failed(await apply(tool, { vmid }), 'FAILED', /is off.*start_/);
      assert.deepEqual(verbs(pve), ['reboot']);
    });
  }

  test('a guest that HA brings back is not started again', async (t) => {
    const { pve, apply } = await withProxmox(t);
    const guest = Object.assign(pve.guests.get(100), { shutdownSeconds: 20, ha: 'started' });
    guest.config.startup = 'order=1,down=10';
    succeeded(await apply('restart_vm', { vmid: 100 }));
    assert.deepEqual([verbs(pve), hasRestarted(guest)], [['reboot'], true]);
  });

  test('a guest that may still go down is an unknown outcome, and one that was never asked is a failure', async (t) => {
    const { pve, apply } = await withProxmox(t, {}, { settle_timeout: '1s' });
    pve.nextTask.qmreboot = { error: "can't lock file '/var/lock/qemu-server/lock-100.conf' - got timeout" };
    failed(await apply('restart_vm', { vmid: 100 }), 'FAILED', /can't lock file/);
    pve.guests.get(100).ignoresAcpi = true;
    failed(await apply('restart_vm', { vmid: 100 }), 'OUTCOME_UNKNOWN', /stays off.*start_vm/);
    assert.deepEqual(verbs(pve), ['reboot', 'reboot']);
  });
});
