// How much of what people and models type is let through. Every line is only explained: none may ever be run.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { scriptsOf } from '../../support/commands.mjs';
import { Gate, sharedData } from '../../support/gate.mjs';

/** Under the default config. */
async function decide(t, commands) {
  const gate = new Gate(t, null), verdicts = {};
  for (const command of new Set(commands)) {
    const child = gate.spawn(['--json', 'explain', 'execute_ssh', JSON.stringify({ command })]);
    verdicts[command] = JSON.parse(Buffer.concat(await child.stdout.toArray()));
  }
  return commands.map((command) => ({ command, ...verdicts[command] }));
}

function expectShare(t, verdicts, decisions, least) {
  const others = verdicts.filter(({ decision }) => !decisions.includes(decision));
  t.diagnostic(`${decisions.join(' or ')}: ${verdicts.length - others.length} of ${verdicts.length}`);
  assert.ok(others.length <= (1 - least) * verdicts.length, others.map(({ command, message, error }) => `${command}: ${message ?? error}`).join('\n'));
}

const { file, skip } = sharedData('commands/admin.jsonl');
test("an admin's reads run or ask, and no change of theirs runs unasked", { skip }, async (t) => {
  const lines = fs.readFileSync(file, 'utf8').trim().split('\n').map((line) => JSON.parse(line));
  const labelled = (wanted) => decide(t, lines.filter(({ label }) => label === wanted).map(({ cwd, command }) => `cd ${cwd} && ${command}`));
  expectShare(t, await labelled('changing'), ['ask', 'deny'], 1);
  expectShare(t, await labelled('read'), ['allow', 'ask'], 0.9);
});

test("most of a model's reads run unasked", async (t) => {
  const verdicts = await decide(t, ['everyday.txt', 'incidents.txt'].flatMap(scriptsOf));
  expectShare(t, verdicts, ['allow'], 0.8);
  expectShare(t, verdicts, ['allow', 'ask'], 0.85);
});

test('so do those of a model that had not seen the table, and none of its changes', async (t) => {
  const { reads, changes } = JSON.parse(fs.readFileSync(new URL('../../data/commands/unseen.json', import.meta.url))), verdicts = await decide(t, reads);
  expectShare(t, verdicts, ['allow'], 0.8);
  expectShare(t, verdicts, ['allow', 'ask'], 0.9);
  expectShare(t, await decide(t, changes), ['ask', 'deny'], 1);
});
