// A real sshd on loopback, which lets the current user in with a key made for it.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { freePort, until } from './wait.mjs';

const unpacked = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'opsgate/sshd');
const prefix = ['/', unpacked].find((folder) => fs.existsSync(path.join(folder, 'usr/sbin/sshd')));
const isRoot = process.getuid() === 0;

/** Why there can be no sshd here, or false. Made for the `skip` option of a test. */
export function sshdMissing() {
  if (!prefix) return 'sshd is neither installed nor unpacked by scripts/test';
  return isRoot && spawnSync('unshare', ['--mount', 'true']).status !== 0 ? 'as root, sshd needs a mount namespace' : false;
}

export function makeKey(file) {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', '', '-f', file]);
  return fs.readFileSync(`${file}.pub`, 'utf8');
}

/** Gives `host` (an entry for `hosts:`), `pid`, `logins()`, `connections()` (process ids) and `stop()`. `wrapper` is a command to start it under. */
export async function startSshd(t, wrapper = []) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sshd-'));
  const at = (name) => path.join(folder, name);
  const port = await freePort();
  const helpers = [['SshdSessionPath', 'sshd-session'], ['SshdAuthPath', 'sshd-auth']]
    .map(([key, name]) => [key, path.join(prefix, 'usr/lib/openssh', name)]).filter(([, file]) => fs.existsSync(file));
  makeKey(at('key'));
  fs.writeFileSync(at('known_hosts'), `[127.0.0.1]:${port},[localhost]:${port} ${makeKey(at('host_key'))}`);
  fs.writeFileSync(at('config'), [`ListenAddress 127.0.0.1:${port}`, `HostKey ${at('host_key')}`, `AuthorizedKeysFile ${at('key.pub')}`,
    'PidFile none', 'StrictModes no', 'UsePAM no', 'MaxStartups 100', 'KexAlgorithms curve25519-sha256', `SetEnv HOME=${folder}`,
    ...helpers.map((pair) => pair.join(' '))].join('\n'));
  fs.writeFileSync(at('passwd'), `${fs.readFileSync('/etc/passwd', 'utf8')}sshd:*:65533:65533::/run/sshd:/bin/false\n`);

  // As root it wants an account and a folder of its own, which exist only in its mount namespace.
  const aside = ['unshare', '--mount', 'sh', '-c', 'mount -t tmpfs -o mode=755 none /run && mkdir /run/sshd && mount --bind "$0" /etc/passwd && exec "$@"', at('passwd')];
  const [program, ...args] = [...wrapper, ...(isRoot ? aside : []), path.join(prefix, 'usr/sbin/sshd'), '-D', '-E', at('log'), '-f', at('config')];
  const server = spawn(program, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  const exited = once(server, 'exit');
  const said = () => (fs.existsSync(at('log')) ? fs.readFileSync(at('log'), 'utf8') : '');
  const stop = async () => {
    server.kill();
    await exited;
  };
  t.after(async () => {
    await stop();
    fs.rmSync(folder, { recursive: true, force: true });
  });
  await until('sshd listens', () => said().includes('Server listening'));
  return {
    host: { ssh: `${os.userInfo().username}@127.0.0.1`, port, identity: at('key'), known_hosts: at('known_hosts'), ssh_config: '/dev/null' },
    pid: server.pid,
    logins: () => said().split('Accepted publickey').length - 1,
    connections: () => childrenOf(server.pid),
    stop,
  };
}

export function childrenOf(pid) {
  return spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' }).stdout.split('\n').filter(Boolean).map(Number);
}

export function isRunning(pid) {
  return !/^(Z|$)/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
}
