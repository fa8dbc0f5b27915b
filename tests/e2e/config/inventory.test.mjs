// Ansible inventories, beside what Ansible itself makes of them. A stand-in for ssh tells where a call would go.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';

const INI = `# The fleet
solo.test ansible_port=2200
[web]
web[08:11].test
edge-[a:c] ansible_user='deploy' note="two words" # a comment
n[0:6:3]:2222
; another comment
[db]   # here too
db1 ansible_host=127.0.0.9 ansible_ssh_private_key_file=/keys/db
web08.test ansible_ssh_user=legacy
[empty]
[eu:children]
web
db
[prod:children]
eu
[prod:vars]
ansible_user = ops
ansible_port=2022 # a comment
[db:vars]
ansible_user="dba"
ansible_group_priority=5
[web:vars]
ansible_user=www
[all:vars]
ansible_user=everyone
ansible_private_key_file=/keys/all
`;

const YAML = `all:
  vars: {ansible_user: everyone}
  hosts:
    solo.test:
  children:
    prod:
      vars: &login {ansible_port: 2022, ansible_user: ops}
      children:
        web:
          hosts:
            web[08:11].test:
            "alt:2200": {ansible_host: 127.0.0.9}
        db:
          hosts:
            db1: {<<: *login, ansible_private_key_file: /keys/db}
            web08.test:
          vars: {ansible_user: dba}
    empty:
other:
  hosts: db1
`;

const VARS = {
  'group_vars/all.yml': 'ansible_ssh_common_args: ""\nansible_port: 2100\n',
  'group_vars/web/10-login.yml': 'ansible_user: first\n',
  'group_vars/web/20-login.yaml': 'ansible_user: second\n',
  'group_vars/eu': 'ansible_user: outer\n',
  'host_vars/web09.test.yml': 'ansible_host: 127.0.0.4\nansible_port: 2109\n',
  'host_vars/db1.json': '{"ansible_user": "filed"}',
};

function gateOn(t, files, config = {}) {
  const gate = new Gate(t);
  for (const [name, text] of Object.entries(files)) gate.file(`site/${name}`, text);
  const inventory = gate.file(`site/${Object.keys(files)[0]}`);
  gate.configure({ inventory, ...config });
  gate.file('bin/ssh', `#!/bin/sh\nprintf '%s\\n' "$@" >${gate.file('asked')}\nexit 255\n`, 0o755);
  gate.env.PATH = `${gate.file('bin')}:${gate.env.PATH}`;
  return Object.assign(gate, { inventory });
}

const hostsOf = (gate) => succeeded(gate.call('system_list_controllers')).controllers.slice(1);

async function loginOf(gate, client, host) {
  failed(await client.call('system_get_status', { host }), 'UNAVAILABLE');
  const words = fs.readFileSync(gate.file('asked'), 'utf8').split('\n');
  const option = (name) => words.find((word) => word.startsWith(`${name}=`))?.slice(name.length + 1).replaceAll('"', '');
  return { to: words[words.indexOf('--') + 1], port: option('Port'), key: option('IdentityFile'), jump: option('ProxyJump'), checks: option('StrictHostKeyChecking') };
}

function ansibleView(gate) {
  const all = JSON.parse(execFileSync('ansible-inventory', ['-i', gate.inventory, '--list'], { env: { ...gate.env, LC_ALL: 'C.UTF-8' }, cwd: gate.home, input: '' }));
  const members = (group) => [...(all[group]?.hosts ?? []), ...(all[group]?.children ?? []).flatMap(members)];
  return Object.fromEntries(members('all').map((host) => {
    const vars = all._meta.hostvars[host] ?? {};
    const either = (key) => vars[`ansible_ssh_${key}`] ?? vars[`ansible_${key}`];
    return [host, { groups: Object.keys(all).filter((group) => members(group).includes(host)).sort(),
      to: [either('user'), either('host') ?? host].filter(Boolean).join('@'), port: either('port')?.toString(), key: either('private_key_file') }];
  }));
}

const noAnsible = spawnSync('sh', ['-c', 'command -v ansible-inventory']).status !== 0 && 'ansible-inventory is not installed';
for (const [form, files] of Object.entries({ INI: { hosts: INI }, 'INI with folders of variables': { 'hosts.ini': INI, ...VARS }, YAML: { 'hosts.yml': YAML, ...VARS } })) {
  test(`${form} gives the hosts, groups and logins that ansible-inventory does`, { skip: noAnsible }, async (t) => {
    const gate = gateOn(t, files);
    const client = await gate.client(), ours = {};
    for (const { controller_id: host, groups } of hostsOf(gate)) {
      const { to, port, key } = await loginOf(gate, client, host);
      ours[host] = { groups: groups.sort(), to, port, key };
    }
    assert.deepEqual(ours, ansibleView(gate));
    failed(await client.call('system_get_status', { host: 'empty' }), 'NOT_FOUND');
  });
}

test('a file as people save it reads like a clean one', (t) => {
  for (const [name, text] of [['hosts', INI], ['hosts', YAML]]) {
    assert.deepEqual(hostsOf(gateOn(t, { [name]: `\ufeff${text.replaceAll('\n', ' \r\n')}` })), hostsOf(gateOn(t, { [name]: text })));
  }
});

test('a mistake stops the start, and names its place', (t) => {
  for (const [name, text, cause] of [
    ['hosts', '[web]\nweb[3:1]\n', /line 2: .*upwards/], ['hosts', '[web]\nweb1 ansible_user\n', /line 2: .*name=value/],
    ['hosts', '[prod:children]\nwbe\n', /line 2: there is no section \[wbe]/], ['hosts', '[web:var]\n', /line 1: a section is/],
    ['hosts', '[a:children]\nb\n[b:children]\na\n', /its own child/], ['hosts', '-oProxyCommand\n', /name of a host/],
    ['hosts', 'web1\nWeb1\n', /letter case/], ['hosts', 'w[0:999][0:999]\n', /more than 100000/], ['hosts', 'local\n', /this machine/],
    ['hosts', '#!/bin/sh\necho {}\n', /runs no program/], ['aws.yml', 'plugin: aws_ec2\n', /runs no program/],
    ['hosts.yml', 'web:\n  host:\n    web1:\n', /has the key host,/], ['hosts.yml', 'web:\n  hosts: [web1]\n', /must be a map/],
  ]) failed(gateOn(t, { [name]: text }).call('system_list_controllers'), 'INVALID_ARGUMENT', cause);
  const gate = gateOn(t, { hosts: INI });
  fs.chmodSync(gate.inventory, 0o666);
  failed(gate.call('system_list_controllers'), 'INVALID_ARGUMENT', /Others may write the inventory/);
});

test('what cannot be followed is said for that host, and the config file has the last word', async (t) => {
  const gate = gateOn(t, { hosts: `[odd]
win ansible_connection=winrm
vaulted ansible_user="{{ vault_user }}"
dash ansible_host=-oProxyCommand=x
[fine]
mended ansible_host="{{ lookup('env', 'X') }}" ansible_port=2200
plain ansible_host="{{ inventory_hostname }}.{{ domain }}" domain=test ansible_ssh_common_args="-J gw -o StrictHostKeyChecking=no"
here ansible_connection=local
[empty]
`, 'group_vars/all/vault.yml': '$ANSIBLE_VAULT;1.1;AES256\n3061\n' },
  { hosts: { Mended: { ssh: 'me@there.test', groups: ['mine'] } }, policy: [{ tool: 'file_write', hosts: ['empty'], tier: 'black' }] });
  const client = await gate.client();
  const { answers } = failed(await client.call('system_get_status', { host: 'odd' }), 'UNSUPPORTED');
  assert.match(answers.map((one) => one.answer.error).join('\n'), /plain \[user@]host[^]*template[^]*winrm/);
  assert.match(hostsOf(gate).map(({ unusable }) => unusable).join(), /winrm.*template.*plain \[user@]host/);
  assert.ok(!fs.existsSync(gate.file('asked')));
  assert.deepEqual(await loginOf(gate, client, 'plain'), { to: 'plain.test', port: undefined, key: undefined, jump: 'gw', checks: 'yes' });
  assert.deepEqual(await loginOf(gate, client, 'mended'), { to: 'me@there.test', port: '2200', key: undefined, jump: undefined, checks: 'yes' });
  assert.deepEqual(hostsOf(gate).find((host) => host.controller_id === 'mended').groups, ['all', 'fine', 'mine']);
  succeeded(await client.call('system_get_status', { host: 'here' }));
});

test('the inventory, its variables and its keys are protected', (t) => {
  const gate = gateOn(t, { hosts: 'web1 ansible_private_key_file=login\n', login: 'private\n' });
  for (const name of ['hosts', 'group_vars/all.yml', 'host_vars/web1', 'login']) {
    failed(gate.call('file_write', { host: 'local', path: gate.file(`site/${name}`), content: 'x' }, '--yes'), 'PERMISSION_DENIED');
  }
  failed(gate.call('file_read', { path: gate.file('site/login') }), 'PERMISSION_DENIED');
  succeeded(gate.call('file_write', { host: 'local', path: gate.file('site/notes'), content: 'x' }, '--yes'));
});

test('a host of the inventory is logged in to', { skip: sshdMissing() }, async (t) => {
  const { host } = await startSshd(t);
  const gate = new Gate(t);
  const [user, address] = host.ssh.split('@');
  gate.configure({ inventory: gate.file('site/hosts', `[web]\nfar ansible_host=${address} ansible_port=${host.port}\n[all:vars]\nansible_user=${user}
ansible_private_key_file=${host.identity}\nansible_ssh_common_args=-F /dev/null -o UserKnownHostsFile=${host.known_hosts}\n`) });
  assert.deepEqual(succeeded(gate.call('system_get_status', { host: 'all' })).answers.map((one) => [one.hosts, one.status]), [[['far'], 'ok']]);
});
