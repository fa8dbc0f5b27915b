// A gate whose state and files lie on a small disk in a mount namespace of its own, with hosts behind a link that can be cut.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { startFleet } from '../support/fleet.mjs';
import { Gate, PROBE } from '../support/gate.mjs';
import { faultyLink, newStore } from '../support/postgres.mjs';
import { until } from '../support/wait.mjs';

export const GROUP = ['web1', 'web2', 'web3'];
export const TRIPWIRE = path.join(path.dirname(PROBE), 'libtripwire.so');
const FAKETIME = fs.readdirSync('/usr/lib').map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`).find(fs.existsSync);
export const faketimeMissing = () => !FAKETIME && 'libfaketime is not installed';

/** The sanitizer wants to be the first library, and works without. */
export const preload = (...libraries) =>
  ({ LD_PRELOAD: libraries.join(' '), ASAN_OPTIONS: `${process.env.ASAN_OPTIONS ?? ''}:verify_asan_link_order=0` });

/** A wall clock for the processes that get `env`. `set('-2d')` moves it at once; the steady clock stays true. */
export function falseClock(folder) {
  const file = path.join(folder, 'clock');
  const set = (offset) => {
    fs.writeFileSync(`${file}.new`, `${offset}\n`);
    fs.renameSync(`${file}.new`, file);
  };
  set('+0');
  return { set, env: { ...preload(FAKETIME), FAKETIME_TIMESTAMP_FILE: file, FAKETIME_NO_CACHE: '1', FAKETIME_DONT_FAKE_MONOTONIC: '1',
    NO_FAKE_STAT: '1', FAKETIME_DISABLE_SHM: '1' } };
}

function namespaceOf(pid) {
  try {
    return fs.readlinkSync(`/proc/${pid}/ns/mnt`);
  } catch {
    return null;
  }
}

/** Who else is in the mount namespaces of these processes: all that they started, also what has lost its parent. */
function companions(pids) {
  const namespaces = pids.map(namespaceOf);
  if (namespaces.includes(null) || namespaces.includes(namespaceOf('self'))) throw new Error('a process has no namespace of its own');
  return fs.readdirSync('/proc').map(Number).filter((pid) => pid && !pids.includes(pid) && namespaces.includes(namespaceOf(pid)));
}

export class Rig extends Gate {
  #keeper;
  #fleet;
  #sockets = new Set();

  static async start(t, { postgres = false, hosts: names = GROUP } = {}) {
    const rig = new Rig(t, null, { program: PROBE, postgres: postgres ? newStore() : null });
    await rig.#mountDisk(t);
    rig.#fleet = await startFleet(t, names);
    const hosts = {};
    for (const name of names) hosts[name] = await rig.#behindLink(t, name);
    rig.storeLink = postgres && await faultyLink(t);
    rig.configure({ hosts, files: { readable: [rig.files, rig.#fleet.folder] }, policy: [{ tool: 'probe_mark', tier: 'red' }], fleet: { batch: 2 },
      ...(postgres && { store: { postgres: { ...rig.postgres, ...rig.storeLink.settings } } }) });
    rig.clock = falseClock(rig.home);
    await rig.opsgate(['plans']);
    return rig;
  }

  async #mountDisk(t) {
    this.#keeper = spawn('unshare', ['--mount', 'sh', '-c', 'mount -t tmpfs -o size=24m,mode=755 none "$0" && echo && exec cat', this.files]);
    t.after(() => this.#keeper.kill());
    await once(this.#keeper.stdout, 'data');
    this.state = this.env.OPSGATE_STATE_DIR = path.join(this.files, 'state');
  }

  async #behindLink(t, name) {
    const host = this.#fleet.hosts[name];
    const link = net.createServer({ noDelay: true }, (near) => {
      const far = net.connect({ port: host.port, host: '127.0.0.1', noDelay: true });
      for (const [from, to] of [[near, far], [far, near]]) {
        this.#sockets.add(from.on('error', () => to.destroy()).on('close', () => this.#sockets.delete(from)));
        from.pipe(to);
      }
    }).listen(0, '127.0.0.1');
    await once(link, 'listening');
    t.after(() => link.close());
    const { port } = link.address();
    fs.appendFileSync(host.known_hosts, fs.readFileSync(host.known_hosts, 'utf8').replaceAll(`:${host.port}`, `:${port}`));
    return { ...host, port };
  }

  cutLinks() {
    for (const socket of this.#sockets) socket.destroy();
  }

  /** A file's path for a tool, on `local` or on the other hosts. */
  pathOn(host, name) {
    return path.join(host === 'local' ? this.files : this.#fleet.folder, name);
  }

  /** The same file as this process reaches it. */
  at(host, name) {
    return host === 'local' ? `/proc/${this.#keeper.pid}/root${this.pathOn(host, name)}` : this.#fleet.at(host, name);
  }

  #entering(command) {
    return ['nsenter', ['--mount', '--target', `${this.#keeper.pid}`, ...command]];
  }

  inside(...command) {
    return execFileSync(...this.#entering(command), { encoding: 'utf8' }).trim();
  }

  sql(statement) {
    return this.postgres ? super.sql(statement) : this.inside('sqlite3', '-cmd', '.timeout 10000', path.join(this.state, 'opsgate.db'), statement);
  }

  /** Gives the envelope, or null when SIGKILL came before it. Any other death is an error. */
  async opsgate(args, { input = '', env = {} } = {}) {
    const variables = Object.entries(env).map((pair) => pair.join('='));
    const child = spawn(...this.#entering(['env', ...variables, this.program, '--json', ...args]), { env: this.env, timeout: 200_000 });
    child.stdin.on('error', () => {}).end(input);
    const [output, errors, [, signal]] = await Promise.all([child.stdout.toArray(), child.stderr.toArray(), once(child, 'close')]);
    if (signal === 'SIGKILL') return null;
    if (signal || child.killed || !output.length) throw new Error(`opsgate ${args.join(' ')} ended by ${signal}: ${errors.join('')}`);
    return JSON.parse(Buffer.concat(output));
  }

  /** A server that lives through the fault. */
  async client() {
    const { program } = this, [enter, args] = this.#entering([program]);
    this.program = this.file('../enter', `#!/bin/sh\nexec ${enter} ${args.join(' ')} "$@"\n`, 0o755);
    return super.client().finally(() => { this.program = program; });
  }

  /** The processes on the gate's machine, all of which this rig started. */
  processes() {
    return companions([this.#keeper.pid]);
  }

  /** A job or a command may outlive its caller, here and on the hosts. Two looks, since one can miss a fork. */
  quiet() {
    const keepers = [this.#keeper.pid, ...Object.values(this.#fleet.servers).map(({ pid }) => pid)];
    return until('no process is left', () => !companions(keepers).length && !companions(keepers).length, 120_000);
  }
}
