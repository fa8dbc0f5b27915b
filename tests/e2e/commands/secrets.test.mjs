// No pipeline parts a secret from what gives it away, and no search answers a guess at one.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';
import { until } from '../../support/wait.mjs';

const SECRET = 'k7Qx2mVz9Lp4Tc';
const MASK = '[REDACTED]';
const KEY = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
const MASKED_KEY = KEY.replace(/^[^-\n].*/gm, MASK);

const requests = (value, count = 3) => Array.from({ length: count }, (_, at) => `192.0.2.${at % 2} - - "GET /a?access_token=${value} HTTP/1.1" 200\n`).join('');
const settings = (value) => `port = 80\ndb_password = ${value}\nhost = db\n`;

async function shell(gate, host = 'local') {
  const client = await gate.client();
  return (command, more) => client.call('execute_ssh', { host, command, ...more });
}

/** Each command must give what a plain shell gives on files that never held the secrets. `lay` writes the files. */
async function expectAsIfMasked(run, lay, commands) {
  lay(MASK, MASKED_KEY);
  const expected = commands.map((command) => spawnSync('sh', ['-c', command], { encoding: 'utf8', env: { PATH: process.env.PATH, LC_ALL: 'C' } }));
  lay(SECRET, KEY);
  for (const [at, command] of commands.entries()) {
    const { stdout, exitCode } = succeeded(await run(command));
    assert.deepEqual({ command, stdout, exitCode }, { command, stdout: expected[at].stdout, exitCode: expected[at].status });
  }
}

async function checkLongLog(gate, run) {
  const log = gate.file('long.log');
  await expectAsIfMasked(run, (value, key) => gate.file('long.log', `${requests(value, 22_000)}${key}`.repeat(2)),
    [`cut -d= -f2 ${log} | sort | uniq -c`, `cat ${log} | rev | head -2`, `grep -c =k7 ${log}`, `tail -4 ${log}`]);
  await until('its readers have ended', () => spawnSync('pgrep', ['-f', log]).status !== 0);
}

describe('secrets in commands', { concurrency: 3 }, () => {
  test('a log is masked before it is taken apart', async (t) => {
    const gate = new Gate(t);
    const lay = (value, key) => {
      gate.file('access.log', requests(value));
      gate.file('access.log.1', requests(value).trimEnd());
      gate.file('access.log.2.gz', gzipSync(requests(value)));
      gate.file('app.log', `it has started.\n${key}`);
      gate.file('clean.log', 'a=1\n');
    };
    await expectAsIfMasked(await shell(gate), lay, [
      'cut -d= -f2 access.log', 'tail -4 app.log', 'tail -n +3 app.log | head -2', 'tail -n 2 app.log | rev', 'tac app.log', 'sed -n 3p app.log', 'tail -c 60 app.log',
      "awk '{print $1}' access.log.1 access.log | sort | uniq -c", 'rev access.log', 'fold -w 7 access.log', 'cat access.log | tr a-z A-Z', 'cut -c35- access.log',
      'grep -o "=.*" access.log clean.log access.log.1', 'head -c 45 access.log', 'od -c access.log', 'base64 app.log', 'sed "s/.*=//" access.log',
      'zcat access.log.2.gz | cut -d= -f2', 'gzip -dc access.log.2.gz | rev', 'zgrep -oh "=.*" access.log access.log.2.gz', 'grep -v - app.log clean.log | cut -c9-',
      'cut -d= -f2 none.log access.log | uniq', "awk '{print $5}' access.log none.log",
      'timeout 9 cut -d= -f2 access.log 2>&1 </dev/null', 'grep -q nothing access.log && echo found || rev access.log; false',
    ].map((command) => `cd ${gate.files} && ${command}`));
  });

  test('a search sees the masked text, so a right guess and a wrong one look alike', async (t) => {
    const gate = new Gate(t);
    const lay = (value) => {
      for (const name of ['app.conf', 'site/deep/db.conf']) gate.file(name, settings(value));
      gate.file('site/plain.conf', 'port = 81\n');
      gate.file('access.log', requests(value));
    };
    lay(SECRET);
    fs.symlinkSync(gate.file('app.conf'), gate.file('site/link.conf'));
    const run = await shell(gate);
    await expectAsIfMasked(run, lay, [
      'grep -c "= k7" app.conf', 'grep -q k7Q app.conf', 'grep -l k7 app.conf site/plain.conf', 'grep -L k7 app.conf', 'grep -v k7 app.conf', 'grep -n port app.conf none',
      'grep -rc k7 site | sort', 'grep -Rl port site/ | sort', `grep -rnh = ${gate.files}/site --include="d*"`, 'grep -r host app.conf', 'cat app.conf | grep -c k7',
      'sed -n "/k7/=" app.conf', 'nl -bpk7 app.conf', 'grep -c token=k7 access.log', 'cat app.conf | wc -l', 'cat -n app.conf', 'tail -n 2 app.conf site/plain.conf',
    ].map((command) => `cd ${gate.files} && ${command}`).concat(`cd ${gate.files}/site && grep -r port | sort`));
    assert.match(succeeded(await run(`grep -c k7 ${gate.file('app.conf')}`)).notes[0], /masked before/);
    assert.equal(succeeded(await run(`cat ${gate.file('app.conf')} >/dev/null; echo ${SECRET}`)).stdout, `${SECRET}\n`);
    assert.doesNotMatch(succeeded(await run(`diff ${gate.file('app.conf')} ${gate.file('site/plain.conf')}`)).stdout, /k7/);

    const client = await gate.client();
    const found = async (text) => succeeded(await client.call('log_read', { path: gate.file('app.conf'), text })).lines.length;
    assert.deepEqual([await found('= k7'), await found('= zz'), await found('password')], [0, 0, 1]);
  });

  test('what cannot be given masked text is refused', async (t) => {
    const gate = new Gate(t);
    gate.file('app.conf', settings(SECRET));
    gate.file('access.log', requests(SECRET));
    gate.file('old.log.gz', gzipSync(requests(SECRET)));
    gate.file('plain.conf', 'port = 81\n');
    const run = await shell(gate);
    for (const command of ["awk '/= k7/ {n++} END {print n}' app.conf", 'echo "db_password = k7" | diff - app.conf', 'echo k | sort - app.conf', 'diff -I k7 app.conf plain.conf',
      'diff /proc/self/cmdline app.conf', 'cmp -i 24 -n 1 app.conf plain.conf', 'find . -name app.conf -exec grep -c k7 {} +', 'sha256sum app.conf', 'base64 old.log.gz',
      'paste access.log plain.conf', "awk '{print x, $5}' x=1 access.log", 'echo | cut -d= -f2 - access.log', 'awk "{print FILENAME, substr(\\$5, 17)}" access.log']) {
      failed(await run(`cd ${gate.files} && ${command}`), 'PERMISSION_DENIED', 'files.secret');
    }
    for (const command of ['sha256sum plain.conf', 'paste plain.conf plain.conf', 'wc -l app.conf']) succeeded(await run(`cd ${gate.files} && ${command}`));
  });

  test("a process's arguments are masked before they are taken apart", async (t) => {
    const child = spawn('sh', ['-c', 'read line', 'worker', `pg://a:${SECRET}@db`, `--password=${SECRET}`, '--token', SECRET]);
    t.after(() => child.stdin.end());
    await once(child, 'spawn');
    const run = await shell(new Gate(t));
    for (const [command, shown] of [['ps auxww | grep "[w]orker pg" | cut -d= -f2-', MASK], [`ps -o args= -p ${child.pid} | rev`, ']DETCADER['],
      ['pgrep -af "[w]orker pg" | tr " =" "\\n\\n"', MASK], [`tr -d x </dev/null; cat /proc/${child.pid}/cmdline | tr "\\0" "\\n" | tail -1`, MASK],
      [`ps -o args= --cols 38 -p ${child.pid}`, MASK], [`strings /proc/${child.pid}/cmdline`, MASK], [`grep -c k7Q /proc/${child.pid}/cmdline`, '0\n'], [`true | ps -o args= -p ${child.pid} | grep -c k7Q`, '0\n']]) {
      const { stdout } = succeeded(await run(command));
      assert.ok(stdout.includes(shown) && !/k7Qx|xQ7k/.test(stdout), `${command}: ${stdout}`);
    }
  });

  test('so are the journal, containers and units', { skip: sandboxMissing() }, async (t) => {
    const { gate, standIn, write } = sandbox(t);
    standIn('journalctl', `tail -4 ${write('key', KEY.replace(/^(?=.)/gm, 'Jan 01 00:00:00 web app[7]: '))}`);
    standIn('docker', `echo "connecting with password=${SECRET}" >&2`);
    standIn('systemctl', `echo "Environment=PORT=80 SALT=${SECRET}"`);
    const run = await shell(gate);
    const out = async (command) => succeeded(await run(command)).stdout;
    assert.equal(await out('journalctl -n 4 | cut -d" " -f6 | head -3'), `${MASK}\n`.repeat(3));
    assert.equal((await out('journalctl -n 4')).split(MASK).length, 4);
    assert.equal(await out('docker logs web 2>&1 | cut -d= -f2'), `${MASK}\n`);
    assert.equal(await out('systemctl show app | cut -d= -f4; systemctl cat app | grep -c SALT=k7'), `${MASK}\n0\n`);
  });

  test('a log that is followed is masked too, up to the deadline', async (t) => {
    const gate = new Gate(t);
    const answer = succeeded(await (await shell(gate))(`tail -f ${gate.file('a.log', requests(SECRET, 1))} | cut -d= -f2; echo never`, { timeout: 1500 }));
    assert.deepEqual([answer.stdout, answer.timed_out, answer.exitCode], [`${MASK} HTTP/1.1" 200\n`, true, null]);
  });

  test("the admin's own programs get masked text as well", async (t) => {
    const gate = new Gate(t, { commands: { allow: ['tee'] } });
    succeeded(await (await shell(gate))(`tail -1 ${gate.file('a.log', requests(SECRET))} | cut -d= -f2 | tee ${gate.file('kept')}`));
    assert.equal(fs.readFileSync(gate.file('kept'), 'utf8'), `${MASK} HTTP/1.1" 200\n`);
  });

  test('a log too long to hold is masked as a stream', async (t) => {
    const gate = new Gate(t);
    const run = await shell(gate);
    await checkLongLog(gate, run);
    const endless = succeeded(await run(`tail -n +1 -f ${gate.file('long.log')} | cut -d= -f2 | uniq -c | head -9`, { timeout: 4000 }));
    assert.ok(endless.timed_out && !endless.stdout.includes('k7Q'), JSON.stringify(endless));
    await until('tail has ended', () => spawnSync('pgrep', ['-f', gate.file('long.log')]).status !== 0);
  });

  test('the same over SSH', { skip: sshdMissing() }, async (t) => {
    const gate = new Gate(t, { hosts: { far: (await startSshd(t)).host } });
    await checkLongLog(gate, await shell(gate, 'far'));
  });
});
