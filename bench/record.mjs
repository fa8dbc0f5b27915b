// What a call and a search cost as the record grows. See bench/record.
import assert from 'node:assert/strict';
import { Gate, succeeded } from '../tests/support/gate.mjs';
import { newStore } from '../tests/support/postgres.mjs';
import { RawClient } from '../tests/support/raw.mjs';
import { median } from './timing.mjs';

const SPAN = 512;
// Equally far past a span's end, since the newest records are searched row by row.
const SIZES = [1000, 1000 + 1952 * SPAN];
const ROUNDS = 100;
const FOUND = 20;
const START = Date.parse('2020-01-01T00:00:00Z');
const endings = [];

/** One record a second, on 25 hosts, and FOUND on a rare one. The hashes are not real: nothing here verifies them. */
function fill(gate, size) {
  const numbers = gate.postgres ? `generate_series(1::bigint, ${size}) AS numbers (value)` : `generate_series(1, ${size})`;
  const edge = size - (size % SPAN), rarely = Math.floor(size / FOUND);
  gate.log();
  gate.sql(`INSERT INTO audit SELECT value, ${START} + value * 1000, 'model', 'llm', 'file_read',
      CASE WHEN value % ${rarely} = 0 THEN 'rare' ELSE 'web' || (value % 25) END, 'green', 'ok', '{"path":"/etc/os-release"}', 2, NULL, NULL,
      '${'0'.repeat(64)}' FROM ${numbers};
    INSERT INTO audit_spans SELECT max(seq), min(seq), min(time), max(time) FROM audit WHERE seq <= ${edge} GROUP BY (seq - 1) / ${SPAN};
    INSERT INTO audit_hosts SELECT host, seq FROM audit WHERE seq <= ${edge} ORDER BY 1, 2`);
}

async function open(postgres, size) {
  const gate = new Gate({ after: (end) => endings.push(end) }, {}, { postgres });
  fill(gate, size);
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
