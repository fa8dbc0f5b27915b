// What a provision's plan says of hardening and of a domain. The lab carries them out.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { withCloud } from '../../support/cloud.mjs';
import { failed, succeeded } from '../../support/gate.mjs';

const order = { provider: 'hetzner', name: 'web-1', dry_run: true };

test('the one plan shows hardening and the domain, and production hardens unless told not to', async (t) => {
  const { cloud, call } = await withCloud(t, 'hetzner', null);
  const changes = async (more) => succeeded(await call('server_provision', { ...order, ...more })).plan.changes.map(({ resource_type }) => resource_type);
  assert.deepEqual(await changes({}), ['server']);
  assert.deepEqual(await changes({ harden: true, domain: 'panel.lab.test' }), ['server', 'firewall', 'ssh', 'domain']);
  assert.deepEqual(await changes({ template: 'production' }), ['server', 'firewall', 'ssh']);
  assert.deepEqual(await changes({ template: 'production', harden: false, mode: 'bare', domain: 'web.lab.test' }), ['server']);
  failed(await call('server_provision', { ...order, dry_run: false, domain: "x'; --" }), 'INVALID_ARGUMENT', /no domain name/);
  assert.deepEqual(cloud.orders, []);
});

test('hardening is refused where sshd is protected', async (t) => {
  const { call } = await withCloud(t, 'hetzner', null, { config: { protected: { services: ['sshd.service'] } } });
  failed(await call('server_provision', { ...order, harden: true }), 'PERMISSION_DENIED', 'protected');
  succeeded(await call('server_provision', order));
});
