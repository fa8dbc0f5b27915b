// file_write has a known config read by its own program. Here /etc is an overlay, which only opsgate sees.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

const options = { skip: sandboxMissing() };

async function setUp(t) {
  const box = sandbox(t, { policy: [{ tool: 'file_write', tier: 'yellow' }] },
    'mkdir layer; mount -t tmpfs none layer; mkdir layer/own layer/work; mount -t overlay -o lowerdir=/etc,upperdir=$PWD/layer/own,workdir=$PWD/layer/work none /etc');
  box.standIn('systemctl', 'exit 127');
  const { call } = await box.gate.client();
  const write = (path, content, more) => call('file_write', { path, content, parents: true, ...more });
  return { ...box, call, write, read: async (path) => (await call('file_read', { path })).content };
}

test('a write that breaks a config is put back, and one that leaves it broken says so', options, async (t) => {
  const { write, read, call, standIn, at } = await setUp(t), path = '/etc/nginx/checked/site.conf';
  standIn('nginx', '[ ! -e $root/broken ] && ! grep -rs wrong /etc/nginx/checked >&2');
  failed(await write(path, 'wrong\n'), 'FAILED', /removed again. `nginx -t` refuses the new content: .*wrong/);
  failed(await call('file_list', { path: '/etc/nginx/checked' }), 'NOT_FOUND');
  assert.equal(succeeded(await write(path, 'right\n')).config_test, '`nginx -t` passed.');
  assert.equal(succeeded(await write(path, 'wrong\n', { dry_run: true })).plan.changes[0].checked_by, 'the config test of nginx');
  failed(await write(path, 'wrong\n'), 'FAILED', /put back/);
  assert.equal(await read(path), 'right\n');

  fs.writeFileSync(at('broken'), '');
  assert.match(succeeded(await write(path, 'other\n')).message, /refused before, and still is/);
  assert.equal(await read(path), 'other\n');
  standIn('nginx', 'exit 127');
  assert.match(`${succeeded(await write(path, 'wrong\n')).notes}`, /not checked/);
});

test('fstab may gain a line that cannot stop the boot, and no other', options, async (t) => {
  const { write, read } = await setUp(t), good = 'tmpfs /no/such/folder tmpfs defaults 0 0\nUUID=0000-dead /mnt ext4 nofail 0 2\n';
  assert.match(succeeded(await write('/etc/fstab', good)).config_test, /passed/);
  failed(await write('/etc/fstab', `${good}nonsense\n`), 'FAILED', /parse error at line 3/);
  failed(await write('/etc/fstab', good.replace('nofail', 'defaults')), 'FAILED', /\/mnt: unreachable/);
  assert.equal(await read('/etc/fstab'), good);
});

test('what the text alone shows is in the plan', options, async (t) => {
  const { write } = await setUp(t), warnings = async (...args) => `${succeeded(await write(...args, { dry_run: true })).plan.warnings}`;
  succeeded(await write('/etc/docker/daemon.json', '{}\n'));
  failed(await write('/etc/docker/daemon.json', '{"debug": true,}\n'), 'PRECONDITION_FAILED', /would not be JSON/);
  assert.match(await warnings('/etc/cron.d/job.sh', '0 3 * * * /bin/true\n'), /line 1 needs a user.*ignores a file whose name/);
  assert.doesNotMatch(await warnings('/etc/cron.d/job', '0 3 * * * root /bin/true\n'), /ignore/);
});
