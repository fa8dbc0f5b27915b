// Whatever dies or gets lost in a provision, it ends with one server and one record, or with none of either.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, describe, test } from 'node:test';
import { PROVIDERS } from '../../fakes/cloud/server.mjs';
import { records, withCloud } from '../../support/cloud.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { isRunning, sshdMissing, startSshd } from '../../support/sshd.mjs';
import { until } from '../../support/wait.mjs';

const { host } = sshdMissing() ? {} : await startSshd({ after });
const order = (provider) => ({ provider, name: 'web-1', mode: 'bare' });

/** Only this gate's: a job is told its config file. */
function jobOf(gate) {
  return Number(fs.readdirSync('/proc').find((pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(gate.configFile) && fs.readFileSync(`/proc/${pid}/comm`, 'utf8') === 'opsgate-job\n';
    } catch {
      return false;
    }
  }));
}

async function killJob(gate) {
  const pid = jobOf(gate);
  process.kill(pid, 'SIGKILL');
  await until('the job is dead', () => !isRunning(pid));
}

const isOrder = (cloud, request) => request.line === cloud.createLine;

/** Where the fake holds the job until it is killed, and whether a server has been bought by then. */
const STEPS = {
  'before the order': { hook: 'after', bought: 0, at: readyToOrder },
  'with the order on its way, never to arrive': { hook: 'before', bought: 0, at: isOrder, drop: true },
  'with the order on its way, to arrive later': { hook: 'before', bought: 1, at: isOrder },
  'before the reply to the order': { hook: 'after', bought: 1, at: isOrder },
  'while the server boots': { hook: 'before', bought: 1, at: (cloud) => cloud.orders.length },
  'as the server comes up': { hook: 'after', bought: 1, at: (cloud) => cloud.orders[0]?.ip },
};

/** The last request before the order: the key's upload, or on Linode, which needs none, the job's look at the names. */
function readyToOrder(cloud, request) {
  if (cloud.provider !== 'linode') return request.method === 'POST';
  return request.line === 'GET /linode/instances' && jobOf(cloud.gate);
}

async function crash(t, provider, step) {
  const world = await withCloud(t, provider, host, { cloud: { order_timeout: '1s' } });
  const { cloud, gate } = world;
  cloud.gate = gate;
  let killed;
  cloud.options[step.hook] = async (request) => {
    if (killed || !step.at(cloud, request)) return;
    if (step.drop) cloud.fault('dropped', cloud.createLine);
    await (killed = killJob(gate));
  };
  assert.notEqual((await world.apply('server_provision', order(provider))).success, true);
  assert.ok(killed, 'the step was never reached');
  await killed;
  await until('the fake has dealt with the request', () => cloud.orders.length === step.bought);
  return world;
}

async function assertAgreement({ cloud, info }, count) {
  const { servers } = await info('list');
  assert.equal(cloud.orders.length, count);
  assert.deepEqual(servers.map(({ id, ip, state }) => [id, ip, state]), cloud.machines.map(({ id, ip }) => [String(id), ip, 'ready']));
}

for (const provider of PROVIDERS) {
  describe(`${provider}: kill -9`, { concurrency: 8, skip: sshdMissing() }, () => {
    for (const [name, step] of Object.entries(STEPS)) {
      test(`${name}, then a status, then the same call`, async (t) => {
        const world = await crash(t, provider, step);
        world.cloud.finish();
        await until('nothing is pending', async () => (await world.info('status')).results.every(({ state }) => state === 'ready'));
        await assertAgreement(world, step.bought);
        const again = await world.apply('server_provision', order(provider));
        if (step.bought) failed(again, 'PRECONDITION_FAILED', /registered already/);
        else succeeded(again);
        await assertAgreement(world, 1);
      });

      test(`${name}, then the same call at once`, async (t) => {
        const world = await crash(t, provider, step);
        assert.equal(succeeded(await world.apply('server_provision', order(provider))).resumed, step.bought ? true : undefined);
        await assertAgreement(world, 1);
        assert.equal(records(world.gate).length, 1);
      });
    }

    test('while it waits for SSH', async (t) => {
      const world = await withCloud(t, provider, host);
      const { gate, info, apply } = world;
      const door = gate.file('ssh_config', 'ProxyCommand false\n');
      world.use({}, { ssh: { user: host.ssh.split('@')[0], port: host.port, identity: host.identity, ssh_config: door, sudo: false } });
      const first = apply('server_provision', order(provider));
      const [listed] = await until('it has its address', async () => {
        const { servers } = await info('list');
        return servers[0]?.ip === '127.0.0.1' && servers;
      });
      assert.deepEqual([listed.state, listed.id], ['pending', String(world.cloud.orders[0].id)]);
      await killJob(gate);
      failed(await first, 'OUTCOME_UNKNOWN');
      gate.file('ssh_config', '');
      assert.match(succeeded(await world.call('server_provision', { ...order(provider), dry_run: true })).plan.description, /Nothing more is bought/);
      succeeded(await apply('server_provision', order(provider)));
      await assertAgreement(world, 1);
    });

    test('a lost reply is made up for by the tag, which was stored first', async (t) => {
      const world = await withCloud(t, provider, host);
      const { cloud, gate } = world;
      let stored;
      cloud.options.before = (request) => void (isOrder(cloud, request) && (stored = records(gate)));
      cloud.fault('lost', cloud.createLine);
      succeeded(await world.apply('server_provision', order(provider)));
      assert.deepEqual(stored.map(({ id, state }) => [id, state]), [[null, 'pending']]);
      assert.ok(cloud.orders[0].tags.includes(stored[0].tag));
      await assertAgreement(world, 1);
    });

    test('a server that shows only after its order was given up comes back on the list', async (t) => {
      const world = await withCloud(t, provider, host, { fake: { lag: 1e9 } });
      const { cloud, info } = world;
      cloud.fault('lost', cloud.createLine);
      failed(await world.apply('server_provision', order(provider)), 'OUTCOME_UNKNOWN');
      assert.deepEqual((await info('status')).results.map(({ state, id }) => [state, id]), [['pending', 'pending']]);
      world.use({}, { order_timeout: '1s' });
      await until('the order is given up', async () => (await info('status')).total === 0);
      cloud.machines[0].unseen = 0;
      cloud.finish();
      assert.match((await info('status')).notes.join(), /turned up late/);
      await assertAgreement(world, 1);
    });
  });
}
