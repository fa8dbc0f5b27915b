import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { Gate, succeeded } from '../../support/gate.mjs';

const many = (count, line) => Array.from({ length: count }, (_, at) => line(at));
const since = '2026-03-01T12:00:00Z';

async function searcher(t) {
  const gate = new Gate(t);
  const { call } = await gate.client();
  return async (lines, args, name = 'app.log') => {
    const text = `${lines.join('\n')}\n`;
    return succeeded(await call('log_read', { path: gate.file(name, name.endsWith('.gz') ? gzipSync(text) : text), ...args }));
  };
}

describe('log_read', { concurrency: 3 }, () => {
  test('older lines among newer ones do not end a search', async (t) => {
    const search = await searcher(t);
    const request = (time, status) => `::1 - - [01/Mar/2026:${time} +0000] "GET /" ${status}`;
    const errors = many(40, (at) => request(`12:${10 + at}:00`, 503));
    // A long download is logged when it ends, under the time at which it began. A clock may be wrong until it is set.
    for (const older of [[request('09:00:00', 200)], many(8000, () => request('00:00:01', 200))]) {
      for (const name of ['access.log', 'access.log.1.gz']) {
        const found = await search([request('11:59:00', 503), ...errors, ...older, request('13:00:00', 200)], { since, text: '503' }, name);
        assert.deepEqual([found.lines, found.notes, found.truncated], [errors, undefined, undefined]);
      }
    }
  });

  test('a named zone counts, and a time that is unsure or missing is told', async (t) => {
    const search = await searcher(t);
    const zoned = ['2026-03-01 06:59:00 EST early', '2026-03-01 07:01:00 EST in', '2026-03-01 20:59:00 JST early', 'Sun Mar  1 04:01:00 PST 2026 in'];
    assert.deepEqual((await search(zoned, { since })).lines, [zoned[1], zoned[3]]);
    const unsure = await search(['2026-03-01 07:00:00 CST in Chicago, and early in Shanghai'], { since });
    assert.deepEqual([unsure.lines.length, /several meanings/.test(unsure.notes)], [1, true]);
    const mixed = await search(['2026-03-01T11:00:00Z old', '1.3.26 12h30 error', '2026-03-01T12:40:00Z error', '  error at main()'], { since, text: 'error' });
    assert.deepEqual(mixed.lines, ['2026-03-01T12:40:00Z error', '  error at main()']);
    assert.match(mixed.notes.join(), /no time that can be read.*1 of those shown, and 1 left out/);
  });

  test('pages join up across windows, in a plain log and in a packed one', async (t) => {
    const search = await searcher(t);
    const lines = many(1100, (at) => `${at % 100 ? 'info' : 'error'} ${at} ${'. '.repeat(at % 100 ? 2200 : 1)}`);
    for (const name of ['app.log', 'app.log.1.gz']) {
      const errors = [];
      for (let page = { next_cursor: null }; 'next_cursor' in page;) {
        page = await search(lines, { text: 'error', limit: 7, cursor: page.next_cursor }, name);
        errors.unshift(...page.lines);
      }
      assert.deepEqual(errors, lines.filter((line) => line.startsWith('error')));
    }
  });

  test('a line that is longer than a window hides no other', async (t) => {
    const search = await searcher(t);
    for (const name of ['app.log', 'app.log.1.gz']) {
      const found = await search(['error before', '. '.repeat(2_300_000), 'error after'], { text: 'error' }, name);
      assert.deepEqual([found.lines, /passed over/.test(found.notes)], [['error before', 'error after'], true]);
    }
  });
});
