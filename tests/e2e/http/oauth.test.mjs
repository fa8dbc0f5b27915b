import { ClientCredentialsProvider, discoverOAuthProtectedResourceMetadata, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import assert from 'node:assert/strict';
import crypto from 'node:crypto';
import { test } from 'node:test';
import { failed, PROBE, succeeded } from '../../support/gate.mjs';
import { connect, listen, SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

const encoded = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
const now = () => Math.floor(Date.now() / 1000);

function keyPair(kid, type) {
  const pair = crypto.generateKeyPairSync(type, { modulusLength: 2048, namedCurve: 'P-256' });
  return { ...pair, kid, alg: type === 'ec' ? 'ES256' : 'RS256', jwk: { ...pair.publicKey.export({ format: 'jwk' }), kid, use: 'sig' } };
}

test('OAuth', async (t) => {
  const rsa = keyPair('r1', 'rsa'), ec = keyPair('e1', 'ec'), published = [rsa, ec];
  const issuer = `${await listen(t, ({ url }, response) => response.end(JSON.stringify({
    '/realm/.well-known/openid-configuration': { issuer, jwks_uri: `${issuer}/keys` },
    '/realm/keys': { keys: published.map((key) => key.jwk) },
  }[url] ?? {})))}/realm`;
  const gate = await new SharedGate(t, { oauth: { issuer } }).start();
  const unsigned = (claims, header) =>
    `${encoded(header)}.${encoded({ iss: issuer, aud: `${gate.url}/mcp`, sub: 'dana', exp: now() + 600, scope: 'openid opsgate:operator', ...claims })}`;
  function jwt(claims, { privateKey, kid, alg } = rsa, header = {}) {
    const text = unsigned(claims, { alg, kid, ...header });
    const style = alg === 'PS256' ? { padding: crypto.constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 } : { dsaEncoding: 'ieee-p1363' };
    return `${text}.${crypto.sign('sha256', Buffer.from(text), { key: privateKey, ...style }).toString('base64url')}`;
  }
  const knock = (token) => gate.request('/api/status', { token, body: {} });

  await t.test('the official client finds the issuer', async () => {
    const [, resourceMetadataUrl] = /resource_metadata="(.*?)"/.exec((await gate.request('/mcp', { body: {} })).headers['www-authenticate']);
    for (const options of [{ resourceMetadataUrl }, {}]) {
      const metadata = await discoverOAuthProtectedResourceMetadata(`${gate.url}/mcp`, options);
      assert.deepEqual([metadata.resource, metadata.authorization_servers], [`${gate.url}/mcp`, [issuer]]);
    }
  });

  await t.test('a good JWT is a principal with a role, and never an approver', async () => {
    for (const key of [rsa, ec, { ...rsa, alg: 'PS256' }]) {
      const info = await (await gate.mcp(jwt({ aud: ['other', `${gate.url}/mcp`] }, key))).call('system_get_server_info');
      assert.deepEqual([info.principal, info.role], ['oauth:dana', 'operator']);
    }
    failed(await gate.api(jwt({ scope: 'opsgate:admin', approver: true }), 'approve', { plan_id: 'x' }), 'PERMISSION_DENIED', 'approver');
    assert.equal((await knock(gate.token('static'))).status, 200);
  });

  await t.test('every flaw is 401, and no role is 403', async () => {
    const [head, , signature] = jwt({}).split('.'), shared = unsigned({}, { alg: 'HS256', kid: 'r1' });
    const flawed = {
      expired: jwt({ exp: now() - 600 }), endless: jwt({ exp: undefined }), early: jwt({ nbf: now() + 600 }),
      audience: jwt({ aud: `${gate.url}/mcp/other` }), 'no audience': jwt({ aud: undefined }), issuer: jwt({ iss: `${issuer}2` }),
      'no subject': jwt({ sub: undefined }), 'hidden subject': jwt({ sub: 'a\nb' }), 'foreign key': jwt({}, keyPair('e1', 'ec')),
      'key of another type': jwt({}, { ...ec, kid: 'r1' }), critical: jwt({}, rsa, { crit: ['x'] }),
      edited: `${head}.${jwt({ scope: 'opsgate:admin' }).split('.')[1]}.${signature}`, none: `${unsigned({}, { alg: 'none' })}.`,
      'public key as a secret': `${shared}.${crypto.createHmac('sha256', rsa.publicKey.export({ type: 'spki', format: 'pem' })).update(shared).digest('base64url')}`,
      'short signature': jwt({}, ec).slice(0, -40), 'zero signature': `${unsigned({}, { alg: 'ES256' })}.${'A'.repeat(86)}`, dots: '..',
    };
    for (const [flaw, token] of Object.entries(flawed)) assert.equal((await knock(token)).status, 401, flaw);
    const refused = await knock(jwt({ scope: 'openid opsgate:adminx' }));
    assert.equal(refused.status, 403);
    assert.match(refused.headers['www-authenticate'], /insufficient_scope/);
  });

  await t.test('a new key of the issuer is picked up', async () => {
    published.push(keyPair('e2', 'ec'));
    await until('it is taken', async () => (await knock(jwt({}, published[2]))).status === 200);
  });

  await t.test('keys from a file, and roles from a nested claim', async () => {
    const jwks_file = gate.file('keys.json', JSON.stringify({ keys: [ec.jwk] }));
    await gate.reload({ oauth: { issuer, jwks_file, audience: 'ops', claim: 'realm_access.roles', roles: { viewer: 'staff', admin: ['sre'] } } });
    const roleOf = async (roles) => (await knock(jwt({ aud: 'ops', realm_access: { roles } }, ec))).json.role;
    assert.deepEqual([await roleOf(['staff']), await roleOf(['staff', 'sre']), await roleOf([])], ['viewer', 'admin', undefined]);
  });

  await t.test('without the keys nobody gets in, and the token is not blamed', async () => {
    await gate.reload({ oauth: { issuer, jwks_url: `${issuer}/gone` } });
    assert.equal((await knock(jwt({}))).status, 503);
  });
});

test('a client gets the least scope, and more only for a call that needs it', async (t) => {
  const key = keyPair('e1', 'ec'), granted = [];
  const jwt = (claims) => {
    const text = `${encoded({ alg: key.alg, kid: key.kid })}.${encoded({ iss: issuer, aud: `${gate.url}/mcp`, sub: 'dana', exp: now() + 600, ...claims })}`;
    return `${text}.${crypto.sign('sha256', Buffer.from(text), { key: key.privateKey, dsaEncoding: 'ieee-p1363' }).toString('base64url')}`;
  };
  // It grants whatever is asked for.
  const issuer = await listen(t, ({ url, body }, response) => {
    const scope = new URLSearchParams(body).get('scope');
    if (url === '/token') granted.push(scope);
    response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify(url === '/token'
      ? { access_token: jwt({ scope }), token_type: 'Bearer' }
      : { issuer, authorization_endpoint: `${issuer}/authorize`, token_endpoint: `${issuer}/token`, response_types_supported: ['code'] }));
  });
  const gate = new SharedGate(t, {}, { program: PROBE }), oauth = { issuer, jwks_file: gate.file('keys.json', JSON.stringify({ keys: [key.jwk] })) };
  gate.configure({ oauth });
  await gate.start();
  const mark = { host: 'local', path: gate.file('mark') };
  const scopeOf = (response) => [response.status, /\bscope="(.*?)"/.exec(response.headers['www-authenticate'])?.[1]];
  const advertised = async () => [scopeOf(await gate.request('/mcp', { body: {} })), (await gate.request('/.well-known/oauth-protected-resource/mcp')).json.scopes_supported];
  const call = (token, name, args) => gate.request('/mcp', { token, headers: { Accept: 'application/json, text/event-stream' },
    body: { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args, _meta: { progressToken: 1 } } } });

  for (const revision of ['2025-11-25', '2026-07-28']) await t.test(`the official client steps up in ${revision}`, async (t) => {
    granted.length = 0;
    const authProvider = new ClientCredentialsProvider({ clientId: 'test', clientSecret: 'test', expectedIssuer: issuer });
    const client = await connect(t, new StreamableHTTPClientTransport(new URL(`${gate.url}/mcp`), { authProvider }), revision);
    assert.deepEqual([(await client.call('system_get_server_info')).role, granted], ['viewer', ['opsgate:viewer']]);
    succeeded(await client.call('probe_mark', mark));
    assert.equal((await client.call('system_get_server_info')).role, 'operator');
    assert.doesNotMatch(granted.join(' '), /admin/);
  });

  await t.test('the 403 names the scope of that very action, and the refusal is on record', async () => {
    const viewer = jwt({ scope: 'opsgate:viewer' });
    assert.deepEqual(await advertised(), [[401, 'opsgate:viewer'], ['opsgate:viewer']]);
    const refused = await call(viewer, 'probe_mark', mark);
    assert.match(refused.headers['www-authenticate'], /error="insufficient_scope", scope="opsgate:operator", resource_metadata="http/);
    assert.deepEqual([refused.status, gate.log().at(-1).outcome, gate.log().at(-1).rule], [403, 'refused', 'role']);
    assert.deepEqual(scopeOf(await call(viewer, 'probe_actions', { ...mark, action: 'wipe' })), [403, 'opsgate:admin']);
    const wrapped = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'tool_call', arguments: { tool: 'probe_mark', arguments: mark } } };
    assert.deepEqual(scopeOf(await gate.request('/mcp', { token: viewer, body: wrapped, headers: { 'Opsgate-Tools': 'compact' } })), [403, 'opsgate:operator']);
    assert.deepEqual(scopeOf(await gate.request('/api/call', { token: viewer, body: { tool: 'probe_mark', arguments: mark } })), [403, 'opsgate:operator']);
    assert.deepEqual(scopeOf(await call(jwt({ scope: 'openid' }), 'probe_mark', mark)), [403, 'opsgate:viewer']);
    assert.deepEqual(scopeOf(await call(gate.token('static', 'viewer'), 'probe_mark', mark)), [200, undefined]);
    failed(await (await gate.remote(viewer).client()).call('probe_mark', mark), 'PERMISSION_DENIED', 'role');
  });

  await t.test('the scopes are those of the config, and roles from another claim have none', async () => {
    await gate.reload({ oauth: { ...oauth, claim: 'scp', roles: { operator: ['ops.change', 'ops.legacy'], admin: 'ops.all' } } });
    assert.deepEqual(await advertised(), [[401, 'ops.change'], ['ops.change']]);
    await gate.reload({ oauth: { ...oauth, advertised_role: 'operator' } });
    assert.deepEqual(await advertised(), [[401, 'opsgate:operator'], ['opsgate:operator']]);
    await gate.reload({ oauth: { ...oauth, claim: 'groups' } });
    assert.deepEqual(await advertised(), [[401, undefined], undefined]);
    assert.deepEqual(scopeOf(await call(jwt({ groups: ['opsgate:viewer'] }), 'probe_mark', mark)), [200, undefined]);
  });
});
