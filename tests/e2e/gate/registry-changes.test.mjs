// Every change in the registry, present and future: it asks, sends nothing unasked, and holds the locks that it lists.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { changesIn } from '../../registry/changes.mjs';
import { startWorld } from '../../registry/world.mjs';
import { standInsMissing } from '../../support/cloud.mjs';
import { failed } from '../../support/gate.mjs';
import { SYSTEM_ANSIBLE } from '../../support/roles.mjs';

/** They hand another call to the gate, or stop a job that it runs. Their own tests have plans and jobs to work on. */
const OF_THE_GATE = ['plan_apply', 'plan_undo', 'job_cancel'];

/** Each tool or action that is not green, with its own tier. */
function registry(gate) {
  const pages = gate.cli(['reference']).stdout.trim().split('\n').map((toolset) => gate.cli(['reference', toolset]).stdout).join('');
  const tools = gate.json(['tools']).tools.filter(({ name }) => !OF_THE_GATE.includes(name));
  return tools.flatMap(({ name: tool, tier }) => {
    const [, tiers] = new RegExp(`^## ${tool}\\n\\n.*\\n\\n(Tier.*)`, 'm').exec(pages);
    const actions = [...tiers.matchAll(/([\w-]+) is (green|yellow|red|black)/g)];
    return actions.length ? actions.map(([, action, own]) => ({ tool, action, tier: own, name: `${tool} ${action}` })) : { tool, tier, name: tool };
  }).filter(({ tier }) => tier !== 'green');
}

/** The database refuses each intent, so nothing runs, and notes the locks that the plan held at that moment. */
const STOP_AT_THE_INTENT = `CREATE TABLE held (plan_id, item);
  CREATE TRIGGER stop BEFORE INSERT ON audit WHEN NEW.outcome = 'intent' BEGIN SELECT RAISE(ABORT, 'stopped at the intent'); END;
  CREATE TRIGGER note BEFORE DELETE ON locks BEGIN INSERT INTO held VALUES (OLD.plan_id, OLD.item); END;`;

const lockOf = ({ kind, name, host }) => (kind === 'host' && host ? '' : `${kind} ${name}`);

test('every change', { skip: standInsMissing() || SYSTEM_ANSIBLE.skip }, async (t) => {
  const world = await startWorld(t), { gate, config, sent } = world;
  const changes = registry(gate), calls = changesIn(world), planned = [];
  // What is red is left as it is. The rest is made red, so that all can be walked alike.
  gate.configure({ ...config, policy: changes.filter(({ tier }) => tier !== 'red').map(({ tool, action }) => ({ tool, action, tier: 'red' })) });
  gate.sql(STOP_AT_THE_INTENT);
  const client = await gate.client(), modes = new Set((await client.listTools()).tools.filter(({ inputSchema }) => inputSchema.properties?.mode?.enum?.includes('apply')).map(({ name }) => name));

  await t.test('has a call here', () => {
    assert.ok(changes.length > 60);
    assert.deepEqual(changes.map(({ name }) => name).sort(), Object.keys(calls).sort(), 'see tests/registry/changes.mjs');
  });

  await t.test('answers APPROVAL_REQUIRED, whatever the caller confirms, and sends nothing', async () => {
    const others = [];
    for (const { tool, action, name } of changes) {
      const answer = await client.call(tool, { action, ...calls[name], ...(modes.has(tool) && { mode: 'apply' }), confirmed: true });
      if (answer.code === 'APPROVAL_REQUIRED') planned.push({ name, ...answer });
      else others.push(`${name}: ${answer.code} ${answer.error ?? answer.message}`);
    }
    assert.deepEqual(others, []);
    for (const { plan_id } of planned) failed(await client.call('plan_apply', { plan_id, confirmed: true }), 'APPROVAL_REQUIRED');
    assert.deepEqual(sent(), []);
  });

  await t.test('once approved, holds the locks that it lists, and sends nothing before its intent is on disk', async () => {
    const others = [];
    for (const { name, plan_id } of planned) {
      gate.approve(plan_id);
      const { error } = await client.call('plan_apply', { plan_id, wait_seconds: 200 });
      if (!/stopped at the intent/.test(error)) others.push(`${name}: ${error}`);
    }
    assert.deepEqual(others, []);
    const held = gate.rows('SELECT * FROM held');
    for (const { name, plan_id } of planned) {
      const { plan } = await client.call('plan_get', { plan_id });
      const listed = new Set(plan.targets.filter(({ affected_only }) => !affected_only).map(lockOf));
      assert.ok(listed.size, `${name} lists no target`);
      assert.deepEqual(new Set(held.filter((lock) => lock.plan_id === plan_id).map(({ item }) => item)), listed, name);
    }
    assert.deepEqual(sent(), []);
  });

  await t.test('would be seen, if it were sent', async () => {
    gate.sql('DROP TRIGGER stop');
    for (const name of ['file_write', 'restart_service', 'stop_vm', 'server_backup snapshot-delete']) {
      await client.call('plan_apply', { plan_id: planned.find((one) => one.name === name).plan_id, wait_seconds: 200 });
    }
    for (const trace of [/etc\/app.conf/, /systemctl .*restart/, /shutdown/, /DELETE/]) assert.match(JSON.stringify(sent()), trace);
  });
});
