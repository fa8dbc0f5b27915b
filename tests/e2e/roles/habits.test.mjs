// Habits of public roles and inventories, each in a small role of our own.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { failed, Gate, PROBE, succeeded } from '../../support/gate.mjs';
import { ANSIBLES, RolesGate, SYSTEM_ANSIBLE } from '../../support/roles.mjs';

const role = (defaults, tasks = []) => ({ 'defaults/main.yml': JSON.stringify(defaults), 'tasks/main.yml': JSON.stringify(tasks) });
const warnings = (envelope) => succeeded(envelope).plan.warnings.join('\n');

describe('the habits of roles', { concurrency: 3, skip: SYSTEM_ANSIBLE.skip }, () => {
  test('after a slow dialog, a job is handed back before the client gives up', async (t) => {
    const gate = new Gate(t, {}, { program: PROBE });
    const path = gate.file('mark');
    const client = await gate.client({ elicit: () => sleep(30_000, { action: 'accept', content: { confirm: path } }) });
    // The job ends after 55 s of the call, and before the 75 s that the dialog and a whole wait would take.
    const { job_id, state } = succeeded(await client.call('probe_firm_job', { path, seconds: 35, timeout_ms: 120_000 }));
    assert.equal(state, 'running');
    assert.equal((await client.call('job_get', { job_id, wait_seconds: 120 })).state, 'success');
  });

  test('a preview that would outlast the client is left to the approver, and the plan still runs', async (t) => {
    const gate = new RolesGate(t, { roles: { preview: ['slow'] } }), mark = gate.file('mark');
    gate.addRole('slow', role({}, [{ command: 'sleep 600', check_mode: false, when: 'ansible_check_mode' }, { copy: { dest: mark, content: 'ran' } }]));
    const client = await gate.client(), { plan_id, plan } = failed(await client.call('run_system_role', { role_name: 'slow' }), 'APPROVAL_REQUIRED');
    assert.match(plan.changes[0].preview, /longer than a client waits/);
    await gate.assertNothingIsLeft();
    gate.approve(plan_id);
    succeeded(await client.call('plan_apply', { plan_id, wait_seconds: 280 }));
    assert.equal(fs.readFileSync(mark, 'utf8'), 'ran');
  });

  test("a template is warned of under any of its names, and is a file of opsgate's machine", async (t) => {
    const gate = new RolesGate(t);
    gate.reconfigure({ hosts: { box: { root: gate.files } } });
    gate.addRole('site', role({ site_file_templates: [], site_dropins: [], site_vhosts: [], site_template_src: '' }));
    const plan = (vars) => gate.plan('site', vars, { host: 'box' });
    for (const vars of [{ site_file_templates: ['a.service'] }, { site_dropins: [{ item: 'a.conf.j2' }] }, { site_vhosts: [{ template: 'a.conf' }] }, { site_template_src: 'a' }]) {
      assert.match(warnings(plan(vars)), /template on opsgate's own machine/);
    }
    assert.doesNotMatch(warnings(plan({ site_vhosts: [{ template: 'traditional' }] })), /template/);
    failed(plan({ site_vhosts: [{ template: gate.configFile }] }), 'PERMISSION_DENIED', 'protected');
  });

  test('a purge is flagged, and refused in safe mode', (t) => {
    const gate = new RolesGate(t);
    gate.addRole('tune', role({ tune_purge: false, tune_remove_unauthorized_included_files: false }));
    assert.doesNotMatch(warnings(gate.plan('tune')), /deletes/);
    for (const name of ['tune_purge', 'tune_remove_unauthorized_included_files']) assert.match(warnings(gate.plan('tune', { [name]: true })), /deletes what is there/);
    gate.reconfigure({ safe_mode: true });
    failed(gate.call('run_system_role', { role_name: 'tune', role_vars: { tune_purge: true } }), 'PERMISSION_DENIED', 'safe_mode');
  });

  test("a word of the README's prose is not taken for a variable in silence", (t) => {
    const gate = new RolesGate(t);
    gate.addRole('tank', { ...role({}, [{ debug: { msg: '{{ tank_pools }}' } }]), 'README.md': 'Each tank_pool of `tank_pools` has a name.' });
    assert.match(warnings(gate.plan('tank', { tank_pool: [] })), /Only the README mentions tank_pool.*mean tank_pools/);
    assert.doesNotMatch(warnings(gate.plan('tank', { tank_pools: [] })), /README/);
  });

  test('a key in a variable stays out of the record, and the dialog says where a preview is', async (t) => {
    const gate = new RolesGate(t);
    gate.addRole('tunnel', role({ tunnel_connections: [] }));
    let shown;
    const client = await gate.client({ elicit: ({ message }) => (shown = message, { action: 'cancel' }) });
    const { plan_id } = failed(await client.call('run_system_role', { role_name: 'tunnel', role_vars: { tunnel_connections: [{ shared_key_content: 'canary-key' }] } }), 'APPROVAL_REQUIRED');
    assert.doesNotMatch(JSON.stringify(gate.log()), /canary/);
    assert.match(shown, new RegExp(`in a terminal[^]*opsgate approve ${plan_id} --preview`));
  });

  test("values pass a spec as they pass Ansible's validator, under the inventory's Python", async (t) => {
    const gate = new RolesGate(t);
    const python = gate.file('python', `#!/bin/sh\n: >${gate.file('python-ran')}\nexec /usr/bin/python3 "$@"\n`, 0o755);
    const inventory = [gate.file('inventory/hosts.yml', `front:\n  description: The shop\n  hosts:\n    here: {ansible_connection: local, ansible_python_interpreter: ${python}}\n`),
      gate.file('inventory/more', "[web+db]\nhere\n[odd]\nother ansible_connection=local ansible_python_interpreter='{{ x | y }}'\n")];
    gate.reconfigure({ inventory });
    gate.addRole('loose', { ...role({}, [{ copy: { content: '{{ [loose_level, loose_names] | to_json }}', dest: gate.file('seen') } }]),
      'meta/argument_specs.yml': 'argument_specs: {main: {options: {loose_level: {type: int}, loose_names: {type: list, elements: str}}}}' });
    succeeded(await gate.apply('loose', { loose_level: true, loose_names: 'a,b' }, { host: 'here' }));
    assert.deepEqual(JSON.parse(fs.readFileSync(gate.file('seen'))), [true, ['a', 'b']]);
    assert.ok(fs.existsSync(gate.file('python-ran')));
    for (const host of ['web+db', 'other']) succeeded(await gate.run('system_get_status', { host }));
  });

  for (const ansible of ANSIBLES) {
    test(`a command that only reads does not hide that a host is in sync, on ${ansible.name}`, { skip: ansible.skip }, async (t) => {
      const gate = new RolesGate(t, {}, { ansible });
      gate.addRole('calm', role({}, [{ name: 'Ask', command: 'true', changed_when: false }, { copy: { content: 'x', dest: gate.file('calm') } }]));
      succeeded(await gate.apply('calm', {}));
      const { state, notes } = succeeded(await gate.status('calm'));
      assert.equal(state, 'in_sync');
      assert.match(notes[0], /never report a change: `Ask`/);
    });

    test(`a secret's path hides only the diffs that could hold its content, on ${ansible.name}`, { skip: ansible.skip }, async (t) => {
      const gate = new RolesGate(t, { roles: { preview: ['door*'] } }, { ansible });
      const door_file = gate.file('server.key', 'canary\n');
      const naming = { template: { src: 'door.j2', dest: gate.file('named') } }, files = { 'templates/door.j2': 'HostKey {{ door_file }}\n' };
      gate.addRole('door', { ...files, ...role({ door_file: '' }, [naming, { copy: { src: '{{ door_file }}', dest: gate.file('copied') } },
        { template: { src: '{{ item }}', dest: gate.file('looped') }, loop: ['{{ door_file }}'] }, { copy: "{{ {'src': door_file, 'dest': door_file ~ '.txt'} }}" }]) });
      gate.addRole('door2', role({ door_file: '' }, [{ copy: { content: "{{ lookup('file', door_file) | b64encode }}", dest: gate.file('read') } }]));
      const preview = async (role_name) => succeeded(await gate.run('run_system_role', { role_name, role_vars: { door_file }, dry_run: true })).plan.changes.slice(1);
      const changes = [...await preview('door'), ...await preview('door2')];
      assert.match(changes[0].diff, /^\+HostKey \//m);
      assert.deepEqual(changes.slice(1).map(({ diff, no_diff }) => [diff, /may not be shown/.test(no_diff)]), Array(4).fill([undefined, true]));
    });
  }
});
