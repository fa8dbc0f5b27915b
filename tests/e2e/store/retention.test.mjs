// What leaves the store by itself, and what never does.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { faketimeMissing, falseClock } from '../../faults/rig.mjs';
import { fleetMissing, startFleet } from '../../support/fleet.mjs';
import { failed, Gate, PROBE, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

function withClock(t, Kind, config) {
  const gate = new Kind(t, config, { program: PROBE }), clock = falseClock(gate.home);
  Object.assign(gate.env, clock.env);
  return { gate, clock, count: (rows) => Number(gate.sql(`SELECT count(*) FROM ${rows}`)) };
}

describe('retention', { skip: faketimeMissing(), concurrency: 2 }, () => {
  test("the monitor's records lapse, and the chain of all others stays whole", async (t) => {
    const hosts = Object.fromEntries([...Array(150).keys()].map((at) => [`h${at}`, { root: '/nonexistent' }]));
    const watching = (names) => ({ hosts, monitor: { every: '1s', profile: 'quick', hosts: names } });
    const { gate, clock, count } = withClock(t, SharedGate, watching(['local', 'h*']));
    const verify = (...flags) => gate.json(['log', '--verify', ...flags]), CHECKS = "audit WHERE source = 'monitor'";
    await gate.start();
    for (const [name, checks] of [['first', 1], ['second', 200], ['third', 1100]]) {
      await until('the monitor has checked', () => count(CHECKS) >= checks, 60_000);
      succeeded(await gate.run('probe_mark', { host: 'local', path: gate.file(name) }));
    }
    await gate.run('file_read', { host: 'local', path: '/etc/shadow' });
    await gate.reload(watching(['h0']));
    const others = () => gate.log().filter((one) => one.source !== 'monitor');
    const before = others(), { head } = succeeded(verify()), last = Number(gate.sql('SELECT max(seq) FROM audit'));

    clock.set('+6d');
    await gate.reload();
    await until('it has checked again', () => count(`audit WHERE seq > ${last}`) > 1);
    assert.equal(count(`audit WHERE seq <= ${last}`), last);
    clock.set('+8d');
    await until('the old checks are gone', () => count(`${CHECKS} AND seq <= ${last}`) === 0);
    await gate.stop();
    assert.ok(gate.log('--principal', 'monitor', '--host', 'h0').length > 0);
    assert.deepEqual([others(), gate.log('--host', 'local')], [before, before]);
    assert.deepEqual([succeeded(verify('--head', head)).records, verify().head], [count('audit'), head]);
    assert.deepEqual(['audit_hosts', 'audit_lapsing'].map((table) => count(`${table} WHERE record NOT IN (SELECT seq FROM audit)`)), [0, 0]);

    // A change that lies between lapsed checks can neither be removed nor pass for a check.
    const { seq } = before[3], stored = count('audit');
    gate.sql(`CREATE TABLE original AS SELECT * FROM audit WHERE seq = ${seq}`);
    for (const damage of ['DELETE FROM audit', "UPDATE audit SET tool = 'other'",
      `UPDATE audit SET principal = 'monitor', source = 'monitor', plan_id = NULL, hash = '${before[2].hash}'`]) {
      gate.sql(`${damage} WHERE seq = ${seq}`);
      failed(verify(), 'FAILED', /broken/);
      gate.sql(`DELETE FROM audit WHERE seq = ${seq}; INSERT INTO audit SELECT * FROM original`);
    }
    succeeded(await gate.run('system_get_server_info'));
    const folder = gate.file('archives');
    assert.equal(succeeded(gate.json(['log', '--prune', '7d', '--archive', folder])).records, before.length);
    succeeded(gate.json(['log', '--prune', '0s', '--archive', folder]));
    assert.deepEqual([succeeded(verify('--archive', folder, '--head', head)).records, count('audit_lapsing')], [stored + 3, 0]);
  });

  test('ended plans lapse with their jobs, but not before their undo, and never with a key', { skip: fleetMissing() }, async (t) => {
    const fleet = await startFleet(t, ['web1', 'web2']);
    const { gate, clock, count } = withClock(t, Gate, { hosts: fleet.hosts });
    const client = await gate.client(), on = (name, more) => ({ host: 'local', path: gate.file(name), ...more });
    const ask = async (name, more) => failed(await client.call('file_write', on(name, { content: 'new\n', ...more })), 'APPROVAL_REQUIRED').plan_id;
    const write = async (name) => succeeded(await client.call('plan_apply', { plan_id: gate.approve(await ask(name)).plan_id })).plan_id;
    const keyed = succeeded(await client.call('probe_mark', on('keyed', { idempotency_key: 'ran' }))).plan_id;
    const written = await write('written');
    await ask('unanswered', { idempotency_key: 'never ran' });
    succeeded(gate.json(['deny', await ask('denied')]));
    succeeded(await client.call('probe_mark', on('draft', { dry_run: true })));
    succeeded(await client.call('probe_job', on('job')));
    succeeded(await gate.run('probe_mark', { host: 'web', path: `${fleet.folder}/mark` }, '--yes'));
    const record = gate.log();

    clock.set('+29d');
    succeeded(await client.call('plan_undo', { plan_id: written, dry_run: true }));
    assert.deepEqual([count('plans'), count("plans WHERE id LIKE '%-%'")], [10, 2]);
    clock.set('+31d');
    failed(await client.call('plan_get', { plan_id: written }), 'NOT_FOUND', /30 days/);
    assert.deepEqual([count('plans'), count('jobs'), count('idempotency')], [2, 0, 1]);
    clock.set('+400d');
    const again = succeeded(await client.call('probe_mark', on('keyed', { idempotency_key: 'ran' })));
    assert.deepEqual([again.replayed, again.plan_id, count('plans'), count('plan_secrets')], [true, keyed, 1, 0]);
    await ask('other', { idempotency_key: 'never ran' });
    assert.deepEqual([gate.log().slice(0, record.length), fs.readFileSync(gate.file('written'), 'utf8')], [record, 'new\n']);
    succeeded(gate.json(['log', '--verify']));
  });
});
