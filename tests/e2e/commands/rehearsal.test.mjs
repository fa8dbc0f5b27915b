// A free-form command's rehearsal, on files of the test's own. The bounds and real programs are in tests/lab/rehearsal.test.mjs.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

const skip = sandboxMissing() || (!fs.readFileSync('/proc/filesystems', 'utf8').includes('overlay') && 'the kernel has no overlay');

/** systemd-run's stand-in sets no limit, and only says that it has. */
function rehearsing(t, config = {}) {
  const box = sandbox(t, { commands: { unlisted: 'ask' }, files: { readable: ['/var'] }, ...config });
  fs.mkdirSync(box.at('run/systemd/system'), { recursive: true });
  box.standIn('systemd-run', `while [ "$1" != timeout ]; do shift; done
    exec unshare --mount sh -c 'mount -t tmpfs none /sys/fs/cgroup; [ -e "$0/unbounded" ] || while IFS=: read -r _ kind group; do
      for folder in "/sys/fs/cgroup$group" "/sys/fs/cgroup/$kind$group"; do mkdir -p "$folder"
        for limit in pids.max memory.max memory.limit_in_bytes; do echo 1 >"$folder/$limit"; done; done; done </proc/self/cgroup; exec "$@"' "$root" "$@"`);
  const { gate } = box, ask = (command, more) => failed(gate.call('execute_ssh', { command, ...more }), 'APPROVAL_REQUIRED');
  const preview = ({ plan_id }, ...flags) => gate.cli(['approve', plan_id, '--preview', ...flags]);
  const state = () => execFileSync('sh', ['-c', 'find . -printf "%p %y %m %U %l\\n" -type f -exec md5sum {} + | sort'], { cwd: box.at('var'), encoding: 'utf8' });
  return { ...box, ask, preview, state };
}

describe('a rehearsal', { skip, concurrency: 2 }, () => {
  test('shows each file to the approver and changes none; afterwards the command can be undone', (t) => {
    const { gate, write, at, ask, preview, state } = rehearsing(t);
    for (const name of ['app/app.conf', 'app/touched', 'app/mode', 'old/a', 'old/deep/b', 'again/gone', 'again/kept', 'turned/c', 'outside/c']) write(`var/${name}`, 'port = 1\n');
    const before = state();
    const asked = ask(`cd /var; sed -i s/1/2/ app/app.conf; touch app/touched; chmod 600 app/mode; chown 1 app/mode; rm -r old again turned; mkdir again; echo 'port = 1' >again/kept
      ln -s outside turned; ln -sfn new app/live; echo x >'app/a name
with a break'; systemctl reload app; kill 99999999; echo done`);
    assert.deepEqual([asked.plan.preview_on_request, asked.plan.targets], [true, [{ kind: 'host', name: 'local', host: 'local' }]]);
    const { stdout } = preview(asked, '--yes');
    assert.equal(state(), before);
    assert.deepEqual(stdout.match(/(?<=^Change: +)\S.*/gm).slice(1).map((line) => line.replace(/name.*/, 'name')), ['delete file /var/again/gone', 'create file /var/app/a name', 'modify file /var/app/app.conf',
      'create link /var/app/live', 'modify file /var/app/mode', 'delete directory /var/old', 'modify link /var/turned', 'delete file /var/turned/c']);
    for (const line of [/\| -port = 1\n {2}\| \+port = 2/, /before: file 0644 root:root.*\n.*after: file 0600 daemon:root/, /delete \/var\/old\/deep\/b/, /output: done/,
      /would also run, not rehearsed: systemctl reload app; kill 99999999/, /^Undo: +plan_undo puts back the files/m]) assert.match(stdout, line);

    // The real command gets neither of the two, which act beyond the files.
    const files = ask(asked.plan.changes[0].command.replace('systemctl reload app; kill 99999999;', 'date +%N >app/stamp;'));
    preview(files, '--yes');
    const done = succeeded(gate.call('plan_apply', { plan_id: files.plan_id }));
    assert.deepEqual([done.undoable, done.as_rehearsed], [true, false]);
    assert.match(done.notes.join(), /rehearsal's for \/var\/app\/stamp \(its content differs\)\. /);
    fs.writeFileSync(at('var/app/app.conf'), 'by hand\n');
    const undoing = failed(gate.call('plan_undo', { plan_id: files.plan_id }), 'APPROVAL_REQUIRED');
    assert.match(undoing.plan.warnings.join(), /changed again since.*app\.conf/);
    succeeded(gate.call('plan_undo', { plan_id: files.plan_id }, '--yes'));
    assert.equal(state(), before);
  });

  test('gives the model nothing, and the approver no secret', (t) => {
    const { gate, write, ask, preview } = rehearsing(t);
    write('var/app/keys', 'canary-private\n', 0o600);
    write('var/app/app.conf', 'password = canary-masked\nmarker-for-the-approver\n');
    const asked = ask('cd /var/app; cat app.conf | tee copy; sed -i s/$/x/ $(echo ke)ys'), { stdout, stderr } = preview(asked);
    assert.match(stdout, /\+marker-for-the-approver/);
    assert.match(stdout, /keys\n.*\n.*\n +content: Not shown/);
    assert.doesNotMatch(stdout + stderr, /canary/);
    assert.doesNotMatch(JSON.stringify([gate.call('plan_get', { plan_id: asked.plan_id }), gate.log()]), /marker|canary/);
    assert.deepEqual(gate.log().map(({ tool }) => tool).slice(0, 2), ['execute_ssh', 'preview']);
  });

  test('ends a plan that would touch a protected path, under whatever name', (t) => {
    const { gate, write, ask, preview } = rehearsing(t, { protected: { paths: ['/var/ledger'] } });
    write('var/ledger/2025', 'x\n');
    const asked = ask('rm "$(echo L3Zhci9sZWRnZXIvMjAyNQ== | base64 -d)"');
    assert.match(preview(asked, '--yes').stderr, /PERMISSION_DENIED.*\/var\/ledger\/2025.*protected/);
    assert.equal(gate.call('plan_get', { plan_id: asked.plan_id }).state, 'stale');
  });

  test('that fails, is cut short or cannot be had never reads as "changes nothing"', (t) => {
    const { gate, write, at, ask, preview, state } = rehearsing(t), before = state();
    for (const [command, verdict] of [['mkdir /var/made; false', /ended with status 1\..*may change more/], ['mkdir /var/slow; sleep 100', /cut short: it was killed, after 2 s/]]) {
      const { stdout } = preview(ask(command, { timeout: 2000 }));
      for (const line of [verdict, /does not tell what the command would change/, /^No undo: /m]) assert.match(stdout, line);
    }
    write('unbounded');
    assert.match(preview(ask('mkdir /var/a')).stdout, /None, and nothing was run: its memory and processes cannot be bounded/);
    fs.rmSync(at('run/systemd'), { recursive: true });
    const asked = ask('mkdir /var/b');
    assert.match(preview(asked, '--yes').stdout, /None, and nothing was run: it needs systemd/);
    assert.equal(state(), before);
    assert.equal(succeeded(gate.call('plan_apply', { plan_id: asked.plan_id })).undoable, undefined);
  });
});

test('without a rehearsal, a plan says what a pid is, warns of a lock-out, and guesses no path', (t) => {
  const gate = new Gate(t, { commands: { unlisted: 'ask' } }), planOf = (command) => succeeded(gate.call('execute_ssh', { command, dry_run: true })).plan;
  const sleeper = spawn('sleep', ['613']);
  t.after(() => sleeper.kill());
  assert.match(planOf(`kill -s 15 ${sleeper.pid}`).changes[0][`process ${sleeper.pid}`], /sleep 613$/);
  for (const command of ['ln -sfn new live', 'curl -X POST http://localhost:8080/']) assert.deepEqual(planOf(command).targets.map(({ kind }) => kind), ['host']);
  const warnings = (command) => planOf(command).warnings.join(' ');
  assert.match(warnings("nft chain inet filter input '{ policy drop; }'"), /may change the firewall, and so can cut off SSH\. Nothing is reverted/);
  assert.match(warnings('systemctl stop ssh'), /may change sshd/);
  assert.doesNotMatch(warnings(`mkdir ${gate.file('a')}`), /cut off/);
});

test("of a change's progress bar, only the last state comes back", (t) => {
  const gate = new Gate(t, { commands: { unlisted: 'ask' } }), bars = 'start\r\n 10%\r 50%\r100%\r\ndone\n';
  assert.equal(succeeded(gate.call('execute_ssh', { command: `cat ${gate.file('bars', bars)}; touch ${gate.file('mark')}` }, '--yes')).stdout, 'start\r\n100%\r\ndone\n');
  assert.equal(succeeded(gate.call('execute_ssh', { command: `cat ${gate.file('bars')}` })).stdout, bars);
});
