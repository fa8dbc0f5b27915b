// Restarts against real systemd: config tests, unit files that it has not noticed, and sshd behind its socket.
import assert from 'node:assert/strict';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { failed, succeeded } from '../support/gate.mjs';
import { RolesGate, SYSTEM_ANSIBLE } from '../support/roles.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';

const options = { skip: labMissing() };
const long = { skip: labMissing() || LONG.skip };
// As Ubuntu's does, it copies the ports from sshd's config to the socket whenever systemd reloads.
const GENERATOR = `#!/bin/sh
ports=$(sed -n 's/^Port /ListenStream=/p' /etc/ssh/sshd_config.d/*.conf 2>/dev/null)
[ -z "$ports" ] || { mkdir "$1/ssh.socket.d"; printf '[Socket]\\nListenStream=\\n%s\\n' "$ports" >"$1/ssh.socket.d/addresses.conf"; }`;
let guest;

before(async () => {
  if (options.skip) return;
  guest = await startGuest();
  guest.write('/etc/systemd/system-generators/sshd-socket-generator', GENERATOR);
  // Behind its socket, the sshd of Debian 12 does not survive a SIGHUP.
  guest.write('/run/systemd/system/ssh.service.d/reload.conf', '[Service]\nExecReload=\nExecReload=/bin/true\n');
  guest.write('/usr/lib/systemd/system/app.service', '[Service]\nExecStart=/bin/sleep 1d\n');
  guest.sh('chmod +x /etc/systemd/system-generators/*; systemctl enable -q ssh.socket; systemctl stop ssh.service; systemctl start ssh.socket ssh.service app');
});
after(() => guest?.stop());

async function setUp(t) {
  const gate = new RolesGate(t, { roles: { paths: [path.join(import.meta.dirname, 'roles')] },
    hosts: { lab: { ...guest.host(), revert_after: '30s', python: '/usr/bin/python3' } } });
  const client = await gate.client();
  const change = (tool, args) => client.call(tool, { host: 'lab', wait_seconds: 250, ...args });
  const approved = async (tool, args) => {
    const { plan_id, plan } = failed(await change(tool, args), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    return { ...await client.call('plan_apply', { plan_id, wait_seconds: 250 }), warned: plan.warnings.join() };
  };
  return { change, approved };
}

const ports = () => guest.sh('systemctl show -P Listen ssh.socket').match(/\d+(?= )/g);

const labCase = cases({ test });

labCase('sshd and nft refuse a bad config before anything is restarted', options, async (t) => {
  const { change } = await setUp(t);
  guest.sh("echo Nonsense yes >/etc/ssh/other; echo 'SSHD_OPTS=\"-f /etc/ssh/other\"' >/etc/default/ssh; echo nonsense >>/etc/nftables.conf");
  t.after(() => guest.sh("rm /etc/ssh/other; : >/etc/default/ssh; sed -i '$d' /etc/nftables.conf"));
  failed(await change('restart_service', { service: 'sshd' }), 'PRECONDITION_FAILED', /other: line 1: Bad configuration option: Nonsense/);
  failed(await change('restart_service', { service: 'nftables' }), 'PRECONDITION_FAILED', /nft -c.*syntax error/);
});

labCase('a unit file that overrides the loaded one is what runs, and so is a new drop-in', options, async (t) => {
  const { approved } = await setUp(t);
  const running = () => guest.sh('ps -o args= -p $(systemctl show -P MainPID app)');
  guest.write('/etc/systemd/system/app.service', '[Service]\nExecStart=/bin/sleep 2d\n');
  assert.match(succeeded(await approved('restart_service', { service: 'app' })).warned, /has changed/);
  assert.equal(running(), '/bin/sleep 2d\n');
  guest.write('/etc/systemd/system/app.service.d/more.conf', '[Service]\nExecStart=\nExecStart=/bin/sleep 3d\n');
  succeeded(await approved('restart_service', { service: 'app' }));
  assert.equal(running(), '/bin/sleep 3d\n');
});

labCase('where ssh.socket holds the port, a restart moves it under the revert', options, async (t) => {
  const { approved } = await setUp(t);
  succeeded(await approved('file_write', { path: '/etc/ssh/sshd_config.d/port.conf', content: 'Port 2222\n' }));
  assert.match(failed(await approved('restart_service', { service: 'ssh' }), 'FAILED', /No new login.*reverted/).warned, /restarts that socket/);
  assert.ok(guest.letsNewLoginIn());
  assert.deepEqual([ports(), guest.sh('ls /etc/ssh/sshd_config.d')], [['22'], '']);
});

labCase('the old copy stays until a restart has proved the port', long, async (t) => {
  const { approved } = await setUp(t);
  succeeded(await approved('file_write', { path: '/etc/ssh/sshd_config.d/port.conf', content: 'Port 22\nPort 2222\n' }));
  assert.match(succeeded(await approved('service_control', { service: 'ssh', action: 'reload' })).warned, /stays untested/);
  assert.deepEqual([ports(), guest.sh('ls /run/opsgate/unproven-sshd | wc -l')], [['22'], '1\n']);
  assert.match(succeeded(await approved('restart_service', { service: 'ssh' })).config_test, /sshd -t` passed/);
  assert.deepEqual([ports(), guest.sh('ls /run/opsgate')], [['22', '2222'], '']);
});

labCase("a start-up file under another distribution's name is guarded", options, async (t) => {
  const { approved } = await setUp(t);
  guest.sh("sed -i '1i [ ! -f /etc/bashrc ] || . /etc/bashrc' /root/.bashrc");
  failed(await approved('file_write', { path: '/etc/bashrc', content: 'exit\n' }), 'FAILED', /No new login.*reverted/);
  guest.sh('test ! -e /etc/bashrc');
});

labCase('a port that a role gives sshd is tested on its socket', { skip: options.skip || SYSTEM_ANSIBLE.skip }, async (t) => {
  const { approved } = await setUp(t);
  guest.sh('rm -f /etc/ssh/sshd_config.d/port.conf');
  failed(await approved('run_system_role', { role_name: 'lockout', role_vars: { lockout_line: 'Port 2200' } }), 'FAILED', /No new login.*it was reverted/);
  assert.ok(guest.letsNewLoginIn());
  assert.deepEqual([ports(), guest.sh('ls /etc/ssh/sshd_config.d')], [['22'], '']);
});

labCase('a role that stops and masks sshd and its socket is reverted', { skip: options.skip || SYSTEM_ANSIBLE.skip }, async (t) => {
  const { approved } = await setUp(t);
  const state = () => guest.sh('for verb in is-active is-enabled; do systemctl $verb ssh.socket ssh.service sshd.service; done');
  const earlier = state();
  failed(await approved('run_system_role', { role_name: 'units', role_vars: { units_stopped_units: ['ssh.socket', 'ssh.service'] } }), 'FAILED', /it was reverted/);
  assert.ok(guest.letsNewLoginIn());
  assert.equal(state(), earlier);
});
