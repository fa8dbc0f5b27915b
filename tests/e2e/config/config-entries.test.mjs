// What the admin wrote holds, or stops the start, or is named by the doctor.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';

const rule = (envelope) => `${envelope.decision ?? envelope.code} ${envelope.rule}`;
const warnings = (report, name) => report.checks.filter((check) => check.status === 'WARN' && name.test(check.name)).map(({ detail }) => detail);

test('ranges and braces hold for hosts, in protected and in policy', (t) => {
  const gate = new Gate(t);
  const hosts = Object.fromEntries(['web01', 'web09', 'web20', 'web21', 'web1', 'db-b'].map((name) => [name, { root: gate.files }]));
  const listed = (entry) => {
    gate.configure({ hosts, protected: { hosts: [entry] } });
    return gate.call('system_list_controllers').controllers.filter((one) => one.protected).map((one) => one.controller_id ?? one.name).join(' ');
  };
  for (const entry of ['web[01:20]', 'web[01-20]', 'web{01..20}', 'web[01,09-20]', 'web{0{1,9}, 20}']) assert.equal(listed(entry), 'web01 web09 web20', entry);
  assert.deepEqual(['db-[a:c]', 'web[0-9]', 'web2[01]'].map(listed), ['db-b', 'web1', 'web20 web21']);
  gate.configure({ hosts, policy: [{ tool: 'file_list', hosts: ['web[20:21]'], tier: 'black' }] });
  assert.deepEqual(['web21', 'web09'].map((host) => rule(gate.explain('file_list', { host, path: '/' }))), ['deny policy', 'allow tier']);
});

test('paths hold as their writer meant them', (t) => {
  const gate = new Gate(t, {});
  const { files } = gate;
  const write = (entry, name) => {
    gate.configure({ protected: { paths: [`${files}/${entry}`] } });
    return gate.explain('file_write', { path: gate.file(name, 'old'), content: 'new' }).rule;
  };
  for (const [entry, name] of [['{a,b}', 'b/x'], ['app[1:3]/', 'app2/x'], ['**/keep', 'keep'], ['**/keep', 'c/d/keep'], ['[2019-2020]', '[2019-2020]/x'], ['{GUID}', '{GUID}/x'], ['My Files', 'My Files/x']]) {
    assert.equal(write(entry, name), 'protected', entry);
  }
  assert.equal(write('{a,b}', 'c/x'), 'tier');

  gate.configure({ protected: { paths: [`${files}/sites/*/data`] }, commands: { unlisted: 'ask' } });
  gate.file('sites/shop/data/orders', 'x');
  gate.file('sites/blog/cache', 'x');
  fs.symlinkSync(path.dirname(gate.file('volume/orders', 'x')), `${path.dirname(gate.file('sites/wiki/x', 'x'))}/data`);
  assert.deepEqual(['shop', 'blog'].map((site) => gate.explain('execute_ssh', { command: `rm -r ${files}/sites/${site}` }).decision), ['deny', 'ask']);
  assert.equal(gate.explain('file_write', { path: gate.file('volume/orders'), content: 'y' }).rule, 'protected');

  for (const [entry, name] of [['vaulted/', 'e/vaulted/x'], ['*.{one,two}', 'f.two'], ['**/deep//x', 'deep/x'], [`${files}/{g,h}/`, 'h/x']]) {
    gate.configure({ files: { readable: [files], secret: [entry] } });
    failed(gate.call('file_read', { path: gate.file(name, 'text') }), 'PERMISSION_DENIED', 'files.secret');
  }
  succeeded(gate.call('file_read', { path: gate.file('c/x') }));
});

test('an entry that cannot hold stops the start with its line', (t) => {
  const gate = new Gate(t);
  for (const [key, entries] of Object.entries({
    'protected.paths': { '/a, /b': /as one name/, '/a /b': /as one name/, '/a:/b': /as one name/, '/srv/{a,b': /as one name/, '/srv/$APP': /variables/, '/srv/{{ app }}': /variables/, '{/a,b}': /absolute/ },
    'files.secret': { './x': /not known where/, '../x': /not known where/, '~ops/x': /not known where/, '$APP/x': /variables/, '${APP}/x': /variables/, '*.a *.b': /as one name/, '!x': /exception/, '.*\\.pem$': /regular expression/ },
    'files.readable': { '/etc;/srv': /as one name/ },
    'protected.hosts': { 'web[20:01]': /upwards/, 'web[1:99999]': /more than 1000/, 'web1 web2': /as one name/, 'root@db': /without a user/, 'db:22': /or a port/, '10.0.0.0/24': /network/, '^db': /regular expression/, 'web[01:20': /brackets/ },
    'protected.services': { 'nginx docker': /as one name/, '/etc/systemd/system/a.service': /unit's name/ },
    'protected.guests': { '100-110': /\[100:110\]/, 'qemu/100': /VMID or a name/ },
    'protected.disks': { 'sda;sdb': /as one name/ },
    'protected.tags': { '“prod”': /quotes/ },
  })) {
    for (const [entry, cause] of Object.entries(entries)) {
      gate.configure(`${key.replace('.', ':\n  ')}:\n    - '${entry}'\n`);
      failed(gate.json(['tools']), 'INVALID_ARGUMENT', new RegExp(`line 3: ${key} .*${cause.source}`));
    }
  }
  gate.configure({ hosts: { a: { root: '/', groups: ['env:prod'] } }, protected: { hosts: ['env:prod', '::1'] } });
  succeeded(gate.json(['tools']));
});

test('the doctor names entries that match nothing, and rules that never apply', (t) => {
  const gate = new Gate(t);
  for (const name of ['srv/ledger/x', 'etc/systemd/system/till.service', 'sys/class/block/vdq/size', 'dev/md/vault']) gate.file(name, '');
  gate.configure(`hosts: {web01: {root: ${gate.files}, groups: [shop]}}
protected:
  hosts: [web01, shop, wbe01, 'web[01:04]']
  paths: [/srv/ledger, '/srv/ledger/*.db', /srv/legder]
  services: [till, tlil]
  disks: [/dev/vdq, vdqq]
  arrays: [vault, valut]
  servers: [shop-1]
files: {secret: ['*.pin', /srv/ledgr/key]}
policy:
  - {tool: 'file_*', hosts: [shop], tier: red}
  - {tool: file_write, hosts: [web01], tier: black}
  - {tool: file_write, tier: black}
`);
  assert.deepEqual(warnings(gate.json(['doctor']), /^(protected|files|policy)/).map((detail) => detail.replace(/ (matches nothing|never applies).*/, '')), [
    'Line 3: wbe01', 'Line 3: web[02:04], of web[01:04],', 'Line 8: shop-1', 'Line 5: tlil', 'Line 6: vdqq', 'Line 7: valut', 'Line 4: /srv/legder', 'Line 9: /srv/ledgr/key',
    'Line 12: the rule for file_write']);
});

test('the doctor names guests, tags and pools that no cluster has', async (t) => {
  const { gate } = await withProxmox(t, { protected: { guests: ['[100:101]', 'DB', 'bd'], tags: ['prod', 'prdo'], pools: ['billing', 'biling'] } });
  const report = JSON.parse(Buffer.concat(await gate.spawn(['--json', 'doctor']).stdout.toArray()));
  assert.deepEqual(warnings(report, /^protected/).map((detail) => detail.split(' ')[2]), ['bd', 'prdo', 'biling']);
});

test('config.yml is read, and a config under another name is refused', (t) => {
  const gate = new Gate(t, 'read_only: true\n');
  const moveTo = (name) => {
    const file = path.resolve(gate.home, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.renameSync(gate.configFile, file);
    return gate.configFile = file;
  };
  moveTo('.config/opsgate/config.yml');
  assert.equal(gate.call('system_get_server_info').read_only, true);
  const twin = gate.configFile.replace(/yml$/, 'yaml');
  fs.writeFileSync(twin, '');
  failed(gate.json(['tools']), 'INVALID_ARGUMENT', /both .*config\.yaml and .*config\.yml/);
  fs.rmSync(twin);
  for (const name of ['.config/opsgate/Config.yaml', '.config/opsgate/config.yaml.txt', '.config/opsgate/opsgate.yml', '.config/opsgate.yaml', '.opsgate/config.yaml']) {
    const file = moveTo(name);
    assert.ok(failed(gate.json(['tools']), 'INVALID_ARGUMENT', /looks like a config.*Rename/).error.includes(file));
    succeeded(gate.json(['tools', '--config', file]));
  }
  moveTo('.config/opsgate/config.yaml.bak');
  succeeded(gate.json(['tools']));
});

test('anchors and merge keys are read, with the lines of what they refer to', (t) => {
  const gate = new Gate(t, `x-kept: &kept [a, b]
defaults: &box {root: /, groups: [boxes]}
hosts:
  a: &first {<<: *box, groups: [front]}
  b: *first
  c: {groups: [back], <<: [*first, *box]}
  d: {<<: *box}
protected: {hosts: [*kept, d]}
`);
  assert.deepEqual(gate.call('system_list_controllers').controllers.slice(1).map((one) => `${one.groups} ${one.protected === true}`), ['front true', 'front true', 'back false', 'boxes true']);
  for (const [text, cause] of [
    ['x-a: &a\n  prot: 1\nhosts:\n  a: *a', /line 2: unknown key hosts\.a\.prot/], ['protectd: &a {hosts: [a]}\nx-b: *a', /line 1: unknown key protectd/],
    ['guarded: &a {hosts: [a]}', /unknown key guarded/], ['hosts: &a {a: *a}', /deeper than 32/], ['hosts: {a: {<<: b}}', /only maps/],
    ['files:\n  secret: [*.pem]', /line 2: .*in quotes/],
    [`x-0: &a0 [x]\n${Array.from({ length: 25 }, (_, at) => `x-${at + 1}: &a${at + 1} [*a${at}, *a${at}]\n`).join('')}`, /32 MiB/],
  ]) {
    gate.configure(text);
    failed(gate.json(['tools']), 'INVALID_ARGUMENT', cause);
  }
});

test('the group may write the config only when it is the owner alone', { skip: spawnSync('unshare', ['--mount', 'true']).status !== 0 && 'it needs a mount namespace' }, (t) => {
  const gate = new Gate(t, 'read_only: true\n');
  const { uid, username } = os.userInfo();
  fs.chownSync(gate.configFile, uid, 4321);
  fs.chmodSync(gate.configFile, 0o664);
  const starts = (group, other = '') => spawnSync('unshare', ['--mount', 'sh', '-c', 'mount --bind "$1" /etc/passwd && mount --bind "$2" /etc/group && exec "$0" tools', gate.program,
    gate.file('passwd', `${username}:x:${uid}:4321::/:/bin/sh\n${other}`), gate.file('group', `${group}\n`)], { env: gate.env }).status === 0;
  assert.deepEqual([starts(`${username}:x:4321:`), starts(`${username}:x:4321:${username}`, 'halt:x:7:4321::/:/sbin/halt\n')], [true, true]);
  assert.deepEqual([starts('staff:x:4321:'), starts(`${username}:x:4321:eve`), starts(`${username}:x:4321:`, 'eve:x:7:4321::/:/bin/bash\n')], [false, false, false]);
});

const outdated = (gate) => [warnings(gate.json(['doctor']), /running gate/), gate.explain('system_get_server_info').notes ?? []];

test('doctor and explain tell of a shared gate with an older config', async (t) => {
  const gate = new SharedGate(t);
  const remote = (await gate.start()).remote(gate.token('model'));
  assert.deepEqual(outdated(gate), [[], []]);
  gate.configure({ read_only: true });
  for (const [said] of [...outdated(gate), ...outdated(remote)]) assert.match(said, new RegExp(`shared gate \\(process ${gate.server.pid}\\).*older config`));
  await gate.reload();
  assert.deepEqual([...outdated(gate), ...outdated(remote)], [[], [], [], []]);
});

test('and of a client\'s gate, also when the file is new or only the inventory has changed', async (t) => {
  const gate = new Gate(t, null);
  const first = await gate.client();
  gate.configure({ inventory: gate.file('hosts.ini', 'a ansible_connection=local\n') });
  for (const [said] of outdated(gate)) assert.match(said, /MCP client.*older config/);
  await first.close();
  await gate.client();
  assert.deepEqual(outdated(gate), [[], []]);
  gate.file('hosts.ini', 'b ansible_connection=local\n');
  assert.deepEqual(outdated(gate).map((said) => said.length), [1, 1]);
  assert.deepEqual(outdated(new Gate(t, {})), [[], []]);
});
