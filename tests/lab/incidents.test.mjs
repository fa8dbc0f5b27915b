// A few of the incidents that bench/incidents has, and the checks, crontabs, ACLs and Compose projects that repairs rest on.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, succeeded } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { labLacksCompose, labMissing, startGuest } from './guest.mjs';
import { INCIDENTS } from './incidents/all.mjs';
import { openDesk } from './incidents/desk.mjs';

const PROJECT = `volumes: {data: {}}
x-box: &box {image: '127.0.0.1:5000/box', network_mode: none, stop_grace_period: 0s, command: [busybox, sh, -c, 'echo "up, password=hunter2-canary"; exec busybox sleep 9999']}
services:
  db: {<<: *box, volumes: ['data:/data']}
  web: {<<: *box, env_file: web.env}
`;

test('incidents', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  t.after(() => guest.stop());
  const { sh, call, approve, undo, guarded, cause, mend, tidy } = await openDesk(t, guest);
  const apply = (tool, args) => approve(call(tool, args)), write = (path, content, more) => apply('file_write', { path, content, ...more });
  const labCase = cases(t);

  for (const incident of INCIDENTS.filter(({ name }) => ['nginx-syntax', 'user-crontab'].includes(name))) {
    await labCase(`the incident ${incident.name}`, () => mend(incident, cause(incident)).finally(() => tidy(incident)));
  }

  await labCase('a config that its own program refuses is put back', async () => {
    const before = sh('seen /etc/fstab /etc/nginx/conf.d'), root = sh('cat /etc/fstab');
    failed(await write('/etc/nginx/conf.d/new.conf', 'server { lisen 80; }\n'), 'FAILED', /removed again.*nginx -t.*unknown directive "lisen"/);
    failed(await write('/etc/fstab', `${root}UUID=0000-dead /srv ext4 defaults 0 2\n`), 'FAILED', /put back.*\/srv: unreachable/);
    assert.equal(sh('seen /etc/fstab /etc/nginx/conf.d'), before);
  });

  await labCase('a config that was refused before can be mended in several writes', LONG, async () => {
    sh("site two 'lisen 81;' 'rot /var/www/page;'");
    const path = '/etc/nginx/conf.d/two.conf', first = succeeded(await apply('file_write', { path, old: 'lisen', new: 'listen' }));
    assert.match(`${first.message} ${first.config_test}`, /still is.*unknown directive "rot"/);
    assert.match(succeeded(await apply('file_write', { path, old: 'rot ', new: 'root ' })).config_test, /passed/);
    failed(await write('/etc/systemd/system/a.timer', '[Timer]\nOnCalendar=dayly\n'), 'FAILED', /Failed to parse calendar/);
    failed(await write('/etc/apt/sources.list.d/a.list', 'deb\n'), 'FAILED', /Malformed/);
  });

  await labCase('a crontab is installed through crontab', async () => {
    const path = '/var/spool/cron/crontabs/backup';
    failed(await write(path, '61 * * * * /bin/true\n'), 'FAILED', /bad minute/);
    const done = succeeded(await write(path, '0 1 * * * /bin/true'));
    assert.equal(sh(`crontab -u backup -l; stat -c '%U:%G %a' ${path}`), '0 1 * * * /bin/true\nbackup:crontab 600\n');
    assert.doesNotMatch(succeeded(await undo(done)).warned, /has changed/);
    assert.equal(sh('ls /var/spool/cron/crontabs'), '');
  });

  await labCase('an ACL that would lock out is reverted', async () => {
    const before = sh('getfacl -p /home/ops/.ssh');
    const refused = failed(await apply('file_manage', { action: 'acl', path: '/home/ops/.ssh', acl: 'u:nobody:rwx,o::rwx' }), 'FAILED', /so it was reverted/);
    assert.match(refused.plan.changes[0].after, /user:nobody:rwx/);
    assert.equal(sh('getfacl -p /home/ops/.ssh'), before);
  });

  await labCase('a Compose project is pulled, recreated in part and taken down, and its volume stays', { skip: LONG.skip || labLacksCompose() }, async () => {
    const folder = '/srv/shop', project = (action) => apply('container_control', { action, folder });
    const moves = ({ plan }) => plan.changes.map(({ resource_id, action, after }) => `${resource_id} ${action === 'modify' ? after : action}`);
    const id = (name) => sh(`docker inspect -f {{.Id}} ${name}`), publish = (version) => sh(`echo ${version} >/root/image/version; tar -C /root/image -cf /root/layer.tar .`);
    guest.write('/root/registry.py', fs.readFileSync(new URL('incidents/registry.py', import.meta.url)));
    guest.write(`${folder}/compose.yaml`, PROJECT);
    sh(`systemd-run -q python3 /root/registry.py; docker_ready; echo MODE=a >${folder}/web.env`);
    publish(1);

    assert.deepEqual(moves(succeeded(await project('up'))), ['shop-db-1 create', 'shop-web-1 create']);
    assert.deepEqual(succeeded(await call('log_read', { container: 'shop-db-1' })).entries.map(({ message }) => message), ['up, password=[REDACTED]']);
    const db = id('shop-db-1');
    sh(`echo MODE=b >${folder}/web.env; echo kept >/var/lib/docker/volumes/shop_data/_data/file`);
    failed(guarded({ containers: ['web'] }, 'container_control', { action: 'up', folder }), 'PERMISSION_DENIED', 'protected');
    failed(guarded({ containers: ['db'] }, 'package_manage', { action: 'remove', packages: ['docker.io'] }), 'PERMISSION_DENIED', /docker\.io.*shop-db-1/);
    assert.deepEqual(moves(succeeded(await project('up'))), ['shop-web-1 recreated']);
    assert.equal(id('shop-db-1'), db);

    const image = id('127.0.0.1:5000/box');
    publish(2);
    const pulled = succeeded(await apply('container_control', { action: 'pull', container: 'shop-db-1' }));
    assert.deepEqual(moves(succeeded(await call('container_control', { action: 'up', container: 'shop', dry_run: true }))), ['shop-db-1 recreated', 'shop-web-1 recreated']);
    succeeded(await undo(pulled));
    assert.equal(id('127.0.0.1:5000/box'), image);

    assert.deepEqual(moves(succeeded(await project('down'))), ['shop-db-1 delete', 'shop-web-1 delete']);
    assert.equal(sh('docker ps -aq; cat /var/lib/docker/volumes/shop_data/_data/file'), 'kept\n');
  });
});
