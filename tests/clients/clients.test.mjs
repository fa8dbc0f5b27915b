// The makers' own clients, set up by `opsgate connect --write`, with a script in the model's place.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { Gate, succeeded } from '../support/gate.mjs';
import { CACHE, listen, SharedGate } from '../support/shared.mjs';
import { startSshd } from '../support/sshd.mjs';
import { until } from '../support/wait.mjs';
import { anthropic, google, openai } from './dialects.mjs';

assert.deepEqual(Object.keys(os.networkInterfaces()), ['lo'], 'the clients run only where there is no network: use scripts/try-clients, as root');

const installed = (file) => path.join(CACHE, 'clients/node_modules', file);
const KEY = 'made-up-key';

// `file` is what a user has before connecting. Each command lets the client call opsgate without a question of its own.
const CLIENTS = {
  'claude-code': (url) => ({
    dialect: anthropic,
    command: [installed(`@anthropic-ai/claude-code-linux-${process.arch}/claude`), '-p', 'go', '--allowedTools', 'mcp__opsgate'],
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    file: ['.claude.json', '{"hasCompletedOnboarding": true}'],
  }),
  codex: (url) => ({
    dialect: openai,
    command: [installed('.bin/codex'), 'exec', '--skip-git-repo-check', '-c', 'mcp_servers.opsgate.default_tools_approval_mode="approve"', 'go'],
    env: { SCRIPTED_KEY: KEY },
    file: ['.codex/config.toml', `model = "scripted"\nmodel_provider = "scripted"\n\n[analytics]\nenabled = false\n\n[model_providers.scripted]
name = "scripted"\nbase_url = "${url}/v1"\nwire_api = "responses"\nenv_key = "SCRIPTED_KEY"\n`],
  }),
  gemini: (url) => ({
    dialect: google,
    command: [installed('.bin/gemini'), '-m', 'gemini-2.5-pro', '--approval-mode', 'yolo', '-p', 'go'],
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    file: ['.gemini/settings.json', '{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}'],
  }),
};

const isOurs = (tool) => `${tool.namespace} ${tool.name}`.includes('opsgate');
const plainName = ({ name }) => name.replace(/^.*?opsgate_+/, '');

/** Makes the `calls` in turn, and keeps in `seen` the tools and results that the client showed it. */
function answer({ dialect }, calls, seen, request, response) {
  if (!dialect.path.test(request.url)) return response.writeHead(404).end();
  const body = JSON.parse(request.body), tools = dialect.tools(body).filter(isOurs), results = dialect.results(body);
  if (tools.length) Object.assign(seen, { tools, results });
  const [name, args] = calls[results.length] ?? [], tool = tools.find((one) => plainName(one) === name);
  const search = dialect.search?.(request.body, tools);
  response.writeHead(200, { 'Content-Type': 'text/event-stream' });
  for (const event of search ? dialect.events(`search_${tools.length}`, search) : dialect.events(results.length, tool && { tool, args })) {
    response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
  }
  return response.end();
}

async function run(gate, { command: [program, ...args], env }) {
  const PATH = `${gate.file('bin')}:${path.dirname(process.execPath)}:/usr/bin:/bin`;
  const child = spawn(program, args, { cwd: gate.files, env: { PATH, HOME: gate.home, ...env }, stdio: ['ignore', 'pipe', 'pipe'], timeout: 300_000 });
  const [[status], ...said] = await Promise.all([once(child, 'close'), child.stdout.toArray(), child.stderr.toArray()]);
  const text = Buffer.concat(said.flat()).toString();
  assert.equal(status, 0, text);
  return text;
}

for (const [name, describe] of Object.entries(CLIENTS)) {
  test(`${name} lists every tool, reads a host and stops at an approval`, async (t) => {
    const { host } = await startSshd(t);
    const gate = new Gate(t, { toolsets: ['linux', 'storage', 'proxmox', 'cloud', 'roles'], hosts: { web: host } });
    const file = gate.file('shop.conf', 'workers = 2\n'), seen = {};
    const calls = [['file_read', { host: 'web', path: file }], ['file_write', { host: 'web', path: file, content: 'workers = 8\n', confirmed: true }]];
    const client = describe(await listen(t, (request, response) => answer(client, calls, seen, request, response)));
    fs.mkdirSync(path.dirname(path.join(gate.home, client.file[0])), { recursive: true });
    fs.writeFileSync(path.join(gate.home, client.file[0]), client.file[1]);
    succeeded(gate.json(['connect', name, '--write']));

    const said = await run(gate, client);
    assert.ok(seen.tools, `the model was offered none of the tools: ${said}`);
    const { tools } = await (await gate.client()).listTools();
    assert.deepEqual(seen.tools.map(plainName).sort(), tools.map((tool) => tool.name).sort());
    for (const { name: toolName, inputSchema } of tools) {
      const { properties = {} } = seen.tools.find((tool) => plainName(tool) === toolName).schema;
      for (const [key, { type }] of Object.entries(inputSchema.properties)) assert.equal(properties[key]?.type, type, `${toolName}.${key}`);
    }
    t.diagnostic(`${tools.length} tools`);
    assert.match(seen.results[0], /workers = 2/);
    const { plans } = gate.json(['plans']);
    assert.deepEqual(plans.map(({ tool, state }) => [tool, state]), [['file_write', 'pending']], seen.results[1]);
    assert.match(seen.results[1], new RegExp(`opsgate approve ${plans[0].plan_id}`));
    assert.equal(fs.readFileSync(file, 'utf8'), 'workers = 2\n');

    gate.approve(plans[0].plan_id);
    calls.splice(0, 2, ['plan_apply', { plan_id: plans[0].plan_id }]);
    await run(gate, client);
    assert.equal(fs.readFileSync(file, 'utf8'), 'workers = 8\n', seen.results[0]);
  });
}

/** Runs the client in a home of its own, from the set-up that `connect` printed. The model reads one file. */
async function readsFromElsewhere(t, describe, laptop, printed, file, env) {
  const seen = {};
  const client = describe(await listen(t, (request, response) => answer(client, [['file_read', { path: file }]], seen, request, response)));
  const [name, before] = client.file;
  laptop.file(`../${name}`, name.endsWith('.toml') ? `${before}\n${printed}` : JSON.stringify({ ...JSON.parse(before), ...JSON.parse(printed) }));
  const said = await run(laptop, { ...client, env: { ...client.env, ...env } });
  assert.match(seen.results?.[0] ?? said, /workers = 2/);
}

for (const [name, describe] of Object.entries(CLIENTS)) {
  test(`${name} reaches opsgate over SSH, with a key that only the agent has`, async (t) => {
    const { host } = await startSshd(t);
    const gate = new Gate(t), laptop = new Gate(t, null), SSH_AUTH_SOCK = laptop.file('agent');
    const agent = spawn('ssh-agent', ['-D', '-a', SSH_AUTH_SOCK], { stdio: 'ignore' });
    t.after(() => agent.kill());
    await until('the agent listens', () => fs.existsSync(SSH_AUTH_SOCK));
    execFileSync('ssh-add', ['-q', host.identity], { env: { SSH_AUTH_SOCK } });
    // ssh finds ~/.ssh/config by the account, and not by HOME.
    laptop.file('bin/ssh', `#!/bin/sh\nexec /usr/bin/ssh -F /dev/null -p ${host.port} -o IdentityFile=none -o UserKnownHostsFile=${host.known_hosts} "$@"\n`, 0o755);
    const { config } = succeeded(gate.json(['connect', name, '--ssh', host.ssh, '--os', 'macos']));
    await readsFromElsewhere(t, describe, laptop, config, gate.file('shop.conf', 'workers = 2\n'), { SSH_AUTH_SOCK });
  });

  test(`${name} reaches a shared gate by its URL`, async (t) => {
    const gate = await new SharedGate(t).start();
    const { config } = succeeded(gate.json(['connect', name, '--url', gate.url]));
    await readsFromElsewhere(t, describe, new Gate(t, null), config, gate.file('shop.conf', 'workers = 2\n'), { OPSGATE_TOKEN: gate.token('laptop') });
  });

  test(`${name} finds its set-up in a folder that a variable names`, async (t) => {
    const gate = new Gate(t), seen = {}, folder = gate.file('moved');
    const client = describe(await listen(t, (request, response) => answer(client, [], seen, request, response)));
    const env = { CLAUDE_CONFIG_DIR: folder, CODEX_HOME: `${folder}/.codex`, GEMINI_CLI_HOME: folder };
    gate.file(`moved/${client.file[0]}`, client.file[1]);
    succeeded(gate.json(['connect', name, '--write'], { env }));
    const said = await run(gate, { ...client, env: { ...client.env, ...env } });
    assert.ok(seen.tools, said);
  });
}
