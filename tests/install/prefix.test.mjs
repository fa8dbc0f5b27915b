// What `cmake --install` left in a prefix, once its checkout is gone. Run by scripts/try-install.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { failed, Gate, OPSGATE, succeeded } from '../support/gate.mjs';
import { SharedGate } from '../support/shared.mjs';

const installed = (file) => path.join(OPSGATE, '../..', file);

function quietly(gate, program, ...args) {
  const env = { ...gate.env, PATH: `${installed('bin')}:${gate.env.PATH}`, LC_ALL: 'C.UTF-8', MANWIDTH: '200' };
  const { status, stdout, stderr } = spawnSync(program, args, { env, cwd: gate.files, encoding: 'utf8', timeout: 120_000 });
  assert.deepEqual([status, stderr], [0, ''], `${program}: ${stdout}`);
  return stdout;
}

test('the main job runs on stdio and through the shared gate, which serves its console', async (t) => {
  const gate = await new SharedGate(t).start(), person = gate.remote(gate.token('on-call', 'admin', '--approver'));
  for (const [client, approver] of [[await gate.client(), gate], [await gate.mcp(gate.token('model')), person]]) {
    const file = gate.file('shop.conf', 'workers = 2\n');
    const { plan_id } = failed(await client.call('file_write', { path: file, content: 'workers = 8\n' }), 'APPROVAL_REQUIRED');
    approver.approve(plan_id);
    succeeded(await client.call('plan_apply', { plan_id }));
    assert.equal(fs.readFileSync(file, 'utf8'), 'workers = 8\n');
  }
  assert.ok(succeeded(gate.call('file_delete', { paths: [gate.file('shop.conf')] }, '--yes')).job_id);
  for (const page of ['/', '/app.js']) assert.equal((await gate.request(page)).status, 200);
  succeeded(gate.json(['log', '--verify']));
});

test('the unit names the installed program, and systemd finds it sound', (t) => {
  const unit = installed('lib/systemd/system/opsgate.service'), gate = new Gate(t);
  assert.ok(fs.readFileSync(unit, 'utf8').includes(`ExecStart=${OPSGATE} serve`));
  quietly(gate, 'systemd-analyze', 'verify', '--man=no', unit);
  t.diagnostic(quietly(gate, 'systemd-analyze', 'security', '--offline=yes', '--threshold=30', unit).trim().split('\n').at(-1));
});

test('man finds a page with each command', (t) => {
  const gate = new Gate(t, null), { command, config } = gate.json(['interface']);
  const pages = ['opsgate', ...['config', 'gate', ...config.toolsets.choices].map((name) => `opsgate-${name}`)];
  const text = quietly(gate, 'man', '--warnings', ...pages);
  for (const name of Object.keys(command)) assert.match(text, new RegExp(`^   opsgate ${name}\\b`, 'm'));
  assert.match(text, /hosts\.NAME\.known_hosts/);
});

test('bash, zsh and fish complete a flag', (t) => {
  const gate = new Gate(t), line = 'opsgate health run check --pro';
  assert.equal(quietly(gate, 'bash', '-c', `. /usr/share/bash-completion/bash_completion; XDG_DATA_DIRS=${installed('share')} __load_completion opsgate
    COMP_LINE='${line}' COMP_POINT=${line.length} _opsgate; echo "$COMPREPLY"`), '--profile\n');
  assert.equal(quietly(gate, 'fish', '--no-config', '-c', `set fish_complete_path ${installed('share/fish/vendor_completions.d')}; complete -C '${line}'`), '--profile\n');
  // zsh completes only at a terminal. Found in $fpath, and sourced as `opsgate completion zsh` prints it.
  for (const setUp of [`fpath+=${installed('share/zsh/site-functions')}; autoload -U compinit; compinit -u`, 'source <(opsgate completion zsh)']) {
    assert.match(quietly(gate, 'zsh', '-fc', `zmodload zsh/zpty; zpty z zsh -f; zpty -w z '${setUp}'; zpty -w -n z $'${line}\\t'
      zpty -r z seen '*file*'; print -r -- $seen`), /--pro.*file/);
  }
});
