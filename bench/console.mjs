// What each page of the console fetches, and how soon it stands, as the gate grows. See bench/console.
import { launchBrowser, openConsole, signIn } from '../tests/support/browser.mjs';
import { failed, succeeded } from '../tests/support/gate.mjs';
import { copyPlan } from '../tests/support/plans.mjs';
import { SharedGate } from '../tests/support/shared.mjs';
import { fillRecord } from './many-records.mjs';
import { timed } from './timing.mjs';

const SIZES = [{ hosts: 100, plans: 100, records: 1000 }, { hosts: 1000, plans: 5000, records: 1_000_000 }];
const MOST_GROWTH = 1.1, MOST_MS = 5000;
const endings = [];

async function startGate(size) {
  const hosts = Object.fromEntries(Array.from({ length: size.hosts }, (_, at) => [`web${at}`, { root: '/', groups: [`rack${at % 10}`] }]));
  const gate = new SharedGate({ after: (end) => endings.push(end) }, { hosts });
  fillRecord(gate, size.records);
  const write = (name, ...flags) => gate.call('file_write', { host: 'local', path: gate.file(name), content: 'x\n' }, ...flags);
  const waiting = failed(write('waits'), 'APPROVAL_REQUIRED').plan_id;
  for (const id of [waiting, succeeded(write('ran', '--yes')).plan_id]) copyPlan(gate, id, size.plans - 1);
  gate.sql(`INSERT INTO jobs (id, plan_id, state, principal, role, source, tool, cancellable, owner, started, finished)
    SELECT id, id, 'success', principal, 'admin', source, tool, 0, 0, created, created FROM plans WHERE state = 'applied'`);
  return { gate: await gate.start(), waiting };
}

async function measure(browser, size) {
  const { gate, waiting } = await startGate(size), page = await openConsole(browser, `${gate.url}/#/fleet/web0`), figures = {};
  await signIn(page, gate.token('on-call', 'admin', '--approver'));
  let bodies = [];
  page.on('response', (response) => /\/api\/(?!status)/.test(response.url()) && bodies.push(response.body()));
  const go = (place) => () => page.goto(`${gate.url}/#/${place}`);
  for (const [name, open, ready] of [
    ['Approvals', go('approvals'), 'text=more will appear'], ['A plan', go(`approvals/${waiting}`), '.alone'], ['Activity', go('activity'), '.row'],
    ['Every call', () => page.getByRole('switch', { name: 'Every call' }).click(), '.record'], ['Jobs', go('jobs'), '.row:has(.progress)'],
    ['Fleet', go('fleet'), '.host'], ['A host', go('fleet/local'), '.row'],
  ]) {
    bodies = [];
    const ms = await timed(() => open().then(() => page.locator(ready).first().waitFor()));
    figures[name] = { ms: Math.round(ms), bytes: Buffer.concat(await Promise.all(bodies)).length };
  }
  await page.close();
  return figures;
}

const browser = await launchBrowser();
try {
  const small = await measure(browser, SIZES[0]), large = await measure(browser, SIZES[1]);
  console.log('| Page | Bytes, small | Bytes, large | ms, small | ms, large |\n|---|---|---|---|---|');
  for (const [name, { bytes, ms }] of Object.entries(large)) {
    console.log(`| ${name} | ${small[name].bytes} | ${bytes} | ${small[name].ms} | ${ms} |`);
    if (bytes > small[name].bytes * MOST_GROWTH || ms > MOST_MS) process.exitCode = 1;
  }
} finally {
  await browser.close();
  for (const end of endings) await end();
}
