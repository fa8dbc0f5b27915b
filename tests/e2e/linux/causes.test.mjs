// The causes that health finds, on real files, processes and ports. Stand-ins answer for systemd; tests/lab has the real one.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { test } from 'node:test';
import { shown } from '../../fakes/systemd.mjs';
import { Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

const options = { skip: sandboxMissing() };

/** A sandbox with an /etc of its own. Each unit is its properties, and its `log` of [source, message]. */
function machine(t, units = {}, { config = {}, setUp = ':' } = {}) {
  const box = sandbox(t, { files: {}, ...config }, `mount --bind etc /etc; ${setUp}`);
  fs.chmodSync(box.at('.'), 0o755);
  fs.mkdirSync(box.at('etc'));
  execFileSync('sh', ['-c', 'cd /etc; for name in passwd group nsswitch.conf ld.so.cache alternatives/awk; do [ ! -e $name ] || cp -a --parents $name "$0"; done', box.at('etc')]);
  const rows = Object.entries(units).map(([name, { log = [], ...own }]) => {
    const unit = { Id: name, LoadState: 'loaded', ActiveState: 'failed', SubState: 'failed', Description: `The ${name}`, ...own };
    const entries = log.map((line) => [line].flat()).map(([message, source = 'app'], at) =>
      `${JSON.stringify({ __CURSOR: `${name}${at}`, __REALTIME_TIMESTAMP: '1', SYSLOG_IDENTIFIER: source, _SYSTEMD_UNIT: name, MESSAGE: message })}\n`);
    box.write(`units/${name}`, Object.entries(unit).map((pair) => `${pair.join('=')}\n`).join(''));
    box.write(`logs/${name}`, entries.reverse().join(''));
    return `${name} ${unit.LoadState} ${unit.ActiveState} ${unit.SubState} ${unit.Description}\n`;
  });
  box.write('listed', `${rows.join('')}multi-user.target loaded active active Multi-User\n`);
  box.standIn('systemctl', '[ "$1" = show ] || exec cat $root/listed; shift 3; for unit; do cat $root/units/$unit; echo; done');
  box.standIn('journalctl', 'for word; do case $word in --unit=*) exec cat $root/logs/${word#*=};; --since=-5min) cat $root/logs/*;; esac; done; :');
  box.findings = async (profile) => Object.fromEntries(succeeded(await box.gate.run('health_run_check', { profile })).checks
    .filter(({ status }) => status !== 'OK').map((one) => [one.check_id, one]));
  return box;
}

function expect(found, wanted) {
  for (const [id, pattern] of Object.entries(wanted)) assert.match(`${found[id]?.evidence} | ${found[id]?.fix_hint}`, pattern, id);
}

const callOf = ({ fix_hint: hint }) => [hint.split(' ')[0], JSON.parse(hint.slice(hint.indexOf(' ')))];
const runs = (program, more) => ({ ExecStart: shown(program), ExecMainStatus: 203, ...more });

test('a failed unit comes with its cause, and with a next step that the gate takes', options, async (t) => {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close());
  const { port } = server.address(), earlier = [['Started it.', 'systemd'], 'x: Permission denied', ['it.service: Failed with result.', 'systemd'], ['Started it.', 'systemd']];
  const { gate, at, write, findings } = machine(t, {
    'plain.service': runs('/var/opt/plain'),
    'gone.service': runs('/var/opt/gone'),
    'dos.service': runs('/var/opt/dos'),
    'ledger.service': { User: 'nobody', log: ['Traceback:', "PermissionError: [Errno 13] Permission denied: '/var/lib/ledger/book'", 'exiting'] },
    'sly.service': { User: 'nobody', log: ['/var/lib/x: Permission denied'] },
    'site.service': { log: [`[emerg] bind() to 0.0.0.0:${port} failed (98: Address already in use)`, '[emerg] still could not bind()'] },
    'api.service': { log: ['12:22:53 OSError: [Errno 98] Address already in use'] },
    'crowd.service': { LimitNOFILESoft: 16, log: ['accept: Too many open files'] },
    'stale.service': { log: ['already running, see /var/opt/stale.pid'] },
    'link.service': { log: ['open "/var/opt/current/app.conf": No such file or directory'] },
    'typo.service': { log: [...earlier, 'warning: invalid old option', 'syntax error near password=Tr0ub4dor-3 in line 3', 'start failed'] },
  });
  write('var/opt/plain', '#!/bin/sh\n', 0o640);
  write('var/opt/dos', '#!/bin/sh\r\n', 0o755);
  write('var/opt/stale.pid', '4194305\n');
  write('etc/api/settings', `listen_port = ${port}\n`);
  fs.mkdirSync(at('var/lib/ledger'), { recursive: true });
  fs.symlinkSync('releases/7', at('var/opt/current'));
  const found = await findings('quick');
  expect(found, {
    'failed_unit_plain.service': /^\/var\/opt\/plain has no execute bit \(mode 640\)\. \| file_manage .*"mode":"0750"/,
    'failed_unit_gone.service': /^The program \/var\/opt\/gone does not exist/,
    'failed_unit_dos.service': /CRLF.* \| file_write .*"line_ends":"lf"/,
    'failed_unit_ledger.service': /nobody cannot write to \/var\/lib\/ledger \(root:root 755\)\. Log: PermissionError.* \| file_manage .*"chown"/,
    'failed_unit_sly.service': /cannot write to \/var\/lib .* \| file_list/,
    'failed_unit_site.service': new RegExp(`^Port ${port} is held by .* \\(pid ${process.pid}\\b.*Address already in use`),
    'failed_unit_api.service': new RegExp(`^Port ${port}, which its settings name, is held by .* \\| network_sockets`),
    'failed_unit_crowd.service': /LimitNOFILE is 16/,
    'failed_unit_stale.service': /stale\.pid is stale.* \| file_manage .*"remove"/,
    'failed_unit_link.service': /current is a link to releases\/7, which does not exist/,
    'failed_unit_typo.service': /^Log: syntax error near password=\[REDACTED\] in line 3 \| log_read/,
  });
  const client = await gate.client();
  for (const name of ['plain', 'gone', 'dos', 'ledger', 'api', 'crowd', 'stale', 'typo']) {
    const answer = await client.call(...callOf(found[`failed_unit_${name}.service`]));
    assert.ok(answer.success || answer.code === 'APPROVAL_REQUIRED', JSON.stringify(answer));
  }
  const status = succeeded(await client.call('service_status', { service: 'crowd' }));
  assert.deepEqual([status.user, status.limits, status.cause], ['root', { open_files: 16 }, 'Its limit LimitNOFILE is 16.']);
  gate.configure({ role: 'viewer' });
  assert.match((await findings('quick'))['failed_unit_plain.service'].fix_hint, /^file_list /);
});

test('what should run and does not is found, and what is off by nature is not', options, async (t) => {
  const down = { ActiveState: 'inactive', SubState: 'dead' }, refused = Array(3).fill('connect to db:5432: Connection refused');
  const units = {
    'queue.service': { ...down, LoadState: 'masked', WantedBy: 'multi-user.target' },
    'unwanted.service': { ...down, LoadState: 'masked' },
    'web.service': { ...down, Requires: 'queue.service' },
    'mailer.service': { ...down, InactiveEnterTimestamp: 'Mon 2026-01-05 10:00:00 UTC' },
    'setup.service': { ...down, Type: 'oneshot' },
    'vmware.service': { ...down, ConditionResult: 'no', ConditionTimestamp: 'Mon' },
    'backup.timer': { ...down, Unit: 'backup.service' },
    'past.timer': { ActiveState: 'active', SubState: 'elapsed', TimersCalendar: '{ OnCalendar=2020-01-01 }' },
    'boot.timer': { ActiveState: 'active', SubState: 'elapsed', TimersMonotonic: '{ OnBootUSec=1min }' },
    'worker.service': { ActiveState: 'active', SubState: 'running', log: refused },
    'mended.service': { ActiveState: 'active', SubState: 'running', log: [...refused, ['Stopped it.', 'systemd'], ['Started it.', 'systemd']] },
  };
  const { at, write, findings } = machine(t, units);
  for (const name of ['queue.service', 'unwanted.service', 'backup.timer', 'past.timer', 'boot.timer']) write(`etc/systemd/system/${name}`);
  fs.mkdirSync(at('etc/systemd/system/multi-user.target.wants'));
  for (const name of ['queue', 'web', 'mailer', 'setup', 'vmware']) fs.symlinkSync('/nowhere', at(`etc/systemd/system/multi-user.target.wants/${name}.service`));
  const found = await findings(), wanted = {
    'masked_unit_queue.service': /wanted by multi-user\.target.*"unmask"/,
    'stopped_unit_mailer.service': /stopped on Mon.*"start"/,
    'stopped_unit_web.service': /requires queue\.service, which is masked/,
    'timer_backup.timer': /neither enabled nor started.*"enable"/,
    'timer_past.timer': /No date is left/,
    'unit_errors_worker.service': /Log: connect to db:5432: Connection refused/,
  };
  expect(found, wanted);
  assert.deepEqual(Object.keys(found).filter((id) => /unit|timer/.test(id)).sort(), Object.keys(wanted));
});

test('cron lines that cannot run and certificates that end are found', options, async (t) => {
  const { at, write, findings } = machine(t);
  write('var/opt/report', '#!/bin/sh\n');
  write('etc/debian_version');
  write('etc/cron.d/jobs', ['MAILTO=root', '# 1 * * * * root /var/opt/commented', '*/5\t* * * *\troot\tcd /tmp && A=1 /var/opt/gone --token=hush', '@daily root /var/opt/report >/dev/null',
    '1 1 * * * root test -x /var/opt/optional && /var/opt/optional', '1 1 * * * /var/opt/report now', '1 1 * * * root sh /var/opt/lost.sh', '1 1 * * * root date; $(touch /var/ran)', ''].join('\n'));
  write('etc/cron.d/backup.cron', '@daily root true\n');
  write('var/spool/cron/crontabs/nobody', '0 3 * * * no-such-program\n');
  for (const [name, days] of [['ending', 3], ['fresh', 90], ['unused', 1]]) {
    execFileSync('openssl', `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days ${days} -subj /CN=${name} -keyout /dev/null -out ${at(`var/opt/${name}.crt`)}`.split(' '), { stdio: 'pipe' });
  }
  write('etc/nginx/sites-enabled/shop', 'ssl_certificate /var/opt/ending.crt;\nssl_certificate /var/opt/fresh.crt;\n  # ssl_certificate /var/opt/unused.crt;\n');
  const found = await findings(), wanted = {
    'certificate:/var/opt/ending.crt': /^CN ?= ?ending is valid until/,
    'cron:/etc/cron.d/backup.cron': /has a dot in its name/,
    'cron:/etc/cron.d/jobs:3': /^\/var\/opt\/gone does not exist\. \| file_read/,
    'cron:/etc/cron.d/jobs:4': /report has no execute bit\. \| file_manage/,
    'cron:/etc/cron.d/jobs:6': /report is no user/,
    'cron:/etc/cron.d/jobs:7': /lost\.sh does not exist/,
    'cron:/var/spool/cron/crontabs/nobody:1': /^no-such-program does not exist/,
  };
  expect(found, wanted);
  assert.deepEqual(Object.keys(found).filter((id) => /cron|cert/.test(id)).sort(), Object.keys(wanted));
  assert.ok(!fs.existsSync(at('var/ran')) && !JSON.stringify(found).includes('hush'));
});

test("a web server's recent errors are found, unless they are its visitors' own", options, async (t) => {
  const { gate, write, findings } = machine(t);
  const stamp = (when, format) => execFileSync('date', ['-d', when, format], { encoding: 'utf8', env: { LC_ALL: 'C' } }).trim();
  const nginx = (when, text) => `${stamp(when, '+%Y/%m/%d %T')} [error] 7#7: *1 ${text}\n`, visitor = 'client: 192.0.2.1, server: , request: "GET /?key=hush HTTP/1.1"';
  const refused = `connect() failed (111: Connection refused) while connecting to upstream, ${visitor}, upstream: "http://127.0.0.1:81/?key=hush", host: "shop"`;
  write('var/log/nginx/error.log', nginx('1 hour ago', refused) + nginx('2 minutes ago', refused) + nginx('now', refused));
  write('var/log/nginx/docs-error.log', nginx('now', `"/var/www/docs/index.html" is forbidden (13: Permission denied), ${visitor}`));
  write('var/log/nginx/quiet-error.log', nginx('1 hour ago', refused) + nginx('now', `open() "/var/www/wp-login.php" failed (2: No such file or directory), ${visitor}`));
  write('var/log/apache2/error.log', `[${stamp('now', '+%a %b %d %T.1 %Y')}] [proxy:error] [pid 7] (111)Connection refused: AH00957: http: attempt to connect to 127.0.0.1:82 (*) failed\n`);
  const found = await findings(), wanted = {
    'web_errors:/var/log/apache2/error.log': /^Log: \(111\)Connection refused.*127.0.0.1:82.* \| network_sockets/,
    'web_errors:/var/log/nginx/docs-error.log': /is forbidden \(13: Permission denied\) \| execute_ssh.*namei -l \/var\/www\/docs\/index.html/,
    'web_errors:/var/log/nginx/error.log': /^Log: connect\(\) failed.*upstream: "http:\/\/127.0.0.1:81\/" \| network_sockets/,
  };
  expect(found, wanted);
  assert.deepEqual(Object.keys(found).filter((id) => /^web/.test(id)).sort(), Object.keys(wanted));
  assert.equal(found['web_errors:/var/log/nginx/error.log'].actual, '2 failed requests in 5 minutes');
  gate.configure({ files: { secret: ['/var/log/nginx'] } });
  assert.deepEqual(Object.keys(await findings()).filter((id) => /nginx/.test(id)), []);
});

test('brief leaves out the checks that pass, and still counts them', async (t) => {
  const gate = new Gate(t, { hosts: { box: { root: '/' } } }), check = async (brief) => succeeded(await gate.run('health_run_check', { host: 'box', profile: 'quick', brief }));
  const [whole, brief] = [await check(false), await check(true)], isOk = ({ status }) => status === 'OK';
  assert.deepEqual([whole.checks.some(isOk), brief.checks.some(isOk), brief.counts.ok > 0], [true, false, true]);
});

test('a container in trouble comes with its last words, and a runtime that is down is not woken', options, async (t) => {
  const { write, standIn, findings, at } = machine(t);
  const container = (Name, State, policy = 'no') => ({ Id: Name.padEnd(64, '0'), Name, State: { FinishedAt: new Date().toISOString(), ...State }, HostConfig: { RestartPolicy: { Name: policy }, Memory: 8 << 20 } });
  write('containers', JSON.stringify([
    container('fine', { Status: 'running', Running: true }), container('done', { Status: 'exited', ExitCode: 0 }),
    container('leftover', { Status: 'exited', ExitCode: 1, FinishedAt: '2020-01-01T00:00:00.5Z' }), container('off', { Status: 'exited', ExitCode: 0 }, 'always'),
    container('greedy', { Status: 'exited', ExitCode: 137, OOMKilled: true }),
    container('sick', { Status: 'running', Running: true, Health: { Status: 'unhealthy', Log: [{ Output: 'ok' }, { Output: 'no database\n' }] } })]));
  standIn('docker', ': >$root/asked; case $1 in ps) echo ids;; container) cat $root/containers;; logs) echo "FATAL: no DB_URL" >&2; echo bye;; esac');
  standIn('pidof', 'exit 1');
  await findings();
  assert.equal(fs.existsSync(at('asked')), false);
  write('run/docker.pid');
  const found = await findings(), wanted = {
    container_greedy: /at its limit of 8\.0 MiB\. Log: FATAL: no DB_URL \| execute_ssh/, container_off: /policy is always\. \| container_control/, container_sick: /^Health check: no database/ };
  expect(found, wanted);
  assert.deepEqual(Object.keys(found).filter((id) => id.startsWith('container')).sort(), Object.keys(wanted));
});

test('a full disk comes with what fills it, and a log that grows with its writer', options, async (t) => {
  const { at, write, standIn, findings } = machine(t, {}, { setUp: 'mkdir -p /var/data; mount -t tmpfs -o size=1m /dev/mapper/vg-data /var/data; mkdir /var/data/dumps; cat /dev/zero >/var/data/dumps/all.sql 2>/dev/null || :' });
  const log = write('var/log/chatty.log', 'x'.repeat(100_000));
  const writer = spawn('sleep', ['300'], { stdio: ['ignore', fs.openSync(log, 'a'), 'ignore'] });
  t.after(() => writer.kill());
  // It grows at each pause between two samples, however slow this machine is.
  standIn('sleep', `[ "$1" != 0.5 ] || truncate -s +100M ${at('var/log/chatty.log')}; exec /bin/sleep "$@"`);
  standIn('lvs', 'echo "  10737418240 vg/data"');
  expect(await findings(), {
    filesystem_var_data: /dumps\/all\.sql takes 1\.0 MiB\. It is the LVM volume vg\/data, whose group has 10\.0 GiB free\. \| volume_grow .*"by":"1G"/,
    [`log_growth:${log}`]: new RegExp(`\\(pid (${writer.pid}|${process.pid})\\b.*\\) writes it`),
  });
});

test('file_list gives the target of a link, and process_list who has a file open', async (t) => {
  const gate = new Gate(t), { call } = await gate.client(), held = gate.file('logs/held.log', '');
  fs.symlinkSync('logs', gate.file('current'));
  fs.symlinkSync('no\nwhere', gate.file('-broken'));
  assert.deepEqual(succeeded(await call('file_list', { path: gate.files, sort: 'name' })).entries.map(({ target, broken }) => [target, broken]),
    [['no\nwhere', true], ['logs', undefined], [undefined, undefined]]);
  const fd = fs.openSync(held, 'a'), child = spawn('sleep', ['300'], { stdio: ['ignore', fd, 'ignore'] });
  fs.closeSync(fd);
  t.after(() => child.kill());
  const holders = async (path) => succeeded(await call('process_list', { path })).processes.map(({ pid, open_files }) => [pid, open_files]);
  assert.deepEqual(await holders(gate.file('current/held.log')), [[child.pid, [`writes: ${held}`]]]);
  fs.rmSync(held);
  assert.deepEqual(await holders(gate.file('logs')), [[child.pid, [`writes: ${held} (deleted)`]]]);
  assert.deepEqual(await holders(gate.file('log')), []);
});

test('the timeline folds what repeats, and tells opsgate from everyone else', options, async (t) => {
  const { gate, write, standIn } = machine(t);
  const now = Math.floor(Date.now() / 1000), stamp = (ago) => new Date((now - ago) * 1000).toISOString().replace('T', ' ').slice(0, 19);
  const STARTED = '39f53479d3a045ac8e11786248231fbf', FAILED = 'd9b373ed55a64feb8242e02dbe79a49c', BOOTED = 'b07a249cd024414a82dd00cd181378ff';
  const boot = fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').replace(/\W/g, '');
  write('var/log/dpkg.log', `${stamp(90_000)} install old:all <none> 1\n${stamp(900)} upgrade libssl3:amd64 3.0.1 3.0.2\n${stamp(900)} status installed x 1\n${stamp(890)} remove curl:amd64 7 <none>\n`);
  write('journal/units', [[100, FAILED, 'api.service'], [110, FAILED, 'api.service'], [120, STARTED, 'user@0.service'], [130, STARTED, 'logrotate.service', 'Finished'], [140, STARTED, 'web.service'], [800, BOOTED], [810, STARTED, 'cron.service']]
    .map(([ago, MESSAGE_ID, UNIT, MESSAGE = 'Started']) => `${JSON.stringify({ __REALTIME_TIMESTAMP: `${now - ago}000000`, _BOOT_ID: boot, MESSAGE_ID, UNIT, MESSAGE })}\n`).join(''));
  write('journal/logins', `${now - 300}.1 web sshd[1]: Accepted publickey for bob from 192.0.2.9 port 5 ssh2: RSA\n${now - 290}.1 web sshd[2]: Failed password for root\n` +
    `${now - 200}.1 web sudo[3]:      bob : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/mysql --password=Tr0ub4dor-3\n`);
  standIn('journalctl', 'case $* in *_PID=1*) cat $root/journal/units;; *) cat $root/journal/logins;; esac');
  const path = '/etc/shop.conf', theirs = write('etc/theirs.conf');
  fs.utimesSync(theirs, 1, 1);
  const { plan_id } = succeeded(await gate.run('file_write', { path, content: 'port = 1\n' }, '--yes'));
  const ask = async (args) => succeeded(await gate.run('system_get_changes', { since: '1h', limit: 1000, ...args })).changes;
  const changes = await ask(), of = (kind) => changes.filter((one) => one.kind === kind);
  assert.deepEqual(changes.map(({ time }) => time), changes.map(({ time }) => time).sort().reverse());
  assert.deepEqual(of('package').map(({ what, by }) => [what, by]), [['libssl3 3.0.1 -> 3.0.2, curl removed', undefined]]);
  assert.deepEqual(of('unit').map(({ what, times }) => [what, times]), [['api.service failed', 2], ['web.service started', undefined]]);
  assert.deepEqual([...of('sudo'), ...of('login')].map(({ user, what }) => `${user} ${what}`),
    ['bob ran as root: /usr/bin/mysql --password=[REDACTED]', 'bob logged in from 192.0.2.9 by publickey']);
  assert.deepEqual(of('opsgate').map((one) => [one.by, one.plan_id, one.what.includes(path)]), [['opsgate', plan_id, true]]);
  const files = (await ask({ kind: 'file' })).filter(({ what }) => /shop|theirs/.test(what)).map(({ what, by }) => [what, by]).sort();
  assert.deepEqual(files, [['/etc/shop.conf was written', 'opsgate'], ['/etc/theirs.conf got a new mode, owner or name', undefined]]);
});
