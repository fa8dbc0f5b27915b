// What a call and a search cost as the record grows. See bench/record.
import assert from 'node:assert/strict';
import { Gate, succeeded } from '../tests/support/gate.mjs';
import { newStore } from '../tests/support/postgres.mjs';
import { RawClient } from '../tests/support/raw.mjs';
import { fillRecord, FOUND, SPAN, START } from './many-records.mjs';
import { median } from './timing.mjs';

// Equally far past a span's end, since the newest records are searched row by row.
const SIZES = [1000, 1000 + 1952 * SPAN];
const ROUNDS = 100;
const endings = [];

async function open(postgres, size) {
  const gate = new Gate({ after: (end) => endings.push(end) }, {}, { postgres });
  fillRecord(gate, size);
  const client = new RawClient(gate);
  await client.initialize('2025-11-25');
  return { client, size };
}

const at = (seq) => new Date(START + seq * 1000).toISOString();
const middle = (size) => Math.floor(size / 2 / SPAN) * SPAN + 250;
const search = (filter, found = FOUND) => (size) => ['audit_search', { limit: FOUND, ...filter(size) }, found];
const MEASURES = {
  'a recorded read': () => ['system_get_server_info', {}],
  'search: 20 seconds in the middle': search((size) => ({ since: at(middle(size)), until: at(middle(size) + FOUND - 1) })),
  'search: the oldest records': search(() => ({ until: at(FOUND) })),
  'search: a busy host': search(() => ({ host: 'web7' })),
  'search: a rare host': search(() => ({ host: 'rare' })),
  'search: a host with no record': search(() => ({ host: 'none' }), 0),
};

async function time({ client, size }, measure) {
  const [name, args, found] = measure(size), began = performance.now();
  const { result } = await client.request('tools/call', { name, arguments: args });
  const ms = performance.now() - began;
  assert.equal(succeeded(JSON.parse(result.content[0].text)).records?.length, found);
  return ms;
}

try {
  console.log('| Store | Measure | 1,000 records, ms | 1,000,000 records, ms | Ratio |\n|---|---|---|---|---|');
  for (const [store, settings] of [['SQLite', () => null], ['PostgreSQL', newStore]]) {
    const gates = [await open(settings(), SIZES[0]), await open(settings(), SIZES[1])];
    for (const [title, measure] of Object.entries(MEASURES)) {
      const times = gates.map(() => []);
      for (let round = 0; round < ROUNDS; round++) for (const which of round % 2 ? [0, 1] : [1, 0]) times[which].push(await time(gates[which], measure));
      const [few, many] = times.map(median);
      console.log(`| ${store} | ${title} | ${few.toFixed(2)} | ${many.toFixed(2)} | ${(many / few).toFixed(2)} |`);
    }
  }
} finally {
  for (const end of endings) await end();
}
