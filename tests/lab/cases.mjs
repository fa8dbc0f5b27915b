// The cases that share one guest. Any of them can run alone: `scripts/test FILE 'part of its name'`.
import assert from 'node:assert/strict';
import { test } from 'node:test';

const WANTED = process.env.OPSGATE_CASE;
let found = false;

// It comes after the file's own tests. With no test at all, no `after` hook would stop the guest.
if (WANTED) setImmediate(() => test(`a case has "${WANTED}" in its name`, () => assert.ok(found)));

/** The options of a case that CI has no time for. No case without them may need it. */
export const LONG = { skip: !WANTED && !process.env.OPSGATE_LAB_LONG && 'it takes long; set OPSGATE_LAB_LONG=1' };

/**
 * Gives a function like `context.test`. Its option `needs` lists the starts of the names of earlier cases whose
 * effects this one builds on. When one case is wanted, only those run before it.
 */
export function cases(context) {
  const known = [];
  const start = (one) => {
    found = true;
    one.needed.forEach(start);
    return one.run ??= context.test(one.name, one.options, one.body);
  };
  return (name, ...rest) => {
    const body = rest.pop(), { needs = [], ...options } = rest[0] ?? {};
    const needed = needs.map((words) => known.find((other) => other.name.startsWith(words)) ?? assert.fail(`no case before "${name}" starts with "${words}"`));
    known.push({ name, options, body, needed });
    return !WANTED || name.includes(WANTED) ? start(known.at(-1)) : undefined;
  };
}
