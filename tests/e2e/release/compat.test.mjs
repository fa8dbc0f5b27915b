// This build against what each release left in tests/compat/releases.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { breaks, currentInterface, listedBreaks } from '../../compat/interface.mjs';
import { FILES, read, RELEASES, SCHEMA, STATES, worldGate, worldMissing } from '../../compat/world.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { newStore } from '../../support/postgres.mjs';
import { freePort } from '../../support/wait.mjs';

const releases = fs.readdirSync(RELEASES);
const kept = (release, name) => fs.readFileSync(path.join(RELEASES, release, name), 'utf8');
const WORDING = ['message', 'hint', 'suggested_actions'];

/** `now`, without the fields that were added since `then`, and with the wording of then. */
function asOf(then, now, key) {
  if (WORDING.includes(key) && now !== undefined) return then;
  if (Array.isArray(now)) return now.map((item, at) => asOf(then?.[at], item));
  if (!then || !now || typeof then !== 'object') return now;
  return Object.fromEntries(Object.keys(then).map((name) => [name, asOf(then[name], now[name], name)]));
}

async function restore(t, release, store, edits = '') {
  const state = JSON.parse(kept(release, `${STATES[store]}.json`)), sql = kept(release, `${STATES[store]}.sql`);
  const postgres = store === 'PostgreSQL' ? newStore() : null;
  const gate = worldGate(t, { cloud: { ssh: { port: await freePort(), ssh_config: '/dev/null' } } }, { postgres });
  for (const [name, { mode, base64 }] of Object.entries(state.files)) {
    fs.mkdirSync(path.dirname(path.join(gate.home, name)), { recursive: true, mode: 0o700 });
    fs.writeFileSync(path.join(gate.home, name), Buffer.from(base64, 'base64'), { mode });
  }
  if (postgres) gate.sql(sql.replaceAll(SCHEMA, postgres.schema));
  else execFileSync('sqlite3', ['-bail', path.join(gate.state, 'opsgate.db')], { input: sql });
  // Undo data lives for days and an open plan for one boot, and the snapshot for longer.
  const boot = fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(), soon = Date.now() + 3_600_000;
  gate.sql(`UPDATE plan_secrets SET expires = ${soon} WHERE expires < ${soon}; UPDATE plans SET boot = '${boot}' WHERE boot IS NOT NULL; ${edits}`);
  return { gate, ...state };
}

test('all that a release offered is still offered, but for exactly the breaks that the changelog lists', async (t) => {
  const now = await currentInterface(t), changelog = fs.readFileSync(new URL('../../../CHANGELOG.md', import.meta.url), 'utf8');
  assert.ok(releases.length);
  const found = releases.flatMap((release) => breaks(JSON.parse(kept(release, 'interface.json')), now));
  assert.deepEqual(new Set(found), new Set(listedBreaks(changelog)));
});

test('a break counts as listed only in an entry with an upgrade step', () => {
  const entry = (text) => `## 0.2.0\n\n- **One.** ${text}\n  <!-- break: tool / x is gone -->\n- **Two.** To upgrade, wait.\n`;
  assert.deepEqual(listedBreaks(entry('To upgrade, call y.')), ['tool / x is gone']);
  assert.deepEqual(listedBreaks(entry('It is gone.')), []);
});

test('each kind of break is found, and no addition is one', () => {
  const released = JSON.parse(kept('0.1.0', 'interface.json'));
  const after = (name, facts) => breaks(released, { ...released, [name]: facts && { ...released[name], ...facts } });
  for (const name of ['tool / file_read', 'tool / file_read / path', 'command / approve', 'command / connect / write', 'config / approval / ttl',
    'route / /healthz', 'api / deny / reason', 'code / CONFLICT']) {
    const now = Object.fromEntries(Object.entries(released).filter(([other]) => !`${other} / `.startsWith(`${name} / `)));
    assert.deepEqual(breaks(released, now), [`${name} is gone`]);
  }
  for (const [name, facts] of [
    ['tool / file_read / path', { type: 'integer' }], ['tool / file_read / host', { required: true }], ['tool / file_read / why', { required: true }],
    ['tool / file_read / path', { choices: ['/a'] }], ['config / role', { choices: ['admin'] }], ['config / hosts / port', { maximum: 1024 }],
    ['config / hosts / port', { minimum: 22 }], ['config / protected / hosts', { list: undefined }], ['code / CONFLICT', { exit: 2 }],
    ['command / execute ssh / command', { aliases: [] }], ['command / execute ssh / timeout', { default: '5' }],
    ['command / execute ssh', { operands: ['host', 'command'] }], ['route / /metrics', { methods: ['GET'] }], ['route / /healthz', { credential: 'token' }],
  ]) assert.equal(after(name, facts).length, 1, `${name} ${JSON.stringify(facts)}`);
  for (const [name, facts] of [
    ['tool / file_read / why', { type: 'string' }], ['tool / file_read / path', { required: undefined }], ['config / hosts / port', { maximum: undefined }],
    ['config / role', { choices: ['viewer', 'auditor', 'operator', 'admin'] }], ['command / execute ssh', { operands: ['command', 'host'] }],
  ]) assert.deepEqual(after(name, facts), []);
  assert.deepEqual(breaks(released, { ...released, 'tool / new': {}, 'tool / new / path': { required: true } }), []);
});

for (const release of releases) for (const store of Object.keys(STATES)) {
  test(`the state of ${release} in ${store} reads as it did, and its plans, undo data, tokens and backup work`, { skip: worldMissing() }, async (t) => {
    const { gate, plans, tokens, reads } = await restore(t, release, store);
    for (const { args, printed } of reads) assert.deepEqual(asOf(printed, read(gate, args)), printed, args.join(' '));

    const content = (name) => fs.readFileSync(gate.file(name), 'utf8'), client = await gate.client();
    const apply = (name) => client.call('plan_apply', { plan_id: plans[name] });
    failed(await apply('pending'), 'APPROVAL_REQUIRED');
    failed(await apply('denied'), 'PERMISSION_DENIED');
    failed(await apply('applied'), 'CONFLICT');
    const repeat = { host: 'local', path: `${FILES}/applied`, content: 'after\n', idempotency_key: 'applied' };
    assert.equal(succeeded(await client.call('file_write', repeat)).plan_id, plans.applied);

    await gate.start();
    assert.equal((await gate.request('/api/status', { token: tokens.revoked, body: {} })).status, 401);
    failed(await gate.api(tokens.model, 'approve', { plan_id: plans.pending }), 'PERMISSION_DENIED');
    succeeded(await gate.api(tokens.approver, 'approve', { plan_id: plans.pending }));
    for (const name of ['pending', 'approved']) succeeded(await apply(name));
    succeeded(gate.call('plan_undo', { plan_id: plans.applied }, '--yes'));
    assert.deepEqual(['pending', 'approved', 'denied', 'applied'].map(content), ['after\n', 'after\n', 'before\n', 'before\n']);

    // Nothing listens at the server's port, so this answer means that the backup has passed its checks.
    const [{ backupId }] = reads.at(-1).printed[0].backups;
    failed(await client.call('server_backup', { action: 'backup-restore', backupId, dry_run: true }), 'UNAVAILABLE');
    succeeded(gate.json(['log', '--verify']));
  });
}

test('a state that has lost something is noticed', { skip: worldMissing() }, async (t) => {
  const { gate, reads } = await restore(t, '0.1.0', 'SQLite', "UPDATE audit SET tool = 'other' WHERE seq = 2; DELETE FROM jobs; UPDATE tokens SET role = 'viewer';");
  for (const { args, printed } of reads.filter((one) => ['log --verify', 'job list', 'token list'].includes(one.args.join(' ')))) {
    assert.notDeepEqual(asOf(printed, read(gate, args)), printed, args.join(' '));
  }
});

for (const store of Object.keys(STATES)) {
  test(`tokens that were revoked under 0.1.0 leave no plan and no approval in ${store}`, { skip: worldMissing() }, async (t) => {
    const asToken = (name, state) => `UPDATE plans SET principal = '${name}', source = 'llm', created = (SELECT created FROM tokens WHERE name = '${name}') WHERE state = '${state}';`;
    const { gate, plans, tokens } = await restore(t, '0.1.0', store, `${asToken('old', 'pending')} ${asToken('model', 'applied')}
      UPDATE plans SET decided_by = 'on-call' WHERE state = 'approved';
      UPDATE tokens SET revoked = ${Date.now()} WHERE name = 'on-call';`);
    assert.deepEqual(['pending', 'approved'].map((name) => gate.call('plan_get', { plan_id: plans[name] }).state), ['stale', 'pending']);
    const look = (token) => gate.api(token, 'call', { tool: 'plan_get', arguments: { plan_id: plans.applied } });
    await gate.start();
    succeeded(await look(tokens.model));
    succeeded(gate.json(['token', 'revoke', 'model']));
    failed(await look(gate.token('model', 'viewer')), 'NOT_FOUND');
  });
}
