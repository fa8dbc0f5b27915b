// 200 clients, each with a connection and a session of its own, call as fast as they are answered. See bench/http.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import { succeeded } from '../tests/support/gate.mjs';
import { SharedGate } from '../tests/support/shared.mjs';

const CLIENTS = 200;
const SECONDS = Number(process.argv[2] ?? 60);
const TURNS = 3;
const TURN_SECONDS = 4;
const endings = [];

/** HTTP by hand, since a full client would cost more than the servers that it measures. */
class Client {
  #headers;
  #answer;
  #text = '';
  #id = 0;

  constructor(port, token) {
    this.#headers = `POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\nAuthorization: Bearer ${token}\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n`;
    this.socket = net.connect({ port, host: '127.0.0.1', noDelay: true }).setEncoding('latin1');
    this.socket.on('data', (part) => this.#take(part)).on('error', () => {}).on('close', () => this.#answer?.({ head: 'closed', body: '' }));
  }

  #take(part) {
    this.#text += part;
    const split = this.#text.indexOf('\r\n\r\n'), head = this.#text.slice(0, split), body = this.#text.slice(split + 4);
    const length = /content-length: (\d+)/i.exec(head)?.[1];
    if (split < 0 || (length ? body.length < length : !body.endsWith('0\r\n\r\n'))) return;
    this.#text = '';
    this.#answer({ head, body: /\{.*\}/.exec(body)?.[0] });
  }

  send(method, params) {
    const body = JSON.stringify({ jsonrpc: '2.0', id: method.startsWith('notifications/') ? undefined : ++this.#id, method, params });
    this.socket.write(`${this.#headers}Content-Length: ${body.length}\r\n\r\n${body}`);
    return new Promise((resolve) => { this.#answer = resolve; });
  }

  async open() {
    const { head } = await this.send('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } });
    this.#headers += `MCP-Protocol-Version: 2025-11-25\r\n${/mcp-session-id: \S+/i.exec(head)[0]}\r\n`;
    await this.send('notifications/initialized');
    return this;
  }

  async succeeds(call) {
    const { head, body } = await this.send('tools/call', call);
    const answer = head.startsWith('HTTP/1.1 200') && JSON.parse(body);
    return answer.id === this.#id && answer.result?.content.length === 1 && !answer.result.isError;
  }
}

const residentMiB = (pid) => Number(/VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
const cpuSeconds = (pid) => fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15).reduce((sum, ticks) => sum + ticks / 100, 0);

async function load({ port, pid, tokens, call }, seconds) {
  const clients = await Promise.all(tokens.map((token) => new Client(port, token).open()));
  const times = [], memory = [], start = performance.now(), cpu = cpuSeconds(pid);
  const watch = setInterval(() => memory.push(residentMiB(pid)), seconds * 100);
  let errors = 0;
  await Promise.all(clients.map(async (client) => {
    for (let sent; (sent = performance.now()) < start + seconds * 1000 && !client.socket.destroyed;) {
      if (await client.succeeds(call)) times.push(performance.now() - sent);
      else errors++;
    }
    if (client.socket.destroyed) errors++;
  }));
  clearInterval(watch);
  clients.forEach((client) => client.socket.destroy());
  return {
    calls: times.length, errors, memory, rate: times.length / (performance.now() - start) * 1000,
    cpuUs: (cpuSeconds(pid) - cpu) / times.length * 1e6, slowMs: Float64Array.from(times).sort()[Math.floor(times.length * 0.99)],
  };
}

async function startGate() {
  const gate = await new SharedGate({ after: (end) => endings.push(end) }).start();
  const tokens = Array.from({ length: CLIENTS }, (_, at) => gate.token(`client-${at}`, 'viewer'));
  return { gate, name: 'opsgate', port: Number(new URL(gate.url).port), pid: gate.server.pid, tokens, call: { name: 'system_get_server_info', arguments: {} } };
}

async function startEcho(name, style, tokens) {
  const echo = spawn(process.execPath, [`${import.meta.dirname}/http-echo.mjs`, style], { stdio: ['ignore', 'pipe', 'inherit'] });
  endings.push(() => echo.kill());
  return { name, port: Number((await once(echo.stdout, 'data'))[0]), pid: echo.pid, tokens, call: { name: 'echo', arguments: { message: 'hi' } } };
}

try {
  const ours = await startGate(), soak = await load(ours, SECONDS);
  const records = Number(ours.gate.sql("SELECT count(*) FROM audit WHERE tool = 'system_get_server_info' AND outcome = 'ok'"));
  succeeded(ours.gate.json(['log', '--verify']));
  console.log(`${CLIENTS} clients for ${SECONDS} s: ${soak.calls} calls, ${soak.errors} errors, ${records} records, the chain verifies.`);
  console.log(`Resident MiB, each tenth of the time: ${soak.memory.map((size) => size.toFixed(1)).join(' ')}\n`);

  const peers = [await startEcho('SDK echo, by default', 'events', ours.tokens), await startEcho('SDK echo, answering in plain JSON', 'json', ours.tokens)];
  const turns = new Map([ours, ...peers].map((server) => [server, []]));
  for (const peer of peers) await load(peer, TURN_SECONDS);
  for (let turn = 0; turn < TURNS; turn++) for (const [server, runs] of turns) runs.push(await load(server, TURN_SECONDS));
  const median = (server, pick) => turns.get(server).map(pick).sort((a, b) => a - b)[TURNS >> 1];
  const ratio = (server) => median(ours, (run) => run.rate) / median(server, (run) => run.rate);
  console.log('| | Calls a second | 99th percentile, ms | CPU for a call, µs | Resident MiB | opsgate\'s rate over this |\n|---|---|---|---|---|---|');
  for (const server of turns.keys()) {
    const cells = [(run) => run.rate, (run) => run.slowMs, (run) => run.cpuUs, (run) => run.memory.at(-1)].map((pick) => median(server, pick).toFixed(0));
    console.log(`| ${server.name} | ${cells.join(' | ')} | ${ratio(server).toFixed(1)} |`);
  }
  const errors = [soak, ...[...turns.values()].flat()].reduce((sum, run) => sum + run.errors, 0);
  console.log(`\nErrors in all: ${errors}. ${os.availableParallelism()} cores, Node ${process.versions.node}.`);
  const flat = soak.memory.at(-1) < soak.memory[1] * 1.1;
  process.exitCode = errors === 0 && records === soak.calls && flat && peers.every((peer) => ratio(peer) >= 2) ? 0 : 1;
} finally {
  for (const end of endings) await end();
}
