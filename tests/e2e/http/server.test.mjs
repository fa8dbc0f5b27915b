import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import tls from 'node:tls';
import { failed, PROBE, succeeded } from '../../support/gate.mjs';
import { certificate, SharedGate } from '../../support/shared.mjs';
import { freePort, until } from '../../support/wait.mjs';

const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };
const portOf = (gate) => Number(new URL(gate.url).port);

/** A bare connection. `ended` gives all that the gate sent. */
async function open(t, gate, text = '') {
  const socket = net.connect(portOf(gate), '127.0.0.1').on('error', () => {});
  socket.got = '';
  socket.on('data', (part) => { socket.got += part; });
  socket.ended = new Promise((resolve) => socket.on('close', () => resolve(socket.got)));
  t.after(() => socket.destroy());
  await once(socket, 'connect');
  socket.write(text);
  return socket;
}

const head = (token, length) =>
  `POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\n\r\n`;

test('bad requests', { timeout: 120_000 }, async (t) => {
  const gate = await new SharedGate(t, { http: { body_bytes: 100_000, connections: 20, connections_per_principal: 3 } }).start();
  const token = gate.token('model');
  const status = async (options, target = '/mcp') => (await gate.request(target, { token, body: PING, ...options })).status;

  await t.test('a foreign Host or Origin is refused', async () => {
    for (const headers of [{ Host: 'evil.test' }, { Host: '127.0.0.1.evil.test' }, { Origin: 'http://evil.test' }, { Origin: 'null' },
      { Origin: 'http://localhost:1' }, { Host: 'evil.test', Origin: 'http://evil.test' }]) assert.equal(await status({ headers }), 403, JSON.stringify(headers));
    for (const Origin of [gate.url, `http://localhost:${portOf(gate)}`]) assert.equal(await status({ headers: { Origin } }), 200);
  });

  await t.test('paths are matched as sent', async () => {
    for (const target of ['/mcp%00x', '/x/../mcp', '/%6dcp', '/../etc/passwd', '/types.d.ts']) assert.equal(await status({}, target), 404, target);
  });

  await t.test('an oversized body is refused, whether or not it says its length', async () => {
    const padded = (size) => JSON.stringify(PING).padEnd(size);
    assert.equal(await status({ body: padded(100_000) }), 200);
    assert.equal(await status({ body: padded(100_001) }), 413);
    assert.equal(await status({ body: padded(3_000_000), headers: { 'Transfer-Encoding': 'chunked' } }), 413);
    assert.match(await (await open(t, gate, head(token, 1e12))).ended, /^HTTP\/1.1 413/);
  });

  await t.test('what is not HTTP, or not what the desk takes, ends there', async () => {
    for (const text of ['\0\xff\r\n\r\n', 'GET\r\n\r\n', head(token, 'many'), `GET / HTTP/1.1\r\nHost: localhost\r\nX: ${'x'.repeat(100_000)}\r\n\r\n`]) {
      const socket = await open(t, gate, text);
      assert.doesNotMatch(await socket.end().ended, /^HTTP\/1.1 2/);
    }
    for (const [operation, body] of [['call', '[]'], ['call', {}], ['call', { tool: 1 }], ['records', { limit: -1 }], ['records', { limt: 1 }]]) {
      failed(await gate.api(token, operation, body), 'INVALID_ARGUMENT');
    }
  });

  await t.test('connections without a credential cannot crowd a client out', async (t) => {
    const idle = [];
    for (let i = 0; i < 40; i++) idle.push(await open(t, gate, 'POST /mcp HTTP/1.1\r\n'));
    assert.equal(await status(), 200);
    await idle[0].ended;
  });

  await t.test("one principal's connections are limited, and another's are not touched", async (t) => {
    const greedy = gate.token('greedy'), body = JSON.stringify(PING);
    for (let i = 0; i < 3; i++) {
      const socket = await open(t, gate, head(greedy, body.length) + body);
      await until('it is answered', () => socket.got.startsWith('HTTP/1.1 200'));
    }
    const refused = await gate.request('/mcp', { token: greedy, body });
    assert.deepEqual([refused.status, refused.headers['retry-after']], [429, '1']);
    assert.equal(await status(), 200);
  });

  await t.test('a request that trickles in is cut off, while others are served', async (t) => {
    await gate.reload({ http: { request_timeout: '2s' } });
    const slow = await Promise.all(['', 'POST /mcp HTTP/1.1\r\nX: ', head(token, 50_000)].map((start) => open(t, gate, start)));
    const drip = setInterval(() => slow.slice(1).forEach((socket) => socket.write('x')), 100);
    t.after(() => clearInterval(drip));
    assert.equal(await status(), 200);
    assert.deepEqual(await Promise.all(slow.map((socket) => socket.ended)), ['', '', '']);
  });

  await t.test('the rate is limited for each principal', async () => {
    await gate.reload({ http: { requests_per_minute: 2 } });
    const eager = gate.token('eager'), answers = [];
    for (let i = 0; i < 3; i++) answers.push(await gate.request('/mcp', { token: eager, body: PING }));
    assert.deepEqual(answers.map((answer) => answer.status), [200, 200, 429]);
    assert.ok(answers[2].headers['retry-after'] >= 1 && answers[2].headers['retry-after'] <= 31);
    assert.equal(await status({ token: gate.token('calm') }), 200);
  });
});

test('TLS', async (t) => {
  const gate = new SharedGate(t);
  const first = certificate(gate.files, 'first'), second = certificate(gate.files, 'second');
  const token = gate.token('model');
  const handshake = (options) => new Promise((resolve) => {
    const socket = tls.connect({ port: portOf(gate), host: '127.0.0.1', rejectUnauthorized: false, ...options }, () => {
      resolve(`${socket.getProtocol()} ${socket.getPeerCertificate().subject.CN}`);
      socket.destroy();
    }).on('error', () => resolve('refused'));
  });

  await t.test('a start that is not safe, or cannot work, says why', () => {
    const start = (address) => gate.json(['serve', '--http', address]);
    failed(start('0.0.0.0:0'), 'INVALID_ARGUMENT', /beyond loopback.*cert_file.*behind_proxy/);
    failed(start('nonsense'), 'INVALID_ARGUMENT', /ADDR:PORT/);
    for (const [http, cause] of [[{ cert_file: first.cert_file }, /both/], [{ ...first, key_file: second.key_file }, /belong together/], [{ behind_proxy: true }, /url/]]) {
      gate.configure({ http });
      failed(start('127.0.0.1:0'), 'INVALID_ARGUMENT', cause);
    }
  });

  await t.test('1.2 and 1.3 get in, and nothing older', async () => {
    gate.configure({ http: first });
    await gate.start();
    assert.equal(await handshake(), 'TLSv1.3 first');
    assert.equal(await handshake({ maxVersion: 'TLSv1.2' }), 'TLSv1.2 first');
    assert.equal(await handshake({ minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'DEFAULT@SECLEVEL=0' }), 'refused');
    failed(gate.call('file_read', { path: first.key_file }), 'PERMISSION_DENIED');
  });

  await t.test('the command line trusts only a certificate that it can verify', () => {
    failed(gate.remote(token).json(['tools']), 'UNAVAILABLE', /OPSGATE_CA_FILE/);
    succeeded(gate.remote(token, { OPSGATE_CA_FILE: first.cert_file }).json(['tools']));
  });

  await t.test('a reload takes a new certificate, and keeps the old one if that is broken', async () => {
    assert.match(await gate.reload({ http: { ...second, key_file: first.key_file } }), /not reloaded/);
    assert.equal(await handshake(), 'TLSv1.3 first');
    await gate.reload({ http: second });
    assert.equal(await handshake(), 'TLSv1.3 second');
  });
});

test("behind a proxy, the gate goes by the proxy's name", async (t) => {
  const gate = new SharedGate(t, { http: { behind_proxy: true, url: 'https://ops.test' } });
  const port = await freePort();
  await gate.start(`127.0.0.1:${port}`);
  assert.equal(gate.url, 'https://ops.test');
  gate.url = `http://127.0.0.1:${port}`;
  const login = await gate.request('/api/login', { body: { token: gate.token('alice') }, headers: { Host: 'ops.test', Origin: 'https://ops.test' } });
  assert.match(login.headers['set-cookie'][0], /; Secure$/);
});

test('signals', async (t) => {
  const gate = await new SharedGate(t, {}, { program: PROBE }).start();
  const token = gate.token('model'), client = await gate.mcp(token);

  await t.test('SIGHUP reloads under a running change, and keeps the old config if the new is bad', async () => {
    const running = client.call('probe_mark', { path: gate.file('during'), seconds: 600 });
    const sleeper = Number(await until('it has begun', () => fs.existsSync(gate.file('during.pid')) && fs.readFileSync(gate.file('during.pid'), 'utf8')));
    assert.match(await gate.reload({ read_only: true }), /was reloaded/);
    failed(await client.call('probe_mark', { path: gate.file('after') }), 'PERMISSION_DENIED', 'read_only');
    succeeded(await client.call('audit_search'));
    process.kill(sleeper);
    succeeded(await running);
    assert.deepEqual(gate.log('--text', 'during').map((one) => one.outcome), ['intent', 'ok']);
    assert.match(await gate.reload('read_onyl: false\n'), /not reloaded.*line 1.*read_onyl/);
    failed(await client.call('probe_mark', { path: gate.file('after') }), 'PERMISSION_DENIED', 'read_only');
    assert.match((await gate.request('/metrics', { token })).text, /^opsgate_config_reload_failed 1$/m);
    await gate.reload({});
  });

  await t.test('SIGTERM takes no new work, and lets a change finish and answer', async () => {
    const running = client.call('probe_mark', { path: gate.file('last'), seconds: 600 });
    const sleeper = Number(await until('it has begun', () => fs.existsSync(gate.file('last.pid')) && fs.readFileSync(gate.file('last.pid'), 'utf8')));
    const stopped = gate.stop();
    await until('it drains', () => gate.said.includes('Stopping'));
    await assert.rejects(gate.request('/healthz'), /ECONNREFUSED/);
    process.kill(sleeper);
    succeeded(await running);
    assert.equal(await stopped, 0);
    assert.equal(gate.log().at(-1).outcome, 'ok');
  });
});
