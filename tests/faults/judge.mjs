// What must hold after a change, whatever struck it.
import fs from 'node:fs';

/** A command that is itself killed, or has no room, does stop half-way. A file is replaced in one step even then, unless it must keep its inode. */
const mayStopShort = ({ change, fault }) => fault.stopsCommands && (change.tool !== 'file_write' || change.inPlace);

function rows(rig, since) {
  const found = rig.sql(`SELECT 'record', plan_id, outcome, coalesce(host, '') FROM audit WHERE seq > ${since} AND plan_id IS NOT NULL
      AND tool NOT LIKE 'plan%' AND outcome IN ('intent', 'ok', 'unknown', 'failed')
    UNION ALL SELECT 'plan', id, state, coalesce(host, '') FROM plans WHERE id IN (SELECT plan_id FROM audit WHERE seq > ${since}) OR state = 'running'
    UNION ALL SELECT 'job', plan_id, state, '' FROM jobs
      WHERE plan_id IN (SELECT plan_id FROM audit WHERE seq > ${since}) OR state IN ('queued', 'running')
    UNION ALL SELECT 'lock', plan_id, item, scope FROM locks
    UNION ALL SELECT 'step', id, CASE WHEN undo_of IS NULL THEN 'does' ELSE 'undoes' END, coalesce(host, '') FROM plans
      WHERE id IN (SELECT plan_id FROM audit WHERE seq > ${since}) AND view LIKE '%"step":2,%' AND id LIKE '%-%'`).split('\n').map((line) => line.split('|'));
  const of = (kind) => found.filter((row) => row[0] === kind).map(([, plan, state, about]) => ({ plan, state, about }));
  return { records: of('record'), plans: of('plan'), jobs: of('job'), locks: of('lock'), steps: of('step') };
}

/** `none`, `whole`, `part` or `twice`, for each host. */
export function effects(rig, { change, name }) {
  return change.hosts.map((host) => {
    const text = fs.readFileSync(rig.at(host, name), 'utf8');
    return text === change.before ? 'none' : text === change.after ? 'whole' : text.split('began').length > 2 ? 'twice' : 'part';
  });
}

function* judgeHost(rig, round, { records, plans, steps }, host, effect) {
  const begun = records.filter(({ state, about }) => state === 'intent' && about === host);
  const ofStep = (way) => begun.filter(({ plan }) => steps.some((step) => step.plan === plan && step.state === way));
  const intents = round.change.inSteps ? ofStep('does') : begun, mayBeUndone = ofStep('undoes').length > 0;
  const fate = plans.find(({ plan }) => plan === intents[0]?.plan)?.state;
  if (effect !== 'none' && !intents.length) yield 'an effect has no intent';
  if (effect === 'twice' || intents.length > 1) yield 'a plan ran twice';
  if (effect === 'part' && !mayStopShort(round)) yield 'a file is half written';
  if (fate === 'applied' && effect !== 'whole' && !mayBeUndone && !mayStopShort(round)) yield 'the record claims an effect that is not there';
  if (fate === 'failed' && effect === 'whole') yield 'the record denies an effect';
  const drafts = fs.readdirSync(rig.at(host, ''), { recursive: true }).filter((file) => /(^|\.d\/)\.opsgate\.[^/]*$/.test(file));
  if (drafts.length && !round.fault.stopsCommands) yield 'a draft is left behind';
  for (const draft of drafts) fs.rmSync(rig.at(host, draft), { recursive: true });
}

function* judgeStore({ records, plans, jobs, locks }) {
  if (locks.length) yield 'a lock is stuck';
  if ([...plans, ...jobs].some(({ state }) => state === 'running' || state === 'queued')) yield 'something runs for ever';
  for (const { plan } of records.filter(({ state }) => state === 'intent')) {
    const fate = plans.find((one) => one.plan === plan)?.state;
    if (!records.some((one) => one.plan === plan && one.state === (fate === 'applied' ? 'ok' : fate))) yield 'an intent has no outcome';
  }
}

/** What the caller was told, against the effects as they were then. */
export function* judgeAnswer({ change, fault, isRepeat }, answer, seen) {
  if (answer?.success && !answer.state && !mayStopShort({ change, fault }) && seen.some((effect) => effect !== 'whole')) yield 'success without the effect';
  if (!answer?.code || answer.code === 'OUTCOME_UNKNOWN' || (isRepeat && answer.code === 'CONFLICT')) return;
  if (answer.rolled_back && seen.some((effect) => effect !== 'none')) yield 'a rollback was reported, and the change stands';
  if (answer.stands) return;
  const admitted = [...answer.changed_hosts ?? [], ...answer.unknown_hosts ?? []];
  if (change.hosts.some((host, at) => seen[at] === 'whole' && !admitted.includes(host))) yield 'a failure was reported, and the change was made';
}

/** A file's old content is in place, or `plan_undo` puts it back, however its change ended. */
export async function judgeUndo(rig, round) {
  const isBack = () => effects(rig, round).every((effect) => effect === 'none') && !round.change.hosts.some((host) => fs.existsSync(rig.at(host, `${round.name}.d`)));
  if (round.change.tool !== 'file_write' || isBack()) return [];
  // The parts of a roll-out are named ID-N.
  const plan_id = rows(rig, round.since).records.find(({ state }) => state === 'intent')?.plan.split('-')[0];
  const undone = await rig.opsgate(['call', 'plan_undo', JSON.stringify({ plan_id, wait_seconds: 150 }), '--yes']);
  await rig.quiet();
  return undone.success && isBack() ? [] : [`the old content cannot be put back: ${undone.error ?? undone.message}`];
}

/** The promises that are broken. `round.since` is the last record before it. */
export async function judge(rig, round) {
  const verified = await rig.opsgate(['log', '--verify']);
  const store = rows(rig, round.since), seen = effects(rig, round);
  return [...new Set([...verified.success ? [] : ['the record does not verify'], ...judgeStore(store),
    ...round.change.hosts.flatMap((host, at) => [...judgeHost(rig, round, store, host, seen[at])])])];
}
