import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { startCloud } from '../fakes/cloud/server.mjs';
import { versionsJson } from '../fakes/coolify.mjs';
import { cloudGate } from '../support/cloud.mjs';
import { failed, succeeded } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { COOLIFY_VERSION, coolifyMissing, coolifySql, INSTALLER_URL, MIRROR, startCoolifyGuest } from './coolify.mjs';

// Answers for three names on the guest's loopback, where its resolver looks.
const NAME_SERVER = `
import socket
ZONE = {b'here': ['127.0.0.1'], b'proxied': ['127.0.0.7'], b'split': ['127.0.0.1', '::1']}
server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind(('127.0.0.1', 53))
while True:
    query, client = server.recvfrom(512)
    question = query[12:query.index(0, 12) + 5]
    known = ZONE.get(question[1:1 + question[0]], [])
    family = {1: socket.AF_INET, 28: socket.AF_INET6}.get(question[-3])
    found = [socket.inet_pton(family, one) for one in known if family and (':' in one) == (family == socket.AF_INET6)]
    header = query[:2] + bytes([0x85, 0x80 if known else 0x83, 0, 1, 0, len(found), 0, 0, 0, 0])
    server.sendto(header + question + b''.join(b'\\xc0\\x0c' + question[-4:] + bytes([0, 0, 0, 0, 0, len(one)]) + one for one in found), client)
`;

describe('the upkeep of a Coolify server', { skip: coolifyMissing() }, () => {
  let guest;
  before(async () => {
    guest = await startCoolifyGuest();
  });
  after(() => guest?.stop());

  /** The guest as web-1 of a fake account. `call` approves, and waits for the job. */
  async function setUp(t, { provider = 'hetzner', server, coolify, onReboot } = {}) {
    const cloud = await startCloud(provider, { t, onReboot });
    const machine = cloud.add({ name: 'web-1', ip: '127.0.0.1' });
    const config = { cloud: { ...cloud.config, coolify: { installer_url: INSTALLER_URL, ...coolify } } };
    const servers = server === null ? [] : [{ provider, id: String(machine.id), ...server }];
    const gate = cloudGate(t, guest.host(), { servers, env: cloud.env, config });
    return { gate, machine, call: (tool, args) => gate.run(tool, { ...args, wait_seconds: 600 }, '--yes') };
  }

  const otherInstaller = INSTALLER_URL.replace('install.sh', 'other/install.sh');
  const installed = () => guest.sh('docker inspect -f {{.Config.Image}} coolify').trim().split(':')[1];
  const offerOther = (version, script) => {
    guest.write(`${MIRROR}/other/versions.json`, versionsJson(version));
    guest.write(`${MIRROR}/other/upgrade.sh`, `#!/bin/bash\n${script}\n`);
  };
  const bootId = () => guest.sh('cat /proc/sys/kernel/random/boot_id');
  const statuses = ({ steps }) => steps.map(({ status }) => status).join(' ');

  const labCase = cases({ test });

  labCase('an import finds the Coolify, and its logs come with both streams, masked and bounded', async (t) => {
    const { gate } = await setUp(t, { server: null });
    assert.equal(succeeded(await gate.run('import', { source: 'hetzner' }, '--yes')).servers[0].mode, 'coolify');
    const logs = async (args) => succeeded(await gate.run('server_logs', { action: 'logs', ...args }));
    const print = (text) => guest.sh('cat >/proc/$(docker inspect -f "{{.State.Pid}}" coolify)/fd/2', text);

    print('\x1b[31mDB_PASSWORD\x1b[0m=hunter2hunter2\n');
    const first = await logs();
    for (const line of [/Server running/, /ready to handle/, /^DB_PASSWORD=\[REDACTED\]$/m]) assert.match(first.logs, line);
    print(Array.from({ length: 400 }, (_, n) => `line ${n} ${'x '.repeat(100)}\n`).join(''));
    const cut = await logs({ lines: 500 });
    assert.ok(cut.truncated && JSON.stringify(cut).length <= 32_000);
    assert.match(cut.logs, /^line \d+ [^]*\nline 399 [x ]+$/);

    guest.sh('echo marker | systemd-cat -t lab; journalctl --sync');
    assert.match((await logs({ service: 'system', lines: 100 })).logs, /Z lab: marker/);
    const docker = await logs({ service: 'docker', lines: 3 });
    assert.equal(docker.logs.match(/^\S+Z (dockerd|systemd): /gm).length, 3);
    assert.match(succeeded(await gate.run('server_logs', { action: 'monitor', containers: true })).containers, /^coolify-db +Up /m);
  });

  labCase('a domain is checked over all its records, set, and removed by an undo', LONG, async (t) => {
    const { gate, call } = await setUp(t);
    const ask = (action, more) => gate.run('server_secure', { action, ...more });
    const stored = () => coolifySql(guest, 'SELECT coalesce(fqdn, \'NULL\') FROM instance_settings');
    guest.write('/run/names.py', NAME_SERVER);
    guest.sh('systemd-run --quiet python3 -IS /run/names.py; echo 127.0.0.1 absent.test >>/etc/hosts; until getent hosts here.test.; do sleep .3; done');

    assert.equal(succeeded(await ask('domain-check', { domain: 'here.test' })).match, true);
    const split = succeeded(await ask('domain-check', { domain: 'split.test' }));
    assert.deepEqual([split.match, split.resolvedIp, split.addresses.length], [false, '127.0.0.1', 2]);
    failed(await ask('domain-set', { domain: 'a.test\'; --' }), 'INVALID_ARGUMENT', /no domain name/);
    failed(await ask('domain-set', { domain: 'absent.test' }), 'PRECONDITION_FAILED', /no A or AAAA record/);
    assert.match(failed(await ask('domain-set', { domain: 'proxied.test' }), 'APPROVAL_REQUIRED').plan.warnings.join(), /127\.0\.0\.7.*proxy/);

    coolifySql(guest, 'UPDATE instance_settings SET fqdn = \'http://127.0.0.1:8000\'');
    assert.equal(succeeded(await ask('domain-info')).fqdn, null);
    const set = succeeded(await call('server_secure', { action: 'domain-set', domain: 'https://Here.test/' }));
    assert.deepEqual([set.url, set.notes, stored()], ['https://here.test', undefined, 'https://here.test']);
    succeeded(await call('plan_undo', { plan_id: set.plan_id }));
    assert.equal(stored(), 'NULL');
    guest.sh('test ! -e /data/coolify/proxy/dynamic/coolify.yaml');
  });

  labCase('an update brings the new version, and leaves the files of applications and Docker\'s settings alone', async (t) => {
    const { call } = await setUp(t);
    const others = () => guest.sh(`cd /data/coolify; find services applications source/.env -printf '%p %U:%G %m\\n'
      cat /etc/docker/daemon.json /run/docker.pid`);
    guest.sh(`cd /data/coolify; install -D -o 70 -g 70 -m 600 /dev/null services/x/volumes/db; install -d -o 33 -m 2775 applications/y
      chown 9999 source/.env; chmod 600 source/.env; echo '{"data-root": "/var/lib/docker"}' >/etc/docker/daemon.json`);
    guest.write(`${MIRROR}/versions.json`, versionsJson('4.4-rc.1'));
    const then = others();
    const done = succeeded(await call('server_maintain', { action: 'update' }));
    assert.equal(others(), then);
    assert.deepEqual([done.previousVersion, done.version, done.notes, installed()], [COOLIFY_VERSION, '4.4-rc.1', undefined, '4.4-rc.1']);

    guest.write(`${MIRROR}/versions.json`, versionsJson(COOLIFY_VERSION));
    failed(await call('server_maintain', { action: 'update' }), 'PRECONDITION_FAILED', /downgrade/);
  });

  labCase('an update outlives its connections and its wait, and is never run twice at once', LONG, async (t) => {
    const { call } = await setUp(t, { coolify: { installer_url: otherInstaller, update_timeout: '1s' } });
    offerOther('4.4.0', 'while test -e /run/hold; do sleep .3; done; echo once >>/run/runs');
    guest.sh('touch /run/hold');
    failed(await call('server_maintain', { action: 'update' }), 'OUTCOME_UNKNOWN', /may still be running/);
    failed(await call('server_maintain', { action: 'update' }), 'CONFLICT', /still runs/);
    assert.match(guest.sh('test ! -e /run/runs && cat /run/opsgate/coolify-update/log'), /Downloading the updater/);
    assert.equal(guest.sh('rm /run/hold; until test -e /run/opsgate/coolify-update/status; do sleep .3; done; cat /run/runs'), 'once\n');
  });

  labCase('maintain does not reboot a server whose Coolify is unhealthy, and a domain that it does not survive is taken back', { ...LONG, needs: ['a domain is checked'] }, async (t) => {
    const { call, machine } = await setUp(t, { coolify: { installer_url: otherInstaller, health_timeout: '1s' } });
    offerOther(installed(), `touch ${MIRROR}/unhealthy; docker restart coolify`);
    const stopped = failed(await call('server_maintain', { action: 'maintain' }), 'FAILED', /Health Check/);
    assert.deepEqual([statuses(stopped), machine.reboots], ['success success failure skipped skipped', 0]);
    assert.deepEqual(stopped.summary, { total: 5, success: 2, failure: 1, skipped: 2 });
    failed(await call('server_secure', { action: 'domain-set', domain: 'here.test' }), 'FAILED', /put back/);
    assert.equal(coolifySql(guest, 'SELECT fqdn IS NULL FROM instance_settings'), 't');
  });

  labCase('maintain brings the new version though every connection is cut, then reboots', LONG, async (t) => {
    const [before, earlier] = [bootId(), installed()];
    const onReboot = () => {
      guest.sh('systemd-run --quiet sh -c "sleep 1 && systemctl reboot"');
      guest.hangUp();
    };
    const { call } = await setUp(t, { coolify: { installer_url: otherInstaller }, onReboot });
    guest.sh(`rm -f ${MIRROR}/unhealthy`);
    offerOther('4.4.0', `sleep 2; kill $(pgrep -P "$(cat /run/sshd.pid)")\nexec bash ${MIRROR}/upgrade.sh "$@"`);
    const done = succeeded(await call('server_maintain', { action: 'maintain' }));
    assert.deepEqual([statuses(done), done.previousVersion, done.version], ['success success success success success', earlier, '4.4.0']);
    assert.notEqual(bootId(), before);
    assert.equal(guest.sh('curl -s http://127.0.0.1:8000/api/health'), 'OK');
  });

  labCase('update on a manual server that is up to date says so', { ...LONG, needs: ['maintain brings the new'] }, async (t) => {
    const { call } = await setUp(t, { server: { id: 'manual-1' } });
    guest.write(`${MIRROR}/versions.json`, versionsJson('4.4.0'));
    guest.sh(`systemd-run --quiet busybox httpd -f -p 127.0.0.1:8099 -h ${MIRROR}`);
    assert.match(succeeded(await call('server_maintain', { action: 'update' })).message, /still at 4\.4\.0, with the same image\. It is healthy/);
  });

  labCase('restart brings back a server that lets nobody in', LONG, async (t) => {
    const before = bootId();
    const { call } = await setUp(t, { provider: 'vultr', server: { mode: 'bare' }, onReboot: () => guest.monitor('system_reset') });
    guest.sh('rm /etc/systemd/system/multi-user.target.wants/docker.service; sync; systemctl stop ssh');
    guest.hangUp();
    const done = succeeded(await call('server_maintain', { action: 'restart' }));
    assert.deepEqual([done.finalStatus, done.coolifyStatus], ['running', undefined]);
    assert.notEqual(bootId(), before);
  });
});
