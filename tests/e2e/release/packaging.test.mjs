// What in packaging/ is written by hand, held to the program. The package itself is tested in the lab.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { Gate, ROOT, succeeded } from '../../support/gate.mjs';

const packaged = (name) => fs.readFileSync(`${ROOT}/packaging/${name}`, 'utf8');

test('the commented config sets nothing, and is valid with each of its lines in use', (t) => {
  const config = packaged('config.yaml');
  assert.deepEqual(new Gate(t, config).json(['tools']), new Gate(t, null).json(['tools']));
  const gate = new Gate(t, config.replaceAll(/^#(?!#)/gm, ''));
  succeeded(gate.json(['tools']));
  assert.equal(gate.explain('file_write', { host: 'local', path: '/etc/motd', content: '' }).rule, 'read_only');
});

test('the package asks for each library that is loaded on first use', () => {
  const sources = execFileSync('grep', ['-rhoE', '\\.so\\.[0-9]+", "[^"]+', `${ROOT}/src`], { encoding: 'utf8' }).trim().split('\n');
  const asked = packaged('debian/control').match(/^(Depends|Recommends):.*/gm).join(' ').split(/[ ,]+/);
  assert.ok(sources.length >= 6);
  for (const line of sources) assert.ok(asked.includes(line.split('"').at(-1)), line);
});

test('the manual has each command with each of its flags', (t) => {
  const gate = new Gate(t, null);
  gate.cli(['manual', gate.files]);
  const entries = fs.readdirSync(gate.files, { recursive: true }).filter((name) => name.includes('.'))
    .flatMap((name) => fs.readFileSync(gate.file(name), 'utf8').replaceAll('\\-', '_').split('.SS\n\\&opsgate '));
  for (const [name, { members = {} }] of Object.entries(gate.json(['interface']).command)) {
    const entry = entries.find((text) => new RegExp(`^${name}( [<[]|\n)`).test(text));
    assert.ok(entry, name);
    for (const flag of Object.keys(members)) assert.match(entry, new RegExp(`\\.TP\n\\\\&\\\\fB(__)?${flag}\\b`), name);
  }
});
