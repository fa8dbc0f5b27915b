// The xiRAID back end against a stateful fake, over real gRPC and TLS.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Machine, namespaceMissing } from '../../fakes/machine.mjs';
import { startXiraid, xiraidMissing } from '../../fakes/xiraid.mjs';
import { failed, Gate, OPSGATE, succeeded } from '../../support/gate.mjs';
import { until } from '../../support/wait.mjs';

const skip = xiraidMissing() || namespaceMissing();
const drives = (count, from = 0) => Array.from({ length: count }, (_, n) => `/dev/nvme${900 + from + n}n1`);
const shown = (name, paths, more) => ({ name, uuid: `U-${name}`, level: '5', active: true, state: ['online', 'initialized'], size: '894 GiB',
  devices: paths.map((path, slot) => [slot, path, ['online']]), ...more });

async function setUp(t) {
  const machine = new Machine(t);
  for (const path of drives(22)) machine.disk(path.slice('/dev/'.length));
  const xiraid = await startXiraid(t);
  const { storage } = xiraid;
  const hosts = { local: { storage }, bundle: { root: machine.root, storage }, stranger: { root: machine.root, storage: { ...storage, ca_file: undefined } },
    plain: { root: machine.root, storage: xiraid.plain }, misnamed: { root: machine.root, storage: { ...storage, server_name: 'other.test' } } };
  const gate = new Gate(t, { hosts }, { program: machine.program(OPSGATE) });
  const client = await gate.client();
  const call = (tool, args) => client.call(tool, { host: 'local', ...args });
  const approved = (asked) => {
    gate.approve(failed(asked, 'APPROVAL_REQUIRED').plan_id);
    return client.call('plan_apply', { plan_id: asked.plan_id });
  };
  const sent = async (method) => (await xiraid.state()).calls.filter(([name]) => name === method).map(([, request]) => request);
  return { machine, xiraid, gate, client, call, approved, sent, change: async (tool, args) => approved(await call(tool, args)) };
}

test('xiRAID', { skip, concurrency: true }, async (t) => {
  await Promise.all([
    t.test('an array lives and dies', async (own) => {
      const { xiraid, client, call, change, approved, sent } = await setUp(own);
      const array_id = 'vol';
      const control = (action, process, more) => ({ array_id, action, process, ...more });
      await xiraid.state({ hold: true });
      const design = { name: array_id, level: 'N+M', synd_cnt: 4, drives: drives(8), strip_size: 64, block_size: '512', memory_limit: 2048 };
      assert.deepEqual(succeeded(await change('raid_create', { ...design, mode: 'apply' })).array.state, ['online', 'initing']);
      assert.deepEqual(await sent('raid_create'), [{ ...design, level: 'nm', block_size: 512 }]);
      failed(await call('raid_create', { ...design, drives: drives(8, 8) }), 'CONFLICT');

      const { job_id } = succeeded(await call('raid_lifecycle_control', control('start', 'init', { wait_seconds: 0 })));
      await until('the job shows progress', async () => (await client.call('job_get', { job_id })).progress_pct === 0);
      const tuning = { array_id, merge_write_enabled: 0, memory_limit: 4096, mode: 'apply' };
      const waiting = await call('raid_modify_performance', tuning);
      failed(await approved(waiting), 'CONFLICT', /raid_lifecycle_control/);
      succeeded(await client.call('job_cancel', { job_id }));
      assert.deepEqual((await xiraid.state({ hold: false })).arrays.vol.state, ['online', 'need_init']);
      assert.deepEqual(succeeded(await call('raid_lifecycle_control', control('start', 'init'))).array.state, ['online', 'initialized']);
      failed(await call('raid_lifecycle_control', control('start', 'check')), 'UNSUPPORTED', /check/);

      const { plan_id } = succeeded(await client.call('plan_apply', { plan_id: waiting.plan_id }));
      succeeded(await approved(await client.call('plan_undo', { plan_id })));
      assert.deepEqual(await sent('raid_modify'), [{ name: 'vol', merge_write_enabled: 0, memory_limit: 4096 }, { name: 'vol', merge_write_enabled: 1, memory_limit: 2048 }]);
      failed(await call('raid_modify_performance', { array_id, sync_speed_max: 5 }), 'UNSUPPORTED', /sync_speed_max/);

      const { arrays } = await xiraid.state();
      Object.assign(arrays.vol, { state: ['online', 'degraded'], devices: arrays.vol.devices.with(2, [2, 'null', ['offline']]) });
      await xiraid.state({ arrays });
      const rebuilt = succeeded(await change('raid_replace_drive', { array_id, old: 'missing', new: 'SN-nvme910n1' }));
      assert.deepEqual(rebuilt.array.members[2], { slot: 2, path: '/dev/nvme910n1', serial: 'SN-nvme910n1', state: 'online' });

      succeeded(await change('raid_unload', { array_id }));
      succeeded(await change('raid_restore', { source: 'drives', array_id }));
      succeeded(await change('raid_delete', { array_id, dangerous: true, mode: 'apply' }));
      assert.deepEqual([await sent('raid_unload'), await sent('raid_restore'), await sent('raid_destroy')], [[{ name: 'vol' }], [{ name: 'vol' }], [{ name: 'vol', force: true }]]);
      assert.deepEqual((await xiraid.state()).arrays, {});
    }),

    t.test('its rules, and what it holds, block a plan', async (own) => {
      const { machine, xiraid, call, change, sent } = await setUp(own);
      await xiraid.state({ arrays: { a: shown('a', drives(1, 21)), a1: shown('a1', []) }, foreign: { F1: shown('old', drives(1, 20), { uuid: 'F1' }) },
        pools: { spare: { name: 'spare', devices: [[0, drives(1, 19)[0], ['ready']]], state: ['active'] } } });
      for (const [design, why] of [
        [{ level: '5', drives: drives(3) }, /at least 4 drives/], [{ level: '7', drives: drives(5) }, /at least 6/],
        [{ level: '10', drives: drives(5) }, /even/], [{ level: '50', drives: drives(8) }, /needs group_size/],
        [{ level: '50', drives: drives(9), group_size: 4 }, /whole groups/], [{ level: '60', drives: drives(9), group_size: 3 }, /at least 4/],
        [{ level: 'N+M', drives: drives(8), synd_cnt: 5 }, /half/], [{ memory_limit: 512 }, /1024/], [{ name: 'a-b' }, /underscores/],
        [{ strip_size: 512 }, /strip_size/], [{ drives: drives(2, 18) }, /spare pool spare/], [{ drives: drives(2, 20) }, /xiRAID metadata.*member of the array a\./],
      ]) failed(await call('raid_create', { name: 'new', level: '1', drives: drives(2), ...design }), 'PRECONDITION_FAILED', why);
      await xiraid.state({ pools: {} });
      succeeded(await call('raid_create', { name: 'pair', level: '10', drives: drives(2) }));
      assert.match(failed(await call('raid_create', { name: 'big', level: '7', drives: drives(21) }), 'PRECONDITION_FAILED').plan.warnings.join(), /N\+M/);
      assert.deepEqual(await sent('raid_create'), []);
      const halves = ['nvme905n1p1', 'nvme905n1p2'].map((name) => machine.partition('nvme905n1', name) && name);
      assert.match(succeeded(await call('raid_create', { name: 'halves', level: '1', drives: halves })).plan.warnings.join(), /fail together/);
      succeeded(await change('raid_create', { name: 'halves', level: '1', drives: halves, mode: 'apply' }));

      machine.mount('0:99', '/srv/a1', '/dev/xi_a1');
      const remove = (array_id) => call('raid_delete', { host: 'bundle', array_id, dangerous: true });
      failed(await remove('a1'), 'PRECONDITION_FAILED', /mounted at \/srv\/a1/);
      succeeded(await remove('a'));
      machine.mount('0:98', '/srv/a', '/dev/xi_a2');
      failed(await remove('a'), 'PRECONDITION_FAILED', /mounted at \/srv\/a\./);

      assert.equal(succeeded(await change('raid_restore', { source: 'drives', array_id: 'old' })).arrays[0].name, 'old');
      await xiraid.state({ backup: { saved: shown('saved', [], { active: false, state: ['none'] }) }, foreign: { F2: shown('junk', drives(1)) } });
      succeeded(await change('raid_restore', { source: 'backup', backup_file: '/etc/xiraid/raid.conf.bak' }));
      assert.deepEqual((await sent('raid_restore')).at(-1), { all: true });
      await xiraid.state({ backup: { own: shown('own', [], { active: false, state: ['none'] }) } });
      failed(await call('raid_restore', { source: 'backup', array_id: 'own' }), 'PRECONDITION_FAILED', /Give backup_file/);
      succeeded(await change('raid_restore', { source: 'backup', backup_file: '/etc/xiraid/raids/own.conf.bak' }));
      assert.deepEqual(await sent('config_restore'), [{ common_file: '/etc/xiraid/raid.conf.bak' }, { raid_file: '/etc/xiraid/raids/own.conf.bak' }]);
      assert.equal(succeeded(await change('disk_secure_erase', { disk_id: drives(1)[0], dangerous: true, mcp_mode: 'apply' })).data_erased, false);
      assert.deepEqual((await xiraid.state()).foreign, {});
      succeeded(await call('disk_set_led', { disk_id: drives(1)[0], state: 'identify_on' }));
      assert.deepEqual((await xiraid.state()).lit, drives(1));
      assert.match(succeeded(await call('disk_set_led', { disk_id: drives(1)[0], state: 'identify_off' })).message, /all drives/);
    }),

    t.test('health, the licence and odd replies', async (own) => {
      const { xiraid, gate, call } = await setUp(own);
      await xiraid.state({
        arrays: { good: shown('good', []), hurt: shown('hurt', [], { state: ['online', 'degraded'] }), dead: shown('dead', [], { state: ['offline'] }),
          odd: { state: ['online', 'novel'], size: 7, level: 5, devices: [null, 3] }, bare: {}, lying: { state: ['data_errors'] } },
        pools: { idle: { devices: [[0, '/dev/x', ['ready']]], state: ['inactive'] } }, faulty: { '/dev/a': 3, '/dev/b': '4', '/dev/c': 5 },
        license: { status: 'valid', expired: '2001-4-9', license_key: 'licence-canary' },
      });
      const verdicts = async (profile) => Object.fromEntries(succeeded(await call('health_run_check', { host: 'bundle', profile })).checks
        .filter(({ check_id }) => /^(raid|license|spare|drive_faulty)/.test(check_id)).map(({ check_id, status }) => [check_id, status]));
      const quick = { raid_integrity_good: 'OK', raid_integrity_hurt: 'WARN', raid_integrity_dead: 'CRIT', raid_integrity_odd: 'UNKNOWN', raid_integrity_bare: 'UNKNOWN',
        raid_integrity_lying: 'CRIT', license_validity: 'CRIT' };
      assert.deepEqual(await verdicts('quick'), quick);
      assert.deepEqual(await verdicts('standard'), { ...quick, spare_pool_idle: 'WARN', drive_faulty__dev_b: 'WARN', drive_faulty__dev_c: 'CRIT' });
      assert.equal(succeeded(await call('raid_list')).arrays[0].size_bytes, 894 * 2 ** 30);
      const status = succeeded(await call('system_get_status'));
      const capabilities = succeeded(await call('system_get_controller_capabilities'));
      assert.deepEqual([status.cluster_settings.raid_autostart, status.license.expired, capabilities.grpc_auth_settings.port], [1, '2001-4-9', 6066]);
      assert.ok(capabilities.supported_raid_levels.includes('N+M'));
      assert.doesNotMatch(JSON.stringify([status, capabilities, gate.log()]), /canary/);

      const other = [{ slot: 0, path: drives(1)[0] }];
      for (const odd of [{ arrays: { a: shown('a', [], { devices: other }) }, pools: {} }, { arrays: {}, pools: { name: 'flat', devices: other } }]) {
        await xiraid.state(odd);
        failed(await call('disk_secure_erase', { disk_id: drives(1)[0], dangerous: true }), 'PRECONDITION_FAILED', /does not list the drives/);
      }
    }),

    t.test('faults on the wire', async (own) => {
      const { xiraid, call, change, sent } = await setUp(own);
      for (const host of ['stranger', 'misnamed']) failed(await call('raid_list', { host }), 'UNAVAILABLE', /not trusted/);
      assert.deepEqual(await sent('raid_show'), []);
      await xiraid.state({ faults: { raid_show: Array(6).fill('UNAVAILABLE') } });
      failed(await call('raid_list'), 'INTERNAL', /unavailable 5 times: injected: 100% on purpose/);
      assert.equal((await sent('raid_show')).length, 5);
      succeeded(await call('raid_list', { host: 'plain' }));

      await xiraid.state({ faults: { raid_show: ['flood'] } });
      failed(await call('raid_list'), 'INTERNAL', /over 16 MiB/);

      const create = (name, from) => change('raid_create', { name, level: '1', drives: drives(2, from), mode: 'apply' });
      await xiraid.state({ faults: { raid_create: ['ALREADY_EXISTS', 'drop', 'DEADLINE_EXCEEDED'] } });
      failed(await create('one', 0), 'CONFLICT');
      assert.match(succeeded(await create('two', 2)).notes.join(), /read back/);
      failed(await create('three', 4), 'OUTCOME_UNKNOWN');
      assert.equal((await sent('raid_create')).length, 3);
      await xiraid.state({ faults: { raid_create: ['late', 'ALREADY_EXISTS'] } });
      assert.match(succeeded(await create('four', 6)).notes.join(), /read back/);

      await xiraid.state({ faults: { raid_show: ['INTERNAL', 'INTERNAL'] } });
      failed(await call('disk_secure_erase', { disk_id: drives(1, 9)[0], dangerous: true }), 'PRECONDITION_FAILED', /not known what is in use/);
      assert.deepEqual(succeeded(await call('disk_list', { only_unassigned: true })).disks, []);
    }),
  ]);
});
