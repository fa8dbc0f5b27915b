// execute_ssh through the gate. Only reads, and changes within the test's own folder, are ever run here.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, ROOT, sharedData, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';
import { until } from '../../support/wait.mjs';

const ASK = { commands: { unlisted: 'ask' } };

async function shell(t, config = {}, host = 'local') {
  const gate = new Gate(t, config);
  const client = await gate.client();
  const run = (command, more) => client.call('execute_ssh', { host, command, ...more });
  return { gate, client, run, out: async (command) => succeeded(await run(command)).stdout, dry: (command) => run(command, { dry_run: true }) };
}

const running = (pattern) => spawnSync('pgrep', ['-f', pattern]).status === 0;

// The list has it as a leak. It is a read, since a search passes over secret files and masks the others.
const SEARCH = 'grep -r password /etc';

for (const [name, least, most] of [['ordinary', 0.98, 1], ['changing', 0, 0]]) {
  const { file, skip } = sharedData(`commands/${name}.txt`);
  test(`the outside list of ${name} commands, judged and not run`, { skip }, (t) => {
    const gate = new Gate(t, null);
    const lines = fs.readFileSync(file, 'utf8').split('\n').filter((line) => line && line !== SEARCH);
    const allowed = lines.filter((command) => succeeded(gate.explain('execute_ssh', { command })).decision === 'allow');
    t.diagnostic(`${allowed.length} of ${lines.length} allowed`);
    assert.ok(allowed.length >= least * lines.length, lines.filter((line) => !allowed.includes(line)).join('\n'));
    assert.ok(allowed.length <= most * lines.length, allowed.join('\n'));
  });
}

test('a read runs under read_only, on a protected host, and is one row in the record', async (t) => {
  const { gate, run, client } = await shell(t, { read_only: true, protected: { hosts: ['local'] }, ...ASK });
  const answer = succeeded(await client.call('execute_ssh', { node: 'local', command: 'echo a b | tr a-z A-Z; ls /nonexistent' }));
  assert.deepEqual([answer.exitCode, answer.stdout, answer.changed, answer.plan_id], [2, 'A B\n', undefined, undefined]);
  assert.match(answer.stderr, /^ls: .*nonexistent/);
  assert.deepEqual(gate.log().map(({ outcome }) => outcome), ['ok']);
  failed(await run(`touch ${gate.file('new')}`), 'PERMISSION_DENIED');
  failed(await run(' '), 'INVALID_ARGUMENT');
  failed(await run(`echo ${'a'.repeat(10_000)}`), 'INVALID_ARGUMENT');
});

test('a refusal names the word and the way forward', async (t) => {
  const { gate, dry } = await shell(t, { commands: { deny: ['uname -r'] } });
  failed(await dry('uptime; systemctl restart opsgate-none'), 'PERMISSION_DENIED', /`restart`.*restart_service.*commands\.unlisted/);
  failed(await dry(`sort -ro ${gate.file('x')}`), 'PERMISSION_DENIED', /`-o`.*commands\.allow/);
  failed(await dry(`echo a > ${gate.file('x')}`), 'PERMISSION_DENIED', /`> .*file_write/);
  failed(await dry('cat /srv/x'), 'PERMISSION_DENIED', /\/srv\/x.*files\.readable/);
  failed(await dry('timeout 5 /bin/uname -sr'), 'PERMISSION_DENIED', 'commands.deny');
});

test('commands.deny sees through a glob, and past words that are too tangled to sketch', async (t) => {
  const { dry } = await shell(t, { commands: { deny: ['uname -r', 'cat /etc/passwd'] } });
  failed(await dry('timeout 5 cat /etc/passw[d]'), 'PERMISSION_DENIED', 'commands.deny');
  assert.match(failed(await dry(`env echo '${'nice '.repeat(20)}'; uname -r`), 'PERMISSION_DENIED').error, /too deeply/);
  succeeded(await dry('cat /etc/grou[p]'));
});

test('each limit of a command refuses', async (t) => {
  const { gate, dry } = await shell(t, ASK);
  failed(await dry(`touch ${Array.from({ length: 201 }, (_, at) => `/none/${at}`).join(' ')}`), 'INVALID_ARGUMENT', /200 paths/);
  failed(await dry(`cat ${gate.file('many.conf', 'password = canary\n'.repeat(5001))}`), 'PERMISSION_DENIED', 'files.secret');
  failed(await dry(`${'nice '.repeat(20)}true`), 'PERMISSION_DENIED', /too deeply/);
});

test('a read of over 20,000 files is refused', { skip: sandboxMissing() }, async (t) => {
  const { gate, standIn, write } = sandbox(t);
  write('var/log/one');
  standIn('find', 'seq -f /var/log/%g 20001 | tr "\\n" "\\0"');
  failed(await gate.run('execute_ssh', { command: 'grep -r x /var/log' }), 'INVALID_ARGUMENT', /20,000 files/);
});

test("a protected service's alias is found beside any other word, or nothing runs", { skip: sandboxMissing() }, async (t) => {
  const { gate, standIn } = sandbox(t, { ...ASK, protected: { services: ['mariadb'] } });
  standIn('systemctl', `shift 3; for unit; do case $unit in *@.*) echo "Unit name $unit is not valid" >&2; exit 1;;
    mysql.*) printf 'Id=mariadb.service\\nNames=mariadb.service mysql.service\\n\\n';; *) printf 'Id=%s\\n\\n' $unit;; esac; done`);
  const client = await gate.client();
  const dry = (words) => client.call('execute_ssh', { command: `systemctl stop ${words}`, dry_run: true });
  succeeded(await dry('other getty@.service'));
  for (const before of ['', 'getty@', Array.from({ length: 200 }, (_, at) => `u${at}`).join(' ')]) failed(await dry(`${before} mysql`), 'PERMISSION_DENIED', 'protected');
  standIn('systemctl', 'echo Connection timed out >&2; exit 1');
  failed(await dry('mysql'), 'FAILED', /timed out/);
});

test('explain gives the three verdicts', (t) => {
  const gate = new Gate(t, { commands: { unlisted: 'ask', allow: ['reboot'] }, policy: [{ tool: 'execute_ssh', approval: 'chat' }] });
  const verdict = (command) => (({ decision, tier }) => [decision, tier])(gate.explain('execute_ssh', { command }));
  assert.deepEqual(['last reboot', `touch ${gate.file('x')}`, 'sudo reboot'].map(verdict), [['allow', 'yellow'], ['ask', 'red'], ['deny', 'black']]);
  assert.ok(!fs.existsSync(gate.file('x')));
});

test('links, globs and recursion go through the path policy', async (t) => {
  const { gate, run, out } = await shell(t);
  const at = gate.files;
  gate.file('app/a b.conf', 'one\n');
  gate.file('app/b.conf', 'two\n');
  gate.file('app/keys/site.key', 'canary\n');
  fs.writeFileSync(`${gate.home}/outside`, 'canary\n');
  fs.mkdirSync(`${at}/links`);
  fs.symlinkSync(`${gate.home}/outside`, `${at}/links/out`);
  fs.symlinkSync(`${at}/app/keys`, `${at}/links/folder`);
  execFileSync('mkfifo', [`${at}/pipe`]);

  assert.equal(await out(`cat ${at}/app/*.conf`), 'one\ntwo\n');
  assert.equal(await out(`cd ${at}/app && grep -rh --include='*.conf' two`), 'two\n');
  assert.equal(await out(`grep -rh --exclude-dir=keys one ${at}/app`), 'one\n');
  assert.equal(await out(`ls ${at}/app/k*`), 'site.key\n');
  assert.equal(await out(`wc -l ${at}/links/out | cut -c1`), '1\n');
  assert.equal(succeeded(await run(`cat ${at}/none*`)).exitCode, 1);
  for (const command of [`cat ${at}/links/out`, `cat ${at}/../outside`, `cat ${at}/*/*/site.ke?`, `grep -r . ${at}/app/keys/site.key`, `grep -R . ${at}/links`,
    `cd ${at}/links/folder && cat ../keys/*`, `diff -rN ${at}/app ${at}/none`, `find ${at}/app -exec cat {} +`, `wc ${at}/app/keys/site.key`,
    `cat ${at}/pipe`, `cat ${gate.configFile}`, 'cat /proc/self/envir*', 'grep -r . /']) {
    assert.match(failed(await run(command), 'PERMISSION_DENIED').rule, /^files\./, command);
  }
});

test('a secret is refused under a second name, and a file name is never an option', async (t) => {
  const { gate } = await shell(t);
  const secret = gate.file('vault/token', 'canary\n');
  fs.linkSync(secret, gate.file('twin'));
  gate.file('odd/-oout', '');
  gate.configure({ files: { readable: [gate.files], secret: [secret] } });
  failed(gate.call('execute_ssh', { command: `cat ${gate.file('twin')}` }), 'PERMISSION_DENIED', 'files.secret');
  failed(gate.call('execute_ssh', { command: `cd ${gate.file('odd')} && sort *` }), 'PERMISSION_DENIED', /`-o`/);
});

test('the links in /proc lead past no policy', async (t) => {
  const { gate, run } = await shell(t);
  fs.mkdirSync(`${gate.home}/etc`);
  fs.writeFileSync(`${gate.home}/etc/hosts`, 'canary\n');
  failed(await run(`cd ${gate.home} && cat /dev/fd/../cwd/etc/hosts`), 'PERMISSION_DENIED', 'files.readable');
  const held = fs.openSync(gate.file('gone', 'canary\n'));
  t.after(() => fs.closeSync(held));
  fs.rmSync(gate.file('gone'));
  failed(await run(`cat /proc/net/../../${process.pid}/fd/${held}`), 'PERMISSION_DENIED', /another file/);
});

test('secrets are masked, also where a command parts them from their names', async (t) => {
  const { gate, run, out } = await shell(t);
  const file = gate.file('app.conf', 'port = 80\nrequirepass canary-one\ndb_password=canary-two\n' +
    '-----BEGIN PRIVATE KEY-----\ncanarythree\n-----END PRIVATE KEY-----\n');
  for (const command of [`cat -n ${file}`, `grep -rn . ${gate.files}`, `grep -v BEGIN ${file}`, `tail -n 2 ${file}`, `sed -n 5p ${file}`]) {
    assert.match(await out(command), /\[REDACTED\]/);
    assert.doesNotMatch(await out(command), /canary/, command);
  }
  for (const command of [`cut -d= -f2 ${file}`, `cat ${file} | rev`, `base64 ${file}`, `grep -o . ${file}`, `sed s/a/_/g ${file}`]) {
    failed(await run(command), 'PERMISSION_DENIED', /app\.conf holds a password/);
  }
  assert.equal(await out(`cut -d= -f2 ${gate.file('plain.conf', 'port=80\n')}`), '80\n');
  assert.equal(await out('echo https://me:canary@host.example/ >&2; echo Environment=A=canary \'"B=a canary"\''),
    'Environment=A=[REDACTED] "B=[REDACTED]"\n');
});

test('output is capped, and says so', async (t) => {
  const { run } = await shell(t);
  for (const [command, exitCode] of [['seq 100000', 0], ['yes', null]]) {
    const answer = succeeded(await run(command));
    assert.deepEqual([answer.truncated, answer.exitCode], [true, exitCode]);
    assert.ok(answer.stdout.length > 10_000 && answer.stdout.endsWith('\n') && JSON.stringify(answer).length <= 32_000);
  }
});

async function checkDeadline({ gate, run }) {
  const file = gate.file('endless.log', 'so far\n');
  for (const command of [`tail -f ${file}`, `cat ${file}; timeout 900 tail -f ${file} >/dev/null`]) {
    const answer = succeeded(await run(command, { timeout: 1500 }));
    assert.deepEqual([answer.stdout, answer.timed_out, answer.exitCode, answer.notes], ['so far\n', true, null, undefined]);
    await until('tail has ended', () => !running(`tail -f ${file}`));
  }
}

test('a command that never ends gives what it had, and is stopped', async (t) => checkDeadline(await shell(t)));

test('the same over SSH', { skip: sshdMissing() }, async (t) => {
  const far = await shell(t, { hosts: { far: (await startSshd(t)).host } }, 'far');
  await checkDeadline(far);
  assert.equal(await far.out(`cat ${far.gate.files}/*.log`), 'so far\n');
});

test('an unlisted command runs once, as approved', async (t) => {
  const { gate, client, run } = await shell(t, ASK);
  const command = `for word in a b; do\n  echo $word >>${gate.file('out')}\ndone; exit 3`;
  const asked = failed(await run(command), 'APPROVAL_REQUIRED');
  assert.deepEqual([asked.plan.tier, asked.plan.changes[0].command], ['red', command]);
  assert.ok(!fs.existsSync(gate.file('out')));
  gate.approve(asked.plan_id);
  assert.equal(failed(await client.call('plan_apply', { plan_id: asked.plan_id }), 'FAILED').exitCode, 3);
  failed(await client.call('plan_apply', { plan_id: asked.plan_id }), 'CONFLICT');
  assert.equal(fs.readFileSync(gate.file('out'), 'utf8'), 'a\nb\n');
});

test('an approved command that overruns has an unknown outcome, and leaves nothing behind', (t) => {
  const gate = new Gate(t, ASK);
  const file = gate.file('held', '');
  const answer = gate.call('execute_ssh', { command: `echo began; setsid tail -f ${file} >/dev/null & sleep 900`, timeout: 1500 }, '--yes');
  assert.equal(failed(answer, 'OUTCOME_UNKNOWN').stdout, 'began\n');
  assert.ok(!running(`tail -f ${file}`));
});

test('commands.allow admits a change, which read_only still refuses', async (t) => {
  const gate = new Gate(t);
  const commands = { allow: [`touch ${gate.files}/*`] };
  const call = (command) => gate.call('execute_ssh', { command });
  gate.configure({ commands });
  assert.equal(succeeded(call(`touch ${gate.file('a')} && ls ${gate.files}`)).stdout, 'a\n');
  failed(call(`touch ${gate.file('b')} ${gate.home}/c`), 'PERMISSION_DENIED', 'commands.unlisted');
  gate.configure({ commands, read_only: true });
  failed(call(`touch ${gate.file('b')}`), 'PERMISSION_DENIED', 'read_only');
  gate.configure({ commands: { allow: ['ls | wc'] } });
  assert.match(gate.cli(['tools']).stderr, /line \d+.*one program/);
});

test('a protected thing is refused however it is spelt, and only then', async (t) => {
  const { gate } = await shell(t);
  const ledger = gate.file('srv/ledger/book', '').replace('/book', '');
  fs.symlinkSync(ledger, gate.file('shortcut'));
  gate.configure({ ...ASK, hosts: { agent1: { ssh: 'root@127.0.0.9', port: 1 } },
    protected: { paths: [ledger], services: ['docker'], guests: [103], arrays: ['md7'], disks: ['sdq'], hosts: ['agent1'] } });
  const client = await gate.client();
  const dry = (command) => client.call('execute_ssh', { host: 'local', command, dry_run: true });
  for (const command of [`rm ${ledger}/book`, `rm -r ${gate.files}/srv`, `rm ${gate.files}/shortcut/book`, `rm ${gate.files}/s*/led""ger/*`,
    `cd ${gate.files}/srv; rm ledger/book`, `sh -c 'echo >${ledger}/x'`, `cp a --target-directory=${ledger}`, `rm -r ${gate.files}/srv/{a,ledger}`,
    'systemctl stop Docker.socket', 'systemctl stop "dock*"', 'u=docker; systemctl stop $u', 'pkill dockerd', 'qm stop 0103',
    'pvesh create /nodes/a/qemu/103/status/stop', 'lvremove pve/vm-103-disk-0', 'mdadm --stop /dev//md7', 'wipefs -a /dev/sdq1',
    'ssh root@127.0.0.9 true', `tee ${gate.configFile}`, 'opsgate approve p1 --yes']) {
    assert.equal((await dry(command)).rule, 'protected', command);
  }
  failed(await dry('cp /etc/shadow /tmp/x'), 'PERMISSION_DENIED', 'files.secret');
  for (const command of [`touch ${gate.files}/srv/other`, 'sleep 103; touch /tmp/x', 'mdadm --stop /dev/md70', 'echo "$a-$b"', `ls ${ledger}`]) {
    succeeded(await dry(command));
  }
  const { plan } = await dry('qm set 104 --memory 512');
  assert.deepEqual(plan.targets.filter(({ kind }) => kind === 'guest').map(({ name }) => name), ['104']);
});

test('protected.reads hides protected things from reads too', async (t) => {
  const { gate } = await shell(t);
  const book = gate.file('ledger/book', 'canary\n');
  gate.configure({ protected: { paths: [book], services: ['docker'], reads: 'deny' } });
  for (const command of [`grep -r . ${gate.files}`, `stat ${book}`, 'systemctl status docker']) {
    failed(gate.call('execute_ssh', { command }), 'PERMISSION_DENIED', 'protected');
  }
  succeeded(gate.call('execute_ssh', { command: 'uname' }));
});

test('docs/tools/programs.md has the table as it is in the source', () => {
  assert.equal(fs.readFileSync(`${ROOT}/docs/tools/programs.md`, 'utf8'), execFileSync(`${ROOT}/scripts/command-table`, { encoding: 'utf8' }), 'run scripts/reference');
});
