// Secrets in the forms that ordinary software keeps them in stay out of every way out, and what is none stays whole.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { failed, Gate, ROOT, sharedData, succeeded } from '../../support/gate.mjs';
import { RolesGate, SYSTEM_ANSIBLE } from '../../support/roles.mjs';

/** The texts of a list in tests/data/secrets, whose head says how it is written. */
const textsOf = (name) => fs.readFileSync(path.join(ROOT, 'tests/data/secrets', name), 'utf8').split(/\n(?!\| )/)
  .filter((text) => text && !text.startsWith('## ')).map((text) => `${text.replaceAll('\n| ', '\n')}\n`);

const bytesFor = (seed) => createHash('sha256').update(seed).digest();
const spelt = (seed, alphabet, length) => [...bytesFor(seed).subarray(0, length)].map((byte) => alphabet[byte % alphabet.length]).join('');
const LOWER = 'abcdefghijklmnopqrstuvwxyz', MIXED = `${LOWER}${LOWER.toUpperCase()}0123456789`;
const SECRETS = {
  'letters and digits': (seed) => spelt(seed, MIXED, 20),
  'lower-case letters': (seed) => spelt(seed, LOWER, 16),
  'hex': (seed) => bytesFor(seed).toString('hex').slice(0, 32),
  'base64': (seed) => bytesFor(seed).toString('base64'),
  'punctuation': (seed) => `${spelt(seed, MIXED, 4)}!${spelt(`${seed}.`, `${MIXED}#%*+^_~-`, 10)}7q`,
  'eight characters': (seed) => `${spelt(seed, MIXED, 5)}4zQ`,
};

async function setUp(t, config, options) {
  const gate = new Gate(t, { limits: { result_bytes: 200_000 }, ...config }, options);
  const { call } = await gate.client();
  return { gate, call, out: async (command) => succeeded(await call('execute_ssh', { command })).stdout };
}

/** What each way out shows of a file with this text. */
async function waysOut({ gate, call, out }, name, text) {
  const file = gate.file(name, text);
  const { plan } = succeeded(await call('file_write', { path: file, content: 'gone\n', dry_run: true }));
  return {
    file_read: succeeded(await call('file_read', { path: file })).content,
    log_read: succeeded(await call('log_read', { path: file, lines: 1000 })).lines.map((line) => `${line}\n`).join(''),
    diff: plan.changes[0].diff.split('\n').slice(2).filter((line) => line.startsWith('-')).map((line) => `${line.slice(1)}\n`).join(''),
    cat: await out(`cat ${file}`),
  };
}

/** What the record keeps of these texts as a call's arguments. They go in parts, so that no row is cut. */
function recorded({ gate }, texts) {
  const parts = Array.from({ length: Math.ceil(texts.length / 120) }, (_, n) => texts.slice(n * 120, (n + 1) * 120));
  for (const part of parts) gate.call('no_such_tool', { texts: part });
  const kept = gate.log('--limit', String(parts.length)).flatMap((row) => row.arguments.texts);
  assert.equal(kept.length, texts.length);
  return kept;
}

/** All the forms go into one file, with a line between them that ends any block. */
async function assertHidden(t, forms) {
  const world = await setUp(t);
  for (const [kind, make] of Object.entries(SECRETS)) {
    const planted = forms.map((form) => ({ secret: make(kind + form), form })).map((one) => ({ ...one, text: one.form.replaceAll('<S>', () => one.secret) }));
    const text = planted.map((one) => one.text).join('--- next text\n');
    const shown = await waysOut(world, 'app.conf', text);
    shown['the record'] = JSON.stringify(recorded(world, planted.map((one) => one.text)));
    for (const [way, content] of Object.entries(shown)) {
      assert.match(content, /\[REDACTED\]/);
      const leaked = planted.filter(({ secret }) => content.includes(secret.slice(0, 7)) || content.includes(secret.slice(-7)));
      assert.deepEqual(leaked.map((one) => one.text), [], `${kind}, through ${way}`);
    }
  }
}

async function assertWhole(t, texts) {
  const world = await setUp(t), text = texts.join('--- next text\n');
  for (const [way, content] of Object.entries(await waysOut(world, 'app.conf', text))) assert.equal(content, text, way);
  assert.deepEqual(recorded(world, texts), texts);
}

test('no secret of our list comes out', (t) => assertHidden(t, textsOf('forms.txt')));
test('every harmless text of our list comes out whole', (t) => assertWhole(t, textsOf('harmless.txt')));

const forms = sharedData('secrets/forms.jsonl'), harmless = sharedData('secrets/harmless.txt');
const linesOf = ({ file }) => fs.readFileSync(file, 'utf8').split('\n').filter(Boolean);

// A file that only its owner may read is refused as a whole, and needs no masking.
test('no secret of the outside list comes out', { skip: forms.skip }, (t) =>
  assertHidden(t, linesOf(forms).map((line) => JSON.parse(line)).filter(({ mode }) => mode !== '0600').map(({ text }) => text.replaceAll('@@', '<S>'))));
test('every harmless line of the outside list comes out whole', { skip: harmless.skip }, (t) =>
  assertWhole(t, linesOf(harmless).map((line) => `${line}\n`)));

test("a program's password is masked alike in process_list, ps, pgrep and the record", async (t) => {
  const { gate, call, out } = await setUp(t);
  for (const [words, shown] of [['mysql -pcanary', 'mysql -p[REDACTED]'], ['curl -u a:canary', 'curl -u a:[REDACTED]'],
    ['redis-cli -a canary', 'redis-cli -a [REDACTED]'], ['sshpass -p canary ssh -p 22', 'sshpass -p [REDACTED] ssh -p 22'],
    ['ldapsearch -w canary -x', 'ldapsearch -w [REDACTED] -x']]) {
    const child = spawn('sh', ['-c', 'read line', 'masking-marker', ...words.split(' ')]);
    t.after(() => child.kill());
    const listed = succeeded(await call('process_list', { text: 'masking-marker' })).processes.find(({ pid }) => pid === child.pid);
    for (const text of [listed.command, await out(`ps -o args= -p ${child.pid}`), await out('pgrep -af masking-marke[r]')]) assert.ok(text.includes(shown), text);
    await call('execute_ssh', { command: words, dry_run: true });
  }
  assert.doesNotMatch(JSON.stringify(gate.log()), /canary/);
});

test('a log that only speaks of a key keeps the lines after it', async (t) => {
  const { gate, call } = await setUp(t);
  for (const mention of ['expected -----BEGIN PRIVATE KEY----- at the top', 'no key after -----BEGIN EC PRIVATE KEY-----']) {
    const file = gate.file('app.log', `${mention}\n${'ERROR the pool is full\n'.repeat(200)}`);
    assert.equal(succeeded(await call('log_read', { path: file, text: 'pool is full', lines: 500 })).lines.length, 200);
  }
});

test('a password is masked away from its name only when it cannot be an ordinary word', async (t) => {
  const { gate, out } = await setUp(t);
  for (const [password, elsewhere] of [['postgres', 'postgres'], ['mysql', 'mysql'], ['qzkvhtbw', '[REDACTED]']]) {
    const file = gate.file('compose.yml', `image: ${password}:16\nDB_PASSWORD: ${password}\n`);
    assert.equal(await out(`cat ${file}`), `image: ${elsewhere}:16\nDB_PASSWORD: [REDACTED]\n`);
  }
  assert.equal((await out(`tail -n 1 ${gate.file('app.yml', 'password: |\n  sunshine\n')}`)).trim(), '[REDACTED]');
});

test('the reason of a denial or a pause reaches the model whole, and the record masked', async (t) => {
  const { gate, call } = await setUp(t);
  for (const [index, reason] of ['Do not touch the password: rotate it in Vault', 'Write token=canary-7 instead'].entries()) {
    const write = () => call('file_write', { path: gate.file(`new${index}`), content: 'x' });
    const { plan_id } = failed(await write(), 'APPROVAL_REQUIRED');
    succeeded(gate.json(['deny', plan_id, '--reason', reason]));
    assert.equal(succeeded(await call('plan_get', { plan_id })).reason, reason);
    const refusals = [await write(), await call('plan_apply', { plan_id })];
    succeeded(gate.json(['pause', '--reason', reason]));
    refusals.push(await write());
    succeeded(gate.json(['resume']));
    for (const refusal of refusals) assert.ok(failed(refusal, 'PERMISSION_DENIED').error.endsWith(reason), refusal.error);
  }
  assert.doesNotMatch(JSON.stringify(gate.log()), /canary/);
});

test("a role's README arrives whole", { skip: SYSTEM_ANSIBLE.skip }, (t) => {
  const gate = new RolesGate(t), readme = '# Vault\n\n```yaml\nvault_password: example-42\nurl: db://me:secret@db/\n```\n';
  gate.addRole('vault', { 'README.md': readme, 'defaults/main.yml': 'vault_password: canary\n' });
  const answer = succeeded(gate.call('get_role_documentation', { role_name: 'vault' }));
  assert.deepEqual([answer.readme, answer.defaults], [readme, { vault_password: '[REDACTED]' }]);
});

test("a role's variable that holds the content of a key stays out of the plan and the record", { skip: SYSTEM_ANSIBLE.skip }, (t) => {
  const gate = new RolesGate(t);
  gate.addRole('tunnel', { 'defaults/main.yml': 'tunnel_peers: []\ntunnel_tls_key_data: ""\ntunnel_public_key_content: ""\n' });
  const answer = succeeded(gate.plan('tunnel', {
    tunnel_peers: [{ name: 'branch', shared_key_content: 'canary one' }], tunnel_tls_key_data: 'canary two', tunnel_public_key_content: 'for all to see',
  }));
  const shown = JSON.stringify([answer, gate.log()]);
  assert.doesNotMatch(shown, /canary/);
  assert.match(shown, /for all to see/);
});

test("opsgate's own tokens are masked with no name beside them", async (t) => {
  const [inVariable, inFile, unlisted] = ['a', 'b', 'c'].map(SECRETS['letters and digits']);
  const gate = new Gate(t, null, { env: { MY_CLOUD: inVariable, VULTR_TOKEN: unlisted } }), token_file = path.join(gate.home, 'cloud');
  fs.writeFileSync(token_file, `${inFile}\n`, { mode: 0o600 });
  gate.configure({ cloud: { hetzner: { token_env: 'MY_CLOUD' }, linode: { token_file } } });
  const file = gate.file('notes', `tried ${inVariable}, ${inFile} and ${unlisted}\n`);
  assert.equal(succeeded(gate.call('file_read', { path: file })).content, 'tried [REDACTED], [REDACTED] and [REDACTED]\n');
});
