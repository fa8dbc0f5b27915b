// Counts round trips from outside: an `ssh` on the PATH passes everything on to the real one and a real sshd, and notes
// each time that opsgate writes after having read. The far side has a made-up /sys/block.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { Machine } from '../fakes/machine.mjs';
import { Gate, succeeded } from './gate.mjs';
import { startSshd } from './sshd.mjs';

const relay = (ssh, tally, enter) => `#!${process.execPath}
const args = process.argv.slice(2);
if (args.includes('--')) args.push(${JSON.stringify(enter)} + args.pop().replace(/^\\W*exec\\W* /, ' '));
const child = require('child_process').spawn(${JSON.stringify(ssh)}, args, { stdio: ['pipe', 'pipe', 'inherit'] });
let heard = true;
process.stdin.on('data', () => { if (heard) require('fs').appendFileSync(${JSON.stringify(tally)}, '.'); heard = false; }).pipe(child.stdin);
child.stdout.on('data', () => { heard = true; }).pipe(process.stdout);
child.on('close', (status) => process.exit(status));
`;

/** For each call, in order and starting without a connection: its `trips`, `ms` and `result`. */
export async function countRoundTrips(t, disks, calls) {
  const machine = new Machine(t);
  for (let n = 0; n < disks; n++) machine.disk(`nvme${900 + n}n1`);
  const ssh = execFileSync('sh', ['-c', 'command -v ssh'], { encoding: 'utf8' }).trim();
  machine.write({ 'bin/ssh': relay(ssh, machine.at('tally'), `exec ${machine.program('env')}`), tally: '' });
  fs.chmodSync(machine.at('bin/ssh'), 0o755);
  const { host } = await startSshd(t);
  const gate = new Gate(t, { hosts: { far: { ...host, storage: { backend: 'md' } } } }, { env: { PATH: `${machine.at('bin')}:${process.env.PATH}` } });
  const client = await gate.client();
  const counts = [];
  for (const [tool, args] of calls) {
    machine.write({ tally: '' });
    const start = performance.now();
    const result = succeeded(await client.call(tool, { host: 'far', ...args }));
    counts.push({ trips: fs.statSync(machine.at('tally')).size, ms: performance.now() - start, result });
  }
  return counts;
}
