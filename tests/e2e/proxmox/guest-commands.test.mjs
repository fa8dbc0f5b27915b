// guest_exec has the verdict of execute_ssh. The guests here run their commands on this machine, in the test's folder.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { describe, test } from 'node:test';
import { withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';

const SECRET = 'k7Qx2mVz9Lp4Tc';
const NO_NAMESPACE = spawnSync('unshare', ['-rm', 'true']).status !== 0 && 'no mount namespace can be made';
const SETTINGS = { commands: { unlisted: 'ask' } };

/** Proxmox passes the agent's bytes on as one character each. */
function giveAgent(guest) {
  Object.defineProperty(guest, 'execStatus', { get() {
    const { status, signal, stdout, stderr } = spawnSync(guest.ran[0], guest.ran.slice(1), { input: guest.input ?? '', encoding: 'latin1', maxBuffer: 1 << 24 });
    return { 'exited': 1, ...(signal ? { signal: 11 } : { exitcode: status }), 'out-data': stdout, 'err-data': stderr };
  } });
}

async function checkVerdicts(gate, run) {
  const conf = gate.file('app.conf', `port = 80\ndb_password = ${SECRET}\n`);
  const log = gate.file('access.log', `GET /café?access_token=${SECRET} 200\n`);
  fs.symlinkSync(gate.file('site.key', SECRET), gate.file('link'));
  for (const command of [`cut -d= -f2 ${conf}`, `cat ${conf} | rev`, `cat ${gate.file('link')}`, `cat ${gate.file('own', SECRET, 0o600)}`, `cat ${gate.files}/l*k`]) {
    failed(await run(command), 'PERMISSION_DENIED', 'files.secret');
  }
  const out = async (command) => succeeded(await run(command)).stdout;
  assert.equal(await out(`cut -d= -f2 ${log}; grep -c "= k7" ${conf}; cut -d= -f2 ${gate.file('plain.conf', 'port=80\n')}`), '[REDACTED] 200\n0\n80\n');
  assert.equal(await out(`wc -c ${gate.file('plain.conf')} | cut -c1; cut -d? -f1 ${log} | wc -c`), '8\n11\n');
  const lastTier = () => gate.log().findLast(({ tool }) => tool === 'guest_exec').tier;
  const read = succeeded(await run('false'));
  assert.deepEqual([read.exitCode, read.changed, lastTier()], [1, false, 'green']);
  const change = failed(await run('echo half; exit 3'), 'FAILED', /status 3/);
  assert.deepEqual([change.stdout, change.exitCode, lastTier()], ['half\n', 3, 'red']);
}

describe('commands in guests', { concurrency: 3 }, () => {
  test('by its words, before anyone is asked', async (t) => {
    const { call, use } = await withProxmox(t);
    await use({ commands: { unlisted: 'ask', deny: ['cat /etc/passwd'] }, protected: { paths: ['/srv/ledger'] } }, { guest_exec: true });
    const ask = (command) => call('guest_exec', { guest: 100, command });
    for (const [command, rule] of [['cd /etc && cat passwd', 'commands.deny'], ['cd /etc; cp shadow /tmp', 'files.secret'], ['cat /etc/app.env.bak', 'files.secret'],
      ['cd /srv; rm ledger/book', 'protected']]) failed(await ask(command), 'PERMISSION_DENIED', rule);
    failed(await ask('ls -l /etc/shadow'), 'APPROVAL_REQUIRED');
  });

  test('by its files, in a VM', async (t) => {
    const { pve, gate, apply, use } = await withProxmox(t);
    await use(SETTINGS, { guest_exec: true });
    giveAgent(pve.guests.get(100));
    const run = (command) => apply('guest_exec', { guest: 100, command });
    await checkVerdicts(gate, run);
    assert.equal(failed(await run('kill -SEGV $$'), 'FAILED', /status 139/).signal, 11);

    const long = gate.file('long.log', 'a=1\n'.repeat(20_000));
    assert.equal(succeeded(await run(`cut -d= -f2 ${long} | uniq`)).stdout, '1\n');
    fs.appendFileSync(long, `token=${SECRET}\n`);
    assert.equal(succeeded(await run(`cat ${long} | tail -1`)).stdout, 'token=[REDACTED]\n');
    failed(await run(`cut -d= -f2 ${long}`), 'FAILED', /at most 32/);
  });

  test('by its files, in a container', { skip: sshdMissing() || NO_NAMESPACE }, async (t) => {
    const ssh = { ...(await startSshd(t)).host, ssh: undefined, user: os.userInfo().username };
    const { gate, apply, use } = await withProxmox(t);
    gate.file('bin/pct', '#!/bin/sh\n[ "$1 $2 $3" = "exec 200 --" ] && shift 3 && exec "$@"\n', 0o755);
    // opsgate sets the path itself, so the login gets a mount namespace in which the stand-in is on it.
    const login = gate.file('login', `mount --bind ${gate.file('bin')} /usr/local/sbin && exec sh -c "$SSH_ORIGINAL_COMMAND"\n`);
    fs.writeFileSync(`${ssh.identity}.pub`, `command="unshare -rm sh ${login}" ${fs.readFileSync(`${ssh.identity}.pub`, 'utf8')}`);
    await use(SETTINGS, { ssh, guest_exec: true });
    await checkVerdicts(gate, (command) => apply('guest_exec', { guest: 'dns', command }));
  });
});
