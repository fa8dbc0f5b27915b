// A real Debian guest under QEMU. The image is built and booted once; each test file restores that moment.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { freePort, until } from '../support/wait.mjs';

const here = import.meta.dirname;
const DISKS = ['os.qcow2', 'sata.qcow2'];

// Address randomisation makes the emulator translate every process anew, which triples all times.
const KERNEL_LINE = 'root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 norandmaps nokaslr mitigations=off ' +
  'cryptomgr.notests tsc=reliable no_timer_check fsck.mode=skip apparmor=0';

const isWide = (image) => image.endsWith('-wide');

function machine(image, [ssh, movedSsh, rescue, dashboard]) {
  const closed = 'user,restrict=on,ipv6=off';
  const forward = (port, to) => `hostfwd=tcp:127.0.0.1:${port}-${to}`;
  return [
    '-machine', 'pc', '-accel', 'tcg,thread=multi', '-cpu', 'qemu64', '-smp', '1', '-m', '1024',
    '-nodefaults', '-display', 'none', '-serial', 'file:console.log', '-qmp', 'unix:qmp,server,nowait',
    '-kernel', `${image}/vmlinuz`, '-initrd', `${image}/initrd.img`, '-append', KERNEL_LINE + (isWide(image) ? ' security=selinux' : ''),
    '-drive', 'if=none,id=os,file=os.qcow2,cache=unsafe', '-device', 'virtio-blk-pci,drive=os',
    '-device', 'virtio-rng-pci',
    '-netdev', `${closed},id=e0,${forward(ssh, '10.0.2.15:22')},${forward(movedSsh, '10.0.2.15:2222')},${forward(dashboard, '10.0.2.15:8000')}`,
    '-device', 'virtio-net-pci,netdev=e0,romfile=',
    '-netdev', `${closed},id=e1,net=10.0.3.0/24,${forward(rescue, '10.0.3.15:22')}`,
    '-device', 'virtio-net-pci,netdev=e1,romfile=',
    '-device', 'ahci,id=ahci', '-drive', 'if=none,id=sata,file=sata.qcow2,cache=unsafe',
    '-device', 'ide-hd,bus=ahci.0,drive=sata,serial=LABSATA',
  ];
}

function imageFolder(wide) {
  const recipe = createHash('sha256');
  for (const name of ['build-image', 'packages.txt', ...wide ? ['packages-wide.txt'] : []]) recipe.update(fs.readFileSync(path.join(here, name)));
  recipe.update(machine('', [0, 0, 0, 0]).join(' ')).update(execFileSync('qemu-system-x86_64', ['--version']));
  const cache = process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache');
  return path.join(cache, 'opsgate', `lab-${recipe.digest('hex').slice(0, 12)}${wide ? '-wide' : ''}`);
}

const isReady = (image) => fs.existsSync(path.join(image, 'ready'));

/** Why the lab cannot run here, or false. Made for the `skip` option of a test. */
export function labMissing() {
  const absent = (program) => spawnSync(program, ['--version']).error;
  if (process.arch !== 'x64') return 'the lab guest is built on x86-64 only';
  if (absent('qemu-system-x86_64') || absent('qemu-img')) return 'the lab needs qemu-system-x86 and qemu-utils';
  if (isReady(imageFolder())) return false;
  if (absent('mmdebstrap')) return 'building the lab image needs mmdebstrap';
  return process.getuid() === 0 ? false : 'building the lab image needs root';
}

export const labLacksCompose = () => !fs.existsSync(path.join(imageFolder(), 'has-compose')) &&
  'the lab image was built without micromamba, so it lacks Docker Compose';

class Guest {
  static async launch(image, prepareDisks, extra) {
    const guest = new Guest();
    guest.folder = fs.mkdtempSync(path.join(os.tmpdir(), 'lab-'));
    guest.ports = [await freePort(), await freePort(), await freePort(), await freePort()];
    guest.identity = path.join(image, 'key');
    guest.knownHosts = path.join(guest.folder, 'known_hosts');
    const hostKey = fs.readFileSync(path.join(image, 'host_key.pub'), 'utf8');
    fs.writeFileSync(guest.knownHosts, guest.ports.map((port) => `[127.0.0.1]:${port} ${hostKey}`).join(''));
    prepareDisks(guest.folder);
    guest.qemu = spawn('qemu-system-x86_64', [...machine(image, guest.ports), ...extra],
      { cwd: guest.folder, stdio: ['ignore', 'ignore', 'inherit'] });
    guest.exited = once(guest.qemu, 'exit');
    process.on('exit', () => guest.qemu.kill());
    return guest;
  }

  /** This guest as an entry under `hosts:`. */
  host(user = 'root') {
    return { ssh: `${user}@127.0.0.1`, port: this.ports[0], identity: this.identity, known_hosts: this.knownHosts };
  }

  #ssh(options, script, input) {
    const settings = ['BatchMode=yes', 'IdentitiesOnly=yes', 'LogLevel=ERROR', 'ConnectTimeout=10',
      'KexAlgorithms=curve25519-sha256', `UserKnownHostsFile=${this.knownHosts}`, ...options];
    return spawnSync('ssh', ['-F', '/dev/null', '-i', this.identity, '-p', String(this.ports[0]),
      ...settings.flatMap((setting) => ['-o', setting]), 'root@127.0.0.1', script],
    { input, encoding: 'utf8', timeout: 180_000, maxBuffer: 64 << 20 });
  }

  /** Runs a script as root, past opsgate, and returns what it printed. Throws when it fails. */
  sh(script, input = '') {
    const done = this.#ssh(['ControlMaster=auto', `ControlPath=${this.folder}/master`, 'ControlPersist=120',
      'ServerAliveInterval=10'], script, input);
    if (done.status !== 0) throw new Error(`in the guest, \`${script}\` gave ${done.status}: ${done.stderr}`);
    return done.stdout;
  }

  write(file, content) {
    this.sh(`mkdir -p '${path.dirname(file)}' && cat >'${file}'`, content);
  }

  /** A forwarded port accepts even when the guest does not, so only a whole new login is proof. */
  letsNewLoginIn() {
    return this.#ssh([], 'true').status === 0;
  }

  /** While QEMU's threads run side by side, its NVMe drives now and then miss a request, and then never answer again. */
  keepToOneCore() {
    const [core] = execFileSync('taskset', ['-cp', String(this.qemu.pid)], { encoding: 'utf8' }).match(/\d+(?=\n)/);
    execFileSync('taskset', ['-acp', core, String(this.qemu.pid)]);
  }

  hangUp() {
    spawnSync('ssh', ['-F', '/dev/null', '-S', `${this.folder}/master`, '-O', 'exit', 'guest']);
  }

  /** Sends one line to QEMU's monitor and returns its answer. */
  async monitor(line) {
    const socket = net.connect(path.join(this.folder, 'qmp')).setEncoding('utf8');
    socket.setTimeout(120_000, () => socket.destroy(new Error(`QEMU did not answer: ${line}`)));
    socket.write(JSON.stringify({ execute: 'qmp_capabilities' }) +
      JSON.stringify({ execute: 'human-monitor-command', arguments: { 'command-line': line }, id: 'ours' }));
    let heard = '';
    for await (const chunk of socket) {
      heard += chunk;
      const reply = heard.split('\n').slice(0, -1).map((text) => JSON.parse(text)).find(({ id }) => id === 'ours');
      if (reply?.error || /Error/.test(reply?.return)) throw new Error(`${line}: ${JSON.stringify(reply)}`);
      if (reply) return reply.return;
    }
    throw new Error(`QEMU hung up on: ${line}`);
  }

  async stop(keepDisksIn) {
    this.hangUp();
    this.qemu.kill();
    await this.exited;
    if (keepDisksIn) copyDisks(this.folder, keepDisksIn);
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}

function copyDisks(from, to) {
  for (const disk of DISKS) fs.copyFileSync(path.join(from, disk), path.join(to, disk));
}

async function saveMoment(guest, folder) {
  guest.hangUp();
  await guest.monitor('savevm booted');
  fs.mkdirSync(folder, { recursive: true });
  await guest.stop(folder);
  fs.writeFileSync(path.join(folder, 'ready'), '');
}

/** Builds and boots the image, unless the cache has it. Returns its folder. */
export async function prepareImage(wide = false) {
  const image = imageFolder(wide);
  if (isReady(image)) return image;
  fs.mkdirSync(image, { recursive: true });
  execFileSync(path.join(here, 'build-image'), [image, ...wide ? ['wide'] : []], { stdio: ['ignore', 2, 2], timeout: 1_200_000 });
  const guest = await Guest.launch(image, (cwd) => {
    execFileSync('qemu-img', ['create', '-qf', 'qcow2', '-F', 'raw', '-b', `${image}/base.raw`, 'os.qcow2'], { cwd });
    execFileSync('qemu-img', ['create', '-qf', 'qcow2', 'sata.qcow2', '512M'], { cwd });
  }, []);
  await until('the guest has booted', () => guest.letsNewLoginIn(), 480_000);
  guest.sh('systemctl is-system-running --wait; ' +
    'modprobe -a nvme raid1 raid10 raid456 dm_mod xfs nfsd nfsv4 nf_tables && sync');
  await saveMoment(guest, image);
  return image;
}

/**
 * A guest fresh from the snapshot. The caller stops it. With a `stage`, it is fresh from a later snapshot, which is
 * taken once after `stage.setUp(guest)` and kept under `stage.name`. `{ wide: true }` gives the wide image instead.
 */
export async function startGuest(stage) {
  const image = await prepareImage(stage?.wide);
  const moment = path.join(image, stage?.name ?? '');
  if (!isReady(moment)) {
    const earlier = await startGuest();
    try {
      await stage.setUp(earlier);
    } catch (error) {
      await earlier.stop();
      throw error;
    }
    await saveMoment(earlier, moment);
  }
  const guest = await Guest.launch(image, (folder) => copyDisks(moment, folder), ['-loadvm', 'booted']);
  await until('the guest is restored', () => guest.letsNewLoginIn(), 120_000);
  guest.sh(`date --set @${Math.floor(Date.now() / 1000)}`);
  return guest;
}
