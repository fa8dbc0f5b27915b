// The provider interface against each provider's fake, with faults.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { PROVIDERS } from '../../fakes/cloud/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { KEY, ORDER, startAccount } from '../../support/providers.mjs';

const PRICES = { hetzner: '€4.99/mo', digitalocean: '$18.00/mo', vultr: '$10.00/mo', linode: '$24.00/mo' };
const CHANGES = /^(POST|DELETE)/;
const REBOOT = /^POST .*(reboot|actions)$/;

for (const provider of PROVIDERS) {
  describe(provider, { concurrency: 3 }, () => {
    test('an order carries one key, the script and the tags, and is followed through a slow, lagging boot', async (t) => {
      const { cloud, probe } = await startAccount(t, provider, { bootRequests: 8, lag: 3, pageSize: 2 });
      cloud.addKey('another', 'ssh-ed25519 AAAAother');
      const made = succeeded(await probe('order', ORDER));
      const [machine] = cloud.orders;
      assert.deepEqual(made, { success: true, price: PRICES[provider], id: String(machine.id), name: 'web-1', region: cloud.regions[0].id,
        size: cloud.dialect.starter, ip: '127.0.0.1', ipv6: null, status: 'running', state: 'up', created: made.created,
        disk: cloud.size(machine.size).disk, tags: ['opsgate', ORDER.tag] });
      assert.ok(Math.abs(made.created - cloud.orders[0].created) < 1000);
      assert.deepEqual([machine.keys, machine.userData], [[KEY], ORDER.userData]);
    });

    test('a lost reply to an order is settled by the tag, and buys once', async (t) => {
      const { cloud, probe, sent } = await startAccount(t, provider, { lag: 3 });
      cloud.add({ name: 'earlier', tags: ['opsgate', 'opsgate-other'] });
      cloud.fault('lost', cloud.createLine);
      assert.equal(succeeded(await probe('order', ORDER)).id, String(cloud.orders[0].id));
      assert.equal(sent(cloud.createLine).length, 1);
    });

    test('every page is read, and machines are found by tag and by address', async (t) => {
      const { cloud, probe } = await startAccount(t, provider, { pageSize: 7 });
      const all = Array.from({ length: 40 }, (_, n) => cloud.add({ tags: n % 2 ? ['odd'] : ['odd-not'], state: n === 3 ? 'off' : 'running' }));
      const ids = (machines) => machines.map(({ id }) => String(id));
      const { machines } = await probe('list');
      assert.deepEqual(ids(machines), ids(all));
      assert.deepEqual(machines.slice(2, 4).map(({ state }) => state), ['up', 'off']);
      assert.deepEqual(ids((await probe('list', { tag: 'odd' })).machines), ids(all.filter((_, n) => n % 2)));
      assert.equal((await probe('at', { ip: all[39].ip })).id, String(all[39].id));
    });

    test('a reboot and a deletion wait their turn, and are followed to their end', async (t) => {
      const { cloud, probe, sent } = await startAccount(t, provider, { jobRequests: 3 });
      const machine = cloud.add();
      cloud.occupy(machine, 2);
      assert.equal(succeeded(await probe('reboot', { id: String(machine.id) })).state, 'up');
      assert.deepEqual([machine.reboots, sent(REBOOT).length], [1, 3]);
      if (provider !== 'vultr') assert.equal(machine.state, 'running');
      cloud.occupy(machine, 2);
      succeeded(await probe('delete', { id: String(machine.id) }));
      assert.deepEqual(cloud.machines, []);
      failed(await probe('delete', { id: String(machine.id) }), 'NOT_FOUND', /answered 404.*token cannot see it/);
    });

    test('a refusal is final, in the provider\'s words, without the token', async (t) => {
      const { cloud, probe, sent } = await startAccount(t, provider);
      cloud.fault('refuse', cloud.createLine, { message: `quota of ${cloud.token} is used up`, field: 'size' });
      failed(await probe('order', ORDER), 'INVALID_ARGUMENT', /answered 4\d\d.*quota of \[REDACTED\] is used up/);
      assert.deepEqual([sent(cloud.createLine).length, cloud.orders], [1, []]);
    });

    test('a wrong or sold-out size and a wrong region cost nothing, and name the choices', async (t) => {
      const { cloud, probe, sent } = await startAccount(t, provider);
      const { starter } = cloud.dialect;
      failed(await probe('order', { ...ORDER, size: `${starter}x` }), 'INVALID_ARGUMENT', new RegExp(`Did you mean ${starter}\\? The choices:`));
      failed(await probe('order', { ...ORDER, size: cloud.sizes.at(-1).id }), 'PRECONDITION_FAILED', new RegExp(`The choices: .*${starter}`));
      failed(await probe('order', { ...ORDER, region: '../mars' }), 'INVALID_ARGUMENT', new RegExp(`The choices: ${cloud.regions[0].id}, `));
      assert.deepEqual(sent(CHANGES), []);
    });
  });
}

describe('the client', { concurrency: 3 }, () => {
  test('a read outlasts rate limits, proxy errors and dropped connections', async (t) => {
    const { cloud, probe } = await startAccount(t, 'hetzner');
    cloud.add();
    for (const kind of ['html', 'dropped', 'rate', 'rate', 'rate', 'rate']) cloud.fault(kind, 'GET /servers');
    assert.equal(succeeded(await probe('list')).machines.length, 1);
  });

  test('Retry-After is obeyed, and bounded', async (t) => {
    const times = [];
    const { cloud, probe, configure } = await startAccount(t, 'digitalocean', { before: () => times.push(performance.now()) });
    cloud.fault('rate', /GET/, { retryAfter: 1 });
    succeeded(await probe('list'));
    assert.ok(times[1] - times[0] >= 990);
    configure({ retry_timeout: '200ms' });
    cloud.fault('rate', /GET/, { retryAfter: 86400, times: Infinity });
    failed(await probe('list'), 'UNAVAILABLE', /429 too_many_requests.*rate limit/);
  });

  test('a lasting fault ends with the page\'s words; maintenance is not retried', async (t) => {
    const { cloud, probe } = await startAccount(t, 'linode');
    cloud.fault('html', /GET/, { times: 4 });
    failed(await probe('list'), 'UNAVAILABLE', /answered 502: 502 Bad Gateway Bad Gateway no upstream answered\./);
    cloud.fault('reply', /GET/, { status: 503, headers: { 'x-maintenance-mode': 'yes' } });
    failed(await probe('list'), 'UNAVAILABLE', /answered 503: \(no message\)/);
    assert.equal(cloud.requests.length, 5);
  });

  test('a reply of the wrong shape is never an empty list, and a proxy\'s 404 never a missing server', async (t) => {
    const { cloud, probe } = await startAccount(t, 'vultr');
    for (const body of ['<html>Sign in</html>', {}, { instances: [{ label: 'no id' }] }]) {
      cloud.fault('reply', /GET/, { body });
      failed(await probe('list'), 'UNAVAILABLE', /lacks/);
    }
    cloud.fault('html', /GET/, { status: 404 });
    failed(await probe('get', { id: cloud.add().id }), 'UNAVAILABLE', /checks `url`/);
    cloud.fault('reply', /GET/, { body: { instances: [], meta: { links: { next: 'again' } } }, times: Infinity });
    failed(await probe('list'), 'UNAVAILABLE', /a last page/);
    assert.equal(cloud.requests.length, 6);
  });

  test('a reply about another server, or with an id that is none, is not taken', async (t) => {
    const { cloud, probe } = await startAccount(t, 'hetzner');
    cloud.fault('reply', /GET/, { body: { server: { id: 2, status: 'running' } } });
    failed(await probe('get', { id: '1' }), 'UNAVAILABLE', /the id 1 that was asked for/);
    for (const id of ['manual-1', '1" /etc/passwd %d']) {
      cloud.fault('reply', /GET/, { body: { servers: [{ id }] } });
      failed(await probe('list'), 'UNAVAILABLE', /the server's id/);
    }
  });

  test('a redirect is not followed', async (t) => {
    const { cloud, probe } = await startAccount(t, 'hetzner');
    cloud.fault('reply', /GET/, { status: 302, headers: { location: `${cloud.url}/locations` } });
    failed(await probe('list'), 'UNAVAILABLE', /answered 302/);
    assert.equal(cloud.requests.length, 1);
  });

  test('a list that shifts between pages shows nothing twice', async (t) => {
    const { cloud, probe } = await startAccount(t, 'hetzner', { pageSize: 2 });
    for (let n = 0; n < 3; n++) cloud.add();
    cloud.options.before = ({ query }) => query.page === '2' && cloud.machines.unshift({ ...cloud.machines[0], id: 1 });
    assert.deepEqual((await probe('list')).machines.map(({ name }) => name), ['server-1', 'server-2', 'server-3']);
  });

  test('64-bit ids and new status words pass through; malformed ids and addresses do not', async (t) => {
    const { cloud, probe } = await startAccount(t, 'hetzner');
    cloud.fault('reply', /GET/, { body: '{"server": {"id": 9007199254740993, "status": "dozing", "public_net": {"ipv4": {"ip": "-v"}}}}' });
    const { id, status, state, ip } = await probe('get', { id: '9007199254740993' });
    assert.deepEqual([id, status, state, ip], ['9007199254740993', 'dozing', 'changing', null]);
    for (const bad of ['', '1/actions', '../images/1', 'manual-1']) failed(await probe('delete', { id: bad }), 'INVALID_ARGUMENT');
    assert.equal(cloud.requests.length, 1);
  });

  test('an order is repeated after a 429, and never after a 502', async (t) => {
    const { cloud, probe, sent, configure } = await startAccount(t, 'digitalocean');
    cloud.fault('rate', cloud.createLine);
    cloud.fault('html-after', cloud.createLine);
    succeeded(await probe('order', ORDER));
    assert.deepEqual([sent(cloud.createLine).length, cloud.orders.length], [2, 1]);
    configure({ retry_timeout: '100ms' });
    cloud.fault('html', cloud.createLine);
    failed(await probe('order', { ...ORDER, tag: 'opsgate-second' }), 'OUTCOME_UNKNOWN', /502.*opsgate-second/);
    assert.deepEqual([sent(cloud.createLine).length, cloud.orders.length], [3, 1]);
  });

  test('a slow boot is pending with its id, and a failed one says why', async (t) => {
    const { cloud, probe } = await startAccount(t, 'hetzner', { bootRequests: Infinity });
    assert.equal(failed(await probe('order', { ...ORDER, waitMs: 50 }), 'TIMEOUT').id, String(cloud.orders[0].id));
    cloud.options.bootRequests = 2;
    cloud.failNextJob = 'no host has room';
    failed(await probe('order', { ...ORDER, name: 'web-2' }), 'FAILED', /no host has room/);
  });

  test('Vultr is not up while it installs, whatever its power says', async (t) => {
    const { cloud, probe } = await startAccount(t, 'vultr');
    cloud.add({ state: 'booting', ip: null });
    cloud.add({ state: 'installing' });
    assert.deepEqual((await probe('list')).machines.map(({ state, status, ip }) => [state, status, ip]),
      [['changing', 'pending', null], ['changing', 'installingbooting', '127.0.0.1']]);
  });

  test('a key is matched by its body on any page, and nothing is bought without one', async (t) => {
    const { cloud, probe, sent } = await startAccount(t, 'hetzner', { pageSize: 1 });
    cloud.addKey('other', 'ssh-ed25519 AAAAother coolify@laptop');
    cloud.fault('refuse', 'POST /ssh_keys', { as: 'forbidden', message: 'key limit reached' });
    failed(await probe('order', ORDER), 'PRECONDITION_FAILED', /No server was ordered.*key limit reached/);
    assert.deepEqual(cloud.orders, []);
    cloud.fault('lost', 'POST /ssh_keys');
    succeeded(await probe('order', ORDER));
    succeeded(await probe('order', { ...ORDER, name: 'web-2', key: `${KEY} renamed` }));
    assert.deepEqual([sent('POST /ssh_keys').length, cloud.orders.map(({ keys }) => keys)], [2, [[KEY], [KEY]]]);
  });

  test('Linode\'s own rules are checked before an order, and its root password is masked', async (t) => {
    const { cloud, probe, sent } = await startAccount(t, 'linode');
    failed(await probe('order', { ...ORDER, name: 'web--1' }), 'INVALID_ARGUMENT', /holds --/);
    failed(await probe('order', { ...ORDER, region: 'ap-west' }), 'INVALID_ARGUMENT', /Metadata.*us-east, br-gru\./);
    failed(await probe('order', { ...ORDER, userData: 'x'.repeat(12001) }), 'INVALID_ARGUMENT', /12000 bytes/);
    assert.deepEqual(sent(CHANGES), []);
    cloud.options.before = ({ body }) => body && cloud.fault('refuse', cloud.createLine, { message: `${body.root_pass} is weak` });
    failed(await probe('order', ORDER), 'INVALID_ARGUMENT', /400: \[REDACTED\] is weak/);
  });

  test('the server\'s state tells a passing refusal from a final one', async (t) => {
    const { cloud, probe, sent, configure } = await startAccount(t, 'hetzner');
    const [busy, guarded] = [cloud.add(), cloud.add({ protected: true })];
    failed(await probe('delete', { id: String(guarded.id) }), 'PRECONDITION_FAILED', /423 protected/);
    assert.equal(sent(/DELETE/).length, 1);
    cloud.occupy(busy, 2);
    cloud.fault('refuse', REBOOT, { message: 'not now' });
    succeeded(await probe('reboot', { id: String(busy.id) }));
    configure({ retry_timeout: '20ms' });
    cloud.occupy(busy, Infinity);
    failed(await probe('reboot', { id: String(busy.id) }), 'CONFLICT', /423 locked/);
  });

  test('a change is failed, unknown or done by what was seen', async (t) => {
    const { cloud, probe, sent, configure } = await startAccount(t, 'hetzner');
    const [first, second] = [cloud.add(), cloud.add()].map(({ id }) => ({ id: String(id) }));
    cloud.failNextJob = 'the host did not answer';
    failed(await probe('reboot', first), 'FAILED', /the host did not answer/);
    cloud.fault('lost', /DELETE/);
    succeeded(await probe('delete', first));
    configure({ retry_timeout: '50ms', job_timeout: '50ms' });
    cloud.fault('dropped', /DELETE/);
    failed(await probe('delete', second), 'OUTCOME_UNKNOWN', /may still be billed/);
    assert.deepEqual([sent(/DELETE/).length, cloud.machines.length], [2, 1]);
    cloud.options.jobRequests = Infinity;
    failed(await probe('reboot', second), 'OUTCOME_UNKNOWN', /its end was not seen/);
  });
});
