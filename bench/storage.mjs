// SSH round trips of health_run_check and disk_list, with few disks and with many. See bench/storage.
import assert from 'node:assert/strict';
import { countRoundTrips } from '../tests/support/round-trips.mjs';

const endings = [];
const scope = { after: (end) => endings.push(end) };
const CALLS = {
  'health_run_check, quick, with the login': ['health_run_check', { profile: 'quick' }],
  'health_run_check, quick': ['health_run_check', { profile: 'quick' }],
  disk_list: ['disk_list', {}],
  raid_list: ['raid_list', {}],
};

const few = await countRoundTrips(scope, 5, Object.values(CALLS));
const many = await countRoundTrips(scope, 500, Object.values(CALLS));
for (const end of endings.reverse()) await end();

console.log('| Call | Round trips, 5 disks | Round trips, 500 disks | Time, 500 over 5 |\n|---|---|---|---|');
Object.keys(CALLS).forEach((name, n) => console.log(`| ${name} | ${few[n].trips} | ${many[n].trips} | ${(many[n].ms / few[n].ms).toFixed(1)} |`));
assert.equal(many[2].result.total, 500);
assert.ok(many[0].trips <= 3 && many[2].trips <= few[2].trips);
