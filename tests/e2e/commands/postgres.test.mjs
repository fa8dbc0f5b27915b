// psql in execute_ssh, against a real server and as its superuser.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { test } from 'node:test';
import { succeeded } from '../../support/gate.mjs';
import { newStore, PORT, SERVER } from '../../support/postgres.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';
import { until } from '../../support/wait.mjs';

test("psql shows the server's status, and reaches no user's table or function", { skip: sandboxMissing() }, async (t) => {
  const { gate, standIn } = sandbox(t), { schema: role } = newStore();
  const loginAs = (user) => ['-h', SERVER, '-p', `${PORT}`, '-U', user, '-d', 'postgres'], login = loginAs(role);
  execFileSync(`${SERVER}/bin/psql`, [...loginAs('postgres'), '-c', `CREATE ROLE ${role} LOGIN SUPERUSER; CREATE SCHEMA ${role};
    CREATE TABLE ${role}.orders AS SELECT 'private' AS note; CREATE FUNCTION ${role}.round(float, int) RETURNS text AS $$ SELECT 'planted' $$ LANGUAGE sql`]);
  standIn('psql', `exec ${SERVER}/bin/psql ${login.join(' ')} "$@"`);
  const client = await gate.client(), ask = async (sql) => succeeded(await client.call('execute_ssh', { command: `psql -Atc "${sql}"` }));

  assert.equal((await ask('show port')).stdout, `${PORT}\n`);
  assert.match((await ask('select * from orders')).stderr, /"orders" does not exist/);
  assert.match((await ask('select round(1::float, 1)')).stderr, /round.* does not exist/);

  const busy = spawn(`${SERVER}/bin/psql`, [...login, '-c', `ALTER ROLE ${role} PASSWORD 'k7Qx2mVz9Lp4Tc'; SELECT pg_sleep(60)`], { stdio: 'ignore' });
  t.after(() => busy.kill('SIGINT'));
  const running = async (length) => (await ask(`select left(query, ${length}) from pg_stat_activity where usename = '${role}' and wait_event = 'PgSleep'`)).stdout;
  await until('the statement runs', () => running(5));
  for (const length of [48, 200]) assert.match(await running(length), /^ALTER ROLE \w+ PASSWORD '?\[REDACTED\]/);
});
