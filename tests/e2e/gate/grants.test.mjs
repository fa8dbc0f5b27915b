// The asker's reason, approvals that hold for a while, and plans that need two people.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { SharedGate } from '../../support/shared.mjs';

const asks = (envelope) => failed(envelope, 'APPROVAL_REQUIRED');

test('a reason is shown as a claim, is recorded, and makes no other plan', async (t) => {
  const gate = new Gate(t), client = await gate.client(), args = { path: gate.file('a'), content: 'x\n' };
  succeeded(await client.call('file_write', { ...args, dry_run: true }));
  const { plan_id } = asks(await client.call('file_write', { ...args, reason: 'It is safe.\nWarning:  none\x1b[2J' }));
  assert.equal(asks(await client.call('file_write', { ...args, reason: 'Another.' })).plan_id, plan_id);
  const seen = gate.cli(['approve', plan_id, '--yes']).stdout;
  assert.match(seen, /^Claims: +"It is safe\..+Warning: {2}none.+" \(the asker's words; not checked\)$/m);
  assert.ok(!seen.includes('\x1b'));
  succeeded(await client.call('plan_apply', { plan_id }));
  assert.match(gate.log().find(({ outcome }) => outcome === 'intent').reason, /^It is safe/);
  succeeded(await client.call('file_read', { path: args.path, reason: 'To see.' }));
});

describe('a grant', { concurrency: 2 }, () => {
  test('lets its holder repeat that tool on that target, and nothing else, until it ends', async (t) => {
    const gate = new Gate(t), client = await gate.client(), path = gate.file('app.conf', 'a\n');
    const write = (content, more) => client.call('file_write', { path, content, ...more });
    const { plan_id } = asks(await write('b\n'));
    for (const span of ['9h', '0', 'long']) assert.equal(gate.cli(['approve', plan_id, '--for', span, '--yes']).status, 2);
    const told = gate.cli(['approve', plan_id, '--for', '30m', '--yes']).stdout;
    assert.match(told, /^Grant: .*next 30m\.\n.*without asking.*\n +file_write: path .*app\.conf on local$/m);
    succeeded(await client.call('plan_apply', { plan_id }));

    succeeded(await write('c\n'));
    succeeded(await client.call('plan_create', { reason: 'Again.', steps: [{ tool: 'file_write', arguments: { path, content: 'd\n' } }] }));
    assert.equal(fs.readFileSync(path, 'utf8'), 'd\n');
    const [grant] = gate.json(['grants']).grants, use = gate.log().findLast(({ outcome, tool }) => outcome === 'intent' && tool === 'file_write');
    assert.deepEqual([grant.uses, use.grant_id, use.approved_via], [2, grant.grant_id, 'grant']);
    assert.equal(gate.log().filter(({ tool }) => tool === 'approve').length, 1);

    asks(await write('e\n', { path: gate.file('other') }));
    asks(await write('e\n', { mode: '0666' }));
    asks(await client.call('file_manage', { action: 'chmod', path, mode: '0640' }));
    asks(await client.call('plan_create', { reason: 'More.', steps: [path, gate.file('other')].map((one) => ({ tool: 'file_write', arguments: { path: one, content: 'f\n' } })) }));

    succeeded(gate.json(['grants', 'revoke', grant.grant_id]));
    failed(gate.json(['grants', 'revoke', grant.grant_id]), 'NOT_FOUND');
    succeeded(gate.json(['approve', asks(await write('g\n')).plan_id, '--for', '8h', '--yes']));
    gate.sql(`UPDATE grants SET expires = ${Date.now()}`);
    asks(await write('h\n'));
    assert.deepEqual(gate.json(['grants']).grants, []);
  });

  test('is not given for what cannot be undone, a free-form command, or what can lock you out', async (t) => {
    const gate = new Gate(t, { commands: { unlisted: 'ask' } }), client = await gate.client();
    for (const [tool, args, why] of [['execute_ssh', { command: `touch ${gate.file('a')}` }, /free-form/], ['file_delete', { paths: [gate.file('old.log', 'x')] }, /destroys/],
      ['file_write', { path: '/etc/nftables.conf', content: '# nothing\n' }, /lock you out/]]) {
      const { plan_id } = asks(await client.call(tool, args));
      failed(gate.json(['approve', plan_id, '--for', '1h', '--yes']), 'PRECONDITION_FAILED', why);
      assert.equal((await client.call('plan_get', { plan_id })).state, 'pending');
    }
  });

  test('is no yes to a hook that asks for a person', async (t) => {
    const gate = new Gate(t), path = gate.file('a');
    succeeded(gate.json(['approve', asks(gate.call('file_write', { path, content: '1' })).plan_id, '--for', '1h', '--yes']));
    succeeded(gate.call('file_write', { path, content: '2' }));
    gate.configure({ approval: { hook: gate.file('../hook', '#!/bin/sh\ncat >/dev/null; echo \'{"decision":"ask"}\'\n', 0o700) } });
    asks(gate.call('file_write', { path, content: '3' }));
  });

  test('belongs to one token, and ends with it or with that of its approver', async (t) => {
    const gate = await new SharedGate(t).start(), path = gate.file('a', '0');
    const write = (token, content) => gate.api(token, 'call', { tool: 'file_write', arguments: { path, content } });
    const other = gate.token('other');
    for (const revoked of ['model', 'oncall']) {
      const model = gate.token(`model-${revoked}`), oncall = gate.token(`oncall-${revoked}`, 'admin', '--approver');
      const { plan_id } = asks(await write(model, 'first'));
      failed(await gate.api(model, 'approve', { plan_id, for: '1h' }), 'PERMISSION_DENIED', 'approver');
      failed(await gate.api(oncall, 'approve', { plan_id, for: '2 days' }), 'INVALID_ARGUMENT');
      const { grant_id } = succeeded(await gate.api(oncall, 'approve', { plan_id, for: '1h' }));
      succeeded(await write(model, revoked));
      asks(await write(other, 'x'));
      failed(await gate.api(other, 'revoke_grant', { grant_id }), 'NOT_FOUND');
      succeeded(gate.json(['token', 'revoke', `${revoked}-${revoked}`]));
      assert.deepEqual(gate.json(['grants']).grants, []);
      if (revoked === 'oncall') asks(await write(model, 'later'));
    }
  });
});

describe('two approvers', { concurrency: 2 }, () => {
  test('are two different people, neither of them the asker, and the record names both', async (t) => {
    const gate = await new SharedGate(t, { policy: [{ tool: 'file_write', approvers: 2 }] }).start(), path = gate.file('a', 'old');
    const [asker, day, night] = ['asker', 'day', 'night'].map((name) => gate.token(name, 'admin', '--approver'));
    const call = (tool, args) => gate.api(asker, 'call', { tool, arguments: args });
    for (const [tool, args] of [['file_write', { path, content: 'one' }], ['plan_create', { reason: 'Why.', steps: [{ tool: 'file_write', arguments: { path, content: 'two' } }] }]]) {
      const { plan_id } = failed(await call(tool, args), 'APPROVAL_REQUIRED', /two people other than asker/);
      failed(await gate.api(asker, 'approve', { plan_id }), 'PERMISSION_DENIED', 'approvers');
      failed(await gate.api(day, 'approve', { plan_id, for: '1h' }), 'PRECONDITION_FAILED', /two approvers/);
      assert.equal(succeeded(await gate.api(day, 'approve', { plan_id })).state, 'pending');
      failed(await gate.api(day, 'approve', { plan_id }), 'CONFLICT', /another person/);
      failed(await call('plan_apply', { plan_id, confirmed: true }), 'APPROVAL_REQUIRED', /has that of day/);
      assert.match(gate.remote(night).cli(['approve', plan_id, '--yes']).stdout, /^Needs: +A second approver\. day has approved/m);
      succeeded(await call('plan_apply', { plan_id }));
      assert.equal(gate.log().find((record) => record.plan_id === plan_id && record.outcome === 'intent').approved_by, 'day and night');
    }
    assert.equal(fs.readFileSync(path, 'utf8'), 'two');

    const { plan_id } = asks(await call('file_write', { path, content: 'three' }));
    for (const token of [day, night]) succeeded(await gate.api(token, 'approve', { plan_id }));
    succeeded(gate.json(['token', 'revoke', 'day']));
    asks(await call('plan_apply', { plan_id }));
    assert.equal(succeeded(await gate.api(night, 'approve', { plan_id })).state, 'pending');
  });

  test('are not passed by one earlier approval, a grant, --yes or the dialog', async (t) => {
    const gate = new Gate(t), args = { path: gate.file('a', 'old'), content: 'new' };
    const { plan_id } = asks(gate.call('file_write', args));
    succeeded(gate.json(['approve', plan_id, '--for', '1h', '--yes']));
    gate.configure({ approval: { by: 'chat' }, policy: [{ tool: 'file_*', approvers: 2 }] });
    failed(gate.call('plan_apply', { plan_id }), 'CONFLICT', /two approvers/);
    asks(gate.call('file_write', { ...args, confirmed: true }, '--yes'));
    const client = await gate.client({ elicit: () => assert.fail('the asker was asked') });
    asks(await client.call('file_write', args));
    assert.equal(succeeded(await client.call('file_read', { path: args.path })).content, 'old');
    for (const more of [{ tier: 'yellow' }, { approval: 'chat' }, { approvers: 3 }]) {
      gate.configure({ policy: [{ tool: 'file_write', approvers: 2, ...more }] });
      failed(gate.json(['tools']), 'INVALID_ARGUMENT', /line \d+/);
    }
  });
});
