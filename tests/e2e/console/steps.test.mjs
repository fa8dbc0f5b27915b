// Plans of steps, grants and second approvers in the console.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launchBrowser, openConsole, signIn } from '../../support/browser.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';

test('in the console', async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const gate = await new SharedGate(t, { policy: [{ tool: 'file_delete', approvers: 2 }] }).start();
  const model = await gate.mcp(gate.token('model')), path = gate.file('app.conf', 'port = 1\n');
  const page = await openConsole(browser, gate.url, { viewport: { width: 360, height: 740 } });
  await signIn(page, gate.token('day', 'admin', '--approver'));
  const open = async (tool, args) => {
    const { plan_id } = failed(await model.call(tool, args), 'APPROVAL_REQUIRED');
    await page.goto(`${gate.url}/#/approvals/${plan_id}`);
    await page.locator(`[data-plan="${plan_id}"]`).waitFor();
    return plan_id;
  };
  const approve = () => page.getByRole('button', { name: 'Approve', exact: true }).click();

  await t.test('each step has its own diff or check, and the reason stays text', async () => {
    await open('plan_create', { reason: '<img src=x> The port is wrong.', steps: [{ tool: 'file_write', arguments: { path, old: '1', new: '2' } },
      { tool: 'file_write', arguments: { path, old: '2', new: '3' } }, { tool: 'file_read', arguments: { path }, expect: { content: { contains: '3' } }, within: 5 }] });
    const steps = await page.getByRole('list', { name: 'Steps' }).locator('.step').allInnerTexts();
    [/\+port = 2/, /Not sure\..*occurs nowhere/s, /Check: content contains "3", within 5 s/].forEach((pattern, at) => assert.match(steps[at], pattern));
    assert.equal(await page.locator('blockquote').innerText(), '<img src=x> The port is wrong.');
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 360);
    assert.equal(await page.getByLabel('This yes holds').count(), 0);
  });

  await t.test('a grant is given with its terms in view', async () => {
    await open('file_write', { path, content: 'port = 4\n' });
    const terms = page.getByText(/model may then do this again/);
    assert.equal(await terms.isVisible(), false);
    await page.getByLabel('This yes holds').selectOption('30m');
    await terms.waitFor();
    await approve();
    await page.getByText('Approved by day').waitFor();
    succeeded(await model.call('file_write', { path, content: 'port = 5\n' }));
  });

  await t.test('the first of two approvers is told that it still waits', async () => {
    const plan_id = await open('file_delete', { paths: [path] });
    await page.getByText('It needs two approvers').waitFor();
    await page.getByLabel(/To approve, type/).fill(path);
    await approve();
    await page.getByText(/waits for a second person/).waitFor();
    assert.equal((await model.call('plan_get', { plan_id })).first_approver, 'day');
  });
  assert.deepEqual(page.faults, []);
});
