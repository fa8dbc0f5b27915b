import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { startCloud } from '../../fakes/cloud/server.mjs';
import { SECRET, startProxmox, TOKEN_ID } from '../../fakes/proxmox/server.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { makeKey, sshdMissing, startSshd } from '../../support/sshd.mjs';
import { Terminal } from '../../support/terminal.mjs';
import { freePort } from '../../support/wait.mjs';

const skip = sshdMissing();
const isRoot = process.getuid() === 0;
const read = (file) => fs.readFileSync(file, 'utf8');
const beside = (gate, name) => path.join(path.dirname(gate.configFile), name);
const nothingWritten = (gate) => assert.ok(!fs.existsSync(path.join(gate.home, '.config')));

async function init(gate, ...flags) {
  const child = gate.spawn(['init', '--json', '--yes', '--storage', 'none', ...flags]);
  child.stderr.resume();
  return JSON.parse(Buffer.concat(await child.stdout.toArray()));
}

/** A home whose SSH config names a real sshd as `nas`, and does not know its key. */
async function withNas(t) {
  const sshd = await startSshd(t);
  const gate = new Gate(t, null);
  const knownHosts = gate.file('known_hosts', '');
  gate.file('../.ssh/config', `Host nas\n  HostName 127.0.0.1\n  Port ${sshd.host.port}\n  IdentityFile ${sshd.host.identity}\n`
    + `Host *\n  UserKnownHostsFile ${knownHosts}\n`, 0o600);
  const fingerprint = execFileSync('ssh-keygen', ['-lf', sshd.host.known_hosts], { encoding: 'utf8' }).split(' ')[1];
  return { sshd, gate, knownHosts, fingerprint };
}

test('on a terminal it asks, has fingerprints confirmed, hides tokens, and ends with doctor and connect', { skip }, async (t) => {
  const { sshd, gate, knownHosts, fingerprint } = await withNas(t);
  const [pve, cloud] = await Promise.all([startProxmox(t), startCloud('hetzner', { t })]);
  const terminal = new Terminal(t, gate, `"$OPSGATE" init --storage nas --cloud-url ${cloud.url}`);
  await terminal.answer(/1 {2}nas\s+Hosts to manage/, '2');
  await terminal.answer(/`2` is no host[^]*Hosts to manage/, '1');
  await terminal.answer(/Is it the same/, '');
  assert.ok(terminal.screen.includes(fingerprint));
  assert.equal(sshd.logins(), 0);
  await terminal.answer(/Is it the same/, 'yes');
  if (!isRoot) await terminal.answer(/through sudo/, 'n');
  await terminal.answer(/approve others/, 'y');
  for (const secret of ['a-slip-of-the-hand', `${TOKEN_ID}=${SECRET}`]) {
    await terminal.answer(/Proxmox VE nodes/, `${pve.urls[0]}/#v1:0:18, ${pve.urls[1].replace('https://', '')}`);
    await terminal.answer(new RegExp(pve.fingerprints[0]), 'yes');
    await terminal.answer(new RegExp(pve.fingerprints[1]), pve.fingerprints[1]);
    await terminal.answer(/Token ID/, 'gate');
    await terminal.answer(/must be USER@REALM!NAME/, TOKEN_ID);
    await terminal.answer(/Its secret/, secret);
  }
  await terminal.answer(/Guests never/, '100');
  await terminal.answer(/Cloud accounts/, 'Hetzner');
  await terminal.answer(/API token for Hetzner/, cloud.token);
  await terminal.answer(/Cloud servers never/);
  await terminal.answer(/Hosts to protect/);
  await terminal.answer(/Services to protect/, 'docker postgresql');
  await terminal.answer(/Paths to protect/, 'srv');
  await terminal.answer(/absolute paths/, '/srv/my "ledger": #1');
  nothingWritten(gate);
  await terminal.answer(/MCP client/, 'cursor');
  assert.equal(await terminal.status(), 0, terminal.screen);

  assert.match(terminal.screen, /HTTP 401[^]*opsgate is ready[^]*Added opsgate[^]*The config is written/);
  const config = read(gate.configFile);
  for (const secret of [SECRET, cloud.token, 'a-slip-of-the-hand']) assert.ok(!(terminal.screen + config).includes(secret));
  assert.equal(read(beside(gate, 'proxmox.token')), `${SECRET}\n`);
  assert.deepEqual(fs.readdirSync(beside(gate, '')).map((name) => [name, fs.statSync(beside(gate, name)).mode & 0o777]),
    ['config.yaml', 'hetzner.token', 'nas.hostkey', 'proxmox.token'].map((name) => [name, 0o600]));
  assert.equal(read(knownHosts), '');
  assert.match(config, /# Never changed.*\nprotected:/);
  assert.match(config, /storage:\n +backend: md/);
  assert.deepEqual(JSON.parse(read(path.join(gate.home, '.cursor/mcp.json'))).mcpServers.opsgate.args, ['serve', '--config', gate.configFile, '--compact']);
  succeeded(await gate.run('get_vms'));
  assert.equal(gate.explain('execute_ssh', { host: 'nas', command: 'frobnicate' }).decision, 'ask');
  failed(await gate.run('stop_vm', { vmid: 100 }), 'PERMISSION_DENIED', 'protected');
  failed(gate.call('restart_service', { host: 'nas', service: 'postgresql' }), 'PERMISSION_DENIED', 'protected');
  failed(gate.call('file_write', { host: 'nas', path: '/srv/my "ledger": #1/a', content: '' }), 'PERMISSION_DENIED', 'protected');
});

test('Ctrl-C and the end of input leave no file, and the terminal echoes again', async (t) => {
  const gate = new Gate(t, null);
  for (const key of ['\x03', '\x04']) {
    const terminal = new Terminal(t, gate, 'trap : INT; "$OPSGATE" init --storage none --unlisted deny --cloud vultr --cloud-url http://127.0.0.1:1; echo "status $?"; stty -a');
    await terminal.answer(/Hosts to manage/);
    await terminal.answer(/Proxmox/);
    await terminal.press(/API token/, key);
    await terminal.status();
    assert.match(terminal.screen, /Stopped. Nothing was written[^]*status 1[^]*susp = \^Z[^]* echo /);
    nothingWritten(gate);
  }
});

test('a host whose key is declined is never logged in to', { skip }, async (t) => {
  const { sshd, gate } = await withNas(t);
  const terminal = new Terminal(t, gate, '"$OPSGATE" init --host all --storage none --unlisted deny');
  await terminal.answer(/Is it the same/, 'no');
  for (const question of [/Keep nas/, /Proxmox/, /Cloud/, /Hosts to protect/, /Services/, /Paths/, /MCP client/]) await terminal.answer(question);
  assert.equal(await terminal.status(), 0, terminal.screen);
  assert.equal(sshd.logins(), 0);
  assert.doesNotMatch(read(gate.configFile), /nas/);
});

test('flags take a host key only with its fingerprint, and never a changed or revoked one', { skip }, async (t) => {
  const { sshd, gate, knownHosts, fingerprint } = await withNas(t);
  assert.ok(failed(await init(gate, '--host', 'nas'), 'PRECONDITION_FAILED', /Nobody has confirmed.*--host-key/).error.includes(fingerprint));
  failed(await init(gate, '--host', 'nas', '--host-key', 'SHA256:another'), 'PRECONDITION_FAILED', /may be an attack/);
  failed(await init(gate, '--host', 'nas', '--host-key', `web=${fingerprint}`), 'PRECONDITION_FAILED', /Nobody has confirmed/);
  for (const line of [`[127.0.0.1]:${sshd.host.port} ${makeKey(gate.file('other'))}`, `@revoked ${read(sshd.host.known_hosts)}`]) {
    fs.writeFileSync(knownHosts, line);
    failed(await init(gate, '--host', 'nas', '--host-key', fingerprint), 'UNAVAILABLE', /host key/);
  }
  assert.equal(sshd.logins(), 0);
  nothingWritten(gate);

  fs.writeFileSync(knownHosts, '');
  const { doctor } = succeeded(await init(gate, '--host', 'nas', '--host-key', `nas=${fingerprint}`));
  assert.match(doctor.checks.find(({ name }) => name === 'host nas').detail, /^Works as/);
  succeeded(await init(gate, '--replace', '--host', `box=${os.userInfo().username}@127.0.0.1:${sshd.host.port}`,
    '--identity', sshd.host.identity, '--known-hosts', sshd.host.known_hosts));
  assert.ok(!fs.existsSync(beside(gate, 'box.hostkey')));
  succeeded(gate.call('system_get_status', { host: 'box' }));
});

test('flags send a Proxmox token only to a certificate that they vouch for', async (t) => {
  const pve = await startProxmox(t);
  const gate = new Gate(t, null);
  const flags = ['--proxmox-url', pve.urls[0], '--proxmox-token-id', TOKEN_ID, '--proxmox-token-file', gate.file('token', `\ufeff${SECRET}\r\n`)];
  assert.ok(failed(await init(gate, ...flags), 'PRECONDITION_FAILED', /--proxmox-fingerprint/).error.includes(pve.fingerprints[0]));
  failed(await init(gate, ...flags, '--proxmox-fingerprint', pve.fingerprints[1]), 'PRECONDITION_FAILED', /may be an attack/);
  assert.deepEqual(pve.requests, []);
  nothingWritten(gate);
  succeeded(await init(gate, ...flags, '--proxmox-fingerprint', pve.fingerprints[0].replaceAll(':', '').toLowerCase()));
  succeeded(await init(gate, ...flags, '--replace', '--proxmox-ca-file', pve.caFile));
  assert.doesNotMatch(read(gate.configFile), /^ +fingerprint:|token\.2/m);
});

test('a config is replaced only when asked, and its backup still has the files that it names', async (t) => {
  const cloud = await startCloud('hetzner', { t });
  const gate = new Gate(t, 'not: [even, yaml', { env: cloud.env });
  fs.writeFileSync(beside(gate, 'hetzner.token'), 'an earlier token');
  failed(await init(gate), 'CONFLICT', /--replace/);
  const { backup } = succeeded(await init(gate, '--replace', '--cloud', 'hetzner', '--cloud-url', cloud.url));
  assert.equal(read(backup), 'not: [even, yaml');
  assert.equal(read(beside(gate, 'hetzner.token')), 'an earlier token');
  assert.equal(read(beside(gate, 'hetzner.token.2')), `${cloud.token}\n`);

  const after = failed(await init(gate, '--replace', '--cloud', 'hetzner', '--cloud-url', cloud.url, '--cloud-token-file', gate.file('t', 'a-wrong-token')),
    'FAILED', /is written, but not every check passed/);
  assert.equal(after.doctor.checks.find(({ name }) => name === 'cloud hetzner').status, 'FAIL');
});

test('bad flags name their cause and write nothing', async (t) => {
  const gate = new Gate(t, null);
  failed(gate.json(['init']), 'INVALID_ARGUMENT', /no terminal.*--yes/);
  for (const [flags, cause] of [
    [['--host=-oProxyCommand=x'], /is no host/], [['--host', 'local'], /is no host/], [['--host', 'a=127.0.0.1,A=127.0.0.2'], /name is taken/],
    [['--protect-paths', 'srv'], /absolute/], [['--protect-hosts', 'a\nrole: admin'], /control/], [['--client', 'emacs'], /one of claude-code/],
    [['--proxmox-token-id', TOKEN_ID], /--proxmox-token-id has no effect/], [['--sudo', 'nas'], /none of the hosts/],
    [['--cloud', 'linode'], /--cloud-token-file is needed/], [['--config', gate.files], /not a plain file/],
  ]) failed(await init(gate, ...flags), 'INVALID_ARGUMENT', cause);
  failed(await init(gate, '--ssh-config', '/dev/null', '--host', `127.0.0.1:${await freePort()}`), 'UNAVAILABLE', /refused.*Nothing was written/);
  nothingWritten(gate);
});

test('the examples in its comments load', async (t) => {
  const gate = new Gate(t, null);
  succeeded(await init(gate));
  gate.configure(read(gate.configFile).replace(/^#(?=\w| {2})/gm, ''));
  assert.match(succeeded(gate.json(['doctor'])).checks[0].detail, /read-only, safe mode/);
});

test('it offers each plain alias of an SSH config, however that is saved', async (t) => {
  const gate = new Gate(t, null);
  gate.file('../.ssh/conf.d/more', 'Host included\nInclude conf.d/more\n');
  gate.file('../.ssh/config', '\ufeffHOST=one\r\n\r\n\thost  "two" Three *.lan !four web? # five\r\nHostName six\n#Host seven\nInclude conf.d/*\nMatch host eight\nHost one local');
  const terminal = new Terminal(t, gate, '"$OPSGATE" init');
  await terminal.press(/Hosts to manage/, '\x04');
  await terminal.status();
  assert.deepEqual([...terminal.screen.matchAll(/^ +\d+ {2}(\S+)/gm)].map(([, name]) => name), ['one', 'two', 'Three', 'included']);
});
