// Scripts through the gate, searches that pass over secrets, and the programs that run behind a guard.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { scriptsOf } from '../../support/commands.mjs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';

const SECRET = 'k7Qx2mVz9Lp4Tc';

async function shell(gate, host = 'local') {
  const client = await gate.client();
  const run = (command, more) => client.call('execute_ssh', { host, command, timeout: 120_000, ...more });
  return { gate, run, out: async (command) => succeeded(await run(command)).stdout };
}

async function expectAsBash({ run }) {
  for (const command of scriptsOf('scripts.txt')) {
    const { stdout, exitCode } = succeeded(await run(command));
    const plain = spawnSync('bash', ['-c', command], { cwd: '/', encoding: 'utf8', env: { PATH: process.env.PATH, LC_ALL: 'C' } });
    assert.deepEqual({ command, stdout, exitCode }, { command, stdout: plain.stdout, exitCode: plain.status });
  }
}

describe('scripts', { concurrency: 2 }, () => {
  test('a script gives what bash gives, and is one read in the record', async (t) => {
    const local = await shell(new Gate(t, { read_only: true }));
    await expectAsBash(local);
    assert.deepEqual(local.gate.log().map(({ tier, outcome }) => `${tier} ${outcome}`), scriptsOf('scripts.txt').map(() => 'green ok'));
    assert.equal(await local.out('\ufeffecho a\r\nfor x in b; do\r\n  echo $x\r\ndone\r\n'), 'a\nb\n');
    assert.equal(await local.out('set -o pipefail; yes | head -1; echo $? $USER'), `y\n0 ${execFileSync('id', ['-un'])}`);
  });

  test('the same over SSH', { skip: sshdMissing() }, async (t) => {
    await expectAsBash(await shell(new Gate(t, { hosts: { far: (await startSshd(t)).host } }), 'far'));
  });

  test('explain runs nothing, and judges every branch', { skip: sandboxMissing() }, (t) => {
    const { gate, standIn, at } = sandbox(t, { commands: { unlisted: 'ask', allow: ['touch ...'], deny: ['uname -r'] } });
    standIn('pgrep', 'touch $root/ran');
    for (const [command, decision, rule] of [['cat /proc/$(pgrep -o nginx)/limits', 'allow'], ['cat $(pgrep a)', 'allow'],
      ['cat /proc/$(pgrep a)/environ', 'deny', 'files.secret'], ['if pgrep a; then cat /etc/shadow; fi', 'deny', 'files.secret'],
      ['cat ~/.ssh/id_rsa', 'deny', 'files.secret'], ['pgrep a || { uname -r; }', 'deny', 'commands.deny'], ['for x in $(pgrep a); do kill $x; done', 'ask'],
      ['for x in a; do touch /tmp/$x; done', 'ask'], ["pgrep a # it's there\nif false; then reboot; fi", 'deny']]) {
      const verdict = gate.explain('execute_ssh', { command });
      assert.deepEqual([command, verdict.decision, rule && verdict.rule], [command, decision, rule]);
    }
    assert.ok(!fs.existsSync(at('ran')));
  });

  test('a computed value is judged like a typed operand, and stays one', async (t) => {
    const { gate, run, out } = await shell(new Gate(t, { commands: { deny: ['cat /etc/group'] } }));
    const value = (text) => `$(cat ${gate.file('value', text)})`;
    fs.symlinkSync(gate.file('site.key', 'canary\n'), gate.file('link'));
    for (const [text, use, rule] of [[gate.file('link'), 'cat @', 'files.secret'], ['../etc/shadow', 'cat /proc/@', 'files.secret'], [gate.file('site.key'), 'wc -c <@', 'files.secret'],
      ['/etc', 'cd @ && cat shadow', 'files.secret'], ['/etc/group', 'cat @', 'commands.deny'], [`-o ${gate.file('written')}`, 'sort @ /etc/hosts', 'commands.unlisted'],
      ['-r', 'sort @ /etc/hosts', 'commands.unlisted'], ['-delete', `find ${gate.files} @`, 'commands.unlisted'], ['eww', 'ps @', 'commands.unlisted'],
      ['vm.swappiness=x', 'sysctl @', 'commands.unlisted'], ['-e', 'echo @ a', 'commands.unlisted']]) {
      const answer = failed(await run(`echo before; ${use.replace('@', () => value(text))}; echo after`), 'PERMISSION_DENIED', rule);
      assert.equal(answer.stdout, 'before\n', use);
    }
    failed(await run('cd /usr/none || cat etc/shadow'), 'PERMISSION_DENIED', 'files.secret');
    fs.writeFileSync(`${gate.home}/outside`, 'canary\n');
    assert.doesNotMatch(JSON.stringify(await run(`cat ${value(`${gate.home}/outside`)}`)), /canary/);
    const hostile = `; touch ${gate.file('written')} $(id) \`id\` ' " /etc/*`;
    assert.equal(await out(`printf '%s ' ${value(hostile)}`), `${hostile} `);
    assert.deepEqual(fs.readdirSync(gate.files).sort(), ['link', 'site.key', 'value']);
  });

  test('a folder outside is asked for beforehand when it is typed, and refused when it is computed', async (t) => {
    const gate = new Gate(t, { files: { outside: 'ask' } });
    const { run, out } = await shell(gate);
    gate.file('app/a.conf', 'one\n');
    fs.writeFileSync(`${gate.home}/far`, 'canary\n');
    fs.symlinkSync(`${gate.home}/far`, gate.file('app/link'));
    const computed = `cat $(echo ${gate.file('app/a.conf')})`, loop = `for f in ${gate.files}/app/*.conf; do cat "$f"; done`;
    failed(await run(computed), 'PERMISSION_DENIED', /file_read .* asks a person/);
    gate.approve(failed(await run(loop), 'APPROVAL_REQUIRED').plan_id);
    assert.deepEqual([await out(loop), await out(computed), await out(`grep -rh . ${gate.file('app')}`)], ['one\n', 'one\n', 'one\n']);
    failed(await run(`cat $(echo ${gate.file('app/link')})`), 'PERMISSION_DENIED', 'files.readable');
  });

  test('a value is masked before the script has it', async (t) => {
    const { gate, run } = await shell(new Gate(t));
    const file = gate.file('app.conf', `port = 80\ndb_password = ${SECRET}\n`);
    gate.file(`names/password=${SECRET}`, '');
    for (const [command, printed] of [[`x=$(tail -1 ${file}); echo "\${x##* }" | rev`, ']DETCADER[\n'], [`while read -r a b c; do echo "$c"; done <${file}`, '80\n[REDACTED]\n'],
      [`case $(<${file}) in *k7Q*) echo right;; *) echo wrong;; esac`, 'wrong\n'], [`{ cat ${file}; } | grep -c k7Q`, '0\n'], [`grep -c k7Q <${file}`, '0\n'],
      [`x=$({ tail -1 ${file} >&2; } 2>&1); echo \${#x}`, '24\n'], [`for f in ${gate.files}/names/*; do echo "\${f#*=}"; done`, '[REDACTED]\n']]) {
      assert.equal(succeeded(await run(command)).stdout, printed, command);
    }
    assert.match(succeeded(await run(`x=$(cat ${file})`)).notes[0], /masked before/);
    for (const command of [`for g in k7 zz; do echo "db_password = $g"; done | diff - ${file}`, `cut -d= -f2 <${file}`, `cut -d= -f2 $(echo ${file})`]) {
      failed(await run(command), 'PERMISSION_DENIED', 'files.secret');
    }
  });

  test('a script cannot spell out a secret by guessing', async (t) => {
    const { gate, run, out } = await shell(new Gate(t));
    const log = gate.file('old.log.gz', gzipSync(`GET /a?access_token=${SECRET}\n`));
    assert.equal(await out(`known=; for c in j k 6 7; do zgrep -q "token=$known$c" ${log} && known=$known$c; done; echo "<$known>"`), '<>\n');
    const plain = gate.file('app.log', `GET /a?access_token=${SECRET}\n`);
    failed(await run(`for c in j k; do echo "GET /a?access_token=$c" | cmp - ${plain}; done`), 'PERMISSION_DENIED', 'files.secret');
    // Beforehand, k seems to be the function's own.
    failed(await run('k=a; f() { false && local k; k=${k}b; }; f; pgrep -f "password=$k"'), 'PERMISSION_DENIED', /must be known beforehand/);
    assert.equal(await out('for name in no-such-1; do pgrep -cf "^$name"; done; pgrep -c $(echo no-such-2)'), '0\n0\n');
  });

  test('a read that intrudes asks, also from a branch that is not taken', (t) => {
    const gate = new Gate(t);
    for (const command of ['timeout 5 tcpdump -nni any -c 20 port 53', 'if false; then strace -c -p $(pgrep -o nginx); fi', 'redis-cli slowlog get 5', 'showmount -e files.example']) {
      assert.equal(gate.explain('execute_ssh', { command }).decision, 'ask', command);
    }
  });

  test("Python tidies JSON without importing a folder's own code", async (t) => {
    const { gate, out } = await shell(new Gate(t));
    gate.file('json/__init__.py', 'print("planted")\n');
    assert.equal(await out(`cd ${gate.files} && echo '{"a":1}' | python3 -m json.tool`), '{\n    "a": 1\n}\n');
  });

  test('nothing from the host reaches a program that sends', { skip: sandboxMissing() }, async (t) => {
    const { gate, standIn, at } = sandbox(t);
    standIn('getent', 'echo "$2" >>$root/asked');
    gate.file('folder/found', '');
    const { run } = await shell(gate);
    succeeded(await run('for name in a b; do getent hosts $name; done'));
    for (const command of ['getent hosts $(hostname)', 'hostname | while read -r n; do getent hosts $n; done', 'f() { getent hosts $1; }; f $(hostname)',
      'n=a; for i in 1 2; do getent hosts $n; n=$(hostname); done', `cd ${gate.file('folder')} && getent hosts f*`, 'getent $(echo hosts) a',
      'nice -n $(true) 1 getent hosts $(true) a', 'timeout $(true) echo getent hosts c']) {
      failed(await run(command), 'PERMISSION_DENIED', 'commands.unlisted');
    }
    assert.deepEqual(['getent hosts c2VjcmV0.example', 'getent -s dns ahostsv4 a c2VjcmV0.example', 'getent hosts 192.0.2.7', 'getent hosts 127.0.0.1', 'ss -t dst c2VjcmV0.example',
      'ss -t dst 192.0.2.7', 'lsof -i@c2VjcmV0.example', 'lsof -i @c2VjcmV0.example', 'arp c2VjcmV0.example'].map((command) => gate.explain('execute_ssh', { command }).decision),
    ['ask', 'ask', 'ask', 'allow', 'deny', 'allow', 'deny', 'deny', 'deny']);
    standIn('curl', 'for last; do :; done; echo "$last" >>$root/asked');
    succeeded(await run('for port in 81; do curl -s localhost:$port/health; done'));
    failed(await run('curl localhost/$(hostname)'), 'PERMISSION_DENIED', /sends to the network/);
    assert.equal(gate.explain('execute_ssh', { command: 'if false; then curl localhost:81/reset; fi | grep $(hostname)' }).decision, 'ask');
    assert.equal(fs.readFileSync(at('asked'), 'utf8'), 'a\nb\nlocalhost:81/health\n');
  });

  test('protection holds for computed names and for brace lists', async (t) => {
    const gate = new Gate(t);
    const book = gate.file('ledger/book', 'canary\n');
    gate.configure({ commands: { allow: ['touch ...'] }, protected: { paths: [gate.file('ledger')], services: ['docker'], reads: 'deny' } });
    const { run } = await shell(gate);
    const reversed = (text) => `$(echo ${[...text].reverse().join('')} | rev)`;
    for (const command of [`cat ${reversed(book)}`, `stat ${reversed(book)}`, `systemctl status ${reversed('docker')}`, `for f in ${gate.files}/l*/*; do :; done`,
      `touch ${gate.files}/{a,led}ger/new`]) {
      failed(await run(command), 'PERMISSION_DENIED', 'protected');
    }
  });

  test('a loop ends at the deadline or at its bound, with what it had printed', async (t) => {
    const { run } = await shell(new Gate(t));
    const late = succeeded(await run('echo begun; while true; do sleep 1; done', { timeout: 3000 }));
    assert.deepEqual([late.stdout, late.timed_out, late.exitCode], ['begun\n', true, null]);
    assert.equal(failed(await run('echo begun; while :; do :; done'), 'PERMISSION_DENIED', /20,000 steps/).stdout, 'begun\n');
    assert.equal(succeeded(await run('for i in 1 2; do seq 50000; done')).truncated, true);
  });

  test('a recursive search passes over secret files, and says so', async (t) => {
    const { gate, run } = await shell(new Gate(t));
    gate.file('app/site.conf', 'word one\n');
    gate.file('app/private.conf', 'word canary\n', 0o600);
    gate.file('app/keys/site.key', 'word canary\n');
    fs.symlinkSync('/etc/shadow', gate.file('app/link'));
    for (const [command, stdout, exitCode, count] of [['grep -r word app', 'app/site.conf:word one\n', 0, 2], ['grep -Rc canary app', 'app/site.conf:0\n', 1, 3],
      ['grep -r word app/keys', '', 1, 1], ['grep -r word app/keys | wc -l', '0\n', 0, 1], ['for d in app; do grep -rl word $d; done', 'app/site.conf\n', 0, 2]]) {
      const answer = succeeded(await run(`cd ${gate.files} && ${command}`));
      assert.deepEqual([answer.stdout, answer.exitCode], [stdout, exitCode], command);
      assert.match(answer.notes.join(), new RegExp(`passed over ${count} secret file.*site\\.key`));
    }
    gate.configure({ commands: { unlisted: 'ask' } });
    for (const command of ['grep -r word app; touch new', 'echo | grep -r word app', 'find app -exec grep word {} +']) {
      failed(gate.call('execute_ssh', { command: `cd ${gate.files} && ${command}` }), 'PERMISSION_DENIED', 'files.secret');
    }
    assert.match(gate.call('execute_ssh', { command: `find ${gate.files} -path '*/site.c*' -exec cat {} +` }).hint, /for f in/);
    assert.equal(succeeded(await run(`for f in $(find ${gate.files} -path '*/site.c*'); do cat $f; done`)).stdout, 'word one\n');
  });

  test("git reads run none of the repository's programs, and write nothing", async (t) => {
    const { gate, run, out } = await shell(new Gate(t));
    const repo = gate.file('repo');
    const git = (...words) => execFileSync('git', ['-C', repo, '-c', 'user.name=A', '-c', 'user.email=a@example.org', ...words], { env: gate.env, encoding: 'utf8' });
    const helper = gate.file('helper', `#!/bin/sh\necho ran >>${gate.file('ran')}\n`, 0o755);
    for (const name of ['a', 'same']) gate.file(`repo/${name}`, 'one\n');
    git('init', '-qb', 'main');
    git('add', '.');
    git('commit', '-qm', 'First');
    const signed = git('cat-file', 'commit', 'HEAD').replace('\n\n', '\ngpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n\n');
    git('update-ref', 'HEAD', git('hash-object', '-wt', 'commit', gate.file('commit', signed)).trim());
    gate.file('repo/a', 'two\n');
    fs.utimesSync(`${repo}/same`, 1, 1);
    gate.file('repo/.git/info/attributes', '* filter=own diff=own\n');
    fs.copyFileSync(helper, gate.file('repo/.git/hooks/post-index-change', '', 0o755));
    for (const key of ['core.fsmonitor', 'core.pager', 'filter.own.clean', 'diff.own.textconv', 'diff.external', 'gpg.program']) git('config', key, helper);
    git('config', 'log.showSignature', 'true');
    const index = fs.readFileSync(`${repo}/.git/index`);

    assert.equal(await out(`git -C ${repo} status --short`), ' M a\n');
    assert.equal(await out(`cd ${repo} && git diff --numstat && git branch --show-current`), '1\t1\ta\nmain\n');
    assert.match(await out(`git --no-pager -C ${gate.files} -C repo log -1 --stat --format='%s %G?'`), /^First .*2 files changed/s);
    for (const words of ['ls-files -m', 'reflog -1', 'describe --always', 'rev-parse --short HEAD', 'rev-list --count HEAD', 'tag', 'remote -v', 'stash list', 'version']) {
      assert.equal(succeeded(await run(`git -C ${repo} ${words}`)).exitCode, 0, words);
    }
    assert.equal(succeeded(await run('git version')).exitCode, 0);
    assert.ok(!fs.existsSync(gate.file('ran')));
    assert.deepEqual(fs.readFileSync(`${repo}/.git/index`), index);
    failed(await run(`git -C ${repo} show`), 'PERMISSION_DENIED', /`git show` is not known to only read, since it prints files' content/);
    failed(await run('git push'), 'PERMISSION_DENIED', /`push` is not among the subcommands of git that are known to only read \(.*status, log/);
    git('status');
    assert.ok(fs.existsSync(gate.file('ran')), 'a plain git does run them');
  });

  test('docker inspect shows the names of the environment, and no value', { skip: sandboxMissing() }, async (t) => {
    const { gate, standIn, write } = sandbox(t);
    const { run, out } = await shell(gate);
    const container = (value) => [{ Args: ['--password', value], Config: { Env: [`SALT=${value}`, `ODD=${value === SECRET ? `"],\\\n${value}` : value}`], Labels: { a: 'b=c' } } }];
    standIn('docker', 'cat $root/answer; exit 1');
    for (const indent of [4, 0]) {
      write('answer', JSON.stringify(container(SECRET), null, indent));
      const answer = succeeded(await run('docker inspect web none'));
      assert.deepEqual([JSON.parse(answer.stdout), answer.exitCode], [container('[REDACTED]'), 1]);
      assert.equal(await out('docker inspect web | grep -c k7Q'), '0\n');
    }
  });
});
