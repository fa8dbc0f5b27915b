// The reading tools on this machine, against what Node sees; and health on a folder whose files say what we choose.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

test('status, inventory and rates describe this machine', async (t) => {
  const { call } = await new Gate(t, null).client();
  const [status, inventory, rates] = (await Promise.all(['system_get_status', 'system_get_inventory', 'system_get_performance'].map((tool) => call(tool)))).map(succeeded);
  assert.deepEqual([status.hostname, status.os.kernel, status.memory.total_kb * 1024, status.load_avg.length], [os.hostname(), os.release(), os.totalmem(), 3]);
  assert.equal(inventory.cpu.logical_cores, os.cpus().length);
  const busy = rates.samples.find(({ name }) => name === 'cpu_busy_pct').value;
  assert.ok(busy >= 0 && busy <= 100 && rates.interval_seconds >= 1);
});

test('a socket and a process show up with their owner, and without their secrets', async (t) => {
  const { call } = await new Gate(t, null).client();
  const server = http.createServer().listen(0, '127.0.0.1');
  const child = spawn('sh', ['-c', 'read line', 'sh', 'marker', '--password', 'canary1', 'mysql', '-pcanary2']);
  t.after(() => { server.close(); child.kill(); });
  await once(server, 'listening');
  const { port } = server.address();
  assert.deepEqual(succeeded(await call('network_sockets', { port })).sockets.map((row) => [row.protocol, row.state, row.address, row.pid]), [['tcp', 'listening', '127.0.0.1', process.pid]]);
  const row = succeeded(await call('process_list', { text: 'MARKER' })).processes.find(({ pid }) => pid === child.pid);
  assert.deepEqual([row.ppid, row.user, row.command], [process.pid, os.userInfo().username, 'sh -c read line sh marker --password [REDACTED] mysql -p[REDACTED]']);
  assert.deepEqual((await call('process_list', { text: 'canary1' })).processes, []);
});

test('an exporter is read when one is set, and its absence is an error', async (t) => {
  const server = http.createServer((request, response) => response.end('# HELP x\nup 1\nraid_state{raid_name="a\\"b",state="ok"} 1.5 1700000000000\nraid_state{raid_name="c"} NaN\n<html>\n')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { call } = await new Gate(t, { hosts: { local: { exporter: `http://127.0.0.1:${server.address().port}/metrics` } } }).client();
  const read = succeeded(await call('system_get_performance', { metrics: ['raid_state', 'raid_stat'], target: 'a"b' }));
  await once(server.close(), 'close');
  assert.deepEqual(read.samples, [{ name: 'raid_state', labels: { raid_name: 'a"b', state: 'ok' }, value: 1.5, timestamp: 1700000000000 }]);
  assert.match(read.notes.join(' '), /1 line .* could not be read.*no metric raid_stat\. Did you mean raid_state/);
  failed(await call('system_get_performance'), 'UNAVAILABLE', /did not answer/);
});

test('without a journal, log_read says so', { skip: fs.existsSync('/run/systemd/journal') && 'this machine has a journal' }, (t) => {
  failed(new Gate(t).call('log_read'), 'UNSUPPORTED', /no systemd journal/);
});

async function folderHost(t) {
  const gate = new Gate(t);
  gate.configure({ hosts: { box: { root: gate.files } } });
  const client = await gate.client();
  const memory = (available) => gate.file('proc/meminfo', `MemTotal: 1000 kB\nMemAvailable: ${available} kB\n`);
  const link = (name, files) => Object.entries({ operstate: 'up', flags: '0x1003', 'device/vendor': 'x', ...files }).forEach(([file, text]) => gate.file(`sys/class/net/${name}/${file}`, `${text}\n`));
  const call = async (tool, args) => succeeded(await client.call(tool, { host: 'box', ...args }));
  const statuses = async (profile) => Object.fromEntries((await call('health_run_check', { profile })).checks.map(({ check_id, status }) => [check_id, status]));
  return { gate, client, memory, link, call, statuses };
}

test('each profile adds checks, and what could not be checked is UNKNOWN', async (t) => {
  const { gate, memory, link, call, statuses } = await folderHost(t);
  const nothing = await call('health_run_check', { profile: 'deep' });
  assert.deepEqual([nothing.status, nothing.counts.ok], ['UNKNOWN', 0]);

  memory(100);
  link('eth0', {});
  link('eth1', { operstate: 'down' });
  link('eth2', { 'statistics/rx_errors': 3 });
  link('unused', { operstate: 'down', flags: '0x1002' });
  Object.entries({
    'proc/loadavg': '1.00 11.00 1.00 1/990 5', 'proc/stat': 'cpu 1\ncpu0 1\ncpu1 1\n', 'proc/sys/kernel/osrelease': '6.1.0-9-amd64', 'boot/vmlinuz-6.1.0-10-amd64': '',
    'proc/pressure/cpu': 'some avg10=0 avg60=1.00', 'proc/pressure/memory': 'some avg60=0\nfull avg10=0 avg60=30.00', 'proc/pressure/io': 'full avg60=0.00',
    'proc/mounts': '/dev/a / ext4 ro 0 0\n', 'etc/fstab': '# x\r\n/dev/a\t/\text4\tdefaults\r\n/dev/b /my\\040data xfs defaults\n/dev/c /usb vfat noauto\n', 'proc/sys/kernel/pid_max': '1000',
  }).forEach(([file, text]) => gate.file(file, text));
  const quick = { filesystems: 'UNKNOWN', failed_units: 'UNKNOWN', memory_pressure: 'WARN', cpu_load: 'CRIT', network_link_eth0: 'OK', network_link_eth1: 'CRIT', network_link_eth2: 'WARN' };
  const standard = { ...quick, clock: 'UNKNOWN', kernel_log: 'UNKNOWN', stall_cpu: 'OK', stall_memory: 'CRIT', stall_io: 'OK', pending_reboot: 'WARN', mount_rootfs: 'CRIT', 'mount_my data': 'WARN' };
  assert.deepEqual(await statuses('quick'), quick);
  assert.deepEqual(await statuses('standard'), standard);
  assert.deepEqual(await statuses('deep'), { ...standard, processes: 'UNKNOWN', package_updates: 'UNKNOWN', process_ids: 'CRIT' });
  // Read-only for the whole machine, or only in the sandbox that looks.
  for (const [options, mount_rootfs] of [['ro', 'CRIT'], ['rw', 'OK']]) {
    gate.file('proc/1/mounts', `/dev/a / ext4 ${options} 0 0\n`);
    assert.deepEqual(await statuses('standard'), { ...standard, mount_rootfs });
  }
  for (const finding of (await call('health_run_check', { profile: 'deep' })).checks.filter(({ status }) => status !== 'OK')) assert.ok(finding.evidence && finding.recommended_action, finding.check_id);
});

test('a table of mounts that cannot be read is UNKNOWN, and a network mount counts wherever containers do not keep it', async (t) => {
  const { gate, statuses } = await folderHost(t);
  const mounts = async () => Object.keys(await statuses('deep')).filter((id) => id.includes('mount')).sort();
  assert.deepEqual(await mounts(), ['mounts', 'network_mounts']);
  gate.file('proc/mounts', 'nas:/a /var/lib/vz nfs4 rw 0 0\nnas:/b /var/lib/kubelet/pods/1 nfs4 rw 0 0\n');
  fs.mkdirSync(gate.file('etc/fstab'), { recursive: true });
  assert.deepEqual(await mounts(), ['mounts', 'network_mount_var_lib_vz']);
});

test('a full filesystem is found under an odd name, and odd replies are not health', { skip: sandboxMissing() }, async (t) => {
  const { gate, standIn, write } = sandbox(t, {}, `mkdir -p '/var/disk 1'; mount -t tmpfs -o size=4k none '/var/disk 1'; echo >'/var/disk 1/full'`);
  standIn('systemctl', 'echo this is no list of units');
  standIn('stat', '/usr/bin/stat "$@" || exit; [ "$1" != -f ] || { echo "stat: /data: Input/output error" >&2; exit 1; }');
  standIn('apt', 'echo "curl/stable 2 amd64 [upgradable from: 1]"');
  standIn('date', ':');
  write('var/lib/apt/lists/main_Packages');
  write('var/lib/dpkg/status', 'Package: curl');
  const { checks } = succeeded(await gate.run('health_run_check', { profile: 'deep' }));
  const status = (id) => checks.find(({ check_id }) => check_id === id)?.status;
  assert.deepEqual(['filesystem_var_disk 1', 'filesystems', 'failed_units', 'package_updates'].map(status), ['CRIT', 'UNKNOWN', 'UNKNOWN', 'UNKNOWN']);
});

test('a service with over 2,000 dependents is not changed', { skip: sandboxMissing() }, async (t) => {
  const { gate, standIn } = sandbox(t);
  standIn('systemctl', 'echo Id=app.service; echo LoadState=loaded; echo RequiredBy=$(seq -f u%g.service 2001)');
  failed(await gate.run('restart_service', { service: 'app', dry_run: true }), 'PRECONDITION_FAILED', /2,000 units/);
});

test('an alert is one per check, can be acknowledged, and clears only when its check passes', async (t) => {
  const { gate, client, memory, call, statuses } = await folderHost(t);
  const alertsAfter = async (change, args) => {
    change();
    await statuses('quick');
    return (await call('health_get_alerts', args)).alerts;
  };
  const [{ alert_id, first_seen }] = await alertsAfter(() => memory(100));
  succeeded(await client.call('health_acknowledge_alert', { alert_id }));
  const brief = (alerts) => alerts.map((alert) => [alert.alert_id, alert.first_seen, alert.severity, alert.acknowledged]);
  assert.deepEqual(brief(await alertsAfter(() => memory(90))), [[alert_id, first_seen, 'warn', true]]);
  assert.deepEqual(await alertsAfter(() => {}, { severity_min: 'crit' }), []);
  assert.deepEqual(brief(await alertsAfter(() => memory(10))), [[alert_id, first_seen, 'crit', false]]);
  assert.deepEqual(await alertsAfter(() => {}, { since: '2999-01-01' }), []);
  assert.equal((await alertsAfter(() => fs.rmSync(gate.file('proc/meminfo')))).length, 1);
  assert.deepEqual(await alertsAfter(() => memory(900)), []);
});

test('the alert of a hidden host is not shown by acknowledging it', async (t) => {
  const { gate, memory, call, statuses } = await folderHost(t);
  memory(100);
  await statuses('quick');
  const [{ alert_id }] = (await call('health_get_alerts')).alerts;
  gate.configure({ hosts: { box: { root: gate.files } }, protected: { hosts: ['box'], reads: 'deny' } });
  failed(gate.call('health_acknowledge_alert', { alert_id }), 'NOT_FOUND');
});

test('a host keeps at most 100 alerts', async (t) => {
  const { link, call } = await folderHost(t);
  for (let i = 0; i < 120; i++) link(`eth${i}`, { operstate: 'down' });
  assert.equal((await call('health_run_check', { profile: 'quick' })).counts.crit, 120);
  const { total, alerts } = await call('health_get_alerts');
  assert.equal(total, 100);
  await call('health_run_check', { profile: 'quick' });
  assert.deepEqual((await call('health_get_alerts')).alerts.map((one) => one.alert_id), alerts.map((one) => one.alert_id), 'none is raised anew');
});

test("interfaces have the spec's fields, also where only files can be read", async (t) => {
  const { gate, link, call } = await folderHost(t);
  link('lo', {});
  link('bond0', { address: '02:00:00:00:00:01', mtu: 9000, speed: -1, 'statistics/rx_bytes': 7, 'bonding/mode': '802.3ad 4', 'bonding/slaves': 'eth0 eth1' });
  gate.file('sys/class/infiniband/mlx5_0/device/net/bond0/dev_id', '0');
  gate.file('proc/net/fib_trie', '  +-- 192.0.2.0/24 2 0 2\n     |-- 192.0.2.7\n        /32 host LOCAL\n');
  gate.file('proc/net/route', 'Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\nbond0\t000200C0\t00000000\t0001\t0\t0\t0\t00FFFFFF\n');
  gate.file('proc/net/if_inet6', '20010db8000000000000000000000007 02 40 00 80    bond0\n');
  assert.deepEqual((await call('network_list')).interfaces, [{
    name: 'bond0', mac: '02:00:00:00:00:01', mtu: 9000, operstate: 'up', speed_mbps: null, duplex: null, ipv4_addresses: ['192.0.2.7/24'], ipv6_addresses: ['2001:db8::7/64'],
    rx_bytes: 7, tx_bytes: 0, rx_errors: 0, tx_errors: 0, rx_dropped: 0, tx_dropped: 0, is_rdma: true, bond_mode: '802.3ad', bond_members: ['eth0', 'eth1'],
  }]);
});
