import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cloudGate } from '../support/cloud.mjs';
import { succeeded } from '../support/gate.mjs';
import { sshdMissing, startSshd } from '../support/sshd.mjs';

test('a registered server is listed, and is a host for the other toolsets', { skip: sshdMissing() }, async (t) => {
  const sshd = await startSshd(t);
  const gate = cloudGate(t, sshd.host);
  assert.deepEqual(succeeded(gate.call('server_info', { action: 'list' })).servers.map((s) => [s.name, s.id, s.mode]), [['web-1', '4711', 'coolify']]);
  assert.match(JSON.stringify(succeeded(gate.call('file_read', { host: 'web-1', path: gate.file('a', 'hello') }))), /hello/);
  assert.equal(sshd.logins(), 1);
});
