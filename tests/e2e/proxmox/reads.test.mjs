// The API client, the reads, health and doctor; and the checks of the fake against outside data.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { AUDITOR, now } from '../../fakes/proxmox/cluster.mjs';
import { faultsOf, SCHEMA } from '../../fakes/proxmox/schema.mjs';
import { SECRET, startProxmox, withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, Gate, sharedData, succeeded } from '../../support/gate.mjs';

const RECORDED = sharedData('proxmox/responses');
const recorded = (name) => fs.readFileSync(`${RECORDED.file}/${name}.json`, 'utf8');
const vmids = (envelope) => succeeded(envelope).guests.map(({ vmid }) => vmid);

describe('proxmox reads', { concurrency: 4 }, () => {
  test('TLS is verified by CA file or fingerprint before the token leaves', async (t) => {
    const { pve, call, use } = await withProxmox(t);
    const [right, wrong] = pve.fingerprints;
    await use({}, { urls: pve.urls[0], ca_file: undefined });
    failed(await call('get_vms'), 'UNAVAILABLE', new RegExp(`not trusted.*${right}`));
    await use({}, { urls: pve.urls[0], ca_file: undefined, fingerprint: wrong });
    failed(await call('get_vms'), 'UNAVAILABLE', new RegExp(`${right}.*expects ${wrong}`));
    await use({}, { urls: pve.urls[0].replace('127.0.0.1', 'localhost') });
    failed(await call('get_vms'), 'UNAVAILABLE', /not trusted/);
    assert.deepEqual(pve.requests, []);
    await use({}, { urls: pve.urls.map((url) => `${url}/api2/json/`), ca_file: undefined, fingerprint: wrong.toLowerCase().replaceAll(':', '') });
    assert.match(succeeded(await call('get_vms')).notes.join(), new RegExp(right));
    assert.deepEqual(pve.requests.map(({ endpoint }) => endpoint), [1]);
  });

  test('it fails over when an endpoint is at fault, and tells the server\'s own words when not', async (t) => {
    const { pve, call, use } = await withProxmox(t);
    pve.close(0);
    pve.inject(/resources/, { drop: 'before', endpoint: 1, times: 9 });
    succeeded(await call('get_vms'));
    succeeded(await call('get_vms'));
    assert.deepEqual(pve.requests.splice(0).map(({ endpoint }) => endpoint), [1, 2, 2]);
    pve.inject(/resources/, { status: 302, reason: 'Found', headers: { Location: `${pve.urls[2]}/api2/json/version` } });
    failed(await call('get_vms'), 'UNAVAILABLE', /302/);
    pve.inject(/resources/, { status: 500, reason: 'x', body: JSON.stringify({ message: `bad ${SECRET}\n`, errors: { type: 'odd\n' } }) });
    failed(await call('get_vms'), 'FAILED', /bad \[REDACTED\] type: odd/);
    assert.equal(pve.requests.length, 2);
    pve.inject(/cluster\/status/, { status: 200, endpoint: 2, body: '{"data":[{"type":"cluster","quorate":0}]}' });
    assert.equal(succeeded(await call('get_cluster_status')).quorate, true);
    pve.terse = true;
    pve.privileges.delete('Sys.Syslog');
    failed(await call('get_node_logs', { node: 'pve1' }), 'PERMISSION_DENIED', /Sys\.Syslog/);
    await use({}, { token_env: undefined, token_command: 'echo wrong' });
    failed(await call('get_vms'), 'PERMISSION_DENIED', /Authentication failed/);
  });

  test('several clusters, and a config that could loosen anything stops the start', async (t) => {
    const { pve, gate, call, use } = await withProxmox(t);
    const other = await startProxmox(t);
    other.guests.clear();
    const tokenFile = gate.file('token', `\ufeffops@pve!gate=${SECRET}\r\n`, 0o600);
    const client = await use({ proxmox: { home: pve.settings, work: { ...other.settings, token_env: undefined, token_file: tokenFile, ssh: {} } } });
    await client.listTools();
    assert.deepEqual([pve.requests, other.requests], [[], []]);
    failed(await call('get_vms'), 'INVALID_ARGUMENT', /home, work/);
    assert.equal(succeeded(await call('get_vms', { cluster: 'work' })).message, '0 VMs.');
    failed(await call('file_read', { path: tokenFile }), 'PERMISSION_DENIED', 'files.secret');
    for (const [own, text] of [[{ urls: 'http://pve.example:8006' }, /https/], [{ urls: 'http://127.0.0.1.example' }, /https/], [{ token_id: 'ops' }, /USER@REALM/],
      [{ ca_file: undefined, fingerprint: 'AB:CD' }, /SHA-256/], [{ token_env: undefined }, /token_file/], [{ nodes: { pve1: { mac: 'zz' } } }, /MAC/], [{ verify: false }, /unknown key/]]) {
      failed(new Gate(t, { proxmox: { home: { ...pve.settings, ...own } } }).call('get_vms'), 'INVALID_ARGUMENT', text);
    }
  });

  test('lists are filtered and paged, and survive odd fields and dead nodes', async (t) => {
    const { pve, call } = await withProxmox(t);
    assert.deepEqual(succeeded(await call('get_vms', { name: 'WEB' })).guests.map((row) => ({ ...row, uptime_hours: Math.round(row.uptime_hours) })), [{ vmid: 100, name: 'web',
      node: 'pve1', status: 'running', tags: ['web', 'eu'], cpus: 2, memory_mb: 2048, disk_gb: 32, cpu_percent: 25, memory_percent: 12.5, uptime_hours: 2 }]);
    assert.deepEqual(vmids(await call('get_vms', { node: 'PVE1', state: 'running' })), [100, 103]);
    assert.deepEqual(vmids(await call('get_vms', { tag: 'prod' })), [101]);
    assert.deepEqual(vmids(await call('get_containers', { limit: 1, offset: 1 })), [201]);
    assert.equal(succeeded(await call('get_storage')).storages.filter(({ storage }) => storage === 'nas').length, 1);
    for (const odd of [null, '', 'x', -1, 1e300, 2 ** 64, [], {}, true, 'a\u0000\u001b[2J']) {
      pve.guests.get(100).odd = Object.fromEntries(['name', 'status', 'cpu', 'mem', 'maxmem', 'maxdisk', 'uptime', 'tags', 'template', 'lock', 'pool'].map((key) => [key, odd]));
      assert.deepEqual(vmids(await call('get_vms')), [100, 101, 102, 103, 104, 9000], JSON.stringify(odd));
      succeeded(await call('get_guest', { guest: 'db' }));
    }
    pve.addBackup(pve.guests.get(101), 'nas');
    pve.node('pve2').online = false;
    const partial = succeeded(await call('get_vms', { status: 'unknown' }));
    assert.deepEqual([vmids(partial), /pve2 is offline/.test(partial.notes)], [[101, 104], true]);
    const backups = succeeded(await call('get_backups'));
    assert.deepEqual([backups.total, backups.incomplete], [1, true]);
    failed(await call('get_guest', { guest: 101 }), 'UNAVAILABLE', /node pve2 does not answer/);
    assert.match(succeeded(await call('get_cluster_status')).message, /2 of 3 nodes online/);

    for (let vmid = 10_000; vmid < 15_000; vmid++) pve.add(vmid, 'qemu', 'pve1', `vm${vmid}`);
    pve.requests.length = 0;
    const page = succeeded(await call('get_vms'));
    assert.deepEqual([page.total, page.next_offset, pve.requests.length], [5006, page.guests.length, 1]);
    assert.ok(JSON.stringify(page).length <= 32_000);
  });

  test('an empty list that a missing privilege explains says so', async (t) => {
    const { pve, call } = await withProxmox(t);
    assert.equal(succeeded(await call('get_backups')).message, '0 backups.');
    pve.addBackup(pve.guests.get(100), 'local');
    pve.privileges = new Set(AUDITOR);
    assert.match(succeeded(await call('get_backups', { node: 'pve1', storage: 'local' })).message, /not known.*VM\.Backup/);
    pve.privileges.clear();
    for (const [tool, privilege] of [['get_vms', /VM\.Audit/], ['get_containers', /VM\.Audit/], ['get_storage', /Datastore\.Audit/], ['get_recent_tasks', /Sys\.Audit/],
      ['get_backups', /Datastore\.Audit/], ['get_storage_content', /Datastore\.Audit/]]) assert.match(succeeded(await call(tool)).message, privilege);
    assert.match(succeeded(await call('get_cluster_resources')).notes.join(), /Datastore\.Audit.*VM\.Audit/);
    failed(await call('get_guest', { guest: 100 }), 'NOT_FOUND', /VM\.Audit/);
  });

  test('metrics, logs, disks, content and addresses', async (t) => {
    const { pve, call } = await withProxmox(t);
    assert.deepEqual(succeeded(await call('get_metrics', { guest: 'web' })).metrics[0], { metric: 'cpu_percent', min: 10, mean: 30, max: 50, latest: 50 });
    assert.equal(succeeded(await call('get_metrics', { node: 'pve1', timeframe: 'week' })).metrics[1].latest, 1.5);
    const logs = succeeded(await call('get_node_logs', { node: 'home', lines: 2, since: '2026-01-31T08:00:00Z' }));
    assert.deepEqual([logs.lines, pve.requests.at(-1).parameters.since], [['pvedaemon[1]: line 299', 'pvedaemon[1]: line 300'], '2026-01-31 10:00:00']);
    const { disks, zfs_pools: pools } = succeeded(await call('get_disks', { node: 'pve1' }));
    assert.deepEqual([disks.map((disk) => disk.life_left_percent), pools[0].used_percent], [[97, undefined], 25]);
    assert.deepEqual(succeeded(await call('get_storage_content', { content: 'iso' })).volumes.map(({ volid }) => volid), ['local:iso/debian.iso']);
    assert.deepEqual(succeeded(await call('get_guest_network', { guest: 'dns' })).interfaces[0].addresses, ['192.0.2.200/24']);
    Object.assign(pve.guests.get(100).config, { agent: undefined, ipconfig0: 'ip=192.0.2.7/24', cipassword: 'hunter22' });
    const configured = succeeded(await call('get_guest_network', { guest: 100 }));
    assert.deepEqual([configured.source, configured.interfaces[0].addresses], ['config', ['192.0.2.7/24']]);
    assert.match(configured.message, /No QEMU guest agent/);
    assert.doesNotMatch(JSON.stringify(succeeded(await call('get_guest', { guest: 100 }))), /hunter22/);
  });

  test('health finds each fault, and calls nothing healthy that it could not see', async (t) => {
    const { pve, call } = await withProxmox(t);
    const check = async () => Object.fromEntries(succeeded(await call('health_run_check')).checks.filter(({ section }) => section === 'proxmox')
      .map((row) => [/proxmox_(\w+)/.exec(row.check_id)[1], `${row.status} ${row.evidence ?? ''}`.trim()]));
    for (const guest of pve.guests.values()) if (guest.vmid !== 9000) pve.addBackup(guest, 'nas');
    assert.deepEqual(await check(), { quorum: 'OK', nodes: 'OK', storage: 'OK', guests: 'OK', zfs: 'OK', ha: 'OK', tasks: 'OK', backups: 'OK', snapshots: 'OK', disks: 'OK' });
    pve.volumes.find(({ vmid }) => vmid === 101).ctime -= 20 * 86400;
    assert.equal((await check()).backups, 'WARN VM 101 (db): 20 days old.');
    pve.quorate = pve.node('Home').online = false;
    pve.storages[2].used = 0.97;
    pve.node('pve2').disks[0].wearout = 12;
    pve.guests.get(100).snapshots.push({ name: 'forgotten', snaptime: now() - 90 * 86400 });
    pve.task('pve1', 'vzdump', 100, () => {});
    pve.tasks[0].end('job errors');
    const found = await check();
    for (const [topic, text] of Object.entries({ quorum: /^CRIT/, nodes: /^CRIT Home/, storage: /^CRIT nas .*97%/, tasks: /^WARN vzdump 100.*job errors/,
      backups: /^UNKNOWN.*Home/, snapshots: /^WARN forgotten.*90 days/, disks: /^WARN.*pve2: 12%/ })) assert.match(found[topic], text);
    [0, 1, 2].forEach(pve.close);
    assert.deepEqual(Object.values(await check()).map((text) => text.slice(0, 20)), Array(12).fill('UNKNOWN Cannot reach'));
  });

  test('health finds a failed task that has left the cluster\'s short list', async (t) => {
    const { pve, call } = await withProxmox(t);
    const tasks = async () => succeeded(await call('health_run_check')).checks.find(({ check_id: id }) => id.startsWith('proxmox_tasks'));
    pve.task('pve2', 'vzdump', 101, () => {});
    pve.tasks[0].end('job errors');
    for (let count = 0; count < 40; count++) pve.task('pve2', 'vncproxy', 101, () => {});
    pve.release();
    assert.match((await tasks()).evidence, /^vzdump 101 on pve2: job errors\.$/);
    pve.inject(/pve2\/tasks/, { status: 500, reason: 'busy' });
    assert.equal((await tasks()).status, 'UNKNOWN');
  });

  test('a reply that says nothing is no state, and no sign of health', async (t) => {
    const { pve, call } = await withProxmox(t);
    const answer = (pattern, data) => pve.inject(pattern, { status: 200, body: JSON.stringify({ data }) });
    for (const [pattern, tool, args] of [[/pve1\/status/, 'get_node_status', { node: 'pve1' }], [/current/, 'unlock_guest', { guest: 100 }],
      [/config/, 'update_guest', { guest: 100, iso: 'local:iso/debian.iso' }], [/tasks/, 'get_task', { upid: pve.task('pve1', 'qmstart', 100, () => {}) }]]) {
      answer(pattern, null);
      failed(await call(tool, args), 'FAILED', /gave no object/);
    }
    answer(/cluster\/status/, []);
    answer(/resources/, [{ type: 'storage', storage: 'nas', node: 'pve1', status: 'available' }]);
    const { checks } = succeeded(await call('health_run_check', { profile: 'quick' }));
    assert.deepEqual(checks.filter(({ section }) => section === 'proxmox').map(({ status }) => status), Array(5).fill('UNKNOWN'));
  });

  test('doctor shows each endpoint, its fingerprint and version, and what the token may do', async (t) => {
    const { pve, gate } = await withProxmox(t);
    const doctor = async () => JSON.parse(Buffer.concat(await gate.spawn(['--json', 'doctor']).stdout.toArray())).checks.filter(({ name }) => /^proxmox/.test(name));
    const all = (await doctor()).at(-1).detail;
    const tools = gate.cli(['reference', 'proxmox']).stdout.match(/(?<=^## )\w+/gm);
    assert.deepEqual(tools.filter((name) => !new RegExp(`\\b${name}\\b`).test(all)), ['get_node_temperature']);
    pve.close(2);
    pve.privileges = new Set(AUDITOR);
    const checks = await doctor();
    assert.deepEqual(checks.map(({ status }) => status), ['OK', 'OK', 'FAIL', 'OK', 'OK']);
    assert.equal(checks[1].detail, `Proxmox VE 9.1.3; fingerprint ${pve.fingerprints[1]}.`);
    assert.match(checks[4].detail, /allow .*get_vms.* do not allow .*start_vm[^;]*\(VM\.PowerMgmt\)/);
    pve.privileges.clear();
    assert.match((await doctor()).at(-1).fix, /pveum acl modify/);
  });

  test('the schema check refuses what the real server would', { skip: SCHEMA.skip }, () => {
    for (const [method, path, given] of [['GET', '/cluster/tasks', { limit: '5' }], ['GET', '/cluster/resources', { type: 'qemu' }], ['GET', '/nodes/a/nothing', {}],
      ['POST', '/nodes/a/qemu/100/snapshot', {}], ['POST', '/nodes/a/vzdump', { remove: 'false' }], ['POST', '/nodes/a/qemu', { vmid: '100', net0: 'virtio,brigde=x' }],
      ['POST', '/nodes/a/lxc/100/status/reset', {}], ['PUT', '/nodes/a/qemu/100/resize', { disk: 'scsi0', size: '1GB' }]]) assert.ok(faultsOf(method, path, given), path);
  });

  test('replies recorded from real clusters are read correctly', { skip: RECORDED.skip }, async (t) => {
    const { pve, call } = await withProxmox(t);
    const replay = (pattern, body, more = {}) => pve.inject(pattern, { status: 200, body, ...more });
    const exchanges = (name) => JSON.parse(recorded(name));
    replay(/node.*\/status$/, recorded('node-status'));
    const node = succeeded(await call('get_node_status', { node: 'pve1' }));
    assert.deepEqual([node.cpus, node.loadavg, node.memory.total_gb, node.uptime_hours], [200, [0.53, 0.46, 0.43], 125.59, 116.41]);
    replay(/snapshot/, recorded('qemu-snapshots'));
    assert.deepEqual(succeeded(await call('get_snapshots', { guest: 100 })).snapshots.map(({ name }) => name), ['test', 'wert']);
    replay(/cluster\/status/, recorded('cluster-status'));
    assert.deepEqual(succeeded(await call('get_cluster_status')).nodes.map((row) => row.node), ['cmp1', 'cmp2', 'cmp3']);
    replay(/resources/, recorded('cluster-resources'));
    const { guests } = succeeded(await call('get_vms'));
    assert.equal(guests.length, JSON.parse(recorded('cluster-resources')).data.filter(({ type }) => type === 'qemu').length);
    assert.deepEqual([guests[0].tags, guests[0].memory_mb, guests[0].cpu_percent, guests[1].template], [['cluster', 'node'], 16192, 5.36, true]);
    replay(/resources/, recorded('nodes'));
    assert.deepEqual(succeeded(await call('get_cluster_resources', { type: 'node' })).resources.map(({ cpus }) => cpus), [16, 8, 8]);
    replay(/resources/, JSON.stringify({ data: JSON.parse(recorded('node-lxc')).data.map((row) => ({ ...row, node: 'pve1' })) }));
    assert.deepEqual(vmids(await call('get_containers')), [103, 104]);
    replay(/content/, exchanges('wire-storage')[1].body);
    assert.equal(succeeded(await call('get_backups', { storage: 'nas' })).backups[0].created, '2020-11-25T13:39:11Z');
    for (const { body } of exchanges('wire-guests').filter(({ path }) => /status\/current/.test(path))) {
      replay(/current/, body);
      assert.equal(succeeded(await call('get_guest', { guest: 100 })).status, JSON.parse(body).data.status);
    }
    for (const error of [...exchanges('wire-errors'), { status: 403, reason: '', body: recorded('error-403') }]) {
      pve.inject(/resources/, { ...error, headers: {} });
      assert.ok((await call('get_vms')).error.includes(error.reason.replace(/\.$/, '') || '(/, Sys.Audit)'), error.reason);
    }
    for (const [name, status] of [['wire-task-ok', 'succeeded'], ['wire-task-failed', 'failed']]) {
      const end = exchanges(name).find(({ body }) => /exitstatus/.test(body)).body;
      replay(/tasks.*status/, end);
      replay(/tasks.*log/, exchanges(name).findLast(({ path }) => /\/log/.test(path)).body);
      const task = succeeded(await call('get_task', { upid: JSON.parse(end).data.upid }));
      assert.deepEqual([task.status, task.log.length > 0, task.log.join().includes('\b')], [status, true, false]);
    }
  });

  test('python3-proxmoxer can drive the fake', async (t) => {
    const pve = await startProxmox(t);
    const script = `import sys, proxmoxer
api = proxmoxer.ProxmoxAPI("127.0.0.1", port=int(sys.argv[1]), user="ops@pve", token_name="gate", token_value=sys.argv[2], verify_ssl=sys.argv[3], timeout=100)
upid = api.nodes("Home").qemu(102).status.start.post()
while (task := api.nodes("Home").tasks(upid).status.get())["status"] == "running": pass
print(task["exitstatus"], api.nodes("Home").qemu(102).status.current.get()["status"], len(api.cluster.resources.get(type="vm")))
try: api.nodes("pve1").qemu(102).config.get()
except proxmoxer.ResourceException as error: print(error.status_code)`;
    const { stdout } = await promisify(execFile)('/usr/bin/python3', ['-c', script, new URL(pve.urls[0]).port, SECRET, pve.caFile], { env: {} });
    assert.equal(stdout, 'OK running 9\n500\n');
  });
});
