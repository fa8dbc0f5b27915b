// The admin's own tools.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

const text = (path) => fs.readFileSync(path, 'utf8');

/** `deploy` writes its argument to `live`, and the check refuses the release 0.0. */
function withRunbooks(t, more = {}) {
  const gate = new Gate(t), live = gate.file('live', '1.0\n'), conf = gate.file('log.conf', 'level = info\n');
  const runbooks = {
    deploy: { description: 'Deploy the shop.', params: { version: { pattern: '.+' } },
      run: ['sh', '-c', `cp ${live} ${live}.old; printf '%s\\n' "$1" >${live}; echo token=canary-canary`, 'sh', '{{version}}'],
      check: ['grep', '-qvx', '0.0', live], undo: ['cp', `${live}.old`, live] },
    'show-live': { description: 'Show the release.', tier: 'green', params: { lines: { type: 'integer', min: 1, max: 5, default: 1 } }, run: ['head', '-n', '{{ lines }}', live] },
    set_level: { description: 'Set the level.', tier: 'yellow', params: { level: { choices: ['debug', 'info'] }, word: { pattern: '.+', default: 'level' } },
      steps: [{ tool: 'file_write', arguments: { path: conf, content: 'level = {{level}}\n' } }, { tool: 'execute_ssh', arguments: { command: `grep -c '{{word}}' ${conf}` }, within: '1s' }] },
  };
  const configure = (config) => gate.configure({ runbooks, ...config });
  configure(more);
  return { gate, live, conf, runbooks, configure };
}

describe('a runbook', { concurrency: 2 }, () => {
  test('is listed, approved, checked and undone like any tool', async (t) => {
    const { gate, live } = withRunbooks(t), client = await gate.client();
    const listed = (await client.listTools()).tools.find(({ name }) => name === 'deploy');
    assert.deepEqual([listed.description, listed.inputSchema.required], ['Deploy the shop.', ['version']]);
    const { plan_id, plan } = failed(await client.call('deploy', { version: '2.0' }), 'APPROVAL_REQUIRED');
    assert.match(plan.changes[0].command, / sh 2\.0$/);
    assert.equal(text(live), '1.0\n');
    gate.approve(plan_id);
    assert.equal(succeeded(await client.call('plan_apply', { plan_id })).stdout, 'token=[REDACTED]\n');
    assert.equal(succeeded(gate.json(['show', 'live', '--lines', '2'])).stdout, '2.0\n');
    succeeded(gate.call('plan_undo', { plan_id }, '--yes'));
    assert.equal(text(live), '1.0\n');

    const broken = failed(gate.json(['deploy', '0.0', '--yes']), 'FAILED', /undo has run.*check exited with 1/);
    assert.deepEqual([broken.rolled_back, text(live)], [true, '1.0\n']);
    failed(gate.call('plan_undo', { plan_id: broken.plan_id }), 'PRECONDITION_FAILED');
    assert.match(gate.cli(['deploy', '--help']).stdout, /Deploy the shop/);
  });

  test('takes its parameters as data', async (t) => {
    const { gate, live, conf } = withRunbooks(t), mark = gate.file('mark'), hostile = `'"; touch ${mark}; $(touch ${mark}) {{version}}`;
    succeeded(gate.call('deploy', { version: hostile }, '--yes'));
    assert.equal(text(live), `${hostile}\n`);
    for (const [tool, args, why] of [['deploy', { version: '--force' }, /option/], ['deploy', { version: 'a\nb' }, /control/], ['deploy', {}, /version must be given/],
      ['show_live', { lines: 6 }, /1 to 5/], ['set_level', { level: 'trace' }, /one of debug, info/], ['set_level', { level: 'debug', word: hostile }, /one plain word/],
      ['set_level', { level: 'debug', word: '-f/etc/hosts' }, /option/]]) failed(gate.call(tool, args, '--yes'), 'INVALID_ARGUMENT', why);
    assert.deepEqual([fs.existsSync(mark), text(conf)], [false, 'level = info\n']);
  });

  test('of steps has its own tier, rolls back, and passes the gate step by step', async (t) => {
    const { gate, conf, live, configure } = withRunbooks(t);
    assert.equal(failed(gate.call('set_level', { level: 'debug', word: 'absent' }), 'FAILED', /Step 2/).rolled_back, true);
    assert.equal(text(conf), 'level = info\n');
    succeeded(gate.call('set_level', { level: 'debug' }));
    assert.equal(text(conf), 'level = debug\n');
    failed(gate.call('file_write', { path: conf, content: 'x' }), 'APPROVAL_REQUIRED');

    const steps = [{ tool: 'deploy', arguments: { version: '3.0' } }, { tool: 'show_live', expect: { stdout: '4.0' } }];
    assert.deepEqual([failed(gate.call('plan_create', { reason: 'Why.', steps }, '--yes'), 'FAILED').rolled_back, text(live)], [true, '1.0\n']);
    failed(gate.call('plan_create', { reason: 'Why.', steps: [{ tool: 'set_level', arguments: { level: 'info' } }] }), 'INVALID_ARGUMENT', /nested/);

    for (const [config, code] of [[{ policy: [{ tool: 'file_write', tier: 'red' }] }, 'APPROVAL_REQUIRED'], [{ policy: [{ tool: 'set_level', hosts: ['local'], tier: 'red' }] }, 'APPROVAL_REQUIRED'],
      [{ protected: { paths: [conf] } }, 'PERMISSION_DENIED'], [{ read_only: true }, 'PERMISSION_DENIED'], [{ role: 'viewer' }, 'PERMISSION_DENIED']]) {
      configure(config);
      failed(gate.call('set_level', { level: 'info' }), code);
    }
    configure({ protected: { hosts: ['local'] } });
    failed(gate.call('deploy', { version: '2.0' }), 'PERMISSION_DENIED', 'protected');
  });

  test('that is edited voids the approval', (t) => {
    const { gate, live, runbooks, configure } = withRunbooks(t);
    const { plan_id } = failed(gate.call('deploy', { version: '2.0' }), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    runbooks.deploy.check = ['true'];
    configure();
    failed(gate.call('plan_apply', { plan_id }), 'CONFLICT', /the runbook/);
    assert.equal(text(live), '1.0\n');
  });

  test('with a mistake stops the start, with its line', (t) => {
    const gate = new Gate(t), run = 'run: [a]\n    check: [b]';
    for (const [body, line, why] of [
      ['run: [a]', 3, /needs a check/], ['run: a --b\n    check: [b]', 4, /list of a program/], [`${run}\n    steps: [{tool: file_list}]`, 3, /either steps or run/],
      ['run: [a, "{{versoin}}"]\n    check: [b]', 3, /versoin/], [`${run}\n    params: {v: {}}`, 6, /choices or a pattern/], [`${run}\n    params: {v: {pattern: '\\d+'}}`, 6, /\[0-9\]/],
      [`${run}\n    params: {v: {pattern: '('}}`, 6, /no POSIX/], [`${run}\n    params: {v: {pattern: a, default: ab}}`, 6, /default/], [`${run}\n    params: {host: {pattern: a}}`, 3, /parameter host/],
      ...['[bash, -ec, "x {{v}}"]', '["{{v}}"]', '[ssh, db, x, "{{v}}"]'].map((argv) => [`run: ${argv}\n    check: [b]\n    params: {v: {pattern: a}}`, 3, /as a program or a script/]),
      ['steps:\n      - {tool: file_list, arguments: {path: /}}\n      - {tool: file_wirte}', 6, /Did you mean file_write/], ['steps:\n      - {tool: file_list, arguments: {path: /, colour: 1}}', 5, /colour/],
      ['steps:\n      - {tool: file_list}', 5, /needs path/], ['steps:\n      - {tool: mine}', 5, /nested/], [`${run}\n    host: nowhere`, 3, /no host/],
    ]) {
      gate.configure(`runbooks:\n  mine:\n    description: Mine.\n    ${body}\n`);
      const { error } = failed(gate.json(['mine']), 'INVALID_ARGUMENT', why);
      assert.ok(Math.abs(Number(/line (\d+)/.exec(error)[1]) - line) <= (line === 3 ? 1 : 0), error);
    }
    gate.configure(`runbooks:\n  file_read:\n    description: Mine.\n    ${run}\n`);
    failed(gate.json(['tools']), 'INVALID_ARGUMENT', /tool of that name/);
    gate.configure('\ufeffRunbooks:\r\n  Hello:\r\n    Description: Greet.\r\n\r\n    tier: Green\r\n    run:\r\n      - echo\r\n      - 0644\r\n      - 1.10\r\n      - "{{.State}}"\r\n');
    assert.equal(succeeded(gate.json(['hello'])).stdout, '0644 1.10 {{.State}}\n');
  });
});
