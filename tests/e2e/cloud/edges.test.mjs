// Where a provider or a new server does something other than the plain case.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { standInsMissing, withCloud, withStandIns } from '../../support/cloud.mjs';
import { distributionsMissing, standIn, startHost } from '../../support/distribution.mjs';
import { failed, ROOT, succeeded } from '../../support/gate.mjs';
import { startAccount } from '../../support/providers.mjs';
import { startSshd } from '../../support/sshd.mjs';
import { until } from '../../support/wait.mjs';

describe('the edges of the cloud', { concurrency: 3 }, () => {
  test('the backups that a Linode account adds are in the price, and under the cap', async (t) => {
    const { cloud, gate } = await startAccount(t, 'linode', { config: { max_monthly: 25 } });
    const order = (more) => gate.run('server_provision', { provider: 'linode', name: 'web-1', dry_run: true, ...more });
    assert.equal(succeeded(await order()).plan.changes[0].price, '$24.00/mo');
    cloud.options.backupsForAll = true;
    failed(await order(), 'PRECONDITION_FAILED', /\$29\.00\/mo/);
    failed(await order({ region: 'br-gru' }), 'PRECONDITION_FAILED', /\$31\.00\/mo/);
    cloud.fault('refuse', 'GET /account/settings', { as: 'unauthorized', message: 'Your OAuth token is not authorized to use this endpoint.' });
    assert.match(succeeded(await order()).plan.changes[0].price_parts, /without the backups/);
  });

  test("a stray 400 of Linode's nginx is read again, and never blamed on the url", async (t) => {
    const { cloud, probe } = await startAccount(t, 'linode');
    const stray = { status: 400, body: '<html>400 Bad Request</html>', headers: { server: 'nginx' } };
    cloud.add();
    cloud.fault('reply', /GET/, { ...stray, times: 2 });
    assert.equal(succeeded(await probe('list')).machines.length, 1);
    cloud.fault('reply', /GET/, { ...stray, times: Infinity });
    failed(await probe('list'), 'UNAVAILABLE', /Try again later/);
  });

  test('a GPU Droplet is found by its address and by its tag', async (t) => {
    const { cloud, probe } = await startAccount(t, 'digitalocean');
    cloud.add();
    const { id, ip } = cloud.add({ gpu: true, tags: ['ours'] });
    assert.equal(succeeded(await probe('at', { ip })).id, String(id));
    assert.deepEqual(succeeded(await probe('list', { tag: 'ours' })).machines.map((machine) => machine.id), [String(id)]);
  });

  test('Coolify on one CPU is warned of', async (t) => {
    const { gate } = await startAccount(t, 'vultr');
    const warnings = async (more) => succeeded(await gate.run('server_provision', { provider: 'vultr', name: 'web-1', dry_run: true, ...more })).plan.warnings.join();
    assert.match(await warnings(), /1 CPU/);
    for (const more of [{ mode: 'bare' }, { size: 'vc2-2c-4gb' }]) assert.doesNotMatch(await warnings(more), /CPU/);
  });

  test("Coolify's exceptions are read from their own log", { skip: standInsMissing() }, async (t) => {
    const { gate, standIn: fake } = await withStandIns(t);
    fake('docker', `[ "$1" = exec ] || exit 0; shift 2; cd ${gate.files}; exec "$@"`);
    const read = async (service) => succeeded(await gate.run('server_logs', { action: 'logs', service }));
    assert.match((await read('coolify')).suggested_actions[0].command, /coolify-errors/);
    assert.equal((await read('coolify-errors')).logs, '');
    gate.file('storage/logs/laravel.log', '[2026-01-01 00:00:00] production.ERROR: no table, password=hunter2hunter2\n[stacktrace]\n#0 a.php(1)\n');
    assert.equal((await read('coolify-errors')).logs, '[2026-01-01 00:00:00] production.ERROR: no table, password=[REDACTED]');
  });

  test("a domain is looked up behind systemd-resolved, which answers from the server's /etc/hosts", { skip: distributionsMissing() }, async (t) => {
    const { sh } = await startHost(t, `${standIn('dig', 'case $* in *AAAA) ;; "@127.0.0.7 "*) echo 127.0.0.9;; *) echo 127.0.1.1;; esac')}
      mkdir -p /run/systemd/resolve; echo nameserver 127.0.0.7 >/run/systemd/resolve/resolv.conf`);
    const look = (resolver) => sh(`echo nameserver ${resolver} >/etc/resolv.conf; set +e -- panel.test.
      ${fs.readFileSync(`${ROOT}/src/toolsets/cloud/coolify/domain_lookup.sh`)}`);
    assert.deepEqual([look('127.0.0.53'), look('127.0.0.1')], ['127.0.0.9', '127.0.1.1']);
  });

  test("the apt of Coolify's installer waits for the lock at first boot", { skip: distributionsMissing() }, async (t) => {
    const { cloud, apply } = await withCloud(t, 'hetzner', (await startSshd(t)).host, { cloud: { provision_timeout: '1s' } });
    await apply('server_provision', { provider: 'hetzner', name: 'app-1' });
    const { sh, keep } = await startHost(t, `rm -f /etc/apt/sources.list; echo '${btoa(cloud.orders[0].userData)}' | base64 -d |
      sed 's/^port=.*/port=22/' >/tmp/user-data
      ${standIn('curl', 'while [ "$1" != -o ]; do shift; done; printf "#!/bin/bash\\napt-get install -y bash\\n" >"$2"')}`);
    const release = await keep(`python3 -c "import fcntl; lock = open('/var/lib/dpkg/lock-frontend', 'w'); fcntl.lockf(lock, fcntl.LOCK_EX); print(flush=True); open(0).read()"`);
    sh('setsid bash /tmp/user-data </dev/null >/dev/null 2>&1 &');
    await until('apt meets the lock', () => /Could not get lock/.test(sh('cat /var/log/opsgate-install.log 2>/dev/null || :')), 120_000);
    await release();
    const state = await until('the first boot ends', () => /^(done|failed.*)$/.exec(sh('cat /var/lib/opsgate/first-boot'))?.[0], 120_000);
    assert.deepEqual([state, sh('ls /etc/apt/apt.conf.d | grep opsgate || :')], ['done', '']);
  });
});
