// What is settled on this machine: the list, and that no unsound backup gets as far as a login. Restores run in the lab.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { BARE, CONFIG, DUMP, DUMP_END, tar, writeBackup } from '../../support/backups.mjs';
import { cloudGate } from '../../support/cloud.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';
import { freePort } from '../../support/wait.mjs';

const SQL = Array.from({ length: 9000 }, (_, i) => `INSERT INTO t VALUES (${i});\n`).join('');
const SOUND = { [DUMP]: gzipSync(`${SQL}${DUMP_END}\\unrestrict abc\n`), [CONFIG]: tar({ name: '.env' }, { name: './docker-compose.yml' }) };

/** Without a `host` nothing listens at the server's port, so UNAVAILABLE means that a backup has passed every check. */
async function setUp(t, mode, { host, ...options } = {}) {
  const gate = cloudGate(t, host, { servers: [{ mode, ssh_port: host?.port ?? await freePort() }], ...options });
  const client = await gate.client();
  const restore = (backupId) => client.call('server_backup', { action: 'backup-restore', backupId, dry_run: true });
  let count = 0;
  const attempt = (files, manifest) => restore(path.basename(writeBackup(gate, `b${count++}`, files, manifest)));
  return { gate, client, restore, attempt };
}

test('the list is newest first, marks bad manifests, and outlives the server', async (t) => {
  const { gate, client } = await setUp(t, 'coolify');
  const list = async () => succeeded(await client.call('server_backup', { action: 'backup-list', server: 'web-1' }));
  assert.deepEqual((await list()).backups, []);
  const marked = path.join(writeBackup(gate, '2026-01-01_00-00-00-000', SOUND), 'manifest.json');
  fs.writeFileSync(marked, `\ufeff${fs.readFileSync(marked)}\r\n`);
  fs.writeFileSync(path.join(writeBackup(gate, '2026-02-01_00-00-00-000', SOUND), 'manifest.json'), '{"files": [');
  fs.rmSync(path.join(writeBackup(gate, '2026-03-01_00-00-00-000', SOUND), 'manifest.json'));
  writeBackup(gate, '2026-04-01_00-00-00-000.partial', SOUND);
  const { backups, backupCount } = await list();
  assert.equal(backupCount, 2);
  assert.deepEqual([backups[0].backupId, backups[0].status], ['2026-02-01_00-00-00-000', 'corrupt/unreadable']);
  assert.deepEqual(backups[1], { backupId: '2026-01-01_00-00-00-000', timestamp: '2026-01-01_00-00-00-000', coolifyVersion: '4.3.11',
    files: [DUMP, CONFIG], mode: 'coolify' });
  gate.sql('UPDATE servers SET state = \'destroyed\'');
  assert.deepEqual((await list()).backups, backups);
  fs.symlinkSync('loop', path.join(gate.state, 'backups/web-1/loop'));
  assert.equal((await list()).backups[0].status, 'corrupt/unreadable');
});

test('a bad id is refused with the choices', async (t) => {
  const { gate, restore } = await setUp(t, 'coolify');
  writeBackup(gate, 'monday', SOUND);
  failed(await restore(undefined), 'INVALID_ARGUMENT', /needs backupId/);
  failed(await restore('../web-2/monday'), 'INVALID_ARGUMENT', /backupId/);
  failed(await restore('tuesday'), 'NOT_FOUND', /newest are monday/);
});

test('a damaged Coolify backup is refused before any login', async (t) => {
  const { attempt } = await setUp(t, 'coolify');
  const refused = async (files, pattern, manifest) => failed(await attempt({ ...SOUND, ...files }, manifest), 'PRECONDITION_FAILED', pattern);
  failed(await attempt(SOUND), 'UNAVAILABLE');
  for (const name of [DUMP, CONFIG]) {
    const whole = SOUND[name];
    for (const length of [0, 1, 10, whole.length >> 1, whole.length - 8, whole.length - 1]) {
      await refused({ [name]: whole.subarray(0, length) }, /is damaged/);
    }
    await refused({ [name]: whole.map((byte, at) => (at === whole.length - 6 ? ~byte : byte)) }, /corrupt/);
  }
  await refused({ [DUMP]: gzipSync(SQL) }, /cut short/);
  await refused({ [DUMP]: gzipSync(`${DUMP_END}${SQL}`) }, /cut short/);
  await refused({ [DUMP]: gzipSync('') }, /empty/);
  await refused({ [CONFIG]: gzipSync('no archive'.repeat(100)) }, /is damaged/);
  await refused({ [CONFIG]: tar({ name: 'docker-compose.yml' }, { name: '.env', content: '' }) }, /no \.env/);
  await refused({ [CONFIG]: tar({ name: '.env' }, { name: 'upgrade.sh' }) }, /upgrade\.sh, which is no part/);
  await refused({ [CONFIG]: tar({ name: '.env', type: '2', link: '/etc/shadow' }) }, /not a plain file/);
  await refused({}, /lists no files/, { files: [] });
  await refused({}, /manifest.*too large/, { padding: 'x'.repeat(1 << 20) });
  await refused({}, /mode dokploy/, { mode: 'dokploy' });
  failed(await attempt({ [CONFIG]: SOUND[CONFIG] }), 'PRECONDITION_FAILED', /Cannot open coolify-backup/);
  failed(await attempt({ [BARE]: tar({ name: 'etc/crontab' }) }), 'PRECONDITION_FAILED', /of a bare server/);

  const checksums = Object.fromEntries(Object.entries(SOUND).map(([name, data]) =>
    [name, { size: data.length, sha256: createHash('sha256').update(data).digest('hex') }]));
  failed(await attempt(SOUND, { checksums }), 'UNAVAILABLE');
  await refused({ [DUMP]: gzipSync(DUMP_END) }, /does not match its checksum/, { checksums });
});

test('a bare archive may hold only what such a backup holds', async (t) => {
  const { attempt } = await setUp(t, 'bare');
  const link = { name: 'etc/nginx/sites', type: '2', link: '/root' };
  failed(await attempt({ [BARE]: tar({ name: 'etc/nginx/', type: '5' }, link, { name: 'etc/nginx/süd.conf' }) }), 'UNAVAILABLE');
  for (const [members, pattern] of [
    [[], /no files/],
    [[{ name: 'etc/passwd' }], /no part/],
    [[{ name: '/etc/crontab' }], /no part/],
    [[{ name: 'etc/nginx-other/x' }], /no part/],
    [[{ name: 'etc/nginx/../passwd' }], /no part/],
    [[{ name: 'etc/nginx/x', type: '1', link: 'etc/shadow' }], /no part/],
    [[{ name: 'etc/nginx/x', type: '4' }], /not a plain file/],
    [[{ name: 'etc/nginx/x', mode: 0o4755 }], /set-uid/],
    [[link, { name: 'etc/nginx/sites/x' }], /behind a link/],
    [[link, { name: 'etc/nginx/x', type: '1', link: 'etc/nginx/sites/x' }], /behind a link/],
    [[link, { name: 'etc/nginx/x', type: '1', link: link.name }], /second name/],
  ]) failed(await attempt({ [BARE]: tar(...members) }), 'PRECONDITION_FAILED', pattern);
});

test('an archive of more than 100,000 members is refused', async (t) => {
  const { attempt } = await setUp(t, 'bare');
  const header = gunzipSync(tar({ name: 'etc/crontab', content: '' })).subarray(0, 512);
  const many = gzipSync(Buffer.concat([Buffer.alloc(512 * 100_001, header), Buffer.alloc(1024)]), { level: 1 });
  failed(await attempt({ [BARE]: many }), 'PRECONDITION_FAILED', /100,?000/);
});

test('protected paths and services stop a restore', { skip: sshdMissing() }, async (t) => {
  const { host } = await startSshd(t);
  for (const guarded of [{ paths: ['/etc/nginx/nginx.conf'] }, { services: ['nginx'] }, { servers: ['web-1'] }]) {
    const { attempt } = await setUp(t, 'bare', { host, config: { protected: guarded } });
    failed(await attempt({ [BARE]: tar({ name: 'etc/nginx/other.conf' }) }), 'PERMISSION_DENIED', 'protected');
  }
});

test('safe mode refuses a restore, and not a backup', async (t) => {
  const { client, attempt } = await setUp(t, 'coolify', { env: { QUICKLIFY_SAFE_MODE: 'true' } });
  failed(await client.call('server_backup', { action: 'backup-create' }), 'UNAVAILABLE');
  failed(await attempt(SOUND), 'PERMISSION_DENIED', 'safe_mode');
});
