// Coolify's update against a stand-in for docker. tests/lab/cloud-upkeep.test.mjs has one on a real Docker.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { migrationTable, SOURCE, UPGRADE, versionsJson, withCoolify } from '../../fakes/coolify.mjs';
import { standInsMissing } from '../../support/cloud.mjs';
import { failed, succeeded } from '../../support/gate.mjs';

const update = (gate, action = 'update') => gate.run('server_maintain', { action, wait_seconds: 120 }, '--yes');
const preview = (gate) => gate.run('server_maintain', { action: 'update', dry_run: true });

describe('an update of Coolify', { concurrency: 4, skip: standInsMissing() }, () => {
  test('runs the updater beside the installer for the version in the plan, and keeps owners and modes', async (t) => {
    const { gate, asked, inside, put, read } = await withCoolify(t, { query: '?from=a/b' });
    const files = [['/data/coolify/services/x/volumes/db', 70, 0o600], ['/data/coolify/applications/y/public', 33, 0o644], [`${SOURCE}/.env`, 9999, 0o600]];
    for (const [file, owner, mode] of files) {
      put(file, read(file) ?? '');
      fs.chownSync(inside(file), owner, owner);
      fs.chmodSync(inside(file), mode);
    }
    put(`${SOURCE}/.upgrade-status`, 'error|Of an earlier update|');
    assert.deepEqual(succeeded(await preview(gate)).plan.changes.map(({ before, after }) => [before, after]), [['4.3.1', '4.3.11']]);
    const done = succeeded(await update(gate));
    assert.deepEqual(files.map(([file]) => [file, fs.statSync(inside(file)).uid, fs.statSync(inside(file)).mode & 0o777]), files);
    assert.deepEqual([done.previousVersion, done.version, done.notes, read('/data/upgrades')], ['4.3.1', '4.3.11', undefined, '4.3.11 1.0.15 ghcr.io\n']);
    assert.deepEqual([...new Set(asked)], ['/coolify/versions.json?from=a/b', '/coolify/upgrade.sh?from=a/b']);
  });

  test('is blocked when it would go back, whatever tells the installed version', async (t) => {
    const { gate, inside, put, read } = await withCoolify(t);
    for (const tag of ['4.4-rc.1', '4.3.12-beta.2', '4.3.100', '4.10.0@sha256:0a']) {
      put('/data/docker/tag', tag);
      failed(await update(gate), 'PRECONDITION_FAILED', /4\.3\.11.*downgrade/);
    }
    put('/data/docker/tag', '4.3.11-rc.2');
    succeeded(await preview(gate));

    put('/data/docker/tag', 'next');
    failed(await preview(gate), 'PRECONDITION_FAILED', /tagged next.*downgrade/);
    put('/data/docker/tag', 'latest');
    assert.match(succeeded(await preview(gate)).plan.warnings.join(), /installed version is not known/);
    put('/data/docker/built-as', '4.3.12\n4.3.1\n');
    failed(await preview(gate), 'PRECONDITION_FAILED', /4\.3\.12.*downgrade/);
    for (const file of ['tag', 'built-as']) fs.rmSync(inside(`/data/docker/${file}`));
    put(`${SOURCE}/.env`, 'COOLIFY_VERSION="4.5.0"\r\n');
    failed(await preview(gate), 'PRECONDITION_FAILED', /4\.5\.0.*downgrade/);
    assert.equal(read('/data/upgrades'), null);
  });

  test('needs a list of versions that it understands, and an approval holds for one version', async (t) => {
    const { gate, cdn, read } = await withCoolify(t);
    for (const [list, cause] of [[null, /versions\.json.*404/], ['<html>', /names no version/], [versionsJson('4.4|e reboot'), /names no version/]]) {
      cdn['versions.json'] = list;
      failed(await update(gate), 'PRECONDITION_FAILED', cause);
    }
    cdn['versions.json'] = `\ufeff${versionsJson('4.3.11').replaceAll('\n', '\r\n')}`;
    const { plan_id } = failed(await gate.run('server_maintain', { action: 'update' }), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    cdn['versions.json'] = versionsJson('4.4.0');
    failed(await gate.run('plan_apply', { plan_id, wait_seconds: 120 }), 'CONFLICT');
    assert.equal(read('/data/upgrades'), null);
  });

  test('fails with a missing, cut, idle or failing updater, and when another version runs afterwards', async (t) => {
    const { gate, cdn, read } = await withCoolify(t, { installed: '4.3.11' });
    for (const [script, cause] of [
      [null, /404/],
      ['#!/bin/bash\ntouch /data/ran\nif true; then', /no whole script/],
      ['#!/bin/bash\necho Nothing to do.', /left Coolify as it was/],
      [UPGRADE.replace(/\(sleep.*/, '(sleep .3; echo "error|No image|" >.upgrade-status) &'), /No image/],
      [UPGRADE.replace('echo "$1"', 'echo 4.3.10'), /4\.3\.10 runs, and not 4\.3\.11/],
    ]) {
      cdn['upgrade.sh'] = script;
      failed(await update(gate), 'FAILED', cause);
    }
    assert.equal(read('/data/ran'), null);
  });

  for (const [what, file, content, cause] of [
    ['a migration is pending', 'migrations', migrationTable('Pending'), /migration 2026_add_tags has not run/],
    ['its database does not answer', 'migrations', 'echo; echo "  SQLSTATE[08006] refused"; echo; exit 1', /SQLSTATE\[08006\]/],
    ['its seeder still runs', 'processes', '9999 812 790 0 12:00 ? 00:00:01 php artisan start:seeder', /still starting/],
  ]) {
    test(`is not healthy while ${what}, though /api/health says OK`, async (t) => {
      const { gate, put } = await withCoolify(t, { settings: { health_timeout: '1s' } });
      put(`/data/docker/${file}`, content);
      const { steps } = failed(await update(gate, 'maintain'), 'FAILED', cause);
      assert.deepEqual(steps.slice(1, 3).map(({ status }) => status), ['success', 'failure']);
    });
  }

  test('waits for a migration to end', async (t) => {
    const { gate, put, read } = await withCoolify(t);
    put('/data/docker/migrations', `echo >>looks; if [ $(wc -l <looks) = 1 ]; then ${migrationTable('Pending')}; else ${migrationTable('[2] Ran')}; fi`);
    succeeded(await update(gate));
    assert.equal(read('/data/docker/looks'), '\n\n');
  });

  test('says so when the migrations cannot be looked at', async (t) => {
    const { gate, put } = await withCoolify(t);
    put('/data/docker/migrations', 'echo \'exec: "php": executable file not found in $PATH\'; exit 126');
    assert.match(succeeded(await update(gate)).notes.join(), /migrations could not be checked.*php/);
  });
});
