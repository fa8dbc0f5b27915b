// Started by bench/soak. A shared gate and a stdio server on one state take calls from 12 callers, among reloads and the monitor.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import { startFleet } from '../tests/support/fleet.mjs';
import { PROBE, succeeded } from '../tests/support/gate.mjs';
import { MODERN, RawClient } from '../tests/support/raw.mjs';
import { listen, SharedGate } from '../tests/support/shared.mjs';

const underSanitizer = process.argv[2] === '--threads';
const total = Number(process.argv[underSanitizer ? 3 : 2] ?? (underSanitizer ? 2000 : 100_000));
const CALLERS = 6, STRETCHES = 10, MIB_ALLOWED = 4, DESCRIPTORS_ALLOWED = 3;
const endings = [], t = { after: (end) => endings.push(end) };

const fleet = await startFleet(t, ['web1', 'web2', 'web3']);
const gate = new SharedGate(t, null, { program: PROBE });
gate.env.TSAN_OPTIONS = `log_path=${gate.home}/race`;
gate.configure({ hosts: fleet.hosts, files: { readable: [gate.files, '/etc'] }, fleet: { unasked: 3 }, http: { requests_per_minute: 1_000_000 },
  monitor: { every: '20s', profile: 'quick', hosts: ['web1'] }, notify: [{ url: await listen(t, (request, response) => response.end()) }] });
const token = gate.token('model'), approver = gate.token('person', 'admin', '--approver'), file = gate.file('read', 'password = x\n'.repeat(100));
await gate.start();

const agent = new http.Agent({ keepAlive: true });
async function overHttp(name, args) {
  const headers = { 'Accept': 'application/json, text/event-stream', 'MCP-Protocol-Version': '2026-07-28', 'Mcp-Method': 'tools/call', 'Mcp-Name': name };
  const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args, _meta: MODERN } };
  const { json, text } = await gate.request('/mcp', { token, agent, headers, body });
  return (json ?? JSON.parse(text.trim().split('data: ').at(-1))).result.structuredContent;
}

const stdio = new RawClient(gate), waiting = new Map();
await stdio.initialize('2025-11-25');
stdio.child.stderr.pipe(process.stderr);
void (async () => {
  for (let message; (message = await stdio.next());) {
    waiting.get(message.id)?.(message.result.structuredContent);
    waiting.delete(message.id);
  }
})();
const overStdio = (name, args) => new Promise((resolve) => waiting.set(stdio.send('tools/call', { name, arguments: args }), resolve));

async function approvedWrite(call, own, number) {
  const { plan_id } = await call('file_write', { host: 'local', path: gate.file(own), content: `${number}\n` });
  succeeded(await gate.api(approver, 'approve', { plan_id }));
  return call('plan_apply', { plan_id });
}

/** How many in 1,000, the call, and the code that it must end with. `own` is a name that no other caller uses. */
const MIX = [
  [400, (call) => call('system_get_server_info', {})],
  [150, (call) => call('system_list_controllers', {})],
  [100, (call) => call('job_list', { state: 'running' })],
  [100, (call) => call('audit_search', { limit: 3 })],
  [100, (call, own, number) => call('file_read', { [`wrong${number}`]: 1 }), 'INVALID_ARGUMENT'],
  [75, (call, own, number) => call('plan_get', { plan_id: `${number}` }), 'NOT_FOUND'],
  [25, (call) => call('file_read', { path: '/etc/shadow' }), 'PERMISSION_DENIED'],
  [20, (call) => call('file_read', { path: file })],
  [10, (call) => call('execute_ssh', { host: 'web2', command: 'uname -r' })],
  [8, (call, own) => call('probe_mark', { host: 'local', path: gate.file(`${own}.mark`) })],
  [5, (call) => call('file_read', { host: 'web', path: '/etc/passwd' })],
  [4, approvedWrite],
  [2, (call, own) => call('probe_job', { host: 'local', path: gate.file(`${own}.job`), wait_seconds: 600 })],
  [1, (call, own) => call('probe_mark', { host: 'web', path: `${fleet.folder}/${own}`, wait_seconds: 600 })],
];
// Under the sanitizer, each kind as often as any other.
const deck = MIX.flatMap(([share, ...kind]) => Array(underSanitizer ? 1 : share).fill(kind));

let made = 0;
const surprises = [];
async function caller(call, own, end) {
  while (made < end) {
    const number = made++, [send, code] = deck[number * 37 % deck.length];
    const envelope = await send(call, own, number);
    if (envelope.code !== code) surprises.push(envelope);
  }
}

function measure(pid) {
  const field = (name) => Number(new RegExp(`${name}:\\s*(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  const children = execFileSync('ps', ['-e', '-o', 'ppid='], { encoding: 'utf8' }).split('\n').filter((parent) => Number(parent) === pid).length;
  // Each pooled connection is a child with three pipes, and a pool fills as calls happen to overlap.
  return { MiB: Math.round(field('RssAnon') / 102.4) / 10, descriptors: fs.readdirSync(`/proc/${pid}/fd`).length - 3 * children, children, threads: field('Threads') };
}

const samples = { HTTP: [], stdio: [] };
try {
  for (let stretch = 1; stretch <= STRETCHES; stretch++) {
    const end = total * stretch / STRETCHES;
    await Promise.all([...[overHttp, overStdio].flatMap((call) => Array.from({ length: CALLERS }, (_, at) => caller(call, `${call.name}${at}`, end))),
      gate.reload(), gate.request('/metrics', { token }), gate.api(approver, 'fleet').then(succeeded)]);
    for (const [front, pid] of [['HTTP', gate.server.pid], ['stdio', stdio.child.pid]]) samples[front].push({ calls: made, ...measure(pid) });
    console.error(JSON.stringify([samples.HTTP.at(-1), samples.stdio.at(-1)]));
  }
  agent.destroy();
  stdio.child.stdin.end();
  const exits = [await gate.stop(), (await stdio.child.ended)[0]];
  const races = fs.readdirSync(gate.home).filter((name) => name.startsWith('race.')).map((name) => fs.readFileSync(`${gate.home}/${name}`, 'utf8'));
  console.log(`${races.join('')}${made} calls, ${surprises.length} with an unexpected answer. ${succeeded(gate.json(['log', '--verify'])).message}`);
  assert.deepEqual([races.length, surprises.slice(0, 5), exits], [0, [], [0, 0]]);
  assert.notEqual(gate.sql("SELECT count(*) FROM audit WHERE source = 'monitor'"), '0');
  for (const [front, rows] of underSanitizer ? [] : Object.entries(samples)) {
    console.log(front);
    console.table(rows);
    // The least of three samples, since the monitor may be at work during one.
    const growth = (key) => Math.min(...rows.slice(-3).map((row) => row[key])) - Math.min(...rows.slice(2, 5).map((row) => row[key]));
    assert.ok(growth('MiB') <= MIB_ALLOWED && growth('descriptors') <= DESCRIPTORS_ALLOWED && growth('children') <= 8, `${front} grows`);
  }
} finally {
  for (const end of endings.reverse()) await end();
}
