// MCP's official conformance suite. It runs whole; the scenarios that need none of its own fixture tools must pass.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../../support/gate.mjs';
import { CACHE, listen, SharedGate } from '../../support/shared.mjs';

const BOTH = ['tools-list', 'prompts-list', 'resources-list', 'completion-complete', 'dns-rebinding-protection', 'server-sse-multiple-streams'];
const SCENARIOS = {
  '2025-11-25': [...BOTH, 'server-initialize', 'server-session-lifecycle', 'ping', 'logging-set-level'],
  '2026-07-28': [...BOTH, 'caching', 'sep-2164-resource-not-found', 'server-stateless', 'http-header-validation'],
};
// Each of these calls a fixture tool, which no real server has.
const NEED_FIXTURES = ['server-rejects-undeclared-capability', 'missing-capability-http-400',
  'http-server-no-independent-requests-on-stream', 'server-no-log-without-loglevel'].map((check) => `sep-2575-${check}`);

test('the conformance suite', { concurrency: 2 }, async (t) => {
  const gate = await new SharedGate(t).start();
  const authorization = `Bearer ${gate.token('suite')}`;
  // The suite cannot send a token.
  const proxy = await listen(t, ({ url, method, headers, body }, response) => {
    http.request(gate.url + url, { method, headers: { ...headers, authorization } }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    }).on('error', () => response.destroy()).end(body);
  });

  await Promise.all(Object.entries(SCENARIOS).map(([revision, names]) => t.test(revision, async (t) => {
    const results = path.join(gate.home, revision);
    await once(spawn(path.join(CACHE, 'node22/bin/node'), [path.join(ROOT, 'tests/node_modules/.bin/conformance'), 'server',
      '--url', `${proxy}/mcp`, '--requirements', revision, '-o', results], { cwd: gate.home, env: {}, stdio: 'ignore' }), 'close');
    for (const name of names) {
      await t.test(name, () => {
        const folder = fs.readdirSync(results).find((one) => one.startsWith(`server-${name}-2`));
        const checks = JSON.parse(fs.readFileSync(path.join(results, folder, 'checks.json')));
        const failures = checks.filter((check) => check.status === 'FAILURE');
        assert.deepEqual(failures.map((check) => check.id), name === 'server-stateless' ? NEED_FIXTURES : [], JSON.stringify(failures));
        assert.ok(checks.some((check) => check.status === 'SUCCESS'));
      });
    }
  })));
});
