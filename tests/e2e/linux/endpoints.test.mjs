import assert from 'node:assert/strict';
import { test } from 'node:test';
import { register } from '../../support/cloud.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';
import { freePort } from '../../support/wait.mjs';
import { serve as serveWeb } from '../../support/web.mjs';

const BODY = 'what only the page says';

/** Its path is the status to answer with. */
const serve = (t, gate, ...tls) => serveWeb(t, gate, (request, response) =>
  response.writeHead(Number(request.url.slice(1, 4)) || 200, { location: '/followed', 'x-note': BODY }).write(BODY), ...tls);

test('it gives the status, takes no body, follows no redirect, and contacts only what is listed', async (t) => {
  const gate = new Gate(t);
  const [site, other] = [await serve(t, gate), await serve(t, gate)];
  const closed = `http://127.0.0.1:${await freePort()}`;
  gate.configure({ endpoints: [`${site.url}/302`, `${site.url}/503`, closed, { name: 'login', url: `${site.url}/401?key=hush`, status: 401 }] });
  const client = await gate.client();
  const check = (endpoint) => client.call('endpoint_check', { endpoint });
  assert.deepEqual(succeeded(await check(`${site.url}/302`)).checks,
    [{ url: `${site.url}/302`, ok: true, addresses: ['127.0.0.1'], port: site.port, port_open: true, http_status: 302 }]);
  const [broken, login, down] = [await check(`${site.url}/503`), await check('login'), await check(closed)].map(succeeded);
  assert.deepEqual([broken.up, login.up, down.up, down.checks[0].port_open], [false, true, false, false]);
  assert.ok(!JSON.stringify(login).includes('hush'));
  for (const chosen of [other.url, `${site.url}/302/../admin`, `${site.url}/302?x`, `127.0.0.1:${other.port}`]) failed(await check(chosen), 'NOT_FOUND', /not contacted/);
  assert.deepEqual([site.requests, other.requests], [['/302', '/503', '/401?key=hush'], []]);
  gate.configure({ endpoints: [{ url: site.url, host: 'wbe' }] });
  failed(await gate.run('endpoint_check', { endpoint: site.url }), 'PRECONDITION_FAILED', /host wbe/);
  gate.configure({ endpoints: ['https://user:word@127.0.0.1/'] });
  failed(gate.json(['doctor']), 'INVALID_ARGUMENT', /line \d+.*without a user/);
});

test('a bad certificate is a finding, and one that runs out is an alert', async (t) => {
  const gate = new Gate(t);
  const sites = {};
  for (const [name, ...how] of [['good', 90], ['soon', 15], ['urgent', 3], ['expired', -1], ['stranger', 90], ['misnamed', 90, 'DNS:other.test']]) sites[name] = await serve(t, gate, ...how);
  gate.configure({ endpoints: [...Object.entries(sites).map(([name, { url }]) => ({ name, url, ca_file: name === 'stranger' ? undefined : gate.file('ca.pem') })),
    { name: 'keyed', url: `${sites.stranger.url}/200?key=hush` }, `https://127.0.0.1:${await freePort()}`] });
  const client = await gate.client();
  const check = async (endpoint) => succeeded(await client.call('endpoint_check', { endpoint })).checks[0];
  assert.deepEqual((await check('good')).certificate, { trusted: true, subject: 'CN = shop', issuer: 'CN = ca', expires: sites.good.expires, days_left: 89 });
  for (const [name, reason] of Object.entries({ expired: /expired/, stranger: /issuer/, misnamed: /name/ })) {
    const { ok, http_status, certificate } = await check(name);
    assert.deepEqual([ok, http_status, certificate.trusted, certificate.expires], [false, 200, false, sites[name].expires]);
    assert.match(certificate.reason, reason);
  }
  assert.equal((await check('keyed')).certificate.expires, sites.stranger.expires);
  assert.deepEqual(sites.stranger.requests, ['/']);

  const checks = succeeded(await client.call('health_run_check')).checks.filter(({ check_id }) => check_id.startsWith('certificate:'));
  assert.deepEqual(Object.values(sites).map(({ url }) => checks.find(({ check_id }) => check_id === `certificate:${url}`).status), ['OK', 'WARN', 'CRIT', 'CRIT', 'WARN', 'WARN']);
  assert.equal(checks.filter(({ status }) => status === 'UNKNOWN').length, 1);
  assert.ok(succeeded(await client.call('health_get_alerts')).alerts.some(({ message }) => message.includes('14 days left')));
});

test('hosts and servers are checked without a login, unless their reads are denied under any name', async (t) => {
  const gate = new Gate(t);
  const site = await serve(t, gate);
  const hosts = { web: { ssh: '127.0.0.1', port: site.port, ssh_config: '/dev/null', groups: ['front'] }, gone: { ssh: '127.0.0.2', port: await freePort(), ssh_config: '/dev/null' } };
  const base = { hosts, cloud: { ssh: { ssh_config: '/dev/null' } }, endpoints: [{ name: 'shop', url: site.url, host: 'web' }, { name: 'alias', url: `http://localhost:${site.port}` }] };
  gate.configure(base);
  register(gate, { name: 'app-1', ssh_port: site.port });
  const check = (endpoint) => gate.run('endpoint_check', { endpoint });
  assert.deepEqual(succeeded(await check('web')).checks.map(({ url, ok }) => [url, ok]), [[site.url, true], [`ssh://127.0.0.1:${site.port}`, true]]);
  assert.equal(succeeded(await check('app-1')).up, true);
  site.requests.length = 0;
  for (const protection of [{ hosts: ['front'] }, { hosts: ['127.0.0.1'] }, { servers: ['app-1'] }]) {
    gate.configure({ ...base, protected: { ...protection, reads: 'deny' } });
    for (const name of ['web', 'shop', 'alias', 'app-1']) failed(await check(name), 'PERMISSION_DENIED', 'protected');
    assert.equal(succeeded(await check('gone')).up, false);
    assert.doesNotMatch(failed(await check('?'), 'NOT_FOUND').hint, /shop|alias/);
  }
  assert.deepEqual(site.requests, []);
});

test('a token that is limited to some hosts checks only theirs', async (t) => {
  const gate = new SharedGate(t);
  const site = await serve(t, gate);
  gate.configure({ hosts: { web: { root: gate.files }, db: { root: gate.files } },
    endpoints: [{ name: 'shop', url: `${site.url}/200`, host: 'web' }, { name: 'ledger', url: `${site.url}/201`, host: 'db' }, { name: 'loose', url: `${site.url}/202` }] });
  await gate.start();
  const token = gate.token('front', 'viewer', '--hosts', 'web');
  const check = (endpoint) => gate.api(token, 'call', { tool: 'endpoint_check', arguments: { endpoint } });
  assert.equal(succeeded(await check('shop')).up, true);
  for (const name of ['ledger', 'db', 'loose', '127.0.0.1']) failed(await check(name), 'PERMISSION_DENIED', 'hosts');
  assert.doesNotMatch(failed(await check('?'), 'NOT_FOUND').hint, /ledger|loose/);
  assert.deepEqual(site.requests, ['/200']);
});
