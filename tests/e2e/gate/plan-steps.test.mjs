// Plans of several steps: one approval, checks, the rollback, and what binds a step that rests on an earlier one.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { fakeSystemd, shown } from '../../fakes/systemd.mjs';
import { fleetMissing, startFleet } from '../../support/fleet.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';
import { until } from '../../support/wait.mjs';

const reason = 'The shop is down.';
const write = (path, more) => ({ tool: 'file_write', arguments: { path, ...(typeof more === 'string' ? { content: more } : more) } });
const manage = (action, path, more) => ({ tool: 'file_manage', arguments: { action, path, ...more } });
const command = (line, more) => ({ tool: 'execute_ssh', arguments: { command: line }, ...more });
const holds = (path, contains, more) => command(`cat ${path}`, { expect: { stdout: { contains } }, ...more });
const text = (path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : null);
const outcomes = ({ steps }) => steps.map(({ outcome, hosts }) => (hosts ? `${outcome} ${hosts}` : outcome));

async function drive(gate) {
  const client = await gate.client();
  const ask = async (steps, more) => {
    const asked = failed(await client.call('plan_create', { reason, steps, ...more }), 'APPROVAL_REQUIRED');
    return { ...asked, outline: asked.plan, plan: succeeded(await client.call('plan_get', { plan_id: asked.plan_id })).plan };
  };
  const apply = async ({ plan_id, plan }, wait_seconds = 120) => {
    gate.approve(plan_id);
    return { ...await client.call('plan_apply', { plan_id, wait_seconds }), plan };
  };
  const undo = async ({ plan_id }) => apply(failed(await client.call('plan_undo', { plan_id }), 'APPROVAL_REQUIRED'));
  return { gate, client, ask, apply, undo, run: async (steps, more) => apply(await ask(steps, more)) };
}

describe('a plan of steps', { concurrency: 2 }, () => {
  test('takes one approval, also where steps rest on earlier ones, and one more to be undone', async (t) => {
    const { gate, ask, apply, undo, client } = await drive(new Gate(t));
    const config = gate.file('app.conf', 'port = 1\nuser = a\n'), folder = gate.file('site'), page = `${folder}/index`, link = gate.file('live');
    const asked = await ask([manage('mkdir', folder), write(page, 'hello\n'), manage('link', link, { target: folder }),
      write(config, { old: 'port = 1', new: 'port = 2' }), write(config, { old: 'port = 2\nuser = a', new: 'port = 2\nuser = b' }), holds(`${link}/index`, 'hello')]);
    assert.deepEqual(asked.plan.steps.map(({ provisional }) => Boolean(provisional)), [false, true, true, false, true, false]);
    assert.deepEqual([asked.plan.tier, asked.plan.undoable, asked.plan.reason, text(page)], ['red', true, reason, null]);
    assert.match(asked.plan.changes.find(({ step }) => step === 2).diff, /\+hello/);

    const seen = gate.cli(['approve', asked.plan_id]).stdout;
    for (const line of [/^Claims: +"The shop is down\."/m, /^Step 4: +Change .*\n(.*\n)* {2}\| \+port = 2/m, /^Not sure: .*occurs nowhere/m, /new: port = 2.*user = b/,
      /^Check: +stdout contains "hello"/m, /^Failure: .*rolled back/m]) assert.match(seen, line);

    const done = succeeded(await apply(asked));
    assert.deepEqual(outcomes(done), ['changed', 'changed', 'changed', 'changed', 'changed', 'passed']);
    assert.deepEqual([done.job_id, done.steps[0], done.steps[2]], [undefined, { step: 1, tool: 'file_manage', outcome: 'changed' }, { step: 3, tool: 'file_manage', outcome: 'changed' }]);
    assert.deepEqual([text(`${link}/index`), text(config)], ['hello\n', 'port = 2\nuser = b\n']);
    const intents = gate.log().filter(({ outcome }) => outcome === 'intent');
    assert.deepEqual(intents.map(({ tool }) => tool).sort(), ['file_manage', 'file_manage', 'file_write', 'file_write', 'file_write', 'plan_create']);
    assert.equal(intents.find(({ tool }) => tool === 'plan_create').reason, reason);

    succeeded(await undo(done));
    assert.deepEqual([fs.readdirSync(gate.files), text(config)], [['app.conf'], 'port = 1\nuser = a\n']);
    assert.equal(gate.log().filter(({ tool }) => tool === 'approve').length, 2);
    failed(await client.call('plan_undo', { plan_id: done.plan_id }), 'CONFLICT', /undone/);
    assert.equal(gate.sql('SELECT count(*) FROM locks'), '0');
  });

  test('is outlined for its asker, unless the asker is who shows it', async (t) => {
    const { gate, ask, apply, client } = await drive(new Gate(t, { commands: { unlisted: 'ask' } })), config = gate.file('app.conf', 'port = 1\n');
    const steps = [write(config, { old: '1', new: '2' }), holds(config, 'port = 2'), write(config, { old: '2', new: '3' }), command(`touch ${config}`)];
    const { outline, plan } = await ask(steps);
    assert.deepEqual(outline.steps.map(({ step, description }) => [step, description]), [2, 3].map((at) => [at + 1, plan.steps[at].description]));
    assert.deepEqual([outline.warnings, outline.undoable, outline.undo, outline.changes], [plan.warnings, false, 'Step 4 cannot be undone.', undefined]);
    assert.match(outline.steps[0].provisional, /occurs nowhere/);

    const asked = await ask(steps.slice(0, 2)), done = succeeded(await apply(asked));
    assert.ok(JSON.stringify(asked.outline).length < 150, JSON.stringify(asked.outline));
    assert.deepEqual(done.steps, [{ step: 1, tool: 'file_write', outcome: 'changed' }, { step: 2, tool: 'execute_ssh', outcome: 'passed' }]);
    assert.match(failed(await client.call('plan_undo', { plan_id: done.plan_id }), 'APPROVAL_REQUIRED').plan.steps[0].description, /^Restore .*app\.conf/);

    const chat = new Gate(t, { approval: { by: 'chat' } });
    assert.match(failed(chat.call('plan_create', { reason, steps: [write(chat.file('new'), 'x\n')] }), 'APPROVAL_REQUIRED').plan.changes[0].diff, /\+x/);
  });

  test("is shown whole in the client's dialog, whose one answer runs it", async (t) => {
    const gate = new Gate(t), config = gate.file('app.conf', 'port = 1\n'), forms = [];
    const client = await gate.client({ elicit: ({ message }) => forms.push(message) && { action: 'accept', content: { decision: 'approve' } } });
    const steps = [write(config, { old: '1', new: '2' }), manage('chmod', config, { mode: '664' }), holds(config, 'port = 2')];
    assert.deepEqual(outcomes(succeeded(await client.call('plan_create', { reason, steps }))), ['changed', 'changed', 'passed']);
    assert.equal(forms.length, 1);
    assert.match(forms[0], /Claims: +"The shop is down\."[^]*Step 1: +Change [^]*\| \+port = 2[^]*Step 2: [^]*664[^]*Step 3: [^]*Check: +stdout contains "port = 2"[^]*rolled back/);
  });

  test('rolls back when a check fails, or stops and says what stands', async (t) => {
    const { gate, run, undo, client } = await drive(new Gate(t));
    const old = gate.file('old', 'one\n'), fresh = gate.file('new/file'), never = gate.file('never');
    const steps = [write(old, 'two\n'), manage('mkdir', gate.file('new')), write(fresh, 'x\n'), holds(old, 'three'), write(never, 'x\n')];
    const back = failed(await run(steps), 'FAILED', /Step 4 failed: .*contains "three".*two.*was rolled back/);
    assert.deepEqual([back.rolled_back, back.changed, back.failed_step, back.stands], [true, false, 4, undefined]);
    assert.deepEqual(outcomes(back), ['rolled_back', 'rolled_back', 'rolled_back', 'failed', 'not_tried']);
    assert.deepEqual([fs.readdirSync(gate.files), text(old)], [['old'], 'one\n']);
    failed(await client.call('plan_undo', { plan_id: back.plan_id }), 'CONFLICT', /rolled back/);

    const stopped = failed(await run(steps, { on_failure: 'stop' }), 'FAILED', /not rolled back/);
    assert.deepEqual([stopped.rolled_back, stopped.stands.length, text(old), text(fresh), text(never)], [false, 3, 'two\n', 'x\n', null]);
    succeeded(await undo(stopped));
    assert.deepEqual([fs.readdirSync(gate.files), text(old)], [['old'], 'one\n']);
  });

  test('claims no rollback that it did not see', async (t) => {
    const { gate, run } = await drive(new Gate(t, { commands: { unlisted: 'ask' } }));
    const folder = gate.file('made'), result = failed(await run([manage('mkdir', folder), command(`touch ${folder}/mark`), command(`test -e ${folder}/other`)]), 'FAILED', /exited with 1.*only in part/);
    assert.deepEqual([result.rolled_back, result.changed, result.plan.undoable], [false, true, false]);
    assert.match(result.plan.undo, /Step 2 cannot be undone/);
    assert.match(result.stands.join('\n'), /^Step 1: .*Its undo failed: .*not empty.*\nStep 2: /);
    assert.equal(text(`${folder}/mark`), '');
  });

  test('has checks that wait, that expect a failure, and that cannot guess a secret', async (t) => {
    const { gate, ask, apply, client } = await drive(new Gate(t));
    const state = gate.file('state', 'starting\n'), secret = gate.file('app.conf', 'password = hunter2hunter2\n'), mark = gate.file('mark');
    const running = apply(await ask([write(mark, 'x\n'), holds(state, 'ready', { within: 100 })]));
    await until('the check was tried twice', () => gate.log().filter(({ step }) => step === 2).length > 1, 100_000);
    failed(await client.call('file_write', { path: mark, content: 'y\n' }).then(apply), 'CONFLICT', /locked/);
    fs.writeFileSync(state, 'ready\n');
    succeeded(await running);

    const check = (...steps) => client.call('plan_create', { reason, steps });
    const passed = succeeded(await check(command(`grep -q absent ${state}`, { expect: { exitCode: '1' } }), command(`cat ${state}`, { expect: { stdout: 'ready' } }),
      { tool: 'file_read', arguments: { path: gate.file('gone') }, expect: { code: 'NOT_FOUND' } }, { tool: 'file_read', arguments: { path: state } }));
    assert.deepEqual([passed.changed, passed.steps[3].result.content], [false, 'ready\n']);
    assert.doesNotMatch(failed(await check(holds(secret, 'hunter2')), 'FAILED').error, /hunter2hunter2/);
    failed(await check(holds(state, 'never', { within: 1 })), 'FAILED', /Nothing was changed/);
  });

  test('is refused whole for one bad step, which is named', async (t) => {
    const gate = new Gate(t), path = gate.file('app.conf', 'a\n'), good = write(path, 'b\n');
    gate.configure({ protected: { paths: [gate.file('ledger')] }, policy: [{ tool: 'host_reboot', tier: 'black' }] });
    const client = await gate.client(), create = (steps, more) => client.call('plan_create', { reason, steps, ...more });
    for (const [step, code, detail] of [
      [write(gate.file('ledger/new'), 'x'), 'PERMISSION_DENIED', /protected/], [{ tool: 'host_reboot' }, 'PERMISSION_DENIED', /policy/],
      [{ tool: 'file_writ' }, 'PERMISSION_DENIED', /Did you mean file_write/], [command('rm -rf /'), 'PERMISSION_DENIED', /./],
      [write('/etc/shadow', 'x'), 'PERMISSION_DENIED', /secret/], [write(path, { colour: 'red' }), 'INVALID_ARGUMENT', /colour/],
      [{ tool: 'plan_create', arguments: { reason, steps: [good] } }, 'INVALID_ARGUMENT', /nested/], [{ tool: 'plan_apply', arguments: { plan_id: 'a' } }, 'INVALID_ARGUMENT', /nested/],
      [command('true', { expect: { stdout: { matches: '.' } } }), 'INVALID_ARGUMENT', /matches/], [command('true', { expect: { stdot: '' } }), 'INVALID_ARGUMENT', /Did you mean stdout/],
      [{ tool: 'file_read', arguments: { path }, expect: { contents: 'b' } }, 'INVALID_ARGUMENT', /Did you mean content/], [{ ...good, expect: { size: 2 } }, 'INVALID_ARGUMENT', /size/],
      [{ ...write(path, 'c\n'), within: 5 }, 'INVALID_ARGUMENT', /within is for a read/], [write(path, { content: 'c', dry_run: true }), 'INVALID_ARGUMENT', /dry run/],
      [manage('chmod', gate.file('typo'), { mode: '0644' }), 'NOT_FOUND', /typo/], [write(path, { content: 'c', host: 'nowhere' }), 'NOT_FOUND', /nowhere/],
    ]) assert.match(failed(await create([good, step]), code, detail).error, /^Step 2: /, JSON.stringify(step));
    for (const steps of [[], Array(21).fill(good)]) failed(await create(steps), 'INVALID_ARGUMENT', /1 to 20/);
    failed(await create([good], { reason: null }), 'INVALID_ARGUMENT', /reason/);
    failed(await create([write(gate.file('no/folder'), 'x'), good]), 'PRECONDITION_FAILED', /Step 1: The folder/);
    assert.deepEqual([text(path), gate.json(['plans', '--all']).total], ['a\n', 0]);
    assert.equal(succeeded(await create([write(path, 'a\n')])).changed, false);
  });

  test('stops at a step that reaches further than was shown, or whose file has changed', async (t) => {
    const { gate, run, ask, apply } = await drive(new Gate(t));
    const other = gate.file('other', 'kept\n'), link = gate.file('innocent');
    const turned = failed(await run([manage('link', link, { target: other }), write(link, 'lost\n')]), 'FAILED', /Step 2 failed: It is not as it was shown.*reach the path .*other/);
    assert.deepEqual([turned.rolled_back, text(other), text(link)], [true, 'kept\n', null]);

    const asked = await ask([write(link, 'x\n'), write(other, 'new\n')]);
    fs.writeFileSync(other, 'edited by hand\n');
    failed(await apply(asked), 'CONFLICT', /step 2/);
    assert.deepEqual([text(other), text(link)], ['edited by hand\n', null]);
  });

  test('keeps what its steps write out of the record, and shows each of them to the hook', async (t) => {
    const gate = new Gate(t), heard = gate.file('heard');
    const hook = gate.file('../hook', `#!/bin/sh\nline=$(cat); printf '%s\\n' "$line" >>${heard}\ncase $line in '{"tool_name":"file_manage"'*) echo '{"decision":"block"}' ;; *) echo '{"decision":"ask"}' ;; esac\n`, 0o700);
    gate.configure({ approval: { hook }, fleet: { hook_each: false } });
    const { run, client } = await drive(gate), path = gate.file('notes');
    succeeded(await run([write(path, 'api_key = canary-canary-canary\n'), write(path, { old: 'api_key', new: '# plain-words\napi_key' })]));
    assert.doesNotMatch(JSON.stringify(gate.log().map((record) => record.arguments)), /canary|plain-words/);
    assert.doesNotMatch(JSON.stringify(gate.log()), /canary/);
    failed(await client.call('plan_create', { reason, steps: [write(gate.file('a'), 'x'), manage('chmod', gate.file('a'), { mode: '0640' })] }), 'PERMISSION_DENIED', 'hook');
  });

  test('says after a kill which steps ran, and plan_undo takes those back', async (t) => {
    const { gate, ask, apply, undo, client } = await drive(new Gate(t));
    const [one, two, three] = ['one', 'two', 'three'].map((name) => gate.file(name, 'old\n'));
    const { plan_id, job_id } = succeeded(await apply(await ask([write(one, 'new\n'), write(two, 'new\n'), holds(one, 'never', { within: 600 }), write(three, 'new\n')]), 0));
    await until('the check runs', () => gate.log().some(({ step }) => step === 3), 100_000);
    const isJob = (pid) => /^\d+$/.test(pid) && (() => { try { return text(`/proc/${pid}/cmdline`)?.includes(`run-job\0${job_id}`); } catch { return false; } })();
    for (const pid of fs.readdirSync('/proc').filter(isJob)) process.kill(Number(pid), 'SIGKILL');
    const dead = await until('it is seen dead', async () => { const now = await client.call('plan_get', { plan_id }); return now.state === 'unknown' && now; });
    assert.deepEqual(dead.steps.map(({ step, outcome }) => [step, outcome]), [[1, 'changed'], [2, 'changed']]);
    succeeded(await undo({ plan_id }));
    assert.deepEqual([one, two, three].map(text), ['old\n', 'old\n', 'old\n']);
  });

  test('stops without a rollback when it is cancelled', async (t) => {
    const { gate, ask, apply, client } = await drive(new Gate(t)), path = gate.file('one', 'old\n');
    const { job_id } = succeeded(await apply(await ask([write(path, 'new\n'), holds(path, 'never', { within: 600 })]), 0));
    await until('the check runs', () => gate.log().some(({ step }) => step === 2), 100_000);
    await client.call('job_cancel', { job_id });
    assert.match(JSON.stringify(await client.call('job_get', { job_id, wait_seconds: 60 })), /was cancelled.*not rolled back.*plan_undo/);
    assert.equal(text(path), 'new\n');
  });

  test('reloads what had read the files once they are back, and starts again what has failed', { skip: sandboxMissing() }, async (t) => {
    const box = sandbox(t, { files: { readable: ['/var'] } }), config = box.write('var/app.conf', 'good\n');
    const unit = (name) => ({ FragmentPath: `/var/${name}`, ExecStart: shown('/bin/sleep 1d') });
    for (const name of ['app', 'worker']) box.write(`var/${name}`, '[Service]\nExecStart=/bin/sleep 1d\n');
    const calls = fakeSystemd(box, { 'app.service': unit('app'), 'worker.service': unit('worker') });
    fs.renameSync(box.at('bin/systemctl'), box.at('bin/systemctl-fake'));
    // The worker does not survive a reload of the application with the file "fatal".
    box.standIn('systemctl', `[ "$1" != --no-ask-password ] || shift; case $1 in
      list-units) echo 'app.service loaded active running App'; [ -e $root/dead ] && echo 'worker.service loaded failed failed W' || echo 'worker.service loaded active running W'; exit ;;
      reload) cat /var/app.conf >>$root/calls; ! grep -q fatal /var/app.conf || : >$root/dead ;;
      restart) rm $root/dead ;; esac; exec systemctl-fake "$@"`);
    const { run, undo } = await drive(box.gate), reload = { tool: 'service_control', arguments: { service: 'app', action: 'reload' } };
    const reloads = (...contents) => contents.map((content) => `${content}\nreload -- app.service\n`).join('');

    const back = failed(await run([write('/var/app.conf', 'bad\n'), reload, holds('/var/app.conf', 'good')]), 'FAILED');
    assert.deepEqual([back.plan.undoable, back.rolled_back, calls()], [true, true, reloads('bad', 'good')]);

    box.write('calls');
    succeeded(await undo(succeeded(await run([write('/var/app.conf', 'better\n'), reload]))));
    assert.equal(calls(), reloads('better', 'good'));

    box.write('calls');
    const fatal = failed(await run([write('/var/app.conf', 'fatal\n'), reload]), 'FAILED', /worker.service ran before the plan and has failed/);
    assert.deepEqual([fatal.rolled_back, text(config), calls()], [true, 'good\n', `${reloads('fatal', 'good')}reset-failed -- worker.service\nrestart -- worker.service\n`]);
  });

  test('goes whole to one host of a group first, whose checks decide', { skip: fleetMissing() }, async (t) => {
    const names = ['web1', 'web2', 'web3'], { folder, hosts, at } = await startFleet(t, names);
    const { run, undo, gate } = await drive(new Gate(t, { hosts, files: { readable: [folder] } }));
    const everywhere = (file) => names.map((name) => text(at(name, file))), conf = `${folder}/conf`;
    for (const name of names) fs.writeFileSync(at(name, 'conf'), 'old\n');
    const steps = [write(conf, 'new\n'), write(`${folder}/more`, 'x\n'), holds(`${folder}/health`, 'ok')];

    const first = failed(await run(steps, { host: 'web' }), 'FAILED', /Step 3 on web1 failed/);
    assert.match(first.plan.rollout, /Steps 1 to 3 go to web1 first/);
    assert.deepEqual(outcomes(first), ['rolled_back web1', 'not_tried web2, web3', 'rolled_back web1', 'not_tried web2, web3', 'failed web1', 'not_tried web2, web3']);
    assert.deepEqual([...new Set(gate.log().filter(({ outcome, host }) => outcome === 'intent' && host).map(({ host }) => host))], ['web1']);

    for (const name of ['web1', 'web2']) fs.writeFileSync(at(name, 'health'), 'ok\n');
    assert.equal(failed(await run(steps, { host: 'web' }), 'FAILED', /Step 3 on web3 failed/).rolled_back, true);
    assert.deepEqual([everywhere('conf'), everywhere('more')], [['old\n', 'old\n', 'old\n'], [null, null, null]]);

    fs.writeFileSync(at('web3', 'health'), 'ok\n');
    const done = succeeded(await run(steps.map((step) => ({ ...step, arguments: { ...step.arguments, host: 'web' } }))));
    assert.deepEqual([everywhere('conf'), done.plan.changes.length], [['new\n', 'new\n', 'new\n'], 2]);
    succeeded(await undo(done));
    assert.deepEqual([everywhere('conf'), everywhere('more')], [['old\n', 'old\n', 'old\n'], [null, null, null]]);
  });
});
