// What a destroy says of the backups that the provider makes.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { startCloud } from '../../fakes/cloud/server.mjs';
import { cloudGate } from '../../support/cloud.mjs';
import { failed, succeeded } from '../../support/gate.mjs';

describe('a destroy tells that the provider\'s backups go too', { concurrency: 4 }, () => {
  for (const [provider, covered, fate] of [
    ['hetzner', { backups: true }, /Hetzner's own backups of it are deleted/],
    ['linode', { backups: true }, /Linode's own backups of it are deleted/],
    ['digitalocean', { backups: true }, /DigitalOcean's own backups of it are deleted/],
    ['digitalocean', { backupIds: [53893572] }, /DigitalOcean's own backups of it are deleted/],
    ['vultr', { backups: true }, /Count Vultr's automatic backups of it as deleted/],
  ]) {
    test(`${provider}, with ${Object.keys(covered)}`, async (t) => {
      const cloud = await startCloud(provider, { t });
      const machine = cloud.add({ name: 'web-1', ip: '127.0.0.9' });
      const servers = [{ provider, id: String(machine.id), ip: machine.ip }];
      const gate = cloudGate(t, null, { servers, env: cloud.env, config: { cloud: cloud.config } });
      const destroy = (more, ...flags) => gate.run('server_manage', { action: 'destroy', server: 'web-1', ...more }, ...flags);

      const { plan, plan_id } = failed(await destroy(), 'APPROVAL_REQUIRED');
      assert.doesNotMatch(JSON.stringify(plan), /backups/i);
      gate.approve(plan_id);
      Object.assign(machine, covered);
      failed(await gate.run('plan_apply', { plan_id }), 'CONFLICT');

      assert.match(succeeded(await destroy({ dry_run: true })).plan.warnings.join(), fate);
      assert.match(succeeded(await destroy({}, '--yes')).notes.join(), fate);
    });
  }
});
