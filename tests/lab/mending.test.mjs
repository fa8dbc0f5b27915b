// The typed repairs on a real host, through an MCP client and under the default config.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';
import { DEB } from './packages.mjs';

const host = 'web';

const UNITS = `set -e; cd /usr/lib/systemd/system
printf '[Service]\\nExecStart=/bin/sleep 1d\\nRestart=on-failure\\n[Install]\\nWantedBy=multi-user.target\\n' >app.service
printf '[Service]\\nType=oneshot\\nExecStart=/bin/false\\n' >job.service
printf '[Mount]\\nWhat=tmpfs\\nWhere=/srv/cache\\nType=tmpfs\\n' >srv-cache.mount
systemctl mask -q app; systemctl start job || :`;

const PACKAGES = `set -e; ${DEB}
mkdir -p /root/stuck-1/DEBIAN; printf '#!/bin/sh\\n[ -e /run/mended ]\\n' >/root/stuck-1/DEBIAN/postinst; chmod +x /root/stuck-1/DEBIAN/postinst
deb stuck 1; deb tool-lib 1; deb tool 1 'Depends: tool-lib'
cd /root; lab-publish tool_1.deb tool-lib_1.deb; apt-get -qq update`;

const CONTAINERS = `set -e; systemctl start docker; mkdir -p /root/image/bin; cd /root/image; cp /bin/busybox bin/
for library in $(ldd /bin/busybox | grep -o '/[^ ]*'); do cp --parents "$library" .; done
tar -c . | docker import - lab/box:1
docker run -d --name shop --network none --stop-timeout 0 --label com.docker.compose.project=store -v data:/data lab/box:1 busybox sleep 9999
docker run --name broken --network none lab/box:1 busybox sh -c 'exit 3' || :`;

test('typed repairs', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  t.after(() => guest.stop());
  const config = { files: {}, hosts: { web: { ...guest.host('ops'), sudo: true, revert_after: '30s' } } };
  const gate = new Gate(t, config), client = await gate.client();
  const call = (tool, args) => client.call(tool, { host, ...args });
  const guarded = (entries, tool, args) => new Gate(t, { ...config, protected: entries }).call(tool, { host, dry_run: true, ...args });
  /** The result, with the plan that was approved for it. */
  const approve = async (asking) => {
    const { plan_id, plan } = failed(await asking, 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    return { ...await client.call('plan_apply', { plan_id, wait_seconds: 280 }), plan, warned: `${plan.warnings}` };
  };
  const mend = async (tool, args) => succeeded(await approve(call(tool, args)));
  const undo = async ({ plan_id }) => succeeded(await approve(client.call('plan_undo', { plan_id })));

  const labCase = cases(t);
  await labCase('a mode, an owner or a name that would lock out is reverted', async () => {
    const state = () => guest.sh('stat -c "%n %U %a" /home/ops /home/ops/.ssh /home/ops/.ssh/* /home/ops/notes'), path = '/home/ops/.ssh/authorized_keys';
    guest.write('/home/ops/notes', 'x');
    const before = state();
    for (const args of [{ action: 'chown', path: '/home/ops', owner: 'nobody', recursive: true }, { action: 'move', path, to: `${path}.old` }]) {
      failed(await approve(call('file_manage', args)), 'FAILED', /so it was reverted/);
      assert.equal(state(), before);
    }
    await mend('file_manage', { action: 'chmod', path, mode: '400' });
    assert.equal(guest.sh(`stat -c %a ${path}; ls /run/opsgate`), '400\n');
  });

  await labCase('an immutable file is opened, and a tree is changed without its mounts', async () => {
    guest.sh('mkdir -p /srv/site/bound /srv/other; : >/srv/other/kept; : >/srv/site/page; chattr +i /srv/site/page; mount --bind /srv/other /srv/site/bound');
    const args = { action: 'chown', path: '/srv/site', owner: 'www-data', recursive: true };
    assert.match(`${failed(await approve(call('file_manage', args)), 'FAILED').notes}`, /immutable/);
    const opened = await mend('file_manage', { action: 'attr', path: '/srv/site/page', attribute: '-i' });
    assert.match((await mend('file_manage', args)).warned, /bound is another mount/);
    await undo(opened);
    assert.match(guest.sh('stat -c %U /srv/site/page /srv/other /srv/other/kept; lsattr /srv/site/page'), /^www-data\nroot\nroot\n-+i/);
  });

  await labCase('a masked unit is brought back and enabled, and all is undone', async () => {
    guest.sh(UNITS);
    const state = () => guest.sh('systemctl show -P UnitFileState,ActiveState app').trim().split('\n').sort().join(' ');
    failed(await call('service_control', { service: 'app', action: 'start' }), 'PRECONDITION_FAILED', /unmask/);
    const unmasked = await mend('service_control', { service: 'app', action: 'unmask' });
    const enabled = await mend('service_control', { service: 'app', action: 'enable', now: true });
    assert.equal(state(), 'active enabled');

    const pid = Number(guest.sh('systemctl show -P MainPID app'));
    failed(guarded({ services: ['app'] }, 'process_signal', { pid }), 'PERMISSION_DENIED', 'protected');
    failed(await call('process_signal', { pid: Number(guest.sh('systemctl show -P MainPID ssh')) }), 'PERMISSION_DENIED', 'vital_process');
    const { unit, systemd_restarts_it } = (await mend('process_signal', { pid, signal: 'KILL' })).plan.changes[0];
    assert.deepEqual([unit, systemd_restarts_it], ['app.service', true]);
    guest.sh('until systemctl -q is-active app; do sleep 0.5; done');

    await undo(enabled);
    await undo(unmasked);
    assert.equal(state(), 'inactive masked');
  });

  await labCase('a failure is cleared, systemd is reloaded, and a mount is started', { needs: ['a masked unit'] }, async () => {
    assert.equal((await mend('service_control', { service: 'job', action: 'reset_failed' })).status, 'inactive');
    failed(guarded({ paths: ['/srv/cache/x'] }, 'service_control', { service: 'srv-cache.mount', action: 'start' }), 'PERMISSION_DENIED', 'protected');
    await mend('service_control', { service: 'srv-cache.mount', action: 'start' });
    guest.sh('echo "Options=size=1m" >>/usr/lib/systemd/system/srv-cache.mount');
    assert.match((await mend('service_control', { action: 'daemon_reload' })).plan.changes[0].before, /srv-cache\.mount/);
    assert.equal(guest.sh('findmnt -no FSTYPE /srv/cache; systemctl show -P NeedDaemonReload srv-cache.mount'), 'tmpfs\nno\n');
  });

  await labCase('an account is added, given rights and locked, and each step is undone', async () => {
    const [first, second] = ['a', 'b'].map((name) => guest.sh(`ssh-keygen -qt ed25519 -N '' -C "bob's ${name}" -f /root/${name}; cat /root/${name}.pub`).trim());
    const fingerprint = guest.sh('ssh-keygen -lf /root/a.pub').split(' ')[1], user = 'bob.b';
    const asBob = (command) => guest.sh(`ssh -qi /root/a -o StrictHostKeyChecking=no -o BatchMode=yes ${user}@127.0.0.1 '${command}' 2>/dev/null || echo refused`).trim();
    const row = async () => succeeded(await call('user_list', { user })).users[0];
    const added = await mend('user_manage', { action: 'add', user, key: first, groups: ['adm'] });
    guest.sh(`echo ${user}:canary-password | chpasswd`);
    const before = await row();
    assert.deepEqual([before.groups, before.locked, before.login, before.fingerprints], [['adm'], false, 'password or key', [`${fingerprint} bob's a (ssh-ed25519)`]]);

    for (const [args, command, seen, warning] of [
      [{ action: 'sudo' }, 'sudo -n id -u', '0', /hands out root/],
      [{ action: 'lock' }, 'echo in', 'refused', /keep the rights/],
      [{ action: 'remove_key', key: fingerprint }, 'echo in', 'refused', /keep the rights/],
      [{ action: 'groups', groups: ['docker'] }, 'id -Gn', `${user} adm docker`, /member of docker can become root/],
      [{ action: 'add_key', key: second }, 'wc -l <.ssh/authorized_keys', '2', /private half/],
    ]) {
      const done = await mend('user_manage', { user, ...args });
      assert.match(done.warned, warning);
      assert.equal(asBob(command), seen);
      await undo(done);
      assert.deepEqual(await row(), before);
    }
    assert.equal(asBob('sudo -n true || echo no'), 'no');
    failed(guarded({ users: [`${before.uid}`] }, 'user_manage', { action: 'lock', user }), 'PERMISSION_DENIED', 'protected');
    failed(await call('user_manage', { action: 'groups', user, groups: ['dokcer'] }), 'NOT_FOUND', /Did you mean docker/);
    guest.sh(`systemctl stop user@${before.uid}`);
    await undo(added);
    failed(await call('user_list', { user }), 'NOT_FOUND');
  });

  await labCase("opsgate's own account keeps its way in", async () => {
    const [key] = succeeded(await call('user_list', { user: 'ops' })).users[0].fingerprints, user = 'ops';
    for (const args of [{ action: 'lock' }, { action: 'delete' }, { action: 'shell', shell: '/bin/false' }, { action: 'remove_key', key }]) {
      failed(await call('user_manage', { user, ...args }), 'PERMISSION_DENIED', 'own_account');
    }
    guest.sh("printf '#!/bin/sh\\nexit 1\\n' >/bin/shut; chmod +x /bin/shut; echo /bin/shut >>/etc/shells");
    failed(await approve(call('user_manage', { user, action: 'shell', shell: '/bin/shut' })), 'FAILED', /so it was reverted/);
    assert.doesNotMatch(guest.sh('getent passwd ops'), /shut/);
  });

  await labCase('a sysctl, the time zone and the name are set for good, and undone', LONG, async () => {
    guest.sh('printf "127.0.0.1 localhost\\n127.0.1.1\\t%s\\n" "$(cat /etc/hostname)" >/etc/hosts');
    const state = () => guest.sh('cat /proc/sys/net/ipv4/ip_local_port_range /etc/sysctl.d/zz-* 2>/dev/null; date +%Z; uname -n; cat /etc/hostname; tail -n 1 /etc/hosts');
    const before = state(), done = [];
    for (const args of [{ action: 'sysctl', name: 'net.ipv4.ip_local_port_range', value: '20000 60000' }, { action: 'timezone', value: 'Asia/Tokyo' }, { action: 'hostname', value: 'shop.lab' }]) {
      done.unshift(await mend('system_configure', args));
    }
    assert.equal(state(), '20000\t60000\nnet.ipv4.ip_local_port_range = 20000 60000\nJST\nshop.lab\nshop.lab\n127.0.1.1\tshop.lab shop\n');
    for (const one of done) await undo(one);
    failed(await call('system_configure', { action: 'sysctl', name: 'vm.swapiness', value: 1 }), 'NOT_FOUND', /Did you mean vm.swappiness/);
    failed(await approve(call('system_configure', { action: 'sysctl', name: 'vm.swappiness', value: 999 })), 'FAILED', /reverted/);
    assert.equal(state(), before);
  });

  await labCase('a half-installed package is repaired, and one is installed, held and taken back', LONG, async () => {
    guest.sh(`${PACKAGES}; dpkg -i stuck_1.deb >/dev/null 2>&1 || :; : >/run/mended`);
    const listed = () => guest.sh('dpkg-query -W -f \'${db:Status-Abbrev}${Package} \' stuck "tool*" | grep -o "[ih]i [a-z-]*" | xargs');
    assert.deepEqual((await mend('package_manage', { action: 'repair' })).plan.changes.map(({ resource_id }) => resource_id), ['stuck']);
    failed(await call('package_manage', { action: 'install', packages: ['tool-lbi'] }), 'NOT_FOUND', /Did you mean tool-lib/);
    const installed = await mend('package_manage', { action: 'install', packages: ['tool'] });
    assert.deepEqual(installed.plan.changes.map(({ resource_id, after }) => `${resource_id} ${after}`).sort(), ['tool 1', 'tool-lib 1']);
    assert.equal(guest.sh('apt-mark showauto "tool*"'), 'tool-lib\n');
    await mend('package_manage', { action: 'hold', packages: ['stuck'] });
    await undo(installed);
    assert.equal(listed(), 'hi stuck\n');
    failed(await call('package_manage', { action: 'remove', packages: ['openssh-server'] }), 'PRECONDITION_FAILED', /cannot do without/);
  });

  await labCase('containers are listed, restarted, stopped and removed, and their volumes stay', async () => {
    guest.sh(CONTAINERS);
    const { containers } = succeeded(await call('container_list'));
    assert.deepEqual(containers.map(({ name, state, exit_code }) => [name, state, exit_code]), [['broken', 'exited', 3], ['shop', 'running', undefined]]);
    for (const [tool, args] of [['container_control', { action: 'stop', container: containers[1].id }], ['restart_service', { service: 'docker' }]]) {
      failed(guarded({ containers: ['store'] }, tool, args), 'PERMISSION_DENIED', 'protected');
    }
    assert.equal(succeeded(await call('container_control', { action: 'restart', container: 'shop', wait_seconds: 280 })).status, 'running');
    failed(await approve(call('container_control', { action: 'restart', container: 'broken' })), 'FAILED', /exit code 3/);
    failed(await call('container_control', { action: 'remove', container: 'shop' }), 'PRECONDITION_FAILED', /Stop it first/);
    assert.equal((await undo(await mend('container_control', { action: 'stop', container: 'shop' }))).status, 'running');
    guest.sh('docker stop shop');
    await mend('container_control', { action: 'remove', container: 'shop' });
    assert.equal(guest.sh('docker ps -a --format {{.Names}}; docker volume ls -q'), 'broken\ndata\n');
  });
});
