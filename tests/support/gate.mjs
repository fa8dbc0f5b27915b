// One opsgate set-up in a folder of its own, driven through the command line or the official MCP client.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { newStore, ON_POSTGRES, psql } from './postgres.mjs';

export const ROOT = path.resolve(import.meta.dirname, '../..');
const BUILD = process.env.OPSGATE_BUILD ?? path.join(ROOT, 'build');
export const OPSGATE = path.join(BUILD, 'opsgate');
/** opsgate with the extra toolset of tests/probe. */
export const PROBE = path.join(BUILD, 'tests/opsgate-probe');
export const REVISIONS = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28'];

/** Outside data that is not part of the repository. `skip` is the reason when it is absent. */
export function sharedData(name) {
  const file = path.join(ROOT, '../shared/data', name);
  return { file, skip: fs.existsSync(file) ? false : `../shared/data/${name} is absent` };
}

export function succeeded(envelope) {
  assert.equal(envelope.success, true, JSON.stringify(envelope));
  return envelope;
}

/** `detail` is the `rule`, or a pattern for the error and its hint. */
export function failed(envelope, code, detail) {
  assert.equal(envelope.code, code, JSON.stringify(envelope));
  assert.ok(envelope.error && envelope.hint, `no cause or no next step in ${JSON.stringify(envelope)}`);
  if (detail instanceof RegExp) assert.match(`${envelope.error} ${envelope.hint}`, detail);
  else if (detail) assert.equal(envelope.rule, detail, JSON.stringify(envelope));
  return envelope;
}

export class Gate {
  #endings = [];

  /**
   * `t` is a test's context, or anything with `after`. `config` is an object, the text of a file, or null for no
   * file. An object makes the folder `gate.files` readable, unless it sets `files` itself. `postgres` is its `store.postgres`.
   */
  constructor(t, config = {}, { program = OPSGATE, env = {}, postgres = ON_POSTGRES ? newStore() : null } = {}) {
    this.program = program;
    this.postgres = postgres;
    this.home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'opsgate-')));
    this.files = path.join(this.home, 'files');
    this.state = path.join(this.home, '.local/state/opsgate');
    this.configFile = path.join(this.home, '.config/opsgate/config.yaml');
    const { PATH, ASAN_OPTIONS = '', UBSAN_OPTIONS = '' } = process.env;
    this.env = { PATH, ASAN_OPTIONS, UBSAN_OPTIONS, HOME: this.home, ...env };
    fs.mkdirSync(this.files);
    if (config !== null) this.configure(config);
    t.after(async () => {
      for (const end of this.#endings) await end();
      fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
    });
  }

  configure(config) {
    const isText = typeof config === 'string' || Buffer.isBuffer(config);
    const usual = { files: { readable: [this.files, '/etc', '/var/log', '/proc', '/sys', '/usr'] } };
    if (this.postgres) usual.store = { postgres: this.postgres };
    fs.mkdirSync(path.dirname(this.configFile), { recursive: true });
    fs.writeFileSync(this.configFile, isText ? config : JSON.stringify({ ...usual, ...config }, null, 1), { mode: 0o600 });
  }

  /** The path of a file under `files`, written if there is content. */
  file(name, content, mode = 0o644) {
    const file = path.join(this.files, name);
    if (content !== undefined) {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, content);
      fs.chmodSync(file, mode);
    }
    return file;
  }

  /** Blocks this process, so use `run` or a client when a fake in it must answer. */
  cli(args, { input = '', env = {} } = {}) {
    const done = spawnSync(this.program, args,
      { input, cwd: this.home, env: { ...this.env, ...env }, encoding: 'utf8', timeout: 300_000, maxBuffer: 256 << 20 });
    assert.equal(done.signal, null, `opsgate ${args.join(' ')} was killed: ${done.stderr}`);
    return done;
  }

  json(args, options) {
    const { stdout, stderr } = this.cli(['--json', ...args], options);
    assert.ok(stdout, `no output: ${stderr}`);
    return JSON.parse(stdout);
  }

  call(tool, args = {}, ...flags) {
    return this.json(['call', tool, '-', ...flags], { input: JSON.stringify(args) });
  }

  explain(tool, args = {}) {
    return this.json(['explain', tool, JSON.stringify(args)]);
  }

  approve(planId) {
    return succeeded(this.json(['approve', planId, '--yes']));
  }

  log(...flags) {
    return this.cli(['log', '--json', ...flags]).stdout.split('\n').filter(Boolean).map((line) => JSON.parse(line));
  }

  sql(statement) {
    if (this.postgres) return psql(this.postgres, statement);
    return execFileSync('sqlite3', ['-cmd', '.timeout 10000', path.join(this.state, 'opsgate.db'), statement], { encoding: 'utf8' }).trim();
  }

  /** The rows of a query, with their columns in order. */
  rows(query) {
    if (this.postgres) return JSON.parse(this.sql(`SELECT json_agg(found) FROM (${query}) AS found`));
    return JSON.parse(execFileSync('sqlite3', ['-json', path.join(this.state, 'opsgate.db'), query]));
  }

  /** All that the store holds, as bytes: SQLite's files, or the rows of every table. */
  stored() {
    if (!this.postgres) return Buffer.concat(fs.readdirSync(this.state).map((name) => fs.readFileSync(path.join(this.state, name))));
    return Buffer.from(this.sql(`SELECT schema_to_xml('${this.postgres.schema}', false, false, '')`));
  }

  /** A process that is killed when the test ends. */
  spawn(args) {
    const child = spawn(this.program, args, { cwd: this.home, env: this.env });
    child.ended = once(child, 'close');
    this.#endings.push(() => child.kill('SIGKILL'));
    return child;
  }

  /** As `call`, without blocking. */
  async run(tool, args = {}, ...flags) {
    const child = this.spawn(['--json', 'call', tool, JSON.stringify(args), ...flags]);
    child.stderr.resume();
    return JSON.parse(Buffer.concat(await child.stdout.toArray()));
  }

  /** The official client on `opsgate serve`. Its `call` gives the envelope. `elicit` answers dialogs. */
  async client({ revision = '2025-11-25', elicit, flags = [] } = {}) {
    const era = revision >= '2026' ? { versionNegotiation: { mode: { pin: revision } } } : { supportedProtocolVersions: [revision] };
    const client = new Client({ name: 'test', version: '1' }, { capabilities: elicit ? { elicitation: { form: {} } } : {}, ...era });
    if (elicit) client.setRequestHandler('elicitation/create', async (request) => elicit(request.params));
    await client.connect(new StdioClientTransport({ command: this.program, args: ['serve', ...flags], env: this.env }));
    this.#endings.push(() => client.close());
    client.call = async (name, args = {}, options = {}) =>
      JSON.parse((await client.callTool({ name, arguments: args }, { timeout: 300_000, ...options })).content[0].text);
    return client;
  }
}
