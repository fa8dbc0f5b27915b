import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { launchBrowser, openConsole, signIn } from '../../support/browser.mjs';
import { failed, PROBE, ROOT, succeeded } from '../../support/gate.mjs';
import { SYSTEM_ANSIBLE } from '../../support/roles.mjs';
import { SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

test('the console', async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const gate = await new SharedGate(t, { hosts: { local: {}, gone: { root: '/nonexistent' } }, monitor: { profile: 'quick' } }, { program: PROBE }).start();
  const alice = gate.token('alice', 'admin', '--approver'), model = await gate.mcp(gate.token('claude'));
  const page = await openConsole(browser, gate.url);
  const go = (name) => page.getByRole('navigation').getByRole('link', { name }).click();
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const card = (asked) => page.locator(`[data-plan="${asked.plan_id}"]`);
  const ask = async (tool, args) => failed(await model.call(tool, { host: 'local', ...args }), 'APPROVAL_REQUIRED');

  await t.test('a wrong token is told so, and the right one gets in', async () => {
    await page.getByLabel('Token').fill('opsgate_wrong');
    await button('Sign in').click();
    await page.getByText('unknown, expired or revoked').waitFor();
    await signIn(page, alice);
    await page.getByText('Nothing waits for you').waitFor();
    assert.equal(await page.evaluate('document.cookie'), '');
  });

  await t.test('a plan appears by itself, is approved by keyboard, runs, and is undone from the activity page', async () => {
    const path = gate.file('app.conf', 'workers 2\nport 80\n');
    const asked = await ask('file_write', { path, content: 'workers 8\nport 80\n' });
    await card(asked).getByText('Asked by claude (model)').waitFor();
    assert.deepEqual(await card(asked).locator('.removed code, .added code').allTextContents(), ['-workers 2', '+workers 8']);
    await card(asked).focus();
    // The title, the grant, the reason, Deny and Approve.
    for (const key of [...Array(5).fill('Tab'), 'Enter']) await page.keyboard.press(key);
    await card(asked).getByText('Approved by alice').waitFor();
    assert.equal(fs.readFileSync(path, 'utf8'), 'workers 2\nport 80\n');
    succeeded(await model.call('plan_apply', { plan_id: asked.plan_id }));
    assert.equal(fs.readFileSync(path, 'utf8'), 'workers 8\nport 80\n');
    await card(asked).getByText('applied', { exact: true }).waitFor();

    await go('Activity');
    await button('Undo').click();
    await page.getByRole('dialog').getByText('+workers 2').waitFor();
    assert.equal(fs.readFileSync(path, 'utf8'), 'workers 8\nport 80\n');
    await button('Approve and run', page.getByRole('dialog')).click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    assert.equal(fs.readFileSync(path, 'utf8'), 'workers 2\nport 80\n');
    assert.deepEqual(gate.log('--outcome', 'intent').map((one) => [one.principal, one.source, one.approved_by, one.approved_via]),
      [['claude', 'llm', 'alice', 'console'], ['alice', 'user', 'alice', 'console']]);
  });

  await t.test('what the model wrote stays text, and the reason for a denial reaches it', async () => {
    const markup = '<img src=x onerror=alert(1)><script>alert(2)</script>';
    const asked = await ask('file_write', { path: gate.file('<b>bold'), content: `${markup}\nsafe\u202e\u001b[2J\r\n` });
    await page.goto(asked.approve_url);
    await card(asked).getByText(markup).waitFor();
    assert.deepEqual(await card(asked).locator('.diff mark').allTextContents(), ['\\u202e', '\\u001b', '\\r']);
    assert.equal(await card(asked).locator('img, script, b').count(), 0);
    await card(asked).getByLabel('Reason to deny').fill('Not on a Friday');
    await button('Deny', card(asked)).click();
    await card(asked).getByText('Denied by alice').waitFor();
    failed(await model.call('plan_apply', { plan_id: asked.plan_id }), 'PERMISSION_DENIED', /Not on a Friday/);
  });

  await t.test("a role's code runs in check mode only when the approver asks for the preview", { skip: SYSTEM_ANSIBLE.skip }, async (t) => {
    const other = new SharedGate(t), roles = other.file('roles');
    fs.cpSync(`${ROOT}/tests/roles`, roles, { recursive: true });
    other.configure({ roles: { paths: [roles], ansible_playbook: SYSTEM_ANSIBLE.program } });
    const file = other.file('open.conf', 'old\n'), tab = await openConsole(browser, (await other.start()).url);
    await signIn(tab, other.token('bob', 'admin', '--approver'));
    const role_vars = { chores_folder: other.files, chores: ['trace', 'write'] };
    failed(await (await other.mcp(other.token('claude'))).call('run_system_role', { role_name: 'chores', role_vars }), 'APPROVAL_REQUIRED');
    await button('Preview what it would change', tab).waitFor();
    assert.equal(fs.existsSync(other.file('trace')), false);
    await button('Preview what it would change', tab).click();
    await tab.locator('.removed code').getByText('-old').waitFor({ timeout: 120_000 });
    assert.equal(fs.readFileSync(file, 'utf8'), 'old\n');
  });

  await t.test('the record is searched and filtered', async () => {
    await go('Activity');
    await page.getByRole('switch', { name: 'Every call' }).click();
    await page.getByLabel('Search').fill('Friday');
    await page.getByLabel('Who').fill('alice');
    await until('one record is left', async () => await page.locator('.record').count() === 1);
    await page.locator('.record summary').click();
    await page.locator('.record-body').getByText('Not on a Friday').waitFor();
  });

  await t.test('what cannot be undone needs its name typed', async () => {
    const path = gate.file('firm');
    const asked = await ask('probe_firm_job', { path });
    await go('Approvals');
    assert.ok(await button('Approve', card(asked)).isDisabled());
    await card(asked).getByLabel('To approve, type').fill(path);
    await button('Approve', card(asked)).click();
    await card(asked).getByText('Approved by alice').waitFor();
  });

  await t.test('a price and a warning stand out', async () => {
    // No tool of this build has a price, so the gate's answer is given one on its way.
    await page.route('**/api/review', async (route) => {
      const json = await (await route.fetch()).json();
      json.plan.changes[0].after = { price_monthly: '4.51 EUR' };
      json.plan.warnings.push('It is billed until destroyed.');
      await route.fulfill({ json });
    }, { times: 1 });
    const asked = await ask('file_write', { path: gate.file('priced'), content: 'x' });
    for (const hasText of ['4.51 EUR', 'billed until destroyed']) await card(asked).locator('.callout', { hasText }).waitFor();
  });

  await t.test('a job shows its progress and is cancelled', async () => {
    const { job_id } = succeeded(await model.call('probe_job', { host: 'local', path: gate.file('long'), seconds: 600, wait_seconds: 0 }));
    await go('Jobs');
    await page.getByText('Marking (50%)').waitFor();
    await button('Cancel').click();
    await button('Stop the job').click();
    await page.getByText('cancelled', { exact: true }).waitFor();
    assert.equal((await model.call('job_get', { job_id })).state, 'cancelled');
  });

  await t.test('the switch pauses and resumes', async () => {
    const mark = () => model.call('probe_mark', { host: 'local', path: gate.file('mark') });
    const pause = page.getByRole('switch', { name: 'Pause changes' });
    await pause.dblclick();
    await page.getByRole('dialog').getByText('Jobs that can be stopped are stopped').waitFor();
    assert.equal((await gate.api(alice, 'status')).paused, undefined);
    await page.getByLabel('Reason').fill('The disk is failing');
    await button('Pause').click();
    await page.getByText('All changes are paused').waitFor();
    assert.match(failed(await mark(), 'PERMISSION_DENIED', 'paused').error, /The disk is failing/);
    await pause.click();
    await button('Resume').click();
    await page.getByRole('switch', { checked: false }).waitFor();
    succeeded(await mark());
  });

  await t.test('the fleet shows plots, and a host that cannot be reached first', async () => {
    await go('Fleet');
    const first = page.locator('.host').first();
    await first.getByText('unreachable', { exact: true }).waitFor();
    await first.click();
    await button('Acknowledge').click();
    await page.getByText('acknowledged by alice').waitFor();
    await go('Fleet');
    await page.getByRole('link', { name: 'local' }).click();
    for (const name of [/^Load: now \d/, /^Memory: now \d+%/, /^Fullest disk: now \d+%/]) await page.getByRole('img', { name }).waitFor();
  });

  await t.test('no page is wider than a phone', async () => {
    await ask('file_write', { path: gate.file('x'.repeat(120)), content: `${'y'.repeat(400)}\n` });
    await page.setViewportSize({ width: 360, height: 740 });
    for (const [name, content] of [['Approvals', '.plan'], ['Activity', '.record'], ['Jobs', '.row'], ['Fleet', '.host']]) {
      await go(name);
      await page.getByRole('heading', { name, level: 1 }).waitFor();
      await page.locator(content).first().waitFor();
      assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 360, name);
    }
  });

  await t.test('revoking the token signs the page out', async () => {
    succeeded(gate.json(['token', 'revoke', 'alice']));
    await page.getByText('You were signed out: the token was revoked').waitFor();
    assert.deepEqual(page.faults, []);
    assert.deepEqual(page.addresses.filter((address) => /opsgate_|\?/.test(address)), []);
  });

  await t.test('opsgate console serves one person, over the local state', async (t) => {
    const own = new SharedGate(t), path = own.file('own.conf', 'old\n');
    const { url, token } = JSON.parse((await own.launch(['console', '--json'], /^\{.*\}\n/))[0]);
    const client = await own.client();
    const asked = failed(await client.call('file_write', { path, content: 'new\n' }), 'APPROVAL_REQUIRED');
    const personal = await openConsole(browser, asked.approve_url);
    await signIn(personal, token);
    await button('Approve', personal).click();
    await personal.getByText('Approved by').waitFor();
    succeeded(await client.call('plan_apply', { plan_id: asked.plan_id }));
    own.url = url;
    assert.equal((await own.request('/api/plans', { body: {} })).status, 401);
    assert.equal((await own.request('/mcp', { token, body: {} })).status, 404);
    assert.equal(await own.stop(), 0);
    assert.equal((await client.call('file_write', { path, content: 'newer\n' })).approve_url, undefined);
    await own.start();
    assert.equal((await own.request('/api/plans', { token, body: {} })).status, 401);
  });
});
