// Real Ansible, and a gate with its own copy of the roles in tests/roles. Those write only where they are told.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Gate, ROOT } from './gate.mjs';
import { isRunning } from './sshd.mjs';
import { until } from './wait.mjs';

const cache = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'opsgate');

function ansible(name, program, howToGet) {
  return { name, program, skip: fs.existsSync(program) ? false : howToGet };
}

export const SYSTEM_ANSIBLE = ansible("the system's ansible-core", '/usr/bin/ansible-playbook', 'ansible-core is not installed');
export const CURRENT_ANSIBLE = ansible("conda-forge's ansible-core", path.join(cache, 'ansible-current/bin/ansible-playbook'),
  'scripts/fetch-ansible needs micromamba to fetch a current ansible-core');
export const ANSIBLES = [SYSTEM_ANSIBLE, CURRENT_ANSIBLE];

/** Writes `{name: text}` below a folder. */
export function writeTree(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return folder;
}

export class RolesGate extends Gate {
  constructor(t, config = {}, { ansible: { program } = SYSTEM_ANSIBLE, ...options } = {}) {
    super(t, null, options);
    this.ansible = program;
    this.roles = path.join(this.home, 'roles');
    fs.cpSync(path.join(ROOT, 'tests/roles'), this.roles, { recursive: true });
    this.reconfigure(config);
  }

  reconfigure({ roles, ...rest }) {
    this.configure({ roles: { paths: [this.roles], ansible_playbook: this.ansible, ...roles }, ...rest });
  }

  /** A role that does nothing, with these further files. */
  addRole(name, files = {}, folder = this.roles) {
    return writeTree(path.join(folder, name), { 'tasks/main.yml': '[]\n', ...files });
  }

  /** Approved, and waited for. */
  apply(role_name, role_vars, more = {}) {
    return this.run('run_system_role', { role_name, role_vars, wait_seconds: 600, ...more }, '--yes');
  }

  plan(role_name, role_vars = {}, more = {}) {
    return this.call('run_system_role', { role_name, role_vars, dry_run: true, ...more });
  }

  status(role_name, more = {}) {
    return this.run('get_role_status', { role_name, wait_seconds: 600, ...more });
  }

  /** The processes that work in a run's folder: Ansible, its workers and its SSH connection. */
  ansibleProcesses() {
    return fs.readdirSync('/proc').filter((pid) => {
      try {
        return /^\d+$/.test(pid) && fs.readlinkSync(`/proc/${pid}/cwd`).startsWith(path.join(this.state, 'ansible'));
      } catch {
        return false;
      }
    }).filter(isRunning);
  }

  async assertNothingIsLeft() {
    await until("Ansible's processes have ended", () => this.ansibleProcesses().length === 0);
    assert.deepEqual(fs.readdirSync(path.join(this.state, 'ansible')), []);
  }
}
