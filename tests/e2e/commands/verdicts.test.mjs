// What a command is taken to name, and what the answer and the record say of it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

const ASK = { commands: { unlisted: 'ask' } };

test("a path's parts are not the names of hosts or guests", async (t) => {
  const hosts = { backup: { ssh: 'root@127.0.0.9', port: 1 } };
  const gate = new Gate(t, { ...ASK, hosts, protected: { hosts: ['bin', 'backup'], guests: ['vault'] } });
  const client = await gate.client();
  const dry = (command) => client.call('execute_ssh', { host: 'local', command, dry_run: true });
  for (const command of ['chmod 755 /usr/local/bin/x', 'mkdir /srv/backup/new', 'touch srv/backup.tar', 'touch /opt/vault/x']) {
    succeeded(await dry(command));
  }
  for (const command of ['ssh backup true', 'rsync -a /srv/a root@backup:/srv', 'curl -X POST http://backup.example/x', 'curl -X POST backup/x',
    'mount //127.0.0.9/share /mnt', 'pvesh set /nodes/backup/dns', 'touch /var/lib/lxc/vault/config']) {
    assert.equal((await dry(command)).rule, 'protected', command);
  }
});

test('a read is recorded as green, unless the policy has raised it', (t) => {
  const gate = new Gate(t, { commands: { allow: ['touch ...'] } });
  for (const command of ['uname', 'cat /etc/hostname | wc -l', `touch ${gate.file('new')}`]) succeeded(gate.call('execute_ssh', { command }));
  gate.configure({ policy: [{ tool: 'execute_ssh', tier: 'red' }] });
  gate.call('execute_ssh', { command: 'uname' });
  assert.deepEqual(gate.log().map(({ tier, outcome }) => `${tier} ${outcome}`), ['green ok', 'green ok', 'yellow intent', 'yellow ok', 'red pending']);
});

test('a change that ends with a status other than 0 has failed, and a read has not', (t) => {
  const gate = new Gate(t, { commands: { unlisted: 'ask', allow: ['rmdir ...'] } });
  const crashed = failed(gate.call('execute_ssh', { command: 'echo half; sh -c "kill -SEGV \\$\\$"' }, '--yes'), 'FAILED', /status 139/);
  assert.deepEqual([crashed.stdout, crashed.exitCode, crashed.changed], ['half\n', 139, undefined]);
  assert.match(failed(gate.call('execute_ssh', { command: `rmdir ${gate.file('none')}` }), 'FAILED').stderr, /No such file/);
  assert.deepEqual(gate.log('--outcome', 'failed').map(({ tier }) => tier), ['red', 'yellow']);
  assert.equal(succeeded(gate.call('execute_ssh', { command: 'false' })).exitCode, 1);
});

test('a refusal names the tool that does the job', (t) => {
  const gate = new Gate(t);
  for (const [command, tool] of [['cd /tmp; : > x.log', 'file_write'], ['systemctl show -p Environment nginx', 'service_status']]) {
    assert.ok(failed(gate.call('execute_ssh', { command, dry_run: true }), 'PERMISSION_DENIED').hint.startsWith(tool), command);
  }
  failed(gate.call('service_restart', { service: 'nginx' }), 'PERMISSION_DENIED', /Did you mean restart_service/);
});

test('a path in commands.deny is denied however the command comes to it', async (t) => {
  const gate = new Gate(t);
  const book = gate.file('ledger/book', 'x\n');
  fs.symlinkSync(book, gate.file('shortcut'));
  gate.configure({ commands: { unlisted: 'ask', deny: ['cat /etc/passwd', `grep ${book}`, `rm ${book}`] } });
  const client = await gate.client();
  const dry = (command) => client.call('execute_ssh', { command, dry_run: true });
  for (const command of ['cd /etc && cat passwd', 'cat etc/passwd', 'cd /etc/default; sudo cat ../pass*d', `grep x ${gate.file('shortcut')}`,
    `grep -r x ${gate.file('ledger')}`, `cd ${gate.files}; cd ledger; rm book`]) {
    failed(await dry(command), 'PERMISSION_DENIED', 'commands.deny');
  }
  for (const command of ['cd /etc && cat group', 'cd /etc && head passwd', `cd ${gate.files}; rm book`]) succeeded(await dry(command));
});
