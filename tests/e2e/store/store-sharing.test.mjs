// A store that others use too: a second gate, a program that locks it, and a restore that replaces it.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { failed, PROBE, succeeded } from '../../support/gate.mjs';
import { ON_POSTGRES, PORT, SERVER } from '../../support/postgres.mjs';
import { listen, SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

const RESTORES = {
  'the folder is replaced': 'mv "$1" "$1.old" && cp -a "$2" "$1"',
  'the folder is emptied and filled': 'rm "$1"/* && cp -a "$2"/. "$1"',
  'the database alone is replaced': 'rm "$1"/opsgate.db* && cp -a "$2"/opsgate.db* "$1"',
  'the folder is removed': 'rm -r "$1"',
};

describe('a store that others use too', { concurrency: 2 }, () => {
  test('while another program locks it, each request is told so', async (t) => {
    const gate = new SharedGate(t, {}, { program: PROBE });
    if (gate.postgres) gate.postgres.timeout = '2s';
    gate.configure({ http: { request_timeout: '1s' } });
    const token = (await gate.start()).token('model');
    const locker = gate.postgres
      ? spawn(`${SERVER}/bin/psql`, ['-qXAt', '-h', SERVER, '-p', `${PORT}`, '-U', 'opsgate'], { env: { PGOPTIONS: `-c search_path=${gate.postgres.schema}` } })
      : spawn('sqlite3', ['-cmd', '.timeout 10000', `${gate.state}/opsgate.db`]);
    t.after(() => locker.kill());
    locker.stdin.write(`${gate.postgres ? 'BEGIN; LOCK tokens, plans, audit' : 'BEGIN EXCLUSIVE'}; SELECT 1;\n`);
    await once(locker.stdout, 'data');
    const mark = (name) => gate.api(token, 'call', { tool: 'probe_mark', arguments: { host: 'local', path: gate.file(name) } });
    const first = mark('first');
    // These find the first one waiting, before their token is checked.
    await sleep(500);
    const answers = await Promise.all([first, gate.api(token, 'pause'), ...['a', 'b', 'c', 'd', 'e', 'f'].map(mark)]);
    for (const answer of answers) failed(answer, 'UNAVAILABLE', /lock/);
    assert.deepEqual(fs.readdirSync(gate.files), []);
    await once(locker.stdin.end() && locker, 'close');
    succeeded(await mark('after'));
  });

  test('two gates give one notice for each plan and alert, and each serves a webhook that only it has', async (t) => {
    const heard = { '/both': [], '/second': [] };
    const hooks = await listen(t, ({ url, body }, response) => {
      heard[url].push(JSON.parse(body).plan_id ?? JSON.parse(body).host);
      setTimeout(() => response.end(), 60);
    });
    const config = (...paths) => ({ hosts: { gone: { root: '/nonexistent' } }, monitor: { hosts: ['gone'] }, notify: paths.map((path) => ({ url: hooks + path })) });
    const gate = await new SharedGate(t, config('/both')).start(), first = gate.server;
    // Gates on PostgreSQL have one config.
    if (!gate.postgres) gate.configure(config('/both', '/second'));
    const model = await (await gate.start()).mcp(gate.token('model'));
    const ask = async (name) => (await model.call('file_write', { host: 'local', path: gate.file(`${name}`), content: 'x' })).plan_id;
    const subjects = ['gone', ...await Promise.all([...Array(10).keys()].map(ask))];
    const hasHeardAll = (path) => until(`${path} has heard all`, () => subjects.every((subject) => heard[path].includes(subject)));
    await hasHeardAll('/both');
    first.kill('SIGTERM');
    await first.ended;
    subjects.push(await ask('after the first gate'));
    for (const path of gate.postgres ? ['/both'] : ['/both', '/second']) {
      await hasHeardAll(path);
      assert.deepEqual(heard[path].toSorted(), subjects.toSorted());
    }
  });

  for (const [how, script] of Object.entries(RESTORES)) {
    test(`when ${how}, a running opsgate changes nothing until it has opened the new state`, { skip: ON_POSTGRES && 'the files are those of SQLite' }, async (t) => {
      const gate = new SharedGate(t, {}, { program: PROBE }), backup = gate.file('backup'), mark = { host: 'local', path: gate.file('mark') };
      const token = gate.token('model');
      fs.cpSync(gate.state, backup, { recursive: true });
      const model = await (await gate.start()).mcp(token), personal = await gate.client();
      for (const client of [model, personal]) succeeded(await client.call('system_get_server_info'));
      execFileSync('sh', ['-c', script, 'sh', gate.state, backup]);
      succeeded(gate.json(['pause']));

      failed(await gate.api(token, 'call', { tool: 'probe_mark', arguments: mark }), 'UNAVAILABLE', /replaced.*Restart/);
      failed(await personal.call('probe_mark', mark), 'UNAVAILABLE', /replaced/);
      assert.equal((await gate.request('/healthz')).status, 503);
      await until('the gate says why', () => /replaced/.test(gate.said));
      await gate.reload();
      assert.equal((await gate.request('/healthz')).status, 200);
      failed(await gate.api(gate.token('next'), 'call', { tool: 'probe_mark', arguments: mark }), 'PERMISSION_DENIED', 'paused');
      assert.equal(fs.existsSync(mark.path), false);
      assert.deepEqual(gate.log().slice(-3).map((one) => one.tool), ['pause', 'token_add', 'probe_mark']);
      succeeded(gate.json(['log', '--verify']));
    });
  }

  test('a running gate follows a schema that is replaced', { skip: !ON_POSTGRES && 'it needs PostgreSQL' }, async (t) => {
    const gate = await new SharedGate(t, {}, { program: PROBE }).start(), { schema } = gate.postgres;
    const mark = (token) => gate.api(token, 'call', { tool: 'probe_mark', arguments: { host: 'local', path: gate.file('mark') } });
    const token = gate.token('model');
    succeeded(await mark(token));
    gate.sql(`ALTER SCHEMA ${schema} RENAME TO ${schema}_old`);
    assert.equal((await gate.request('/healthz')).status, 503);
    succeeded(gate.json(['pause']));
    failed(await mark(token), 'PERMISSION_DENIED', 'credential');
    failed(await mark(gate.token('next')), 'PERMISSION_DENIED', 'paused');
  });
});
