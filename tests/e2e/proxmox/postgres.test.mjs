// A change to a guest, on a gate that loses its shared database.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SECRET, startProxmox } from '../../fakes/proxmox/server.mjs';
import { Gate, succeeded } from '../../support/gate.mjs';
import { faultyLink, newStore } from '../../support/postgres.mjs';
import { until } from '../../support/wait.mjs';

test('a gate that loses its locks lets a migration run on', async (t) => {
  const [pve, link] = [await startProxmox(t), await faultyLink(t)];
  const gate = new Gate(t, { proxmox: { home: pve.settings } }, { env: { PVE_TOKEN: SECRET }, postgres: { ...newStore(), ...link.settings } });
  pve.nextTask.qmigrate = { hold: true };
  succeeded(await gate.run('migrate_guest', { guest: 102, target: 'pve1', wait_seconds: 0 }, '--yes'));
  await until('the task runs', () => pve.tasks[0]?.looked, 100_000);
  link.set('away');
  link.set('up');
  await until('the job has reported', async () => (await gate.run('audit_search', { text: 'stopped part-way' })).records.some(({ tool }) => tool === 'migrate_guest'), 100_000);
  assert.deepEqual([pve.changes.map(({ method }) => method), pve.tasks[0].endtime], [['POST'], undefined]);
});
