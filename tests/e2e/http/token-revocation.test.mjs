// What ends with a token, and what a later token of the same name must not inherit.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { failed, PROBE, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

test('revoking a token', async (t) => {
  const gate = await new SharedGate(t, {}, { program: PROBE }).start();
  const boss = gate.token('boss', 'admin', '--approver');
  const call = (token, tool, args = {}) => gate.api(token, 'call', { tool, arguments: args });
  const write = (token, name) => call(token, 'file_write', { host: 'local', path: gate.file(name), content: 'new\n' });
  const ask = async (token, name) => failed(await write(token, name), 'APPROVAL_REQUIRED').plan_id;
  const approve = async (token, plan_id) => succeeded(await gate.api(token, 'approve', { plan_id })).plan_id;
  const planOf = (plan_id) => succeeded(gate.call('plan_get', { plan_id }));
  const revoke = (name) => succeeded(gate.json(['token', 'revoke', name]));

  await t.test('ends its open plans, and no other', async () => {
    const old = gate.token('claude'), other = await ask(gate.token('bystander'), 'other');
    const approved = await approve(boss, await ask(old, 'approved')), waiting = await ask(old, 'waiting');
    const draft = succeeded(await call(old, 'file_write', { host: 'local', path: gate.file('draft'), content: 'x', dry_run: true })).plan_id;
    assert.equal(revoke('CLAUDE').plans_ended, 3);
    const heir = gate.token('claude');
    for (const plan_id of [approved, waiting, draft]) {
      assert.deepEqual([planOf(plan_id).state, planOf(plan_id).reason], ['stale', 'The token of claude was revoked.']);
      failed(await call(heir, 'plan_apply', { plan_id }), 'PERMISSION_DENIED', 'owner');
      assert.equal(gate.log('--plan', plan_id).at(-2).tool, 'withdraw');
    }
    failed(await gate.api(boss, 'approve', { plan_id: waiting }), 'CONFLICT');
    assert.notEqual(await ask(heir, 'approved'), approved);
    assert.deepEqual([planOf(other).state, fs.existsSync(gate.file('approved'))], ['pending', false]);
    assert.equal(gate.sql(`SELECT count(*) FROM plan_secrets WHERE plan_id IN ('${approved}', '${waiting}', '${draft}')`), '0');
  });

  await t.test('takes back the approvals that it gave and that are unused', async () => {
    const model = gate.token('model'), leaver = gate.token('leaver', 'admin', '--approver');
    const used = await approve(leaver, await ask(model, 'used')), unused = await approve(leaver, await ask(model, 'unused'));
    const others = await approve(boss, await ask(model, 'others'));
    succeeded(await call(model, 'plan_apply', { plan_id: used }));
    assert.equal(revoke('leaver').approvals_withdrawn, 1);
    gate.token('leaver', 'admin', '--approver');
    failed(await call(model, 'plan_apply', { plan_id: unused }), 'APPROVAL_REQUIRED');
    failed(await write(model, 'unused'), 'APPROVAL_REQUIRED');
    assert.deepEqual([planOf(unused).approved_by, planOf(used).approved_by, fs.existsSync(gate.file('unused'))], [undefined, 'leaver', false]);
    for (const plan_id of [others, await approve(boss, unused)]) succeeded(await call(model, 'plan_apply', { plan_id }));
  });

  for (const [name, ending, end] of [
    ['ci', 'revoked', () => revoke('ci')],
    ['deploy', 'expired', () => gate.sql("UPDATE tokens SET expires = 1 WHERE name = 'deploy'")],
  ]) await t.test(`a token gets nothing of one of the same name that is ${ending}`, async () => {
    const old = gate.token(name, 'operator', '--hosts', 'local');
    const mark = { host: 'local', path: gate.file(`${name}-mark`), idempotency_key: 'once' };
    const ran = succeeded(await call(old, 'probe_mark', mark)).plan_id, approved = await approve(boss, await ask(old, name));
    const { job_id } = succeeded(await call(old, 'probe_job', { host: 'local', path: gate.file(`${name}-job`), seconds: 600, wait_seconds: 0 }));
    await until('the job has begun', () => gate.call('job_get', { job_id }).progress);
    end();
    const heir = gate.token(name, 'operator', '--hosts', 'local');
    failed(await call(heir, 'job_cancel', { job_id }), 'NOT_FOUND');
    succeeded(gate.call('job_cancel', { job_id }));

    assert.deepEqual((await gate.api(heir, 'records')).records.map((one) => one.tool), ['job_cancel']);
    assert.deepEqual((await call(heir, 'audit_search', { principal: name })).records.map((one) => one.tool), ['job_cancel']);
    assert.deepEqual([(await gate.api(heir, 'plans')).plans, (await gate.api(heir, 'jobs')).jobs, (await call(heir, 'job_list')).jobs], [[], [], []]);
    failed(await call(heir, 'job_get', { job_id }), 'NOT_FOUND');
    for (const tool of ['plan_get', 'plan_apply', 'plan_undo']) for (const plan_id of [ran, approved]) failed(await call(heir, tool, { plan_id }), 'NOT_FOUND');
    const own = await ask(heir, name);
    assert.notEqual(own, approved);
    assert.deepEqual((await gate.api(heir, 'plans')).plans.map((plan) => plan.plan_id), [own]);
    fs.rmSync(mark.path);
    const first = succeeded(await call(heir, 'probe_mark', mark));
    assert.deepEqual([first.replayed, (await call(heir, 'probe_mark', mark)).plan_id], [undefined, first.plan_id]);
  });

  await t.test('stops a call that was under way from leaving a plan', async () => {
    const token = gate.token('slow'), body = JSON.stringify({ tool: 'file_write', arguments: { host: 'local', path: gate.file('late'), content: 'x' } });
    const request = http.request(`${gate.url}/api/call`,
      { method: 'POST', headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json', Expect: '100-continue' } });
    await once(request, 'continue');
    revoke('slow');
    const [response] = await once(request.end(body), 'response');
    failed(await json(response), 'PERMISSION_DENIED', 'credential');
    assert.equal(gate.sql("SELECT count(*) FROM plans WHERE principal = 'slow'"), '0');
    succeeded(gate.json(['log', '--verify']));
  });
});
