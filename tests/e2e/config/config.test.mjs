import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

const CLEAN = `# A comment
role: operator
read_only: true
limits:
  result_bytes: 5000

hosts:
  nas:
    port: 2222
    groups: [production]
protected:
  hosts:
    - nas
`;

test('a file as people save it reads like a clean one', (t) => {
  const gate = new Gate(t, CLEAN);
  const reading = () => [gate.call('system_get_server_info'), gate.call('system_list_controllers')].map(succeeded);
  const clean = reading();
  assert.deepEqual([clean[0].role, clean[0].read_only, clean[1].controllers[1].protected], ['operator', true, true]);
  for (const variant of [
    CLEAN.replaceAll('\n', '\r\n'), `\ufeff${CLEAN}`, Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), `---\n${CLEAN}...\n`, CLEAN.trimEnd(), CLEAN.replaceAll('\n', ' \t\n'),
    CLEAN.replace('\n\n', '\n\t\n\t# tabbed\n'), CLEAN.replaceAll(': ', ':\t'), ...['True', 'yes', 'ON', '"true"'].map((word) => CLEAN.replace('true', word)),
    CLEAN.replace('2222', '"2222"'), CLEAN.replace('role: operator', 'Role: Operator'), CLEAN.replace('[production]', 'production'),
  ]) {
    gate.configure(variant);
    assert.deepEqual(reading(), clean);
  }
  for (const empty of ['', '# nothing yet\n', 'hosts:\npolicy:\n']) {
    gate.configure(empty);
    assert.equal(succeeded(gate.call('system_get_server_info')).role, 'admin');
  }
});

test('a mistake stops the start, with its line and its cause', (t) => {
  const gate = new Gate(t);
  for (const [text, cause] of [
    ['protectd: {}', /unknown key protectd.*Did you mean protected/], ['protected: {host: [a]}', /protected\.host.*Did you mean hosts/], ['read_only: ture', /true or false/],
    ['read_only:', /has no value/], ['role: root', /one of viewer, operator, admin/], ['safe_mode: false', /repeated/], ['SAFE_MODE: false', /set twice/],
    ['approval: {ttl: soon}', /duration/], ['approval: {by: hook}', /needs the key hook/], ['hosts: {a: {port: 70000}}', /1 to 65535/],
    ['hosts: {a: {ssh: -oProxyCommand=x}}', /\[user@\]host/], ['hosts: {a: {ssh: "b:22"}}', /use the key port/], ['hosts: {a: {root: /a, ssh: b}}', /cannot have ssh/],
    ['hosts: {a: {}, A: {}}', /letter case/], ['protected: {paths: [srv]}', /absolute/], ['protected: {services: "a, b"}', /as one name/],
    ['policy: [{tool: file_wirte, tier: black}]', /matches no tool.*Did you mean file_write/], ['policy: [{tool: service_control, action: stpo, tier: black}]', /matches no tool/],
    ['policy: [{tool: "*", hosts: [prod], tier: red}]', /no host and no group/], ['policy: [{tool: "*"}]', /neither tier nor approval/], ['toolsets: [linx]', /one of linux/],
    ['\trole: viewer', /tab/], ['role:\u00a0viewer\nread_only: true', /no-break space/], ['```', /Markdown fence/], ['role: *a', /aliases/], ['--- {role: admin}', /second document/], ['role: "vie\u200bwer"', /invisible/],
  ]) {
    gate.configure(`safe_mode: true\n\n${text}\n`);
    const { status, stdout, stderr } = gate.cli(['serve']);
    assert.deepEqual([status, stdout], [2, ''], text);
    assert.match(stderr.replaceAll('\n', ' '), new RegExp(`config\\.yaml, line 3: .*${cause.source}`), text);
  }
  gate.configure(Buffer.from('role: viewer\n# caf\xe9 \n', 'latin1'));
  failed(gate.json(['tools']), 'INVALID_ARGUMENT', /line 2.*UTF-8/);
});

test('the flag beats the variable, which beats the usual place; a named file must exist', (t) => {
  const gate = new Gate(t, 'role: viewer');
  const role = (flags, env) => gate.json([...flags, 'system', 'get', 'server', 'info'], { env }).role;
  const env = { OPSGATE_CONFIG: gate.file('b.yaml', 'role: operator') };
  assert.deepEqual([role([]), role([], env), role(['--config', gate.file('c.yaml', 'role: admin')], env)], ['viewer', 'operator', 'admin']);
  failed(gate.json(['tools', '--config', gate.file('none')]), 'INVALID_ARGUMENT', /No such file/);
  fs.chmodSync(gate.configFile, 0o666);
  failed(gate.json(['tools']), 'INVALID_ARGUMENT', /Others may write.*chmod/);
});

test('a toolset that is off says so', (t) => {
  failed(new Gate(t, { toolsets: [] }).call('file_read', { path: '/etc/passwd' }), 'PERMISSION_DENIED', /toolset linux, which is off/);
});
