// A fake Proxmox VE cluster over TLS: one endpoint for each node, each with its own certificate from the cluster's CA.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import os from 'node:os';
import path from 'node:path';
import { Gate } from '../../support/gate.mjs';
import { Cluster, Refusal, refuse } from './cluster.mjs';
import { answer, Page } from './routes.mjs';
import { faultsOf } from './schema.mjs';

export const TOKEN_ID = 'ops@pve!gate';
export const SECRET = '5c1f7a52-0d3e-4b68-9a41-7e2f6c9b8d10';

let made;
function certificates() {
  if (made) return made;
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'pve-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  const issue = (name, ...more) => {
    execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '2', '-subj', `/CN=${name}`,
      '-keyout', `${name}.key`, '-out', `${name}.pem`, ...more], { cwd: folder, stdio: 'pipe' });
    return { key: fs.readFileSync(`${folder}/${name}.key`), cert: fs.readFileSync(`${folder}/${name}.pem`) };
  };
  issue('ca');
  const leaves = [1, 2, 3].map((n) => issue(`node${n}`, '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'subjectAltName=IP:127.0.0.1', '-addext', 'basicConstraints=CA:FALSE'));
  made = { caFile: `${folder}/ca.pem`, leaves };
  return made;
}

/** Pairs part at & and ;, and a second = cuts the value short. */
function decode(form) {
  const parameters = {};
  for (const pair of form.split(/[&;]/).filter(Boolean)) {
    const [key, value = ''] = pair.split('=').map((part) => decodeURIComponent(part.replaceAll('+', ' ')));
    parameters[key] = key in parameters ? [parameters[key], value].flat() : value;
  }
  return parameters;
}

export class Proxmox extends Cluster {
  requests = [];
  /** Requests that the schema or the server's wire rules do not allow. */
  violations = [];
  /** As before 2025: an error is told only in the status line. */
  terse = false;
  #faults = [];

  /**
   * For requests whose "METHOD path" matches. `fault` is {drop: 'before' | 'after'} (the effect), {status, reason, body, headers},
   * or {before} (a function); `times` is 1 unless set, and `endpoint` limits it to one.
   */
  inject(pattern, fault) {
    this.#faults.push({ pattern, times: 1, ...fault });
  }

  get changes() {
    return this.requests.filter(({ method }) => method !== 'GET');
  }

  #handle(request, { method, path: at, parameters }, body) {
    if (request.headers.authorization !== `PVEAPIToken=${TOKEN_ID}=${SECRET}`) refuse('Authentication failed!', 401);
    const faults = faultsOf(method, at, parameters) ?? (request.headers['transfer-encoding'] || (body && /GET|DELETE/.test(method)) ? { body: 'is not allowed' } : null);
    if (faults) {
      this.violations.push({ method, at, faults });
      refuse('Parameter verification failed.', 400, faults);
    }
    const data = answer(this, method, at, parameters);
    return { status: 200, reason: 'OK', body: JSON.stringify(data instanceof Page ? data : { data }) };
  }

  #reply(...details) {
    try {
      return this.#handle(...details);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const body = JSON.stringify({ data: null, errors: error.errors, message: this.terse ? undefined : `${error.message}\n` });
      return { status: error.status, reason: error.message, body: error.status === 401 ? '' : body };
    }
  }

  async serve(endpoint, request, response) {
    const body = Buffer.concat(await request.toArray()).toString();
    const [at, query = ''] = request.url.replace(/^\/api2\/json/, '').split('?');
    const seen = { endpoint, method: request.method, path: at, parameters: decode(`${query}&${body}`) };
    this.requests.push(seen);
    const fault = this.#faults.find((one) => one.times > 0 && (one.endpoint ?? endpoint) === endpoint && one.pattern.test(`${seen.method} ${at}`)) ?? {};
    fault.times--;
    fault.before?.();
    const reply = fault.status || fault.drop === 'before' ? fault : this.#reply(request, seen, body);
    if (fault.drop) request.socket.destroy();
    else response.writeHead(reply.status, reply.reason, { 'Content-Type': 'application/json;charset=UTF-8', ...reply.headers }).end(reply.body);
  }
}

/** `settings` is an entry for `proxmox:`. The test fails if any request broke the schema. */
export async function startProxmox(t) {
  const pve = new Proxmox();
  const { caFile, leaves } = certificates();
  const servers = leaves.map((leaf, at) => https.createServer(leaf, (request, response) => pve.serve(at, request, response)).listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  pve.urls = servers.map((server) => `https://127.0.0.1:${server.address().port}`);
  pve.fingerprints = leaves.map(({ cert }) => new X509Certificate(cert).fingerprint256);
  pve.caFile = caFile;
  pve.settings = { urls: pve.urls, token_id: TOKEN_ID, token_env: 'PVE_TOKEN', ca_file: caFile };
  pve.close = (at) => servers[at].close().closeAllConnections();
  t.after(() => {
    servers.forEach((server, at) => pve.close(at));
    assert.deepEqual(pve.violations, []);
  });
  return pve;
}

/** A cluster, and a gate for it with an MCP client. `call` only asks; `apply` also approves. `use` changes the config. */
export async function withProxmox(t, config = {}, settings = {}) {
  const pve = await startProxmox(t);
  const gate = new Gate(t, null, { env: { PVE_TOKEN: SECRET } });
  let client;
  const use = async (more = {}, own = {}) => {
    gate.configure({ proxmox: { home: { ...pve.settings, ...own } }, ...more });
    await client?.close();
    client = await gate.client();
    return client;
  };
  await use(config, settings);
  const call = (tool, args) => client.call(tool, args);
  const apply = async (tool, args, waitSeconds = 200) => {
    const asked = await call(tool, { ...args, wait_seconds: waitSeconds });
    if (asked.code !== 'APPROVAL_REQUIRED') return asked;
    gate.approve(asked.plan_id);
    return { plan: asked.plan, ...await call('plan_apply', { plan_id: asked.plan_id, wait_seconds: waitSeconds }) };
  };
  return { pve, gate, call, apply, use };
}
