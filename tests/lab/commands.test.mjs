// Allowed commands on a real host: they give what a plain shell gives, and change nothing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { failed, Gate, ROOT, sharedData, succeeded } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';

const linesOf = (file) => fs.readFileSync(file, 'utf8').split('\n').filter((line) => line && !line.startsWith('#'));

const SET_UP = `
  mkdir -p /etc/nginx/sites-enabled /var/log/nginx /srv
  echo 'server_name shop.example;' | tee /etc/nginx/nginx.conf >/etc/nginx/sites-enabled/shop
  printf '%s - - "GET / HTTP/1.1" 200\\n' 192.0.2.1 192.0.2.2 192.0.2.1 | tee /var/log/nginx/error.log >/var/log/nginx/access.log
  cp /etc/fstab /etc/fstab.bak; echo '# older' >>/etc/fstab.bak
  systemctl stop '*.timer'; exportfs -v`;

// Logs, caches and temporary files come and go by themselves.
const STATE = `
  find / -xdev \\( -path /var/log -o -path /var/cache -o -path /tmp -o -path /var/tmp \\) -prune -o -type d -printf '%p %m %u\\n' -o -printf '%p %m %u %s %T@\\n'
  find /var/log -type f -printf '%p\\n' | grep -v /journal/
  hostname; grep -v -e /run/user -e binfmt_misc -e /run/credentials /proc/mounts; cat /proc/swaps /proc/mdstat; ip -br addr; ip route; nft list ruleset; exportfs -v
  sysctl vm net.ipv4 net.core | grep -v -e conntrack -e stat_refresh; systemctl is-active ssh nfs-server || true; head -c 1M /dev/sda | cksum`;

// These tell of the moment: the time, the load, the processes, the logins and what those have logged.
const MOMENTARY = /(^|; |&& )(sudo )?(uptime|date -u|w$|who|last|free|vmstat|top|ps|pstree|ss|df|du|ip -s|journalctl|dmesg|systemctl (status|list-timers|list-units)|service|timedatectl( status)?$|loginctl|smartctl|nfsstat|ls -lah? \/var\/log|lsmod|iptables-save|.*\/proc\/(loadavg|meminfo$|pressure))/;

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Runs all the lines in one login, and gives each one's status and output. */
function inPlainShell(guest, lines) {
  const script = lines.map((line) => `${line.includes('&>') ? 'bash' : 'sh'} -c ${quoted(line)} </dev/null 2>/dev/null; printf '\\0%s\\0' $?`).join('\n');
  const parts = guest.sh('cd /; LC_ALL=C TERM=dumb sh', script).split('\0');
  return lines.map((_, i) => ({ stdout: parts[2 * i], exitCode: Number(parts[2 * i + 1]) }));
}

/** The lines whose first program the guest has. */
function installed(guest, lines) {
  const programOf = (line) => line.replace(/^sudo (?!-)/, '').split(' ')[0];
  const names = [...new Set(lines.map(programOf))].filter((name) => !name.includes('='));
  const absent = guest.sh(`for p in ${names.map(quoted).join(' ')}; do command -v "$p" >/dev/null || echo "$p"; done`).split('\n');
  return lines.filter((line) => !absent.includes(programOf(line)));
}

const withoutMasks = (text) => new RegExp(`^${text.split('[REDACTED]').map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('.*')}$`);

async function compare(t, guest, client, all) {
  const lines = installed(guest, all);
  const before = guest.sh(STATE);
  const answers = [];
  for (const command of lines) answers.push(await client.call('execute_ssh', { host: 'root', command, timeout: 120_000 }));
  const [was, is] = [before, guest.sh(STATE)].map((state) => new Set(state.split('\n')));
  assert.deepEqual([...is].filter((line) => !was.has(line)).concat([...was].filter((line) => !is.has(line))), []);

  const differences = [];
  for (const [i, plain] of inPlainShell(guest, lines).entries()) {
    const { stdout, stderr, exitCode, error } = answers[i];
    const same = !error && (MOMENTARY.test(lines[i]) ? !stdout === !plain.stdout
      : stdout === plain.stdout || (stdout.includes('[REDACTED]') && withoutMasks(stdout).test(plain.stdout)));
    if (!same || exitCode !== plain.exitCode) differences.push({ line: lines[i], error, exitCode, stdout, stderr, plain });
  }
  assert.deepEqual(differences, []);
  t.diagnostic(`${lines.length} of ${all.length} lines ran; ${lines.filter((line) => !MOMENTARY.test(line)).length} were compared byte for byte`);
}

test('shell commands on a real host', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  t.after(() => guest.stop());
  guest.sh(SET_UP);
  const hosts = { root: guest.host(), ops: guest.host('ops') };
  const gate = new Gate(t, { hosts, limits: { result_bytes: 1_000_000 }, commands: { unlisted: 'ask' }, protected: { services: ['ssh'] } });
  const client = await gate.client();
  const shared = sharedData('commands/ordinary.txt');

  const labCase = cases(t);
  await labCase('our reads', (t) => compare(t, guest, client, linesOf(path.join(ROOT, 'tests/data/commands/reads.txt'))));
  await labCase('the outside list of ordinary commands', { skip: LONG.skip || shared.skip }, (t) => compare(t, guest, client, linesOf(shared.file)));

  await labCase('a script finds the limits of a unit', async () => {
    const command = `set -euo pipefail
      for unit in ssh none; do
        pid=$(systemctl show -p MainPID --value "$unit")
        if [ "$pid" -gt 0 ]; then sudo grep 'open files' /proc/$pid/limits | awk '{print $4}'; else echo "no $unit for $USER in" ~; fi
      done`;
    const limit = guest.sh('systemctl show -p LimitNOFILESoft --value ssh');
    assert.equal(succeeded(await client.call('execute_ssh', { host: 'ops', command, timeout: 120_000 })).stdout, `${limit}no none for ops in /home/ops\n`);
  });

  await labCase('sudo does not get past the path policy', async () => {
    guest.sh('mkdir -m 700 /var/log/closed; ln -s /etc/shadow /var/log/closed/link; echo open >/var/log/closed/plain; ' +
      'echo hidden | gzip >/etc/packed.gz; chmod 600 /etc/packed.gz');
    const run = (command) => client.call('execute_ssh', { host: 'ops', command });
    assert.equal(succeeded(await run('sudo cat /var/log/closed/plain')).stdout, 'open\n');
    const search = succeeded(await run('sudo grep -R -e root -e open /var/log/closed'));
    assert.deepEqual([search.stdout, search.notes], ['/var/log/closed/plain:open\n', ['The search passed over 1 secret file: /var/log/closed/link.']]);
    for (const command of ['sudo cat /var/log/closed/link', 'sudo cat $(ls -d /var/log/closed)/link', 'sudo cat /etc/sudoers', 'sudo zcat /etc/packed']) {
      failed(await run(command), 'PERMISSION_DENIED', 'files.secret');
    }
  });

  await labCase('what became root is stopped at the deadline too', async () => {
    const answer = succeeded(await client.call('execute_ssh', { host: 'ops', command: 'sudo timeout 900 sleep 901', timeout: 5000 }));
    assert.deepEqual([answer.timed_out, answer.notes], [true, undefined]);
    assert.equal(guest.sh('pgrep -fc "slee[p] 901" || true'), '0\n');
  });

  await labCase('ps is never talked into printing environments', async () => {
    const command = 'ps -ef -ww -o args';
    // ps reads these as BSD options, and then shows only processes with a terminal.
    guest.sh('systemd-run -q -p Type=exec -p StandardInput=tty -p TTYPath=/dev/ttyS0 sleep 1d');
    assert.match(guest.sh(command), / INVOCATION_ID=/);
    assert.doesNotMatch(succeeded(await client.call('execute_ssh', { host: 'root', command })).stdout, /INVOCATION_ID/);
  });

  await labCase('a protected unit is refused under its alias', async () => {
    guest.sh('mkdir -p /run/systemd/system; ln -s /lib/systemd/system/ssh.service /run/systemd/system/door.service; systemctl daemon-reload');
    failed(await client.call('execute_ssh', { host: 'root', command: 'systemctl stop door' }), 'PERMISSION_DENIED', 'protected');
  });

  await labCase('the word local does not name the machine that opsgate runs on', () => {
    const guarded = new Gate(t, { hosts, commands: { unlisted: 'ask' }, protected: { hosts: ['local'] } });
    succeeded(guarded.call('execute_ssh', { host: 'root', command: 'chmod 755 /usr/local/bin/x; pvesm set local --disable 1', dry_run: true }));
  });

  await labCase('the path policy holds where the tools are BusyBox', { needs: ['sudo does not get past'] }, async () => {
    guest.sh('for tool in realpath readlink stat head xargs find grep; do ln -s "$(command -v busybox)" /usr/local/bin/$tool; done');
    const run = (command) => client.call('execute_ssh', { host: 'root', command });
    assert.equal(succeeded(await run('grep -rh shop /etc/nginx/sites-*')).stdout, 'server_name shop.example;\n');
    assert.equal(succeeded(await run('cat /etc/no/such/file')).exitCode, 1);
    assert.equal(succeeded(await run('grep -r -e root -e open /var/log/closed')).stdout, '/var/log/closed/plain:open\n');
  });
});
