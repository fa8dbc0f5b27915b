import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { PROVIDERS, startCloud } from '../../fakes/cloud/server.mjs';
import { cloudGate, records, register } from '../../support/cloud.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { makeKey, sshdMissing, startSshd } from '../../support/sshd.mjs';
import { freePort } from '../../support/wait.mjs';

const WEB = { id: '4711', name: 'web-1', provider: 'hetzner', ip: '127.0.0.2', region: 'nbg1', size: 'cax11', createdAt: '2026-02-28T09:15:00.000Z' };
const BOX = { ...WEB, id: 'manual-1772270100000', name: 'box', provider: 'vultr', ip: '127.0.0.3', mode: 'bare', domain: 'a.example' };
const ID = '2026-02-28_09-15-00-123';
const DUMP = 'CREATE TABLE users ();\n--\n-- PostgreSQL database dump complete\n--\n';

function quicklify(gate, servers) {
  const folder = path.join(gate.home, '.quicklify');
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, 'servers.json'), Array.isArray(servers) ? JSON.stringify(servers, null, 2) : servers);
  return folder;
}

/** As quicklify writes one: no mode, no checksums. */
function oldBackup(gate, server, id, dump = gzipSync(DUMP)) {
  const folder = path.join(gate.home, '.quicklify/backups', server, id);
  const files = ['coolify-backup.sql.gz', 'coolify-config.tar.gz'];
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, files[0]), dump);
  execFileSync('tar', ['-czf', path.join(folder, files[1]), '-C', path.dirname(gate.file('.env', 'APP_KEY=k\n')), '.env']);
  fs.writeFileSync(path.join(folder, 'manifest.json'), JSON.stringify({ serverName: server, provider: 'hetzner', timestamp: id, coolifyVersion: '4.0.0-beta.426', files }));
  return folder;
}

const reasons = ({ skipped }) => Object.fromEntries(skipped.map(({ what, reason }) => [what, reason]));

test('an import asks first, keeps ids and modes, switches the toolset on, and is recorded', (t) => {
  const gate = new Gate(t, null);
  quicklify(gate, [WEB, BOX, { ...WEB, id: 4712, name: 'slow', ip: 'pending' }]);
  const { plan } = failed(gate.json(['import', 'quicklify']), 'APPROVAL_REQUIRED');
  assert.deepEqual(plan.changes.map(({ resource_id: id }) => id), ['web-1', 'box', 'slow']);
  assert.deepEqual(records(gate), []);

  succeeded(gate.json(['import', 'quicklify', '--yes']));
  const { servers } = succeeded(gate.call('server_info', { action: 'list' }));
  assert.deepEqual(servers.map(({ name, id, ip, mode, state, createdAt }) => [name, id, ip, mode, state, createdAt]), [
    ['box', BOX.id, '127.0.0.3', 'bare', 'ready', WEB.createdAt],
    ['slow', '4712', 'pending', 'coolify', 'pending', WEB.createdAt],
    ['web-1', '4711', '127.0.0.2', 'coolify', 'ready', WEB.createdAt]]);
  assert.ok(gate.log().some(({ tool, tier, outcome }) => tool === 'import' && tier === 'red' && outcome === 'intent'));

  const again = succeeded(gate.json(['import', 'quicklify']));
  assert.deepEqual([again.changed, again.alreadyRegistered, again.skipped], [false, ['web-1', 'box', 'slow'], []]);
});

test('each record that cannot be used is reported with its cause, and the others come in', (t) => {
  const gate = new Gate(t);
  register(gate, { name: 'taken', id: '1', ip: '127.0.0.9' });
  const other = (n, more) => ({ ...WEB, id: String(n), name: `web-${n}`, ip: `127.0.1.${n}`, ...more });
  const bad = [
    [other(2, { mode: 'dokploy' }), /mode is "dokploy"/], [other(3, { provider: 'aws' }), /provider is "aws"/],
    [other(4, { name: '../etc' }), /name is "..\/etc"/], [other(5, { ip: '-oProxyCommand=x' }), /ip is/],
    [other(6, { id: '1/actions' }), /id is/], [other(7, { id: undefined }), /has no id/], ['text', /not an object/],
    [other(9, { name: 'web-1' }), /same name as web-1/], [other(10, { ip: WEB.ip }), /same address/],
    [other(11, { id: WEB.id }), /same machine/], [other(12, { name: 'taken' }), /registered already/],
    [other(13, { name: 'local' }), /host/], [other(14, { id: 'manual-1', ip: '' }), /ip is ""/]];
  quicklify(gate, [WEB, ...bad.map(([record]) => record), other(15, { id: WEB.id, provider: 'linode' })]);
  const done = succeeded(gate.json(['import', 'quicklify', '--yes']));
  assert.deepEqual(done.servers.map(({ name }) => name), ['web-1', 'web-15']);
  assert.equal(done.skipped.length, bad.length);
  bad.forEach(([, cause], at) => assert.match(`${done.skipped[at].what}: ${done.skipped[at].reason}`, new RegExp(`^record ${at + 2}\\b.*${cause.source}`)));
});

test('backups are checked and copied privately, and none lands under another server\'s name', (t) => {
  const gate = new Gate(t);
  register(gate, { name: 'taken', id: '1', ip: '127.0.0.9' });
  quicklify(gate, [WEB, { ...WEB, id: '2', name: 'taken', ip: '127.0.0.4' }]);
  const original = oldBackup(gate, 'web-1', ID);
  oldBackup(gate, 'web-1', 'cut', gzipSync(DUMP).subarray(0, 30));
  oldBackup(gate, 'web-1', 'empty', gzipSync(''));
  fs.rmSync(path.join(oldBackup(gate, 'web-1', 'unfinished'), 'manifest.json'));
  oldBackup(gate, 'taken', ID);
  oldBackup(gate, 'retired', ID);

  const done = succeeded(gate.json(['import', 'quicklify', '--yes']));
  assert.deepEqual(done.backups, [`retired/${ID}`, `web-1/${ID}`]);
  assert.deepEqual(Object.keys(reasons(done)).sort(), ['backup web-1/cut', 'backup web-1/empty', 'backup web-1/unfinished', 'backups of taken', 'record 2 (taken)']);
  assert.deepEqual(fs.readdirSync(path.join(gate.state, 'backups'), { recursive: true }).filter((name) => name.split('/').length < 3).sort(),
    ['retired', `retired/${ID}`, 'web-1', `web-1/${ID}`]);
  const copy = path.join(gate.state, 'backups/web-1', ID, 'coolify-backup.sql.gz');
  assert.deepEqual(fs.readFileSync(copy), fs.readFileSync(path.join(original, 'coolify-backup.sql.gz')));
  assert.equal(fs.statSync(copy).mode & 0o077, 0);
  assert.equal(succeeded(gate.json(['import', 'quicklify', '--yes'])).changed, false);
  fs.writeFileSync(path.join(path.dirname(copy), 'manifest.json'), '{');
  assert.match(reasons(succeeded(gate.json(['import', 'quicklify', '--yes'])))[`backup web-1/${ID}`], /already/);
});

test('a file of 2,000 records comes in whole', (t) => {
  const gate = new Gate(t);
  quicklify(gate, Array.from({ length: 2000 }, (_, n) => ({ ...WEB, id: String(n), name: `web-${n}`, ip: `127.1.${n >> 8}.${n & 255}` })));
  assert.match(succeeded(gate.json(['import', 'quicklify', '--yes'])).message, /Imported 2000 servers/);
  assert.equal(gate.sql('SELECT count(*) FROM servers').trim(), '2000');
});

test('a file as Windows saves it is read, and a corrupt one names its fault and imports nothing', (t) => {
  const gate = new Gate(t);
  const text = JSON.stringify([BOX], null, '\t');
  for (const [content, cause] of [[text.slice(0, -9), /line \d/], [Array(2001).fill(0), /2,000 records/], [' '.repeat(4 * 2 ** 20 + 1), /4 MiB/],
    ['', /no list/], ['{"servers":[]}', /not a list/], [Buffer.from(`\ufeff${text}`, 'utf16le'), /UTF-16/]]) {
    quicklify(gate, content);
    failed(gate.json(['import', 'quicklify', '--yes']), 'INVALID_ARGUMENT', cause);
  }
  failed(gate.json(['import', 'quicklify', gate.files]), 'NOT_FOUND', /servers\.json/);
  failed(gate.json(['import', 'hetzner', gate.files]), 'INVALID_ARGUMENT', /no folder/);
  assert.deepEqual(records(gate), []);
  gate.file('export.json', `\ufeff${text.replaceAll('\n', '\r\n')}`);
  assert.equal(succeeded(gate.json(['import', 'quicklify', 'files/export.json', '--yes'])).servers[0].mode, 'bare');
});

test('an approval does not cover a file that changed afterwards', (t) => {
  const gate = new Gate(t);
  quicklify(gate, [WEB]);
  gate.approve(gate.json(['import', 'quicklify']).plan_id);
  quicklify(gate, [{ ...WEB, ip: '127.0.0.66' }]);
  failed(gate.json(['import', 'quicklify']), 'CONFLICT');
  assert.deepEqual(records(gate), []);
});

test('a model is not offered the import, learns nothing from calling it, and cannot apply its plan', async (t) => {
  const gate = new Gate(t, { toolsets: ['cloud'], policy: [{ tool: '*', tier: 'yellow' }] });
  const folder = quicklify(gate, [WEB]);
  const client = await gate.client();
  assert.ok(!(await client.listTools()).tools.some(({ name }) => name === 'import'));
  const answer = (where) => client.call('import', { source: 'quicklify', folder: where, dry_run: true });
  failed(await answer(folder), 'PERMISSION_DENIED', /only a person/);
  assert.deepEqual(await answer(folder), await answer(gate.file('absent')));

  const { plan_id: planId } = succeeded(gate.json(['import', 'quicklify', '--dry-run']));
  failed(await client.call('plan_apply', { plan_id: planId }), 'PERMISSION_DENIED', /only a person/);
  for (const [config, rule] of [[{ role: 'operator' }, 'role'], [{ read_only: true }, 'read_only']]) {
    gate.configure(config);
    failed(gate.json(['import', 'quicklify', '--yes']), 'PERMISSION_DENIED', rule);
  }
  assert.deepEqual(records(gate), []);
});

for (const provider of PROVIDERS) {
  test(`${provider}: every page of an account is adopted under valid names, and nothing there is changed`, async (t) => {
    const cloud = await startCloud(provider, { t, pageSize: 2 });
    const [known, shop, twin] = ['known', 'Shop.Example', 'shop_example'].map((name, at) => cloud.add({ name, ip: `127.0.77.${at + 1}` }));
    cloud.add({ name: 'private', ip: null });
    const gate = cloudGate(t, null, { env: cloud.env, config: { cloud: { ...cloud.config, ssh: { port: await freePort(), ssh_config: '/dev/null' } } },
      servers: [{ name: 'mine', provider, id: String(known.id), ip: known.ip }] });
    failed(await gate.run('import', { source: provider }), 'APPROVAL_REQUIRED');
    const done = succeeded(await gate.run('import', { source: provider }, '--yes'));
    assert.deepEqual(done.servers.map(({ id, label, mode, modeDetected }) => [id, label, mode, modeDetected]),
      [shop, twin].map(({ id, name }) => [String(id), name, 'bare', false]));
    assert.match(done.servers.map(({ name }) => name).join(), /^shop-example,shop-example-[\da-f-]+$/);
    assert.match(done.notes[0], /mode of shop-example could not be detected/);
    assert.deepEqual(done.alreadyRegistered, ['mine']);
    assert.match(done.skipped[0].reason, /no public IPv4/);
    assert.equal((await gate.run('import', { source: provider })).changed, false);
    assert.deepEqual(cloud.requests.filter(({ method }) => method !== 'GET'), []);
  });
}

test('the mode comes from a login, or else from a healthy Coolify, and only after the approval', { skip: sshdMissing() }, async (t) => {
  const sshd = await startSshd(t);
  const cloud = await startCloud('hetzner', { t });
  cloud.add({ name: 'plain', ip: '127.0.0.1' });
  for (const [name, ip, status] of [['healthy', '127.0.78.1', 200], ['broken', '127.0.78.2', 500]]) {
    const web = http.createServer((_, response) => response.writeHead(status).end('OK')).listen(8000, ip);
    await once(web, 'listening');
    t.after(() => web.close());
    cloud.add({ name, ip });
  }
  const gate = cloudGate(t, sshd.host, { servers: [], env: cloud.env, config: { cloud: cloud.config } });
  succeeded(await gate.run('import', { source: 'hetzner', dry_run: true }));
  assert.equal(sshd.logins(), 0);
  const { servers } = succeeded(await gate.run('import', { source: 'hetzner' }, '--yes'));
  assert.deepEqual(servers.map(({ name, mode, modeDetected }) => [name, mode, modeDetected]),
    [['plain', 'bare', true], ['healthy', 'coolify', true], ['broken', 'bare', false]]);
  assert.match(gate.json(['import', 'linode']).error, /token/i);
});

test('the login that detects the mode heeds the user\'s known hosts, and the port of a server that comes back', { skip: sshdMissing() }, async (t) => {
  const sshd = await startSshd(t);
  const cloud = await startCloud('hetzner', { t });
  const id = String(cloud.add({ ip: '127.0.0.1' }).id);
  const config = { cloud: { ...cloud.config, ssh: { port: await freePort() } } };
  const setUp = () => cloudGate(t, sshd.host, { servers: [{ id, state: 'removed', ssh_port: sshd.host.port }], env: cloud.env, config });
  const adopt = async (gate) => succeeded(await gate.run('import', { source: 'hetzner' }, '--yes'));
  assert.equal((await adopt(setUp())).servers[0].modeDetected, true);

  const gate = setUp();
  fs.mkdirSync(path.join(gate.home, '.ssh'));
  fs.writeFileSync(path.join(gate.home, '.ssh/known_hosts'), `[127.0.0.1]:${sshd.host.port} ${makeKey(gate.file('other'))}`);
  assert.match((await adopt(gate)).notes[0], /host key has changed/);
  assert.equal(sshd.logins(), 1);
});
