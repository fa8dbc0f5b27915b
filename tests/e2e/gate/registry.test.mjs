// Walks every tool there is, so that a new one is covered the day it is added.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, OPSGATE, PROBE, ROOT } from '../../support/gate.mjs';

const ROLES = ['viewer', 'operator', 'admin'];
const NAMED_BY = { path: 'paths', service: 'services', unit: 'services' };

/** Each tool, with its example aimed at a host that is an empty folder: there, nothing can be changed by mistake. */
async function walk(t, program, config = {}) {
  const gate = new Gate(t, null, { program });
  const toolsets = gate.cli(['reference']).stdout.trim().split('\n');
  const examples = new Map(toolsets.flatMap((name) => [...gate.cli(['reference', name]).stdout.matchAll(/^## (\w+)\n[^]*?Example: `(.*)`$/gm)])
    .map(([, name, example]) => [name, JSON.parse(example)]));
  const base = { toolsets: toolsets.filter((name) => name !== 'gate'), hosts: { box: { root: gate.files, groups: ['boxes'] } } };
  gate.configure(base);
  const { tools } = gate.json(['tools']);
  const schemas = new Map((await (await gate.client()).listTools()).tools.map(({ name, inputSchema }) => [name, inputSchema]));
  for (const tool of tools) {
    tool.takesHost = 'host' in (schemas.get(tool.name)?.properties ?? examples.get(tool.name));
    tool.args = { ...examples.get(tool.name), ...(tool.takesHost && { host: 'box' }) };
  }
  const reconfigure = (more) => {
    gate.configure({ ...base, ...more });
    return gate.client();
  };
  return { gate, tools, schemas, reconfigure, client: await reconfigure(config) };
}

const listed = async (client) => (await client.listTools()).tools.map(({ name }) => name);

for (const [label, program] of [['opsgate', OPSGATE], ['the probe', PROBE]]) {
  test(`${label}: every tool is well formed, and its example passes its own checks`, async (t) => {
    const { tools, schemas, client } = await walk(t, program, { policy: [{ tool: '*', tier: 'black' }] });
    assert.equal(new Set(tools.map(({ name }) => name)).size, tools.length);
    for (const { name, tier, summary, args } of tools) {
      assert.match(name, /^[a-z][a-z0-9_]{0,39}$/);
      assert.match(tier, /^(green|yellow|red|black)$/);
      assert.match(summary, /\.$/, name);
      for (const [key, property] of Object.entries(schemas.get(name)?.properties ?? {})) assert.ok(property.description && property.type, `${name}.${key}`);
      if (schemas.has(name) && tier !== 'green') assert.ok(schemas.get(name).properties.dry_run, name);
      failed(await client.call(name, args), 'PERMISSION_DENIED', tier === 'black' ? 'black' : 'policy');
      failed(await client.call(name, { ...args, no_such_argument: 1 }), 'INVALID_ARGUMENT', /no_such_argument/);
    }
    assert.deepEqual(await listed(client), []);
  });

  test(`${label}: a role below the tool's is refused and is not offered it`, async (t) => {
    const { tools, reconfigure } = await walk(t, program);
    for (const role of ['viewer', 'operator']) {
      const client = await reconfigure({ role });
      const above = tools.filter((tool) => ROLES.indexOf(tool.role) > ROLES.indexOf(role));
      for (const { name, args } of above) failed(await client.call(name, args), 'PERMISSION_DENIED', 'role');
      assert.deepEqual(await listed(client), tools.filter((tool) => !above.includes(tool) && tool.tier !== 'black').map(({ name }) => name));
    }
  });

  test(`${label}: read_only offers no change that it would not refuse`, async (t) => {
    const { gate, tools, schemas, client } = await walk(t, program, { read_only: true, commands: { unlisted: 'ask' } });
    const offered = await listed(client);
    const refused = tools.filter(({ name, tier }) => !offered.includes(name) && tier !== 'black');
    assert.ok(refused.some(({ name }) => name === 'plan_apply'));
    for (const { name, args } of refused) failed(await client.call(name, args), 'PERMISSION_DENIED', 'read_only');
    for (const { name, tier } of tools) if (tier === 'green') assert.ok(offered.includes(name), name);

    // What is offered though it can change things has reads too. Each of its other uses must be refused.
    const mixed = tools.filter(({ name, tier }) => offered.includes(name) && tier !== 'green');
    assert.ok(mixed.some(({ name }) => name === 'execute_ssh'));
    for (const { name, args } of mixed) {
      const actions = schemas.get(name).properties.action?.enum ?? [];
      const verdicts = actions.map((action) => gate.explain(name, { ...args, action }));
      assert.ok(!actions.length || verdicts.some(({ rule }) => rule === 'read_only'), name);
      for (const { decision, tier } of verdicts) assert.ok(decision !== 'ask' && (decision !== 'allow' || tier === 'green'), name);
    }
    const mark = `${gate.files}/mark`;
    failed(await client.call('execute_ssh', { host: 'local', command: `touch ${mark}` }), 'PERMISSION_DENIED', 'read_only');
    assert.equal(fs.existsSync(mark), false);
  });

  test(`${label}: a protected host or name refuses every change, and with reads: deny every read`, async (t) => {
    const { tools, reconfigure, schemas } = await walk(t, program);
    const onHosts = tools.filter(({ takesHost, tier }) => takesHost && tier !== 'black');
    let client = await reconfigure({ read_only: true });
    const mayOnlyRead = await listed(client);
    const changes = onHosts.filter(({ name }) => !mayOnlyRead.includes(name));
    assert.ok(changes.length >= 3);

    client = await reconfigure({ protected: { hosts: ['boxes'] } });
    for (const { name, args } of changes) failed(await client.call(name, args), 'PERMISSION_DENIED', 'protected');

    const names = (kind) => changes.flatMap(({ args }) => Object.keys(args).filter((key) => NAMED_BY[key] === kind).map((key) => args[key]));
    client = await reconfigure({ protected: { paths: names('paths'), services: names('services') } });
    for (const { name, args } of changes.filter((tool) => Object.keys(tool.args).some((key) => NAMED_BY[key]))) {
      failed(await client.call(name, args), 'PERMISSION_DENIED', 'protected');
    }

    client = await reconfigure({ protected: { hosts: ['box'], reads: 'deny' } });
    const contacts = onHosts.filter(({ name }) => !/all hosts/.test(schemas.get(name).properties.host.description));
    for (const { name, args } of contacts) failed(await client.call(name, args), 'PERMISSION_DENIED', 'protected');
  });
}

test('docs/tools is what the structs say', (t) => {
  const gate = new Gate(t, null);
  for (const toolset of gate.cli(['reference']).stdout.trim().split('\n')) {
    assert.equal(fs.readFileSync(`${ROOT}/docs/tools/${toolset}.md`, 'utf8'), gate.cli(['reference', toolset]).stdout, 'run scripts/reference');
  }
});
