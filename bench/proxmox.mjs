// get_vms on 500 and on 5,000 guests of the fake cluster, turn by turn in one run.
import assert from 'node:assert/strict';
import { withProxmox } from '../tests/fakes/proxmox/server.mjs';
import { succeeded } from '../tests/support/gate.mjs';
import { median } from './timing.mjs';

const ROUNDS = 31;
const RESULT_BOUND = 32_000;
const endings = [];

const runs = [];
for (const size of [500, 5000]) {
  const { pve, call } = await withProxmox({ after: (end) => endings.push(end) });
  pve.guests.clear();
  for (let vmid = 100; vmid < 100 + size; vmid++) pve.add(vmid, 'qemu', pve.nodes[vmid % 3].name, `vm-${vmid}`, { status: 'running' }, { tags: 'web;eu' });
  runs.push({ size, pve, call, times: [] });
}

for (let round = 0; round < ROUNDS; round++) {
  for (const run of runs) {
    const began = performance.now();
    const result = succeeded(await run.call('get_vms'));
    run.times.push(performance.now() - began);
    Object.assign(run, { requests: run.pve.requests.splice(0).length, bytes: JSON.stringify(result).length, rows: result.guests.length });
    assert.deepEqual([result.total, run.requests, run.bytes <= RESULT_BOUND], [run.size, 1, true]);
  }
}
for (const end of endings) await end();

console.log('| Guests | Requests | Result bytes | Rows in the first page | Median ms |\n|---|---|---|---|---|');
for (const { size, requests, bytes, rows, times } of runs) console.log(`| ${size} | ${requests} | ${bytes} | ${rows} | ${median(times).toFixed(1)} |`);
const ratio = median(runs[1].times) / median(runs[0].times);
console.log(`\nTen times the guests cost ${ratio.toFixed(1)} times as much; the limit is 12.`);
process.exitCode = ratio <= 12 ? 0 : 1;
