// Start-up, idle memory, call time and list size of opsgate and three other MCP servers, taking turns. See bench/run.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Gate } from '../tests/support/gate.mjs';
import { RawClient } from '../tests/support/raw.mjs';
import { startSshd } from '../tests/support/sshd.mjs';
import { median, timed } from './timing.mjs';

const ROUNDS = 15;
const CALLS = 200;
const SSH_CALLS = 10;
const modules = process.argv[2];
const endings = [];
const scope = { after: (end) => endings.push(end) };

/** The median, without the first, which may have to log in. */
async function warmMs(count, action) {
  const times = [];
  for (let i = 0; i <= count; i++) times.push(await timed(action));
  return median(times.slice(1));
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

// Node takes longer to fork than opsgate to start. So a shell is made ready, and the clock starts with the line that has it exec the server.
async function readyToRun(argv, env) {
  const client = new RawClient({ spawn: () => spawn('sh', ['-c', 'echo 0; read -r go; exec "$@"', 'sh', ...argv], { env, stdio: ['pipe', 'pipe', 'ignore'] }) });
  await client.next();
  return client;
}

async function measureServer({ argv, call, calls = CALLS, expect = /./ }, env) {
  const client = await readyToRun(argv, env);
  let tools;
  const startMs = await timed(async () => {
    client.write('');
    await client.initialize('2025-06-18');
    ({ tools } = await answer(client, 'tools/list'));
  });
  const idleMiB = Number(/VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${client.child.pid}/status`, 'utf8'))[1]) / 1024;
  const callMs = await warmMs(calls, async () => assert.match((await answer(client, 'tools/call', call)).content[0].text, expect));
  client.child.kill();
  await once(client.child, 'exit');
  return { startMs, idleMiB, callMs, tools: tools.length, listBytes: Buffer.byteLength(JSON.stringify(tools)) };
}

// From a shell that stays, for the same reason.
async function measureSsh(host, socket) {
  const ssh = ['ssh', '-F', '/dev/null', '-S', socket, '-p', host.port, '-i', host.identity, '-o', `UserKnownHostsFile=${host.known_hosts}`];
  const loop = 'while read -r go; do printf \'"%s"\\n\' "$("$@" uname -s </dev/null)"; done; "$@" -O exit';
  const shell = new RawClient({
    spawn: () => spawn('sh', ['-c', loop, 'sh', ...ssh, '-o', 'ControlMaster=auto', '-o', 'ControlPersist=30', host.ssh], { stdio: ['pipe', 'pipe', 'ignore'] }),
  });
  const callMs = await warmMs(SSH_CALLS, async () => {
    shell.write('');
    assert.equal(await shell.next(), 'Linux');
  });
  shell.child.stdin.end();
  await once(shell.child, 'exit');
  return { callMs };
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
const everything = gate.file('config.yaml', JSON.stringify({ hosts: { lab: host }, toolsets: ['linux', 'storage', 'proxmox', 'cloud', 'roles'] }));
const kubeconfig = await emptyCluster(gate), sshMcp = sshMcpConfig(gate, host);
const server = (how) => () => measureServer(how, gate.env);
const contenders = {
  'opsgate with no config, `system_get_server_info`': server({ argv: [gate.program, 'serve'], call: { name: 'system_get_server_info' } }),
  'opsgate with all toolsets, `execute_ssh` of `uname -s`': server({
    argv: [gate.program, 'serve', '--config', everything], call: { name: 'execute_ssh', arguments: { host: 'lab', command: 'uname -s' } }, calls: SSH_CALLS, expect: /Linux/,
  }),
  'server-everything, `echo`': server({
    argv: [process.execPath, `${modules}/@modelcontextprotocol/server-everything/dist/index.js`, 'stdio'], call: { name: 'echo', arguments: { message: 'hi' } },
  }),
  'kubernetes-mcp-server, `configuration_view`': server({
    argv: [`${modules}/kubernetes-mcp-server-linux-amd64/bin/kubernetes-mcp-server-linux-amd64`, '--kubeconfig', kubeconfig, '--cluster-provider', 'kubeconfig'],
    call: { name: 'configuration_view', arguments: {} },
  }),
  'ssh-mcp, `uname -s`': server({
    argv: [process.execPath, `${modules}/ssh-mcp/build/index.js`, `--config=${sshMcp}`, '--hostKeyMode=strict'],
    call: { name: 'read-command', arguments: { command: 'uname -s' } }, calls: SSH_CALLS, expect: /Linux/,
  }),
  '`ssh` over a ControlMaster, `uname -s`': () => measureSsh(host, gate.file('master')),
};

const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
for (let round = 0; round <= ROUNDS; round++) {
  for (const [name, measure] of Object.entries(contenders)) samples[name].push(await measure());
}
for (const end of endings) await end();

const rows = Object.entries(samples).map(([name, all]) => ({ name, ...Object.fromEntries(Object.keys(all[0]).map((key) => [key, median(all.slice(1).map((one) => one[key]))])) }));
console.log('| Server and call | Start, ms | Idle, MiB | Call, ms | Tools | `tools/list`, bytes |\n|---|---|---|---|---|---|');
for (const row of rows) console.log(`| ${[row.name, row.startMs?.toFixed(1), row.idleMiB?.toFixed(1), row.callMs.toFixed(2), row.tools, row.listBytes].join(' | ')} |`);

const [plain, full, echo, kubernetes, overSsh, bareSsh] = rows;
const best = (key) => Math.min(echo[key], kubernetes[key], overSsh[key]);
const fraction = (value) => `1/${(1 / value).toFixed(1).replace('.0', '')}`, whole = (value) => value.toFixed(0);
const targets = [
  ['Start with no config, of the fastest peer', plain.startMs / best('startMs'), 1 / 12, fraction],
  ['Start with all toolsets, of the fastest peer', full.startMs / best('startMs'), 1 / 12, fraction],
  ['Idle memory with all toolsets, of the smallest peer', full.idleMiB / best('idleMiB'), 1 / 8, fraction],
  ['A gated, recorded local read, of the ungated echo', plain.callMs / echo.callMs, 1, (value) => value.toFixed(2)],
  ['A warm `execute_ssh`, of ssh-mcp', full.callMs / overSsh.callMs, 1 / 10, fraction],
  ['A warm `execute_ssh`, of bare `ssh`', full.callMs / bareSsh.callMs, 1 / 3, fraction],
  ['Bytes a tool, with all toolsets', full.listBytes / full.tools, 650, whole],
  ['Bytes of `tools/list` with no config', plain.listBytes, 26_000, whole],
];
console.log('\n| Measure | Measured | Aim, at most |\n|---|---|---|');
for (const [name, value, aim, show] of targets) console.log(`| ${name} | ${show(value)}${value > aim ? ' (missed)' : ''} | ${show(aim)} |`);
process.exitCode = targets.every(([, value, aim]) => value <= aim) ? 0 : 1;
