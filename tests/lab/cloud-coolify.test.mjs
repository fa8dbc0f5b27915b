// Backups and restores on a real server: through Docker and PostgreSQL in Coolify mode, through sshd and ufw in bare mode.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { BARE, CONFIG, DUMP, writeBackup } from '../support/backups.mjs';
import { cloudGate } from '../support/cloud.mjs';
import { failed, succeeded } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { COOLIFY_VERSION, coolifyMissing, coolifySql, startCoolifyGuest } from './coolify.mjs';
import { labMissing, startGuest } from './guest.mjs';

const SOURCE = '/data/coolify/source';
const WAIT = { wait_seconds: 280 };

const create = (gate) => gate.call('server_backup', { action: 'backup-create', ...WAIT });
const restore = (gate, backupId, more) => gate.call('server_backup', { action: 'backup-restore', backupId, ...WAIT, ...more }, '--yes');
const undo = (gate, { plan_id }) => gate.call('plan_undo', { plan_id, ...WAIT }, '--yes');
const packed = (guest, folder, names) => Buffer.from(guest.sh(`tar -C ${folder} -cz ${names} | base64`), 'base64');
const leftovers = (guest) => guest.sh('find /var/tmp /tmp /etc /data -maxdepth 4 -name "*opsgate_*" 2>/dev/null; true');

test('Coolify is backed up and restored', { skip: coolifyMissing() }, async (t) => {
  const guest = await startCoolifyGuest();
  t.after(() => guest.stop());
  const gate = cloudGate(t, { ...guest.host('ops'), sudo: true });
  const state = () => ({
    rows: coolifySql(guest, `TABLE users ORDER BY 1; TABLE applications ORDER BY 1; TABLE activity_log ORDER BY 1;
      SELECT last_value FROM applications_id_seq; SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1;
      SELECT datname FROM pg_database ORDER BY 1`),
    files: guest.sh(`cd ${SOURCE}; stat -c '%n %u %a' .env *.yml; cat .env *.yml`),
  });
  coolifySql(guest, `INSERT INTO users (name, email) VALUES (E'it''s \\\\. a\\n\\ttest ü', 'admin@lab.test');
    INSERT INTO applications (name, server_id, settings) SELECT md5(n::text), 0, jsonb_build_object('n', n) FROM generate_series(1, 500) n;
    INSERT INTO activity_log VALUES ('twice'), ('twice'), (NULL)`);
  const then = state();
  const made = succeeded(create(gate));
  const file = (name) => fs.readFileSync(path.join(made.backupPath, name));
  const sql = gunzipSync(file(DUMP)).toString();
  coolifySql(guest, `DELETE FROM applications WHERE id > 7; UPDATE users SET name = 'later'; INSERT INTO activity_log VALUES ('later');
    INSERT INTO applications (name) VALUES ('later'); CREATE TABLE later (); UPDATE servers SET port = 2222`);
  guest.sh('printf "Port %s\\n" 22 2222 >/etc/ssh/sshd_config.d/ports.conf; systemctl reload ssh');
  guest.sh(`cd ${SOURCE}; sed -i 's/^APP_KEY=.*/APP_KEY=later/' .env; echo 'services: {}' >docker-compose.custom.yml`);
  // As on a rebuilt server, Coolify has a new key, and the host knows only that one.
  coolifySql(guest, 'DELETE FROM private_keys');
  guest.sh(`key=/data/coolify/ssh/keys/id.root@host.docker.internal; ssh-keygen -q -t ed25519 -N '' -C coolify -f $key
    sed -i /coolify/d /root/.ssh/authorized_keys; cat $key.pub >>/root/.ssh/authorized_keys
    docker exec -e APP_KEY=later coolify php artisan start:seeder`);
  const authorizedKeys = () => guest.sh('cat /root/.ssh/authorized_keys');
  const [now, keysNow] = [state(), authorizedKeys()];
  let restored;

  const labCase = cases(t);
  await labCase('the backup is private and checksummed', () => {
    assert.equal(made.manifest.coolifyVersion, COOLIFY_VERSION);
    assert.equal(fs.statSync(made.backupPath).mode & 0o777, 0o700);
    for (const name of [DUMP, CONFIG]) {
      assert.equal(fs.statSync(path.join(made.backupPath, name)).mode & 0o777, 0o600);
      assert.deepEqual(made.manifest.checksums[name], { size: file(name).length, sha256: createHash('sha256').update(file(name)).digest('hex') });
    }
  });

  await labCase('a truncated dump, a failing dump and a newer version change nothing', () => {
    const started = () => guest.sh('docker inspect --format {{.State.StartedAt}} coolify');
    const before = started();
    writeBackup(gate, 'cut', { [DUMP]: gzipSync(sql.slice(0, sql.indexOf('COPY '))), [CONFIG]: file(CONFIG) });
    failed(restore(gate, 'cut'), 'PRECONDITION_FAILED', /cut short/);
    writeBackup(gate, 'failing', { [DUMP]: gzipSync(sql.replace('COPY public.users', 'COPY public.absent')), [CONFIG]: file(CONFIG) });
    failed(restore(gate, 'failing'), 'FAILED', /Nothing was restored.*"public.absent" does not exist/s);
    writeBackup(gate, 'newer', { [DUMP]: file(DUMP), [CONFIG]: file(CONFIG) }, { coolifyVersion: '4.3.100' });
    failed(restore(gate, 'newer'), 'PRECONDITION_FAILED', /update first/);
    writeBackup(gate, 'older', { [DUMP]: file(DUMP), [CONFIG]: file(CONFIG) }, { coolifyVersion: `${COOLIFY_VERSION}-beta.4` });
    assert.deepEqual(succeeded(restore(gate, 'older', { dry_run: true })).plan.changes.map((change) => change.resource_id), ['coolify', `${SOURCE}/.env`]);
    assert.deepEqual(state(), now);
    assert.equal(started(), before);
  });

  await labCase('a backup in quicklify\'s form restores equal rows, and keeps the volume\'s password, the version and the SSH port', () => {
    guest.sh(`mkdir /root/old && tar -C /root/old -xz </dev/stdin &&
      sed -i 's/^DB_PASSWORD=.*/DB_PASSWORD=of-another-volume/; s/=${COOLIFY_VERSION}$/=4.3.1/' /root/old/.env`, file(CONFIG));
    writeBackup(gate, 'earlier', { [DUMP]: file(DUMP), [CONFIG]: packed(guest, '/root/old', '.env docker-compose.yml docker-compose.prod.yml') });
    restored = succeeded(restore(gate, 'earlier'));
    guest.sh(`rm ${SOURCE}/docker-compose.custom.yml`);
    assert.deepEqual(state(), then);
    assert.equal(coolifySql(guest, 'SELECT port FROM servers'), '2222');
    assert.doesNotMatch(guest.sh('docker inspect --format {{.Config.Env}} coolify'), /APP_KEY=later/);
  });

  await labCase('the restored Coolify can log in to its own host', { needs: ['a backup in quicklify'] }, () => {
    guest.sh('ssh -i /data/coolify/ssh/keys/ssh_key@* -o BatchMode=yes -o StrictHostKeyChecking=no 127.0.0.1 true');
    assert.equal(restored.ownKeyAuthorized, true, JSON.stringify(restored));
    assert.ok(authorizedKeys().startsWith(keysNow));
  });

  await labCase('the undo brings back what the restore replaced', { needs: ['a backup in quicklify'] }, () => {
    assert.equal(succeeded(undo(gate, restored)).backupId, restored.safetyBackupId);
    assert.deepEqual([state(), authorizedKeys()], [now, keysNow]);
  });

  await labCase('when Coolify does not start with the backup, all is put back', { ...LONG, needs: ['the undo brings back'] }, () => {
    guest.write('/root/old/docker-compose.custom.yml', 'services: [');
    writeBackup(gate, 'unstartable', { [DUMP]: file(DUMP), [CONFIG]: packed(guest, '/root/old', '.env docker-compose.custom.yml') });
    const { steps } = failed(restore(gate, 'unstartable'), 'FAILED', /were put back, and Coolify is healthy/);
    assert.deepEqual([steps.at(-1).name, steps.at(-1).status], ['Start Coolify', 'failure']);
    assert.deepEqual(state(), now);
    assert.equal(leftovers(guest), '');
  });

  await labCase('when Coolify answers but its migration fails, all is put back', LONG, () => {
    const hasty = cloudGate(t, guest.host(), { config: { cloud: { coolify: { health_timeout: '40s' } } } });
    writeBackup(hasty, 'unfit', { [DUMP]: gzipSync(sql.replace('create_tables\n', '')), [CONFIG]: file(CONFIG) });
    failed(restore(hasty, 'unfit'), 'FAILED', /were put back, and Coolify is healthy.*not healthy within 40 s.*create_tables has not run/);
    assert.deepEqual(state(), now);
  });

  await labCase('a dump that fails leaves no backup, and what a killed one left is cleared', () => {
    const folder = path.dirname(made.backupPath);
    const before = fs.readdirSync(folder);
    writeBackup(gate, 'killed.partial', { [DUMP]: '' });
    guest.sh('docker exec coolify-db psql -U coolify -d postgres -c "ALTER DATABASE coolify ALLOW_CONNECTIONS false"');
    failed(create(gate), 'FAILED', /pg_dump.*not currently accepting connections/s);
    assert.deepEqual(fs.readdirSync(folder), before);
  });
});

test('a bare server is backed up and restored', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  t.after(() => guest.stop());
  const gate = cloudGate(t, guest.host(), { servers: [{ mode: 'bare' }], config: { cloud: { ssh: { revert_after: '30s' } } } });
  const state = () => guest.sh(`cd /etc; find nginx ssh/sshd_config* ufw fail2ban -printf '%p %u %m %l\\n' -type f -exec md5sum {} + 2>&1 | sort`);
  guest.sh(`mkdir -p /etc/nginx/on /etc/fail2ban; cd /etc/nginx; echo shop >'a shop'; chown ops 'a shop'; chmod 640 'a shop'; ln -s '/etc/nginx/a shop' on/shop
    echo jail >/etc/fail2ban/jail.local; echo 'MaxAuthTries 4' >/etc/ssh/sshd_config.d/10-ours.conf`);
  const then = state();
  const made = succeeded(create(gate));
  guest.sh('rm -r /etc/nginx; echo later >/etc/fail2ban/later; echo "MaxAuthTries 5" >/etc/ssh/sshd_config.d/00-later.conf');
  const now = state();
  const withFile = (id, name, content) => {
    guest.write(`/root/${id}/${name}`, content);
    guest.write(`/root/${id}/etc/nginx/new`, '');
    writeBackup(gate, id, { [BARE]: packed(guest, `/root/${id}`, `${name} etc/nginx`) });
    return restore(gate, id);
  };

  const labCase = cases(t);
  await labCase('files, owners, modes and links come back, and the undo is exact', () => {
    const restored = succeeded(restore(gate, made.backupId));
    assert.equal(state(), then);
    succeeded(undo(gate, restored));
    assert.equal(state(), now);
  });

  await labCase('a config that sshd refuses, or that would lock out, is reverted', () => {
    failed(withFile('refused', 'etc/ssh/sshd_config', 'NoSuchSetting yes\n'), 'FAILED', /put back as it was.*NoSuchSetting/s);
    assert.equal(state(), now);
    failed(withFile('moved', 'etc/ssh/sshd_config', 'Port 2200\n'), 'FAILED', /so it was reverted/);
    assert.equal(state(), now);
    assert.ok(guest.letsNewLoginIn());
    assert.equal(leftovers(guest), '');
  });

  await labCase('a firewall that would lock out is reverted', () => {
    guest.sh('mkdir -p /root/closed/etc && cp -a /etc/ufw /root/closed/etc/');
    guest.write('/root/closed/etc/ufw/ufw.conf', 'ENABLED=yes\nLOGLEVEL=low\n');
    writeBackup(gate, 'closed', { [BARE]: packed(guest, '/root/closed', 'etc/ufw') });
    failed(restore(gate, 'closed'), 'FAILED', /so it was reverted/);
    assert.equal(state(), now);
    assert.ok(guest.letsNewLoginIn());
  });
});
