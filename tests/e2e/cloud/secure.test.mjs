// What server_secure decides before it changes a host. The changes themselves are tested in the lab.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { withCoolify } from '../../fakes/coolify.mjs';
import { cloudGate, standInsMissing, withStandIns } from '../../support/cloud.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { freePort } from '../../support/wait.mjs';

const down = async (t, options) => cloudGate(t, { ssh: 'root@127.0.0.1', port: await freePort() }, options);

test('reads are green and changes red, and safe mode refuses neither', async (t) => {
  const gate = await down(t, { config: { safe_mode: true } });
  const tiers = {
    green: ['secure-audit', 'firewall-status', 'domain-check', 'domain-info'],
    red: ['secure-setup', 'firewall-setup', 'firewall-add', 'firewall-remove', 'domain-set', 'domain-remove'],
  };
  for (const [tier, actions] of Object.entries(tiers)) {
    for (const action of actions) {
      failed(gate.call('server_secure', { action, domain: 'app.example.com', port: action === 'firewall-setup' ? null : 81 }), 'UNAVAILABLE');
      assert.equal(gate.log().at(-1).tier, tier, action);
    }
  }
});

test('a bad port is refused before any login', async (t) => {
  const gate = await down(t);
  const secure = (action, args) => gate.call('server_secure', { action, ...args });
  for (const port of [0, 65536, 80.5, '80; reboot']) failed(secure('firewall-add', { port }), 'INVALID_ARGUMENT', /port/);
  failed(secure('firewall-remove'), 'INVALID_ARGUMENT', /needs a port/);
  failed(secure('firewall-setup', { port: 2222 }), 'INVALID_ARGUMENT', /takes no port/);
  failed(secure('firewall-add', { port: 53, protocol: 'icmp' }), 'INVALID_ARGUMENT', /udp/);
});

test('a server that is down has no score and no rules', async (t) => {
  const gate = await down(t);
  for (const action of ['secure-audit', 'firewall-status']) {
    const result = failed(gate.call('server_secure', { action }), 'UNAVAILABLE');
    assert.deepEqual([result.score, result.rules], [undefined, undefined]);
  }
});

test('what a host does not tell is not made up', { skip: standInsMissing() }, async (t) => {
  const { gate, inside, standIn } = await withStandIns(t);
  for (const program of ['sshd', 'ss', 'docker', 'ufw', 'iptables', 'fail2ban-client']) standIn(program, ':');
  standIn('systemctl', 'echo the bus is down >&2; exit 1');
  failed(gate.call('server_secure', { action: 'secure-audit' }), 'PRECONDITION_FAILED', /No port of sshd/);
  failed(gate.call('server_secure', { action: 'firewall-setup', dry_run: true }), 'PRECONDITION_FAILED', /No port of sshd/);
  standIn('sshd', 'echo listenaddress 0.0.0.0:2200');
  assert.equal(succeeded(gate.call('server_secure', { action: 'secure-audit' })).checks.sshPort, 2200);
  fs.mkdirSync(inside('/run/systemd/system'), { recursive: true });
  failed(gate.call('server_secure', { action: 'secure-audit' }), 'FAILED', /the bus is down/);
});

test('the audit finds a Match block in any included file, and a file that is included under one', { skip: standInsMissing() }, async (t) => {
  const { gate, put } = await withCoolify(t);
  const answers = { sshd: 'printf "%s\\n" "listenaddress 0.0.0.0:2200" "passwordauthentication no" "permitrootlogin no"', ss: ':', systemctl: ':' };
  for (const [program, script] of Object.entries(answers)) put(`/usr/local/sbin/${program}`, `#!/bin/sh\n${script}\n`, 0o755);
  put('/etc/ssh/sshd_config', 'Include site/*.cfg\r\nMatch Address 127.0.0.9\n\tinclude "/data/office"\n');
  put('/etc/ssh/site/a.cfg', 'PermitRootLogin yes\nInclude /data/users site/*.cfg\n');
  put('/data/users', 'Match User backup\n  PasswordAuthentication yes\n');
  put('/data/office', 'PermitRootLogin yes\n');
  const { checks } = succeeded(await gate.run('server_secure', { action: 'secure-audit' }));
  assert.deepEqual([checks.passwordAuth.exceptions, checks.rootLogin.exceptions],
    [['"Match User backup" in /data/users'], ['"Match Address 127.0.0.9" in /data/office']]);
});

test('a bare server has no domain, and a protected one is not changed', async (t) => {
  const gate = await down(t, { servers: [{ mode: 'bare' }], config: { protected: { servers: ['web-1'] } } });
  failed(gate.call('server_secure', { action: 'domain-info' }), 'UNSUPPORTED', /bare/);
  failed(gate.call('server_secure', { action: 'secure-setup', server: 'web-1' }, '--yes'), 'PERMISSION_DENIED');
});
