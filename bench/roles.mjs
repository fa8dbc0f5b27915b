// An approved role run, from the command to its result, and the same play through ansible-playbook alone. See bench/roles.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { succeeded } from '../tests/support/gate.mjs';
import { RolesGate } from '../tests/support/roles.mjs';
import { startSshd } from '../tests/support/sshd.mjs';
import { median } from './timing.mjs';

const ROUNDS = 11;
const ROLES = 150;
const endings = [];
const scope = { after: (end) => endings.push(end) };

function timed(action) {
  const start = performance.now();
  action();
  return performance.now() - start;
}

const { host: far } = await startSshd(scope);
const gate = new RolesGate(scope, { hosts: { far } });
const role_vars = { banner_folder: gate.files, banner_text: 'Timed' };
const play = gate.file('play.json', JSON.stringify([{ hosts: 'all', vars: role_vars, tasks: [{ include_role: { name: 'banner' } }] }]));

// Ansible at its best: with pipelining, as opsgate runs it, and one shared connection, which each run opens anew.
function bare(host, round) {
  const socket = gate.file(`socket${round}`);
  const ssh = `-F /dev/null -o ControlMaster=auto -o ControlPersist=60 -o ControlPath=${socket} -p ${far.port} -i ${far.identity} -o UserKnownHostsFile=${far.known_hosts}`;
  const env = { HOME: gate.home, PATH: '/usr/sbin:/usr/bin:/sbin:/bin', LC_ALL: 'C.UTF-8', ANSIBLE_ROLES_PATH: gate.roles, ANSIBLE_PIPELINING: '1',
    ANSIBLE_SSH_ARGS: ssh, ANSIBLE_SSH_TRANSFER_METHOD: 'piped', ANSIBLE_REMOTE_TMP: gate.file('modules') };
  const where = host === 'local' ? ['-i', 'local,', '-c', 'local'] : ['-i', '127.0.0.1,'];
  // In a session of its own, as under opsgate: a busy kernel shares out its time by session.
  const ms = timed(() => execFileSync('setsid', ['--wait', gate.ansible, ...where, play], { env, cwd: gate.files }));
  if (fs.existsSync(socket)) execFileSync('ssh', ['-F', '/dev/null', '-S', socket, '-O', 'exit', 'far'], { stdio: 'ignore' });
  return ms;
}

const gated = (host) => timed(() => succeeded(gate.call('run_system_role', { host, role_name: 'banner', role_vars }, '--yes')));

console.log('| Host | ansible-playbook, ms | opsgate, ms | Ratio |\n|---|---|---|---|');
for (const [host, label] of [['local', 'This machine'], ['far', 'SSH on loopback']]) {
  const pairs = Array.from({ length: ROUNDS + 1 }, (_, round) => [bare(host, round), gated(host)].map((ms) => {
    assert.equal(fs.readFileSync(gate.file('banner.conf'), 'utf8'), 'text = Timed\n');
    return ms;
  })).slice(1);
  const [theirs, ours] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  console.log(`| ${label} | ${theirs.toFixed(0)} | ${ours.toFixed(0)} | ${median(pairs.map(([one, other]) => other / one)).toFixed(2)} |`);
}

for (let n = 0; n < ROLES; n++) gate.addRole(`listed${n}`, { 'meta/main.yml': `galaxy_info: {description: Role number ${n}}\n` });
const list = ['--json', 'list', 'available', 'roles', '--search', 'listed'];
const listMs = median(Array.from({ length: ROUNDS }, () => timed(() => assert.equal(gate.json(list.slice(1)).roles.length, ROLES))));
execFileSync('strace', ['-f', '-qq', '-e', 'trace=execve,execveat', '-o', gate.file('trace'), gate.program, ...list], { env: gate.env });
const started = fs.readFileSync(gate.file('trace'), 'utf8').match(/execve/g).length - 1;
console.log(`\nListing ${ROLES} roles: ${listMs.toFixed(0)} ms with opsgate's own start; it started ${started} programs.`);
for (const end of endings) await end();
