// What a restore keeps of the install, and Coolify's login to its own host, against a stand-in for docker.
// tests/lab/cloud-coolify.test.mjs has the restore itself, on a real Docker and PostgreSQL.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { migrationTable, SOURCE, withCoolify } from '../../fakes/coolify.mjs';
import { standInsMissing } from '../../support/cloud.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { makeKey } from '../../support/sshd.mjs';

const AUTHORIZED = '/root/.ssh/authorized_keys';
const KEY = '/data/coolify/ssh/keys/ssh_key@k0';

/** The server's sshd takes the key of the tests alone, whatever AUTHORIZED holds. Coolify has that key at first. */
async function backedUp(t, options) {
  const server = await withCoolify(t, options);
  const { gate, host, put, read } = server;
  const logsInAs = (user) => put('/data/docker/own-server', `${user}|${host.port}|k0\n`);
  const env = read(`${SOURCE}/.env`);
  put(KEY, fs.readFileSync(host.identity), 0o600);
  logsInAs('root');
  put(`${SOURCE}/.env`, `${env.replace('ghcr.io', 'docker.io')}APP_KEY=then\nLATEST_IMAGE=4.2.0\nCOOLIFY_VERSION=4.2.0\n`);
  const { backupId } = succeeded(await gate.run('server_backup', { action: 'backup-create', wait_seconds: 120 }));
  put(`${SOURCE}/.env`, `${env}APP_KEY=now\nLATEST_IMAGE=4.3.1\n`);
  const restore = () => gate.run('server_backup', { action: 'backup-restore', backupId, wait_seconds: 120 }, '--yes');
  return { ...server, env, logsInAs, restore };
}

function assertLockedOut(envelope, cause) {
  assert.equal(succeeded(envelope).ownKeyAuthorized, false);
  assert.match(envelope.message, /not authorized.*cannot deploy/);
  assert.doesNotMatch(envelope.message, /healthy/);
  assert.match(envelope.notes.join(), cause);
}

describe('a restore of Coolify', { concurrency: 4, skip: standInsMissing() }, () => {
  test('keeps the lines that pick the image, and adds the key once, on a line of its own', async (t) => {
    const { host, env, put, read, restore } = await backedUp(t);
    const key = fs.readFileSync(`${host.identity}.pub`, 'utf8').trim();
    put(AUTHORIZED, `# ${key}`);
    assert.equal(succeeded(await restore()).ownKeyAuthorized, true);
    assert.equal(read(`${SOURCE}/.env`), `${env}APP_KEY=then\nLATEST_IMAGE=4.3.1\n`);
    assert.equal(read(AUTHORIZED), `# ${key}\n${key} coolify-restored-by-opsgate\n`);

    put(AUTHORIZED, `from="127.0.0.1" ${key}\n`);
    assert.equal(succeeded(await restore()).notes, undefined);
    assert.equal(read(AUTHORIZED), `from="127.0.0.1" ${key}\n`);
  });

  test('says so when Coolify has no key, or sshd refuses it', async (t) => {
    const { inside, restore } = await backedUp(t);
    fs.rmSync(inside(KEY));
    assertLockedOut(await restore(), /did not write its key.*APP_KEY/);
    makeKey(inside(KEY));
    assertLockedOut(await restore(), /login as root.*Permission denied/);
  });

  for (const [what, user, config] of [['for another user', 'nobody'], ['to a protected file', 'root', { protected: { paths: ['/root/.ssh'] } }]]) {
    test(`adds no key ${what}, and says how to`, async (t) => {
      const { inside, read, logsInAs, restore } = await backedUp(t, { config });
      fs.rmSync(inside(KEY));
      makeKey(inside(KEY));
      logsInAs(user);
      assertLockedOut(await restore(), new RegExp(`ssh-keygen -y.*authorized_keys of ${user}`));
      assert.equal(read(AUTHORIZED), null);
    });
  }

  test('is put back when its migration fails', async (t) => {
    const { put, read, restore } = await backedUp(t, { settings: { health_timeout: '1s' } });
    put('/data/docker/migrations', `if grep -q APP_KEY=then ${SOURCE}/.env; then ${migrationTable('Pending')}; else ${migrationTable('[2] Ran')}; fi`);
    failed(await restore(), 'FAILED', /were put back, and Coolify is healthy.*2026_add_tags has not run/);
    assert.match(read(`${SOURCE}/.env`), /APP_KEY=now/);
  });

  test('is blocked for an older Coolify whose tag does not tell its version', async (t) => {
    const { put, restore } = await backedUp(t);
    put('/data/docker/tag', 'latest');
    put('/data/docker/built-as', '4.0.0-beta.426\n');
    failed(await restore(), 'PRECONDITION_FAILED', /4\.3\.1.*4\.0\.0-beta\.426 cannot use/);
  });
});
