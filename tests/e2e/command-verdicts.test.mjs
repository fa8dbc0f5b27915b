// What a command is taken to name, and what the answer and the record say of it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Gate, succeeded } from '../support/gate.mjs';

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
