// A plan's link, as it comes from a model or a webhook.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isInView, launchBrowser, openConsole, signIn } from '../../support/browser.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { copyPlan } from '../../support/plans.mjs';
import { SharedGate } from '../../support/shared.mjs';

test("a plan's link", async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const gate = await new SharedGate(t, { hosts: { box: { root: '/nonexistent' } } }).start();
  const model = await gate.mcp(gate.token('claude')), alice = gate.token('alice', 'admin', '--approver');
  const ask = async (name, content = 'x\n') => failed(await model.call('file_write', { host: 'local', path: gate.file(name), content }), 'APPROVAL_REQUIRED').plan_id;
  const other = await ask('other'), long = await ask('long', [...Array(300).keys()].map((at) => `line ${at}\n`).join(''));
  const link = (id) => `${gate.url}/#/approvals/${id}`;
  const approveButton = (page) => page.getByRole('button', { name: 'Approve', exact: true });
  const shown = async (page) => [await page.locator('[data-plan]').evaluateAll((all) => all.map((one) => one.dataset.plan)), await approveButton(page).count()];
  const page = await openConsole(browser, link(long), { viewport: { width: 360, height: 740 } });
  await signIn(page, alice);

  await t.test('shows that plan alone, from its title, also when it is followed from far down the list', async () => {
    for (const viewport of [{ width: 360, height: 740 }, { width: 1280, height: 860 }]) {
      await page.setViewportSize(viewport);
      await page.goto(link(long));
      await page.getByRole('link', { name: 'All approvals' }).waitFor();
      await approveButton(page).waitFor();
      assert.deepEqual(await shown(page), [[long], 1]);
      assert.ok(await isInView(page.getByRole('heading', { name: /long on local/ })));
      assert.ok(await isInView(approveButton(page)));
      assert.equal(await page.evaluate('document.documentElement.scrollWidth'), viewport.width);
      await page.getByRole('link', { name: 'All approvals' }).click();
      await approveButton(page).nth(1).scrollIntoViewIfNeeded();
    }
  });

  await t.test('tells the fate of a plan that waits no more, at its top', async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    const [denied, approved, applied, stale, expired] = [long, await ask('approved'), await ask('applied'), await ask('stale'), await ask('expired')];
    succeeded(await gate.api(alice, 'deny', { plan_id: denied, reason: 'Too long' }));
    for (const plan_id of [approved, applied, stale]) succeeded(await gate.api(alice, 'approve', { plan_id }));
    gate.file('stale', 'edited meanwhile\n');
    for (const plan_id of [applied, stale]) await model.call('plan_apply', { plan_id });
    gate.sql(`UPDATE plans SET expires = created WHERE id = '${expired}'; UPDATE plan_secrets SET expires = 1 WHERE plan_id = '${expired}'`);
    for (const [id, fate] of [[denied, 'Denied by alice: Too long'], [approved, 'It runs when claude applies it'], [applied, 'It has run'],
      [stale, 'Nothing ran. Things changed'], [expired, 'Its time ran out']]) {
      await page.goto(link(id));
      await page.getByText(fate).waitFor();
      assert.deepEqual([await shown(page), await isInView(page.getByText(fate))], [[[id], 0], true]);
    }
  });

  await t.test('says so when the plan is unknown or out of reach, and shows no other', async () => {
    const mine = await ask('mine'), limited = await openConsole(browser, link(other));
    gate.sql(`UPDATE plans SET host = 'box', hosts = 'box' WHERE id = '${other}'`);
    await signIn(limited, gate.token('bob', 'admin', '--approver', '--hosts', 'local'));
    await page.goto(link(`${mine}.`));
    for (const tab of [page, limited]) {
      await tab.getByText('This plan cannot be shown').waitFor();
      assert.deepEqual(await shown(tab), [[], 0]);
    }
    await limited.close();
  });

  await t.test('leaves no button of another plan while the gate is slow to answer', async () => {
    await page.goto(link(other));
    await approveButton(page).waitFor();
    await page.route('**/api/*', (route) => route.abort());
    await page.goto(link(long));
    await page.getByText(long).waitFor();
    assert.deepEqual(await shown(page), [[], 0]);
    await page.unroute('**/api/*');
  });

  await t.test('follows its plan behind a long queue, and offers it again when its approval is taken back', async () => {
    const id = await ask('followed');
    copyPlan(gate, other, 1100);
    await page.goto(link(id));
    await approveButton(page).waitFor();
    succeeded(await gate.api(gate.token('leaver', 'admin', '--approver'), 'approve', { plan_id: id }));
    await page.getByText('Approved by leaver').waitFor();
    succeeded(gate.json(['token', 'revoke', 'leaver']));
    await approveButton(page).click();
    await page.getByText('Approved by alice').waitFor();
    assert.deepEqual(await shown(page), [[id], 0]);
    await page.getByRole('link', { name: 'All approvals' }).click();
    await page.getByText('1077 more will appear').waitFor();
    assert.deepEqual(page.faults, []);
  });
});
