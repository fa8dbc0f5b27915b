// The main job, end to end: an MCP client finds and repairs a broken service on a real host, and a person approves.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../support/gate.mjs';
import { cases } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';

const BROKEN = '# The shop\nlisten_port = eighty\ndb_password = hunter2-canary\n';

const SHOP = `#!/bin/sh
port=$(sed -n 's/^listen_port = //p' /etc/shop/shop.conf)
case $port in *[!0-9]*) echo "/etc/shop/shop.conf line 2: listen_port is not a number: $port" >&2; exit 78;; esac
exec busybox httpd -f -p "127.0.0.1:$port" -h /usr/share
`;

const labCase = cases({ test });

labCase('a client diagnoses and repairs a failed service', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  t.after(() => guest.stop());
  guest.write('/etc/shop/shop.conf', BROKEN);
  guest.write('/usr/local/bin/shop', SHOP);
  guest.write('/etc/systemd/system/shop.service', '[Unit]\nDescription=The shop\n[Service]\nExecStart=/usr/local/bin/shop\n');
  guest.sh('chmod +x /usr/local/bin/shop; chown ops:adm /etc/shop/shop.conf; chmod 664 /etc/shop/shop.conf; ' +
    'systemctl start shop; until systemctl -q is-failed shop; do sleep 0.2; done');
  const gate = new Gate(t, { hosts: { web: { ...guest.host('ops'), sudo: true } } });
  const client = await gate.client();
  const host = 'web';

  const health = succeeded(await client.call('health_run_check', { host }));
  const finding = health.checks.find(({ status }) => status === 'CRIT');
  assert.equal(finding.check_id, 'failed_unit_shop.service');

  const [tool, args] = finding.fix_hint.split(/ (.*)/);
  assert.equal(tool, 'log_read');
  const log = succeeded(await client.call(tool, JSON.parse(args)));
  const [path] = log.entries.map(({ message }) => message).find((message) => message.includes('not a number')).split(' ');
  const { content } = succeeded(await client.call('file_read', { host, path }));
  assert.equal(content, BROKEN.replace('hunter2-canary', '[REDACTED]'));

  const edit = { host, path, old: 'listen_port = eighty', new: 'listen_port = 8080' };
  const asked = failed(await client.call('file_write', edit), 'APPROVAL_REQUIRED');
  const { plan_id } = asked;
  assert.match(asked.plan.changes[0].diff, /^-listen_port = eighty\n\+listen_port = 8080$/m);
  assert.equal(asked.approve_command, `opsgate approve ${plan_id}`);

  for (const [name, attempt] of [['file_write', { ...edit, confirmed: true }], ['plan_apply', { plan_id }], ['plan_apply', { plan_id, confirmed: true }]]) {
    assert.equal(failed(await client.call(name, attempt), 'APPROVAL_REQUIRED').plan_id, plan_id);
  }
  await assert.rejects(client.call('approve', { plan_id }), /no tool/);
  assert.equal(guest.sh(`cat ${path}`), BROKEN);

  gate.approve(plan_id);
  succeeded(await client.call('plan_apply', { plan_id }));
  assert.equal(guest.sh(`cat ${path}; stat -c '%U:%G %a' ${path}; ls -A /etc/shop`), `${BROKEN.replace('eighty', '8080')}ops:adm 664\nshop.conf\n`);

  const restarted = succeeded(await client.call('restart_service', { host, service: 'shop', wait_seconds: 200 }));
  assert.deepEqual([restarted.node, restarted.service, restarted.action, restarted.status], [host, 'shop', 'restart', 'active']);
  assert.equal(guest.sh('systemctl is-active shop'), 'active\n');
  assert.equal(succeeded(await client.call('health_get_alerts', { severity_min: 'crit' })).alerts.length, 1);
  succeeded(await client.call('health_run_check', { host, profile: 'quick' }));
  assert.deepEqual(succeeded(await client.call('health_get_alerts', { severity_min: 'crit' })).alerts, []);

  assert.deepEqual(gate.log().slice(0, 17).map(({ tool: name, outcome }) => `${name} ${outcome}`), [
    'health_run_check ok', 'log_read ok', 'file_read ok', 'file_write pending', 'file_write pending', 'file_write pending', 'plan_apply pending',
    'file_write pending', 'plan_apply pending', 'approve refused', 'approve ok', 'file_write intent', 'file_write ok', 'plan_apply ok',
    'restart_service intent', 'restart_service ok', 'health_get_alerts ok']);

  const undo = failed(await client.call('plan_undo', { plan_id }), 'APPROVAL_REQUIRED');
  gate.approve(undo.plan_id);
  succeeded(await client.call('plan_apply', { plan_id: undo.plan_id }));
  assert.equal(guest.sh(`cat ${path}`), BROKEN);
  succeeded(gate.json(['log', '--verify']));
  assert.doesNotMatch(JSON.stringify(gate.log()), /canary/);
});
