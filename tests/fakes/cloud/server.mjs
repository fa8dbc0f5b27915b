// A fake Hetzner, DigitalOcean, Vultr or Linode on loopback.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { Account, Refusal } from './account.mjs';
import digitalocean from './digitalocean.mjs';
import hetzner from './hetzner.mjs';
import linode from './linode.mjs';
import vultr from './vultr.mjs';

const DIALECTS = { hetzner, digitalocean, vultr, linode };
export const PROVIDERS = Object.keys(DIALECTS);

const HTML = '<html><head><title>502 Bad Gateway</title></head>\n<body><h1>Bad Gateway</h1>no upstream answered</body></html>';

function route(cloud, request) {
  if (request.headers.authorization !== `Bearer ${cloud.token}`) throw new Refusal('unauthorized', 'unable to authenticate');
  if (cloud.options.readOnly && request.method !== 'GET') throw new Refusal('forbidden', 'the token is read-only');
  for (const [pattern, handle] of Object.entries(cloud.dialect.routes)) {
    const found = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(`${request.method} ${request.path}`);
    if (found) return handle(cloud, request, ...found.slice(1));
  }
  throw new Refusal('missing', 'no such route');
}

function answer(cloud, request) {
  try {
    return route(cloud, request);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return cloud.dialect.refuse(error);
  }
}

/** Each gives [status, body, headers], or nothing to drop the connection. `act` carries the request out. */
const FAULTS = {
  rate: (cloud, act, { retryAfter }) => [...cloud.dialect.refuse(new Refusal('rate', 'too many requests')),
    { 'ratelimit-reset': Math.floor(Date.now() / 1000) + 3600, ...(retryAfter && { 'rEtRy-AfTeR': retryAfter }) }],
  html: (cloud, act, { status = 502 }) => [status, HTML],
  'html-after': (cloud, act) => act() && [502, HTML],
  dropped: () => undefined,
  lost: (cloud, act) => void act(),
  refuse: (cloud, act, { as = 'invalid', message, field }) => cloud.dialect.refuse(new Refusal(as, message, field)),
  reply: (cloud, act, { status = 200, body, headers }) => [status, body, headers],
};

async function serve(cloud, incoming, response) {
  const url = new URL(incoming.url, cloud.url);
  const text = await incoming.toArray().then((parts) => Buffer.concat(parts).toString(), () => null);
  if (text === null) return;
  const request = { method: incoming.method, path: url.pathname, query: Object.fromEntries(url.searchParams), headers: incoming.headers,
    body: text ? JSON.parse(text) : undefined };
  request.line = `${request.method} ${request.path}`;
  cloud.requests.push(request);
  await cloud.options.before?.(request);
  cloud.tick();
  const fault = cloud.faults.find(({ on, times }) => times > 0 && (typeof on === 'string' ? on === request.line : on.test(request.line)));
  if (fault) fault.times -= 1;
  const act = () => answer(cloud, request);
  const reply = fault ? FAULTS[fault.kind](cloud, act, fault) : act();
  await cloud.options.after?.(request);
  if (!reply) return void incoming.socket.destroy();
  const [status, body, headers] = reply;
  const isPage = typeof body === 'string';
  response.writeHead(status, { ...(body && { 'content-type': isPage ? 'text/html' : 'application/json' }), ...headers });
  response.end(isPage ? body : JSON.stringify(body));
}

/**
 * Gives the Account (machines, orders, keys, snapshots, sizes, add, addSnapshot, occupy, finish, failNextJob), and:
 *   config, env    for the gate: `cloud: cloud.config` and `env: cloud.env`
 *   requests       each with method, path, line, query, headers and body
 *   createLine     the `line` of an order
 *   fault(kind, on, { times })   `kind` is a key of FAULTS; `on` is a line or a pattern for one
 * The options, which stay open to change as `cloud.options`:
 *   t              closes it after that test
 *   address        of every new server; by default 127.0.0.1, 127.0.0.2 ...
 *   onCreate, onReboot, onDelete   get the machine (name, userData, keys, tags). The job lasts until they
 *                  resolve, and onCreate may give the address
 *   before, after  are awaited around the handling of each request
 *   bootRequests, jobRequests      how many requests that work lasts; Infinity lasts until finish()
 *   lag            for how many requests a new thing stays invisible
 *   pageSize, readOnly
 */
export async function startCloud(provider, options = {}) {
  const cloud = new Account(DIALECTS[provider], options);
  const server = http.createServer((incoming, response) => serve(cloud, incoming, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const token = randomBytes(24).toString('hex');
  Object.assign(cloud, {
    provider, url, token, requests: [], faults: [], createLine: cloud.dialect.createLine,
    config: { [provider]: { url, poll_interval: '10ms' } },
    env: { [`${provider.toUpperCase()}_TOKEN`]: token },
    fault: (kind, on, more) => cloud.faults.push({ kind, on, times: 1, ...more }),
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
  options.t?.after(cloud.close);
  return cloud;
}
