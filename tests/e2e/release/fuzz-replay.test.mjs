// The seeds of each fuzz target, and the inputs that once broke something, without libFuzzer.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Gate, OPSGATE, ROOT } from '../../support/gate.mjs';

const SEEDS = path.join(ROOT, 'tests/fuzz/seeds');
const CANNOT_CONFINE = 77;

for (const target of fs.readdirSync(SEEDS)) {
  test(`the seeds of ${target} break nothing`, (t) => {
    const files = fs.readdirSync(path.join(SEEDS, target)).map((name) => path.join(SEEDS, target, name));
    const { status, stdout, stderr } = spawnSync(path.join(path.dirname(OPSGATE), 'tests/fuzz/fuzz-replay'), files,
      { env: { FUZZ_TARGET: target, FUZZ_FOLDER: new Gate(t).files, FUZZ_TRACE: '1' }, encoding: 'utf8', timeout: 300_000, maxBuffer: 64 << 20 });
    if (status === CANNOT_CONFINE) return t.skip('it needs Landlock and seccomp');
    assert.equal(status, 0, stderr);

    // A seed that a tool refuses at once would test nothing.
    const calls = files.flatMap((file) => fs.readFileSync(file, 'utf8').match(/^@call /gm) ?? []).length;
    const successes = stdout.match(/^[a-z_]+( \{.*\})?: \{"success":true/gm)?.length ?? 0;
    assert.ok(successes >= calls * 0.6, `only ${successes} of ${calls} calls succeed`);
    assert.doesNotMatch(stdout, /has no argument|There is no tool/);
  });
}
