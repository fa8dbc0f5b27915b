// Roles against a real host, through sudo: the whole way of one, real roles, a cancel, and lock-outs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { failed, succeeded } from '../support/gate.mjs';
import { CURRENT_ANSIBLE, RolesGate, SYSTEM_ANSIBLE } from '../support/roles.mjs';
import { until } from '../support/wait.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';

const host = 'web';
const noBundle = !fs.existsSync('/usr/lib/python3/dist-packages/ansible_collections/sensu') && "Debian's ansible package is not installed";

test('roles on a real host', { skip: labMissing() || SYSTEM_ANSIBLE.skip }, async (lab) => {
  const guest = await startGuest();
  lab.after(() => guest.stop());
  const open = (t, { roles, web, ansible } = {}) =>
    new RolesGate(t, { roles, hosts: { web: { ...guest.host('ops'), sudo: true, python: '/usr/bin/python3', ...web } } }, { ansible });
  const lockout = (t, revert_after) => open(t, { roles: { paths: [path.join(import.meta.dirname, 'roles')] }, web: { revert_after } });

  const labCase = cases(lab);
  await labCase('documentation, plan, preview, approval, apply, a second run, drift', async (t) => {
    const gate = open(t, { web: { python: undefined } });
    const client = await gate.client();
    guest.write('/etc/banner.conf', 'text = Old\n');
    assert.ok(succeeded(await client.call('get_role_documentation', { role_name: 'banner' })).variables.includes('banner_text'));
    const role_vars = { banner_folder: '/etc', banner_text: 'Welcome', banner_word: 'canary' };
    const { plan_id, plan } = failed(await client.call('run_system_role', { host, role_name: 'banner', role_vars }), 'APPROVAL_REQUIRED');
    assert.equal(plan.description, 'Run the role banner on web, with sudo.');
    assert.match(gate.cli(['approve', plan_id, '--preview']).stdout, /\| -text = Old\n {2}\| \+text = Welcome\n/);
    assert.equal(guest.sh('cat /etc/banner.conf'), 'text = Old\n');

    gate.approve(plan_id);
    const applied = succeeded(await client.call('plan_apply', { plan_id, wait_seconds: 280 }));
    assert.deepEqual(applied.changed_tasks, [{ task: 'Write the banner', paths: ['/etc/banner.conf'] }]);
    assert.equal(guest.sh('cat /etc/banner.conf; stat -c %U /etc/banner.conf'), 'text = Welcome\nsay canary at the door\nroot\n');
    const again = succeeded(await gate.apply('banner', role_vars, { host }));
    assert.deepEqual([again.changed, again.changed_tasks], [false, []]);

    guest.sh('sed -i s/Welcome/Edited/ /etc/banner.conf');
    const { state, diff } = succeeded(await gate.status('banner', { host }));
    assert.equal(state, 'drifted');
    assert.match(diff, /^-text = Edited\n\+text = Welcome$/m);
    assert.doesNotMatch(JSON.stringify(gate.log()) + guest.sh('journalctl -o cat'), /canary/);
    await gate.assertNothingIsLeft();
  });

  await labCase("the roles of Debian's ansible package", { skip: LONG.skip || noBundle }, async (t) => {
    const gate = open(t, { roles: { preview: ['sensu.*'] } });
    const outcome = ({ rc, tasks }) => [rc, tasks.ok, tasks.skipped];
    assert.deepEqual(outcome(failed(await gate.apply('os10_ntp', {}, { host }), 'FAILED', /Nothing ran/)), [0, 0, 4]);
    assert.deepEqual(outcome(failed(await gate.apply('theforeman.foreman.settings', { foreman_settings: [] }, { host }), 'FAILED', /Nothing ran/)), [0, 0, 1]);
    assert.equal(failed(await gate.apply('theforeman.foreman.settings', {}, { host }), 'FAILED', /foreman_settings' is undefined/).rc, 2);
    const { plan } = succeeded(gate.plan('sensu.sensu_go.agent', { agent_config: { name: 'demo' } }, { host, tasks_from: 'configure' }));
    assert.deepEqual(plan.changes.slice(1).map(({ resource_id }) => resource_id), ['/etc/sensu/agent.yml']);
    assert.match(plan.changes[1].diff, /^\+name: demo$/m);
    guest.sh('test ! -e /etc/sensu');
  });

  await labCase('a cancel ends the tasks that run under sudo', async (t) => {
    const gate = open(t, { ansible: CURRENT_ANSIBLE.skip ? SYSTEM_ANSIBLE : CURRENT_ANSIBLE });
    const { job_id } = succeeded(await gate.apply('stall', { stall_folder: '/root' }, { host, wait_seconds: 0 }));
    await until('the task runs', () => guest.sh('cat /root/pids 2>/dev/null; true'), 180_000);
    succeeded(await gate.run('job_cancel', { job_id }));
    failed(gate.call('job_get', { job_id }).result, 'OUTCOME_UNKNOWN', /possibly partly applied. All its processes have ended/);
    assert.equal(guest.sh('ps -o pid= -p "$(xargs </root/pids)"; ls /root'), 'pids\n');
    await gate.assertNothingIsLeft();
  });

  await labCase('a change to sshd that lets a login in is kept, though it outlasts the delay of the revert', async (t) => {
    succeeded(await lockout(t, '20s').apply('lockout', { lockout_line: 'MaxAuthTries 5', lockout_seconds: 20 }, { host }));
    assert.equal(guest.sh('sshd -T | grep maxauthtries; ls /run/opsgate'), 'maxauthtries 5\n');
  });

  await labCase('a change to sshd that locks opsgate out is reverted', async (t) => {
    const gate = lockout(t, '20s');
    const role_vars = { lockout_line: 'DenyUsers ops' };
    guest.write('/etc/ssh/sshd_config.d/lockout.conf', 'MaxAuthTries 5\n');
    assert.match(gate.plan('lockout', role_vars, { host }).plan.warnings.join(), /may change the firewall, sshd.*put back.*\/etc\/ssh/);
    failed(await gate.apply('lockout', role_vars, { host }), 'FAILED', /it was reverted/);
    assert.equal(guest.sh('cat /etc/ssh/sshd_config.d/lockout.conf'), 'MaxAuthTries 5\n');
    succeeded(gate.call('system_get_status', { host }));
    assert.equal((await gate.status('lockout', { host })).state, 'never_applied');
  });

  await labCase('a firewall rule that cuts every connection is reverted by the host alone', async (t) => {
    guest.sh('nft add table inet kept');
    guest.hangUp();
    const result = await lockout(t, '20s').apply('lockout', { lockout_port: 22 }, { host });
    assert.equal(result.status, 'error');
    assert.match(result.error, /it was reverted/);
    assert.ok(guest.letsNewLoginIn());
    assert.deepEqual(guest.sh('nft list tables').match(/kept|lockout/g), ['kept']);
  });

  await labCase('a wrong address and a closed ufw are reverted together', async (t) => {
    const look = () => guest.sh('cat /etc/netplan/*; ip -o -4 address show eth0 | grep -o "inet [^ ]*"; ufw status');
    const before = look();
    guest.hangUp();
    assert.match((await lockout(t, '20s').apply('rewire', {}, { host })).error, /it was reverted/);
    assert.equal(look(), before);
  });
});
