// Canary secrets go in everywhere, every tool is called, and none may come out.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { namespaceMissing } from '../../fakes/machine.mjs';
import { xiraidMissing } from '../../fakes/xiraid.mjs';
import { Canaries } from '../../secrets/canaries.mjs';
import { lookBack, TOURS, verbs } from '../../secrets/tour.mjs';
import { startWorld } from '../../secrets/world.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { newStore, PORT, SERVER } from '../../support/postgres.mjs';
import { SYSTEM_ANSIBLE } from '../../support/roles.mjs';
import { sshdMissing } from '../../support/sshd.mjs';
import { freePort, until } from '../../support/wait.mjs';

const skip = namespaceMissing() || sshdMissing() || xiraidMissing() || SYSTEM_ANSIBLE.skip;

async function consoleReplies({ gate, tokens }) {
  const replies = [];
  for (const operation of ['status', 'tools', 'verify', 'jobs', 'fleet']) replies.push(succeeded(await gate.api(tokens.approver, operation)));
  for (const operation of ['plans', 'records']) replies.push(succeeded(await gate.api(tokens.approver, operation, { limit: 500 })));
  for (const token of [tokens.refusedJwt, `${tokens.model}0`]) replies.push(await gate.request('/api/status', { token, body: {} }));
  return JSON.stringify(replies);
}

async function printed(gate, ...commands) {
  const streams = commands.map((args) => gate.spawn(args)).flatMap(({ stdout, stderr }) => [stdout.toArray(), stderr.toArray()]);
  return (await Promise.all(streams)).flat().join('');
}

/** The state folder but for the database, and the database but for the two tables that the docs name. */
function readableState(gate) {
  const tables = gate.rows("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN ('plan_secrets', 'role_runs')");
  const files = fs.readdirSync(gate.state, { recursive: true }).map((name) => path.join(gate.state, name)).filter((file) => fs.statSync(file).isFile());
  const text = (list) => list.map((file) => fs.readFileSync(file, 'latin1')).join('\n');
  return { whole: text(files), readable: text(files.filter((file) => !file.includes('opsgate.db'))) + gate.sql(`.dump ${tables.map(({ name }) => name).join(' ')}`) };
}

test('canaries', { skip }, async (t) => {
  const canaries = new Canaries(), world = await startWorld(t, canaries), { gate, tokens } = world;
  const kept = { heard: [], reviews: [], surprises: [] };
  const clients = await Promise.all([gate.mcp(tokens.model), gate.mcp(tokens.jwt)]);
  await Promise.all(TOURS.map(async (tours, at) => {
    for (const tour of tours) await tour(verbs(clients[at % 2], world, kept), world, canaries);
  }));
  await lookBack(verbs(clients[0], world, kept));
  await until('the webhooks have heard of an alert', () => world.notices.some((notice) => notice.includes('alert')) && /webhook/i.test(gate.said));
  const results = JSON.stringify(kept.heard), record = gate.log('--limit', '10000'), state = readableState(gate);

  await t.test('every tool and action was called, and got as far as it should', async () => {
    const schemas = new Map((await clients[0].listTools()).tools.map(({ name, inputSchema }) => [name, inputSchema]));
    const wanted = gate.json(['tools']).tools.flatMap(({ name }) => schemas.get(name)?.properties?.action?.enum?.map((action) => `${name} ${action}`) ?? name);
    const called = new Set(record.flatMap(({ tool, arguments: args }) => [tool, `${tool} ${args.action}`]));
    assert.deepEqual(kept.surprises, []);
    assert.deepEqual(wanted.filter((name) => !called.has(name)), [], 'add a call to tests/secrets/tour.mjs');
  });

  await t.test('what stands beside the secrets did come out', () => {
    assert.deepEqual(canaries.witnesses.filter((witness) => !results.includes(witness)), []);
  });

  await t.test('the search finds a canary, also encoded', () => {
    for (const encoding of ['utf8', 'hex', 'base64']) assert.equal(canaries.foundIn(Buffer.from(`a ${tokens.model} b`).toString(encoding)).length, 1);
    assert.match(canaries.foundIn(JSON.stringify(kept.reviews), ['given']).join(), /role variable/);
  });

  // Each with a sign that it holds what it should.
  const places = {
    'results and plans': [results, /\[REDACTED\]/],
    'the record': [JSON.stringify(record), /run_system_role/],
    'the readable state': [state.readable, /INSERT INTO plans/],
    'argument lists': [world.programs(), /ansible-playbook[^]*"journalctl"/],
    'standard error': [gate.said, /webhook/i],
    "the console's API": [await consoleReplies(world), /witness-task-status/],
    '/metrics': [(await gate.request('/metrics', { token: tokens.model })).text, /opsgate_calls_total/],
    'syslog': [world.syslog(), /run_system_role/],
    'notifications': [world.notices.join(), /alert/],
    'doctor and the lists of the command line': [await printed(gate, ['doctor'], ['plans'], ['token', 'list']), /person/],
    'what the approver sees, but for what the model wrote': [JSON.stringify(kept.reviews), /port = 2/, ['credential', 'found']],
    "any byte of the state, for opsgate's own credentials": [state.whole, /run_system_role/, ['credential']],
  };
  for (const [place, [content, sign, kinds]] of Object.entries(places)) {
    await t.test(`none is in ${place}`, () => {
      assert.deepEqual(canaries.foundIn(content, kinds), []);
      assert.ok(sign.test(content), `no ${sign} there`);
    });
  }
});

test("PostgreSQL's password stays out, whether it works or not", { skip: !SERVER && 'no PostgreSQL runs' }, async (t) => {
  const canaries = new Canaries(), gate = new Gate(t, null, { postgres: newStore() });
  const right = canaries.plant('credential', 'password', fs.readFileSync(`${SERVER}/password`, 'utf8').trim()), wrong = canaries.plant('credential', 'wrong password');
  const said = [], password_file = gate.file('a');
  const attempt = (postgres, password) => {
    gate.file('a', password, 0o600);
    gate.configure({ store: { postgres } });
    for (const args of [['doctor'], ['file', 'read', password_file], ['log']]) said.push(gate.cli(args).output.join());
  };
  const settings = { ...gate.postgres, host: '127.0.0.1', password_file };
  attempt(`postgresql://opsgate:${wrong}@127.0.0.1:${PORT}/opsgate`, wrong);
  attempt({ ...settings, password: wrong }, wrong);
  attempt({ ...settings, port: await freePort() }, right);
  attempt(settings, wrong);
  attempt(settings, right);
  failed(gate.call('file_read', { path: password_file }), 'PERMISSION_DENIED');
  assert.match(said.join(), /authentication failed/);
  assert.deepEqual(canaries.foundIn(`${said}${gate.stored()}`), []);
});
