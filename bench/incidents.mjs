// Prints a line for each incident of tests/lab/incidents, and the totals. An operand is an incident's name or a kind.
import { parseArgs } from 'node:util';
import { labLacksCompose, labMissing, startGuest } from '../tests/lab/guest.mjs';
import { INCIDENTS, inGroups } from '../tests/lab/incidents/all.mjs';
import { openDesk } from '../tests/lab/incidents/desk.mjs';
import { succeeded } from '../tests/support/gate.mjs';

const { values: options, positionals: wanted } = parseArgs({ allowPositionals: true,
  options: { 'together': { type: 'string', default: '1' }, 'health-only': { type: 'boolean' } } });
const isCalled = (word) => ({ name, kind }) => word === name || word === kind;
const unknown = wanted.find((word) => !INCIDENTS.some(isCalled(word)));
const obstacle = unknown ? `There is no incident ${unknown}. There are: ${INCIDENTS.map(({ name }) => name).join(', ')}.` : labMissing();
if (obstacle) {
  console.error(obstacle);
  process.exit(2);
}

const chosen = INCIDENTS.filter((incident) => !wanted.length || wanted.some((word) => isCalled(word)(incident))).filter(({ name, compose }) => {
  if (compose && labLacksCompose()) console.error(`${name} is skipped: ${labLacksCompose()}`);
  return !compose || !labLacksCompose();
});
const rows = [], health = {};
const line = (...cells) => console.log(`| ${cells.join(' | ')} |`), yes = (value) => value ? 'yes' : 'no';

/** A failure is told, and the others go on. */
async function attempt(name, work) {
  try {
    return await work();
  } catch (error) {
    console.error(`${name}: ${error.message}`);
    process.exitCode = 1;
  }
}

async function runGroup(desk, group) {
  const repairs = new Map();
  for (const incident of group) repairs.set(incident, await attempt(incident.name, () => desk.cause(incident)));
  const report = await attempt('the health check', async () => succeeded(await desk.costing(health, () => desk.call('health_run_check'))));
  const findings = (report?.checks ?? []).filter(({ status }) => status !== 'OK').map((finding) => JSON.stringify(finding));
  for (const [incident, steps] of repairs) {
    const row = { reversible: Boolean(incident.state), named: findings.some((finding) => incident.cause.test(finding)) }, start = Date.now();
    if (steps && !options['health-only']) await attempt(incident.name, () => desk.mend(incident, steps, row));
    rows.push(row);
    line(incident.name, incident.kind, yes(row.named), ...options['health-only'] ? [] : [yes(row.mended), row.reversible ? yes(row.undone) : 'has no undo',
      row.calls, row.bytes, row.approvals, Math.round((Date.now() - start) / 1000)]);
  }
  if (rows.slice(-group.length).some(({ named }) => !named)) console.error(`The findings were:\n${findings.join('\n')}`);
  for (const incident of group) await attempt(incident.name, () => desk.tidy(incident));
}

const guest = await startGuest(), endings = [() => guest.stop()];
try {
  const desk = await openDesk({ after: (ending) => endings.unshift(ending) }, guest);
  const columns = ['Incident', 'Kind', 'Cause named', ...options['health-only'] ? [] : ['Mended', 'Undone', 'Calls', 'Bytes', 'Approvals', 'Seconds']];
  line(...columns);
  line(...columns.map(() => '---'));
  for (const group of inGroups(chosen, Number(options.together))) await runGroup(desk, group);
} finally {
  for (const ending of endings) await ending();
}

const sum = (field) => rows.reduce((total, row) => total + Number(row[field] ?? 0), 0);
console.log(`\n${health.calls} health checks, with ${health.bytes} bytes of results, named ${sum('named')} of ${rows.length} causes (${Math.round(100 * sum('named') / rows.length)}%).`);
if (!options['health-only']) {
  console.log(`Mended ${sum('mended')} of ${rows.length} with ${sum('calls')} calls, ${sum('bytes')} bytes and ${sum('approvals')} approvals. Undid ${sum('undone')} of ${sum('reversible')}.`);
}
