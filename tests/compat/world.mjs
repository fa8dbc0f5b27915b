// A plan is bound to its machine and its paths. So a state is made, and later used, where both are always the same.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { OPSGATE } from '../support/gate.mjs';
import { SharedGate } from '../support/shared.mjs';

export const RELEASES = path.join(import.meta.dirname, 'releases');
/** `gate.files`, as opsgate sees it. */
export const FILES = '/mnt/files';
/** For each store, the name of a release's two files, without .sql and .json. */
export const STATES = { SQLite: 'state', PostgreSQL: 'state-postgres' };
/** The schema in a dump of PostgreSQL. */
export const SCHEMA = 'released_state';
export const SETTINGS = { files: { readable: [FILES] }, approval: { ttl: '3650d' } };

export const worldMissing = () => (process.getuid() !== 0 || spawnSync('unshare', ['--mount', '--uts', 'true']).status !== 0) &&
  'it needs root and namespaces';

/** A command to put before another, which then runs on the machine `name`, with `files` in a bare /etc. */
export function machine(t, name, files = {}) {
  const etc = fs.mkdtempSync(path.join(os.tmpdir(), 'etc-'));
  t.after(() => fs.rmSync(etc, { recursive: true }));
  const all = { passwd: 'root:x:0:0::/mnt:/bin/sh\n', group: 'root:x:0:\n', ...files };
  for (const [file, content] of Object.entries(all)) {
    fs.mkdirSync(path.dirname(path.join(etc, file)), { recursive: true });
    fs.writeFileSync(path.join(etc, file), content);
  }
  fs.symlinkSync(fs.realpathSync('/usr/bin/awk'), path.join(fs.mkdirSync(path.join(etc, 'alternatives'), { recursive: true }), 'awk'));
  return ['unshare', '--mount', '--uts', 'sh', '-c', `hostname ${name} && mount --bind ${etc} /etc && exec "$@"`, 'sh'];
}

export function worldGate(t, config, options) {
  const gate = new SharedGate(t, { ...SETTINGS, ...config }, options);
  gate.program = path.join(gate.home, 'enter');
  fs.writeFileSync(gate.program, `#!/bin/sh\nexec ${machine(t, 'compat').map((word) => `'${word}'`).join(' ')} \\
    sh -c 'mount --bind "$HOME" /mnt && HOME=/mnt exec "$@"' sh ${OPSGATE} "$@"\n`, { mode: 0o755 });
  return gate;
}

/** The output of a command that prints one JSON value a line. */
export const read = (gate, args) => gate.cli(['--json', ...args]).stdout.trim().split(/\n(?=\{)/).map((text) => JSON.parse(text));
