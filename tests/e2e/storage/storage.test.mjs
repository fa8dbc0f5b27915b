// Reads and plans on a storage server's files. The changes themselves are tested in the lab.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Machine } from '../../fakes/machine.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

async function setUp(t, config = {}) {
  const machine = new Machine(t);
  for (const name of ['sda', 'sdb', 'sdc', 'sdd', 'sde', 'sdf', 'sdaa', 'nvme0n1']) machine.disk(name);
  machine.mount(machine.partition('sda', 'sda1'), '/boot', '/dev/root');
  const client = await new Gate(t, { hosts: { box: { root: machine.root, storage: { backend: 'md' } } }, ...config }).client();
  const call = (tool, args) => client.call(tool, { host: 'box', ...args });
  return { machine, call, read: async (tool, args) => succeeded(await call(tool, args)) };
}

const erase = (disk_id, more) => ({ disk_id, dangerous: true, ...more });
const byKey = (rows, key, value) => Object.fromEntries(rows.map((row) => [row[key], row[value]]));

test('an md member with bad blocks or a write error is in sync, and not healthy', async (t) => {
  const { machine, read } = await setUp(t);
  machine.md('md127', 'data', { sdb: 'in_sync', sdc: 'in_sync', sdd: 'in_sync,write_error' });
  machine.write({ 'sys/block/md127/md/dev-sdb/bad_blocks': '', 'sys/block/md127/md/dev-sdc/bad_blocks': '4096 8\n' });
  const [{ state, health, members }] = (await read('raid_list')).arrays;
  assert.deepEqual([state, health, members.map(({ has_errors }) => has_errors)], [['online', 'device_errors'], 'WARN', [undefined, true, true]]);
});

test('a disk is in use through everything that is stacked on it', async (t) => {
  const { machine, call, read } = await setUp(t);
  machine.partition('sdb', 'sdb1');
  machine.md('md127', 'data', { sdb1: 'in_sync' });
  machine.block('dm-0', { 'dm/uuid': 'CRYPT-LUKS2-1', 'dm/name': 'secret' });
  machine.hold('md127', 'dm-0');
  machine.mount('0:44', '/srv/my\\040data', '/dev/mapper/secret', { options: 'rw,logdev=/dev/disk/by-id/log' });
  machine.link('dev/disk/by-id/log', '../../sdc');
  machine.link('dev/disk/by-uuid/77', '../../sde');
  machine.write({ 'etc/exports.d/a.exports': '"/srv/my data/x" *\n/srv/my\\040database *\n', 'proc/swaps': 'Filename\n/dev/sdd\tpartition\t1\t0\t-2\n',
    'etc/systemd/system/x.mount': '[Mount]\r\nWhat=UUID=77\r\nWhere=/x\r\n', 'sys/fs/btrfs/u/devices/sdf': '' });

  for (const [disk, why] of Object.entries({ sda: /sda1 is mounted at \/boot/, sdb: /array data.*\(CRYPT\).*NFS export \/srv\/my data\/x\./,
    sdc: /external log/, sdd: /swap/, sde: /at boot for \/x/, sdf: /btrfs/, sdz: /no disk/ })) {
    assert.doesNotMatch(failed(await call('disk_secure_erase', erase(`/dev/${disk}`)), 'PRECONDITION_FAILED', why).error, /database/);
  }
  failed(await call('raid_delete', { array_id: 'data', dangerous: true }), 'PRECONDITION_FAILED', /NFS export/);
  assert.deepEqual((await read('disk_list', { only_unassigned: true })).disks.map(({ name }) => name), ['nvme0n1', 'sdaa']);
  assert.equal(byKey((await read('disk_list')).disks, 'name', 'raid_name').sdb, 'data');
  assert.match((await read('disk_secure_erase', erase('/dev/sdaa'))).plan.description, /metadata only of \/dev\/sdaa \(serial SN-sdaa, 1(\.0)? GiB\)/);
  failed(await call('disk_secure_erase', { disk_id: '/dev/sdaa' }), 'PRECONDITION_FAILED', /dangerous/);

  machine.disk('sdx', 'TWICE', { wwid: 'naa.1' });
  machine.mount(machine.disk('sdy', 'TWICE', { wwid: 'naa.1' }), '/lun', '/dev/sdy');
  failed(await call('disk_secure_erase', erase('/dev/sdx')), 'PRECONDITION_FAILED', /sdy is mounted/);

  machine.mount(machine.disk('nvme0n2', 'SN-nvme0n1'), '/other', '/dev/nvme0n2');
  failed(await call('disk_secure_erase', erase('/dev/nvme0n1', { mode: 'nvme_format' })), 'PRECONDITION_FAILED', /nvme0n2 is mounted/);
});

test('evidence that cannot be read blocks', async (t) => {
  for (const file of ['proc/1/mountinfo', 'proc/swaps', 'etc/fstab', 'etc/exports']) {
    const { machine, call, read } = await setUp(t);
    fs.rmSync(machine.at(file), { force: true });
    machine.mkdir(file);
    failed(await call('disk_secure_erase', erase('/dev/sdb')), 'PRECONDITION_FAILED', /cannot be read/);
    assert.deepEqual((await read('disk_list', { only_unassigned: true })).disks, []);
  }
});

test('raid_create refuses what md cannot do, by name', async (t) => {
  const { machine, call } = await setUp(t);
  machine.link('dev/disk/by-id/b', '../../sdb');
  const create = (more) => call('raid_create', { name: 'data', level: '5', drives: ['sdb', 'sdc', 'sdd'], ...more });
  succeeded(await create());
  for (const [more, code, why] of [
    [{ level: '7' }, 'UNSUPPORTED', /level 7/], [{ group_size: 4 }, 'UNSUPPORTED', /group_size/], [{ block_size: 512 }, 'UNSUPPORTED', /block_size/],
    [{ memory_limit: 2048 }, 'UNSUPPORTED', /memory_limit/], [{ level: '1', strip_size: 64 }, 'UNSUPPORTED', /strip_size/],
    [{ memory_limit: 512 }, 'PRECONDITION_FAILED', /1024/], [{ level: '6' }, 'PRECONDITION_FAILED', /at least 4/],
    [{ strip_size: 48 }, 'PRECONDITION_FAILED', /power of two/], [{ drives: ['sdb', 'sdc', 'sdq'] }, 'PRECONDITION_FAILED', /no disk sdq/],
    [{ drives: ['sdb', 'sdc', '/dev/disk/by-id/b'] }, 'INVALID_ARGUMENT', /same drive/], [{ name: '--force' }, 'INVALID_ARGUMENT'], [{ name: '../x' }, 'INVALID_ARGUMENT'],
  ]) failed(await create(more), code, why);
});

test('protection covers every name of a disk, and what rests on it', async (t) => {
  const { machine, call } = await setUp(t, { protected: { disks: ['/dev/disk/by-id/keep-part1', 'SN-sdc'], arrays: ['vault'], paths: ['/srv/in/secret'] } });
  machine.partition('sdb', 'sdb1');
  machine.link('dev/disk/by-id/keep-part1', '../../sdb1');
  machine.md('md0', 'vault', { sdd: 'in_sync' });
  machine.mount(machine.md('md1', 'open', { sde: 'in_sync' }), '/srv/in', '/dev/md1');
  machine.md('md2', 'carried', { sdc: 'in_sync' });
  machine.block('dm-0');
  machine.hold('md2', 'dm-0');
  failed(await call('raid_create', { name: 'x', level: '1', drives: ['md0', 'sdf'] }), 'PERMISSION_DENIED', 'protected');
  failed(await call('filesystem_create', { array_id: 'carried', mountpoint: '/srv/x' }), 'PERMISSION_DENIED', 'protected');
  for (const disk of ['sdb', 'sdc', 'sdd', 'sde', 'dm-0']) failed(await call('disk_secure_erase', erase(disk)), 'PERMISSION_DENIED', 'protected');
  for (const array_id of ['/dev/md0', 'uuid-of-vault', 'open', 'carried']) failed(await call('raid_unload', { array_id }), 'PERMISSION_DENIED', 'protected');
  failed(await call('share_create', { path: '/srv/in', clients: [{ host: 'a' }] }), 'PERMISSION_DENIED', 'protected');
});

test('protection follows a second cable, a volume\'s own path, a loop device and a quota', async (t) => {
  const { machine, call } = await setUp(t, { protected: { disks: ['/dev/disk/by-id/wwn-1', '/dev/my-vg/db'], paths: ['/srv/ledger'] } });
  for (const name of ['sdx', 'sdy']) machine.disk(name, 'TWICE', { wwid: 'naa.1' });
  machine.link('dev/disk/by-id/wwn-1', '../../sdy');
  machine.block('dm-0', { 'dm/uuid': 'LVM-1', 'dm/name': 'my--vg-db' });
  machine.block('loop0', { 'loop/backing_file': '/srv/ledger/disk.img' });
  for (const disk of ['sdx', 'dm-0', 'loop0']) failed(await call('disk_secure_erase', erase(disk)), 'PERMISSION_DENIED', 'protected');
  failed(await call('disk_secure_erase', erase('TWICE')), 'PRECONDITION_FAILED', /Several disks/);

  machine.mount('8:16', '/srv', '/dev/sdb', { options: 'rw,usrquota,prjquota' });
  machine.write({ 'etc/exports': '/srv/open one\n', 'srv/open/file': '' });
  const quota = (more) => call('share_set_quota', { share_id: '/srv/open', soft_limit_gb: 1, hard_limit_gb: 1, dry_run: true, ...more });
  succeeded(await quota());
  failed(await quota({ type: 'user', id: '70' }), 'PERMISSION_DENIED', 'protected');
});

test('fstab names a device by a label with a blank, or by its volume', async (t) => {
  const { machine, call } = await setUp(t);
  machine.link('dev/disk/by-label/my\\x20data', '../../sdb');
  machine.block('dm-0', { 'dm/uuid': 'LVM-1', 'dm/name': 'vg-db' });
  machine.write({ 'etc/fstab': 'LABEL=my\\040data /a xfs\n/dev/vg/db /b xfs\n' });
  for (const disk of ['sdb', 'dm-0']) failed(await call('disk_secure_erase', erase(disk)), 'PRECONDITION_FAILED', /needed at boot/);
  fs.rmSync(machine.at('proc/1/mountinfo'));
  failed(await call('filesystem_unmount', { mountpoint: '/a', dry_run: true }), 'PRECONDITION_FAILED', /mount table cannot be read/);
  machine.write({ 'etc/fstab': `/dev/sdb /a xfs\n#${'x'.repeat(8 << 20)}\n` });
  failed(await call('filesystem_unmount', { mountpoint: '/a', dry_run: true }), 'PRECONDITION_FAILED', /up to 8 MiB/);
});

test('of thousands of uses a plan names the first, and still finds the protected one', async (t) => {
  const { machine, call, read } = await setUp(t, { protected: { paths: ['/srv/last'] } });
  const paths = Array.from({ length: 2000 }, (_, n) => `/srv/${n}`);
  machine.write({ 'proc/1/mountinfo': paths.map((path) => `30 20 0:9 / ${path} rw - xfs /dev/sdb rw\n`).join(''),
    'etc/exports': paths.map((path) => `${path} *\n`).join('') });
  const { plan } = failed(await call('disk_secure_erase', erase('sdb')), 'PRECONDITION_FAILED');
  assert.deepEqual([plan.blocking_resources.length, plan.blocking_resources.at(-1)], [51, 'There are more uses: 4000 in all.']);
  assert.equal(byKey((await read('disk_list')).disks, 'name', 'role').sdb, 'in_use');
  machine.mount('0:9', '/srv/last', '/dev/sdb');
  failed(await call('disk_secure_erase', erase('sdb')), 'PERMISSION_DENIED', 'protected');
});

test('each md state is named, and an odd array hides no other', async (t) => {
  const { machine, read } = await setUp(t);
  const whole = { sdb: 'in_sync', sdc: 'in_sync', sdd: 'in_sync' };
  const cases = {
    fine: [whole, { array_state: 'read-auto' }, 'online', 'OK'],
    scrub: [whole, { sync_action: 'check' }, 'online checking', 'OK'],
    differs: [whole, { mismatch_cnt: 8 }, 'online mismatched', 'WARN'],
    hurt: [{ ...whole, sdd: 'faulty' }, { degraded: 1 }, 'online degraded', 'WARN'],
    mending: [{ ...whole, sdd: 'spare' }, { degraded: 1, sync_action: 'recover', sync_completed: '250 / 1000' }, 'online degraded reconstructing', 'WARN'],
    held: [whole, { sync_action: 'frozen', resync_start: 100 }, 'online need_init frozen', 'WARN'],
    lost: [whole, { degraded: 2 }, 'offline degraded', 'CRIT'],
    pairs: [{ sdb: 'faulty', sdc: 'in_sync', sdd: 'faulty', sde: 'in_sync' }, { level: 'raid10', layout: 258, degraded: 2 }, 'online degraded', 'WARN'],
    pair: [{ sdb: 'faulty', sdc: 'faulty', sdd: 'in_sync', sde: 'in_sync' }, { level: 'raid10', layout: 258, degraded: 2 }, 'offline degraded', 'CRIT'],
    unread: [whole, { degraded: '' }, 'unreadable online', 'UNKNOWN'],
    stopped: [{}, { array_state: 'inactive', level: '', raid_disks: '' }, 'offline', 'CRIT'],
    odd: [{}, { array_state: 'novel', raid_disks: 'x', sync_completed: '9 / 0' }, 'novel', 'UNKNOWN'],
  };
  Object.entries(cases).forEach(([name, [members, files]], n) => machine.md(`md${n}`, name, members, files));
  machine.write({ 'proc/mdstat': 'Personalities : [raid1]\nmd99 : active raid1 sdf[1](F) sde[0]\n      1024 blocks super 1.2 [2/1] [U_]\n\nunused devices: <none>\n' });
  const { arrays } = await read('raid_list');
  const statuses = byKey((await read('health_run_check', { profile: 'quick' })).checks, 'check_id', 'status');
  for (const [name, [, , state, health]] of Object.entries({ ...cases, md99: [0, 0, 'online degraded', 'WARN'] })) {
    assert.deepEqual([name, byKey(arrays, 'name', 'state')[name].join(' '), statuses[`raid_integrity_${name}`]], [name, state, health]);
  }
  assert.equal(byKey(arrays, 'name', 'progress_pct').mending, 25);
});

const EXPORTS = '# ours\n/srv/a  -sec=krb5p,ro  one(rw) \\\n   two   # why\n/srv/bad (rw) x(rdma)\n/srv/b 10.0.0.0/8(rw)';

test('shares are listed, and an edit touches only its own line', async (t) => {
  const { machine, call, read } = await setUp(t);
  machine.write({ 'etc/exports': EXPORTS, 'etc/exports.d/z.exports': '/srv/a/ three(async)\r\n', 'etc/exports.d/off.txt': '/srv/off *\n' });
  for (const folder of ['srv/a', 'srv/b', 'srv/new', 'srv-evil']) machine.mkdir(folder);
  machine.link('srv/out', '/etc');
  const { shares } = await read('share_list');
  assert.deepEqual(shares.map(({ path }) => path), ['/srv/a', '/srv/bad', '/srv/b']);
  assert.deepEqual(shares[0].clients, [{ host: 'one', options: ['sec=krb5p', 'rw'] }, { host: 'two', options: ['sec=krb5p', 'ro'] }, { host: 'three', options: ['async'] }]);
  assert.match(shares[1].problems[0], /line 4.*everyone/);

  const edits = ({ plan }) => plan.changes.flatMap(({ diff = '' }) => diff.split('\n').filter((line) => /^[+-][^+-]/.test(line)));
  assert.deepEqual(edits(await read('share_update_policy', { share_id: '/srv/a', clients: [{ host: 'four', options: ['rw'] }] })),
    ['-/srv/a  -sec=krb5p,ro  one(rw) \\', '-   two   # why', '+/srv/a four(rw,sec=krb5p,sync,no_subtree_check)   # why', '-/srv/a/ three(async)\r']);
  assert.match((await read('share_update_policy', { share_id: '/srv/a', security: 'sys' })).plan.warnings.join(), /weaker: sys in place of krb5p/);
  assert.deepEqual(edits(await read('share_delete', { share_id: '/srv/b' })), ['-/srv/b 10.0.0.0/8(rw)']);
  const open = await read('share_create', { path: '/srv/new', clients: [{ host: '*', options: ['no_root_squash'] }] });
  assert.match(open.plan.warnings.join(), /every host.*no_root_squash/);

  const create = (more) => call('share_create', { path: '/srv/new', clients: [{ host: 'a' }], ...more });
  for (const path of ['/', '/etc', '/srv/../etc', '/srv/out', '/srv-evil']) failed(await create({ path }), 'INVALID_ARGUMENT', /export roots/);
  for (const host of ['a b', 'a(rw)', 'a\n/ *', '-o', 'a#', '10.0.0.0/33', '10.0.0.300', '"a"']) failed(await create({ clients: [{ host }] }), 'INVALID_ARGUMENT');
  for (const option of ['rw) *(rw', 'rw,async', 'rdma', 'vers=4', 'sec=none', 'anonuid=x']) failed(await create({ clients: [{ host: 'a', options: [option] }] }), 'INVALID_ARGUMENT');
  failed(await create({ clients: [{ host: 'a' }, { host: 'A' }] }), 'INVALID_ARGUMENT', /twice/);
  failed(await create({ path: '/srv/absent' }), 'PRECONDITION_FAILED', /does not exist/);
  failed(await create({ rdma: true }), 'UNSUPPORTED', /rdma/);
  failed(await call('share_update_policy', { share_id: '/srv/new', security: 'krb5' }), 'PRECONDITION_FAILED');
  failed(await call('share_delete', { share_id: '/srv/b', delete_data: true }), 'UNSUPPORTED', /delete_data/);
  failed(await call('share_set_quota', { share_id: '/srv/b', soft_limit_gb: 2, hard_limit_gb: 1 }), 'INVALID_ARGUMENT', /at most/);
  failed(await call('share_set_quota', { share_id: '/srv/b', soft_limit_gb: 1, hard_limit_gb: 2, type: 'user' }), 'INVALID_ARGUMENT', /needs id/);
  failed(await call('share_set_quota', { share_id: '/srv/b', soft_limit_gb: 1, hard_limit_gb: 2 }), 'UNSUPPORTED', /XFS/);
  assert.equal(byKey((await read('health_run_check')).checks, 'check_id', 'status')['nfs_daemon_nfs-server'], 'CRIT');
});

test('a change of policy keeps what each flavour may do, and sees a stale live table', async (t) => {
  const { machine, read } = await setUp(t);
  machine.write({ 'etc/exports': '/srv/a one(sec=sys,ro,sec=krb5,rw,sec=krb5i,ro)\n/srv/b one(sec=none) two(sec=krb5p)\n/srv/c new(rw,sync)\n',
    'var/lib/nfs/etab': '/srv/c\told(rw,sync)\n' });
  const update = (share_id, more) => read('share_update_policy', { share_id, ...more });
  const options = ({ plan }) => plan.changes[0].after.clients[0].options.join();
  assert.equal(options(await update('/srv/a', { async_commit: true })), 'sec=sys,ro,sec=krb5,rw,sec=krb5i,ro,async');
  assert.match(options(await update('/srv/b', { clients: [{ host: 'three' }] })), /^sec=krb5p,/);
  assert.doesNotMatch(JSON.stringify(await update('/srv/c', { async_commit: false })), /as asked already/);
  machine.write({ 'var/lib/nfs/etab': '/srv/c\tnew(rw,sync)\n' });
  assert.match(JSON.stringify(await update('/srv/c', { async_commit: false })), /as asked already/);
});

test('a part of a KDC\'s address is not that KDC', async (t) => {
  const gate = new Gate(t, { hosts: { local: { storage: { kdcs: ['0::1'] } } } });
  assert.equal(succeeded(gate.call('auth_validate_kerberos', { realm: 'A.TEST', kdc_host: '0' })).kdc_reachable, null);
});

test('a client counts for the share whose filesystem it holds', async (t) => {
  const { machine, call, read } = await setUp(t);
  machine.mount('259:26', '/srv/a', '/dev/sdb');
  const client = (n, address, states, status = 'confirmed') => machine.write({
    info: `address: "${address}:871"\nstatus: ${status}\nminor version: 2`, states }, `proc/fs/nfsd/clients/${n}`);
  const state = (type, device) => `- 0x1: { type: ${type}, superblock: "${device}:131", filename: "a/b" }\n`;
  machine.write({ 'etc/exports': '/srv/a 10.0.0.0/8 fd00::/8\n/srv/ab 192.0.2.1\n', 'var/lib/nfs/rmtab': '10.0.0.3:/srv/a:0x00000001\n10.0.0.4:/srv/a:0x00000000\n' });
  client(1, '[fd00::1]', state('open', '103:1a') + state('lock', '103:1a'));
  client(2, '10.0.0.2', state('open', '103:26'));
  client(3, '10.0.0.5', '');
  client(4, '172.16.0.1', '');
  client(5, '10.0.0.6', '', 'courtesy');
  const { sessions } = await read('share_get_active_sessions', { share_id: '/srv/a' });
  assert.deepEqual(sessions.map((s) => [s.client_ip, s.nfs_version, s.active_locks]), [['fd00::1', '4.2', 1], ['10.0.0.5', '4.2', 0], ['10.0.0.3', '3', undefined]]);
  failed(await call('share_delete', { share_id: '/srv/a' }), 'PRECONDITION_FAILED', /dangerous/);
  assert.match((await read('share_delete', { share_id: '/srv/a', dangerous: true })).plan.warnings.join(), /fd00::1/);
  await read('share_delete', { share_id: '/srv/ab' });
});

test('network_configure plans netplan files, and checks each value', async (t) => {
  const { machine, call, read } = await setUp(t);
  const configure = (more) => call('network_configure', { interface_id: 'eth0', ...more });
  failed(await configure({ mtu: 9000 }), 'UNSUPPORTED', /no netplan/);
  machine.write({ 'sys/class/net/eth0/mtu': '1500\n', 'proc/net/route': 'Iface\neth0\t00000000\t0102A8C0\n',
    'etc/netplan/50-a.yaml': 'network:\n  ethernets:\n    lan:\n      set-name: eth0\n      addresses: [192.0.2.9/24, "2001:db8::9/64"]\n  wifis: {w: {password: canary}}\n' });
  const { plan } = await read('network_configure', { interface_id: 'eth0', mtu: 9000, static_ip: { address: '192.0.2.5/24', gateway: '192.0.2.1' } });
  assert.equal(plan.changes[0].after, 'network:\n  version: 2\n  ethernets:\n    lan:\n      addresses: [192.0.2.5/24]\n      dhcp4: false\n' +
    '      routes: [{to: default, via: 192.0.2.1}]\n      mtu: 9000\n');
  assert.match(plan.warnings.join(), /50-a\.yaml: addresses of lan.*default route/);
  assert.doesNotMatch(JSON.stringify(plan), /canary/);
  for (const bad of [{}, { mtu: 100 }, { static_ip: { address: '192.0.2.5' } }, { static_ip: { address: '192.0.2.5/24', gateway: 'a: b' } },
    { interface_id: 'eth0: {x', mtu: 1400 }, { bonding: { mode: '802.3ad', members: ['eth1'] } }]) failed(await configure(bad), 'INVALID_ARGUMENT');
  failed(await configure({ rdma: { port: 1 } }), 'UNSUPPORTED', /rdma/);
  failed(await configure({ interface_id: 'eth9', mtu: 1400 }), 'PRECONDITION_FAILED', /no interface eth9/);
});

test('every tool of the specification is there, with its role and tier', (t) => {
  const wanted = {
    'viewer green': 'system_get_server_info system_list_controllers system_get_controller_capabilities system_get_status system_get_inventory system_get_performance ' +
      'network_list health_run_check health_get_alerts disk_list disk_get_smart raid_list share_list auth_get_supported_modes job_get job_list',
    'operator green': 'share_get_active_sessions',
    'admin green': 'auth_validate_kerberos',
    'operator yellow': 'disk_run_selftest disk_set_led share_set_quota job_cancel',
    'operator red': 'raid_lifecycle_control share_create share_update_policy share_delete',
    'admin red': 'network_configure disk_secure_erase raid_create raid_modify_performance raid_unload raid_restore raid_delete raid_replace_drive filesystem_create filesystem_unmount',
  };
  const { tools } = new Gate(t, { hosts: { nas: { ssh: 'nas.invalid', storage: { backend: 'md' } } } }).json(['tools']);
  for (const [weight, names] of Object.entries(wanted)) {
    for (const name of names.split(' ')) assert.deepEqual(tools.filter((tool) => tool.name === name).map(({ role, tier }) => `${name} ${role} ${tier}`), [`${name} ${weight}`]);
  }
});
