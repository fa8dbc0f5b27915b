// The manual's examples are run, and its links followed.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Gate, OPSGATE, ROOT } from '../../support/gate.mjs';
import { blocks, read, replay } from '../../support/manual.mjs';

const pages = ['README.md', ...fs.readdirSync(`${ROOT}/docs`, { recursive: true }).filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)];
const prose = (page) => read(page).replace(/^ *```[^]*?^ *```/gm, '');
/** As a shell would split it, without running anything. */
const wordsOf = (line) => execFileSync('xargs', ['printf', '%s\\0'], { input: line.replace(/\s+#.*/, ''), encoding: 'utf8' }).split('\0').slice(0, -1);

// The README's own transcript needs nginx, and is in tests/lab/plans.test.mjs.
test('the first change of "Getting started" is approved and undone as it shows', async (t) => {
  const gate = new Gate(t, null), [change, undo] = blocks('docs/getting-started.md', 'console').map((text) => text.replaceAll('/tmp/app.conf', gate.file('app.conf')));
  await replay(t, gate, change);
  assert.equal(fs.readFileSync(gate.file('app.conf'), 'utf8'), 'workers = 8\npassword = hunter2hunter2\n');
  await replay(t, gate, undo, gate.log('--outcome', 'intent')[0].plan_id);
  assert.equal(fs.readFileSync(gate.file('app.conf'), 'utf8'), 'workers = 2\npassword = hunter2hunter2\n');
});

test('every example of a config is one that opsgate takes', (t) => {
  const gate = new Gate(t, null);
  const examples = pages.flatMap((page) => blocks(page, 'yaml').map((text) => [page, text]));
  assert.ok(examples.length > 10);
  const refusals = examples.flatMap(([page, text]) => {
    fs.mkdirSync(`${gate.home}/site`, { recursive: true });
    fs.writeFileSync(`${gate.home}/site/hosts.ini`, '[production]\ndb1\n', { mode: 0o600 });
    // An example may lean on the hosts of an earlier one.
    gate.configure(/^(hosts|inventory):/m.test(text) ? text : `${text}hosts: {web: {groups: [production]}, nas: {}}\n`);
    const answer = gate.json(['tools']);
    return answer.success ? [] : [`${page}: ${answer.error}`];
  });
  assert.deepEqual(refusals, []);
});

test('every example of a command is understood', (t) => {
  // Only folders for hosts, no change allowed and no account: what is understood is refused, or finds nothing.
  const names = ['web', 'web-1', 'nas', 'db', 'db1', 'pve1', 'web1', ...Array.from({ length: 20 }, (_, at) => `web${String(at + 1).padStart(2, '0')}`)];
  const gate = new Gate(t, null);
  gate.configure({ read_only: true, toolsets: ['linux', 'storage', 'proxmox', 'cloud', 'roles'], hosts: Object.fromEntries(names.map((name) => [name, { root: gate.files }])) });
  const lines = pages.flatMap((page) => blocks(page, 'sh')).flatMap((text) => text.replaceAll('\\\n', '').split('\n')).filter((line) => line.startsWith('opsgate '));
  assert.ok(lines.length > 40);
  for (const line of new Set(lines)) {
    const words = wordsOf(line).slice(1), help = gate.cli([...words, '--help']);
    assert.equal(help.status, 0, `${line}: ${help.stderr}`);
    if (/^Tier /m.test(help.stdout) && words[0] !== 'import') {
      const answer = gate.json(words);
      assert.ok(answer.code !== 'INVALID_ARGUMENT' && answer.rule !== 'unknown_tool', `${line}: ${answer.error}`);
    } else {
      // These serve, write files or ask, and have tests of their own.
      for (const flag of line.match(/(?<= --)(?!yes|json)[a-z-]+/g) ?? []) assert.ok(help.stdout.includes(`--${flag}`), `${line}: --${flag}`);
    }
  }
});

test('the example of a tool compiles', () => {
  const folders = [`${ROOT}/src`, `${path.dirname(OPSGATE)}/scripts`].flatMap((folder) => ['-I', folder]), [input] = blocks('docs/writing-a-tool.md', 'c');
  const { status, stderr } = spawnSync('cc', ['-std=gnu17', '-D_GNU_SOURCE', '-Wall', '-Werror', '-fsyntax-only', ...folders, '-xc', '-'], { input, encoding: 'utf8' });
  assert.equal(status, 0, stderr);
});

test('every link leads somewhere', () => {
  const anchors = (page) => [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) => title.toLowerCase().replace(/[^\w -]/g, '').replaceAll(' ', '-'));
  const broken = pages.flatMap((page) => [...prose(page).replace(/`[^`\n]*`/g, '').matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, name, anchor]) => {
    const target = name ? path.resolve(ROOT, path.dirname(page), name) : path.resolve(ROOT, page);
    return !fs.existsSync(target) || (anchor && !anchors(target).includes(anchor));
  }).map(([link]) => `${page}: ${link}`));
  assert.deepEqual(broken, []);
});

test('every file of the project that a page names exists', () => {
  const named = pages.flatMap((page) => [...prose(page).matchAll(/`((?:tests|src|bench|scripts|packaging)\/[\w./-]+)[` ]/g)].map(([, name]) => name));
  assert.ok(named.includes('tests/e2e/gate/approval.test.mjs'));
  assert.deepEqual(named.filter((name) => !fs.existsSync(path.join(ROOT, name))), []);
});
