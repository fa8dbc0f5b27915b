// Files beyond the default files.readable: a person opens a folder for an hour, and a change there shows the model nothing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';
import { SharedGate } from '../../support/shared.mjs';

const asks = (envelope) => failed(envelope, 'APPROVAL_REQUIRED');

describe('outside files.readable', { concurrency: 2 }, () => {
  test('one approval opens a folder for every tool, but for its secrets, until it ends', async (t) => {
    const gate = new Gate(t, { files: {} }), client = await gate.client();
    const path = gate.file('app/app.conf', 'port = 1\n'), log = gate.file('app/logs/app.log', 'started\n'), beside = gate.file('app2/conf', 'x\n');
    const readings = [['file_read', { path }], ['log_read', { path: log }], ['execute_ssh', { command: `grep -h port ${path}` }], ['execute_ssh', { command: `grep -r start ${gate.file('app/logs')}` }]];
    for (const [tool, args] of readings) assert.doesNotMatch(JSON.stringify(asks(await client.call(tool, args))), /port = 1|started/);
    assert.equal(gate.explain('file_read', { path }).decision, 'ask');
    const { plan_id } = asks(await client.call('file_read', { path }));
    assert.match(gate.cli(['approve', plan_id, '--yes']).stdout, /app on local is outside files.readable\. An approval lets \S+ read all in it for an hour/);
    assert.equal(succeeded(await client.call('plan_apply', { plan_id })).content, 'port = 1\n');
    for (const [tool, args] of readings) succeeded(await client.call(tool, args));
    assert.match(asks(await client.call('file_write', { path, old: '1', new: '2' })).plan.changes[0].diff, /-port = 1/);

    fs.symlinkSync(beside, gate.file('app/link'));
    for (const other of [beside, gate.file('app/link')]) asks(await client.call('file_read', { path: other }));
    for (const secret of [gate.file('app/.env', 'x'), gate.file('app/private', 'x', 0o600)]) failed(await client.call('file_read', { path: secret }), 'PERMISSION_DENIED', 'files.secret');
    const [grant] = gate.json(['grants']).grants;
    assert.deepEqual(grant.allows, [`read: ${gate.file('app')} on local`]);
    assert.ok(Math.abs(Date.parse(grant.expires_at) - Date.now() - 3_600_000) < 600_000);
    succeeded(gate.json(['grants', 'revoke', grant.grant_id]));
    asks(await client.call('file_read', { path }));
  });

  test('only a person opens it, and only to the one who asked', async (t) => {
    const gate = new SharedGate(t), path = gate.file('app/conf', 'x\n');
    const hook = gate.file('../hook', '#!/bin/sh\ncat >/dev/null; echo \'{"decision":"approve"}\'\n', 0o700);
    for (const config of [{ approval: { by: 'chat' } }, { approval: { by: 'hook', hook } }, { policy: [{ tool: '*', tier: 'green' }] }]) {
      gate.configure({ files: {}, ...config });
      asks(gate.call('file_read', { path, confirmed: true }));
      asks(gate.call('execute_ssh', { command: `cat ${path}`, confirmed: true }));
    }
    for (const files of [{ outside: 'deny' }, { readable: ['/etc'] }]) {
      gate.configure({ files });
      for (const [tool, args] of [['file_read', { path }], ['file_write', { path, content: 'y' }]]) failed(gate.call(tool, args), 'PERMISSION_DENIED', 'files.readable');
    }
    gate.configure({ files: { readable: ['/etc'], outside: 'ask' } });
    await gate.start();
    const [model, other, oncall] = [gate.token('model', 'viewer'), gate.token('other'), gate.token('oncall', 'admin', '--approver')];
    const read = (token) => gate.api(token, 'call', { tool: 'file_read', arguments: { path } }), { plan_id } = asks(await read(model));
    assert.equal((await gate.api(oncall, 'review', { plan_id })).name_to_type, undefined);
    succeeded(await gate.api(oncall, 'approve', { plan_id }));
    succeeded(await read(model));
    asks(await read(other));
    for (const command of ['grep -r x /', 'head -c 1 /dev/zero']) failed(await gate.api(other, 'call', { tool: 'execute_ssh', arguments: { command } }), 'PERMISSION_DENIED');
  });

  test('a change needs only its own approval, and its plan tells nothing of the file', async (t) => {
    const gate = new Gate(t, { files: {} }), client = await gate.client(), before = 'price = 17\nmargin = 5\n', path = gate.file('app/prices', before);
    const planOf = async (args) => {
      const { plan, plan_id } = asks(await client.call('file_write', { path, ...args }));
      return { plan_id, seen: { ...plan, arguments: null } };
    };
    const right = await planOf({ old: 'price = 17', new: 'password = abcdefgh1' }), wrong = await planOf({ old: 'price = 18', new: 'password = abcdefgh1' });
    assert.deepEqual(right.seen, wrong.seen);
    assert.deepEqual((await planOf({ content: before })).seen, (await planOf({ content: 'other\n' })).seen);
    gate.approve(wrong.plan_id);
    failed(await client.call('plan_apply', { plan_id: wrong.plan_id }), 'PRECONDITION_FAILED', /occurs nowhere/);
    assert.match(gate.cli(['approve', right.plan_id, '--yes']).stdout, /\| -price = 17\n.*\n.*margin = 5/);
    succeeded(await client.call('plan_apply', { plan_id: right.plan_id }));
    assert.equal(fs.readFileSync(path, 'utf8'), 'password = abcdefgh1\nmargin = 5\n');
    const undoing = asks(await client.call('plan_undo', { plan_id: right.plan_id }));
    assert.doesNotMatch(JSON.stringify([undoing, gate.log()]), /margin/);
    asks(await client.call('file_read', { path }));
  });

  test('a plan of steps that writes and reads there takes one approval', (t) => {
    const gate = new Gate(t, { files: {} }), path = gate.file('app/conf', 'old\n');
    const steps = [{ tool: 'file_write', arguments: { path, content: 'new\n' } }, { tool: 'file_read', arguments: { path }, expect: { content: 'new' } }];
    const { plan_id } = asks(gate.call('plan_create', { reason: 'Why.', steps }));
    gate.approve(plan_id);
    assert.equal(succeeded(gate.call('plan_apply', { plan_id })).steps[1].outcome, 'passed');
  });

  test('crontabs, public certificates and plain state files are readable', { skip: sandboxMissing() }, async (t) => {
    const { gate, write } = sandbox(t, { files: {} }), client = await gate.client();
    const read = (path, mode) => write(path, 'x\n', mode) && client.call('file_read', { path });
    for (const [path, mode] of [['/var/spool/cron/crontabs/root', 0o600], ['/run/reboot-required'], ['/var/www/tls/shop.crt'], ['/var/www/id_ed25519.pub'], ['/var/www/.ssh/id_rsa.pub']]) succeeded(await read(path, mode));
    assert.equal(succeeded(await client.call('execute_ssh', { command: 'cat /var/www/.ssh/id_rsa.pub' })).stdout, 'x\n');
    for (const path of ['/var/www/.ssh/config', '/var/www/.ssh/keys.pub/deploy', '/var/www/.aws/.ssh/a.pub']) failed(await read(path), 'PERMISSION_DENIED', 'files.secret');
    asks(await read('/run/app/state'));
    for (const [path, mode] of [['/var/spool/cron/atjobs/a0001', 0o700], ['/var/www/tls/shop.key'], ['/var/www/tls/both.crt', 0o600]]) failed(await read(path, mode), 'PERMISSION_DENIED', 'files.secret');
  });
});
