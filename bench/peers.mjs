// Start-up, idle memory, call time and list size of opsgate and three other MCP servers, taking turns. See bench/run.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Gate } from '../tests/support/gate.mjs';
import { RawClient } from '../tests/support/raw.mjs';
import { startSshd } from '../tests/support/sshd.mjs';

const STARTS = 15;
const CALLS = 200;
const SSH_CALLS = 10;
const modules = process.argv[2];
const endings = [];
const scope = { after: (end) => endings.push(end) };
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

async function answer(client, method, params) {
  const id = client.send(method, params);
  for (;;) {
    const message = await client.next();
    if (message.id !== id) continue;
    if (message.error || message.result.isError) throw new Error(JSON.stringify(message));
    return message.result;
  }
}

async function measureOnce({ argv: [program, ...args], call, calls = CALLS }, env) {
  let client, tools, executedAt;
  const startMs = await timed(async () => {
    client = new RawClient({ spawn: () => spawn(program, args, { env, stdio: ['pipe', 'pipe', 'ignore'] }) });
    executedAt = performance.now();
    await client.initialize('2025-06-18');
    ({ tools } = await answer(client, 'tools/list'));
  });
  const execMs = performance.now() - executedAt;
  const idleMiB = Number(/VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${client.child.pid}/status`, 'utf8'))[1]) / 1024;
  const times = [];
  for (let i = 0; i <= calls; i++) times.push(await timed(() => answer(client, 'tools/call', call)));
  client.child.kill();
  await once(client.child, 'exit');
  return { startMs, execMs, idleMiB, callMs: median(times.slice(1)), toolBytes: JSON.stringify(tools).length / tools.length };
}

async function emptyCluster(gate) {
  const server = http.createServer((request, response) => response.setHeader('content-type', 'application/json').end('{"versions":[],"groups":[],"resources":[]}'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.after(() => server.close());
  return gate.file('kubeconfig', JSON.stringify({
    apiVersion: 'v1', kind: 'Config', 'current-context': 'c', users: [{ name: 'u', user: {} }], contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server: `http://127.0.0.1:${server.address().port}` } }],
  }));
}

function sshMcpConfig(gate, host) {
  const fingerprint = execFileSync('ssh-keygen', ['-lf', host.known_hosts], { encoding: 'utf8' }).split(' ')[1];
  const profile = { name: 'lab', host: '127.0.0.1', port: host.port, user: os.userInfo().username, auth: 'key', keyRef: host.identity, trustedHostKey: fingerprint, role: 'viewer', group: 'dev' };
  const file = gate.file('ssh-mcp/config.toml', `[defaults]\ndefaultProfile = "lab"\n[[profiles]]\n${Object.entries(profile).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`).join('')}`, 0o600);
  fs.chmodSync(path.dirname(file), 0o700);
  return file;
}

const gate = new Gate(scope, null);
const { host } = await startSshd(scope);
const servers = {
  'opsgate, `system_get_server_info`': { argv: [gate.program, 'serve'], call: { name: 'system_get_server_info' } },
  'server-everything, `echo`': {
    argv: [process.execPath, `${modules}/@modelcontextprotocol/server-everything/dist/index.js`, 'stdio'], call: { name: 'echo', arguments: { message: 'hi' } },
  },
  'kubernetes-mcp-server, `configuration_view`': {
    argv: [`${modules}/kubernetes-mcp-server-linux-amd64/bin/kubernetes-mcp-server-linux-amd64`, '--kubeconfig', await emptyCluster(gate), '--cluster-provider', 'kubeconfig'],
    call: { name: 'configuration_view', arguments: {} },
  },
  'ssh-mcp, `uname -s` over SSH': {
    argv: [process.execPath, `${modules}/ssh-mcp/build/index.js`, `--config=${sshMcpConfig(gate, host)}`, '--hostKeyMode=strict'],
    call: { name: 'read-command', arguments: { command: 'uname -s' } }, calls: SSH_CALLS,
  },
  'opsgate, `system_get_status` over SSH': {
    argv: [gate.program, 'serve', '--config', gate.file('config.yaml', JSON.stringify({ hosts: { lab: host } }))],
    call: { name: 'system_get_status', arguments: { host: 'lab' } }, calls: SSH_CALLS,
  },
};

const samples = Object.fromEntries(Object.keys(servers).map((name) => [name, []]));
for (let round = 0; round <= STARTS; round++) {
  for (const [name, server] of Object.entries(servers)) samples[name].push(await measureOnce(server, gate.env));
}
for (const end of endings) await end();

const MEASURES = ['startMs', 'execMs', 'idleMiB', 'callMs', 'toolBytes'];
const rows = Object.entries(samples).map(([name, all]) => ({ name, ...Object.fromEntries(MEASURES.map((key) => [key, median(all.slice(1).map((one) => one[key]))])) }));
const [ours, echo] = rows;
const best = (key) => Math.min(...rows.filter(({ name }) => !name.startsWith('opsgate')).map((row) => row[key]));
console.log('| Server and call | Start, ms | From exec, ms | Idle, MiB | Call, ms | Bytes a tool |\n|---|---|---|---|---|---|');
for (const row of rows) console.log(`| ${row.name} | ${row.startMs.toFixed(1)} | ${row.execMs.toFixed(1)} | ${row.idleMiB.toFixed(1)} | ${row.callMs.toFixed(3)} | ${row.toolBytes.toFixed(0)} |`);
console.log(`\nStart: 1/${(best('startMs') / ours.startMs).toFixed(1)} of the fastest peer, and 1/${(best('execMs') / ours.execMs).toFixed(1)} from exec. Idle memory: 1/${(best('idleMiB') / ours.idleMiB).toFixed(1)} of the smallest.`);
console.log(`A gated and recorded call: ${(ours.callMs / echo.callMs).toFixed(2)} times the reference server's echo.`);
