import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { Machine } from '../../fakes/machine.mjs';
import { failed, Gate, PROBE, ROOT, succeeded } from '../../support/gate.mjs';
import { Terminal } from '../../support/terminal.mjs';
import { until } from '../../support/wait.mjs';

/** Runs on a real terminal, and types `answer` once the screen asks. */
async function onTerminal(gate, line, answer, env = {}) {
  const child = spawn('script', ['-qec', `${gate.program} ${line}`, '/dev/null'], { env: { ...gate.env, TERM: 'xterm', ...env } });
  const closed = once(child, 'close');
  let screen = '';
  child.stdout.on('data', (chunk) => { screen += chunk; });
  if (answer !== undefined) {
    await until('it asks', () => /Approve\?|To approve, type/.test(screen));
    child.stdin.write(`${answer}\n`);
  }
  const [status] = await closed;
  return { status, screen };
}

test('alone it orients, and --version is the one in the build', (t) => {
  const gate = new Gate(t, null);
  const { status, stdout } = gate.cli([]);
  assert.ok(status === 0 && stdout.includes('opsgate connect') && stdout.split('\n').length < 15);
  assert.equal(gate.cli(['--version']).stdout, `opsgate ${/project\(opsgate VERSION (\S+)/.exec(fs.readFileSync(`${ROOT}/CMakeLists.txt`, 'utf8'))[1]}\n`);
  assert.match(gate.cli(['--help']).stdout, /approve[^]*file write/);
  assert.match(gate.cli(['log', 'read', '--help']).stdout, /--priority TEXT .*One of emerg/);
});

test("space, dash, dot and underscore all part a tool's name, and flags become its arguments", (t) => {
  const gate = new Gate(t, {}, { program: PROBE });
  const path = gate.file('a', 'text');
  for (const name of [['file', 'read'], ['file-read'], ['file.read'], ['file_read']]) assert.equal(gate.json([...name, `--path=${path}`]).content, 'text');
  const echoed = succeeded(gate.json(['probe', 'either', '--harmless', path, '--tags', 'a,b', '--tags', '--json', '--clients', '{"host":"h"}', '--timeout-ms', '5']));
  assert.deepEqual([echoed.tags, echoed.clients], [['a', 'b', '--json'], [{ host: 'h', port: 2049 }]]);
  succeeded(gate.json(['file', 'write', path, '--content-file', '-', '--yes'], { input: 'piped\n' }));
  assert.equal(fs.readFileSync(path, 'utf8'), 'piped\n');
  assert.equal(gate.log().at(-1).source, 'user');
});

test('the exit status tells the kind of answer', (t) => {
  const gate = new Gate(t);
  const path = gate.file('a');
  for (const [args, status, said] of [
    [['file', 'read', path], 1, /NOT_FOUND/], [['file', 'read'], 2, /path must be given/], [['file', 'raed'], 2, /Did you mean `opsgate file read`/],
    [['file', 'write', path, '--content', 'x', '--dry-rn'], 2, /Did you mean dry_run/], [['log', '--folow'], 2, /Did you mean --follow/], [['log', '--since', 'soon'], 2, /a time such as/],
    [['init', '--host', '[]', '--host', 'b'], 2, /given twice/], [['call', 'file_read', '{'], 2, /JSON/], [['deny'], 2, /needs its id/], [['call', 'rm_rf'], 3, /no tool/], [['file', 'read', '/etc/shadow'], 3, /secret/],
    [['file', 'write', path, '--content', 'x'], 4, /opsgate approve \w{12}/],
  ]) {
    const done = gate.cli(args);
    assert.equal(done.status, status, done.stderr);
    assert.match(done.stderr, said);
  }
});

test('output that is lost is a failure, unless its reader has left', (t) => {
  const gate = new Gate(t);
  const status = (line) => spawnSync('bash', ['-c', `set -o pipefail; "$0" ${line}`, gate.program], { env: gate.env }).status;
  const lost = ['token add a --role viewer >/dev/full', '--json tools >/dev/full', 'log >/dev/full', 'log >&-'];
  assert.deepEqual([...lost, '--help | true'].map(status), [1, 1, 1, 1, 0]);
  assert.equal(fs.statSync(`${gate.state}/owners.lock`).size, 0);
});

test('on a terminal a red tool shows its plan and asks', async (t) => {
  const gate = new Gate(t, {}, { program: PROBE });
  const path = gate.file('a', 'old\n');
  const write = `file write ${path} --content new`;
  assert.equal((await onTerminal(gate, write, '')).status, 4);
  assert.equal((await onTerminal(gate, 'approve', 'n')).status, 0);
  assert.deepEqual([gate.json(['plans', '--all']).plans[0].state, gate.cli(write.split(' ')).status, fs.readFileSync(path, 'utf8')], ['denied', 3, 'old\n']);
  const { status, screen } = await onTerminal(gate, write, 'y');
  assert.deepEqual([status, fs.readFileSync(path, 'utf8')], [0, 'new']);
  assert.ok(screen.includes('\x1b[31m  | -old'));
  const mark = gate.file('mark');
  assert.equal((await onTerminal(gate, `probe firm job ${mark}`, 'y')).status, 4);
  assert.equal((await onTerminal(gate, `probe firm job ${mark}`, mark)).status, 0);
});

test("a host's text never steers the terminal, and NO_COLOR is honoured", async (t) => {
  const gate = new Gate(t);
  const path = gate.file('name', 'a\x1b]0;title\x07\u009b\u202eb\n');
  gate.file('\x1b[2Jother', '');
  for (const line of [`file read ${path}`, `log read --path ${path}`, `file list ${gate.files}`, `file read ${path} --json`]) {
    const { screen } = await onTerminal(gate, line, undefined, { NO_COLOR: '1' });
    assert.deepEqual(['\x1b', '\x07', '\u009b', '\u202e'].filter((character) => screen.includes(character)), [], line);
    assert.match(screen, /\\(x1b|u001B)/);
  }
});

test('a table fits the terminal and leads with the verdict, and a pipe gets every column', async (t) => {
  const machine = new Machine(t);
  for (const name of ['sdb', 'sdc', 'sdd']) machine.disk(name);
  machine.md('md127', 'data', { sdb: 'in_sync', sdc: 'in_sync', sdd: 'in_sync,write_error' });
  const gate = new Gate(t, { hosts: { box: { root: machine.root, storage: { backend: 'md' } } } });
  const terminal = new Terminal(t, gate, 'stty cols 80; $OPSGATE raid list --host box');
  await terminal.status();
  assert.match(terminal.screen, /^NAME +STATE +HEALTH .*\r\ndata +online, device_errors +WARN .*\r\n\d+ more columns/m);
  assert.deepEqual(terminal.screen.split('\r\n').filter((line) => line.length > 80), []);
  assert.match(gate.cli(['raid', 'list', '--host', 'box']).stdout, /^NAME +BACKEND +DEVICE/m);
  assert.match(gate.cli(['--help']).stdout, /^opsgate lets.*\n\n +opsgate health run check/);
});

test('completion follows the tools and the config', (t) => {
  const gate = new Gate(t, { hosts: { nas: {} } });
  fs.symlinkSync(gate.program, gate.file('opsgate'));
  const complete = (line) => execFileSync('bash', ['-c', 'eval "$(opsgate completion bash)"; COMP_LINE=$1 COMP_POINT=${#1}; _opsgate; echo "${COMPREPLY[*]}"', 'bash', line],
    { env: { ...gate.env, PATH: `${gate.files}:${gate.env.PATH}` }, encoding: 'utf8' }).trim();
  assert.deepEqual(['opsgate appr', 'opsgate file wr', 'opsgate log read --pri', 'opsgate file read --host n', 'opsgate health run check --profile '].map(complete),
    ['approve', 'write', '--priority', 'nas', 'quick standard deep']);
});

test("connect gives each client's own shape", (t) => {
  const gate = new Gate(t, null);
  const plain = { command: gate.program, args: ['serve'] };
  const compact = { ...plain, args: ['serve', '--compact'] };
  for (const [client, expected] of Object.entries({
    'claude-code': { mcpServers: { opsgate: { type: 'stdio', ...plain } } }, 'claude-desktop': { mcpServers: { opsgate: plain } }, cursor: { mcpServers: { opsgate: compact } },
    vscode: { servers: { opsgate: { type: 'stdio', ...compact } } }, gemini: { mcpServers: { opsgate: plain } }, mcphost: { mcpServers: { opsgate: { type: 'local', command: [gate.program, 'serve'] } }, model: 'ollama/gpt-oss:20b', temperature: 0.2 },
  })) assert.deepEqual(JSON.parse(gate.cli(['connect', client]).stdout), expected);
  assert.equal(gate.cli(['connect', 'codex']).stdout, `[mcp_servers.opsgate]\ncommand = "${gate.program}"\nargs = ["serve"]\n`);
  const { server } = gate.json(['connect', 'cursor', '--no-compact', '--ssh', 'me@box', '--config', gate.file('my config', '')]);
  assert.deepEqual([server.command, ...server.args.slice(-2)], ['ssh', 'me@box', `${gate.program} serve --config '${gate.file('my config')}'`]);
  failed(gate.json(['connect', 'emacs']), 'INVALID_ARGUMENT', /One of claude-code/);
});

test('connect --write merges, keeps a backup, and leaves alone what it cannot keep', (t) => {
  const gate = new Gate(t, null);
  const put = (name, text) => gate.file(`../${name}`, text);
  const before = '\ufeff{"theme": 0.1,\r\n"mcpServers": {"other": {"command": "x"}, "opsgate": {"command": "old", "env": {"A": "b"}}}}';
  const file = put('.cursor/mcp.json', before);
  const { backup } = succeeded(gate.json(['connect', 'cursor', '--write']));
  assert.deepEqual(JSON.parse(fs.readFileSync(file)), { theme: 0.1, mcpServers: { other: { command: 'x' }, opsgate: { command: gate.program, env: { A: 'b' }, args: ['serve', '--compact'] } } });
  assert.equal(fs.readFileSync(backup, 'utf8'), before);
  assert.equal(succeeded(gate.json(['connect', 'cursor', '--write'])).backup, undefined);

  const toml = put('.codex/config.toml', 'model = "m"\n[mcp_servers."opsgate"]\ncommand = "old"\nargs = [\n  "x",\n]\ntool_timeout_sec = 9\n[other]\ncommand = "kept"\n');
  succeeded(gate.json(['connect', 'codex', '--write']));
  assert.equal(fs.readFileSync(toml, 'utf8'), `model = "m"\n[mcp_servers."opsgate"]\ncommand = "${gate.program}"\nargs = ["serve"]\ntool_timeout_sec = 9\n[other]\ncommand = "kept"\n`);

  // What only looks like our table, or like the end of a list, is neither.
  const notes = 'notes = """\n[mcp_servers.opsgate]\ncommand = "quoted"\n"""\n[projects]\nopsgate = 1\n[mcp_servers.opsgate]\n';
  put('.codex/config.toml', `${notes}"command" = '''\nold'''\nargs = [ # see [1]\n  "x]",\n]\nenabled = true`);
  succeeded(gate.json(['connect', 'codex', '--write']));
  assert.equal(fs.readFileSync(toml, 'utf8'), `${notes}command = "${gate.program}"\nargs = ["serve"]\nenabled = true\n`);
  for (const text of ['[mcp_servers]\nopsgate.command = "x"\n', 'mcp_servers = {}\n', '[mcp_servers.opsgate]\nurl = "x"\n', '[mcp_servers.opsgate]\nargs = [\n[other]\n', 'a\0 \0=\0']) {
    put('.codex/config.toml', text);
    failed(gate.json(['connect', 'codex', '--write']), 'PRECONDITION_FAILED', /left as it is/);
    assert.equal(fs.readFileSync(toml, 'utf8'), text);
  }
  put('.cursor/mcp.json', '{"mcpServers": {"opsgate": {"url": "x"}}}');
  failed(gate.json(['connect', 'cursor', '--write']), 'PRECONDITION_FAILED', /has a URL/);
  put('.cursor/mcp.json', '{"cost": 0.30000000000000004}');
  succeeded(gate.json(['connect', 'cursor', '--write']));
  assert.equal(JSON.parse(fs.readFileSync(file)).cost, 0.1 + 0.2);

  const commented = put('.gemini/settings.json', '{ // mine\n}');
  failed(gate.json(['connect', 'gemini', '--write']), 'PRECONDITION_FAILED', /left as it is/);
  assert.equal(fs.readFileSync(commented, 'utf8'), '{ // mine\n}');
  assert.ok(fs.existsSync(succeeded(gate.json(['connect', 'vscode', '--write'])).file));
});

test('doctor names what is wrong and how to fix it', (t) => {
  const gate = new Gate(t, null);
  assert.match(succeeded(gate.json(['doctor'])).checks.find(({ name }) => name === 'set-up').detail, /Personal/);
  gate.configure({ approval: { hook: gate.file('none') }, hosts: { box: { root: gate.file('none') }, keyless: { ssh: '127.0.0.1', identity: gate.file('none') } } });
  const { checks } = failed(gate.json(['doctor']), 'FAILED');
  assert.deepEqual(checks.filter(({ status, fix }) => status === 'FAIL' && fix).map(({ name }) => name), ['hook', 'host box', 'host keyless']);
  const blind = gate.json(['doctor'], { env: { OPSGATE_STATE_DIR: gate.file('no folder', '') } });
  assert.deepEqual(blind.checks.filter(({ name }) => ['state', 'set-up'].includes(name)).map(({ status }) => status), ['FAIL']);
});
