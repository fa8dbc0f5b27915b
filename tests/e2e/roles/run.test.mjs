// Roles through real Ansible, on this machine and over a loopback sshd. They write in the test's folder only.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { failed, succeeded } from '../../support/gate.mjs';
import { ANSIBLES, RolesGate, SYSTEM_ANSIBLE, writeTree } from '../../support/roles.mjs';
import { isRunning, sshdMissing, startSshd } from '../../support/sshd.mjs';
import { until } from '../../support/wait.mjs';

const read = (file) => fs.readFileSync(file, 'utf8');
const { skip } = SYSTEM_ANSIBLE;

async function cancelsEverything(gate, host) {
  const { job_id } = succeeded(await gate.apply('stall', { stall_folder: gate.files }, { host, wait_seconds: 0 }));
  await until('the task runs', () => fs.existsSync(gate.file('pids')), 120_000);
  const pids = read(gate.file('pids')).split(/\s+/).filter(Boolean);
  assert.equal(pids.filter(isRunning).length, 5);
  await until('the task shows as progress', () => /Wait for ten minutes/.test(gate.call('job_get', { job_id }).progress));
  failed(await gate.apply('echo', {}, { host }), 'CONFLICT', /locked/);

  succeeded(await gate.run('job_cancel', { job_id }));
  const { state, result } = gate.call('job_get', { job_id });
  assert.equal(state, 'cancelled');
  failed(result, 'OUTCOME_UNKNOWN', /possibly partly applied. All its processes have ended/);
  assert.deepEqual(pids.filter(isRunning), []);
  await gate.assertNothingIsLeft();
  assert.equal(fs.existsSync(gate.file('went-on')), false);
  assert.equal((await gate.status('stall', { host })).later_attempt.outcome, 'unknown');
}

describe('roles', { concurrency: 3 }, () => {
  test('a path in a variable is enough to warn of a lock-out', { skip }, (t) => {
    const gate = new RolesGate(t);
    for (const [path, area] of [['/etc/network/x', 'the network'], ['/etc/sysconfig/ip4tables', 'the firewall'], ['/etc/pam.d/x', 'logins'], ['/etc/default/ssh', 'sshd']]) {
      assert.match(succeeded(gate.plan('echo', { echo_text: path })).plan.warnings.join(' '), new RegExp(`may change ${area},`));
    }
  });

  for (const ansible of ANSIBLES) {
    test(`no value is evaluated, on ${ansible.name}`, { skip: ansible.skip }, async (t) => {
      const gate = new RolesGate(t, { roles: { templates: 'literal' } }, { ansible, env: { ANSIBLE_STDOUT_CALLBACK: 'absent' } });
      writeTree(gate.home, { '.ansible.cfg': 'not a config' });
      const text = `{{ lookup('pipe', 'touch ${gate.file('evaluated')}') }}`;
      const map = { deep: [{ text }], statement: '{% raw %}', comment: '{# x #}', mode: '0644', no: 'no', time: '12:30', odd: 'ü"\\\n', number: 1.5, nothing: null };
      succeeded(await gate.apply('echo', { echo_folder: gate.files, echo_text: text, echo_map: map, echo_parts: ['{', text.slice(1)] }));
      assert.deepEqual(JSON.parse(read(gate.file('echo.json'))), { text, derived: `<${text}>`, fact: text, joined: text, revived: map, looped: Object.values(map) });
      assert.equal(fs.existsSync(gate.file('evaluated')), false);
      failed(gate.plan('echo', { echo_map: { [text]: 1 } }), 'INVALID_ARGUMENT', /could be read as a template/);
    });

    test(`a cancel ends every process, on ${ansible.name}`, { skip: ansible.skip }, async (t) => {
      await cancelsEverything(new RolesGate(t, {}, { ansible }), 'local');
    });

    test(`a preview has diffs and says what it could not tell, on ${ansible.name}`, { skip: ansible.skip }, async (t) => {
      const gate = new RolesGate(t, { roles: { preview: ['chores'] } }, { ansible });
      gate.file('open.conf', 'old\npassword = canary\n');
      gate.file('server.key', 'canary\n');
      const role_vars = { chores_folder: gate.files, chores: ['trace', 'command', 'write', 'fail'] };
      const { plan } = failed(await gate.run('run_system_role', { role_name: 'chores', role_vars }), 'APPROVAL_REQUIRED');
      const [, open, key] = plan.changes;
      assert.equal(open.resource_id, gate.file('open.conf'));
      assert.match(open.diff, /^-old\n-password = \[REDACTED\]\n\+new$/m);
      assert.deepEqual([key.resource_id, key.diff, key.no_diff], [gate.file('server.key'), undefined, 'it is a secret']);
      assert.match(plan.warnings.join('\n'), /stopped at the task `Fail with[^]*could not tell.*: `Run a command`\.[^]*really ran: `Leave a trace/);
      assert.doesNotMatch(JSON.stringify(plan), /canary/);
      assert.deepEqual(fs.readdirSync(gate.files), ['open.conf', 'server.key', 'trace']);
    });
  }

  test('over SSH, a cancel reaches the host and leaves no connection', { skip: skip || sshdMissing() }, async (t) => {
    const sshd = await startSshd(t);
    const gate = new RolesGate(t, { hosts: { far: { ...sshd.host, python: '/usr/bin/python3' } } });
    await cancelsEverything(gate, 'far');
    await until('no connection is left', () => sshd.connections().length === 0);
  });

  test('a role is applied, and a hand edit shows as drift', { skip }, async (t) => {
    const gate = new RolesGate(t);
    const file = gate.file('banner.conf');
    assert.equal(succeeded(await gate.status('banner')).state, 'never_applied');
    const applied = succeeded(await gate.apply('banner', { banner_folder: gate.files, banner_repeat: '2', banner_loud: 'false', banner_word: 'canary' }));
    assert.deepEqual([applied.status, applied.changed, applied.changed_tasks], ['success', true, [{ task: 'Write the banner', paths: [file] }]]);
    assert.equal(read(file), 'text = Hello\ntext = Hello\nsay canary at the door\n');
    await gate.assertNothingIsLeft();

    assert.equal(succeeded(await gate.status('banner')).state, 'in_sync');
    fs.appendFileSync(file, 'by hand\n');
    const status = succeeded(await gate.status('banner'));
    assert.deepEqual([status.state, status.changed, status.last_run.plan_id, status.drift[0].path], ['drifted', false, applied.plan_id, file]);
    assert.match(status.diff, /^ say \[REDACTED\] at the door\n-by hand$/m);
    assert.match(read(file), /by hand/);
    assert.doesNotMatch(JSON.stringify([applied, status, gate.log(), gate.call('plan_get', { plan_id: applied.plan_id })]), /canary/);

    writeTree(gate.roles, { 'banner/files/new': '' });
    assert.match(failed(await gate.status('banner'), 'APPROVAL_REQUIRED').plan.warnings[0], /files have changed/);
    gate.reconfigure({ read_only: true });
    assert.equal(succeeded(await gate.status('banner', { check_drift: false })).last_run.role_vars.banner_repeat, 2);
    writeTree(gate.roles, { 'banner/meta/argument_specs.yml': 'a: [' });
    assert.doesNotMatch(JSON.stringify(succeeded(await gate.status('banner', { check_drift: false }))), /canary/);
  });

  test('a task that check mode cannot judge leaves the state unknown', { skip }, async (t) => {
    const gate = new RolesGate(t);
    succeeded(await gate.apply('chores', { chores_folder: gate.files, chores: ['command'] }));
    const { state, notes } = succeeded(await gate.status('chores'));
    assert.equal(state, 'unknown');
    assert.match(notes[0], /could not tell.*Run a command/);
  });

  test('a preview tells of a rescued failure, and of a change whose result is odd', { skip }, async (t) => {
    const gate = new RolesGate(t, { roles: { preview: ['odd'] } });
    gate.addRole('odd', { 'library/odd.sh': '#!/bin/sh\necho \'{"changed": true, "invocation": {"module_args": "text"}}\'\n',
      'tasks/main.yml': '- {name: Answer oddly, odd: {}}\n- {block: [fail: {}], rescue: [debug: {}]}\n' });
    const { plan } = succeeded(await gate.run('run_system_role', { role_name: 'odd', dry_run: true }));
    assert.equal(plan.changes[1]?.task, 'Answer oddly');
    assert.match(plan.warnings.join(), /some tasks failed/);
  });

  test('a failure gives the task, the cause and what was changed before it', { skip }, async (t) => {
    const gate = new RolesGate(t);
    const result = failed(await gate.apply('chores', { chores_folder: gate.files, chores: ['command', 'fail'], chores_key: 'canary' }),
      'FAILED', /at the task `Fail with.*exit status 3\) the door refuses \[REDACTED\].*partly applied/);
    assert.deepEqual([result.status, result.rc, result.changed_tasks, result.tolerated_failures],
      ['error', 2, [{ task: 'Run a command' }], [{ task: 'Fail harmlessly', message: 'nobody minds' }]]);
    const status = succeeded(await gate.status('chores'));
    assert.deepEqual([status.state, status.later_attempt.outcome], ['never_applied', 'failed']);
    assert.doesNotMatch(JSON.stringify([result, status, gate.log(), gate.call('job_list')]), /canary/);
  });

  test('a run ends at roles.timeout', { skip }, async (t) => {
    const gate = new RolesGate(t, { roles: { timeout: '1s' } });
    assert.match((await gate.apply('stall', { stall_folder: gate.files })).error, /stopped after 1 s.*All its processes have ended/);
    await gate.assertNothingIsLeft();
  });

  test('a run in which nothing ran is no success', { skip }, async (t) => {
    const gate = new RolesGate(t);
    failed(await gate.apply('chores', {}), 'FAILED', /Nothing ran/);
    gate.addRole('typo', { 'tasks/main.yml': '- no_such_module: {}\n' });
    failed(await gate.apply('typo', {}), 'FAILED', /no_such_module/);
  });

  test('check mode waits for the approver, and what they saw binds the run', { skip }, async (t) => {
    const gate = new RolesGate(t);
    const file = gate.file('open.conf', 'old\n');
    const { plan_id } = failed(gate.call('run_system_role', { role_name: 'chores', role_vars: { chores_folder: gate.files, chores: ['trace', 'write'] } }), 'APPROVAL_REQUIRED');
    assert.match(gate.cli(['approve', plan_id]).stdout, new RegExp(`opsgate approve ${plan_id} --preview`));
    assert.equal(fs.existsSync(gate.file('trace')), false);

    const terminal = spawn('script', ['-qec', `${gate.program} approve ${plan_id}`, '/dev/null'], { env: { ...gate.env, NO_COLOR: '1' } });
    t.after(() => terminal.kill());
    const closed = once(terminal, 'close');
    let screen = '';
    terminal.stdout.on('data', (chunk) => { screen += chunk; });
    for (const [round, answer] of ['preview', 'local'].entries()) {
      await until('it asks', () => screen.split('To approve, type local').length > round + 1, 120_000);
      terminal.stdin.write(`${answer}\n`);
    }
    await closed;
    assert.match(screen, /\| -old\r\n {2}\| \+new[^]*Approved/);
    assert.deepEqual(gate.log().map(({ tool }) => tool), ['run_system_role', 'preview', 'approve']);

    fs.writeFileSync(file, 'edited meanwhile\n');
    failed(await gate.run('plan_apply', { plan_id, wait_seconds: 600 }), 'CONFLICT', /since the approver saw the preview/);
    assert.equal(read(file), 'edited meanwhile\n');
  });

  test('a preview that touches a protected file refuses the plan', { skip }, async (t) => {
    const gate = new RolesGate(t);
    gate.reconfigure({ roles: { preview: ['banner'] }, protected: { paths: [gate.file('banner.conf')] } });
    failed(await gate.apply('banner', { banner_folder: gate.files }), 'PERMISSION_DENIED', /banner.conf.* is protected/);
    assert.deepEqual(fs.readdirSync(gate.files), []);
  });

  test('confirmation in the chat, with a hook that takes tool_input as text', { skip }, async (t) => {
    const gate = new RolesGate(t);
    const hook = gate.file('approver', `#!/usr/bin/python3
import json, sys
request = json.load(sys.stdin)
if "run_system_role" in request["tool_name"]:
    print(json.dumps(json.loads(request["tool_input"])["role_vars"], indent=2), file=sys.stderr)
print('{"decision": "approve"}')
`, 0o755);
    gate.reconfigure({ approval: { hook }, policy: [{ tool: 'run_system_role', approval: 'chat' }] });
    const client = await gate.client();
    const call = { role_name: 'banner', role_vars: { banner_folder: gate.files, banner_text: 'Agreed', banner_pin: 'canary' }, wait_seconds: 600 };
    failed(await client.call('run_system_role', call), 'APPROVAL_REQUIRED', /confirmed: true/);
    const steps = [];
    succeeded(await client.call('run_system_role', { ...call, confirmed: true }, { onprogress: ({ message }) => steps.push(message) }));
    assert.match(read(gate.file('banner.conf')), /Agreed/);
    assert.match(steps.join(), /Task \d+: /);
    failed(await client.call('file_write', { path: gate.file('other'), content: 'x', confirmed: true }), 'APPROVAL_REQUIRED', /cannot approve/);
    const record = JSON.stringify(gate.log());
    assert.match(record, /"stderr":"[^}]*Agreed[^]*"approved_via":"chat"/);
    assert.doesNotMatch(record, /canary/);
  });
});
