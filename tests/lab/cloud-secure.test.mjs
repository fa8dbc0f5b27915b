// server_secure against real sshd, ufw, fail2ban and Docker, on a Coolify-shaped install.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cloudGate, records } from '../support/cloud.mjs';
import { failed, succeeded } from '../support/gate.mjs';
import { freePort, until } from '../support/wait.mjs';
import { cases, LONG } from './cases.mjs';
import { coolifyMissing, coolifySql, startCoolifyGuest } from './coolify.mjs';

const OWN_FILE = '/etc/ssh/sshd_config.d/00-opsgate.conf';

test('securing a server', { skip: coolifyMissing() }, async (t) => {
  const guest = await startCoolifyGuest();
  t.after(() => guest.stop());
  const gate = cloudGate(t, { ...guest.host('ops'), sudo: true });
  const client = await gate.client();
  const secure = (action, args = {}) => client.call('server_secure', { action, ...args });
  const approved = (asked) => {
    gate.approve(failed(asked, 'APPROVAL_REQUIRED').plan_id);
    return client.call('plan_apply', { plan_id: asked.plan_id, wait_seconds: 280 });
  };
  const change = async (action, args) => succeeded(await approved(await secure(action, args)));
  const undo = async ({ plan_id }) => succeeded(await approved(await client.call('plan_undo', { plan_id })));
  const preview = async (action, args) => succeeded(await secure(action, { ...args, dry_run: true })).plan;
  const sshFiles = () => guest.sh('cd /etc/ssh; grep -r "" sshd_config sshd_config.d');
  const rules = () => guest.sh('sed -n "s/^### tuple ### //p" /etc/ufw/user.rules').trim().split('\n');
  const listens = (port) => guest.sh(`ss -Hltn sport = ${port}`) !== '';
  const coolifyPort = () => Number(coolifySql(guest, 'SELECT port FROM servers WHERE id = 0'));
  // The guest is to listen on the very port that opsgate dials.
  const forwardedPort = async () => {
    const port = await freePort();
    await guest.monitor(`hostfwd_add e0 tcp:127.0.0.1:${port}-10.0.2.15:${port}`);
    return port;
  };
  // This connection must outlast the time in which port 22 is gone.
  const keepAlive = setInterval(() => guest.sh('true'), 45_000);
  t.after(() => clearInterval(keepAlive));

  guest.sh(`echo 'PasswordAuthentication yes' | install -m 600 /dev/stdin /etc/ssh/sshd_config.d/50-cloud-init.conf
    printf 'PasswordAuthentication no\\nPermitRootLogin yes\\nPort 22\\n' >>/etc/ssh/sshd_config
    printf '# a comment\\n\\n%s coolify\\n' "$(cut -d' ' -f1,2 /etc/ssh/ssh_host_ed25519_key.pub)" >>/home/ops/.ssh/authorized_keys`);
  const original = sshFiles();

  const labCase = cases(t);
  await labCase('the audit reads the settings in effect, and names the ports that Docker publishes', async () => {
    const audit = succeeded(await secure('secure-audit'));
    assert.deepEqual([audit.score, audit.maxScore, audit.server], [0, 100, 'web-1']);
    assert.deepEqual(audit.checks.passwordAuth, { key: 'PasswordAuthentication', value: 'yes', status: 'insecure' });
    assert.deepEqual([audit.checks.sshPort, audit.checks.fail2ban.installed, audit.checks.firewall.active], [22, false, false]);
    assert.deepEqual(audit.dockerPorts.find(({ port }) => port === 8000), { port: 8000, protocol: 'tcp', container: 'coolify' });
    assert.match(audit.notes.join(), /past ufw.*8000\/tcp \(coolify\)/);
  });

  await labCase('a port that is in the files and not in use yet is not set off', async () => {
    guest.sh('sed -i "s/^Port 22$/Port 2200/" /etc/ssh/sshd_config');
    const refusal = await secure('secure-setup');
    guest.sh('sed -i "s/^Port 2200$/Port 22/" /etc/ssh/sshd_config');
    failed(refusal, 'PRECONDITION_FAILED', /listens on port 22, but its files say 2200/);
  });

  await labCase('a bare server gets the web ports and SSH alone', async () => {
    gate.sql('UPDATE servers SET mode = \'bare\'');
    const plan = await preview('firewall-setup').finally(() => gate.sql('UPDATE servers SET mode = \'coolify\''));
    assert.deepEqual(plan.changes[0].commands, ['allow 22/tcp', 'allow 80/tcp', 'allow 443/tcp', '--force enable']);
    assert.match(plan.changes[0].diff, /^-status inactive\n\+status active$/m);
  });

  await labCase('a firewall that would lock out is reverted', async () => {
    guest.sh('ufw allow from 10.0.2.3 to any port 22 proto tcp && ufw allow 80,443,6001:6002/tcp');
    const before = rules();
    failed(await approved(await secure('firewall-setup')), 'FAILED', /reverted/);
    assert.deepEqual(rules(), before);
    assert.match(guest.sh('ufw status'), /inactive/);
    assert.ok(guest.letsNewLoginIn());
  });

  await labCase('ufw is turned on, and SSH stays as narrow as it was', { needs: ['a firewall that would lock out'] }, async () => {
    guest.sh('sed -i s/10.0.2.3/10.0.2.2/ /etc/ufw/user.rules');
    const done = await change('firewall-setup');
    assert.match(done.notes.join(), /8000\/tcp/);
    const shown = guest.sh('ufw status');
    assert.match(shown, /Status: active.*^22\/tcp +ALLOW +10\.0\.2\.2.*^8000\/tcp +ALLOW +Anywhere/ms);
    const status = succeeded(await secure('firewall-status'));
    assert.equal(status.ruleCount, shown.match(/ALLOW/g).length);
    assert.deepEqual(status.rules.slice(0, 2), [{ port: 22, protocol: 'tcp', action: 'ALLOW', from: '10.0.2.2' },
      { port: '80,443,6001:6002', protocol: 'tcp', action: 'ALLOW', from: 'Anywhere' }]);
    assert.equal(succeeded(await secure('firewall-setup')).changed, false);
  });

  await labCase('a port is opened and shut for real, and what stays open is said', { needs: ['ufw is turned on'] }, async () => {
    const port = await forwardedPort();
    guest.sh(`systemd-run --quiet busybox httpd -f -p ${port} -h /etc/ufw`);
    const answers = (ms) => fetch(`http://127.0.0.1:${port}/ufw.conf`, { signal: AbortSignal.timeout(ms), headers: { connection: 'close' } })
      .then(() => true, () => false);
    const added = await change('firewall-add', { port });
    assert.ok(await answers(30_000));
    await undo(added);
    assert.ok(!await answers(2000));
    failed(await secure('firewall-remove', { port: 22 }), 'PRECONDITION_FAILED', /is the SSH port/);
    failed(await secure('firewall-remove', { port: 6001 }), 'PRECONDITION_FAILED', /6001:6002.*keeps the port open/);
    const removed = await change('firewall-remove', { port: 8000 });
    assert.match(removed.warning, /Docker publishes this port for coolify.*Coolify uses/);
    assert.doesNotMatch(rules().join(), /8000/);
    assert.equal((await fetch(`http://127.0.0.1:${guest.ports[3]}/api/health`)).status, 200);
    guest.sh('ufw deny 7990:8010/tcp');
    failed(await client.call('plan_undo', { plan_id: removed.plan_id }), 'PRECONDITION_FAILED', /deny 7990:8010.*keep the port shut/);
    guest.sh('ufw delete deny 7990:8010/tcp');
  });

  await labCase('a move to a port that is shut further out is reverted', { needs: ['ufw is turned on'] }, async () => {
    failed(await secure('secure-setup', { port: 8000 }), 'PRECONDITION_FAILED', /taken by coolify/);
    const [before, port] = [rules(), await freePort()];
    failed(await approved(await secure('secure-setup', { port })), 'FAILED', /not moved.*reverted.*provider/);
    assert.deepEqual([sshFiles(), rules(), listens(port), coolifyPort(), records(gate)[0].ssh_port], [original, before, false, 22, 0]);
    assert.ok(guest.letsNewLoginIn());
  });

  const port = await forwardedPort();
  let moved;
  await labCase('SSH is hardened and moved, and the next call of any toolset gets in', { needs: ['a port is opened'] }, async () => {
    const asked = await secure('secure-setup', { port });
    assert.match(asked.plan.changes.find((one) => one.resource_id === OWN_FILE).diff, new RegExp(`^\\+Port ${port}$`, 'm'));
    moved = succeeded(await approved(asked));
    assert.deepEqual([moved.sshHardening, moved.fail2ban, moved.sshKeyCount, moved.sshPort], [true, true, 1, port]);
    assert.match(guest.sh('sshd -T'), /^maxauthtries 3$.*^passwordauthentication no$/ms);
    assert.deepEqual([listens(22), listens(port), coolifyPort()], [false, true, port]);
    assert.deepEqual(rules().slice(1), [`allow tcp ${port} 0.0.0.0/0 any 10.0.2.2 in`]);
    assert.match(guest.sh('cat /etc/ssh/sshd_config.before-opsgate'), /^Port 22$/m);
    assert.match(JSON.stringify(succeeded(await gate.run('file_read', { host: 'web-1', path: '/etc/hostname' }))), /lab/);
    assert.equal(succeeded(await secure('secure-audit')).score, 100);
    assert.equal(succeeded(await secure('secure-setup', { port })).changed, false);
    failed(await secure('firewall-remove', { port }), 'PRECONDITION_FAILED', /is the SSH port/);
  });

  await labCase('fail2ban bans failed logins on the new port', { needs: ['SSH is hardened and moved'] }, async () => {
    guest.sh(`ip address add 10.0.2.77/32 dev lo; fail2ban-client set sshd ignoreself false; for try in 1 2 3 4 5; do
      ssh -b 10.0.2.77 -p ${port} -o BatchMode=yes -o StrictHostKeyChecking=no -o KexAlgorithms=curve25519-sha256 -o ConnectTimeout=10 absent@10.0.2.15; done; :`);
    await until('the address is banned', () => guest.sh('iptables -S').includes('-A f2b-sshd -s 10.0.2.77/32'), 60_000);
    assert.match(guest.sh('iptables -S INPUT'), new RegExp(`--dports ${port} -j f2b-sshd`));
  });

  await labCase('the undo moves everything back', { ...LONG, needs: ['SSH is hardened and moved'] }, async () => {
    await undo(moved);
    assert.deepEqual([sshFiles(), listens(port), coolifyPort()], [original, false, 22]);
    assert.equal(guest.sh('systemctl is-active fail2ban; ls /etc/fail2ban/jail.d'), 'inactive\ndefaults-debian.conf\n');
    assert.deepEqual(rules().slice(1), ['allow tcp 22 0.0.0.0/0 any 10.0.2.2 in']);
    assert.ok(guest.letsNewLoginIn());
  });

  await labCase('SSH is hardened where it is, though fail2ban does not start', { ...LONG, needs: ['the undo moves'] }, async () => {
    guest.write('/etc/fail2ban/jail.d/broken.conf', 'not a setting\n');
    const partly = failed(await approved(await secure('secure-setup')), 'FAILED', /SSH settings are in place.*reverted/s);
    guest.sh('rm /etc/fail2ban/jail.d/broken.conf');
    assert.deepEqual([partly.sshHardening, partly.fail2ban, listens(22)], [true, false, true]);
    assert.match(guest.sh('sshd -T'), /^passwordauthentication no$/m);
  });

  await labCase('where ssh.socket listens, the socket is moved', { ...LONG, needs: ['SSH is hardened where'] }, async () => {
    guest.sh('systemctl stop ssh.service && systemctl start ssh.socket ssh.service');
    await change('secure-setup', { port });
    assert.deepEqual([listens(22), guest.sh('systemctl show -P Listen ssh.socket')], [false, `[::]:${port} (Stream)\n`]);
    assert.equal(succeeded(await gate.run('server_secure', { action: 'secure-audit' })).checks.sshPort, port);
  });
});
