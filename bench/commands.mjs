// What execute_ssh costs beside a plain shell, and how its judge grows with a command's length. See bench/commands.
import { execFileSync } from 'node:child_process';
import { Gate, succeeded } from '../tests/support/gate.mjs';

const endings = [];
const gate = new Gate({ after: (end) => endings.push(end) });
const client = await gate.client();

/** The median time of each action in ms, taking turns. */
async function medians(rounds, ...actions) {
  const times = actions.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [i, action] of actions.entries()) {
      const start = performance.now();
      await action();
      times[i].push(performance.now() - start);
    }
  }
  return times.map((list) => list.toSorted((a, b) => a - b)[rounds >> 1]);
}

for (let i = 0; i < 2000; i++) gate.file(`tree/${i % 40}/${i}.conf`, `port = ${i}\n`);
console.log('| Command | execute_ssh, ms | sh -c, ms | Ratio |\n|---|---|---|---|');
for (const [label, command] of [['no file', 'uname -s'], ['one file', 'grep root /etc/passwd'],
  ['a glob of 50 files', `cat ${gate.files}/tree/1/*`], ['a tree of 2,000 files', `grep -r 1999 ${gate.files}/tree`]]) {
  const [ours, plain] = await medians(31, async () => succeeded(await client.call('execute_ssh', { command })), () => execFileSync('sh', ['-c', command]));
  console.log(`| ${label} | ${ours.toFixed(1)} | ${plain.toFixed(1)} | ${(ours / plain).toFixed(1)} |`);
}

// Each ends in a word that is refused, so all of it is judged and none of it runs.
console.log('\n| Shape | 1,000 characters, ms | 10,000, ms | Ratio |\n|---|---|---|---|');
for (const [label, start, piece, end] of [['stages', '', 'ls|', 'none'], ['options', 'ls -', 'l', ' --none'], ['quotes', 'none ', '\'a\'"b"', ''],
  ['awk', 'awk \'', '/[a]/;', '@\''], ['substitutions', 'none ', '"$(', '']]) {
  const judge = (length) => () => client.call('execute_ssh', { command: start + piece.repeat((length - 20) / piece.length) + end });
  const [short, long] = await medians(31, judge(1000), judge(10_000));
  console.log(`| ${label} | ${short.toFixed(1)} | ${long.toFixed(1)} | ${(long / short).toFixed(1)} |`);
}
for (const end of endings) await end();
