// A shared gate on a port of loopback, with its tokens and clients.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import os from 'node:os';
import path from 'node:path';
import { Gate, succeeded } from './gate.mjs';
import { until } from './wait.mjs';

export const CACHE = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'opsgate');

export const eraOf = (revision) =>
  (revision >= '2026' ? { versionNegotiation: { mode: { pin: revision } } } : { supportedProtocolVersions: [revision] });

/** Connects the official client. Its `call` gives the envelope. */
export async function connect(t, transport, revision = '2025-11-25') {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { elicitation: { form: {} } }, ...eraOf(revision) });
  client.setRequestHandler('elicitation/create', async () => ({ action: 'accept', content: { decision: 'approve' } }));
  await client.connect(transport);
  t.after(() => client.close());
  client.call = async (name, args = {}, options = {}) =>
    JSON.parse((await client.callTool({ name, arguments: args }, { timeout: 120_000, ...options })).content[0].text);
  return client;
}

/** A server on loopback that ends with the test. `handle` gets the request with its `body`. */
export async function listen(t, handle, port = 0) {
  const server = http.createServer(async (request, response) => {
    request.body = Buffer.concat(await request.toArray()).toString();
    handle(request, response);
  }).listen(port, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A self-signed certificate for 127.0.0.1, as the keys of `http`. */
export function certificate(folder, name = 'gate') {
  const [cert_file, key_file] = ['crt', 'key'].map((end) => path.join(folder, `${name}.${end}`));
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '2',
    '-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key_file, '-out', cert_file], { stdio: 'ignore' });
  return { cert_file, key_file };
}

export class SharedGate extends Gate {
  #t;
  #servers;

  constructor(t, config = {}, options = {}) {
    const servers = [];
    // Before the folder goes, and gently, so that the sanitizer gets to look for leaks.
    t.after(() => Promise.all(servers.map(async (server) => {
      server.kill('SIGTERM');
      setTimeout(() => server.kill('SIGINT'), 50);
      await server.ended;
    })));
    super(t, config, options);
    this.#t = t;
    this.#servers = servers;
  }

  /** The monitor is off unless the config has that key. */
  configure(config) {
    super.configure(typeof config === 'string' ? config : { monitor: { enabled: false }, ...config });
  }

  token(name, role = 'admin', ...flags) {
    return succeeded(this.json(['token', 'add', name, '--role', role, ...flags])).token;
  }

  async launch(args, ready) {
    const server = this.server = spawn(this.program, args, { cwd: this.home, env: this.env, stdio: ['ignore', 'pipe', 'pipe'] });
    server.ended = once(server, 'close');
    this.#servers.push(server);
    this.said = '';
    for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => { this.said += text; });
    return until('the gate serves', () => {
      if (server.exitCode !== null) throw new Error(`the gate ended: ${this.said}`);
      return ready.exec(this.said);
    });
  }

  async start(address = '127.0.0.1:0') {
    [, this.url] = await this.launch(['serve', '--http', address], /Serving MCP at (\S+)\/mcp/);
    return this;
  }

  async stop() {
    this.server.kill('SIGTERM');
    return (await this.server.ended)[0];
  }

  /** Returns what the gate said about it. */
  async reload(config) {
    const from = this.said.length;
    if (config) this.configure(config);
    this.server.kill('SIGHUP');
    return (await until('the gate has reloaded', () => /The config was.*\n/.exec(this.said.slice(from))))[0];
  }

  /** One request on a new connection. An object as `body` is sent as JSON. */
  request(target, { token, body, headers, method = body === undefined ? 'GET' : 'POST', ...more } = {}) {
    return new Promise((resolve, reject) => {
      const all = { 'Content-Type': 'application/json', ...(token && { Authorization: `Bearer ${token}` }), ...headers };
      (this.url.startsWith('https') ? https : http).request(this.url, { path: target, method, headers: all, agent: false, ...more }, (response) => {
        response.toArray().then((parts) => {
          const text = Buffer.concat(parts).toString();
          const json = text && response.headers['content-type'] === 'application/json' ? JSON.parse(text) : undefined;
          resolve({ status: response.statusCode, headers: response.headers, text, json });
        }, reject);
      }).on('error', reject).end(typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
    });
  }

  async api(token, operation, body = {}) {
    return (await this.request(`/api/${operation}`, { token, body })).json;
  }

  mcp(token, revision) {
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    return connect(this.#t, new StreamableHTTPClientTransport(new URL(`${this.url}/mcp`), { requestInit }), revision);
  }

  /** Another account's command line, which has nothing but the address and a token. */
  remote(token, env = {}) {
    return new Gate(this.#t, null, { program: this.program, env: { OPSGATE_URL: this.url, OPSGATE_TOKEN: token, ...env } });
  }
}
