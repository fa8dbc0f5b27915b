// Probes go only to servers that a test starts on loopback. Every other target is judged with `explain`, and never sent.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { failed, Gate, ROOT, succeeded } from '../../support/gate.mjs';
import { freePort } from '../../support/wait.mjs';
import { serve } from '../../support/web.mjs';

const PAGES = {
  '/health': (response) => response.writeHead(200, { 'content-type': 'text/plain' }).end('all good\npassword=Tr0ub4dor-and-3\n'),
  '/status': (response) => response.writeHead(503).write('in ', () => response.end('chunks')),
  '/': (response) => response.writeHead(302, { location: '/followed' }).end(),
  '/metrics': (response) => response.end('requests_total 1\n'.repeat(100_000)),
};
const answer = (request, response) => (PAGES[request.url] ?? (() => response.end(`for ${request.headers.authorization?.length}`)))(response);

/** A host that is a folder, where nothing can run. */
function judged(t, config = {}) {
  const gate = new Gate(t);
  gate.file('etc/hosts', '127.0.1.1 shop.test Shop # own\r\n203.0.113.9 far.test\n169.254.169.254 harmless.test\n192.0.2.1 router\n');
  gate.file('etc/resolv.conf', 'nameserver 192.0.2.53\nnameserver 169.254.169.253\n');
  gate.file('proc/net/route', 'Iface Destination Gateway Flags RefCnt Use Metric Mask\neth0\t00000000\t010200C0\t0003\t0\t0\t0\t00000000\n');
  gate.file('proc/net/fib_trie', '     |-- 192.0.2.7\n        /32 host LOCAL\n');
  gate.configure({ hosts: { box: { root: gate.files }, db: { ssh: 'admin@198.51.100.4' } },
    endpoints: ['https://wiki.test/login', 'https://key.test/check?key=1'], ...config });
  return Object.assign((target) => gate.explain('network_probe', { host: 'box', target }), { line: (command) => gate.explain('execute_ssh', { host: 'box', command }) });
}

test('the verdict on a target', (t) => {
  const explain = judged(t);
  const verdicts = {
    allow: ['5432', 'localhost:8080/healthz', 'HTTP://[::1]/', 'http://0x7f.1/status/', 'https://shop.test./metrics', 'shop:22', '192.0.2.7:80', 'ping:192.0.2.1', 'router',
      'tcp://192.0.2.53:53', 'db:5432', 'http://198.51.100.4/health', 'https://wiki.test/login', 'tls://wiki.test', 'dns:wiki.test', 'dns:far.test', 'route:203.0.113.1'],
    ask: ['http://localhost/admin/flush', 'http://localhost/health?x=1', 'http://localhost/health/../stop', 'http://me:word@localhost/', 'http://localhost@far.test/',
      'far.test:80', 'dns:made-up.test', 'dns:203.0.113.1', 'route:made-up.test', 'ping:203.0.113.1', 'http://localhost.made-up.test/', 'wiki.test:22', 'https://wiki.test/logout',
      'http://wiki.test:443/login', 'https://key.test/check'],
    deny: ['http://169.254.169.254/', '169.254.169.253:53', 'http://2852039166/', 'http://0251.0376.0251.0376/', 'http://[::ffff:a9fe:a9fe]/', 'http://[64:ff9b::a9fe:a9fe]/',
      'ping:fe80::1%eth0', 'http://[fe80::1%25eth0]/', 'http://[fd00:ec2::254]/', 'http://Metadata.Google.Internal./', '100.100.100.200:80', 'http://harmless.test/',
      'http://localhost@169.254.169.254/', 'ping:255.255.255.255', 'ping:ff02::1', 'file:///etc/shadow', 'gopher://localhost:6379/_x'],
  };
  for (const [decision, targets] of Object.entries(verdicts)) for (const target of targets) assert.equal(explain(target).decision, decision, target);
  for (const target of ['-x:80', 'tcp://localhost', 'localhost:0', 'localhost:65536', 'http://local host/', 'ping:localhost:1']) failed(explain(target), 'INVALID_ARGUMENT', /NAME:PORT/);
});

test('a host whose reads are denied is not probed from another', (t) => {
  const explain = judged(t, { protected: { hosts: ['db'], reads: 'deny' } });
  for (const target of ['db:5432', '198.51.100.4:5432']) assert.equal(explain(target).rule, 'protected', target);
});

test('a request that may act is refused where nothing may be changed', (t) => {
  const guarded = judged(t, { protected: { hosts: ['db', 'box'] } }), readOnly = judged(t, { read_only: true });
  assert.deepEqual(['http://db/health', 'http://db/reboot', 'http://localhost/flush'].map((target) => guarded(target).rule), ['tier', 'protected', 'protected']);
  assert.deepEqual(['http://localhost/health', 'http://localhost/flush'].map((target) => readOnly(target).rule), ['tier', 'read_only']);
});

test('the usual lines of the shell get the same verdict', (t) => {
  const { line } = judged(t);
  const verdicts = {
    allow: ["curl -sS -o /dev/null -w '%{http_code}' localhost:8080/health", "curl -skI -H 'Host: made-up.test' https://127.0.0.1", 'timeout 5 wget -qO- http://db/metrics | head', 'nc -zv -w2 db 5432 22',
      'ping -c1 router', 'dig +short @192.0.2.53 wiki.test A', 'host far.test', 'echo | openssl s_client -connect localhost:443 -servername made-up.test 2>/dev/null | openssl x509 -noout -dates',
      'for port in 80 443; do nc -z localhost $port; done'],
    ask: ['curl localhost/accounts', 'curl localhost made-up.test', 'curl -L localhost', 'curl -u me:word localhost', "curl -H 'Authorization: x' localhost", "curl -H 'Host: made-up.test' https://wiki.test/",
      'curl --resolve wiki.test:443:203.0.113.1 https://wiki.test/', "curl 'localhost/{health,stop}'", 'wget --spider far.test', 'nc -z far.test 80', 'ping made-up.test', 'dig made-up.test',
      'dig @203.0.113.1 wiki.test', 'dig wiki.test AXFR', 'nslookup wiki.test far.test', 'openssl s_client -connect far.test:443', 'if test -e /etc/hosts; then sudo curl made-up.test; fi'],
    deny: ['curl 169.254.169.254', 'curl localhost 0xa9fea9fe', 'curl --resolve wiki.test:443:169.254.169.254 https://wiki.test/', "curl -H 'Host: 169.254.169.254' localhost", 'wget -qO- harmless.test',
      'nc -z 169.254.169.254 80', 'ping fe80::1', 'dig @169.254.169.253 wiki.test', 'curl localhost/$(hostname)', 'curl http:/169.254.169.254/'],
  };
  for (const [decision, lines] of Object.entries(verdicts)) for (const one of lines) assert.equal(line(one).decision, decision, one);
  assert.equal(new Gate(t, { commands: { allow: ['curl localhost/accounts'] } }).explain('execute_ssh', { command: 'curl localhost/accounts' }).decision, 'allow');
});

test('a line follows no redirect, sends no input, and has its answer masked', async (t) => {
  const gate = new Gate(t);
  const site = await serve(t, gate, answer), secure = await serve(t, gate, answer, 30);
  const run = async (command) => succeeded(await gate.run('execute_ssh', { command }));
  assert.equal((await run(`curl -s ${site.url}/health`)).stdout, 'all good\npassword=[REDACTED]\n');
  await run(`wget -qO- ${site.url}/`);
  failed(await gate.run('execute_ssh', { command: `curl ${site.url}/orders` }), 'APPROVAL_REQUIRED');
  const dates = await run(`printf 'GET /sent HTTP/1.0\\r\\n\\r\\n' | openssl s_client -connect 127.0.0.1:${secure.port} 2>/dev/null | openssl x509 -noout -enddate`);
  assert.match(dates.stdout, /^notAfter=/);
  assert.deepEqual([site.requests.filter((path) => path !== '/'), secure.requests], [['/health'], []]);
});

test('HTTP gives the status and a masked, bounded body, and follows no redirect', async (t) => {
  const gate = new Gate(t, { role: 'viewer' });
  const site = await serve(t, gate, answer), client = await gate.client();
  const probe = async (path, more) => succeeded(await client.call('network_probe', { target: site.url + path, ...more }));
  const health = await probe('/health'), broken = await probe('/status'), moved = await probe(''), large = await probe('/metrics');
  assert.deepEqual([health.ok, health.status, health.content_type, health.body], [true, 200, 'text/plain', 'all good\npassword=[REDACTED]\n']);
  assert.deepEqual([broken.ok, broken.status, broken.body], [false, 503, 'in chunks']);
  assert.deepEqual([moved.status, moved.location], [302, '/followed']);
  assert.ok(large.body_truncated && large.body.length > 3000 && large.body.length <= 4000);
  assert.equal((await probe('/health', { method: 'HEAD' })).body, '');
  assert.deepEqual(site.requests, ['/health', '/status', '/', '/metrics', '/health']);
});

test('another path is sent only after approval, and once', async (t) => {
  const gate = new Gate(t);
  const site = await serve(t, gate, answer), target = `http://me:w%40rd-of-mine@127.0.0.1:${site.port}/orders?page=2`;
  const waiting = failed(await gate.run('network_probe', { target }), 'APPROVAL_REQUIRED');
  assert.deepEqual(site.requests, []);
  assert.ok(!JSON.stringify(waiting).includes('of-mine'));
  gate.approve(waiting.plan_id);
  assert.equal(succeeded(await gate.run('plan_apply', { plan_id: waiting.plan_id })).body, `for ${`Basic ${btoa('me:w@rd-of-mine')}`.length}`);
  failed(await gate.run('network_probe', { target }), 'APPROVAL_REQUIRED');
  assert.notEqual((await gate.run('network_probe', { host: 'local,local', target })).ok, true);
  assert.deepEqual(site.requests, ['/orders?page=2']);
});

test('a port that is closed, bound elsewhere or no web server is a finding with its cause', async (t) => {
  const gate = new Gate(t);
  const server = net.createServer((socket) => socket.on('error', () => {}).resume().end('SSH-2.0-other\r\n'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  const { port } = server.address(), probe = async (target) => succeeded(await gate.run('network_probe', { target }));
  assert.equal((await probe(`${port}`)).ok, true);
  assert.match((await probe(`127.0.0.2:${port}`)).problem, /^connection refused; .* listens on 127\.0\.0\.1$/);
  assert.equal((await probe(`localhost:${await freePort()}`)).problem, 'connection refused; nothing listens on that port');
  assert.equal((await probe(`localhost:${port}/`)).problem, 'its answer is not HTTP');
  assert.match((await probe(`tls://localhost:${port}`)).problem, /^no TLS handshake/);
  assert.ok((await probe('dns:localhost')).addresses.includes('127.0.0.1'));
  assert.match((await probe('route:127.0.0.1')).route, /dev lo/);
});

test('TLS shows the certificate as the host judges it, and a stranger gets no query', async (t) => {
  const gate = new Gate(t);
  const site = await serve(t, gate, answer, 30), ended = await serve(t, gate, answer, -1);
  const seen = succeeded(await gate.run('network_probe', { target: `${site.url}/health` }));
  assert.deepEqual([seen.ok, seen.status, seen.certificate.trusted, seen.certificate.expires, seen.certificate.names], [false, 200, false, site.expires, 'IP Address:127.0.0.1']);
  assert.match(seen.problem, /does not trust its certificate \(unable to/);
  assert.equal((await gate.run('network_probe', { target: `tls://127.0.0.1:${ended.port}` })).problem, 'its certificate has expired');
  assert.match(succeeded(await gate.run('network_probe', { target: `${site.url}/?key=1` }, '--yes')).notes[0], /not sent/);
  assert.deepEqual([site.requests, ended.requests], [['/health'], []]);
});

test('a host without bash connects with nc', async (t) => {
  const gate = new Gate(t);
  const site = await serve(t, gate, answer);
  for (const name of ['nc', 'cat', 'sleep']) fs.symlinkSync('/bin/busybox', gate.file(name));
  const child = execFile('/bin/sh', [`${ROOT}/src/toolsets/linux/network/probe_connect.sh`, '127.0.0.1', site.port, 'talk'], { env: { PATH: gate.files } });
  child.stdin.end('GET /health HTTP/1.0\r\n\r\n');
  assert.match((await child.stdout.toArray()).join(''), /^open\nHTTP\/1.1 200 [^]*all good/);
});
