import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { after, describe, test } from 'node:test';
import { PROVIDERS } from '../../fakes/cloud/server.mjs';
import { records, register, withCloud } from '../../support/cloud.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { makeKey, sshdMissing, startSshd } from '../../support/sshd.mjs';
import { until } from '../../support/wait.mjs';

const { host } = sshdMissing() ? {} : await startSshd({ after });
const changes = (cloud) => cloud.requests.filter(({ method }) => method !== 'GET').map(({ line }) => line);
const destroy = (server) => ({ action: 'destroy', server });
const names = (rows = []) => rows.map(({ name }) => name);

describe('provisioning and managing', { concurrency: 4, skip: sshdMissing() }, () => {
  for (const provider of PROVIDERS) {
    const order = { provider, name: 'web-1', mode: 'bare' };

    test(`${provider}: from the priced plan to the undo`, async (t) => {
      const { cloud, gate, call, info } = await withCloud(t, provider, host);
      cloud.addKey('another', makeKey(gate.file('another')));
      const asked = failed(await call('server_provision', order), 'APPROVAL_REQUIRED');
      const [change] = asked.plan.changes;
      const { sizes } = await info('sizes', { provider, region: change.after.region, mode: 'bare' });
      assert.equal(change.price, sizes.find(({ id }) => id === cloud.dialect.starter).price);
      assert.ok(change.price.includes(change.price_monthly.toFixed(2)) && asked.plan.description.includes(change.price));
      assert.deepEqual(changes(cloud), []);

      gate.approve(asked.plan_id);
      const done = succeeded(await call('plan_apply', { plan_id: asked.plan_id, wait_seconds: 300 }));
      const [machine] = cloud.orders;
      assert.ok(done.job_id);
      assert.deepEqual([done.server.id, done.server.ip, done.server.state, done.firstBoot], [String(machine.id), '127.0.0.1', 'ready', 'unseen']);
      assert.deepEqual(machine.keys, [fs.readFileSync(`${host.identity}.pub`, 'utf8').trim()]);
      assert.match(machine.userData, /^#!\/bin\/bash\n[\n -~]{1,11000}$/);
      execFileSync('bash', ['-n'], { input: machine.userData });
      assert.deepEqual((await info('status')).results.map((row) => [row.serverStatus, row.coolifyStatus]), [['running', 'n/a']]);
      assert.equal((await info('health', { server: '127.0.0.1' })).sshReachable, true);

      const { plan_id } = failed(await call('server_manage', destroy('web-1')), 'APPROVAL_REQUIRED');
      assert.deepEqual(succeeded(await call('plan_get', { plan_id })).plan.arguments, destroy('web-1'));
      const undone = succeeded(await gate.run('plan_undo', { plan_id: asked.plan_id }, '--yes'));
      assert.deepEqual([undone.cloudDeleted, undone.localRemoved, cloud.machines, (await info('list')).servers], [true, true, [], []]);
      assert.deepEqual(fs.readdirSync(`${gate.state}/servers`), []);
      assert.ok(!JSON.stringify([done, gate.log()]).includes(cloud.token));
    });

    test(`${provider}: what cannot work costs nothing`, async (t) => {
      const { cloud, gate, use, apply } = await withCloud(t, provider, host);
      const buy = (more) => apply('server_provision', { ...order, ...more });
      failed(await buy({ region: 'atlantis' }), 'INVALID_ARGUMENT', new RegExp(cloud.regions[0].id));
      const { suggested_actions: [{ command }] } = failed(await buy({ size: 'huge' }), 'INVALID_ARGUMENT', new RegExp(cloud.dialect.starter));
      succeeded(await gate.run('server_provision', { ...JSON.parse(command.replace(/^\w+/, '')), dry_run: true }));
      use({}, { max_monthly: 0.5 });
      failed(await buy(), 'PRECONDITION_FAILED', /max_monthly/);
      assert.deepEqual(changes(cloud), []);
      use();
      cloud.fault('refuse', cloud.createLine, { message: 'your limit is reached' });
      assert.match((await buy()).error, /your limit is reached/);
      assert.deepEqual([cloud.orders, records(gate)], [[], []]);
    });

    test(`${provider}: add finds the id, remove leaves a stray, and destroy looks before it deletes`, async (t) => {
      const { cloud, gate, call, apply, info } = await withCloud(t, provider, null, { fake: { pageSize: 2, address: undefined } });
      const [, , machine] = ['one', 'two', 'shop'].map((name) => cloud.add({ name }));
      const add = { action: 'add', provider, ip: machine.ip, name: 'shop', mode: 'bare' };
      failed(await call('server_manage', add), 'APPROVAL_REQUIRED');
      const { server } = succeeded(await apply('server_manage', add));
      assert.deepEqual([server.id, server.size, server.mode], [String(machine.id), machine.size, 'bare']);
      failed(await apply('server_manage', { ...add, name: 'again' }), 'PRECONDITION_FAILED', /registered already, as shop/);

      const removed = succeeded(await apply('server_manage', { action: 'remove', server: machine.ip }));
      assert.deepEqual([names((await info('status')).strays), changes(cloud)], [['shop'], []]);
      succeeded(await gate.run('plan_undo', { plan_id: removed.plan_id }, '--yes'));
      assert.equal((await info('status')).strays, undefined);

      const { ip } = machine;
      Object.assign(machine, { name: 'ledger', ip: '127.0.9.9' });
      failed(await apply('server_manage', destroy('shop')), 'PRECONDITION_FAILED', /named ledger/);
      Object.assign(machine, { name: 'shop', ip, unseen: Infinity });
      const unseen = succeeded(await apply('server_manage', destroy('shop')));
      assert.deepEqual([unseen.cloudDeleted, changes(cloud)], [false, []]);
      assert.match(unseen.message, /token cannot see it/);
      assert.deepEqual(names((await info('list')).unseen), ['shop']);
      succeeded(await apply('server_manage', { action: 'remove', server: 'shop' }));
      assert.equal((await info('list')).unseen, undefined);
      machine.unseen = 0;
      assert.deepEqual(names((await info('status')).strays), ['shop']);
    });
  }

  const order = { provider: 'hetzner', name: 'web-1', mode: 'bare' };

  test('a price that moves voids the approval, and the cap is exact', async (t) => {
    const { cloud, gate, use, call } = await withCloud(t, 'hetzner', host);
    const asked = failed(await call('server_provision', order), 'APPROVAL_REQUIRED');
    const price = asked.plan.changes[0].price_monthly;
    use({}, { max_monthly: Number((price - 0.01).toFixed(2)) });
    failed(await call('server_provision', { ...order, dry_run: true }), 'PRECONDITION_FAILED', /max_monthly/);
    use({}, { max_monthly: price });
    succeeded(await call('server_provision', { ...order, dry_run: true }));
    use();
    gate.approve(asked.plan_id);
    cloud.size(cloud.dialect.starter).price += 1;
    failed(await call('plan_apply', { plan_id: asked.plan_id }), 'CONFLICT', /changed since/);
    assert.deepEqual(changes(cloud), []);
  });

  test('nothing is bought under a bad name, or without a key that works', async (t) => {
    const { cloud, gate, use, apply } = await withCloud(t, 'hetzner', null, { config: { hosts: { nas: { root: '/', groups: ['production'] } } } });
    for (const name of ['ab', 'Web', '1web', 'web-', 'web_1', 'a'.repeat(64)]) failed(await apply('server_provision', { ...order, name }), 'INVALID_ARGUMENT', /3 to 63/);
    for (const name of ['local', 'nas', 'production', 'cloud']) failed(await apply('server_provision', { ...order, name }), 'PRECONDITION_FAILED', /another name/);
    cloud.add({ name: 'web-1', tags: ['opsgate'] });
    failed(await apply('server_provision', order), 'PRECONDITION_FAILED', /already has a server web-1/);
    cloud.machines.pop();
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', 'a passphrase', '-a', '1', '-f', gate.file('locked')]);
    for (const identity of [gate.file('absent'), gate.file('locked'), gate.file('junk', 'no key\n', 0o600)]) {
      use({}, { ssh: { identity } });
      failed(await apply('server_provision', order), 'PRECONDITION_FAILED', /Nothing could log in/);
    }
    assert.deepEqual(changes(cloud), []);
    use();
    cloud.fault('refuse', 'POST /ssh_keys', { message: 'no more keys' });
    assert.match((await apply('server_provision', order)).error, /no more keys/);
    assert.deepEqual([cloud.orders, records(gate)], [[], []]);
  });

  test('a slow boot is pending, with a key of its own, and status brings its address', async (t) => {
    const { cloud, gate, apply, info } = await withCloud(t, 'hetzner', null, { fake: { bootRequests: Infinity }, cloud: { provision_timeout: '1s' } });
    const late = failed(await apply('server_provision', order), 'TIMEOUT', /bought and is billed/);
    assert.deepEqual([late.server.state, late.server.id], ['pending', String(cloud.orders[0].id)]);
    assert.equal(`${cloud.orders[0].keys[0]} opsgate`, execFileSync('ssh-keygen', ['-yf', `${gate.state}/servers/id_ed25519`], { encoding: 'utf8' }).trim());
    cloud.finish();
    cloud.orders[0].state = 'off';
    assert.deepEqual((await info('status')).results.map(({ ip, state }) => [ip, state]), [['127.0.0.1', 'pending']]);
    cloud.orders[0].tags = [];
    failed(await apply('server_manage', destroy('web-1')), 'PRECONDITION_FAILED', /lacks the tag/);
  });

  test('while a provision waits, its server is neither bought again nor destroyed; cancelled, it stays known', async (t) => {
    const { cloud, call, apply, info } = await withCloud(t, 'hetzner', host, { fake: { bootRequests: Infinity } });
    const { job_id } = await apply('server_provision', { ...order, wait_seconds: 0 });
    await until('it has its id', async () => /\d/.test((await info('list')).servers[0]?.id));
    failed(await apply('server_provision', order), 'CONFLICT');
    failed(await apply('server_provision', { ...order, size: cloud.dialect.starter }), 'CONFLICT');
    failed(await apply('server_provision', { ...order, mode: 'coolify' }), 'PRECONDITION_FAILED', /registered already/);
    failed(await apply('server_manage', destroy(String(cloud.orders[0].id))), 'CONFLICT');
    succeeded(await call('job_cancel', { job_id }));
    assert.match(JSON.stringify(await call('job_get', { job_id, wait_seconds: 60 })), /bought and is billed/);
    cloud.finish();
    assert.deepEqual([cloud.orders.length, (await info('status')).results[0].state], [1, 'ready']);

    cloud.orders[0].protected = true;
    failed(await apply('server_manage', destroy('web-1')), 'PRECONDITION_FAILED', /protects web-1/);
    cloud.orders[0].protected = false;
    cloud.fault('refuse', /^DELETE/, { as: 'forbidden', message: 'server not found in your rights' });
    assert.match((await apply('server_manage', destroy('web-1'))).error, /your rights/);
    assert.equal((await info('list')).total, 1);
    cloud.fault('lost', /^DELETE/);
    assert.equal(succeeded(await apply('server_manage', destroy('web-1'))).cloudDeleted, true);
  });

  test('a server that is added again is dialled on the port that it was moved to', async (t) => {
    const { cloud, gate, apply, info } = await withCloud(t, 'hetzner', { ...host, port: 1 });
    register(gate, { id: cloud.add().id, mode: 'bare', ssh_port: host.port });
    succeeded(await apply('server_manage', { action: 'remove', server: 'web-1' }));
    succeeded(await apply('server_manage', { action: 'add', provider: 'hetzner', ip: '127.0.0.1', name: 'back', mode: 'bare' }));
    assert.equal((await info('health', { server: 'back' })).sshReachable, true);
  });

  test('in coolify mode SSH alone is not ready, and the plan names the open dashboard', async (t) => {
    const sshd = await startSshd(t);
    const { call, apply, info } = await withCloud(t, 'hetzner', sshd.host, { cloud: { provision_timeout: '3s' } });
    const coolify = { provider: 'hetzner', name: 'web-1' };
    assert.match(succeeded(await call('server_provision', { ...coolify, dry_run: true })).plan.warnings.join(), /first opens port 8000/);
    failed(await apply('server_provision', coolify), 'TIMEOUT', /not ready/);
    const [row] = (await info('status')).results;
    assert.deepEqual([row.state, row.mode, row.coolifyStatus, sshd.logins() > 0], ['pending', 'coolify', 'not reachable', true]);
  });

  test('a key that the provider keeps under a comment with "coolify" outlives the installer', async (t) => {
    const { cloud, gate, apply } = await withCloud(t, 'hetzner', host, { fake: { bootRequests: Infinity }, cloud: { provision_timeout: '1s' } });
    const key = fs.readFileSync(`${host.identity}.pub`, 'utf8').trim();
    cloud.addKey('mine', `${key} me@coolify-laptop`);
    failed(await apply('server_provision', { ...order, mode: 'coolify' }), 'TIMEOUT');
    const [{ keys, userData }] = cloud.orders;
    fs.mkdirSync(`${gate.home}/.ssh`);
    fs.writeFileSync(`${gate.home}/.ssh/authorized_keys`, keys[0]);
    const line = userData.split('\n').find((one) => one.includes('~/.ssh/authorized_keys'));
    const left = execFileSync('bash', ['-ec', `${line}\nsed /coolify/d ~/.ssh/authorized_keys`], { env: { HOME: gate.home, PATH: process.env.PATH, user: 'root', key } });
    assert.equal(left.toString(), `${key}\n`);
  });

  test('status tells of a first boot that failed', { skip: process.getuid() !== 0 && 'it needs root' }, async (t) => {
    const state = 'mount -t tmpfs none /var/lib && mkdir /var/lib/opsgate && echo "failed: upgrading packages" >/var/lib/opsgate/first-boot && exec "$@"';
    const sshd = await startSshd(t, ['unshare', '--mount', 'sh', '-c', state, 'sh']);
    const { cloud, gate, info } = await withCloud(t, 'hetzner', sshd.host);
    register(gate, { id: cloud.add().id, mode: 'bare', state: 'pending' });
    assert.match((await info('status')).results[0].detail, /first boot failed: upgrading packages/);
  });

  test('a server is protected by its name at the provider too', async (t) => {
    const { cloud, gate, apply } = await withCloud(t, 'hetzner', host, { config: { protected: { servers: ['billing'] } } });
    const { id, ip } = cloud.add({ name: 'Billing' });
    failed(await apply('server_manage', { action: 'add', provider: 'hetzner', ip, name: 'other', mode: 'bare' }), 'PERMISSION_DENIED', 'protected');
    register(gate, { id, name: 'other', mode: 'bare' });
    for (const [tool, action] of [['server_manage', 'destroy'], ['server_maintain', 'restart'], ['server_backup', 'snapshot-create']])
      failed(await apply(tool, { action, server: 'other' }), 'PERMISSION_DENIED', 'protected');
    assert.deepEqual(changes(cloud), []);
  });

  test('a manual server is never named to the provider', async (t) => {
    const { cloud, apply, info } = await withCloud(t, 'vultr', null);
    // No call here connects to the server: the address is only stored.
    const add = { action: 'add', provider: 'vultr', ip: '203.0.113.9', name: 'old', mode: 'bare' };
    for (const ip of ['0.0.0.0', '127.0.0.1', '224.0.0.1', '1.2.3', '1.2.3.256', '::1', 'example.org']) failed(await apply('server_manage', { ...add, ip }), 'INVALID_ARGUMENT');
    failed(await apply('server_manage', { ...add, name: undefined }), 'INVALID_ARGUMENT', /needs `name`/);
    const added = succeeded(await apply('server_manage', add));
    assert.deepEqual([added.server.id.startsWith('manual-'), added.server.region, added.coolifyStatus], [true, 'unknown', 'skipped']);
    assert.equal((await info('status')).results[0].serverStatus, 'unknown (manual)');
    failed(await apply('server_manage', destroy('old')), 'UNSUPPORTED', /manually/);
    failed(await apply('server_manage', { action: 'destroy' }), 'INVALID_ARGUMENT', /needs `server`/);
    assert.deepEqual(changes(cloud), []);
  });

  test('add says what it found of Coolify', async (t) => {
    const sshd = await startSshd(t);
    const { cloud, apply } = await withCloud(t, 'linode', sshd.host);
    const add = { action: 'add', provider: 'linode', ip: cloud.add().ip, name: 'shop' };
    const found = async (more) => {
      const { coolifyStatus } = succeeded(await apply('server_manage', { ...add, ...more }));
      succeeded(await apply('server_manage', { action: 'remove', server: 'shop' }));
      return coolifyStatus;
    };
    assert.deepEqual([await found({ skipVerify: true }), sshd.logins()], ['skipped', 0]);
    assert.match(await found(), /^(not_detected|verification_failed)$/);
    await sshd.stop();
    assert.equal(await found(), 'ssh_unavailable');
  });

  test('status names a missing token, a provider that is down, and a stray', async (t) => {
    const { cloud, gate, call, info } = await withCloud(t, 'hetzner', null);
    cloud.add({ name: 'forgotten', tags: ['opsgate'] });
    cloud.add({ name: 'not-ours' });
    register(gate, { id: cloud.add({ name: 'web-1' }).id, mode: 'bare', ip: '127.0.7.7' });
    const seen = await info('status');
    assert.deepEqual([names(seen.strays), seen.results[0].ip], [['forgotten'], '127.0.0.1']);
    cloud.fault('refuse', /^GET/, { as: 'forbidden', message: 'not today', times: Infinity });
    const down = await info('status');
    assert.deepEqual([down.results[0].serverStatus, down.summary.errors, records(gate)[0].state], ['error', 1, 'ready']);
    assert.match(down.results[0].error, /not today/);
    register(gate, { name: 'other', provider: 'linode', mode: 'bare' });
    assert.deepEqual(failed(await call('server_info', { action: 'status' }), 'PRECONDITION_FAILED').missing, [{ provider: 'linode', envVar: 'LINODE_TOKEN' }]);
    assert.deepEqual(failed(await call('server_info', { action: 'status', server: '127.0.0.1' }), 'INVALID_ARGUMENT', /fits 2/).available_servers, ['web-1', 'other']);
  });
});
