// Started by bench/faults. Prints each round that broke a promise, then a table, and exits with 1 if there was one.
import { CHANGES } from '../tests/faults/kinds.mjs';
import { Rig } from '../tests/faults/rig.mjs';
import { playRound, race } from '../tests/faults/round.mjs';

const [kills = 1000, firstSeed = 1] = process.argv.slice(2, 4).map(Number);
const only = new RegExp(process.argv[4] ?? '');
const chosen = process.argv[5] && { changes: Object.keys(CHANGES).filter((name) => name.includes(process.argv[5])) };
/** The files and the undo data of many more would fill the rig's small disk. */
const ROUNDS_A_RIG = 6;
/** Rounds of each fault, for every 100 kills. */
const SHARES = {
  SQLite: { 'kill': 80, 'kill with its commands': 20, 'full disk': 10, 'read-only state': 4, 'cut connection': 6, 'clock ahead': 4, 'clock back': 4 },
  PostgreSQL: { 'kill': 12, 'cut database': 6, 'lost database': 2 },
};

function tally(row, played) {
  const untouched = played.effects.every((effect) => effect === 'none');
  row.rounds++;
  row[!played.struck ? 'step not reached' : untouched ? 'no effect' : 'with effect']++;
  if (!played.broken.length) return;
  row.broken++;
  console.log(JSON.stringify(played, (key, value) => (key === 'plan' || key === 'answers' ? undefined : value)));
}

// A signal ends the run after the round in hand, with the table so far.
let stopped = false;
process.on('SIGTERM', () => { stopped = true; });

const table = {};
for (const [store, shares] of Object.entries(SHARES)) {
  if (![...Object.keys(shares), '50 racers'].some((what) => only.test(`${store}: ${what}`))) continue;
  const endings = [];
  const endRig = async () => {
    while (endings.length) await endings.pop()();
  };
  const freshRig = () => endRig().then(() => Rig.start({ after: (end) => endings.push(end) }, { postgres: store === 'PostgreSQL' }));
  let rig;
  const begin = (what) => !stopped && only.test(`${store}: ${what}`) &&
    (table[`${store}: ${what}`] = { 'rounds': 0, 'no effect': 0, 'with effect': 0, 'step not reached': 0, 'broken': 0 });
  try {
    for (const [fault, share] of Object.entries(shares)) {
      const row = begin(fault);
      // A run can be shorter than the one whose steps were counted. Such a round is judged too, and made up for.
      for (let seed = firstSeed; row && !stopped && row.rounds - row['step not reached'] < kills * share / 100; seed++) {
        if (row.rounds % ROUNDS_A_RIG === 0) rig = await freshRig();
        tally(row, await playRound(rig, fault, seed, chosen));
        if (row.rounds % 20 === 0) console.error(`${store}: ${fault}: ${JSON.stringify(row)}`);
      }
    }
    const row = begin('50 racers');
    if (row) rig = await freshRig();
    for (const change of row ? Object.keys(CHANGES).filter((name) => !CHANGES[name].rollsBack) : []) {
      const raced = await race(rig, change, 50);
      if (raced.codes.join() !== `${'CONFLICT,'.repeat(49)}ok`) raced.broken.push('not one winner and 49 conflicts');
      tally(row, { ...raced, change, struck: true });
    }
  } finally {
    await endRig();
  }
}
console.table(table);
process.exitCode = Object.values(table).some((row) => row.broken) ? 1 : 0;
