// What other distributions bring: firewalld, Podman, unattended-upgrades and SELinux. It needs an image of its own.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, succeeded } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing } from './guest.mjs';
import { DEB } from './packages.mjs';
import { repairLab } from './repairing.mjs';

test('the wide image', { skip: LONG.skip || labMissing() }, async (t) => {
  const { guest, call, approve, guarded, mend, undo } = await repairLab(t, { wide: true, revert_after: '60s' });
  const labCase = cases(t);

  const zone = () => guest.sh("nft list chain inet firewalld filter_IN_public_allow; nft list chain inet firewalld filter_IN_public_deny; grep -sh '<port\\|<rule' /etc/firewalld/zones/public.xml || :");
  await labCase('firewalld: a port is opened for good, and shut by the undo', async () => {
    const answers = (ms) => fetch(`http://127.0.0.1:${guest.ports[3]}/hostname`, { signal: AbortSignal.timeout(ms), headers: { connection: 'close' } }).then(() => true, () => false);
    guest.sh('systemd-run --quiet busybox httpd -f -p 8000 -h /etc; systemctl enable -q --now firewalld; firewall-cmd --state');
    const before = zone(), { in_charge, rules } = succeeded(await call('firewall_list'));
    assert.deepEqual([in_charge, rules.some(({ rule }) => rule === 'service ssh (22/tcp)'), await answers(1000)], ['firewalld', true, false]);
    const allowed = await mend('firewall_manage', { action: 'allow', port: 8000 });
    assert.deepEqual([allowed.outlasts_reboot, await answers(30_000)], [true, true]);
    assert.match(zone(), /<port port="8000" protocol="tcp"/);
    await undo(allowed);
    assert.equal(zone(), before);
  });

  await labCase('firewalld: a rule that locks out is reverted, in its zone file too', async () => {
    guest.sh('systemctl start firewalld; firewall-cmd --state');
    const before = zone();
    failed(await approve(call('firewall_manage', { action: 'deny', port: 22 })), 'FAILED', /so it was reverted/);
    assert.equal(zone(), before);
    guest.sh('systemctl disable -q --now firewalld');
  });

  await labCase("Podman's containers are listed, restarted, stopped and read", async () => {
    guest.sh(`set -e; mkdir -p /root/image/bin; cd /root/image; cp /bin/busybox bin/; ldd /bin/busybox | grep -o '/[^ ]*' | xargs cp --parents -t .
      printf '[containers]\\nlabel = false\\n' >/etc/containers/containers.conf
      tar -c . | podman import -q - lab/box:1; run='podman run --network none --stop-timeout 0'
      $run -d --name shop lab/box:1 /bin/busybox sh -c 'echo up; exec /bin/busybox sleep 9999'; $run --name broken lab/box:1 /bin/busybox sh -c 'exit 3' || :; systemctl start docker`);
    const { containers } = succeeded(await call('container_list'));
    assert.deepEqual(containers.map(({ name, state, exit_code }) => [name, state, exit_code]), [['broken', 'exited', 3], ['shop', 'running', undefined]]);
    assert.deepEqual(succeeded(await call('log_read', { container: 'shop' })).entries.map(({ message }) => message), ['up']);
    failed(guarded({ containers: ['shop'] }, 'container_control', { action: 'stop', container: containers[1].id }), 'PERMISSION_DENIED', 'protected');
    assert.equal(succeeded(await call('container_control', { action: 'restart', container: 'shop', wait_seconds: 280 })).status, 'running');
    assert.equal((await undo(await mend('container_control', { action: 'stop', container: 'shop' }))).status, 'running');
    assert.equal(guest.sh('podman ps --format {{.Names}}; podman rm -fa >/dev/null; systemctl stop docker.socket docker containerd'), 'shop\n');
  });

  await labCase('an install waits for unattended-upgrades', async () => {
    guest.sh(`set -e; ${DEB}; mkdir -p /root/slow-2/DEBIAN; deb slow 1; deb tool 1; dpkg -i /root/slow_1.deb
      printf '#!/bin/sh\\n: >/run/upgrading; until grep -qs apt-get /proc/*/comm && [ -e /run/approved ]; do sleep 1; done; sleep 15\\n' >/root/slow-2/DEBIAN/preinst; chmod +x /root/slow-2/DEBIAN/preinst; deb slow 2
      lab-publish /root/slow_2.deb /root/tool_1.deb; apt-get -qq update; echo 'Unattended-Upgrade::Origins-Pattern {"site=*";};' >/etc/apt/apt.conf.d/99lab
      systemd-run -q unattended-upgrade; timeout 150 sh -c 'until [ -e /run/upgrading ]; do sleep 1; done'`);
    const asked = await call('package_manage', { action: 'install', packages: ['tool'] });
    guest.sh(': >/run/approved');
    succeeded(await approve(asked));
    assert.equal(guest.sh("dpkg-query -W -f '${Package} ${Version} ${db:Status-Status}\\n' slow tool"), 'slow 2 installed\ntool 1 installed\n');
  });

  const labels = (...paths) => guest.sh(`stat -c %C ${paths.join(' ')} | cut -d: -f3`).trim().split('\n');
  await labCase('SELinux: new and rewritten files get the right label', async () => {
    guest.sh('setenforce 1; mkdir /srv/own; chcon -t httpd_sys_content_t /srv/own');
    for (const path of ['/etc/resolv.conf', '/srv/own/page']) await mend('file_write', { path, content: '# new\n' });
    await mend('file_manage', { action: 'mkdir', path: '/srv/www' });
    await undo(await mend('file_manage', { action: 'remove', path: '/etc/resolv.conf' }));
    assert.deepEqual(labels('/etc/resolv.conf', '/srv/www', '/srv/own/page'), ['net_conf_t', 'httpd_sys_content_t', 'httpd_sys_content_t']);
  });

  const nextSteps = async () => succeeded(await call('health_run_check', { brief: true })).checks.filter(({ check_id }) => check_id.startsWith('selinux:httpd_t'))
    .map(({ fix_hint }) => JSON.parse(fix_hint.slice(fix_hint.indexOf(' '))));
  const status = (port) => guest.sh(`curl -so /dev/null -w '%{http_code}' http://127.0.0.1:${port}/`);
  const site = (...lines) => guest.sh(`setenforce 1; echo 'server { ${lines.join(' ')} }' >/etc/nginx/conf.d/shop.conf; systemctl restart nginx 2>/dev/null || :`);

  await labCase('SELinux: a wrong label is found, restored and given back', async () => {
    guest.sh('mkdir "/var/www/my shop" /var/www/shop; echo shop | tee "/var/www/my shop/a from b" >/var/www/shop/index.html; chcon -t shadow_t "/var/www/my shop/a from b" /var/www/shop/index.html');
    site('listen 8008;', 'root /var/www/shop;');
    assert.equal(status(8008), '403');
    assert.ok((await nextSteps()).length);
    const done = await mend('system_configure', { action: 'selinux_relabel', value: '/var/www' });
    assert.deepEqual([done.plan.changes.map(({ names }) => names), status(8008)], [[2], '200']);
    await undo(done);
    assert.deepEqual(labels('/var/www/shop/index.html', '"/var/www/my shop/a from b"'), ['shadow_t', 'shadow_t']);
  });

  await labCase('SELinux: an undo whose label would lock out is reverted', async () => {
    guest.sh('setenforce 0; chcon -t httpd_log_t /home/ops/.ssh/authorized_keys');
    const { plan_id } = await mend('system_configure', { action: 'selinux_relabel', value: '/home/ops' });
    guest.sh('setenforce 1');
    await assert.rejects(undo({ plan_id }), /so it was reverted/);
    assert.deepEqual(labels('/home/ops/.ssh/authorized_keys'), ['ssh_home_t']);
  });

  await labCase("SELinux: health's next steps set a boolean and allow a port", async () => {
    guest.sh('systemd-run --quiet busybox httpd -f -p 9873 -h /var/www/html; echo up >/var/www/html/index.html');
    site('listen 8008;', 'location / { proxy_pass http://127.0.0.1:9873; }');
    assert.equal(status(8008), '502');
    site('listen 9872;', 'location / { proxy_pass http://127.0.0.1:9873; }');
    const steps = await nextSteps(), stepFor = (action) => steps.find((one) => one.action === action);
    failed(await call('system_configure', { action: 'selinux_boolean', name: 'httpd_can_network_conect', value: 'on' }), 'NOT_FOUND', /Did you mean httpd_can_network_connect/);
    await mend('system_configure', stepFor('selinux_boolean'));
    const allowed = await mend('system_configure', stepFor('selinux_port'));
    guest.sh('systemctl restart nginx');
    assert.equal(status(9872), '200');
    await undo(allowed);
    assert.doesNotMatch(guest.sh('cat /var/lib/selinux/default/active/ports.local'), /9872/);
  });
});
