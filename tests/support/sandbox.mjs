// opsgate in a mount namespace whose /var and /run are temporary folders, and where stand-ins answer for the programs
// that would change this machine.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { namespaceMissing } from '../fakes/machine.mjs';
import { Gate, OPSGATE } from './gate.mjs';

export const sandboxMissing = () => namespaceMissing() || (process.getuid() !== 0 && 'it needs root') ||
  (fs.existsSync('/usr/bin/dnf') && 'a real dnf could answer for an absent stand-in');

const DANGEROUS = ['apt-get', 'dnf', 'zypper', 'docker', 'systemctl', 'shutdown', 'reboot'];

/** `setUp` is shell text that runs in the namespace before each start. `at` gives a sandbox path as seen from outside. */
export function sandbox(t, config = {}, setUp = ':') {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'sandbox-')));
  const at = (file) => path.join(root, file);
  const write = (file, content = '', mode = 0o644) => {
    fs.mkdirSync(path.dirname(at(file)), { recursive: true });
    fs.writeFileSync(at(file), content, { mode });
    return at(file);
  };
  const standIn = (program, script) => write(`bin/${program}`, `#!/bin/sh\nroot=${root}\n${script}\n`, 0o755);
  const absent = (...programs) => programs.forEach((program) => fs.rmSync(at(`bin/${program}`)));
  for (const program of DANGEROUS) standIn(program, 'exit 99');
  for (const folder of ['var', 'run']) fs.mkdirSync(at(folder));
  write('inside', `set -e; mount --bind ${root}/var /var; mount --bind ${root}/run /run; mount --bind ${root}/bin /usr/local/sbin
    cd ${root}; ${setUp}\nexec ${OPSGATE} "$@"`);
  const gate = new Gate(t, config, { program: write('enter', `#!/bin/sh\nexec unshare --mount sh ${root}/inside "$@"\n`, 0o755) });
  t.after(() => fs.rmSync(root, { recursive: true, force: true }));
  return { gate, at, write, standIn, absent };
}
