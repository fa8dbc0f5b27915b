// A few seeded rounds of what bench/faults does by the thousand, and clocks that jump.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { effects as effectsOf, judge, judgeAnswer, judgeUndo } from '../../faults/judge.mjs';
import { FAULTS } from '../../faults/kinds.mjs';
import { faketimeMissing, falseClock, Rig } from '../../faults/rig.mjs';
import { playRound, prepare, race } from '../../faults/round.mjs';
import { fleetMissing } from '../../support/fleet.mjs';
import { failed, Gate, PROBE, succeeded } from '../../support/gate.mjs';
import { SERVER } from '../../support/postgres.mjs';
import { SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

const LOCAL = { changes: ['command', 'file', 'job'], ways: [false] };
const firstHostChanged = (rig) => (round) => effectsOf(rig, round)[0] === 'whole';

async function play(rig, fault, count, options) {
  const rounds = [];
  for (let seed = 1; seed <= count; seed++) rounds.push(await playRound(rig, fault, seed, options));
  assert.deepEqual(rounds.filter(({ broken }) => broken.length), []);
  assert.ok(rounds.some(({ struck }) => struck), `no ${fault} struck`);
  return rounds;
}

describe('faults', { skip: fleetMissing() || faketimeMissing(), concurrency: 2 }, () => {
  test('on this machine', async (t) => {
    const rig = await Rig.start(t, { hosts: [] });
    await t.test('kills, before and after the effect', async () => {
      const rounds = [...await play(rig, 'kill', 12, LOCAL), ...await play(rig, 'kill with its commands', 4, LOCAL)];
      assert.deepEqual(new Set(rounds.map(({ effects }) => effects[0] === 'none')), new Set([true, false]));
    });
    await t.test('a job that dies after its change does not say that it changed nothing', async () => {
      const when = (round) => firstHostChanged(rig)(round) && rig.sql(`SELECT count(*) FROM audit WHERE seq > ${round.since} AND outcome = 'ok' AND tool = 'probe_firm_job'`) !== '0';
      const [{ answer, effects }] = await play(rig, 'kill', 1, { ...LOCAL, changes: ['job'], when });
      assert.deepEqual([answer.success, effects], [true, ['whole']]);
    });
    await t.test('a write that is killed after its effect can be undone', async () => {
      for (const change of ['file', 'file with two links']) {
        const [{ second, effects }] = await play(rig, 'kill', 1, { ...LOCAL, changes: [change], when: firstHostChanged(rig) });
        assert.deepEqual([second.code, effects], ['OUTCOME_UNKNOWN', ['whole']]);
      }
    });
    await t.test('a plan of steps that is killed on its way forward or back can be undone', async () => {
      await play(rig, 'kill', 1, { ...LOCAL, changes: ['steps'], when: firstHostChanged(rig) });
      await play(rig, 'kill', 3, { ...LOCAL, changes: ['steps that roll back'] });
    });
    for (const fault of ['full disk', 'read-only state', 'clock ahead', 'clock back']) await t.test(fault, () => play(rig, fault, 2, LOCAL));
    await t.test('of 50 processes, one runs the plan', async () => {
      assert.deepEqual(await race(rig, 'command', 50), { codes: [...Array(49).fill('CONFLICT'), 'ok'], effects: ['whole'], broken: [] });
    });
  });

  test('over SSH', async (t) => {
    const rig = await Rig.start(t);
    await t.test('a cut connection', () => play(rig, 'cut connection', 2, { changes: ['file over SSH'], ways: [false] }));
    await t.test('a killed roll-out', () => play(rig, 'kill', 1, { changes: ['roll-out'], ways: [false] }));
    await t.test('a killed roll-out of a file', () => play(rig, 'kill', 1, { changes: ['roll-out of a file'], ways: [false], when: firstHostChanged(rig) }));
  });

  test('with PostgreSQL', { skip: !SERVER && 'no PostgreSQL runs' }, async (t) => {
    const rig = await Rig.start(t, { hosts: [], postgres: true });
    for (const fault of ['kill', 'cut database']) await play(rig, fault, 2, { changes: ['command'], ways: [false] });
  });

  test('a server whose disk was full when a change ended frees the lock once there is room', async (t) => {
    const rig = await Rig.start(t, { hosts: [] }), client = await rig.client();
    const args = { path: rig.pathOn('local', 'mark'), wait_seconds: 100 }, pidFile = rig.at('local', 'mark.pid');
    const change = client.call('probe_either', { ...args, seconds: 100, timeout_ms: 200_000 });
    const sleeper = await until('it has begun', () => fs.existsSync(pidFile) && Number(fs.readFileSync(pidFile)));
    FAULTS['full disk'].strike(rig);
    process.kill(sleeper);
    assert.match(succeeded(await change).notes[0], /missing from the record/);
    failed(await client.call('probe_either', args), 'UNAVAILABLE', /disk is full/);
    FAULTS['full disk'].mend(rig);
    assert.match(failed(await client.call('probe_either', args), 'APPROVAL_REQUIRED').plan.warnings[0], /is unknown/);
    assert.equal(rig.sql('SELECT count(*) FROM locks'), '0');
  });

  test('each check can fail', async (t) => {
    const rig = await Rig.start(t, { hosts: [] });
    const append = (round, text) => fs.appendFileSync(rig.at('local', round.name), text);
    const verdict = async (change, sent, damage) => {
      const round = await prepare(rig, change, false);
      if (sent) succeeded(await round.send());
      damage(round);
      return judge(rig, round);
    };
    assert.deepEqual(await verdict('command', true, () => {}), []);
    assert.deepEqual(await verdict('command', false, (round) => append(round, round.change.after)), ['an effect has no intent']);
    assert.ok((await verdict('command', true, (round) => append(round, round.change.after))).includes('a plan ran twice'));
    assert.deepEqual(await verdict('file', true, (round) => fs.truncateSync(rig.at('local', round.name), 9)), ['a file is half written', 'the record claims an effect that is not there']);
    assert.deepEqual(await verdict('file', false, () => fs.mkdirSync(rig.at('local', '.opsgate.x'))), ['a draft is left behind']);
    assert.deepEqual(await verdict('command', true, () => rig.sql("UPDATE plans SET state = 'failed'")), ['an intent has no outcome', 'the record denies an effect']);
    const forgotten = await prepare(rig, 'file', false);
    succeeded(await forgotten.send());
    rig.sql('DELETE FROM plan_secrets');
    assert.match((await judgeUndo(rig, forgotten))[0], /^the old content cannot be put back/);
    const round = await prepare(rig, 'command', false);
    assert.deepEqual([...judgeAnswer(round, { success: true }, ['none']), ...judgeAnswer(round, { code: 'FAILED' }, ['whole'])],
      ['success without the effect', 'a failure was reported, and the change was made']);

    const held = rig.opsgate(['call', 'probe_mark', JSON.stringify({ path: rig.pathOn('local', 'held'), seconds: 100, timeout_ms: 200_000 }), '--yes']);
    const sleeper = await until('it has begun', () => fs.existsSync(rig.at('local', 'held.pid')) && Number(fs.readFileSync(rig.at('local', 'held.pid'))));
    assert.deepEqual((await judge(rig, round)).slice(0, 2), ['a lock is stuck', 'something runs for ever']);
    process.kill(sleeper);
    await held;
    assert.deepEqual(await verdict('command', false, () => rig.sql("UPDATE audit SET principal = 'other' WHERE seq = 1")), ['the record does not verify']);
  });

  function withClock(t, Kind, config = {}) {
    const gate = new Kind(t, config, { program: PROBE }), clock = falseClock(gate.home);
    Object.assign(gate.env, clock.env);
    return { gate, clock, path: gate.file('mark') };
  }

  test('a jump of the clock gives no approval a longer life', async (t) => {
    const { gate, clock, path } = withClock(t, Gate);
    const approved = async () => {
      const { plan_id } = failed(await gate.run('probe_firm_job', { path }), 'APPROVAL_REQUIRED');
      gate.approve(plan_id);
      return { plan_id };
    };
    for (const offset of ['+2h', '-2h']) {
      const plan = await approved();
      for (const now of [offset, '+0']) {
        clock.set(now);
        failed(await gate.run('plan_apply', plan), 'CONFLICT', /expired/);
      }
    }
    assert.equal(fs.existsSync(path), false);
    const plan = await approved();
    clock.set('-10m');
    succeeded(await gate.run('plan_apply', plan));
    succeeded(gate.json(['log', '--verify']));
  });

  test('a jump of the clock ends a token, and neither brings on nor puts off a deadline', async (t) => {
    const { gate, clock, path } = withClock(t, SharedGate);
    const [brief, lasting] = [gate.token('brief', 'admin', '--expires', '1d'), gate.token('lasting')];
    await gate.start();
    const jumpDuring = async (offset, name, timeout_ms) => {
      const call = gate.api(lasting, 'call', { tool: 'probe_mark', arguments: { path: `${path}${name}`, seconds: 100, timeout_ms } });
      const sleeper = await until('it has begun', () => fs.existsSync(`${path}${name}.pid`) && Number(fs.readFileSync(`${path}${name}.pid`)));
      clock.set(offset);
      return { call, sleeper };
    };
    succeeded(await gate.api(brief, 'status'));
    const ahead = await jumpDuring('+2d', 'a', 200_000);
    assert.equal((await gate.request('/api/status', { token: brief, body: {} })).status, 401);
    failed(await (await jumpDuring('-2d', 'b', 1500)).call, 'OUTCOME_UNKNOWN', /1.5 s/);
    process.kill(ahead.sleeper);
    succeeded(await ahead.call);
  });
});
