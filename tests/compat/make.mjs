// Writes releases/VERSION from the current build. Run by scripts/snapshot.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { startCloud } from '../fakes/cloud/server.mjs';
import { sshSettings } from '../support/cloud.mjs';
import { failed, Gate, succeeded } from '../support/gate.mjs';
import { newStore, PORT, SERVER } from '../support/postgres.mjs';
import { startSshd } from '../support/sshd.mjs';
import { breaks, currentInterface, interfaceText } from './interface.mjs';
import { FILES, machine, read, RELEASES, SCHEMA, STATES, worldGate } from './world.mjs';

function makePlans(gate) {
  const ask = (name) => {
    gate.file(name, 'before\n');
    const args = { host: 'local', path: `${FILES}/${name}`, content: 'after\n', idempotency_key: name };
    return failed(gate.call('file_write', args), 'APPROVAL_REQUIRED').plan_id;
  };
  const plans = Object.fromEntries(['pending', 'approved', 'denied', 'applied'].map((name) => [name, ask(name)]));
  gate.approve(plans.approved);
  succeeded(gate.json(['deny', plans.denied]));
  gate.approve(plans.applied);
  succeeded(gate.call('plan_apply', { plan_id: plans.applied }));
  failed(gate.call('file_read', { host: 'local', path: '/etc/shadow' }), 'PERMISSION_DENIED');
  return plans;
}

function makeTokens(gate) {
  const tokens = { model: gate.token('model', 'operator', '--hosts', 'local'), approver: gate.token('on-call', 'admin', '--approver'), revoked: gate.token('old') };
  succeeded(gate.json(['token', 'revoke', 'old']));
  return tokens;
}

function filesBesideDatabase(gate) {
  return Object.fromEntries([gate.files, gate.state].flatMap((folder) => fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name)))
    .filter((file) => fs.statSync(file).isFile() && fs.statSync(file).size && !file.includes('opsgate.db')).sort()
    .map((file) => [path.relative(gate.home, file), { mode: fs.statSync(file).mode & 0o777, base64: fs.readFileSync(file, 'base64') }]));
}

function dump(gate) {
  if (!gate.postgres) return `${gate.sql('.dump')}\nPRAGMA user_version = ${gate.sql('PRAGMA user_version')};\n`;
  // Statements only, without those that tie it to one version of the server or of psql.
  return execFileSync(`${SERVER}/bin/pg_dump`, ['-h', SERVER, '-p', `${PORT}`, '-U', 'opsgate', '--schema', SCHEMA, '--inserts', '--no-owner'], { encoding: 'utf8' })
    .replace(/^(--.*|SET .*|SELECT pg_catalog.*|\\.*|)\n/gm, '');
}

async function makeState(t, postgres) {
  const { host } = await startSshd(t, machine(t, 'web-1', { 'nginx/nginx.conf': 'events {}\n' }));
  const cloud = await startCloud('hetzner', { t, address: '127.0.0.1' });
  const gate = worldGate(t, { cloud: { ...cloud.config, ssh: sshSettings(host) } }, { env: cloud.env, postgres });
  const apply = async (tool, args) => succeeded(await gate.run(tool, { ...args, wait_seconds: 300 }, '--yes'));
  const plans = makePlans(gate), tokens = makeTokens(gate);
  const { job_id } = await apply('server_provision', { provider: 'hetzner', name: 'web-1', mode: 'bare' });
  await apply('server_backup', { action: 'backup-create', server: 'web-1' });
  const sql = dump(gate), files = filesBesideDatabase(gate);
  // The record comes first, since reads add to it.
  const reads = [['log', '--verify'], ['log', '--limit', '1000'], ['plans'], ['token', 'list'], ['job', 'list'], ['job', 'get', job_id],
    ...Object.values(plans).map((id) => ['plan', 'get', id]), ['server', 'info', 'list'], ['server', 'backup', 'backup-list', '--server', 'web-1']]
    .map((args) => ({ args, printed: read(gate, args) }));
  for (const { args, printed } of reads) assert.ok(printed.every(({ success, hash }) => success || hash), `${args}: ${JSON.stringify(printed)}`);
  return { sql, state: { plans, tokens, files, reads } };
}

test('the snapshot is written', async (t) => {
  const folder = path.join(RELEASES, new Gate(t, null).cli(['--version']).stdout.trim().split(' ')[1]);
  const now = await currentInterface(t), file = path.join(folder, 'interface.json');
  if (fs.existsSync(file)) assert.deepEqual(breaks(JSON.parse(fs.readFileSync(file)), now), [], 'a snapshot is only added to');
  fs.mkdirSync(folder, { recursive: true });
  for (const [store, name] of Object.entries(STATES)) {
    const { sql, state } = await makeState(t, store === 'PostgreSQL' ? { ...newStore(), schema: SCHEMA } : null);
    fs.writeFileSync(path.join(folder, `${name}.sql`), sql);
    fs.writeFileSync(path.join(folder, `${name}.json`), `${JSON.stringify(state, null, 1)}\n`);
  }
  fs.writeFileSync(file, interfaceText(now));
});
