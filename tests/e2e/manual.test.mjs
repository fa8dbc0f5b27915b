// The manual's examples are run, and its links followed.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Gate, ROOT } from '../support/gate.mjs';

const pages = ['README.md', ...fs.readdirSync(`${ROOT}/docs`, { recursive: true }).filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)];
const read = (page) => fs.readFileSync(path.resolve(ROOT, page), 'utf8');
const blocks = (page, language) => [...read(page).matchAll(new RegExp(`^ *\`\`\`${language}\n([^]*?)^ *\`\`\``, 'gm'))].map(([, text]) => text);
const prose = (page) => read(page).replace(/^ *```[^]*?^ *```/gm, '');
/** As a shell would split it, without running anything. */
const wordsOf = (line) => execFileSync('xargs', ['printf', '%s\\0'], { input: line.replace(/\s+#.*/, ''), encoding: 'utf8' }).split('\0').slice(0, -1);

test("the README's transcript is what opsgate prints", (t) => {
  const gate = new Gate(t), [transcript] = blocks('README.md', 'console');
  const file = gate.file('app.conf', 'workers = 2\npassword = hunter2hunter2\n');
  let planId;
  for (const step of transcript.replaceAll('/srv/app', gate.files).split(/^\$ opsgate /m).slice(1)) {
    const [line, ...shown] = step.trimEnd().split('\n'), ours = (text) => text.replace(/\b[0-9a-f]{12}\b/g, (id) => planId ?? id);
    // A refusal is the point of that line, and must not be what keeps this machine whole.
    const words = [...wordsOf(ours(line)), ...(line.includes('rm ') ? ['--dry-run'] : [])];
    const { stdout } = spawnSync('sh', ['-c', '"$@" 2>&1', 'sh', gate.program, ...words], { env: gate.env, encoding: 'utf8', input: '' });
    planId ??= /Plan ([0-9a-f]{12})/.exec(stdout)?.[1];
    const pattern = shown.map((one) => (one === '...' ? '(.*\n)*' : `${ours(one).replace(/[^\w\s]/g, '\\$&')}\n`)).join('');
    assert.match(stdout, new RegExp(`^${pattern}$`));
  }
  assert.match(fs.readFileSync(file, 'utf8'), /^workers = 8$/m);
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

test('every link leads somewhere', () => {
  const anchors = (page) => [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) => title.toLowerCase().replace(/[^\w -]/g, '').replaceAll(' ', '-'));
  const broken = pages.flatMap((page) => [...prose(page).replace(/`[^`\n]*`/g, '').matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, name, anchor]) => {
    const target = name ? path.resolve(ROOT, path.dirname(page), name) : path.resolve(ROOT, page);
    return !fs.existsSync(target) || (anchor && !anchors(target).includes(anchor));
  }).map(([link]) => `${page}: ${link}`));
  const named = [...read('docs/security.md').matchAll(/`((?:e2e|lab|\.\.)\/[^`]+)`/g)].map(([, name]) => name);
  assert.deepEqual([...broken, ...named.filter((name) => !fs.existsSync(path.join(ROOT, 'tests', name)))], []);
});
