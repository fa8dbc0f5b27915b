// Machines that opsgate can tell apart: each a real sshd with a host name and a folder of its own.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { sshdMissing, startSshd } from './sshd.mjs';

export function fleetMissing() {
  return sshdMissing() || (spawnSync('unshare', ['--uts', '--mount', 'true']).status !== 0 && 'no namespaces can be made here');
}

/**
 * On each machine, `folder` is another folder. Gives `hosts` (for the config), `servers`, and `at(name, file)`,
 * which is where that machine's file lies here.
 */
export async function startFleet(t, names, groups = ['web']) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'fleet-')));
  const folder = path.join(root, 'own');
  const servers = {};
  fs.mkdirSync(folder);
  for (const name of names) {
    fs.mkdirSync(path.join(root, name));
    servers[name] = await startSshd(t, ['unshare', '--uts', '--mount', 'sh', '-c',
      'echo "$0" >/proc/sys/kernel/hostname && mount --bind "$1" "$2" && shift 2 && exec "$@"', name, path.join(root, name), folder]);
  }
  t.after(() => fs.rmSync(root, { recursive: true, force: true }));
  const hosts = Object.fromEntries(names.map((name) => [name, { ...servers[name].host, groups }]));
  return { folder, hosts, servers, at: (name, file) => path.join(root, name, file) };
}
