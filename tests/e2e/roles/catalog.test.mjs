// Finding roles, reading their documentation, and all that is refused before Ansible starts.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { failed, Gate, sharedData, succeeded } from '../../support/gate.mjs';
import { RolesGate, SYSTEM_ANSIBLE, writeTree } from '../../support/roles.mjs';

const samples = sharedData('roles');
const BUNDLE = '/usr/lib/python3/dist-packages/ansible_collections';
const noBundle = SYSTEM_ANSIBLE.skip || (!fs.existsSync(`${BUNDLE}/sensu`) && "Debian's ansible package is not installed");

/** In Ansible's place stands a program that notes that it was started, which no test here may do. */
function quietGate(t, config = {}) {
  const gate = new RolesGate({ after: (end) => t.after(async () => {
    const started = fs.existsSync(gate.file('started'));
    await end();
    assert.equal(started, false, 'Ansible was started');
  }) });
  gate.ansible = gate.file('bin/ansible-playbook', `#!/bin/sh\n: >${gate.file('started')}\n`, 0o755);
  gate.reconfigure(config);
  return gate;
}

const collection = (gate, name) => path.join(gate.home, '.ansible/collections/ansible_collections', ...name.split('.'), 'roles');
const list = (gate, args) => succeeded(gate.call('list_available_roles', args)).roles;
const documentation = (gate, role_name, more) => gate.call('get_role_documentation', { role_name, ...more });
const warnings = (envelope) => succeeded(envelope).plan.warnings.join('\n');

function addSuseRole(gate, name, files) {
  const folder = gate.addRole(name, files, collection(gate, 'suse.linux_system_roles'));
  fs.mkdirSync(path.join(gate.home, '.ansible/roles'), { recursive: true });
  for (const prefix of ['linux-system-roles', 'fedora.linux_system_roles']) fs.symlinkSync(folder, path.join(gate.home, `.ansible/roles/${prefix}.${name}`));
  return folder;
}

function addSamples(gate) {
  for (const name of ['aide', 'cockpit', 'firewall', 'journald', 'timesync']) fs.cpSync(path.join(samples.file, name), addSuseRole(gate, name), { recursive: true });
}

test('the toolset is on with Ansible and a role that someone chose to install', (t) => {
  const gate = new Gate(t);
  const isOn = (options) => gate.json(['tools'], options).tools.some(({ toolset }) => toolset === 'roles');
  const advice = (options) => gate.json(['doctor'], options).checks.map(({ fix }) => fix).join('\n');
  const withProgram = { env: { PATH: path.dirname(gate.file('bin/ansible-playbook', '#!/bin/sh\n', 0o755)) } };
  const without = { env: { PATH: gate.files } };
  assert.equal(isOn(), false);
  assert.match(advice(without), /ansible-core[^]*ansible-galaxy collection install fedora.linux_system_roles/);
  writeTree(gate.home, { '.ansible/roles/one/tasks/main.yml': '[]' });
  assert.deepEqual([isOn(without), isOn(withProgram)], [false, true]);
  gate.configure({ toolsets: ['roles'] });
  failed(gate.json(['run', 'system', 'role', '--role-name', 'one'], without), 'UNSUPPORTED', /doctor/);
});

test('roles are listed once, with aliases and a summary', (t) => {
  const gate = quietGate(t);
  addSuseRole(gate, 'kdump', { 'meta/main.yml': 'galaxy_info:\n  description: >\n    Configure kernel\n    crash dumps\n' });
  gate.addRole('private_kdump_part', {}, collection(gate, 'suse.linux_system_roles'));
  gate.addRole('prose', { 'README.md': '\ufeffProse\r\n=====\r\n\r\n[![ci](x)](y)\r\n\r\nSets up the [mail](http://x) relay\r\nfor a host. And more.\r\n' });
  gate.addRole('broken', { 'meta/main.yml': 'a: [' });
  gate.addRole('.hidden');
  writeTree(gate.roles, { 'other_ending/tasks/main.yaml': '[]', 'no_tasks/README.md': '', plain_file: '' });
  assert.deepEqual(list(gate).map(({ name }) => name),
    ['suse.linux_system_roles.kdump', 'banner', 'broken', 'chores', 'echo', 'other_ending', 'prose', 'stall']);
  assert.deepEqual(list(gate, { search: 'CRASH kernel' }), [{ name: 'suse.linux_system_roles.kdump', summary: 'Configure kernel crash dumps',
    aliases: ['fedora.linux_system_roles.kdump', 'linux-system-roles.kdump'] }]);
  assert.deepEqual(list(gate, { search: 'mail' }), [{ name: 'prose', summary: 'Sets up the mail relay for a host.' }]);
  assert.match(succeeded(documentation(gate, 'broken')).notes[0], /meta\/main.yml, line 2/);
  failed(gate.plan('broken'), 'PRECONDITION_FAILED', /meta\/main.yml, line 2/);
});

test('a long list comes in pages', (t) => {
  const gate = quietGate(t, { limits: { result_bytes: 4000 } });
  for (let n = 0; n < 150; n++) gate.addRole(`many${n}`, { 'README.md': `Does the thing number ${n}.` });
  const names = new Set();
  for (let offset = 0; offset !== undefined;) {
    const page = succeeded(gate.call('list_available_roles', { search: 'many', offset }));
    page.roles.forEach(({ name }) => names.add(name));
    offset = page.next_offset;
  }
  assert.equal(names.size, 150);
});

test('a name must mean one installed role', (t) => {
  const gate = quietGate(t);
  addSuseRole(gate, 'kdump');
  for (const name of ['kdump', 'linux-system-roles.kdump', 'fedora.linux_system_roles.kdump']) assert.equal(documentation(gate, name).role, 'suse.linux_system_roles.kdump');
  failed(gate.plan('redhat.rhel_system_roles.kdump'), 'NOT_FOUND', /mean suse.linux_system_roles.kdump/);
  gate.addRole('kdump', {}, collection(gate, 'redhat.rhel_system_roles'));
  failed(gate.plan('kdump'), 'INVALID_ARGUMENT', /redhat.rhel_system_roles.kdump, suse.linux_system_roles.kdump/);
  failed(gate.plan('baner'), 'NOT_FOUND', /mean banner/);
  for (const name of [path.join(gate.roles, 'banner'), '../roles/banner', '..', '{{ 1 }}', '-v']) failed(gate.plan(name), 'INVALID_ARGUMENT', /not a path/);
  failed(gate.plan('echo', {}, { host: 'nowhere' }), 'NOT_FOUND', /no host/);
  failed(gate.plan('echo', {}, { tasks_from: 'other' }), 'INVALID_ARGUMENT', /no entry point/);
});

test('roles.allow goes by the role, not by the name that was used', (t) => {
  const gate = quietGate(t, { roles: { allow: ['*.kdump', 'good*', 'typo'] } });
  addSuseRole(gate, 'kdump');
  fs.symlinkSync('echo', path.join(gate.roles, 'a.good'));
  succeeded(gate.plan('linux-system-roles.kdump'));
  for (const name of ['echo', 'a.good']) failed(gate.plan(name), 'PERMISSION_DENIED', 'roles.allow');
  assert.equal(list(gate, { search: 'echo' })[0].allowed, false);
});

test('documentation comes as text and as data', (t) => {
  const gate = quietGate(t);
  const whole = succeeded(documentation(gate, 'banner'));
  assert.equal(whole.readme, fs.readFileSync(path.join(gate.roles, 'banner/README.md'), 'utf8'));
  assert.deepEqual(whole.sections, ['Banner', 'Role Variables', 'banner_folder', 'banner_text', 'banner_pin', 'License']);
  assert.deepEqual(whole.defaults, { banner_text: 'Hello', banner_repeat: 1, banner_loud: false, banner_word: '' });
  assert.deepEqual(whole.variables.sort(), ['folder', 'links', 'loud', 'pin', 'repeat', 'text', 'word'].map((name) => `banner_${name}`));
  assert.deepEqual(whole.argument_spec.main.options.banner_word, { type: 'str', no_log: true });
  assert.match(documentation(gate, 'banner', { section: 'BANNER_TEXT' }).readme, /^### banner_text\n[^]*Welcome\n```\n\n$/);
  assert.match(documentation(gate, 'banner', { section: 'variables' }).readme, /^## Role Variables[^]*it is set.\n\n$/);
  assert.deepEqual(documentation(gate, 'banner', { variable: '*repeat' }).defaults, { banner_repeat: 1 });
  failed(documentation(gate, 'banner', { section: 'Licence' }), 'NOT_FOUND', /mean License/);
  assert.match(documentation(gate, 'echo').message, /no README/);
});

test('the pages of a README add up to all of it', (t) => {
  const gate = quietGate(t, { limits: { result_bytes: 4000 } });
  const text = `${'A "quoted" line\twith ü.\n'.repeat(400)}${'€'.repeat(3000)}\nEnd\n`;
  gate.addRole('long', { 'readme.md': text.replaceAll('\n', '\r\n').replace('\r\n', '\r'), 'defaults/main/a.yml': `long_text: ${'x'.repeat(5000)}` });
  assert.match(documentation(gate, 'long').notes[0], /defaults. is too large/);
  let read = '';
  for (let offset = 0; offset !== undefined;) {
    const page = succeeded(documentation(gate, 'long', { offset }));
    read += page.readme;
    offset = page.next_offset;
  }
  assert.equal(read, text);
});

test('variables that are more than data, or that the role would not read, are refused', (t) => {
  const gate = quietGate(t);
  const refused = (variables, why) => failed(gate.plan('banner', { banner_folder: gate.files, ...variables }), 'INVALID_ARGUMENT', why);
  for (const text of ['{{ 6*7 }}', '{% if 1 %}', '{# x #}']) refused({ banner_links: [{ url: text }] }, /banner_links\[0\].url holds a template/);
  for (const key of ['{{ 6*7 }}', '{', '__ansible_vault', '__ansible_unsafe', '#jinja2:x']) refused({ banner_pin: [{ deep: { [key]: 1 } }] }, /could be read as a template/);
  for (const name of ['ansible_connection', 'ansible_python_interpreter', 'inventory_hostname', 'lookup']) refused({ [name]: 'x' }, /steers Ansible/);
  refused({ __banner_private: 2 }, /private/);
  refused({ 'banner text': 1 }, /not a variable's name/);
  refused({ banner_txt: 'x' }, /no variable banner_txt.*mean banner_text/);
  refused({ text: 'x' }, /mean banner_text/);
  refused({ banner_file: '/x' }, /sets banner_file itself/);
  refused({ banner_folder: null }, /banner_folder must be given/);
  refused({ banner_repeat: 'often' }, /whole number/);
  refused({ banner_repeat: 4 }, /one of 1, 2, 3/);
  refused({ banner_loud: [] }, /true or false/);
  refused({ banner_links: {} }, /a list/);
  refused({ banner_links: 'x' }, /banner_links\[0\] must be a dict/);
  refused({ banner_links: [{ title: 'x' }] }, /banner_links\[0\].url must be given/);
  refused({ banner_links: [{ url: 'x', titel: 'x' }] }, /mean title/);
  refused({ banner_links: [{ url: 'x', title: 'x', icon: 'x' }] }, /at most one of title, icon/);
  refused({ banner_text: 'x'.repeat(1 << 20) }, /1 MiB/);
  refused({ banner_pin: JSON.parse(`${'['.repeat(21)}${']'.repeat(21)}`) }, /20 levels/);
  failed(gate.plan('echo', { echo_map: { all: Array.from({ length: 1001 }, (_, n) => `/srv/${n}`) } }), 'INVALID_ARGUMENT', /1,000 paths/);
  assert.equal(gate.json(['plans', '--all']).plans.length, 0);
});

test('a variable is known from the code, the README or a dependency', (t) => {
  const gate = quietGate(t);
  gate.addRole('site', { 'README.md': 'Set `shop_items`, each with a `zone`.', 'meta/main.yml': 'dependencies: [{role: echo}]',
    'tasks/main.yml': '- debug: {msg: "{{ item.zone }} {{ site_extra }} {{ stray }}"}\n  loop: "{{ shop_items }}"\n' });
  assert.match(warnings(gate.plan('site', { shop_items: [], site_extra: 1, echo_folder: 'x' })), /code mentions site_extra, and/);
  for (const name of ['zone', 'stray', 'site', 'site_other']) failed(gate.plan('site', { [name]: 1 }), 'INVALID_ARGUMENT', /has no variable/);
});

test('a plan is bound to the files of the role and of the roles that it calls', (t) => {
  const gate = quietGate(t);
  const outer = gate.addRole('outer', { 'tasks/main.yml': '- block:\n  - ansible.builtin.include_role: {name: echo}\n- include_role: name={{x}}\n' });
  fs.symlinkSync('..', path.join(outer, 'tasks/loop'));
  for (const file of ['outer/files/new', 'echo/templates/echo.json.j2']) {
    const { plan_id, plan } = failed(gate.call('run_system_role', { role_name: 'outer' }), 'APPROVAL_REQUIRED');
    assert.deepEqual(plan.changes[0].includes, ['echo']);
    assert.match(plan.warnings.join(), /not bound to: \{\{x\}\}/);
    gate.approve(plan_id);
    writeTree(gate.roles, { [file]: 'edited' });
    failed(gate.call('plan_apply', { plan_id }), 'CONFLICT', /changed since/);
  }
});

test('a run that names something protected is refused', (t) => {
  const gate = quietGate(t);
  const ledger = path.dirname(gate.file('ledger/book', ''));
  fs.symlinkSync(ledger, gate.file('link'));
  gate.reconfigure({ protected: { paths: [ledger], services: ['docker'] } });
  gate.addRole('someone.docker');
  for (const value of [gate.file('link/book'), `tar cf x ${ledger}/`, ['docker.socket'], 'docker@one', { Docker: 'stopped' }, gate.configFile, gate.roles]) {
    failed(gate.plan('echo', { echo_map: { value } }), 'PERMISSION_DENIED', 'protected');
  }
  failed(gate.plan('docker'), 'PERMISSION_DENIED', 'protected');
  assert.match(warnings(gate.plan('echo', { echo_text: 'dockers' })), /must not touch what is protected: .*docker/);
  gate.reconfigure({ protected: { hosts: ['local'] } });
  failed(gate.plan('echo'), 'PERMISSION_DENIED', 'protected');
});

test('no tool may write where roles are looked for, also while the toolset is off', (t) => {
  const gate = quietGate(t);
  const files = { readable: [gate.home] };
  const refused = (file) => failed(gate.call('file_write', { path: file, content: 'x', dry_run: true }), 'PERMISSION_DENIED', 'protected');
  const linked = gate.addRole('elsewhere', {}, gate.files);
  fs.symlinkSync(linked, path.join(gate.roles, 'linked'));
  gate.reconfigure({ files });
  [path.join(gate.roles, 'banner/tasks/main.yml'), path.join(linked, 'tasks/main.yml'), gate.ansible].forEach(refused);
  gate.configure({ files, toolsets: ['linux'] });
  ['.ansible/roles/new.yml', '.ansible/collections/new.yml'].map((name) => path.join(gate.home, name)).forEach(refused);
  succeeded(gate.call('file_write', { path: gate.file('free'), content: 'x', dry_run: true }));
});

test('secrets stay out of the record of a refused call', (t) => {
  const gate = quietGate(t);
  const role_vars = { banner_word: 'canary-1', banner_pin: 73519046, servers: [{ key: '10 canary-2' }], db_passwords: { ann: 'canary-3' } };
  failed(gate.plan('banner', role_vars), 'INVALID_ARGUMENT');
  failed(gate.plan('banner', JSON.stringify(role_vars), { host: 'nowhere' }), 'NOT_FOUND');
  failed(gate.call('run_system_role', { role_name: 'banner', vars: role_vars }), 'INVALID_ARGUMENT');
  failed(gate.plan('echo', { echo_map: { tokens: Array.from({ length: 6000 }, (_, n) => `canary-${n}`) } }), 'INVALID_ARGUMENT', /5,000/);
  gate.addRole('door', { 'meta/argument_specs.yml': 'argument_specs: {main: {options: {door: {type: dict, options: {word: {no_log: true, aliases: [say]}}}}}}' });
  succeeded(gate.plan('door', { door: { say: 'canary-4' } }));
  assert.equal(gate.log().length, 5);
  assert.doesNotMatch(JSON.stringify(gate.log()), /canary|73519046/);
});

test('the rules are an MCP prompt, and the system prompt of mcphost', async (t) => {
  const gate = quietGate(t);
  const { messages } = await (await gate.client()).getPrompt({ name: 'system_roles' });
  assert.match(messages[0].content.text, /get_role_documentation before you propose/);
  const { file } = succeeded(gate.json(['connect', 'mcphost', '--write']));
  const written = JSON.parse(fs.readFileSync(file));
  assert.deepEqual([written.model, written['system-prompt'], written.mcpServers.opsgate.type], ['ollama/gpt-oss:20b', messages[0].content.text, 'local']);
  fs.writeFileSync(file, '{"model": "mine", "temperature": 0.7}');
  succeeded(gate.json(['connect', 'mcphost', '--write']));
  assert.match(fs.readFileSync(file, 'utf8'), /"model": "mine",\n {2}"temperature": 0.7,/);
});

test('the READMEs of real system roles', { skip: samples.skip }, (t) => {
  const gate = quietGate(t);
  addSamples(gate);
  assert.equal(list(gate, { search: 'ntp' })[0].summary, 'Configure NTP and/or PTP');
  const firewall = succeeded(documentation(gate, 'firewall'));
  for (const title of ['service', 'port', 'state', 'firewall']) assert.ok(documentation(gate, 'firewall', { section: title }).readme.startsWith(`### ${title}\n`));
  assert.match(firewall.readme + (firewall.next_offset ? documentation(gate, 'firewall', { offset: firewall.next_offset }).readme : ''), /## License/);
  assert.equal(documentation(gate, 'timesync').sections.length, 7);
  for (const [name, keys] of Object.entries({ aide: 8, cockpit: 8, firewall: 3, journald: 12, timesync: 12 })) assert.equal(Object.keys(documentation(gate, name).defaults).length, keys);
  succeeded(gate.plan('cockpit', { cockpit_config: {}, cockpit_cert: 'a', cockpit_private_key: 'b' }));
  failed(gate.plan('cockpit', { __cockpit_daemon: 'x' }), 'INVALID_ARGUMENT', /private/);
  for (const name of ['firewall_zone', 'firewall_service', 'zone']) failed(gate.plan('firewall', { [name]: 'x' }), 'INVALID_ARGUMENT', /has no variable/);

  assert.match(warnings(gate.plan('firewall', { firewall: [{ previous: 'replaced' }], firewall_transactional_update_reboot_ok: true })),
    /firewall\[0\].previous is `replaced`[^]*reboot the host[^]*may change the firewall.*Nothing is reverted/);
  const timesync = gate.plan('timesync', { timesync_chrony_custom_settings: [], timesync_secure_logging: 'false', timesync_ntp_servers: [{ hostname: 'a', key: '10 canary' }] });
  assert.match(warnings(timesync), /whole time configuration[^]*no longer hides secrets/);
  assert.doesNotMatch(JSON.stringify([timesync, gate.log()]), /canary/);
  assert.match(warnings(gate.plan('aide', { aide_config_template: 'a.j2', aide_db_fetch_dir: 'b', aide_cron_interval: '0 12 * * *' })),
    /template on opsgate's own machine[^]*folder on opsgate's own machine[^]*crontab/);
  failed(gate.plan('aide', { aide_db_fetch_dir: '../..' }), 'PERMISSION_DENIED', 'protected');
  assert.equal(gate.plan('journald', { journald_persistent: true }).plan.warnings.length, 1);
});

test("the roles of Debian's ansible package", { skip: noBundle }, (t) => {
  const gate = new RolesGate(t);
  const names = list(gate, { search: '.' }).map(({ name }) => name);
  assert.ok(names.length > 100 && names.includes('dellemc.os10.os10_network_validation'));
  assert.ok(!names.some((name) => /_install_age|place_holder/.test(name)));
  failed(gate.plan('install'), 'INVALID_ARGUMENT', /community.sops.install, sensu.sensu_go.install/);
  failed(gate.plan('community.sops._install_age'), 'NOT_FOUND', /private/);
  failed(gate.plan('community.sops.install', { sops_source: 'nowhere' }), 'INVALID_ARGUMENT', /one of auto, github, system/);
  failed(gate.plan('sensu.sensu_go.agent', { agent_config: 'text' }), 'INVALID_ARGUMENT', /a dict/);
  assert.equal(documentation(gate, 'sensu.sensu_go.agent').argument_spec.main.options.agent_config.type, 'dict');
  assert.ok(documentation(gate, 'os10_bgp').next_offset > 10_000);
});

test('a README beyond its limit is refused by name', (t) => {
  const gate = quietGate(t);
  fs.truncateSync(path.join(addSuseRole(gate, 'large', { 'tasks/main.yml': '[]\n', 'README.md': '' }), 'README.md'), 8 * 1024 * 1024 + 1);
  assert.match(JSON.stringify(documentation(gate, 'large')), /README.md.*larger than 8 MiB/);
});
