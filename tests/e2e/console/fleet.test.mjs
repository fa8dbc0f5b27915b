// Fleet and a host's page. The hosts are folders, whose files say how they are.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { buttonIn, launchBrowser, openConsole, shoot, signIn } from '../../support/browser.mjs';
import { succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

test('hosts in the console', async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const gate = new SharedGate(t);
  const setMemory = (host, used) => gate.file(`${host}/proc/meminfo`, `MemTotal: 1000000 kB\nMemFree: 1000 kB\nMemAvailable: ${(100 - used) * 10_000} kB\n`);
  const hosts = Object.fromEntries(['app', 'db'].map((name) => [name, { root: gate.file(name), groups: [`${name}s`] }]));
  for (const name of Object.keys(hosts)) setMemory(name, 40);
  gate.configure({ hosts, monitor: { every: '5m', profile: 'quick' } });
  await gate.start();
  const alice = gate.token('alice', 'admin', '--approver'), model = await gate.mcp(gate.token('claude'));
  const page = await openConsole(browser, `${gate.url}/#/fleet`);
  await signIn(page, alice);
  const rows = page.locator('.host'), listed = () => rows.evaluateAll((all) => all.map((row) => `${row.querySelector('a').textContent} ${row.querySelector('.badge').textContent}`));
  const untilListed = (...lines) => until(`Fleet reads ${lines}`, async () => String(await listed()) === String(lines));
  const check = async (host, profile) => succeeded(await model.call('health_run_check', { host, profile }));
  const region = (name) => page.getByRole('region', { name, exact: true });

  await t.test('the monitor leaves local alone when the config lists only others', async () => {
    await untilListed('app partly checked', 'db partly checked', 'local not checked');
    await rows.last().getByText('not watched').waitFor();
    assert.deepEqual(gate.log('--principal', 'monitor', '--host', 'local'), []);
  });

  await t.test("badge, order and summary follow a model's check between two rounds", async () => {
    setMemory('db', 99);
    await check('db', 'quick');
    await untilListed('db critical', 'app partly checked', 'local not checked');
    await page.locator('.summary').getByText('1 critical').waitFor();
  });

  await t.test("a host's page has the cause, and what was not checked and why", async () => {
    await rows.first().click();
    await region('Alerts').getByText(/available; .* of swap in use/).waitFor();
    await region('Not checked').getByText(/\/proc\/loadavg/).first().waitFor();
  });

  await t.test('an alert is acknowledged during a pause', async () => {
    succeeded(await gate.api(alice, 'pause'));
    await buttonIn(page, 'Acknowledge').click();
    await page.getByText('acknowledged by alice').waitFor();
    succeeded(await gate.api(alice, 'resume'));
  });

  await t.test('an outage of two hours is a gap in a plot of seven days, which has axes', async () => {
    const now = Date.now(), samples = Array.from({ length: 2000 }, (_, at) => `('db', ${now - (at + 1) * 300_000}, ${at >= 600 && at < 624
      ? "'UNREACHABLE', NULL, -1, -1, -1" : `'OK', NULL, ${100 + at % 288}, ${4000 + at % 900}, ${7000 - at}`})`);
    for (let at = 0; at < samples.length; at += 1000) gate.sql(`INSERT INTO samples VALUES ${samples.slice(at, at + 1000)} ON CONFLICT DO NOTHING`);
    await buttonIn(page, '7 days').click();
    const memory = page.locator('.plot', { hasText: 'Memory' });
    await until('the line has two pieces', async () => (await memory.locator('.line').getAttribute('d')).split('M').length === 3);
    assert.deepEqual(await memory.locator('.axis.up span').allInnerTexts(), ['100%', '50%', '0%']);
    assert.equal(await memory.locator('.axis.along span').count(), 3);
    await shoot(page, 'host');
  });

  await t.test('Check now clears what is mended, and the alert joins the past ones', async () => {
    setMemory('db', 40);
    await buttonIn(page, 'Check now').click();
    await region('Past alerts').getByText('Memory: 99% used').waitFor();
    assert.deepEqual([await region('Alerts').count(), await page.locator('.summary .badge').first().innerText()], [0, 'partly checked']);
  });

  await t.test("a host's page lists the changes on it, and no others", async () => {
    succeeded(gate.call('file_write', { host: 'local', path: gate.file('motd'), content: 'x' }, '--yes'));
    await page.goto(`${gate.url}/#/fleet/local`);
    await region('Changes').getByRole('link', { name: /motd/ }).waitFor();
    assert.deepEqual((await gate.api(alice, 'changes', { host: 'app' })).changes, []);
    assert.equal((await gate.api(gate.token('bob', 'admin', '--hosts', 'app'), 'host', { host: 'db' })).code, 'NOT_FOUND');
  });

  await t.test('the monitor looks again at what a deep check has raised', async () => {
    gate.file('app/proc/sys/fs/file-max', '1000\n');
    gate.file('app/proc/sys/kernel/pid_max', '32768\n');
    gate.file('app/proc/loadavg', '0.10 0.10 0.10 1/100 4000\n');
    gate.file('app/proc/sys/fs/file-nr', '999 0 1000\n');
    await check('app', 'deep');
    await check('app', 'quick');
    await page.goto(`${gate.url}/#/fleet`);
    await untilListed('app critical', 'db partly checked', 'local not checked');
    gate.file('app/proc/sys/fs/file-nr', '10 0 1000\n');
    await gate.reload({ hosts, monitor: { every: '1s', profile: 'quick' } });
    await untilListed('app partly checked', 'db partly checked', 'local not checked');
  });

  await t.test('a monitor that is off is said to be, and a host that has left takes its alerts along', async () => {
    setMemory('db', 99);
    await check('db', 'quick');
    const alerted = async () => succeeded(await model.call('health_get_alerts')).alerts.map((alert) => alert.host);
    assert.deepEqual(await alerted(), ['db']);
    await gate.reload({ hosts: { app: hosts.app } });
    assert.deepEqual(await alerted(), []);
    await page.getByText('The monitor is off').waitFor();
  });

  await t.test('1,000 hosts come a page at a time, and are found by name and by group', async () => {
    const many = Array.from({ length: 1000 }, (_, at) => [`web${at}`, { root: gate.file('db'), groups: [`rack${at % 100}`] }]);
    await gate.reload({ hosts: { ...hosts, ...Object.fromEntries(many) } });
    await check('web999', 'quick');
    await page.getByText('1 to 50 of 1003').waitFor();
    assert.deepEqual((await listed()).slice(0, 2), ['db critical', 'web999 critical']);
    assert.ok((await gate.request('/api/hosts', { token: alice, body: {} })).text.length < 10_000);
    assert.ok(await page.evaluate('document.documentElement.scrollHeight') < 2200);
    await shoot(page, 'fleet');
    await buttonIn(page, 'Next').click();
    await page.getByText('51 to 100 of 1003').waitFor();
    await page.getByLabel('Group').selectOption('rack7');
    await until('ten are left', async () => await rows.count() === 10);
    await page.getByLabel('Search').fill('WEB30');
    await untilListed('web307 not checked');
    await page.setViewportSize({ width: 360, height: 740 });
    await page.goto(`${gate.url}/#/fleet/db`);
    await region('Alerts').waitFor();
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 360);
  });
  assert.deepEqual(page.faults, []);
});
