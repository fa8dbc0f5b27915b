// A load for the soak: a shared gate and a stdio server on one state, with jobs, groups and approvals.
import http from 'node:http';
import { startFleet } from '../tests/support/fleet.mjs';
import { PROBE, succeeded } from '../tests/support/gate.mjs';
import { MODERN, RawClient } from '../tests/support/raw.mjs';
import { listen, SharedGate } from '../tests/support/shared.mjs';

export async function start(t, env, evenly) {
  const fleet = await startFleet(t, ['web1', 'web2', 'web3']);
  const gate = new SharedGate(t, null, { program: PROBE });
  Object.assign(gate.env, env);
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
  const deck = MIX.flatMap(([share, send, code]) => Array(evenly ? 1 : share).fill({ send, isExpected: (envelope) => envelope.code === code }));

  async function stop() {
    agent.destroy();
    stdio.child.stdin.end();
    return [await gate.stop(), (await stdio.child.ended)[0]];
  }
  return { gate, approver, deck, stop, fronts: { HTTP: { pid: gate.server.pid, call: overHttp }, stdio: { pid: stdio.child.pid, call: overStdio } } };
}
