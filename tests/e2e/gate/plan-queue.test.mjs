// A queue of plans that is longer than one page.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, succeeded } from '../../support/gate.mjs';
import { copyPlan } from '../../support/plans.mjs';
import { SharedGate } from '../../support/shared.mjs';

test('a long queue', async (t) => {
  const gate = new SharedGate(t), root = gate.file('box');
  gate.configure({ hosts: { box: { root } } });
  const model = (await gate.start()).token('model', 'operator', '--hosts', 'local');
  const write = (name) => ({ host: 'local', path: gate.file(name), content: 'x' });
  const own = failed(await gate.api(model, 'call', { tool: 'file_write', arguments: write('own') }), 'APPROVAL_REQUIRED').plan_id;
  copyPlan(gate, own, 1202);
  const elsewhere = failed(gate.call('file_write', write('elsewhere')), 'APPROVAL_REQUIRED').plan_id;
  gate.sql(`UPDATE plans SET host = 'box', hosts = 'box' WHERE id = '${elsewhere}'`);
  copyPlan(gate, elsewhere, 3796);
  succeeded(gate.call('file_write', { ...write('draft'), dry_run: true }));

  await t.test('is counted whole, and its pages hold each plan once', () => {
    const ids = [];
    for (let offset = 0; offset !== undefined;) {
      const page = succeeded(gate.json(['plans', '--offset', `${offset}`]));
      assert.deepEqual([page.message.split('.')[0], page.total], ['5000 waiting', 5000]);
      ids.push(...page.plans.map((plan) => plan.plan_id));
      offset = page.next_offset;
    }
    assert.deepEqual([ids.length, new Set(ids).size], [5000, 5000]);
    const all = gate.json(['plans', '--all', '--limit', '7']);
    assert.deepEqual([all.total, all.plans.length, all.plans[0].state, all.next_offset], [5001, 7, 'draft', 7]);
    assert.match(gate.cli(['plans', '--limit', '2']).stdout, /5000 waiting[^]*--offset 2\b/);
    failed(gate.json(['plans', '--offset', '-1']), 'INVALID_ARGUMENT');
  });

  await t.test('is counted for each token as far as it may see, also behind newer plans of others', async () => {
    for (const [token, total] of [[model, 1203], [gate.token('near', 'admin', '--approver', '--hosts', 'local'), 1203], [gate.token('watcher', 'viewer'), 0]]) {
      const last = await gate.api(token, 'plans', { state: 'pending', offset: 1000 });
      assert.deepEqual([last.total, last.plans.length, last.next_offset], [total, Math.max(total - 1000, 0), undefined]);
      assert.equal((await gate.api(token, 'status')).pending_plans, total);
    }
  });
});
