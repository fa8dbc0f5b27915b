// What the programs that opsgate starts get of its environment.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { SECRET, startProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';

const OURS = { GATE_TOKEN: SECRET, SAME_AGAIN: `Bearer ${SECRET}`, MODEL_API_KEY: 'one', HCLOUD_TOKEN: 'two', OPSGATE_TOKEN: 'three', VAULT_TOKEN: 'four', AWS_SECRET_ACCESS_KEY: 'five',
  SSH_AUTH_SOCK: '/none', KRB5CCNAME: 'FILE:/none', GNUPGHOME: '/none', SITE_JUMP: 'six', SITE_FREEZE: 'seven', TEAM_NAME: 'eight' };
const EVERYONES = ['GNUPGHOME', 'KRB5CCNAME', 'SSH_AUTH_SOCK'];
const got = (file) => fs.readFileSync(file, 'utf8').split('\n').map((line) => line.split('=')[0]).filter((name) => name in OURS && !EVERYONES.includes(name)).sort();
const has = (file, names) => names.every((name) => new RegExp(`^${name}=`, 'm').test(fs.readFileSync(file, 'utf8')));

/** A set-up in which GATE_TOKEN is a token of the config. */
function setUp(t) {
  const gate = new Gate(t, {}, { env: OURS });
  const configure = (config) => gate.configure({ toolsets: ['linux'], cloud: { vultr: { token_env: 'GATE_TOKEN' } }, ...config });
  return { gate, configure, seen: gate.file('seen') };
}

test('ssh gets what its config needs, and no token', { skip: sshdMissing() }, async (t) => {
  const { gate, configure, seen } = setUp(t);
  const { host } = await startSshd(t);
  const through = (lines, more) => {
    configure({ hosts: { far: { ...host, ssh_config: gate.file('ssh_config', `Include ${gate.file('included', lines)}\n`) } }, ...more });
    succeeded(gate.call('execute_ssh', { host: 'far', command: 'uptime' }));
    assert.ok(has(seen, ['PATH', 'HOME', ...EVERYONES]));
    return got(seen);
  };
  assert.deepEqual(through(`Match exec "env >${seen}"\n`), []);
  const helper = gate.file('helper', `#!/bin/sh\n: aws ssm "$SITE_JUMP" "$GATE_TOKEN" "$SAME_AGAIN"\nenv >${seen}\n`, 0o755);
  assert.deepEqual(through(`Match exec ${helper}\n`), ['AWS_SECRET_ACCESS_KEY', 'SITE_JUMP']);
  assert.deepEqual(through(`SendEnv SITE_*\nMatch exec "env >${seen}"\n`, { pass_env: ['TEAM_*', 'GATE_TOKEN'] }), ['SITE_FREEZE', 'SITE_JUMP', 'TEAM_NAME']);
});

test('a hook gets the variables that it names, and a local command none', (t) => {
  const { gate, configure, seen } = setUp(t);
  const hook = gate.file('hook', `#!/bin/sh\nenv >${seen}\n[ -n "$SITE_FREEZE" ] && echo '{"decision": "block", "reason": "frozen"}'\n`, 0o755);
  configure({ approval: { hook } });
  failed(gate.call('file_write', { path: gate.file('a'), content: 'a' }), 'PERMISSION_DENIED', /frozen/);
  assert.deepEqual(got(seen), ['SITE_FREEZE']);
  configure({ commands: { unlisted: 'ask' } });
  succeeded(gate.call('execute_ssh', { command: `env >${seen}` }, '--yes'));
  assert.deepEqual([got(seen), has(seen, ['SSH_AUTH_SOCK'])], [[], false]);
});

test('a token_command gets what its helper logs in with', async (t) => {
  const { gate, configure, seen } = setUp(t);
  const { settings } = await startProxmox(t);
  gate.file('bin/vault', `#!/bin/sh\nenv >${seen}\necho ${SECRET}\n`, 0o755);
  gate.env.PATH = `${gate.file('bin')}:${gate.env.PATH}`;
  configure({ toolsets: ['proxmox'], proxmox: { lab: { ...settings, token_env: undefined, token_command: 'vault kv get "$TEAM_NAME"' } } });
  succeeded(await gate.run('get_vms'));
  assert.deepEqual(got(seen), ['TEAM_NAME', 'VAULT_TOKEN']);
});

test('no core is dumped, and other processes of the user cannot look in', async (t) => {
  const gate = new Gate(t);
  gate.program = gate.file('start', `#!/bin/sh\nulimit -c "$(ulimit -Hc)"\nexec ${process.getuid() ? '' : 'setpriv --regid 65534 --clear-groups'} ${gate.program} "$@"\n`, 0o755);
  const { pid } = (await gate.client()).transport;
  assert.match(fs.readFileSync(`/proc/${pid}/limits`, 'utf8'), /^Max core file size +0 +0 /m);
  // The kernel gives the entries of such a process to root.
  const { uid, gid } = fs.statSync(`/proc/${pid}/environ`);
  assert.deepEqual([uid, gid], [0, 0]);
});
