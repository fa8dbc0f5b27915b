// A plan in the console, from its question to its undo.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { test } from 'node:test';
import { buttonIn, launchBrowser, openConsole, shoot, signIn } from '../../support/browser.mjs';
import { fleetMissing, startFleet } from '../../support/fleet.mjs';
import { failed, PROBE, succeeded } from '../../support/gate.mjs';
import { copyPlan } from '../../support/plans.mjs';
import { certificate, SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

test('plans in the console', async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const names = ['web1', 'web2', 'web3', 'web4'], skip = fleetMissing(), fleet = skip ? {} : await startFleet(t, names);
  const gate = await new SharedGate(t, { hosts: fleet.hosts ?? {}, fleet: { batch: 2 }, files: { readable: [os.tmpdir()] } }, { program: PROBE }).start();
  const alice = gate.token('alice', 'admin', '--approver'), bob = gate.token('bob', 'viewer', '--approver');
  const model = await gate.mcp(gate.token('Claude', 'operator')), page = await openConsole(browser, gate.url);
  await signIn(page, alice);
  const button = (name, within = page) => buttonIn(within, name), dialog = page.getByRole('dialog');
  const read = (path) => fs.readFileSync(path, 'utf8');
  const ask = async (tool, args) => failed(await model.call(tool, { host: 'local', ...args }), 'APPROVAL_REQUIRED').plan_id;
  const show = async (id) => {
    await page.goto(`${gate.url}/#/approvals/${id}`);
    await page.locator(`.alone[data-plan="${id}"]`).waitFor();
    return id;
  };
  const open = async (tool, args) => show(await ask(tool, args));
  const outcomes = async () => (await page.getByRole('list', { name: 'Outcomes' }).getByRole('listitem').allInnerTexts()).map((text) => text.replaceAll(/\s+/g, ' '));
  const path = gate.file('app.conf', 'title = old\n');
  let written;

  await t.test("approve and run starts it as its asker, whose plan_apply then gives that result", async () => {
    written = await open('file_write', { path, content: 'title = Übersicht\n', reason: 'The title is out of date.' });
    await shoot(page, 'plan');
    await button('Approve and run').click();
    await page.getByText('Approved by alice. Started by alice. It has run.').waitFor();
    assert.equal(read(path), 'title = Übersicht\n');
    const result = succeeded(await model.call('plan_apply', { plan_id: written }));
    assert.deepEqual([result.changed, result.replayed], [true, true]);
    assert.deepEqual(gate.log('--outcome', 'intent').map((one) => [one.principal, one.source, one.approved_by]), [['Claude', 'llm', 'alice']]);
    assert.deepEqual(gate.log('--tool', 'start').map((one) => [one.principal, one.plan_id]), [['alice', written]]);
  });

  await t.test('a start that came to nothing is not credited, and none has more rights than its asker', async () => {
    const own = new SharedGate(t), args = { path: own.file('locked'), content: 'x' }, token = own.token('alice', 'admin', '--approver');
    const { plan_id } = failed((await own.start()).call('file_write', args), 'APPROVAL_REQUIRED');
    own.approve(plan_id);
    own.sql(`UPDATE plans SET started_by = 'alice' WHERE id = '${plan_id}'`);
    succeeded(own.call('file_write', args));
    assert.equal(succeeded(await own.api(token, 'plan', { plan_id })).started_by, undefined);
    failed(own.call('plan_apply', { plan_id }), 'CONFLICT');

    // An asker without a token has the config's role, and no more than it has now.
    const next = failed(own.call('file_write', { ...args, content: 'y' }), 'APPROVAL_REQUIRED').plan_id;
    own.approve(next);
    await own.reload({ role: 'viewer' });
    failed(await own.api(token, 'start', { plan_id: next }), 'PERMISSION_DENIED', 'role');
    await own.reload({});
    succeeded(await own.api(token, 'start', { plan_id: next }));
    assert.equal(succeeded(own.call('plan_apply', { plan_id: next })).replayed, true);
  });

  await t.test('only an approver starts a plan, and only one that is approved, unpaused and of a valid token', async () => {
    const file = gate.file('guarded'), brief = gate.token('brief', 'operator');
    const { plan_id } = await gate.api(brief, 'call', { tool: 'file_write', arguments: { host: 'local', path: file, content: 'x' } });
    const start = (token) => gate.api(token, 'start', { plan_id });
    failed(await start(bob), 'CONFLICT', /pending/);
    succeeded(await gate.api(bob, 'approve', { plan_id }));
    for (const operation of ['start', 'withdraw']) failed(await gate.api(brief, operation, { plan_id }), 'PERMISSION_DENIED', 'approver');
    succeeded(await gate.api(alice, 'pause'));
    failed(await start(bob), 'PERMISSION_DENIED', 'paused');
    succeeded(await gate.api(alice, 'resume'));
    gate.sql("UPDATE tokens SET expires = 1 WHERE name = 'brief'");
    failed(await start(bob), 'PRECONDITION_FAILED', /expired/);
    assert.equal(fs.existsSync(file), false);
  });

  await t.test('Activity has one row for a change, found by any of its words and by no key of JSON', async () => {
    await page.goto(`${gate.url}/#/activity`);
    const rows = page.locator('.row'), search = page.getByLabel('Search');
    await until('both plans are listed', async () => await rows.count() === 2);
    await shoot(page, 'activity');
    for (const [text, count] of [['description', 0], [written, 1], ['FILE_WRITE', 2], ['claude', 1], ['übersicht', 1]]) {
      assert.equal((await gate.api(alice, 'changes', { text })).changes.length, count, text);
    }
    await search.fill('übersicht');
    await until('one is left', async () => await rows.count() === 1);
    assert.match(await rows.innerText(), /Claude \(model\).*Approved by alice.*Undo/s);
    await rows.getByRole('link').click();
    await page.getByText('+title = Übersicht').waitFor();
    await page.goBack();
    assert.deepEqual([await search.inputValue(), await rows.count()], ['übersicht', 1]);
  });

  await t.test('so is a call in the record, also behind many whose keys alone match', async (t) => {
    for (const [text, count] of [['message', 0], ['üBERSICHT', 1]]) assert.equal((await gate.api(alice, 'records', { text, limit: 1 })).records.length, count, text);
    const other = new SharedGate(t);
    other.log();
    other.sql(`INSERT INTO audit (seq, time, principal, source, tool, arguments, tier, outcome, duration_ms, hash)
      SELECT value, 0, 'old', 'llm', 'file_read', CASE WHEN value = 1 THEN '{"path":"/Nadel/Äpfel"}' ELSE '{"nadel":1}' END, 'green', 'ok', 0, ''
      FROM generate_series(1, 1200)${other.postgres ? ' AS numbers (value)' : ''}`);
    for (const text of ['nadel', 'nadel/äpfel']) assert.deepEqual(other.call('audit_search', { text, tool: 'file_read' }).records.map(({ seq }) => seq), [1]);
  });

  await t.test('an undo that is given up leaves nothing waiting, and one that ran shows on the change', async () => {
    for (const giveUp of [() => button('Cancel', dialog).click(), () => page.keyboard.press('Escape')]) {
      await button('Undo').click();
      await dialog.getByText('+title = old').waitFor();
      await giveUp();
      await dialog.waitFor({ state: 'detached' });
      assert.equal((await gate.api(alice, 'status')).pending_plans, 0);
    }
    await button('Undo').click();
    await button('Approve and run', dialog).click();
    await page.getByRole('link', { name: written }).click();
    await page.getByText('It was undone.').waitFor();
    assert.deepEqual([read(path), await button('Undo').count(), await page.locator('.fate .badge').innerText()], ['title = old\n', 0, 'undone']);
  });

  await t.test('a grant is listed with its uses, and is ended', async () => {
    await open('file_write', { path, content: '1\n' });
    await page.getByLabel('This yes holds').selectOption('30m');
    await button('Approve and run').click();
    await page.getByText('It has run').waitFor();
    succeeded(await model.call('file_write', { host: 'local', path, content: '2\n' }));
    await page.getByRole('link', { name: 'All approvals' }).click();
    const grants = page.getByRole('region', { name: 'Grants' });
    await grants.getByText('used once').waitFor();
    await shoot(page, 'grants');
    await button('End grant').click();
    await grants.waitFor({ state: 'hidden' });
    await ask('file_write', { path, content: '3\n' });
  });

  await t.test('two who approve are both named, and a withdrawal takes back the approval and its grant', async () => {
    const plan_id = await open('file_write', { path, content: '3\n' });
    succeeded(await gate.api(bob, 'approve', { plan_id, for: '30m' }));
    for (const token of [alice, bob]) succeeded(await gate.api(token, 'approve', { plan_id }));
    await page.getByText('Approved by bob and alice.').waitFor();
    await button('Withdraw approval').click();
    await button('Deny').waitFor();
    failed(await model.call('plan_apply', { plan_id }), 'APPROVAL_REQUIRED');
    failed(await gate.api(alice, 'withdraw', { plan_id: written }), 'CONFLICT');
    assert.equal(read(path), '2\n');
  });

  await t.test('a card and the latest plans tell the truth behind many newer dry runs', async () => {
    copyPlan(gate, succeeded(await model.call('file_write', { host: 'local', path, content: '4\n', dry_run: true })).plan_id, 60);
    await page.getByRole('link', { name: 'All approvals' }).click();
    await button('Approve').waitFor();
    await shoot(page, 'approvals');
    await button('Approve').click();
    await page.locator('.plan').getByText('It runs when Claude applies it.').waitFor();
    await page.reload();
    await page.getByRole('region', { name: 'Latest plans' }).getByText('It runs when Claude applies it.').first().waitFor();
  });

  await t.test('what is typed stands for all paths, and can always be typed', async () => {
    const big = (name) => gate.file(name, Buffer.alloc(20 << 20));
    for (const [paths, typed] of [[['a', 'b', 'c'].map(big), '3 paths'], [[big('ends in a space ')], 'this path']]) {
      await open('file_delete', { paths });
      await page.getByLabel('To approve, type').fill(paths[0]);
      assert.ok(await button('Approve and run').isDisabled());
      await page.getByLabel('To approve, type').fill(typed);
      await button('Approve').click();
      await page.getByText('Approved by alice').waitFor();
    }
  });

  await t.test('a diff of 30,000 lines is there whole, and only what is near the view is laid out', async () => {
    await open('file_write', { path: gate.file('long'), content: Array.from({ length: 30_000 }, (_, at) => `${at}\n`).join('') });
    assert.deepEqual(await page.evaluate(`[...document.querySelectorAll('.added')].reduce(([all, laid], line) =>
      [all + 1, laid + line.checkVisibility({ contentVisibilityAuto: true })], [0, 0]).map((count, at) => (at ? count < 1000 : count))`), [30_000, true]);
    await button('Deny').click();
    await page.getByText('Denied by alice').waitFor();
  });

  await t.test('the record keeps its rows, and the open one, while 150 calls arrive', async () => {
    await page.goto(`${gate.url}/#/activity`);
    await page.getByRole('switch', { name: 'Every call' }).click();
    await page.locator('.record summary').first().click();
    const before = await page.locator('.record').count();
    await page.route('**/api/*', (route) => route.abort());
    await Promise.all(Array.from({ length: 150 }, () => model.call('system_get_server_info')));
    await page.unroute('**/api/*');
    await until('all are listed', async () => await page.locator('.record').count() === before + 150);
    assert.equal(await page.locator('details[open]').count(), 1);
  });

  await t.test('each step has its outcome', async () => {
    await open('plan_create', { reason: 'A trial.', steps: [{ tool: 'file_write', arguments: { path, content: '5\n' } },
      { tool: 'file_read', arguments: { path }, expect: { content: '6' } }, { tool: 'file_read', arguments: { path } }] });
    await button('Approve and run').click();
    await page.getByText('It failed.').waitFor();
    assert.deepEqual(await outcomes(), ['rolled back Step 1 file_write', 'failed Step 2 file_read', 'not tried Step 3 file_read']);
    assert.equal(await button('Undo').count(), 0);
    await shoot(page, 'steps');
  });

  await t.test('a plan with a step that lasts is undone only in part', async () => {
    const plan_id = await ask('plan_create', { reason: 'A trial.', steps: [{ tool: 'file_write', arguments: { path, content: '7\n' } },
      { tool: 'probe_mark', arguments: { path: gate.file('lasting') } }] });
    gate.approve(plan_id);
    succeeded(await model.call('plan_apply', { plan_id }));
    succeeded(gate.call('plan_undo', { plan_id }, '--yes'));
    await show(plan_id);
    await page.getByText('It was undone in part.').waitFor();
  });

  await t.test("a roll-out that fails on two hosts names each host's fate, and is undone", { skip }, async () => {
    // Three hosts share the folder, so the first one's write makes the plans of the next two stale.
    const shared = gate.file('shared/site.conf', 'old\n');
    for (const name of names.slice(0, 3)) fs.symlinkSync(gate.file('shared'), fleet.at(name, 'etc'));
    fs.mkdirSync(fleet.at('web4', 'etc'));
    await open('file_write', { host: 'web', path: `${fleet.folder}/etc/site.conf`, content: 'new\n' });
    assert.doesNotMatch(await page.locator('.plan').innerText(), /\{host\}/);
    await button('Approve and run').click();
    await page.getByText('It failed.').waitFor();
    assert.match((await outcomes()).join('\n'), /^changed web1\nfailed web2.*have changed.*\n?.*web3.*\nnot tried web4$/);
    await shoot(page, 'rollout');
    await button('Undo').click();
    await button('Approve and run', dialog).click();
    await page.getByText('It has run.').waitFor();
    assert.equal(read(shared), 'old\n');
    await page.goBack();
    await page.getByText('It was undone.').waitFor();
    assert.equal((await outcomes())[0], 'undone web1');
  });

  await t.test('a running roll-out shows its hosts and leads Jobs, which tells of one that stops slowly or is killed', { skip }, async () => {
    const plan_id = await open('probe_job', { host: 'web', path: `${fleet.folder}/mark`, seconds: 600 });
    await page.getByLabel('To approve, type').fill('4 hosts');
    await button('Approve and run').click();
    await until('the first host runs', async () => (await outcomes()).join() === 'running web1,waiting web[2:4]');
    await shoot(page, 'running');
    gate.sql(`INSERT INTO jobs (id, plan_id, state, principal, role, source, tool, cancellable, owner, started, finished)
      SELECT 'ended' || value, '${written}', 'success', 'Claude', 'operator', 'llm', 'file_write', 0, 0, ${Date.now()}, ${Date.now()}
      FROM generate_series(1, 100)${gate.postgres ? ' AS numbers (value)' : ''}`);
    const { jobs } = await gate.api(gate.token('webmaster', 'admin', '--approver', '--hosts', 'web'), 'jobs');
    assert.deepEqual(jobs.map((job) => job.state), ['running', 'success', 'failed']);
    // A second job of the same process, which heeds no cancel.
    gate.sql(`INSERT INTO jobs (id, plan_id, state, principal, role, source, tool, cancellable, owner, started)
      SELECT 'deaf', '${written}', state, principal, role, source, 'file_write', 1, owner, started + 1 FROM jobs WHERE plan_id = '${plan_id}'`);
    await page.goto(`${gate.url}/#/jobs`);
    await page.getByText('Now on web1').waitFor();
    await page.getByText(/0 of 4 hosts done \(web1: Marking\)/).waitFor();
    await button('Cancel', page.locator('.row').first()).click();
    await button('Stop the job').click();
    await page.getByText('Stopping.').waitFor();
    assert.deepEqual([await dialog.count(), await button('Cancel').count()], [0, 1]);
    process.kill(Number(execFileSync('pgrep', ['-f', `run-job ${jobs[0].job_id}`], { encoding: 'utf8' })), 'SIGKILL');
    await page.getByText('Its work may still go on').waitFor();
    await shoot(page, 'jobs');
  });
  assert.deepEqual(page.faults, []);

  await t.test('behind TLS, a login ends in every tab, also while the gate is down, and a viewer is offered only what it may use', async (t) => {
    const other = new SharedGate(t);
    other.configure({ http: certificate(other.files) });
    const first = await openConsole(browser, `${(await other.start()).url}/#/activity`, { ignoreHTTPSErrors: true });
    await signIn(first, other.token('alice', 'admin', '--approver'));
    await button('Verify the record', first).click();
    await first.getByRole('main').getByText(other.log().at(-1).hash).waitFor();
    const second = await first.context().newPage();
    await second.goto(first.url());
    await button('Verify the record', second).waitFor();
    await first.route('**/api/*', (route) => route.abort());
    await button('Sign out', first).click();
    for (const tab of [first, second]) await tab.getByLabel('Token').waitFor();
    await first.unroute('**/api/*');
    await signIn(first, other.token('guest', 'viewer'));
    await second.locator('.account').getByText('guest').waitFor();
    await second.getByRole('switch', { name: 'Every call' }).click();
    await second.getByLabel('Tool').waitFor();
    for (const offer of [button('Verify the record', second), second.getByLabel('Who'), second.getByRole('switch', { name: 'Pause changes' })]) {
      assert.equal(await offer.count(), 0);
    }
    await second.goto(`${other.url}/#/fleet/local`);
    await button('Check now', second).click();
    await second.goto(`${other.url}/#/activity`);
    await second.getByText('guest (in the console)').waitFor();
  });
});
