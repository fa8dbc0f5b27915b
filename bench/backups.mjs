// A bare backup over a real sshd on loopback. In this mount namespace alone, one of its files is large.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { cloudGate } from '../tests/support/cloud.mjs';
import { succeeded } from '../tests/support/gate.mjs';
import { startSshd } from '../tests/support/sshd.mjs';

const endings = [];
const t = { after: (end) => endings.push(end) };
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'bench-'));
t.after(() => fs.rmSync(folder, { recursive: true }));
execFileSync('mount', ['--bind', folder, '/etc/apt/apt.conf.d']);
const { host } = await startSshd(t);
const gate = cloudGate(t, host, { servers: [{ mode: 'bare' }] });

function peakKib(pid) {
  try {
    const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
    return /^Name:\topsgate/.test(status) && fs.readFileSync(`/proc/${pid}/environ`, 'utf8').includes(gate.home) ? Number(/VmHWM:\s*(\d+)/.exec(status)[1]) : 0;
  } catch {
    return 0;
  }
}

async function seconds(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

for (const mib of [16, 256]) {
  execFileSync('sh', ['-c', `head -c ${mib}M /dev/urandom >"$0/50unattended-upgrades"`, folder]);
  const plain = await seconds(() => execFileSync('sh', ['-c', 'ssh "$@" >"$0"', gate.file('plain.tar.gz'), '-F', '/dev/null', '-i', host.identity,
    '-p', String(host.port), '-o', `UserKnownHostsFile=${host.known_hosts}`, host.ssh, 'tar -C / -cz etc/apt/apt.conf.d']));
  let peak = 0;
  const watch = setInterval(() => (peak = Math.max(peak, ...fs.readdirSync('/proc').filter(Number).map(peakKib))), 200);
  const ours = await seconds(async () => succeeded(await gate.run('server_backup', { action: 'backup-create', wait_seconds: 280 })));
  clearInterval(watch);
  console.log(`${mib} MiB: ${ours.toFixed(1)} s, ${(ours / plain).toFixed(2)} times ssh and tar; largest process ${(peak / 1024).toFixed(0)} MiB`);
}
for (const end of endings.reverse()) await end();
