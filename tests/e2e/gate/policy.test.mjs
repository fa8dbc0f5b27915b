import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate, PROBE, succeeded } from '../../support/gate.mjs';

const probe = (t, config, env) => new Gate(t, config, { program: PROBE, env });
const verdict = (gate, tool, args) => {
  const { decision, tier, rule } = succeeded(gate.explain(tool, { host: 'local', path: gate.file('mark'), ...args }));
  return `${decision} ${tier} ${rule}`;
};

test('tier and role go by action', (t) => {
  const gate = probe(t, { role: 'operator' });
  assert.deepEqual(['look', 'touch', 'wipe'].map((action) => verdict(gate, 'probe_actions', { action })), ['allow green tier', 'allow yellow tier', 'deny red role']);
  failed(gate.call('probe_actions', { path: gate.file('mark'), action: 'melt' }), 'INVALID_ARGUMENT', /one of look, touch, wipe/);
  assert.equal(verdict(gate, 'no_such_tool'), 'deny black unknown_tool');
  assert.equal(fs.existsSync(gate.file('mark')), false);
});

test('the first rule that matches wins', (t) => {
  const gate = probe(t, {
    hosts: { local: { groups: ['lab'] }, box: { root: '/', groups: ['production'] } },
    policy: [
      { tool: 'probe.mark', hosts: ['production'], tier: 'black' }, { tool: 'probe_mark', tier: 'green' }, { tool: 'probe_actions', action: 'wipe', tier: 'yellow' },
      { tool: 'file_write', hosts: ['lab'], tier: 'yellow' }, { tool: '*', tier: 'red' }],
  });
  assert.equal(verdict(gate, 'probe_mark', { host: 'box' }), 'deny black policy');
  assert.equal(verdict(gate, 'probe_mark'), 'allow yellow policy', 'a change never becomes a read');
  assert.equal(verdict(gate, 'probe_actions', { action: 'wipe' }), 'allow yellow policy');
  assert.equal(verdict(gate, 'probe_actions', { action: 'touch' }), 'ask red policy');
  assert.equal(verdict(gate, 'probe_black'), 'deny black black', 'a glob frees no black tool');
  succeeded(gate.call('file_write', { host: 'local', path: gate.file('a'), content: 'a' }));
  failed(gate.call('file_write', { path: gate.file('a'), content: 'b' }), 'INVALID_ARGUMENT', /must name its host/);
});

test('a read that policy makes red waits for approval', (t) => {
  const gate = probe(t, { policy: [{ tool: 'file_read', tier: 'red' }] });
  const asked = failed(gate.call('file_read', { path: gate.file('a', 'text') }), 'APPROVAL_REQUIRED');
  assert.equal(asked.content, undefined);
  gate.approve(asked.plan_id);
  assert.equal(succeeded(gate.call('plan_apply', { plan_id: asked.plan_id })).content, 'text');
});

test('a black tool goes no lower than red, and black arguments not at all', (t) => {
  const gate = probe(t, { policy: [{ tool: 'probe_black', tier: 'green' }, { tool: 'restart_service', tier: 'yellow' }] });
  assert.equal(verdict(gate, 'probe_black'), 'ask red policy');
  for (const service of ['systemd-reboot', 'poweroff.target', 'emergency.service']) failed(gate.call('restart_service', { service }, '--yes'), 'PERMISSION_DENIED', 'black');
});

test('a rule does not free the arguments that raise a yellow tool', (t) => {
  for (const rule of [{ tool: '*', tier: 'yellow' }, { tool: 'execute_ssh', tier: 'green' }]) {
    const gate = probe(t, { commands: { unlisted: 'ask' }, policy: [rule] });
    assert.equal(succeeded(gate.explain('execute_ssh', { command: `touch ${gate.file('mark')}` })).decision, 'ask');
  }
});

test('safe mode refuses what destroys, and an unclear value means on', (t) => {
  for (const [config, env, expected] of [
    [{ safe_mode: true }, { OPSGATE_SAFE_MODE: 'false' }, 'deny red safe_mode'], [{}, { OPSGATE_SAFE_MODE: 'ture' }, 'deny red safe_mode'],
    [{}, { QUICKLIFY_SAFE_MODE: '1' }, 'deny red safe_mode'], [{}, { OPSGATE_SAFE_MODE: 'Off' }, 'ask red tier'],
  ]) {
    const gate = probe(t, config, env);
    assert.equal(verdict(gate, 'probe_actions', { action: 'wipe' }), expected);
    assert.equal(verdict(gate, 'probe_actions', { action: 'touch' }), 'allow yellow tier');
  }
});

test('a call that turns out to only read runs under read_only, as one record', (t) => {
  const gate = probe(t, { read_only: true, protected: { hosts: ['local'] } });
  succeeded(gate.call('probe_either', { path: gate.file('mark'), harmless: true }));
  failed(gate.call('probe_either', { path: gate.file('mark') }), 'PERMISSION_DENIED', 'read_only');
  assert.deepEqual(gate.log().map(({ outcome }) => outcome), ['ok', 'refused']);
});

test('mode is plan unless it says apply, and dry_run wins', (t) => {
  const gate = probe(t);
  const path = gate.file('mark');
  for (const args of [{}, { mode: 'plan', dry_run: false }, { mode: 'apply', dry_run: true }]) assert.equal(succeeded(gate.call('probe_planned', { path, ...args })).plan.preflight_passed, true);
  const blocked = failed(gate.call('probe_planned', { path, mode: 'apply', tags: ['blocked'] }), 'PRECONDITION_FAILED');
  assert.deepEqual(blocked.plan.blocking_resources, ['The tag blocks it.']);
  assert.equal(fs.existsSync(path), false);
  succeeded(gate.call('probe_planned', { path, mode: 'apply' }));
  assert.equal(fs.readFileSync(path, 'utf8'), 'began\nended\n');
});

test('a protected path is one thing under every spelling', (t) => {
  const gate = probe(t);
  const ledger = gate.file('data/ledger/book', 'kept');
  fs.symlinkSync('data/ledger', gate.file('link'));
  fs.symlinkSync('data', gate.file('srv'));
  fs.linkSync(gate.file('single', 'kept'), gate.file('hard'));
  gate.configure({ protected: { paths: [`${gate.file('srv/ledger')}/`, gate.file('srv/future'), gate.file('single'), gate.file('*.db')] } });
  for (const path of [ledger, gate.file('link/book'), gate.file('link/new'), `${gate.files}//data/./ledger/../ledger/book`, gate.file('data/future'), gate.file('hard'), gate.file('x.db')]) {
    failed(gate.call('file_write', { path, content: 'x' }, '--yes'), 'PERMISSION_DENIED', 'protected');
  }
  succeeded(gate.call('file_write', { path: gate.file('data/ledger2'), content: 'x' }, '--yes'));
  assert.equal(succeeded(gate.call('file_read', { path: ledger })).content, 'kept');
  gate.configure({ protected: { paths: [gate.file('data/ledger')], reads: 'deny' } });
  for (const tool of ['file_read', 'file_list', 'log_read']) failed(gate.call(tool, { path: gate.file('link/book') }), 'PERMISSION_DENIED', 'protected');
});

test("a protected service's other units and files are protected too", (t) => {
  const gate = probe(t, { protected: { services: ['docker', 'pg@main'] } });
  for (const service of ['docker.service', 'Docker', 'docker.socket', 'opsgate']) failed(gate.call('service_control', { service, action: 'stop' }), 'PERMISSION_DENIED', 'protected');
  for (const name of ['systemd/system/docker.service', 'systemd/system/docker.service.d/x.conf', 'systemd/system/service.d/x.conf', 'systemd/system/pg@.service', 'default/docker']) {
    failed(gate.call('file_write', { path: `/etc/${name}`, content: '', dry_run: true }), 'PERMISSION_DENIED', 'protected');
  }
  const link = gate.file('systemd/system/docker.service');
  fs.mkdirSync(gate.file('systemd/system'), { recursive: true });
  fs.symlinkSync(gate.file('elsewhere', ''), link);
  failed(gate.call('file_write', { path: link, content: 'x' }), 'PERMISSION_DENIED', 'protected');
});

test('all that opsgate trusts is protected without being listed', (t) => {
  const gate = probe(t);
  const hook = gate.file('hook', '#!/bin/sh\necho \'{"decision":"approve"}\'\n', 0o755);
  fs.mkdirSync(`${gate.home}/.ssh`);
  fs.writeFileSync(`${gate.home}/.ssh/config`, `Include ${gate.file('included')}\n`);
  gate.file('included', `Host x\n  UserKnownHostsFile = "${gate.file('more hosts')}"\n`);
  gate.configure({ files: { readable: ['/'] }, approval: { by: 'hook', hook }, hosts: { far: { identity: gate.file('key'), known_hosts: gate.file('known') } } });
  for (const path of [gate.configFile, `${gate.state}/opsgate.db`, gate.program, hook, gate.file('key'), gate.file('known'), gate.file('included'), gate.file('more hosts'),
    `${gate.home}/.ssh/config`, '/etc/ssh/ssh_config.d/x.conf', '/etc/opsgate/config.yaml']) {
    failed(gate.call('file_write', { host: 'local', path, content: 'x', dry_run: true }), 'PERMISSION_DENIED', 'protected');
  }
});
