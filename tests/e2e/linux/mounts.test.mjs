// The plans of filesystem_mount and filesystem_unmount on a host's files, with the storage toolset off.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Machine } from '../../fakes/machine.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

const FSTAB = 'LABEL=shop /srv/shop ext4 nofail 0 2\nUUID=gone /srv/old ext4 defaults 0 2\n/dev/sdc /srv/live xfs ro,noatime 0 0\n';

async function setUp(t, config) {
  const machine = new Machine(t);
  machine.mount(machine.disk('sda'), '/', '/dev/sda', { options: 'ro' });
  machine.disk('sdb');
  machine.mount(machine.disk('sdc'), '/srv/live', '/dev/sdc', { options: 'ro,noatime' });
  machine.mount('0:50', '/srv/cache', 'tmpfs', { type: 'tmpfs' });
  machine.mount('0:52', '/var/log', 'tmpfs', { type: 'tmpfs' });
  machine.mount('0:51', '/srv/layers', 'overlay', { type: 'overlay' });
  machine.link('dev/disk/by-label/shop', '../../sdb');
  machine.link('dev/disk/by-uuid/1234', '../../sdb');
  machine.write({ 'etc/fstab': FSTAB, 'srv/shop/stray': '', 'opt/keys/key': '' });
  const client = await new Gate(t, { toolsets: ['linux'], files: {}, hosts: { box: { root: machine.root } }, ...config }).client();
  const ask = (tool) => (mountpoint, more) => client.call(tool, { host: 'box', dry_run: true, mountpoint, ...more });
  return { mount: ask('filesystem_mount'), unmount: ask('filesystem_unmount') };
}

const edits = (answer) => succeeded(answer).plan.changes.flatMap(({ diff = '' }) => diff.split('\n').filter((line) => /^[+-][^+-]/.test(line)));

test('an entry is mounted as it stands, and a new source gets a safe one', async (t) => {
  const { mount } = await setUp(t), usual = await mount('/srv/shop');
  assert.deepEqual(edits(usual), []);
  assert.match(`${usual.plan.description} ${usual.plan.warnings}`, /\/dev\/sdb.*as \/etc\/fstab says.*holds files/);
  failed(await mount('/srv/old'), 'NOT_FOUND', /\/dev\/sdb \(UUID=1234\)/);
  failed(await mount('/srv/none'), 'NOT_FOUND', /no entry/);
  assert.deepEqual(edits(await mount('/srv/old', { source: 'nas:/my media', options: 'ro' })),
    ['-UUID=gone /srv/old ext4 defaults 0 2', '+nas:/my\\040media /srv/old nfs defaults,nofail,nosuid,nodev,_netdev,ro 0 0']);
  assert.deepEqual(edits(await mount('/srv/new', { source: 'tmpfs', persist: false })), []);
  failed(await mount('/opt', { source: 'tmpfs' }), 'PRECONDITION_FAILED', /not an empty folder/);
  failed(await mount('/srv/live', { source: '/dev/sdb' }), 'PRECONDITION_FAILED', /mount point already/);
  failed(await mount('/var/log/keys', { source: '/opt/keys' }), 'PRECONDITION_FAILED', /secrets under another name/);
  failed(await mount('/srv/new', { source: '//nas/x', options: 'password=x' }), 'INVALID_ARGUMENT', /credentials=/);
});

test('what is mounted gets new options, but the system keeps its own', async (t) => {
  const { mount } = await setUp(t);
  assert.deepEqual(edits(await mount('/srv/live', { options: 'rw' })), ['-/dev/sdc /srv/live xfs ro,noatime 0 0', '+/dev/sdc /srv/live xfs noatime,rw 0 0']);
  assert.equal(succeeded(await mount('/srv/live', { options: 'ro' })).changed, false);
  const { plan } = succeeded(await mount('/', { options: 'rw' }));
  assert.deepEqual([plan.undoable, /needs a check first/.test(`${plan.warnings}`)], [false, true]);
  failed(await mount('/var/log', { options: 'noexec' }), 'PRECONDITION_FAILED', /belongs to the system/);
});

test('an unmount keeps or removes the entry, and leaves alone what a program mounted', async (t) => {
  const { unmount } = await setUp(t);
  assert.deepEqual(edits(await unmount('/srv/live')), ['-/dev/sdc /srv/live xfs ro,noatime 0 0']);
  assert.deepEqual(edits(await unmount('/srv/live', { persist: false })), []);
  assert.match(`${succeeded(await unmount('/srv/cache')).plan.warnings}`, /loses its files/);
  failed(await unmount('/srv/layers'), 'PRECONDITION_FAILED', /is overlay/);
});

test('what is protected is neither mounted, bound nor covered', async (t) => {
  const { mount } = await setUp(t, { protected: { disks: ['SN-sdb', 'SN-sdc'], paths: ['/opt/keys/key', '/srv/new/x'] } });
  for (const [mountpoint, more] of [['/srv/shop'], ['/srv/live', { options: 'rw' }], ['/mnt/x', { source: '/opt' }], ['/srv/new', { source: 'tmpfs' }]]) {
    failed(await mount(mountpoint, more), 'PERMISSION_DENIED', 'protected');
  }
});

test('each of the two toolsets offers the tools that they share', (t) => {
  for (const toolset of ['linux', 'storage']) {
    const shared = new Gate(t, { toolsets: [toolset] }).json(['tools']).tools.filter(({ name }) => /^(filesystem_(un)?mount|network_configure)$/.test(name));
    assert.deepEqual(shared.map((tool) => tool.toolset), [toolset, toolset, toolset]);
  }
});
