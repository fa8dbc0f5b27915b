import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import { test } from 'node:test';
import { failed, Gate, PROBE, succeeded } from '../../support/gate.mjs';
import { RawClient } from '../../support/raw.mjs';
import { childrenOf, isRunning, makeKey, sshdMissing, startSshd } from '../../support/sshd.mjs';
import { freePort, until } from '../../support/wait.mjs';

const options = { skip: sshdMissing() };

async function setUp(t) {
  const sshd = await startSshd(t);
  const gate = new Gate(t, { hosts: { far: sshd.host } }, { program: PROBE });
  const path = gate.file('mark');
  const sleeper = () => until('the command has begun', () => fs.existsSync(`${path}.pid`) && Number(fs.readFileSync(`${path}.pid`)));
  return { sshd, gate, path, sleeper };
}

test('one login serves many calls, and a dead one is replaced', options, async (t) => {
  const { sshd, gate, path } = await setUp(t);
  const client = await gate.client();
  for (const tool of ['system_get_status', 'system_get_inventory', 'network_list']) assert.ok(succeeded(await client.call(tool, { host: 'far' })));
  assert.equal(sshd.logins(), 1);
  for (const [tool, args] of [['system_get_status', {}], ['probe_mark', { path }]]) {
    const [ssh] = childrenOf(client.transport.pid);
    process.kill(ssh, 'SIGKILL');
    succeeded(await client.call(tool, { host: 'far', ...args }));
  }
  assert.deepEqual([sshd.logins(), fs.readFileSync(path, 'utf8')], [3, 'began\nended\n']);
  const many = await Promise.all(Array.from({ length: 30 }, () => client.call('file_read', { host: 'far', path: '/etc/passwd' })));
  many.forEach(succeeded);
  assert.ok(sshd.logins() <= 6);
});

test('an alias and a jump host from the SSH config work', options, async (t) => {
  const { sshd, gate } = await setUp(t);
  const { port, identity, known_hosts } = sshd.host;
  const ssh_config = gate.file('ssh_config', `Host inner\n ProxyJump bastion\n RequestTTY force\n RemoteCommand false\nHost *\n HostName 127.0.0.1\n Port ${port}\n IdentityFile ${identity}\n UserKnownHostsFile ${known_hosts}\n`);
  gate.configure({ hosts: { inner: { ssh_config } } });
  assert.equal(succeeded(gate.call('system_get_status', { host: 'inner' })).hostname, os.hostname());
  assert.equal(sshd.logins(), 2);
});

test('each way to fail names its cause and the next step', options, async (t) => {
  const { sshd, gate } = await setUp(t);
  const { host } = sshd;
  const otherKey = makeKey(gate.file('other key'));
  const lenient = gate.file('lenient', 'StrictHostKeyChecking no\nNoHostAuthenticationForLocalhost yes\n');
  gate.configure({
    hosts: {
      changed: { ...host, ssh_config: lenient, known_hosts: gate.file('changed', `[127.0.0.1]:${host.port} ${otherKey}`) },
      unknown: { ...host, ssh_config: lenient, known_hosts: gate.file('empty', '') },
      locked: { ...host, identity: gate.file('other key') },
      dead: { ...host, port: await freePort() },
      good: host,
    },
  });
  const client = await gate.client();
  for (const [name, cause] of [['changed', /host key has changed.*ssh-keygen -R/], ['unknown', /host key is not known/], ['locked', /Permission denied.*Check the user/], ['dead', /refused.*is up/]]) {
    failed(await client.call('probe_mark', { host: name, path: gate.file('mark') }), 'UNAVAILABLE', cause);
  }
  assert.deepEqual([sshd.logins(), fs.readFileSync(gate.file('empty'), 'utf8')], [0, '']);
  failed(gate.json(['system', 'get', 'status', '--host', 'good'], { env: { PATH: gate.files } }), 'UNAVAILABLE', /openssh-client/);
  const doctor = gate.json(['doctor']);
  assert.deepEqual(doctor.checks.filter(({ status, fix }) => status === 'FAIL' && fix).map(({ name }) => name), ['host changed', 'host unknown', 'host locked', 'host dead']);
});

test('a deadline ends the remote command, and a lost connection is an unknown outcome', options, async (t) => {
  const { gate, path, sleeper } = await setUp(t);
  const client = await gate.client();
  failed(await client.call('probe_mark', { host: 'far', path, seconds: 100, timeout_ms: 1500 }), 'OUTCOME_UNKNOWN', /was stopped/);
  const stopped = await sleeper();
  await until('the remote child is gone', () => !isRunning(stopped));

  const other = gate.file('other');
  const call = client.call('probe_mark', { host: 'far', path: other, seconds: 100, timeout_ms: 200_000 });
  const pid = await until('it has begun', () => fs.existsSync(`${other}.pid`) && Number(fs.readFileSync(`${other}.pid`)));
  process.kill(childrenOf(client.transport.pid)[0], 'SIGKILL');
  failed(await call, 'OUTCOME_UNKNOWN', /lost its connection/);
  process.kill(pid);
  await until('the change has run to its end, once', () => fs.readFileSync(other, 'utf8') === 'began\nended\n');
});

test('a host that hangs holds up no other call', async (t) => {
  const sockets = [];
  const silent = net.createServer((socket) => sockets.push(socket.on('error', () => {}))).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  t.after(() => silent.close());
  const gate = new Gate(t, { hosts: { hung: { ssh: '127.0.0.1', port: silent.address().port, ssh_config: '/dev/null' } } });
  const client = await gate.client();
  let ended = 0;
  const hanging = Array.from({ length: 200 }, () => client.call('system_get_status', { host: 'hung' }).then(() => { ended++; }, () => {}));
  await until('it is being called', () => sockets.length >= 4);
  succeeded(await client.call('file_read', { path: '/etc/passwd' }));
  assert.deepEqual([ended, sockets.length], [0, 4]);
  process.kill(client.transport.pid, 'SIGTERM');
  await Promise.all(hanging);
  sockets.forEach((socket) => socket.destroy());
});

test('a protected host is protected under its other names', options, async (t) => {
  const { sshd, gate, path } = await setUp(t);
  const hosts = { far: sshd.host, twin: { ...sshd.host, ssh: `${os.userInfo().username}@localhost` } };
  for (const entry of ['twin', '127.0.0.1', 'localhost', os.hostname().toUpperCase(), 'local']) {
    gate.configure({ hosts, protected: { hosts: [entry] } });
    failed(gate.call('probe_mark', { host: 'far', path }), 'PERMISSION_DENIED', 'protected');
  }
  gate.configure({ hosts: { ...hosts, neighbour: { ...sshd.host, port: 1 } }, protected: { hosts: ['neighbour'] } });
  succeeded(gate.call('probe_mark', { host: 'far', path }));
  failed(gate.call('probe_mark', { host: 'far', path: gate.configFile }), 'PERMISSION_DENIED', /opsgate itself/);
});

for (const ending of ['end of input', 'SIGINT', 'SIGTERM']) {
  test(`${ending} leaves no child behind`, options, async (t) => {
    const { sshd, gate } = await setUp(t);
    const raw = new RawClient(gate);
    for (const host of ['far', 'local']) await raw.request('tools/call', { name: 'system_get_status', arguments: { host } });
    const children = childrenOf(raw.child.pid);
    assert.equal(children.length, 2);
    if (ending.startsWith('SIG')) raw.child.kill(ending);
    else raw.child.stdin.end();
    assert.deepEqual(await raw.child.ended, [0, null]);
    assert.deepEqual(children.filter(isRunning), []);
    await until('sshd has no connection left', () => sshd.connections().length === 0);
  });
}

test("the scripts need no more than busybox's shell and programs", { skip: process.getuid() !== 0 && 'chroot needs root' }, async (t) => {
  const gate = new Gate(t);
  const tree = gate.file('tree');
  const busybox = execFileSync('sh', ['-c', 'command -v busybox'], { encoding: 'utf8' }).trim();
  for (const file of [busybox, ...execFileSync('ldd', [busybox], { encoding: 'utf8' }).match(/\/\S+/g)]) gate.file(`tree${file}`, fs.readFileSync(file), 0o755);
  for (const folder of ['bin', 'proc', 'dev', 'sys']) fs.mkdirSync(`${tree}/${folder}`, { recursive: true });
  execFileSync('chroot', [tree, busybox, '--install', '-s', '/bin']);
  gate.file('tree/etc/app.conf', 'a = 1\n', 0o664);
  // Stands in for ssh only to enter the tree; everything after the login is real.
  gate.file('bin/ssh', `#!/bin/sh\n[ "$1" = -G ] && exit\nfor last; do :; done\nexec unshare --mount sh -c 'for d in proc dev sys; do mount --rbind /$d "$0/$d"; done; exec chroot "$0" /bin/sh -c "$1"' ${tree} "$last"\n`, 0o755);
  gate.env.PATH = `${gate.file('bin')}:${gate.env.PATH}`;
  gate.configure({ hosts: { tiny: { ssh: '127.0.0.1' } }, policy: [{ tool: 'file_write', tier: 'yellow' }] });
  const client = await gate.client();
  const call = async (tool, args) => succeeded(await client.call(tool, { host: 'tiny', ...args }));
  await call('file_write', { path: '/etc/app.conf', old: '1', new: '2%\\é' });
  assert.deepEqual([(await call('file_read', { path: '/etc/app.conf' })).content, fs.statSync(`${tree}/etc/app.conf`).mode & 0o777], ['a = 2%\\é\n', 0o664]);
  assert.deepEqual((await call('file_list', { path: '/etc' })).entries.map(({ name }) => name), ['app.conf']);
  fs.linkSync(`${tree}/etc/app.conf`, `${tree}/twin`);
  await call('file_write', { path: '/etc/app.conf', content: 'b\n', mode: '0644' });
  assert.deepEqual([fs.readFileSync(`${tree}/twin`, 'utf8'), fs.statSync(`${tree}/twin`).mode & 0o777], ['b\n', 0o644]);
  gate.file('tree/var/log/app.log', '2026-01-01 00:00:00 old\n2026-03-01 00:00:00 new\n');
  assert.deepEqual((await call('log_read', { path: '/var/log/app.log', since: '2026-02-01' })).lines, ['2026-03-01 00:00:00 new']);
  assert.equal((await call('system_get_status')).hostname, os.hostname());
  assert.match((await call('process_list', { text: 'opsgate serve', limit: 1000 })).processes.find(({ pid }) => pid === client.transport.pid).command, /opsgate serve$/);
  failed(await client.call('service_list', { host: 'tiny' }), 'UNSUPPORTED', /does not run systemd/);
  failed(await client.call('package_updates', { host: 'tiny' }), 'UNSUPPORTED', /none of apt/);
});

test('a job logs in while its caller plans, and runs nothing for a plan that gets no yes', options, async (t) => {
  const { sshd, gate, path } = await setUp(t);
  failed(gate.call('probe_firm_job', { host: 'far', path }), 'APPROVAL_REQUIRED');
  assert.equal(sshd.logins(), 1);
  succeeded(gate.call('probe_firm_job', { host: 'far', path }, '--yes'));
  assert.equal(sshd.logins(), 3);
  fs.rmSync(path);
  const client = await gate.client({ elicit: async () => {
    await until('the job has logged in too', () => sshd.logins() === 5);
    return { action: 'decline' };
  } });
  failed(await client.call('probe_firm_job', { host: 'far', path }), 'APPROVAL_REQUIRED');
  await until('only the caller is logged in', () => sshd.connections().length === 1);
  assert.deepEqual([fs.existsSync(path), gate.call('job_list').jobs.length], [false, 1]);
});
