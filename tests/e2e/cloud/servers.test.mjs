// Cloud servers in the gate and in the one inventory.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { cloudGate, register, sshSettings, withCloud } from '../../support/cloud.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';
import { makeKey, sshdMissing, startSshd } from '../../support/sshd.mjs';
import { until } from '../../support/wait.mjs';

/** Each action: its tier, whether safe mode refuses it, and what else it needs. */
const ACTIONS = {
  server_info: { list: ['green'], status: ['green'], health: ['green'], sizes: ['green'] },
  server_logs: { logs: ['green'], monitor: ['green'] },
  server_manage: { add: ['red'], remove: ['red'], destroy: ['red', true] },
  server_maintain: { update: ['red'], restart: ['red', true], maintain: ['red', true] },
  server_secure: { 'secure-setup': ['red'], 'secure-audit': ['green'], 'firewall-setup': ['red'], 'firewall-add': ['red'], 'firewall-remove': ['red'],
    'firewall-status': ['green'], 'domain-set': ['red'], 'domain-remove': ['red'], 'domain-check': ['green'], 'domain-info': ['green'] },
  server_backup: { 'backup-create': ['yellow'], 'backup-list': ['green'], 'backup-restore': ['red', true], 'snapshot-create': ['red', true],
    'snapshot-list': ['green'], 'snapshot-delete': ['red', true] },
  server_provision: { '': ['red', true] },
};
const CALLS = Object.entries(ACTIONS).flatMap(([tool, actions]) => Object.entries(actions).map(([action, [tier, blocked = false]]) =>
  ({ tool, tier, blocked, args: action ? { action } : { provider: 'hetzner', name: 'web-1' } })));
const toolsets = (gate) => new Set(gate.json(['tools']).tools.map(({ toolset }) => toolset));
const controllers = async (call) => succeeded(await call('system_list_controllers')).controllers.map((row) => [row.controller_id, row.groups]);

describe('cloud servers', { concurrency: 4, skip: sshdMissing() }, () => {
  test('all 29 actions have their tier, and safe mode refuses seven on every front', async (t) => {
    const gate = new SharedGate(t, { toolsets: ['cloud'] }, { env: { QUICKLIFY_SAFE_MODE: 'maybe' } });
    await gate.start();
    const client = await gate.client();
    const token = gate.token('model');
    assert.deepEqual([CALLS.length, CALLS.filter(({ blocked }) => blocked).length], [29, 7]);
    for (const { tool, args, blocked } of CALLS) {
      assert.equal((await client.call(tool, args)).rule === 'safe_mode', blocked, `${tool} ${args.action}`);
      if (!blocked) continue;
      failed(await gate.run(tool, args, '--yes'), 'PERMISSION_DENIED', 'safe_mode');
      const remote = gate.json(['call', tool, JSON.stringify(args)], { env: { OPSGATE_URL: gate.url, OPSGATE_TOKEN: token, QUICKLIFY_SAFE_MODE: '' } });
      assert.doesNotMatch(failed(remote, 'PERMISSION_DENIED', 'safe_mode').hint, /SAFE_MODE|turn/);
    }
    const recorded = gate.log('--limit', '200').filter(({ source }) => source === 'llm');
    for (const { tool, args, tier } of CALLS) assert.equal(recorded.find((row) => row.tool === tool && row.arguments.action === args.action).tier, tier, `${tool} ${args.action}`);
  });

  test('the annotations are fixed, and each description names both modes', async (t) => {
    const { tools } = await (await new Gate(t, { toolsets: ['cloud'] }).client()).listTools();
    const expected = { server_info: [true, false, true], server_logs: [true, false, true], server_maintain: [false, false, true], server_secure: [false, false, true],
      server_manage: [false, true, false], server_backup: [false, true, false], server_provision: [false, true, false] };
    for (const [name, [readOnlyHint, destructiveHint, idempotentHint]] of Object.entries(expected)) {
      const tool = tools.find((one) => one.name === name);
      assert.deepEqual(tool.annotations, { readOnlyHint, destructiveHint, idempotentHint, openWorldHint: true }, name);
      assert.match(tool.description, /coolify.*bare|bare.*coolify/i, name);
      assert.doesNotMatch(Object.keys(tool.inputSchema.properties).join(), /token|url/i);
    }
  });

  test('the toolset is on with a token or a server, and finding that out touches nothing', (t) => {
    const gate = new Gate(t, { policy: [{ tool: '*', hosts: ['cloud', 'vultr'], tier: 'red' }] }, { env: { VULTR_TOKEN: ' ' } });
    assert.deepEqual([toolsets(gate).has('cloud'), fs.existsSync(gate.state)], [false, false]);
    gate.cli(['plans']);
    assert.ok(!toolsets(gate).has('cloud'));
    assert.ok(toolsets(new Gate(t, {}, { env: { LINODE_TOKEN: 'x' } })).has('cloud'));
    register(gate);
    assert.ok(toolsets(gate).has('cloud'));
    gate.configure({ policy: [{ tool: 'file_write', hosts: ['web-1'], tier: 'black' }] });
    succeeded(gate.call('server_manage', { action: 'remove', server: 'web-1' }, '--yes'));
    assert.ok(!toolsets(gate).has('cloud'));
  });

  test('a server is a host wherever hosts are', async (t) => {
    const sshd = await startSshd(t);
    const gate = cloudGate(t, sshd.host, { servers: [{}, { name: 'booting', id: null, ip: null, state: 'pending' }] });
    const path = gate.file('a', 'hello');
    for (const host of ['web-1', '127.0.0.1']) assert.match(JSON.stringify(succeeded(await gate.run('file_read', { host, path }))), /hello/);
    assert.equal(sshd.logins(), 2);
    for (const host of ['cloud', 'hetzner']) assert.deepEqual(succeeded(await gate.run('file_read', { host, path })).answers.map(({ hosts }) => hosts), [['web-1']]);
    failed(await gate.run('file_read', { host: 'vultr', path }), 'NOT_FOUND');
    failed(await gate.run('file_read', { host: 'web1', path }), 'NOT_FOUND', /web-1/);
    failed(await gate.run('file_write', { path, content: 'x' }), 'INVALID_ARGUMENT', /must name its host/);
    assert.deepEqual(await controllers((tool) => gate.run(tool)), [['local', undefined], ['web-1', ['cloud', 'hetzner']]]);
    assert.match(gate.json(['doctor']).checks.find(({ name }) => name === 'host web-1').status, /OK|WARN/);
    assert.equal(gate.cli(['complete', 'opsgate file read --host w']).stdout.trim(), 'web-1');
    assert.equal(gate.cli(['complete', 'opsgate server info --server ']).stdout.trim(), 'web-1');
  });

  test('the monitor takes up a server that comes while it runs, and a token can be limited to its group', async (t) => {
    const { host } = await startSshd(t);
    const gate = new SharedGate(t, { toolsets: ['linux', 'cloud'], cloud: { ssh: sshSettings(host) }, monitor: { every: '1s', profile: 'quick', hosts: ['cloud'] } });
    await gate.start();
    const token = gate.token('model', 'viewer', '--hosts', 'hetzner');
    register(gate);
    register(gate, { name: 'far', provider: 'vultr' });
    const [row] = await until('it has been checked', async () => {
      const { hosts } = await gate.api(token, 'fleet');
      return hosts[0]?.latest && hosts;
    }, 60_000);
    assert.deepEqual([row.name, row.watched, (await gate.api(token, 'fleet')).hosts.length], ['web-1', true, 1]);
    assert.notEqual(row.latest.status, 'UNREACHABLE');
  });

  test('Proxmox nodes are listed too, also when their cluster is down later', async (t) => {
    const { pve, gate, call } = await withProxmox(t, {}, { ssh: { groups: ['metal'] } });
    const nodes = (await controllers(call)).slice(1);
    assert.deepEqual(nodes.slice(0, 2), [['pve1', ['metal', 'proxmox', 'home']], ['pve2', ['metal', 'proxmox', 'home']]]);
    pve.urls.forEach((url, at) => pve.close(at));
    assert.match(gate.cli(['complete', 'opsgate file read --host p']).stdout, /pve1\npve2/);
    assert.match((await call('system_list_controllers')).notes[0], /may be missing/);
    assert.deepEqual((await controllers(call)).slice(1), nodes);
  });

  test('a host key is pinned at first contact, and neither a change nor a removal lets go of it', async (t) => {
    const [first, second] = [await startSshd(t), await startSshd(t)];
    const { cloud, gate, use, apply, info } = await withCloud(t, 'hetzner', first.host);
    const add = { action: 'add', provider: 'hetzner', ip: cloud.add().ip, name: 'web-1', mode: 'bare' };
    succeeded(await apply('server_manage', add));
    assert.equal((await info('health', { server: 'web-1' })).sshReachable, true);
    use({}, { ssh: sshSettings(second.host) });
    assert.match((await info('health')).results[0].detail, /host key has changed/);
    succeeded(await apply('server_manage', { action: 'remove', server: 'web-1' }));
    succeeded(await apply('server_manage', add));
    failed(await gate.run('system_get_status', { host: 'web-1' }), 'UNAVAILABLE', /host key has changed/);
    assert.deepEqual([second.logins(), fs.existsSync(`${gate.home}/.ssh`)], [0, false]);
  });

  test('a key that the user knows already counts as first contact', async (t) => {
    const sshd = await startSshd(t);
    const { cloud, gate, apply, info } = await withCloud(t, 'hetzner', sshd.host);
    fs.mkdirSync(`${gate.home}/.ssh`);
    fs.writeFileSync(`${gate.home}/.ssh/known_hosts`, `[127.0.0.1]:${sshd.host.port} ${makeKey(gate.file('earlier'))}`);
    succeeded(await apply('server_manage', { action: 'add', provider: 'hetzner', ip: cloud.add().ip, name: 'web-1', mode: 'bare' }));
    assert.match((await info('health', { server: 'web-1' })).detail, /host key has changed/);
  });

  for (const [list, entry] of [...['servers', 'hosts'].flatMap((key) => ['WEB-*', '127.0.0.1', '4711', 'hetzner'].map((name) => [key, name])), ['hosts', 'alias'], ['hosts', 'localhost']]) {
    test(`protected.${list}: ${entry} holds under every name, in every toolset`, async (t) => {
      const { host } = await startSshd(t);
      const config = { protected: { [list]: [entry] }, hosts: { alias: host }, commands: { unlisted: 'ask' } };
      const { cloud, gate, use } = await withCloud(t, 'hetzner', host, { config });
      register(gate, { id: cloud.add({ name: 'web-1' }).id });
      const path = gate.file('a', 'before');
      let client = await gate.client();
      const refused = async (tool, args) => failed(await client.call(tool, args), 'PERMISSION_DENIED', 'protected');
      for (const server of ['web-1', '127.0.0.1', '4711']) {
        for (const action of ['destroy', 'remove']) await refused('server_manage', { action, server });
        await refused('server_maintain', { action: 'update', server });
      }
      for (const name of ['web-1', '127.0.0.1', 'alias']) await refused('file_write', { host: name, path, content: 'after' });
      if (entry !== 'localhost') await refused('execute_ssh', { host: 'local', command: 'frobnicate root@127.0.0.1' });
      succeeded(await client.call('file_read', { host: 'web-1', path }));

      use({ ...config, protected: { ...config.protected, reads: 'deny' } });
      client = await gate.client();
      for (const name of ['web-1', 'alias']) await refused('system_get_status', { host: name });
      await refused('server_info', { action: 'health', server: '4711' });
      assert.deepEqual(succeeded(await client.call('server_info', { action: 'list' })).servers, []);
    });
  }
});
