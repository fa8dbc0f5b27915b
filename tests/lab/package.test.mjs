// Both ways to install, in the guest: the Debian package's whole life, and the files of `cmake --install`.
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { failed, ROOT, succeeded } from '../support/gate.mjs';
import { connect } from '../support/shared.mjs';
import { freePort, until } from '../support/wait.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';

const skip = labMissing() || (!fs.readFileSync('/etc/os-release', 'utf8').includes('bookworm') &&
  'a package built here is not for the guest\'s Debian 12');

/** Runs the script in a new folder, with the checkout as $0, and gives the named files that it made. */
function made(t, script, ...names) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'package-'));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  execFileSync('sh', ['-ec', script, ROOT], { cwd: folder });
  return names.map((name) => [name, fs.readFileSync(path.join(folder, name))]);
}

// The one dependency that the guest lacks.
const LIBRARY = 'dpkg-repack libmicrohttpd12; mv libmicrohttpd12*.deb library.deb';
// The package, and the same under a later version.
const PACKAGES = `mv "$("$0/scripts/package" .)" first.deb; dpkg-deb -R first.deb tree; sed -i '/^Version:/s/$/+1/' tree/DEBIAN/control
  dpkg-deb -Zgzip -b tree next.deb`;
const RELEASE = '12e9c08';
const RELEASED = `git clone -q "$0" released; git -C released checkout -q ${RELEASE}; mv "$(released/scripts/package .)" released.deb
  mv "$("$0/scripts/package" .)" current.deb`;
const FILES = '"$0/scripts/run" --version; DESTDIR=$PWD/tree cmake --install "$0/build"; tar -cf files.tar -C tree/usr/local .';

/** The gate listens on the guest's loopback, so it is reached as a user would: through ssh -L. */
async function tunnel(t, guest) {
  const port = await freePort();
  const ssh = spawn('ssh', ['-F', '/dev/null', '-N', '-i', guest.identity, '-p', String(guest.ports[0]), '-o', `UserKnownHostsFile=${guest.knownHosts}`,
    '-o', 'KexAlgorithms=curve25519-sha256', '-L', `127.0.0.1:${port}:127.0.0.1:8470`, 'root@127.0.0.1'], { stdio: 'ignore' });
  t.after(() => ssh.kill());
  return `http://127.0.0.1:${port}`;
}

const SET_UP = `set -e; cd /var/lib/opsgate
runuser -u opsgate -- sh -c 'mkdir -m 700 .ssh && ssh-keygen -q -t ed25519 -N "" -f .ssh/id_ed25519
  echo "127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >.ssh/known_hosts; echo KexAlgorithms curve25519-sha256 >.ssh/config'
cat .ssh/id_ed25519.pub >>/root/.ssh/authorized_keys
printf 'hosts: {self: {ssh: root@127.0.0.1}}\\nmonitor: {enabled: false}\\n' >>/etc/opsgate/config.yaml
echo 'workers = 2' >/etc/shop.conf
printf '[Service]\\nExecStart=/bin/sleep infinity\\nExecStop=/bin/sh -c "until [ -e /run/go ]; do sleep 1; done"\\nTimeoutStopSec=600\\n' >/etc/systemd/system/slow.service
systemctl start opsgate slow`;

const asGate = (guest, line) => JSON.parse(guest.sh(`runuser -u opsgate -- opsgate --json ${line}`));
const serverPid = (guest) => guest.sh('systemctl show -P MainPID opsgate').trim();

/** Starts the service as the manual says, and takes a change from a model's call to its effect. */
async function runMainJob(t, guest) {
  guest.sh(SET_UP);
  const model = asGate(guest, 'token add model --role operator').token, approver = asGate(guest, 'token add on-call --role admin --approver').token;
  const url = await tunnel(t, guest);
  async function newClient() {
    await until('the gate serves', () => fetch(`${url}/healthz`).then(({ ok }) => ok, () => false), 120_000);
    return connect(t, new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers: { Authorization: `Bearer ${model}` } } }));
  }
  const approve = (id) => succeeded(JSON.parse(guest.sh(`runuser -u ops -- env OPSGATE_URL=http://127.0.0.1:8470 OPSGATE_TOKEN=${approver} opsgate --json approve ${id} --yes`)));
  const client = await newClient(), pid = serverPid(guest);
  assert.deepEqual(guest.sh(`ss -Hltnp | awk '/pid=${pid},/ { print $4 }'; stat -c %U /proc/${pid}`).split('\n'), ['127.0.0.1:8470', 'opsgate', '']);
  assert.match(guest.sh(`cat /proc/${pid}/status`), /CapBnd:\t0+\n[^]*NoNewPrivs:\t1\nSeccomp:\t2/);

  // In the unit's sandbox the root filesystem looks read-only, which is neither a fault nor a reason to skip it.
  const { checks } = succeeded(await client.call('health_run_check', { host: 'local' }));
  assert.deepEqual(['filesystem_rootfs', 'mount_rootfs'].map((id) => checks.find(({ check_id }) => check_id === id)?.status), ['OK', 'OK'], JSON.stringify(checks));

  const edit = { host: 'self', path: '/etc/shop.conf', content: 'workers = 8\n' };
  const { plan_id } = failed(await client.call('file_write', edit), 'APPROVAL_REQUIRED');
  assert.equal(guest.sh('cat /etc/shop.conf'), 'workers = 2\n');
  approve(plan_id);
  succeeded(await client.call('plan_apply', { plan_id }));
  assert.equal(guest.sh('cat /etc/shop.conf'), edit.content);
  failed(await client.call('file_write', { ...edit, path: '/etc/opsgate/config.yaml' }), 'PERMISSION_DENIED');
  return { client, newClient, approve, plan_id, pid };
}

const labCase = cases({ test });

labCase('the package, from install to purge', { skip }, async (t) => {
  const files = made(t, `${LIBRARY}; ${PACKAGES}`, 'library.deb', 'first.deb', 'next.deb'), guest = await startGuest();
  t.after(() => guest.stop());
  for (const [name, content] of files) guest.write(`/root/${name}`, content);

  guest.sh('dpkg -i library.deb first.deb');
  assert.equal(guest.sh('systemctl is-enabled opsgate; systemctl is-active opsgate; stat -c "%U %a" /var/lib/opsgate'), 'disabled\ninactive\nopsgate 700\n');
  assert.deepEqual(JSON.parse(guest.sh('runuser -u ops -- opsgate --json connect codex')).server, { command: '/usr/bin/opsgate', args: ['serve'] });
  const { client, newClient, approve, plan_id, pid } = await runMainJob(t, guest);

  const { job_id } = succeeded(await client.call('restart_service', { host: 'self', service: 'slow', wait_seconds: 0 }));
  await until('the job is at work', () => guest.sh('systemctl show -P ActiveState slow') === 'deactivating\n', 120_000);
  guest.sh('dpkg -i next.deb');
  const later = await newClient();
  assert.notEqual(serverPid(guest), pid);
  assert.equal((await later.call('job_get', { job_id })).state, 'running');
  guest.sh('touch /run/go');
  const job = await later.call('job_get', { job_id, wait_seconds: 100 });
  assert.equal(job.state, 'success', JSON.stringify(job));
  const undo = failed(await later.call('plan_undo', { plan_id }), 'APPROVAL_REQUIRED');
  approve(undo.plan_id);
  succeeded(await later.call('plan_apply', { plan_id: undo.plan_id }));
  assert.equal(guest.sh('cat /etc/shop.conf'), 'workers = 2\n');
  const record = succeeded(asGate(guest, 'log --verify'));

  assert.match(guest.sh('cp /usr/bin/opsgate /tmp/opsgate && dpkg --purge opsgate'), /stay in \/var\/lib\/opsgate/);
  assert.equal(guest.sh('pgrep -x opsgate; ls -d /etc/opsgate /usr/bin/opsgate /lib/systemd/system/opsgate.service 2>/dev/null; true'), '');
  assert.deepEqual(JSON.parse(guest.sh('runuser -u opsgate -- /tmp/opsgate --json log --verify')), record);
});

const STORES = {
  SQLite: ':',
  PostgreSQL: `cd /; runuser -u postgres -- /usr/lib/postgresql/15/bin/pg_ctl -sw -D /usr/share/lab-database -l /tmp/postgres.log start
    psql -q -U coolify -c 'CREATE ROLE opsgate LOGIN' -c 'CREATE DATABASE opsgate OWNER opsgate'
    echo 'store: {postgres: {host: /run/postgresql, user: opsgate}}' >>/etc/opsgate/config.yaml`,
};

labCase('an upgrade from the last release keeps its tokens, plans, undo data and audit log', { skip: skip || LONG.skip }, async (t) => {
  const files = made(t, `${LIBRARY}; ${RELEASED}`, 'library.deb', 'released.deb', 'current.deb');
  for (const [store, setUp] of Object.entries(STORES)) {
    await t.test(store, async (inner) => {
      const guest = await startGuest();
      inner.after(() => guest.stop());
      for (const [name, content] of files) guest.write(`/root/${name}`, content);
      guest.sh(`set -e; dpkg -i library.deb released.deb; ${setUp}`);
      const { client, newClient, approve, plan_id } = await runMainJob(inner, guest), version = async (of) => (await of.call('system_get_server_info')).version;
      const waiting = failed(await client.call('file_write', { host: 'self', path: '/etc/till.conf', content: 'open\n' }), 'APPROVAL_REQUIRED');
      const log = () => guest.sh('runuser -u opsgate -- opsgate --json log').trim().split('\n').map((line) => JSON.parse(line));
      const released = await version(client), records = log();

      guest.sh('dpkg --force-confold -i current.deb');
      const later = await newClient();
      assert.notEqual(await version(later), released);
      assert.equal(guest.sh('find /var/lib/opsgate').includes('opsgate.db'), store === 'SQLite');
      assert.deepEqual(log().slice(0, records.length), records);
      for (const asked of [waiting, failed(await later.call('plan_undo', { plan_id }), 'APPROVAL_REQUIRED')]) {
        approve(asked.plan_id);
        succeeded(await later.call('plan_apply', { plan_id: asked.plan_id }));
      }
      assert.equal(guest.sh('cat /etc/shop.conf /etc/till.conf'), 'workers = 2\nopen\n');
      succeeded(asGate(guest, 'log --verify'));
    });
  }
});

labCase('what `cmake --install` puts in /usr/local serves too', { skip: skip || LONG.skip }, async (t) => {
  const files = made(t, `${LIBRARY}; ${FILES}`, 'library.deb', 'files.tar'), guest = await startGuest();
  t.after(() => guest.stop());
  for (const [name, content] of files) guest.write(`/root/${name}`, content);
  guest.sh(`set -e; dpkg -i library.deb; tar -xf files.tar -C /usr/local; systemd-sysusers; systemctl daemon-reload
    install -d -o opsgate -g opsgate -m 700 /var/lib/opsgate
    mkdir /etc/opsgate; cp /usr/local/share/doc/opsgate/examples/* /etc/opsgate; chmod 600 /etc/opsgate/environment`);
  const { pid } = await runMainJob(t, guest);
  assert.equal(guest.sh(`readlink /proc/${pid}/exe`), '/usr/local/bin/opsgate\n');
});
