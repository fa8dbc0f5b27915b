// A cluster is patched node by node under one approval. Each node is an sshd with a boot id of its own, and a stand-in for apt.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { Machine, namespaceMissing } from '../../fakes/machine.mjs';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';

const NODES = ['pve1', 'pve2', 'Home'];
const APT = `case $* in *--simulate*) printf '%s\\n' '1 upgraded, 0 newly installed, 0 to remove' 'Inst curl [1-1] (2-1 Debian:13/stable [x86_64])';;
*) echo 2-1 >"$state/installed";; esac`;
const ENTER = `set -e; mount --bind "$0/boot_id" /proc/sys/kernel/random/boot_id; mount --bind "$0/var/lib" /var/lib
  mount --bind "$0/stand-ins" /usr/local/sbin; exec "$@"`;

const steps = NODES.flatMap((node) => [
  { tool: 'node_maintenance', arguments: { action: 'drain', node } },
  { tool: 'package_upgrade', arguments: { host: node } },
  { tool: 'reboot_node', arguments: { node } },
  { tool: 'get_cluster_status', arguments: {}, expect: { settled: true }, within: 120 },
  { tool: 'node_maintenance', arguments: { action: 'return', node } },
]);

async function startNode(t, name) {
  const machine = new Machine(t);
  machine.write({ 'boot_id': `${name}-before\n`, 'installed': '1-1\n', 'var/lib/apt/lists/main_Packages': '', 'var/lib/dpkg/status': 'Package: curl' });
  for (const [program, script] of Object.entries({ 'apt-get': APT, 'dpkg': ':', 'pveversion': ':', 'systemctl': 'exit 127',
    'dpkg-query': 'case $1 in -L) echo /usr/bin/curl;; *) echo "ii curl x86_64 $(cat "$state/installed")";; esac' })) machine.standIn(program, script);
  const { host } = await startSshd(t, ['unshare', '--mount', 'sh', '-c', ENTER, machine.root]);
  return { name, machine, host: { ...host, groups: ['proxmox'] }, version: () => fs.readFileSync(machine.at('installed'), 'utf8').trim() };
}

/** `reboots` gets what was true of each node as it went down. Ceph then takes a few looks to recover. */
async function cluster(t) {
  const nodes = await Promise.all(NODES.map((name) => startNode(t, name))), reboots = [];
  const world = await withProxmox(t, { hosts: Object.fromEntries(nodes.map(({ name, host }) => [name, host])), policy: [{ tool: 'reboot_node', tier: 'red' }] });
  const { pve } = world, places = () => [...pve.guests.values()].map(({ vmid, node, status }) => `${vmid} ${node} ${status}`);
  pve.ceph = { health: { status: 'HEALTH_OK' } };
  Object.assign(pve.guests.get(104), { ha: 'started', status: 'running' });
  for (const { name, machine, version } of nodes) {
    pve.inject(new RegExp(`POST /nodes/${name}/status`), { before: () => {
      reboots.push([name, version(), places().filter((place) => place.endsWith(`${name} running`))]);
      machine.write({ boot_id: `${name}-after\n` });
      pve.inject(/ceph/, { status: 200, times: 2, body: JSON.stringify({ data: { health: { status: 'HEALTH_WARN', checks: { PG_DEGRADED: {} } } } }) });
    } });
  }
  return { ...world, nodes, reboots, places };
}

describe('patching a cluster', { skip: namespaceMissing() || sshdMissing() }, () => {
  test('each node is drained, upgraded, rebooted and filled again, under one approval', async (t) => {
    const { pve, gate, call, reboots, places } = await cluster(t);
    pve.guests.get(102).status = 'running';
    const before = places(), { plan_id } = failed(await call('plan_create', { reason: 'Monthly updates', on_failure: 'stop', steps }), 'APPROVAL_REQUIRED');
    assert.deepEqual(pve.changes, []);
    gate.approve(plan_id);
    succeeded(await call('plan_apply', { plan_id, wait_seconds: 280 }));
    assert.deepEqual(reboots, NODES.map((name) => [name, '2-1', []]));
    assert.deepEqual(places(), before);
  });

  test('a migration that fails stops it before that node is touched, and the guests that had left come back', async (t) => {
    const { pve, apply, nodes, reboots, places } = await cluster(t), before = places();
    pve.guests.get(104).pinned = true;
    failed(await apply('plan_create', { reason: 'Monthly updates', steps }, 280), 'FAILED', /drain of pve2 stopped at VM 104.*migration aborted/);
    assert.deepEqual([reboots.map(([name]) => name), nodes.map(({ version }) => version())], [['pve1'], ['2-1', '1-1', '1-1']]);
    assert.ok(pve.changes.some(({ path }) => path.endsWith('/101/migrate')));
    assert.deepEqual(places(), before);
  });
});
