// system_get_status on many hosts, each a real sshd on loopback, beside Ansible and bare ssh. See bench/fleet.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { Gate, OPSGATE, succeeded } from '../tests/support/gate.mjs';
import { startSshd } from '../tests/support/sshd.mjs';
import { median, timed } from './timing.mjs';

const HOSTS = 100;
const FORKS = 32;
// What system_get_status looks at.
const STATUS = 'cat /proc/sys/kernel/hostname /proc/uptime /proc/loadavg /proc/meminfo /proc/sys/kernel/osrelease /etc/os-release; '
  + 'systemctl list-units --all --plain --no-legend; true';
const endings = [];
const scope = { after: (end) => endings.push(end) };

/** The median time of each action, which take turns. */
async function race(rounds, ...actions) {
  const times = actions.map(() => []);
  for (let round = 0; round < rounds; round++) for (const [i, action] of actions.entries()) times[i].push(await timed(action));
  return times.map(median);
}

function allAnswered(result, count) {
  assert.deepEqual([succeeded(result).host_count, result.failed_count], [count, 0]);
  return result;
}

const gate = new Gate(scope);
// In a session of its own, like each ssh of opsgate: a busy kernel shares out its time by session.
const run = (argv, more = {}) => execFileSync('setsid', ['--wait', ...argv], { env: gate.env, encoding: 'utf8', input: '', stdio: 'pipe', maxBuffer: 1 << 28, ...more });
const cold = (host, count, config = gate.configFile) => () => allAnswered(JSON.parse(run([OPSGATE, '--json', '--config', config, 'system_get_status', '--host', host])), count);
const row = (measure, ours, other, theirs, ratio, target) =>
  console.log(`| ${measure} | ${ours.toFixed(0)} | ${other}: ${theirs.toFixed(0)} | ${ratio} | ${target} |`);
const growth = (measure, few, [small, large]) => row(measure, large, few, small, `${(large / small).toFixed(1)} times as long`, 'at most 12');

async function startHosts() {
  const hosts = [];
  while (hosts.length < HOSTS) hosts.push((await startSshd(scope)).host);
  const lines = hosts.map(({ ssh, port, identity, known_hosts }, i) => `h${i} ansible_user=${ssh.split('@')[0]} ansible_host=127.0.0.1 ansible_port=${port} `
    + `ansible_private_key_file=${identity} ansible_ssh_common_args="-F /dev/null -o UserKnownHostsFile=${known_hosts}"`);
  const inventory = gate.file('hosts.ini', `${lines.join('\n')}\n[tenth]\nh[0:${HOSTS / 10 - 1}]\n`);
  gate.configure({ inventory, fleet: { concurrency: FORKS } });
  return { hosts, inventory };
}

async function measureCold(hosts) {
  const input = hosts.map(({ ssh, port, identity, known_hosts }) => `-p ${port} -i ${identity} -o UserKnownHostsFile=${known_hosts} ${ssh} '${STATUS}'\n`).join('');
  const bare = () => assert.equal(run(['xargs', '-P', FORKS, '-L', '1', 'setsid', '--wait', 'ssh', '-F', '/dev/null', '-o', 'BatchMode=yes'], { input }).split('MemTotal').length - 1, HOSTS);
  const [theirs, ours, tenth] = await race(3, bare, cold('all', HOSTS), cold('tenth', HOSTS / 10));
  row(`${HOSTS} hosts, cold`, ours, 'parallel `ssh`', theirs, `${(ours / theirs).toFixed(2)} times as long`, 'at most 1.2');
  growth(`${HOSTS} hosts, cold`, `${HOSTS / 10} hosts`, [tenth, ours]);
}

// Ansible at its best: its shared connections are open, and it asks for no terminal.
async function measureWarm(inventory) {
  const sockets = gate.file('sockets');
  fs.mkdirSync(sockets);
  endings.push(() => fs.readdirSync(sockets).forEach((name) => spawnSync('ssh', ['-F', '/dev/null', '-S', `${sockets}/${name}`, '-O', 'exit', 'host'])));
  const env = { ...gate.env, LC_ALL: 'C.UTF-8', ANSIBLE_SSH_USETTY: '0', ANSIBLE_TIMEOUT: '60', ANSIBLE_SSH_ARGS: `-o ControlMaster=auto -o ControlPersist=120 -o ControlPath=${sockets}/%p` };
  const ansible = () => assert.equal(run(['ansible', 'all', '-i', inventory, '-f', FORKS, '-m', 'raw', '-a', STATUS], { env }).split('MemTotal').length - 1, HOSTS);
  const client = await gate.client();
  const warm = (host, count) => async () => allAnswered(await client.call('system_get_status', { host }), count);
  ansible();
  const bytes = JSON.stringify(await warm('all', HOSTS)()).length;
  const [theirs, ours] = await race(3, ansible, warm('all', HOSTS));
  row(`${HOSTS} hosts, warm`, ours, '`ansible -m raw`', theirs, `${(theirs / ours).toFixed(1)} times faster`, 'at least 10');
  growth(`${HOSTS} hosts, warm`, `${HOSTS / 10} hosts`, await race(5, warm('tenth', HOSTS / 10), warm('all', HOSTS)));
  return bytes;
}

// The gate's own share: the config, the pipeline, the record and the folding. Each host is this machine's folder.
async function measureGate() {
  const configOf = (count) => gate.file(`folders${count}.json`,
    JSON.stringify({ hosts: Object.fromEntries(Array.from({ length: count }, (_, i) => [`h${i}`, { root: '/', groups: ['folders'] }])) }), 0o600);
  growth('10,000 hosts without SSH', '1,000 hosts', await race(3, ...[1000, 10000].map((count) => cold('folders', count, configOf(count)))));
}

try {
  const { hosts, inventory } = await startHosts();
  console.log('| `system_get_status` on | opsgate, ms | Beside, ms | Ratio | Target |\n|---|---|---|---|---|');
  await measureCold(hosts);
  const bytes = await measureWarm(inventory);
  await measureGate();
  console.log(`\nThe answer for ${HOSTS} hosts has ${bytes} bytes.`);
} finally {
  for (const end of endings.reverse()) await end();
}
