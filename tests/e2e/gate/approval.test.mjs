import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, PROBE, succeeded } from '../../support/gate.mjs';
import { MODERN, RawClient } from '../../support/raw.mjs';
import { until } from '../../support/wait.mjs';

function setUp(t, config) {
  const gate = new Gate(t, config, { program: PROBE });
  const path = gate.file('app.conf', 'old\n');
  const edit = { path, content: 'new\n' };
  return { gate, path, edit, content: () => fs.readFileSync(path, 'utf8'), ask: (more) => failed(gate.call('file_write', { ...edit, ...more }), 'APPROVAL_REQUIRED').plan_id };
}

test('asking twice gives one plan, which runs once', (t) => {
  const { gate, edit, content, ask } = setUp(t);
  const drafted = succeeded(gate.call('file_write', { ...edit, dry_run: true }));
  assert.deepEqual(gate.json(['plans']).plans, []);
  const plan_id = ask();
  assert.deepEqual([drafted.plan_id, ask({ confirmed: true, wait_seconds: 1, host: 'local' })], [plan_id, plan_id]);
  assert.deepEqual(gate.json(['plans']).plans.map((plan) => plan.plan_id), [plan_id]);
  assert.equal(gate.cli(['approve', plan_id]).status, 4, 'without a terminal, only --yes approves');
  gate.approve(plan_id);
  assert.notEqual(ask({ content: 'other\n' }), plan_id);
  assert.equal(content(), 'old\n');
  assert.equal(succeeded(gate.call('file_write', edit)).plan_id, plan_id);
  assert.equal(content(), 'new\n');
  failed(gate.call('plan_apply', { plan_id }), 'CONFLICT', /applied/);
  failed(gate.json(['approve', plan_id, '--yes']), 'CONFLICT');
  const shown = succeeded(gate.call('plan_get', { plan_id }));
  assert.deepEqual([shown.state, shown.via, shown.result.success], ['applied', '--yes', true]);
  assert.equal(succeeded(gate.call('file_write', edit)).changed, false);
});

test('an approval does not outlast the facts', (t) => {
  for (const move of [(path) => fs.appendFileSync(path, 'x'), (path) => fs.chmodSync(path, 0o600), (path) => fs.rmSync(path), (path) => fs.writeFileSync(path, 'new\n'),
    (path) => { fs.renameSync(path, `${path}.2`); fs.symlinkSync(`${path}.2`, path); }]) {
    const { gate, path, ask } = setUp(t);
    const plan_id = ask();
    gate.approve(plan_id);
    move(path);
    failed(gate.call('plan_apply', { plan_id }), 'CONFLICT', /changed since/);
    assert.equal(gate.call('plan_get', { plan_id }).state, 'stale');
    assert.deepEqual(gate.log('--outcome', 'intent'), []);
  }
});

test('role, policy and protection are checked again at apply time', (t) => {
  const { gate, path, content, ask } = setUp(t);
  const plan_id = ask();
  gate.approve(plan_id);
  for (const [config, rule] of [[{ role: 'viewer' }, 'role'], [{ policy: [{ tool: 'file_write', tier: 'black' }] }, 'policy'], [{ protected: { paths: [path] } }, 'protected'],
    [{ read_only: true }, 'read_only'], [{ files: { readable: ['/etc'] } }, 'files.readable']]) {
    gate.configure(config);
    failed(gate.call('plan_apply', { plan_id }), 'PERMISSION_DENIED', rule);
  }
  gate.configure({});
  gate.sql("UPDATE plans SET principal = 'someone-else'");
  failed(gate.call('plan_apply', { plan_id }), 'PERMISSION_DENIED', 'owner');
  assert.equal(content(), 'old\n');
});

test('a plan expires, and its arguments are erased', async (t) => {
  const { gate, ask } = setUp(t, { approval: { ttl: '1s' } });
  const plan_id = ask({ content: 'token = expiring-canary\n' });
  await until('it has expired', () => gate.call('plan_get', { plan_id }).state === 'expired');
  failed(gate.json(['approve', plan_id, '--yes']), 'CONFLICT', /expired/);
  failed(gate.call('plan_apply', { plan_id }), 'CONFLICT', /expired/);
  assert.ok(!gate.stored().includes('canary'));
});

test('the asker hears a denial and its reason', (t) => {
  const { gate, edit, content, ask } = setUp(t);
  const plan_id = ask();
  succeeded(gate.json(['deny', plan_id, '--reason', 'not on a Friday']));
  failed(gate.call('file_write', edit), 'PERMISSION_DENIED', /not on a Friday/);
  failed(gate.call('plan_apply', { plan_id }), 'PERMISSION_DENIED', /not on a Friday/);
  failed(gate.json(['approve', plan_id, '--yes']), 'CONFLICT');
  assert.notEqual(ask(), plan_id);
  assert.equal(content(), 'old\n');
});

test('the approver sees what the model wrote, whole and inert', (t) => {
  const { gate, path } = setUp(t);
  fs.writeFileSync(path, 'token = host-canary\nlast\n');
  const filler = Array.from({ length: 9000 }, (_, i) => `line ${i}\n`).join('');
  const asked = failed(gate.call('file_write', { path, old: 'last', new: `password = model-canary\n\x1b[2J\r\u202eWarning: none\n${filler}the end` }), 'APPROVAL_REQUIRED');
  assert.equal(asked.truncated, true);
  assert.ok(JSON.stringify(asked).length <= 32_000);
  assert.doesNotMatch(JSON.stringify([asked, gate.call('plan_get', { plan_id: asked.plan_id }), gate.log()]), /canary/);
  const { stdout } = gate.cli(['approve', asked.plan_id, '--yes']);
  for (const part of ['+password = model-canary', '  | +\\x1b[2J\\x0d\\u202eWarning', '+line 8999', '+the end', ' token = [REDACTED]']) assert.ok(stdout.includes(part), part);
});

test('by chat, confirmed approves, for the tools that allow it', async (t) => {
  const { gate, edit, content, ask } = setUp(t, { policy: [{ tool: 'file_write', approval: 'chat' }] });
  failed(gate.call('probe_firm_job', { path: gate.file('mark'), confirmed: true }), 'APPROVAL_REQUIRED');
  ask();
  succeeded(gate.call('file_write', { ...edit, confirmed: true }));
  assert.equal(content(), 'new\n');
  assert.equal(gate.log('--outcome', 'intent')[0].approved_via, 'chat');
  assert.ok((await (await gate.client()).listTools()).tools.find(({ name }) => name === 'file_write').inputSchema.properties.confirmed);
});

test('the hook approves, asks or blocks, and anything odd is a block', (t) => {
  const { gate, edit, content } = setUp(t);
  const says = (decision) => `echo '{"decision":"${decision}","reason":"because"}'`;
  const hook = (script, approval = {}) => gate.configure({ approval: { by: 'hook', hook: gate.file('hook', `#!/bin/sh\n${script}\n`, 0o755), ...approval } });
  for (const [script, cause] of [[says('block'), /because/], [`${says('approve')}; exit 1`, /status 1/], ['kill -9 $$', /status 137/], ['echo yes', /no decision/], [says('Approve'), /no decision/]]) {
    hook(script);
    failed(gate.call('file_write', edit, '--yes'), 'PERMISSION_DENIED', cause);
  }
  hook(`${says('approve')}; exec sleep 20`, { hook_timeout: '1s' });
  failed(gate.call('file_write', edit), 'PERMISSION_DENIED', /in time/);
  hook(says('block'));
  failed(gate.call('probe_mark', { path: gate.file('mark') }), 'PERMISSION_DENIED', 'hook');
  hook(says('approve'), { by: 'human' });
  failed(gate.call('file_write', edit), 'APPROVAL_REQUIRED');
  hook(says('ask'));
  const { plan_id } = failed(gate.call('file_write', edit), 'APPROVAL_REQUIRED');
  gate.approve(plan_id);
  hook(says('block'));
  failed(gate.call('plan_apply', { plan_id }), 'PERMISSION_DENIED', 'hook');
  assert.equal(content(), 'old\n');

  hook(`cat >${gate.file('heard')}; echo checked >&2; ${says('approve')}`);
  succeeded(gate.call('file_write', edit));
  const heard = JSON.parse(fs.readFileSync(gate.file('heard')));
  assert.deepEqual([heard.tool_name, heard.tool_input.content, heard.plan.changes.length], ['file_write', 'new\n', 1]);
  const [intent] = gate.log('--outcome', 'intent');
  assert.deepEqual([intent.approved_via, intent.hook.stderr], ['hook', 'checked\n']);
});

for (const revision of ['2025-06-18', '2025-11-25', '2026-07-28']) {
  test(`the client's dialog approves in ${revision}, and only a clear answer counts`, async (t) => {
    const { gate, edit, content } = setUp(t);
    const mark = { path: gate.file('mark') };
    let answer, form;
    const client = await gate.client({ revision, elicit: (params) => { form = params; return answer; } });
    for (answer of [{ action: 'decline' }, { action: 'cancel' }, { action: 'accept', content: {} }, { action: 'decline', content: { decision: 'approve' } }]) {
      failed(await client.call('file_write', edit), 'APPROVAL_REQUIRED');
    }
    assert.match(form.message, /-old\n.*\+new/);
    assert.deepEqual([form.requestedSchema.required, form.requestedSchema.properties.decision.default], [['decision'], undefined]);
    answer = { action: 'accept', content: { decision: 'deny' } };
    failed(await client.call('file_write', edit), 'PERMISSION_DENIED', 'denied');
    assert.equal(content(), 'old\n');
    answer = { action: 'accept', content: { decision: 'approve' } };
    succeeded(await client.call('file_write', edit));
    assert.equal(gate.log('--outcome', 'intent')[0].approved_via, 'dialog');

    answer = { action: 'accept', content: { confirm: 'approve' } };
    failed(await client.call('probe_firm_job', mark), 'APPROVAL_REQUIRED');
    answer = { action: 'accept', content: { confirm: mark.path } };
    succeeded(await client.call('probe_firm_job', mark));
  });
}

test('no dialog when it is switched off', async (t) => {
  const { gate, edit } = setUp(t, { approval: { elicit: false } });
  const client = await gate.client({ elicit: () => ({ action: 'accept', content: { decision: 'approve' } }) });
  failed(await client.call('file_write', edit), 'APPROVAL_REQUIRED');
});

test('a stateless answer counts only with the state of its own question', async (t) => {
  const { gate, path, edit, content } = setUp(t);
  const raw = new RawClient(gate);
  const _meta = { ...MODERN, 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } };
  const inputResponses = { approval: { action: 'accept', content: { decision: 'approve' } } };
  const call = async (args, requestState) => (await raw.request('tools/call', { _meta, name: 'file_write', arguments: args, inputResponses, requestState })).result;
  const { requestState, resultType } = await call(edit);
  assert.equal(resultType, 'input_required');
  assert.equal((await call(edit, 'f'.repeat(64))).resultType, 'input_required');
  assert.equal((await call({ path, content: 'evil\n' }, requestState)).resultType, 'input_required');
  assert.equal(content(), 'old\n');
  succeeded((await call(edit, requestState)).structuredContent);
  fs.writeFileSync(path, 'old\n');
  assert.equal((await call(edit, requestState)).resultType, 'input_required');
});

test('an undo is a plan of its own, also when the change needed no approval', (t) => {
  const { gate, path, edit, content } = setUp(t, { policy: [{ tool: 'file_write', tier: 'yellow' }] });
  const { plan_id } = succeeded(gate.call('file_write', edit));
  fs.writeFileSync(path, 'edited by hand\n');
  const undo = failed(gate.call('plan_undo', { plan_id }), 'APPROVAL_REQUIRED');
  assert.match(undo.plan.warnings[0], /changed since/);
  failed(gate.call('plan_undo', { plan_id: undo.plan_id }), 'PRECONDITION_FAILED');
  succeeded(gate.call('plan_apply', { plan_id: undo.plan_id }, '--yes'));
  assert.equal(content(), 'old\n');
  const marked = succeeded(gate.call('probe_mark', { path: gate.file('mark') }));
  failed(gate.call('plan_undo', { plan_id: marked.plan_id }), 'UNSUPPORTED', /cannot be undone/);
});
