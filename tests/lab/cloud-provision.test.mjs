// A fake provider hands out the real guest, which takes the order's key and runs the order's user data.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { withCloud } from '../support/cloud.mjs';
import { failed, succeeded } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { coolifyMissing, coolifySql, INSTALLER_URL, serveInstaller } from './coolify.mjs';
import { labMissing, startGuest } from './guest.mjs';

/** In cloud-init's order and with its marks: the key first, then sshd answers, and only later the script runs. */
function boot(guest, { keys, userData }) {
  guest.write('/var/tmp/user-data', userData);
  guest.sh('cat >>/root/.ssh/authorized_keys; rm -rf /run/cloud-init /var/lib/opsgate/first-boot; mkdir /run/cloud-init; ' +
    'touch /run/cloud-init/status.json; chmod 700 /var/tmp/user-data; ' +
    'systemd-run --quiet sh -c "sleep 2; /var/tmp/user-data; touch /run/cloud-init/result.json"', `${keys.join('\n')}\n`);
}

test('a new server runs its user data', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  t.after(() => guest.stop());
  const ssh = { port: guest.ports[0], ssh_config: '/dev/null' };
  const start = (context, provider, cloud) => withCloud(context, provider, null,
    { fake: { onCreate: (machine) => boot(guest, machine) }, cloud: { ssh, provision_timeout: '8m', ...cloud } });
  const ready = (envelope) => {
    assert.equal(envelope.firstBoot, 'done', `${JSON.stringify(envelope)}\n${guest.sh('tail -n 40 /var/log/opsgate-install.log')}`);
    return succeeded(envelope);
  };
  serveInstaller(guest);

  const labCase = cases(t);
  await labCase('an installer that cannot be had leaves it pending, and says where it stopped', async (sub) => {
    const { cloud, apply, info } = await start(sub, 'vultr', { coolify: { installer_url: `${INSTALLER_URL}.absent` } });
    failed(await apply('server_provision', { provider: 'vultr', name: 'app-0' }), 'FAILED', /is billed.*failed: downloading the installer/);
    assert.deepEqual((await info('list')).servers.map(({ state, ip, id }) => [state, ip, id]), [['pending', '127.0.0.1', cloud.orders[0].id]]);
    guest.sh('echo "running: what a reboot cut short" >/var/lib/opsgate/first-boot; rm /run/opsgate-first-boot');
    assert.match((await info('status')).results[0].detail, /failed: what a reboot cut short/);
  });

  await labCase('coolify: ready means healthy, with an admin whose password never left the server', { skip: coolifyMissing() }, async (sub) => {
    const { cloud, gate, apply, info } = await start(sub, 'hetzner', { coolify: { installer_url: INSTALLER_URL, admin_email: 'ops@lab.test' } });
    const done = ready(await apply('server_provision', { provider: 'hetzner', name: 'app-1', domain: 'Panel.Lab.test' }));
    assert.deepEqual([done.dnsRecord, coolifySql(guest, 'SELECT fqdn FROM instance_settings')],
      [{ type: 'A', name: 'panel.lab.test', value: '127.0.0.1' }, 'https://panel.lab.test']);
    assert.deepEqual([done.server.state, done.adminPreset, coolifySql(guest, 'SELECT email FROM users')], ['ready', true, 'ops@lab.test']);
    assert.equal((await info('status')).results[0].coolifyStatus, 'running');
    const [modes, , password] = guest.sh('echo $(stat -c %a /root/coolify-admin /var/log/opsgate-install.log); cat /root/coolify-admin').split('\n');
    assert.equal(modes, '600 600');
    assert.ok(guest.sh('cat /data/coolify/source/.env').includes(`ROOT_USER_PASSWORD=${password}\n`));
    assert.ok(password.length > 20 && !JSON.stringify([done, cloud.requests, gate.log()]).includes(password));
    guest.sh('docker kill coolify coolify-db');
    assert.equal((await info('health', { server: 'app-1' })).coolifyStatus, 'not reachable');
  });

  await labCase('bare: its own user gets in past a running firewall, and other toolsets work there', LONG, async (sub) => {
    guest.sh('dpkg --purge --force-depends ufw fail2ban >/dev/null 2>&1');
    const { call, apply } = await start(sub, 'linode', { ssh: { ...ssh, user: 'deploy' } });
    const done = ready(await apply('server_provision', { provider: 'linode', name: 'web-1', mode: 'bare', harden: true }));
    assert.deepEqual(done.completed, ['firewall-setup', 'secure-setup']);
    assert.match(guest.sh('sshd -T'), /^maxauthtries 3$[^]*^passwordauthentication no$/m);
    const rules = guest.sh('cat /etc/ufw/user.rules; iptables -S INPUT');
    assert.deepEqual([...rules.matchAll(/tuple ### allow tcp (\d+)/g)].map(([, port]) => Number(port)), [22, 80, 443, guest.ports[0]]);
    assert.match(rules, /-P INPUT DROP/);
    assert.equal(guest.sh('systemctl is-active fail2ban unattended-upgrades'), 'active\nactive\n');
    assert.match(guest.sh('ss -Hltn'), new RegExp(`:${guest.ports[0]} `));
    assert.equal(succeeded(await call('execute_ssh', { host: 'web-1', command: 'id -un' })).stdout, 'root\n');
  });
});
