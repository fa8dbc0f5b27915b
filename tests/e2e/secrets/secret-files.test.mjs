// Which files are secrets by their mode, or as copies of one.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

async function expectVerdicts(gate, { secret, open }) {
  const client = await gate.client();
  const readings = (path) => Promise.all([client.call('file_read', { path }), client.call('log_read', { path }), client.call('execute_ssh', { command: `cat '${path}'` })]);
  for (const path of secret) for (const answer of await readings(path)) assert.equal(answer.rule, 'files.secret', path);
  for (const path of open) (await readings(path)).forEach(succeeded);
  return client;
}

test('a file that only its owner may read is a secret, unless it is a log', async (t) => {
  const gate = new Gate(t);
  const client = await expectVerdicts(gate, {
    secret: [gate.file('app/settings', 'x\n', 0o600), gate.file('app/login.conf', 'x\n', 0o400), gate.file('catalog', 'x\n', 0o700)],
    open: [...['app.log', 'app.log.1', 'error_log', 'logs/current'].map((name) => gate.file(name, 'x\n', 0o600)), gate.file('shared', 'x\n', 0o640), '/proc/self/personality'],
  });
  failed(await client.call('execute_ssh', { command: `find ${gate.file('app')} -exec cat {} +` }), 'PERMISSION_DENIED', /only its owner/);
  assert.equal(succeeded(await client.call('execute_ssh', { command: `grep -r x ${gate.file('app')}` })).stdout, '');
});

test("the system's other folders of settings are judged like /etc", { skip: sandboxMissing() }, async (t) => {
  const { gate, at, write } = sandbox(t, { files: { readable: ['/usr', '/var/log'] } }, 'mount --bind settings /usr/local/etc');
  const modes = { 'settings/owner.conf': 0o600, 'settings/group.conf': 0o640, 'settings/closed/in.conf': 0o644, 'settings/open.conf': 0o644,
    'var/log/installer/syslog': 0o600, 'var/log/installer/curtin.log': 0o640, 'var/log/installer/lsb-release': 0o644, 'var/log/secure': 0o600 };
  for (const [file, mode] of Object.entries(modes)) write(file, 'x\n', mode);
  fs.chmodSync(at('settings/closed'), 0o750);
  await expectVerdicts(gate, {
    secret: ['/usr/local/etc/owner.conf', '/usr/local/etc/group.conf', '/usr/local/etc/closed/in.conf', '/var/log/installer/syslog', '/var/log/installer/curtin.log'],
    open: ['/usr/local/etc/open.conf', '/var/log/installer/lsb-release', '/var/log/secure'],
  });
});

test('a copy of a secret file is a secret', async (t) => {
  const gate = new Gate(t);
  gate.configure({ files: { readable: [gate.files, '/etc'], secret: [`${gate.files}/*.token`, gate.file('vault'), gate.file('site-2/keys'), gate.file('db/dump-1')] } });
  const made = (...names) => names.map((name) => gate.file(name, 'x\n'));
  await expectVerdicts(gate, {
    secret: [...made('.env~', 'app.env.bak', '.htpasswd.old', '#.env#', '.app.env.swp', '.env-staging', '.pgpass.before-move', '.my.cnf.dpkg-old', 'key.pem.2024-05-01',
      '.netrc copy', 'site.p12.OLD', 'api.token.bak', 'api.token~', 'vault.old/one', 'vault_backup_2023/one', 'site-2/keys.old/one', 'db.bak/dump-1'),
      '/etc/mysql/debian.cnf.orig', '/etc/wireguard.bak/wg0.conf'],
    open: made('app.conf.bak', 'environment', 'id_rsa.pub', 'id_rsa.pub.bak', 'org.gnome.keyring.service', 'process.env.js', 'vault-agent.hcl', 'api.token.md'),
  });
});
