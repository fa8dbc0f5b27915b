// What a cluster's state really is: the rows and replies that tell of trouble, as Proxmox gives them.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { AUDITOR, now } from '../../fakes/proxmox/cluster.mjs';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';

async function findings(call, profile = 'standard') {
  const { checks } = succeeded(await call('health_run_check', { profile }));
  return Object.fromEntries(checks.filter(({ section }) => section === 'proxmox').map((row) => [/proxmox_(\w+)/.exec(row.check_id)[1], `${row.status} ${row.evidence ?? ''}`.trim()]));
}

const cephCheck = (severity, message, muted = false) => ({ severity, summary: { message }, muted });
function ceph(status, checks = {}, more = {}) {
  const names = ['pve1', 'pve2', 'Home'];
  return { health: { status, checks }, quorum_names: names, monmap: { mons: names.map((name) => ({ name })) }, osdmap: { num_osds: 6, num_up_osds: 6 },
    pgmap: { pgs_by_state: [{ state_name: 'active+clean', count: 33 }] }, ...more };
}

describe('the state of a cluster', { concurrency: 3 }, () => {
  test('a degraded pool, Ceph in error, a frozen VM, HA in error and failing replication are each found, with an auditor\'s token', async (t) => {
    const { pve, call } = await withProxmox(t);
    pve.privileges = new Set(AUDITOR);
    pve.ceph = ceph('HEALTH_OK');
    pve.replication.push({ id: '101-0', guest: 101, target: 'pve1', last_sync: now() - 3 * 86400, next_sync: now() + 60 });
    assert.deepEqual(new Set(Object.values(await findings(call, 'quick'))), new Set(['OK']));
    assert.equal(succeeded(await call('get_cluster_status')).settled, true);

    pve.node('pve2').pool = 'DEGRADED';
    pve.ceph = ceph('HEALTH_ERR', { PG_DAMAGED: cephCheck('HEALTH_ERR', '1 pg inconsistent') });
    pve.guests.get(100).status = 'io-error';
    pve.guests.get(104).ha = 'error';
    pve.node('Home').lrm = 'old timestamp - dead?';
    Object.assign(pve.replication[0], { fail_count: 4, error: 'out of space\n' });
    pve.storages[2].deadOn = ['pve2'];
    const found = await findings(call, 'quick');
    for (const [topic, text] of Object.entries({ zfs: /^WARN rpool on pve2 is DEGRADED/, ceph: /^CRIT PG_DAMAGED: 1 pg/, guests: /^CRIT VM 100 \(web\): io-error/,
      ha: /^CRIT VM 104 .*error; the agent on Home \(old timestamp/, replication: /^WARN VM 101 .* to pve1 fails.*3 days old: out of space/,
      storage: /^WARN nas on pve2 is not available/ })) assert.match(found[topic], text);
    const status = succeeded(await call('get_cluster_status'));
    assert.deepEqual([status.settled, status.ceph.health, status.ha.problems.length, status.replication.problems.length], [false, 'HEALTH_ERR', 2, 1]);
    assert.deepEqual(succeeded(await call('get_storage')).storages.find(({ storage }) => storage === 'nas').unavailable_on, ['pve2']);

    pve.inject(/ceph/, { status: 500, reason: 'got timeout' });
    Object.assign(pve.replication[0], { fail_count: 0, next_sync: now() - 86400 });
    const later = await findings(call, 'quick');
    assert.match(later.ceph, /^UNKNOWN .*got timeout/);
    assert.match(later.replication, /^WARN .*overdue/);
  });

  test('one backup job does not hide the failure of another, and a backup that failed its verification does not count', async (t) => {
    const { pve, call } = await withProxmox(t);
    const nightly = { vmid: '100,103', storage: 'nas' };
    pve.runBackupJob('pve1', nightly, 'job errors').starttime -= 7200;
    pve.runBackupJob('pve1', { all: 1, storage: 'local' }).starttime -= 3600;
    for (const guest of pve.guests.values()) pve.addBackup(guest, 'nas');
    pve.volumes.find(({ vmid }) => vmid === 101).verification = { state: 'failed' };
    pve.node('pve1').disks[1].health = 'SMART Disabled';
    const found = await findings(call);
    assert.match(found.tasks, /^WARN vzdump on pve1: job errors/);
    assert.match(found.backups, /^WARN VM 101 \(db\): none, but for one that failed its verification\.$/);
    assert.match(found.disks, /^UNKNOWN SMART is switched off for \/dev\/sda on pve1/);
    pve.task('pve1', 'vncproxy', 100, () => {});
    pve.runBackupJob('pve1', nightly);
    assert.equal((await findings(call)).tasks, 'OK');
  });

  test('a reboot asks Ceph first', async (t) => {
    const { pve, call } = await withProxmox(t, { policy: [{ tool: 'reboot_node', tier: 'red' }] });
    const reboot = (state) => Object.assign(pve, { ceph: state }) && call('reboot_node', { node: 'Home', dry_run: true });
    for (const [state, why] of [[ceph('HEALTH_WARN', { OSD_DOWN: cephCheck('HEALTH_WARN', '1 osds down') }), /1 osds down/],
      [ceph('HEALTH_OK', { PG_DEGRADED: cephCheck('HEALTH_WARN', 'degraded', true) }), /PG_DEGRADED/],
      [ceph('HEALTH_OK', {}, { pgmap: { pgs_by_state: [{ state_name: 'peering', count: 3 }] } }), /3 placement groups are peering/],
      [ceph('HEALTH_OK', {}, { quorum_names: ['Home'], monmap: { mons: [{}] } }), /0 of its 1 monitors/], [{}, /cannot be told/]]) failed(await reboot(state), 'PRECONDITION_FAILED', why);
    assert.match(succeeded(await reboot(ceph('HEALTH_WARN', { OSDMAP_FLAGS: cephCheck('HEALTH_WARN', 'noout flag(s) set') }))).plan.warnings.join(), /noout/);
  });

  test('load comes from the cluster\'s own figures', async (t) => {
    const { pve, call } = await withProxmox(t);
    pve.load = { iowait: 0.3 };
    assert.equal(succeeded(await call('get_guest', { guest: 100 })).cpu_percent, 25);
    const node = succeeded(await call('get_node_status', { node: 'pve1' }));
    assert.deepEqual([node.cpu_percent, node.iowait_percent], [10, 30]);
  });

  test('text is read as it was printed, and the agent\'s refusal in its own words', async (t) => {
    const { pve, call, apply } = await withProxmox(t, {}, { guest_exec: true });
    const web = Object.assign(pve.guests.get(100), { execStatus: { 'exited': 1, 'exitcode': 0, 'out-data': '● café\n' } });
    pve.syslog = ['● café'];
    assert.deepEqual(succeeded(await call('get_node_logs', { node: 'pve1' })).lines, ['● café']);
    assert.equal(succeeded(await apply('guest_exec', { guest: 100, command: 'uptime' })).stdout, '● café\n');
    web.agentError = { error: { class: 'CommandNotFound', desc: 'The command has been disabled' } };
    assert.match(succeeded(await call('get_guest_network', { guest: 100 })).message, /has been disabled/);
    pve.inject(/agent\/exec$/, { status: 200, body: JSON.stringify({ data: { result: web.agentError } }) });
    failed(await apply('guest_exec', { guest: 100, command: 'uptime' }), 'FAILED', /has been disabled/);
  });

  test('what a privilege or a switch hides is named', async (t) => {
    const { pve, gate, call } = await withProxmox(t);
    pve.volumes.push({ volid: 'local-lvm:vm-100-disk-0', node: 'pve1', content: 'images', vmid: 100 });
    assert.equal(succeeded(await call('get_storage_content', { content: 'images' })).message, '1 volume.');
    pve.privileges.delete('VM.Config.Disk');
    assert.match(succeeded(await call('get_storage_content', { content: 'images' })).message, /not known.*VM\.Config\.Disk/);
    pve.storages[2].disable = 1;
    failed(await call('get_backups', { storage: 'nas' }), 'PRECONDITION_FAILED', /nas is disabled/);
    pve.privileges.add('VM.Config.Disk').delete('SDN.Use');
    const { checks } = JSON.parse(Buffer.concat(await gate.spawn(['--json', 'doctor']).stdout.toArray()));
    assert.match(checks.find(({ name }) => /proxmox.*privileges/.test(name)).detail, /do not allow clone_guest \(SDN\.Use\); create_guest \(SDN\.Use\); restore_backup \(SDN\.Use\)/);
  });

  test('bridges, SDN and the firewall at each level', async (t) => {
    const { pve, call } = await withProxmox(t);
    const ssh = { type: 'in', action: 'ACCEPT', macro: 'SSH', source: '+admins', enable: 1 };
    pve.vnets.push({ vnet: 'dmz', zone: 'edge', tag: 20 });
    pve.firewalls = { '/cluster': { groups: { base: [ssh] }, ipset: { admins: [{ cidr: '192.0.2.0/24' }] }, rules: [{ type: 'group', action: 'base', enable: 1 }] },
      '/nodes/pve1/qemu/100': { options: { enable: 1 }, rules: [{ type: 'in', action: 'ACCEPT', dport: '443', proto: 'tcp' }] } };
    const cluster = succeeded(await call('get_network'));
    assert.deepEqual([cluster.sdn.vnets, cluster.sdn.zones[0].zone, cluster.firewall.groups.base[0].macro, cluster.firewall.ipsets.admins],
      [[{ vnet: 'dmz', zone: 'edge', tag: '20' }], 'edge', 'SSH', [{ cidr: '192.0.2.0/24' }]]);
    const guest = succeeded(await call('get_network', { guest: 'web' }));
    assert.match(guest.message, /without effect/);
    assert.deepEqual([guest.rules[0].dport, guest.rules[0].enabled, guest.cards[0].filtered], ['443', false, false]);
    pve.firewalls['/cluster'].options = { enable: 1 };
    const node = succeeded(await call('get_network', { node: 'pve1' }));
    assert.deepEqual([node.firewall.in_effect, node.interfaces.map(({ iface }) => iface), node.interfaces[1].vlan_aware], [true, ['eno1', 'vmbr0', 'vmbr1'], true]);
    succeeded(await call('get_network', { guest: 'dns' }));
    pve.privileges.delete('Sys.Audit');
    const blind = succeeded(await call('get_network'));
    assert.deepEqual([blind.incomplete, blind.rules, blind.firewall.enabled], [true, undefined, undefined]);
  });
});
