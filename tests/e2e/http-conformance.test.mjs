// MCP's official conformance suite: every scenario that does not need the suite's own fixture tools.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support/gate.mjs';
import { CACHE, listen, SharedGate } from '../support/shared.mjs';

const BOTH = ['tools-list', 'prompts-list', 'resources-list', 'completion-complete', 'dns-rebinding-protection', 'server-sse-multiple-streams'];
const SCENARIOS = {
  '2025-11-25': [...BOTH, 'server-initialize', 'server-session-lifecycle', 'ping', 'logging-set-level'],
  '2026-07-28': [...BOTH, 'caching', 'sep-2164-resource-not-found', 'server-stateless', 'http-header-validation'],
};
// Each of these calls a fixture tool, which no real server has. The suite also fails when one of them passes.
const NEED_FIXTURES = ['server-rejects-undeclared-capability', 'missing-capability-http-400',
  'http-server-no-independent-requests-on-stream', 'server-no-log-without-loglevel'];

test('the conformance suite', { concurrency: 2 }, async (t) => {
  const gate = await new SharedGate(t).start();
  const authorization = `Bearer ${gate.token('suite')}`;
  const expected = gate.file('expected.yml', JSON.stringify({ server: NEED_FIXTURES.map((check) => `server-stateless:sep-2575-${check}`) }));
  // The suite cannot send a token.
  const proxy = await listen(t, ({ url, method, headers, body }, response) => {
    http.request(gate.url + url, { method, headers: { ...headers, authorization } }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    }).on('error', () => response.destroy()).end(body);
  });

  await Promise.all(Object.entries(SCENARIOS).flatMap(([revision, names]) => names.map((name) => t.test(`${name} in ${revision}`, async () => {
    const suite = spawn(path.join(CACHE, 'node22/bin/node'), [path.join(ROOT, 'tests/node_modules/.bin/conformance'), 'server',
      '--url', `${proxy}/mcp`, '--spec-version', revision, '--scenario', name, '--expected-failures', expected],
    { cwd: gate.home, env: { NODE_COMPILE_CACHE: path.join(gate.home, 'compiled') } });
    const [output, errors, [status]] = await Promise.all([suite.stdout.toArray(), suite.stderr.toArray(), once(suite, 'close')]);
    const said = Buffer.concat([...output, ...errors]).toString();
    assert.equal(status, 0, said);
    assert.match(said, /Passed: [1-9]/, said);
  }))));
});
