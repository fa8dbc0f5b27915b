// A storage server's files in a folder. It serves as a `root:` host, or, through `program()`, as the /sys/block of a
// mount namespace in which stand-ins answer for the programs that would open a device.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const namespaceMissing = () => (spawnSync('unshare', ['--mount', 'true']).status === 0 ? false : 'it needs a mount namespace');

export class Machine {
  #minor = 0;
  #folders = new Map();

  constructor(t) {
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'machine-')));
    t.after(() => fs.rmSync(this.root, { recursive: true, force: true }));
    this.write({ 'proc/1/mountinfo': '20 1 0:20 / / rw - overlay overlay rw\n', 'proc/swaps': 'Filename\tType\n', 'etc/fstab': '' });
    this.mkdir('sys/block');
    this.standIn('wipefs', 'case "$*" in *--all*) exit 1;; esac');
    this.standIn('perl', 'shift 3; printf "free %s\\n" "$@"');
  }

  at(file) {
    return path.join(this.root, file);
  }

  mkdir(folder) {
    fs.mkdirSync(this.at(folder), { recursive: true });
  }

  write(files, under = '') {
    for (const [name, content] of Object.entries(files)) {
      this.mkdir(path.dirname(path.join(under, name)));
      fs.writeFileSync(this.at(path.join(under, name)), under ? `${content}\n` : content);
    }
  }

  link(file, target) {
    this.mkdir(path.dirname(file));
    fs.symlinkSync(target, this.at(file));
  }

  /** Returns its major:minor. */
  block(name, files = {}, folder = `sys/block/${name}`) {
    const dev = `259:${this.#minor++}`;
    this.#folders.set(name, folder);
    this.write({ size: 2 ** 21, dev, ...files }, folder);
    return dev;
  }

  disk(name, serial = `SN-${name}`, files = {}) {
    return this.block(name, { 'device/serial': `${serial}   `, 'device/model': 'Model 1', 'queue/logical_block_size': 512, ...files });
  }

  partition(disk, name) {
    return this.block(name, { partition: name.match(/\d+$/)[0], size: 2 ** 20 }, `sys/block/${disk}/${name}`);
  }

  hold(below, above) {
    this.write({ [`holders/${above}`]: '' }, this.#folders.get(below));
  }

  /** `members` maps a device to its state, in slot order. */
  md(kernelName, name, members, files = {}) {
    const own = { level: 'raid5', raid_disks: Object.keys(members).length, array_state: 'clean', degraded: 0, sync_action: 'idle',
      chunk_size: 524288, component_size: 1000000, uuid: `uuid-of-${name}`, resync_start: 'none', sync_speed_max: '200000 (system)', ...files };
    const dev = this.block(kernelName);
    this.write(own, `sys/block/${kernelName}/md`);
    Object.entries(members).forEach(([member, state], slot) => {
      this.write({ state, slot: state === 'faulty' ? 'none' : slot }, `sys/block/${kernelName}/md/dev-${member}`);
      this.hold(member, kernelName);
    });
    this.link(`dev/md/${name}`, `../${kernelName}`);
    return dev;
  }

  mount(dev, where, source, { type = 'xfs', options = 'rw' } = {}) {
    fs.appendFileSync(this.at('proc/1/mountinfo'), `30 20 ${dev} / ${where} rw shared:1 - ${type} ${source} ${options}\n`);
  }

  standIn(program, script) {
    this.write({ [`stand-ins/${program}`]: `#!/bin/sh\nstate='${this.root}'\n${script}\n` });
    fs.chmodSync(this.at(`stand-ins/${program}`), 0o755);
  }

  /** A script that runs `real` where this machine's disks are the only ones. `folders` are taken from it too. */
  program(real, folders = []) {
    const binds = ['sys/block', ...folders].map((folder) => `mount --bind "$0/${folder}" /${folder}`).join(' && ');
    const inside = `${binds} && mount --bind "$0/stand-ins" /usr/local/sbin && exec "$@"`;
    this.write({ enter: `#!/bin/sh\nexec unshare --mount sh -c '${inside}' '${this.root}' '${real}' "$@"\n` });
    fs.chmodSync(this.at('enter'), 0o755);
    return this.at('enter');
  }
}
