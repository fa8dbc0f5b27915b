// What an approval is bound to, and which locks a plan holds in whichever process runs it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { fleetMissing, startFleet } from '../../support/fleet.mjs';
import { failed, Gate, PROBE, succeeded } from '../../support/gate.mjs';
import { until } from '../../support/wait.mjs';

function approved(gate, tool, args) {
  const { plan_id, plan } = failed(gate.call(tool, args), 'APPROVAL_REQUIRED');
  gate.approve(plan_id);
  return { plan, apply: () => gate.call('plan_apply', { plan_id }) };
}

test('a warning that the approver did not see voids the approval, and the answer quotes it', (t) => {
  const gate = new Gate(t), path = gate.file('app.conf', 'old\n');
  const { apply } = approved(gate, 'file_write', { path, content: 'new\n' });
  fs.linkSync(path, gate.file('twin'));
  failed(apply(), 'CONFLICT', /did not show this: .*hard links/);
  failed(apply(), 'CONFLICT', /stale/);
  assert.equal(fs.readFileSync(path, 'utf8'), 'old\n');
  assert.match(failed(gate.call('file_write', { path, content: 'new\n' }), 'APPROVAL_REQUIRED').plan.warnings.join(), /hard links/);
});

test('a fact that has moved is named', (t) => {
  const gate = new Gate(t), path = gate.file('app.conf', 'old\n');
  const { apply } = approved(gate, 'file_write', { path, content: 'new\n' });
  gate.file('app.conf', 'other\n');
  failed(apply(), 'CONFLICT', /not as they were: content\./);
});

// The probe plans what the file `PATH.remarks` tells it to, a line each.
for (const tool of ['probe_mark', 'probe_firm_job']) {
  test(`${tool}: only what is new since the approval voids it`, (t) => {
    const gate = new Gate(t, { policy: [{ tool: 'probe_mark', tier: 'red' }] }, { program: PROBE }), path = gate.file('mark');
    const after = (shown, now) => {
      gate.file('mark', '');
      gate.file('mark.remarks', shown);
      const { apply } = approved(gate, tool, { path, tags: ['remarks'] });
      gate.file('mark.remarks', now);
      const answer = apply();
      assert.equal(fs.readFileSync(path, 'utf8'), answer.success ? 'began\nended\n' : '');
      return answer;
    };
    failed(after('warn It is cold.', 'warn It is hot.'), 'CONFLICT', /did not show this: It is hot\./);
    failed(after('affects db', 'affects db\naffects mail'), 'CONFLICT', /did not show this: It also affects the service mail on local\./);
    failed(after('', 'mention 3'), 'CONFLICT', /3 users/);
    succeeded(after('warn It is cold.\naffects db\nwarn It is dark.', 'warn It is dark.'));
    succeeded(after('warn A.\nwarn B.\nmention 3', 'mention 4\nwarn B.\nwarn A.'));
  });
}

test('in a roll-out, a new warning on one host voids the approval, and one that has gone does not', { skip: fleetMissing() }, async (t) => {
  const fleet = await startFleet(t, ['web1', 'web2']), gate = new Gate(t, { hosts: fleet.hosts }, { program: PROBE });
  const args = { host: 'web', path: `${fleet.folder}/mark`, tags: ['remarks'] };
  const remark = (...texts) => texts.forEach((text, at) => fs.writeFileSync(fleet.at(`web${at + 1}`, 'mark.remarks'), text));
  remark('warn It is cold.', '');
  const first = approved(gate, 'probe_mark', args);
  remark('warn It is cold.', 'warn It is cold.');
  failed(first.apply(), 'CONFLICT', /did not show this: On web2: It is cold\./);
  const second = approved(gate, 'probe_mark', args);
  remark('', 'warn It is cold.');
  assert.deepEqual(succeeded(second.apply()).changed_hosts, ['web1', 'web2']);
});

test('a job holds a target that only its planning names', async (t) => {
  const gate = new Gate(t, {}, { program: PROBE }), long = { seconds: 100, timeout_ms: 200_000 }, tags = ['whole host'];
  const sleeper = (name) => until('it has begun', () => fs.existsSync(gate.file(`${name}.pid`)) && Number(fs.readFileSync(gate.file(`${name}.pid`))));

  const other = gate.run('probe_mark', { path: gate.file('other'), ...long }), otherPid = await sleeper('other');
  for (const tool of ['probe_job', 'probe_firm_job']) failed(gate.call(tool, { path: gate.file('mark'), tags }, '--yes'), 'CONFLICT', /local is locked: probe_mark/);
  assert.equal(fs.existsSync(gate.file('mark')), false);
  process.kill(otherPid);
  succeeded(await other);

  const job = gate.run('probe_job', { path: gate.file('mark'), tags, ...long }), jobPid = await sleeper('mark');
  failed(gate.call('probe_mark', { path: gate.file('other') }), 'CONFLICT', /is locked: probe_job/);
  process.kill(jobPid);
  succeeded(await job);
});

test('a plan whose stored locks are not all that it needs does not run', (t) => {
  const gate = new Gate(t, {}, { program: PROBE }), path = gate.file('mark');
  const { apply } = approved(gate, 'probe_firm_job', { path });
  gate.sql("DELETE FROM plan_secrets WHERE name = 'basis'");
  failed(apply(), 'CONFLICT', /a lock that was not stored.*ask again/);
  assert.equal(fs.existsSync(path), false);
});

test('a way of approval that is not known to be a person’s is not taken for one', (t) => {
  const gate = new Gate(t), path = gate.file('app.conf', 'old\n');
  for (const via of ["'grant'", "''", 'NULL', "'chat'", "'hook'"]) {
    const { apply } = approved(gate, 'file_write', { path, content: 'new\n' });
    gate.sql(`UPDATE plans SET decided_via = ${via}`);
    failed(apply(), 'APPROVAL_REQUIRED');
  }
  assert.equal(fs.readFileSync(path, 'utf8'), 'old\n');
});
