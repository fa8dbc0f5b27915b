// Clients on another machine, and clients whose settings are not in the usual place. tests/clients has the makers' own.
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';
import { connect } from '../../support/shared.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';

test('the set-up of --ssh reaches opsgate through a real sshd, and its dialog approves', { skip: sshdMissing() }, async (t) => {
  const { host } = await startSshd(t);
  const gate = new Gate(t), file = gate.file('shop.conf', 'old\n');
  const { server } = succeeded(gate.json(['connect', 'claude-desktop', '--ssh', host.ssh, '--os', 'macos'], { env: { OPSGATE_STATE_DIR: gate.state } }));
  // What ~/.ssh/config says on the client's machine.
  const options = ['-F', '/dev/null', '-p', String(host.port), '-i', host.identity, '-o', `UserKnownHostsFile=${host.known_hosts}`];
  const client = await connect(t, new StdioClientTransport({ command: server.command, args: [...options, ...server.args] }));
  succeeded(await client.call('file_write', { path: file, content: 'new\n' }));
  await client.close();
  assert.deepEqual([fs.readFileSync(file, 'utf8'), gate.log('--outcome', 'intent')[0].approved_via], ['new\n', 'dialog']);
});

test("--os gives that system's file, and what its ssh needs", (t) => {
  const gate = new Gate(t, null, { env: { CODEX_HOME: '/srv/not-on-the-client' } });
  const over = (client, os) => succeeded(gate.json(['connect', client, '--ssh', 'me@box', '--os', os]));
  assert.deepEqual([over('claude-desktop', 'macos'), over('claude-desktop', 'windows'), over('cursor', 'windows'), over('codex', 'macos')].map(({ file }) => file),
    ['~/Library/Application Support/Claude/claude_desktop_config.json', '%APPDATA%\\Claude\\claude_desktop_config.json', '%USERPROFILE%\\.cursor\\mcp.json', '~/.codex/config.toml']);
  assert.deepEqual(over('claude-desktop', 'windows').server.env, { PROGRAMDATA: 'C:\\ProgramData' });
  assert.match(over('codex', 'macos').config, /^env_vars = \["SSH_AUTH_SOCK"\]$/m);
  for (const flags of [[], ['--ssh', 'box', '--write']]) failed(gate.json(['connect', 'cursor', '--os', 'windows', ...flags]), 'INVALID_ARGUMENT', /does not run on windows/);
});

test('--url gives a set-up that holds no token, and none that would send one in the clear', (t) => {
  const gate = new Gate(t, null);
  const by = (client, url = 'https://localhost:8470/', ...flags) => gate.json(['connect', client, '--url', url, ...flags]);
  assert.deepEqual(by('claude-code').server, { type: 'http', url: 'https://localhost:8470/mcp', headers: { Authorization: 'Bearer ${OPSGATE_TOKEN}' } });
  assert.deepEqual(by('cursor', 'https://localhost/mcp').server, { url: 'https://localhost/mcp', headers: { 'Authorization': 'Bearer ${env:OPSGATE_TOKEN}', 'Opsgate-Tools': 'compact' } });
  assert.equal(by('codex').config, '[mcp_servers.opsgate]\nurl = "https://localhost:8470/mcp"\nbearer_token_env_var = "OPSGATE_TOKEN"\n');
  failed(by('claude-desktop'), 'UNSUPPORTED', /--ssh/);
  failed(by('cursor', 'http://gate.invalid'), 'INVALID_ARGUMENT', /https/);
  failed(by('cursor', 'https://localhost', '--write'), 'INVALID_ARGUMENT', /only prints/);
});

test('--write goes to the file that the client reads, and hides no other', (t) => {
  const gate = new Gate(t, null);
  for (const [client, variable, below] of [['claude-code', 'CLAUDE_CONFIG_DIR', '.claude.json'], ['codex', 'CODEX_HOME', 'config.toml'], ['gemini', 'GEMINI_CLI_HOME', '.gemini/settings.json']]) {
    succeeded(gate.json(['connect', client, '--write'], { env: { [variable]: gate.files } }));
    assert.match(fs.readFileSync(gate.file(below), 'utf8'), /"serve"/);
  }
  gate.file('../.mcphost.yml', 'model: mine\n');
  failed(gate.json(['connect', 'mcphost', '--write']), 'PRECONDITION_FAILED', /\.mcphost\.yml.*would hide it/);
  assert.equal(fs.existsSync(path.join(gate.home, '.mcphost.json')), false);
});

test("Codex and Gemini are told to pass the SSH agent on, beside the user's own variables", (t) => {
  const gate = new Gate(t, null, { env: { SSH_AUTH_SOCK: '/nowhere' } });
  const written = (client, name, before) => {
    gate.file(`../${name}`, before);
    const { file, message } = succeeded(gate.json(['connect', client, '--write']));
    assert.match(message, /hides the tokens.*token_file/);
    return fs.readFileSync(file, 'utf8');
  };
  assert.deepEqual(JSON.parse(written('gemini', '.gemini/settings.json', '{"mcpServers": {"opsgate": {"env": {"A": "b"}}}}')).mcpServers.opsgate.env,
    { A: 'b', SSH_AUTH_SOCK: '${SSH_AUTH_SOCK}' });
  assert.deepEqual(written('codex', '.codex/config.toml', '').match(/^env_vars.*/gm), ['env_vars = ["SSH_AUTH_SOCK"]']);
  assert.deepEqual(written('codex', '.codex/config.toml', '[mcp_servers.opsgate]\nenv_vars = ["MINE"]\n').match(/^env_vars.*/gm), ['env_vars = ["MINE"]']);
});
