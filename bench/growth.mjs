// What the monitor costs the store over the weeks, and what a plan costs as the queue grows. See bench/growth.
import { falseClock } from '../tests/faults/rig.mjs';
import { failed, Gate } from '../tests/support/gate.mjs';
import { copyPlan } from '../tests/support/plans.mjs';
import { newStore } from '../tests/support/postgres.mjs';
import { SharedGate } from '../tests/support/shared.mjs';
import { until } from '../tests/support/wait.mjs';
import { median } from './timing.mjs';

const CHECKS_A_WEEK = 7 * 24 * 12;
const HOSTS = 96;
const WEEKS = 4;
const QUEUE = 20_000;
const endings = [];
const context = { after: (end) => endings.push(end) };

function bytesOf(gate) {
  if (!gate.postgres) return Number(gate.sql('SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size'));
  gate.sql(`VACUUM FULL ${gate.sql("SELECT string_agg(tablename, ',') FROM pg_tables WHERE schemaname = current_schema()")}`);
  return Number(gate.sql('SELECT sum(pg_total_relation_size(tablename::regclass)) FROM pg_tables WHERE schemaname = current_schema()'));
}

/** Many hosts that are checked each second stand in for one host's week. Then the clock moves on. */
async function weeksOfOneHost(postgres) {
  const gate = new SharedGate(context, {}, { postgres }), clock = falseClock(gate.home), sizes = [];
  const hosts = Object.fromEntries([...Array(HOSTS).keys()].map((at) => [`web${at}`, { root: gate.file('box') }]));
  gate.file('box/proc/loadavg', '1.25 1.00 0.50 1/100 4000\n');
  gate.file('box/proc/meminfo', 'MemTotal: 1000000 kB\nMemFree: 100000 kB\nMemAvailable: 600000 kB\n');
  gate.configure({ hosts, monitor: { every: '1s', hosts: ['web*'] } });
  Object.assign(gate.env, clock.env);
  gate.log();
  const empty = bytesOf(gate);
  for (let week = 0; week < WEEKS; week++) {
    clock.set(`+${week * 8}d`);
    await gate.start();
    await until('a week is over', () => gate.sql('SELECT coalesce(max(seq), 0) FROM audit') >= 2 * CHECKS_A_WEEK * (week + 1), 600_000);
    await gate.stop();
    sizes.push(Math.round((bytesOf(gate) - empty) / 1000));
  }
  return sizes;
}

async function queueOf(postgres, length) {
  const gate = new Gate(context, {}, { postgres }), client = await gate.client();
  const ask = async (name) => failed(await client.call('file_write', { path: gate.file(name), content: 'x' }), 'APPROVAL_REQUIRED').plan_id;
  copyPlan(gate, await ask('first'), length);
  return { ask, times: [] };
}

async function costsOfAPlan(postgres) {
  const queues = [await queueOf(postgres(), 1), await queueOf(postgres(), QUEUE)];
  for (let round = 0; round < 100; round++) for (const { ask, times } of round % 2 ? queues : queues.toReversed()) {
    const began = performance.now();
    await ask(`file${round}`);
    times.push(performance.now() - began);
  }
  return queues.map(({ times }) => median(times).toFixed(1));
}

try {
  console.log(`| Store | One host after each week, kB | A plan, ms | A plan behind ${QUEUE} others, ms |\n|---|---|---|---|`);
  for (const [store, postgres] of [['SQLite', () => null], ['PostgreSQL', newStore]]) {
    console.log(`| ${store} | ${(await weeksOfOneHost(postgres())).join(', ')} | ${(await costsOfAPlan(postgres)).join(' | ')} |`);
  }
} finally {
  for (const end of endings) await end();
}
