// Protection through every route, nodes as hosts, waking, commands in guests, and the spec's verification table.
import assert from 'node:assert/strict';
import dgram from 'node:dgram';
import { once } from 'node:events';
import http from 'node:http';
import os from 'node:os';
import { describe, test } from 'node:test';
import { SECRET, startProxmox, withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';

const refused = (envelope) => failed(envelope, 'PERMISSION_DENIED', 'protected');
const LOWERED = [{ tool: 'delete_guest', tier: 'red' }, { tool: 'reboot_node', tier: 'red' }];

async function sshSettings(t) {
  const { host } = await startSshd(t);
  return { ...host, ssh: undefined, user: os.userInfo().username };
}

describe('proxmox safety', { concurrency: 4 }, () => {
  for (const protection of [{ guests: [101] }, { guests: ['DB'] }, { tags: ['prod'] }, { pools: ['billing'] }, { hosts: ['pve2'] }]) {
    test(`protected ${JSON.stringify(protection)} holds through every route`, async (t) => {
      const config = { protected: protection, policy: LOWERED, commands: { unlisted: 'ask' } };
      const { pve, call, use } = await withProxmox(t, config, { guest_exec: true });
      const own = pve.addBackup(pve.guests.get(101), 'nas');
      const foreign = pve.addBackup(pve.guests.get(100), 'nas');
      for (const guest of [101, 'db']) {
        for (const [tool, args] of Object.entries({ start_vm: {}, stop_vm: { force: true }, restart_vm: {}, create_snapshot: { name: 'ab' }, rollback_snapshot: { name: 'ab' },
          delete_snapshot: { name: 'ab' }, create_backup: {}, clone_guest: { name: 'copy' }, update_guest: { tags: [] }, resize_disk: { disk: 'scsi0', size: '+1G' },
          migrate_guest: { target: 'pve1' }, guest_exec: { command: 'uptime' }, unlock_guest: {}, delete_guest: {} })) refused(await call(tool, { guest, ...args }));
      }
      refused(await call('restore_backup', { volid: own }));
      refused(await call('reboot_node', { node: 'pve2' }));
      refused(await call('node_maintenance', { action: 'drain', node: 'pve2' }));
      for (const action of ['protect', 'delete']) refused(await call('manage_volume', { action, volid: own }));
      const onto = protection.hosts ? { node: 'pve2' } : {};
      refused(await call('restore_backup', { volid: foreign, vmid: 101, ...onto }));
      refused(await call('clone_guest', { guest: 9000, name: 'copy', newid: 101, target: onto.node }));
      pve.guests.get(100).companions = ['vm:101'];
      refused(await call('migrate_guest', { guest: 100, target: 'Home' }));
      for (const command of ['qm stop 101', 'sudo qm set 0101 --tags x', 'sh -c "pct destroy 101"', 'pvesh create /nodes/localhost/qemu/101/status/stop',
        'ha-manager set vm:101 --state stopped', 'pvesh set /pools/x --vms 100,101 --delete', 'zfs rename tank/vm-101-disk-0 tank/x', 'qm clone 9000 101',
        'pvesh create /nodes/pve2/stopall', 'vzdump --all', 'systemctl kill 101.scope', 'systemctl stop pve-guests',
        'cp /tmp/x /etc/pve/qemu-server/101.conf', 'rm -r /etc/pve/nodes/pve2', 'mv /etc/pve/qemu-server /tmp/x', 'for id in 100 101; do qm stop $id; done']) {
        refused(await call('execute_ssh', { host: 'local', command, dry_run: true }));
      }
      refused(await call('file_write', { host: 'local', path: '/rpool/data/subvol-101-disk-0/etc/motd', content: '', dry_run: true }));
      succeeded(await call('execute_ssh', { host: 'local', command: 'qm set 100 --memory 2048', dry_run: true }));
      succeeded(await call('stop_vm', { vmid: 100, dry_run: true }));
      succeeded(await call('get_guest', { guest: 101 }));

      await use({ protected: { ...protection, reads: 'deny' } });
      refused(await call('get_guest', { guest: 'db' }));
      assert.doesNotMatch(JSON.stringify([succeeded(await call('get_vms')).guests, succeeded(await call('get_backups')).backups.map(({ vmid }) => vmid)]), /\b101\b/);
      assert.deepEqual(pve.changes, []);
    });
  }

  test('what cannot be judged is refused, and protection is not the model\'s to give or to dodge', async (t) => {
    const config = { protected: { tags: ['prod'], pools: ['billing'], guests: ['vault', 105], hosts: ['192.0.2.61'] }, commands: { unlisted: 'ask' } };
    const { pve, call, use } = await withProxmox(t, config);
    pve.node('Home').ip = '192.0.2.61';
    refused(await call('start_vm', { vmid: 102 }));
    refused(await call('migrate_guest', { guest: 100, target: 'home' }));
    refused(await call('update_guest', { guest: 100, tags: 'web;PROD' }));
    refused(await call('update_guest', { guest: 100, name: 'vault' }));
    assert.match(succeeded(await call('clone_guest', { guest: 9000, name: 'copy', dry_run: true })).plan.description, /VM 106/);
    pve.privileges.delete('Sys.Audit');
    refused(await call('start_vm', { vmid: 102 }));
    pve.privileges.add('Sys.Audit').delete('Pool.Audit');
    failed(await call('stop_vm', { vmid: 100 }), 'PERMISSION_DENIED', /Pool\.Audit/);
    pve.inject(/resources/, { status: 500, reason: 'down' });
    failed(await call('execute_ssh', { host: 'local', command: 'qm stop 100', dry_run: true }), 'UNAVAILABLE', /cannot be told/);

    await use({ policy: [{ tool: 'stop_*', hosts: ['pve2'], tier: 'black' }] }, { nodes: { pve2: {} } });
    failed(await call('stop_vm', { vmid: 101 }), 'PERMISSION_DENIED', 'policy');
    failed(await call('stop_vm', { vmid: 100 }), 'APPROVAL_REQUIRED');
    failed(new Gate(t, { proxmox: { home: pve.settings }, policy: [{ tool: 'stop_*', hosts: ['pev2'], tier: 'black' }] }).call('get_vms'), 'INVALID_ARGUMENT', /pev2/);
  });

  test('protection holds when a guest has no name yet, or a privilege is missing', async (t) => {
    const commands = { unlisted: 'ask' };
    const { pve, call, use } = await withProxmox(t, { protected: { hosts: ['192.0.2.61'] } });
    pve.privileges.delete('Sys.Audit');
    refused(await call('wake_node', { node: 'Home', dry_run: true }));

    await use({ protected: { guests: ['db'], reads: 'deny' }, commands });
    const volid = pve.addBackup(Object.assign(pve.guests.get(101), { fresh: true }), 'nas');
    for (const command of ['qm stop 101', 'vzdump --all']) refused(await call('execute_ssh', { host: 'local', command, dry_run: true }));
    refused(await call('get_guest', { guest: 101 }));
    assert.match(succeeded(await call('restore_backup', { volid, dry_run: true })).plan.warnings.join(), /protected guest db cannot be told/);

    await use({ protected: { hosts: ['pve2'], reads: 'deny' } });
    pve.requests.length = 0;
    succeeded(await call('get_vms'));
    assert.deepEqual(pve.requests.map(({ path }) => path), ['/cluster/resources', '/cluster/status']);
    assert.doesNotMatch(failed(await call('get_node_status', { node: 'none' }), 'NOT_FOUND', /pve1/).hint, /pve2/);

    await use({ protected: { guests: [102], reads: 'deny' } });
    for (const vmid of [100, 102]) pve.guests.get(vmid).config.name = 'twin';
    assert.doesNotMatch(failed(await call('get_guest', { guest: 'twin' }), 'INVALID_ARGUMENT', /100/).error, /102/);

    await use({ protected: { pools: ['billing'], reads: 'deny' } });
    pve.privileges.delete('Pool.Audit');
    refused(await call('get_backups'));
    assert.doesNotMatch(JSON.stringify(succeeded(await call('health_run_check'))), /VM 101/);
    assert.deepEqual(pve.changes, []);
  });

  test('a protected container\'s unit cannot be restarted, also when the cluster is split', { skip: sandboxMissing() }, async (t) => {
    const pve = await startProxmox(t);
    const { gate, standIn, write } = sandbox(t, { proxmox: { home: pve.settings }, protected: { guests: ['dns'], hosts: ['127.0.0.61'] } });
    gate.env.PVE_TOKEN = SECRET;
    write('run/systemd/system/present');
    standIn('systemctl', 'for unit; do case $unit in *@*|pve-guests*) printf "Id=%s\\nNames=%s\\nLoadState=loaded\\nActiveState=active\\n\\n" $unit $unit;; esac; done');
    const restart = (service) => gate.run('restart_service', { host: 'local', service, dry_run: true });
    failed(await restart('pve-container@200'), 'PERMISSION_DENIED', /guest 200.*protected/);
    succeeded(await restart('pve-container@201'));
    pve.node('pve1').name = pve.guests.get(200).node = os.hostname().split('.')[0];
    pve.inject(/cluster\/status/, { status: 200, body: '{"data":[{"type":"cluster","quorate":0}]}' });
    failed(await restart('pve-guests'), 'PERMISSION_DENIED', /guest 200.*protected/);
  });

  test('a cluster\'s nodes are a group, but not those whose name another cluster has too', { skip: sshdMissing() }, async (t) => {
    const ssh = await sshSettings(t);
    const { pve, call, use } = await withProxmox(t, {}, { ssh });
    const uname = (host) => call('execute_ssh', { host, command: 'uname -s' });
    const all = JSON.stringify(succeeded(await uname('proxmox')));
    for (const name of ['pve1', 'pve2', 'Home', 'Linux']) assert.match(all, new RegExp(name));
    const other = await startProxmox(t);
    other.nodes = [{ name: 'pve1', online: true, ip: '127.0.0.1' }, { name: 'far', online: true, ip: '127.0.0.1' }];
    await use({ proxmox: { home: { ...pve.settings, ssh }, work: { ...other.settings, ssh } } });
    assert.match(JSON.stringify(await uname('work')), /More than one cluster has a node pve1/);
    for (const host of ['pve1,far', 'pve1']) failed(await uname(host), 'INVALID_ARGUMENT', /More than one cluster/);
  });

  test('nodes are hosts, by the cluster\'s spelling', { skip: sshdMissing() }, async (t) => {
    const ssh = await sshSettings(t);
    const { pve, call, use } = await withProxmox(t, {}, { ssh });
    const ran = succeeded(await call('execute_ssh', { node: 'home', command: 'uname -s' }));
    assert.deepEqual([ran.node, ran.stdout], ['Home', 'Linux\n']);
    assert.ok(Array.isArray(succeeded(await call('get_node_temperature', { node: 'pve1' })).readings));
    assert.ok(succeeded(await call('health_run_check', { host: 'pve1', profile: 'quick' })).checks.some(({ check_id: id }) => id === 'proxmox_quorum:home'));
    failed(await call('system_get_status', { host: 'pve9' }), 'NOT_FOUND');
    failed(await call('restart_service', { service: 'cron', dry_run: true }), 'INVALID_ARGUMENT', /must name its host/);
    await use({ protected: { hosts: ['proxmox'] } }, { ssh, nodes: { pve1: { address: '127.0.0.1' } } });
    [0, 1, 2].forEach(pve.close);
    succeeded(await call('execute_ssh', { node: 'pve1', command: 'uname' }));
    refused(await call('restart_service', { node: 'pve1', service: 'cron', dry_run: true }));
    failed(await call('execute_ssh', { node: 'pve2', command: 'uname' }), 'UNAVAILABLE', /Proxmox node is not known/);
  });

  test('temperatures keep their names when a zone cannot be read', async (t) => {
    const { gate, call, use } = await withProxmox(t);
    for (const [name, text] of Object.entries({ 'thermal/thermal_zone0/type': 'iwlwifi', 'thermal/thermal_zone1/type': 'x86_pkg_temp', 'thermal/thermal_zone1/temp': '47500',
      'hwmon/hwmon0/name': 'nvme', 'hwmon/hwmon0/temp1_input': '38900', 'hwmon/hwmon0/temp1_label': 'Composite' })) gate.file(`sys/class/${name}`, `${text}\n`);
    await use({ hosts: { pve1: { root: gate.files } } });
    const { readings, notes } = succeeded(await call('get_node_temperature', { node: 'pve1' }));
    assert.deepEqual(readings, [{ zone: 'x86_pkg_temp', tempC: '47.5' }, { zone: 'nvme Composite', tempC: '38.9' }]);
    assert.match(notes[0], /iwlwifi/);
    failed(await call('get_node_temperature', { node: 'pve2' }), 'NOT_FOUND', /need SSH/);
  });

  test('wake_node sends a magic packet, asks the API or calls a relay', async (t) => {
    const { pve, call, use } = await withProxmox(t);
    assert.equal(succeeded(await call('wake_node', { node: 'Home' })).changed, false);
    pve.node('Home').online = false;
    failed(await call('wake_node', { node: 'Home' }), 'FAILED', /No wake on LAN MAC/);
    pve.node('Home').mac = 'bc:24:11:00:00:03';
    assert.equal(succeeded(await call('wake_node', { node: 'home' })).via, 'api');

    const relay = http.createServer((request, response) => response.end(`woke ${request.url}`)).listen(0, '127.0.0.1');
    const socket = dgram.createSocket('udp4').bind(0, '127.0.0.1');
    await Promise.all([once(relay, 'listening'), once(socket, 'listening')]);
    t.after(() => relay.close() && socket.close());
    await use({}, { wake: { relay: `http://127.0.0.1:${relay.address().port}/wake/{node}` } });
    const relayed = succeeded(await call('wake_node', { node: 'home' }));
    assert.deepEqual([relayed.httpStatus, relayed.response], [200, 'woke /wake/Home']);

    await use({}, { nodes: { Home: { mac: 'BC-24-11-00-00-03' } }, wake: { address: '127.0.0.1', port: socket.address().port } });
    [0, 1, 2].forEach(pve.close);
    const arrived = once(socket, 'message');
    assert.equal(succeeded(await call('wake_node', { node: 'Home' })).status, 'sent');
    assert.equal((await arrived)[0].toString('hex'), 'ff'.repeat(6) + 'bc2411000003'.repeat(16));
  });

  test('guest_exec is off until enabled, and then follows the command policy', async (t) => {
    const { pve, call, apply, use } = await withProxmox(t);
    failed(await call('guest_exec', { guest: 100, command: 'uptime' }), 'PERMISSION_DENIED', 'guest_exec');
    await use({}, { guest_exec: true });
    for (const [command, rule] of [['rm -rf /', 'black'], ['touch /tmp/x', 'commands.unlisted'], ['cat /etc/shadow', 'files.secret'], ['cat /root/notes', 'files.readable'],
      ['cat /etc/sh*', 'commands.unlisted']]) failed(await call('guest_exec', { guest: 100, command }), 'PERMISSION_DENIED', rule);
    failed(await call('guest_exec', { guest: 200, command: 'uptime' }), 'PRECONDITION_FAILED', /SSH/);
    const web = Object.assign(pve.guests.get(100), { execStatus: { exited: 1, exitcode: 0, 'out-data': 'up\npassword=hunter22\n' } });
    assert.equal(succeeded(await apply('guest_exec', { guest: 100, command: 'uptime' })).stdout, 'up\npassword=[REDACTED]\n');
    assert.match(web.ran.join(' '), /^\/bin\/sh -c .*uptime/);
    web.execStatus = { exited: 1 };
    assert.match(succeeded(await apply('guest_exec', { guest: 100, command: 'uptime' })).message, /status unknown/);
    web.execStatus = undefined;
    failed(await apply('guest_exec', { guest: 100, command: 'uptime', timeout: 100 }), 'OUTCOME_UNKNOWN', /cannot stop it/);
    await use({ commands: { unlisted: 'ask' }, protected: { services: ['docker'] } }, { guest_exec: true });
    refused(await call('guest_exec', { guest: 100, command: 'systemctl stop docker.socket' }));
  });
});

// The table's other rows: the build treats warnings as errors, and the tests above read temperatures over SSH.
test('the verification table of the specification', async (t) => {
  const { pve, gate, call, use } = await withProxmox(t);
  pve.nodes.push({ name: 'agent1', online: true });
  pve.add(300, 'qemu', 'agent1', 'agent');
  const client = await use({ protected: { hosts: ['agent1'], guests: [103], services: ['docker'] } });
  await t.test('the server starts and completes the MCP initialization', () => assert.equal(client.getServerVersion().name, 'opsgate'));
  await t.test('18 tools are registered: 9 green, 3 yellow, 6 red', async () => {
    const tiers = Object.fromEntries(gate.json(['tools']).tools.map(({ name, tier }) => [name, tier]));
    const listed = (await client.listTools()).tools.map(({ name }) => name);
    for (const [tier, names] of Object.entries({
      green: 'get_cluster_status get_node_status get_vms get_containers get_storage get_cluster_resources get_node_temperature get_recent_tasks get_backups',
      yellow: 'execute_ssh restart_service wake_node', red: 'start_vm stop_vm restart_vm start_container stop_container restart_container' })) {
      for (const name of names.split(' ')) assert.deepEqual([name, tiers[name], listed.includes(name)], [name, tier, true]);
    }
  });
  await t.test('VMID 103 is blocked', async () => refused(await call('stop_vm', { node: 'pve1', vmid: 103, confirmed: true })));
  await t.test('the node agent1 is blocked', async () => {
    refused(await call('start_vm', { vmid: 300, confirmed: true }));
    refused(await call('restart_service', { node: 'agent1', service: 'cron', dry_run: true }));
  });
  await t.test('the Docker service is blocked', async () => refused(await call('restart_service', { node: 'local', service: 'docker.service', dry_run: true })));
  await t.test('rm -rf / is blocked', async () => failed(await call('execute_ssh', { node: 'local', command: 'rm -rf /', dry_run: true }), 'PERMISSION_DENIED', 'black'));
  await t.test('red is blocked without approval', async () => failed(await call('stop_vm', { node: 'pve1', vmid: 100, confirmed: true }), 'APPROVAL_REQUIRED'));
  await t.test('black is always blocked', async () => failed(await call('reboot_node', { node: 'pve2', confirmed: true }), 'PERMISSION_DENIED', 'black'));
  await t.test('an unknown tool is blocked', () => failed(gate.call('destroy_cluster'), 'PERMISSION_DENIED', 'unknown_tool'));
  await t.test('executions are logged to SQLite', () => {
    assert.deepEqual(gate.log().filter(({ tool }) => tool === 'stop_vm').map(({ outcome }) => outcome).sort(), ['pending', 'refused']);
    assert.deepEqual(pve.changes, []);
  });
});
