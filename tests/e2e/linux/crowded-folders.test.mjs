// Folders with very many files. bench/crowded measures the time and memory for half a million.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

describe('a crowded folder', { concurrency: 2 }, () => {
  test('the pages of each order join up, on a shell and on a folder host', async (t) => {
    const gate = new Gate(t);
    gate.configure({ hosts: { box: { root: gate.files } } });
    const names = Array.from({ length: 90 }, (_, at) => `${at * 37 % 90}${'x'.repeat(at % 7 * 30)}`);
    names.forEach((name, at) => {
      if (at % 3) gate.file(name, Buffer.alloc(at * 20_000));
      else for (let part = 0; part < at / 3; part++) gate.file(`${name}/${part}`, Buffer.alloc(part ? 0 : at * 20_000, 1));
      if (!at) fs.mkdirSync(gate.file(name));
      fs.utimesSync(gate.file(name), 1e9 - at, 1e9 - at);
    });
    const folders = names.filter((_, at) => at % 3 === 0).reverse();
    const orders = { name: names.toSorted(), modified: names, size: names.toReversed(), inodes: [...folders, ...names.filter((_, at) => at % 3).sort()] };
    const { call } = await gate.client();
    for (const where of [{ host: 'local', path: gate.files }, { host: 'box', path: '/' }]) {
      for (const [sort, expected] of Object.entries(orders)) {
        const entries = [];
        for (let offset = 0; offset !== undefined;) {
          const page = succeeded(await call('file_list', { ...where, sort, offset, limit: 25 }));
          assert.equal(page.total, 90);
          entries.push(...page.entries);
          offset = page.next_offset;
        }
        assert.deepEqual(entries.map(({ name }) => name), expected, sort);
        assert.ok(entries.every((entry) => entry.type === 'file' || (sort === 'inodes' ? entry.inodes : entry.size_bytes !== null)));
      }
    }
  });

  test('a filesystem without inodes is mended, with one approval for each call', { skip: sandboxMissing() }, async (t) => {
    const { gate, write } = sandbox(t, {}, `if [ "$1" = serve ]; then mount -t tmpfs -o nr_inodes=15000 none /var/log; cd /var/log
      mkdir app sessions; : >syslog; : >syslog.1; : >app/a.log; seq -f app/a.log.20260101%g 2500 | xargs touch
      seq -f sessions/sess_%032g 13000 | xargs touch 2>/dev/null || :; fi`);
    write('var/log/.keep');
    const { call } = await gate.client();
    const mend = async (tool, args) => {
      const { plan_id, notes } = failed(await call(tool, args), 'APPROVAL_REQUIRED');
      gate.approve(plan_id);
      return { notes, ...succeeded(await call('plan_apply', { plan_id, wait_seconds: 200 })) };
    };
    const [crowded] = succeeded(await call('file_list', { path: '/var/log', sort: 'inodes' })).entries;
    assert.deepEqual([crowded.name, crowded.inodes > 12_000], ['sessions', true]);
    const reclaimed = await mend('space_reclaim', { what: 'rotated_logs' });
    assert.deepEqual([reclaimed.deleted, /sessions holds over/.test(reclaimed.notes)], [2501, true]);
    assert.equal((await mend('file_delete', { paths: ['/var/log/sessions'] })).deleted, crowded.inodes);
    assert.deepEqual((await call('file_list', { path: '/var/log', sort: 'name' })).entries.map(({ name }) => name), ['app', 'syslog']);
  });

  test('what one plan cannot hold stays with its folders, and is judged all the same', { skip: sandboxMissing() }, async (t) => {
    const { gate, write, standIn } = sandbox(t);
    write('var/tmp/old/file');
    // Long identities fill a plan with few files.
    const listing = (last) => standIn('find', `case $1 in /var/tmp/old) ;; *) exec /usr/bin/find "$@";; esac
      echo '41ed 1:1 1 2 0 0 0 /var/tmp/old//'; seq -f "81a4 1:2 1.$(printf %0100000d 0) 1 0 0 0 /var/tmp/old/%g//" 1100; echo '81a4 1:3 1 1 0 0 0 /var/tmp/old/${last}//'`);
    const { call } = await gate.client();
    listing('plain');
    const { plan } = succeeded(await call('file_delete', { paths: ['/var/tmp/old'], dry_run: true }));
    const [{ file_count, resource_type }] = plan.changes;
    assert.deepEqual([file_count > 900 && file_count < 1100, resource_type], [true, 'files in']);
    assert.match(plan.warnings.join(), /more than one plan can hold/);
    listing('PG_VERSION');
    failed(await call('file_delete', { paths: ['/var/tmp/old'], dry_run: true }), 'PERMISSION_DENIED', 'system_path');
  });
});
