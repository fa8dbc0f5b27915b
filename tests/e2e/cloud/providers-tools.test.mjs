// Sizes, snapshots and tokens, as a user meets them.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { PROVIDERS } from '../../fakes/cloud/server.mjs';
import { register } from '../../support/cloud.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { startAccount } from '../../support/providers.mjs';

const SIZES = {
  hetzner: { coolify: ['cax11', 'cx33'], bare: ['cx03', 'cax11', 'cx33'], elsewhere: ['sin', 'cx33', '€12.50/mo'],
    first: { id: 'cax11', name: 'CAX11', vcpu: 2, ram: '4GB', disk: '40GB', price: '€4.99/mo', priceParts: 'server 4.49 + IPv4 address 0.50, with VAT' } },
  digitalocean: { coolify: ['s-2vcpu-2gb', 's-2vcpu-4gb'], bare: ['s-1vcpu-2gb', 's-2vcpu-2gb', 's-2vcpu-4gb'], elsewhere: ['ams3', 's-4vcpu-8gb', '$48.00/mo'],
    first: { id: 's-2vcpu-2gb', name: 'Basic', vcpu: 2, ram: '2GB', disk: '60GB', price: '$18.00/mo' } },
  vultr: { coolify: ['vc2-1c-2gb', 'vc2-2c-4gb'], bare: ['vc2-1c-1gb', 'vc2-1c-2gb', 'vc2-2c-4gb'], elsewhere: ['sao', 'vc2-2c-4gb', '$30.00/mo'],
    first: { id: 'vc2-1c-2gb', name: 'vc2-1c-2gb', vcpu: 1, ram: '2GB', disk: '55GB', price: '$10.00/mo' } },
  linode: { coolify: ['g6-standard-2', 'g6-standard-4'], bare: ['g6-standard-1', 'g6-standard-2', 'g6-standard-4'], elsewhere: ['br-gru', 'g6-standard-4', '$67.20/mo'],
    first: { id: 'g6-standard-2', name: 'Linode 4GB', vcpu: 2, ram: '4GB', disk: '80GB', price: '$24.00/mo' } },
};
const ESTIMATE = ' (estimate, at the list price)';
const COSTS = { hetzner: '€0.05/mo', digitalocean: `$0.15/mo${ESTIMATE}`, vultr: `$0.12/mo${ESTIMATE}`, linode: `$0.25/mo${ESTIMATE}` };
const TAKE = /^POST .*(create_image|actions|snapshots|images)$/;

const snapshots = (gate, action, more, ...flags) => gate.run('server_backup', { action: `snapshot-${action}`, server: 'web-1', ...more }, ...flags);

for (const provider of PROVIDERS) {
  describe(provider, { concurrency: 3 }, () => {
    test('sizes are the region\'s own, at live prices, from every page', async (t) => {
      const { cloud, gate } = await startAccount(t, provider, { pageSize: 2 });
      const sizes = async (more) => succeeded(await gate.run('server_info', { action: 'sizes', provider, region: cloud.regions[0].id, ...more }));
      const { coolify, bare, first, elsewhere: [region, id, price] } = SIZES[provider];
      const usual = await sizes();
      assert.deepEqual([usual.sizes.map((size) => size.id), usual.sizes[0], usual.total, usual.mode], [coolify, first, 2, 'coolify']);
      assert.match(usual.notes[0], new RegExp(cloud.sizes.at(-1).id));
      const [, tool, args] = /^(\w+) (.*)$/.exec(usual.suggested_actions[0].command);
      assert.ok(JSON.stringify(succeeded(await gate.run(tool, JSON.parse(args))).plan).includes(first.price));
      assert.deepEqual((await sizes({ mode: 'bare' })).sizes.map((size) => size.id), bare);
      assert.equal((await sizes({ region })).sizes.find((size) => size.id === id).price, price);
    });

    test('a snapshot is followed to its real id, and only its own server lists and deletes it', async (t) => {
      const { cloud, gate, server } = await startAccount(t, provider, { pageSize: 1, lag: 2, jobRequests: 5 });
      const [web] = [server('web-1'), server('web-2')];
      const other = succeeded(await snapshots(gate, 'create', { server: 'web-2' }, '--yes')).snapshot;
      cloud.occupy(web, 12);
      const { snapshot, costEstimate } = succeeded(await snapshots(gate, 'create', {}, '--yes'));
      assert.equal(snapshot.id.replace('private/', ''), String(cloud.snapshots[1].id));
      assert.deepEqual([snapshot.serverId, snapshot.sizeGb, snapshot.costPerMonth, costEstimate], [String(web.id), 2.5, COSTS[provider], COSTS[provider]]);
      const listed = succeeded(await snapshots(gate, 'list'));
      assert.deepEqual([listed.snapshotCount, listed.snapshots], [1, [snapshot]]);
      failed(await snapshots(gate, 'delete', { snapshotId: other.id }, '--yes'), 'NOT_FOUND', new RegExp(`another server.*web-1: ${snapshot.id}\\.`));
      assert.equal(succeeded(await snapshots(gate, 'delete', { snapshotId: snapshot.id }, '--yes')).snapshotId, snapshot.id);
      assert.deepEqual(cloud.snapshots.map(({ machine }) => machine.name), ['web-2']);
    });
  });
}

describe('sizes', { concurrency: 3 }, () => {
  const ask = { action: 'sizes', provider: 'linode', region: 'us-east' };

  test('no reply gives no price, and what is missing is named', async (t) => {
    const { cloud, gate } = await startAccount(t, 'linode');
    failed(await gate.run('server_info', { ...ask, region: null }), 'INVALID_ARGUMENT', /us-east, br-gru/);
    failed(await gate.run('server_info', { ...ask, provider: null }), 'INVALID_ARGUMENT', /hetzner, digitalocean, vultr, linode/);
    cloud.fault('html', 'GET /linode/types', { times: Infinity });
    assert.equal(failed(await gate.run('server_info', ask), 'UNAVAILABLE', /502/).sizes, undefined);
  });

  test('a stock that is not told is not sold out', async (t) => {
    const { cloud, gate } = await startAccount(t, 'vultr');
    cloud.fault('reply', /availability/, { body: {} });
    failed(await gate.run('server_info', { ...ask, provider: 'vultr', region: 'ewr' }), 'UNAVAILABLE', /in stock/);
  });

  test('a plan without a monthly cap is priced by the hour, and a long list is cut at the dear end', async (t) => {
    const { cloud, gate } = await startAccount(t, 'linode');
    for (let n = 0; n < 600; n++) cloud.sizes.push({ id: `g8-${n}`, vcpu: 2, gb: 4, disk: 80, hourly: 0.1 + n });
    const { sizes, total, truncated } = succeeded(await gate.run('server_info', ask));
    assert.deepEqual([sizes[2].id, sizes[2].price, total, truncated], ['g8-0', '$73.00/mo', 602, true]);
  });
});

describe('snapshots', { concurrency: 3 }, () => {
  test('the plan shows the cost, and cloud.max_monthly caps it', async (t) => {
    const { cloud, gate, server, sent } = await startAccount(t, 'linode', { config: { max_monthly: 8 } });
    const web = server('web-1');
    assert.match(JSON.stringify(failed(await snapshots(gate, 'create'), 'APPROVAL_REQUIRED').plan), /up to \$8\.00\/mo \(estimate.*inconsistent/);
    web.size = cloud.sizes[0].id;
    failed(await snapshots(gate, 'create', {}, '--yes'), 'PRECONDITION_FAILED', /\$16\.00.*max_monthly/);
    cloud.sizes[0].disk = 0;
    failed(await snapshots(gate, 'create', {}, '--yes'), 'PRECONDITION_FAILED', /size is not told.*max_monthly/);
    assert.deepEqual(sent(TAKE), []);
  });

  test('a long list goes on at an offset', async (t) => {
    const { cloud, gate, server } = await startAccount(t, 'digitalocean');
    const web = server('web-1');
    for (let n = 0; n < 200; n++) cloud.addSnapshot(web, { created: new Date(n * 1000) });
    const first = succeeded(await snapshots(gate, 'list'));
    const rest = succeeded(await snapshots(gate, 'list', { offset: first.next_offset }));
    assert.deepEqual([...first.snapshots, ...rest.snapshots].map(({ id }) => id), cloud.snapshots.map(({ id }) => String(id)).reverse());
  });

  test('a lost reply takes one snapshot, and one that outlasts the wait is pending', async (t) => {
    const { cloud, gate, server, sent, configure } = await startAccount(t, 'vultr');
    server('web-1');
    cloud.fault('lost', TAKE);
    assert.equal(succeeded(await snapshots(gate, 'create', {}, '--yes')).snapshot.status, 'complete');
    assert.equal(sent(TAKE).length, 1);
    cloud.options.jobRequests = Infinity;
    configure({ job_timeout: '50ms' });
    const { snapshot } = failed(await snapshots(gate, 'create', {}, '--yes'), 'OUTCOME_UNKNOWN', /still pending/);
    assert.deepEqual([snapshot.id, snapshot.status, snapshot.costPerMonth], [cloud.snapshots[1].id, 'pending', 'not known yet']);
  });

  for (const [provider, words] of [['hetzner', /disk is unreadable/], ['digitalocean', /job \d+ failed/], ['linode', /could not make.*gone/]]) {
    test(`one that ${provider} gives up is a failure`, async (t) => {
      const { cloud, gate, server } = await startAccount(t, provider, { settings: { retry_timeout: '100ms' } });
      server('web-1');
      cloud.failNextJob = 'disk is unreadable';
      failed(await snapshots(gate, 'create', {}, '--yes'), 'FAILED', words);
    });
  }

  test('a malformed id, a backup image and a manual server delete nothing', async (t) => {
    const { cloud, gate, server, sent } = await startAccount(t, 'hetzner');
    const web = server('web-1');
    const [own, backup] = [cloud.addSnapshot(web), cloud.addSnapshot(web, { type: 'backup' })];
    const choices = new RegExp(`The snapshots of web-1: ${own.id}\\.`);
    failed(await snapshots(gate, 'delete', { snapshotId: `../servers/${web.id}` }, '--yes'), 'INVALID_ARGUMENT', choices);
    failed(await snapshots(gate, 'delete', { snapshotId: backup.id }, '--yes'), 'NOT_FOUND', choices);
    failed(await snapshots(gate, 'delete', {}, '--yes'), 'INVALID_ARGUMENT', /snapshotId/);
    register(gate, { name: 'by-hand', id: 'manual-1', ip: '127.0.0.9' });
    failed(await snapshots(gate, 'list', { server: 'by-hand' }), 'UNSUPPORTED');
    assert.deepEqual(sent(/DELETE|\.\./), []);
  });

  test('one that nothing ties to a server is counted, and neither listed nor deleted', async (t) => {
    const { cloud, gate, server } = await startAccount(t, 'vultr');
    const { id } = cloud.addSnapshot(server('web-1'), { name: 'quicklify-1772270100000' });
    const listed = succeeded(await snapshots(gate, 'list'));
    assert.deepEqual(listed.snapshots, []);
    assert.match(listed.notes[0], /1 more snapshot that Vultr ties to no server/);
    failed(await snapshots(gate, 'delete', { snapshotId: id }, '--yes'), 'PRECONDITION_FAILED', /Nothing proves/);
    assert.equal(cloud.snapshots.length, 1);
  });
});

describe('tokens', { concurrency: 3 }, () => {
  const ask = { action: 'sizes', provider: 'hetzner', region: 'nbg1' };

  test('a variable is trimmed, a blank one is unset, and a file may be saved any way', async (t) => {
    const { cloud, gate, configure } = await startAccount(t, 'hetzner');
    gate.env.HETZNER_TOKEN = ` ${cloud.token}\n`;
    succeeded(await gate.run('server_info', ask));
    Object.assign(gate.env, { HETZNER_TOKEN: ' ', VULTR_TOKEN: 'keeps the toolset on' });
    failed(await gate.run('server_info', ask), 'PRECONDITION_FAILED', /HETZNER_TOKEN is not set/);
    configure({ token_file: gate.file('token', `\ufeff${cloud.token}\r\n\r\n`, 0o600), url: `${cloud.url}/` });
    succeeded(await gate.run('server_info', ask));
    configure({ token_env: 'A', token_command: 'true' });
    assert.match(gate.cli(['tools']).stderr, /only one of token_env/);
  });

  test('doctor tries each token that is set', async (t) => {
    const { gate } = await startAccount(t, 'hetzner');
    const checks = async () => JSON.parse(Buffer.concat(await gate.spawn(['--json', 'doctor']).stdout.toArray()))
      .checks.filter(({ name }) => /^cloud (hetzner|vultr)/.test(name));
    assert.deepEqual((await checks()).map(({ name, status }) => [name, status]), [['cloud hetzner', 'OK']]);
    gate.env.HETZNER_TOKEN = 'revoked-long-ago';
    const [refused] = await checks();
    assert.equal(refused.status, 'FAIL');
    assert.match(refused.detail, /401 unauthorized: unable to authenticate/);
  });
});
