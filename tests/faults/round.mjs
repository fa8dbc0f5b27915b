// One round: a change, a fault at a chosen step of it, the caller's second try, an undo, and the verdict.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { failed, succeeded } from '../support/gate.mjs';
import { effects, judge, judgeAnswer, judgeUndo } from './judge.mjs';
import { asSteps, CHANGES, FAULTS } from './kinds.mjs';
import { preload, TRIPWIRE } from './rig.mjs';

// A login costs several times a whole round on this machine, and the pipeline is the same.
const MOSTLY_LOCAL = Object.keys(CHANGES).flatMap((name) => Array(CHANGES[name].hosts[0] === 'local' ? 6 : 1).fill(name));

let made = 0;

/**
 * Sets a change up. `send(env)` asks for it: as `plan_apply` of a plan that is `approved` already, or else as
 * one call that plans, approves and runs, under an idempotency key.
 */
export async function prepare(rig, changeName, approved, fault = {}) {
  const change = CHANGES[changeName], name = `target-${++made}`;
  const target = { host: change.hosts.join(), path: rig.pathOn(change.hosts[0], name) };
  const call = (called, given, flags, env) => rig.opsgate(['call', called, '-', ...flags], { input: JSON.stringify({ ...given, wait_seconds: 150 }), env });
  const [tool, args] = change.inSteps ? ['plan_create', asSteps(change, target)] : [change.tool, { ...target, ...change.args }];
  const round = { change, name, fault, since: Number(rig.sql('SELECT max(seq) FROM audit')),
    send: (env) => call(tool, { ...args, idempotency_key: name }, ['--yes'], env),
    changeAgain: () => call('probe_mark', { ...target, host: change.hosts.at(-1) }, ['--yes']) };
  for (const host of change.hosts) fs.writeFileSync(rig.at(host, name), change.before);
  if (change.inPlace) fs.linkSync(rig.at('local', name), rig.at('local', `${name}.link`));
  if (approved) {
    const { plan_id } = failed(await call(tool, args, []), 'APPROVAL_REQUIRED');
    succeeded(await rig.opsgate(['approve', plan_id, '--yes']));
    round.send = (env) => call('plan_apply', { plan_id }, [], env);
  }
  return round;
}

async function sendTripped(rig, round, victim, step, socket) {
  const clock = round.fault.movesClock ? rig.clock.env : {};
  const answer = await round.send({ ...clock, ...preload(TRIPWIRE, clock.LD_PRELOAD ?? ''), TRIP_PROGRAM: fs.realpathSync(rig.program),
    TRIP_VICTIM: victim, TRIP_STEP: step, TRIP_SOCKET: socket });
  await rig.quiet();
  return answer;
}

/** `onStep(pid, name)` runs while the victim is held. */
async function sendHeld(rig, round, victim, step, onStep) {
  const socket = path.join(rig.home, 'tripwire');
  const server = net.createServer((held) => held.on('error', () => {}).once('data', (line) => {
    const [pid, ...name] = String(line).split(' ');
    onStep(Number(pid), name.join(' '));
    held.end();
  })).listen(socket);
  await once(server, 'listening');
  return sendTripped(rig, round, victim, step, socket).finally(() => server.close());
}

/** The victim's steps in an undisturbed run, as stretches: a commit's many writes are one, and any other step is its own. */
async function stretchesOf(rig, changeName, approved, victim) {
  const list = path.join(rig.home, 'steps'), stretches = [];
  fs.writeFileSync(list, '');
  const answer = await sendTripped(rig, await prepare(rig, changeName, approved), victim, 0, list);
  if (CHANGES[changeName].rollsBack) failed(answer, 'FAILED', /was rolled back/);
  else succeeded(answer);
  const isPage = fs.readFileSync(list, 'utf8').trim().split('\n').map((name) => name.endsWith('pwrite64'));
  isPage.forEach((page, at) => (page && isPage[at - 1] ? stretches.at(-1).push(at + 1) : stretches.push([at + 1])));
  return stretches;
}

function seeded(seed) {
  let drawn = 0;
  const random = () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  return { random, pick: (list) => list[Math.floor(random() * list.length)] };
}

/**
 * The seed picks the change, the process and the step, unless the step is the first at which `when(round)` holds. Gives those, `struck` (the step's name, if it was reached),
 * the `answer`, the `effects` of the first try, and `broken`.
 */
export async function playRound(rig, faultName, seed, { changes = MOSTLY_LOCAL, ways = [true, false], when } = {}) {
  const { random, pick } = seeded(`${faultName} ${seed}`), fault = FAULTS[faultName];
  const changeName = pick(changes.filter((name) => !fault.needsSsh || CHANGES[name].hosts[0] !== 'local'));
  const approved = pick(ways), victim = CHANGES[changeName].isJob && (when || random() < 0.7) ? 'job' : 'caller';
  rig.stretches ??= {};
  const stretches = rig.stretches[[changeName, approved, victim]] ??= await stretchesOf(rig, changeName, approved, victim);
  const early = random() < fault.early, step = when ? '1+' : early ? -1 : pick(pick(stretches));
  const round = await prepare(rig, changeName, approved, fault);

  let struck;
  const strike = (pid, name) => {
    if (struck || when?.(round) === false) return;
    fault.strike(rig, pid);
    struck = name;
  };
  if (early) strike(null, 'before the start');
  const answer = await sendHeld(rig, round, victim, step, strike);
  if (struck) fault.mend?.(rig);
  const first = effects(rig, round), broken = [...judgeAnswer(round, answer, first), ...await judge(rig, round)];
  const second = await round.send();
  await rig.quiet();
  broken.push(...judgeAnswer({ ...round, isRepeat: true }, second, effects(rig, round)), ...await judge(rig, round));
  broken.push(...await judgeUndo(rig, round));
  const next = await round.changeAgain();
  if (!next.success) broken.push(`the target takes no further change: ${next.error}`);
  for (const host of round.change.hosts) for (const name of [round.name, `${round.name}.link`, `${round.name}.d`]) fs.rmSync(rig.at(host, name), { force: true, recursive: true });
  return { fault: faultName, seed, change: changeName, approved, victim, step, struck, answer, second, effects: first, broken: [...new Set(broken)] };
}

/** `count` processes ask for one approved plan at once. */
export async function race(rig, changeName, count) {
  const round = await prepare(rig, changeName, true);
  const answers = await Promise.all(Array.from({ length: count }, () => round.send()));
  await rig.quiet();
  return { codes: answers.map(({ code }) => code ?? 'ok').sort(), effects: effects(rig, round), broken: await judge(rig, round) };
}
