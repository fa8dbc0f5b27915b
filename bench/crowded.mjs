// Each call runs in a process of its own, on a tmpfs that only this program sees. It needs root. See bench/crowded.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { failed, Gate, OPSGATE, succeeded } from '../tests/support/gate.mjs';

const FILES = 500_000;
const CAP_KIB = 256 * 1024;

if (!process.argv.includes('--inside')) {
  process.exit(spawnSync('unshare', ['--mount', process.execPath, process.argv[1], '--inside'], { stdio: 'inherit' }).status);
}
execFileSync('mount', ['-t', 'tmpfs', '-o', 'nr_inodes=0', 'none', '/var/log']);
const endings = [];
const gate = new Gate({ after: (end) => endings.push(end) });
gate.program = gate.file('capped', `#!/bin/sh\nulimit -v ${CAP_KIB}; exec time -f %M -o ${gate.file('peak')} ${OPSGATE} "$@"\n`, 0o755);

function measure(what, tool, args, mostMb = Infinity) {
  const began = performance.now(), answer = gate.call(tool, args);
  const mb = Number(fs.readFileSync(gate.file('peak'), 'utf8').trim().split('\n').at(-1)) * 1024 / 1e6;
  console.log(`| ${what} | ${((performance.now() - began) / 1000).toFixed(1)} s | ${mb.toFixed(0)} MB |`);
  assert.ok(mb <= mostMb, `${what} takes more than ${mostMb} MB`);
  return answer;
}

function mend(what, tool, args) {
  const { plan_id } = failed(measure(`${what}: the plan`, tool, args), 'APPROVAL_REQUIRED');
  gate.approve(plan_id);
  return succeeded(measure(`${what}: applying it`, 'plan_apply', { plan_id, wait_seconds: 280 })).deleted;
}

console.log('| Call | Time | Peak memory |\n|---|---|---|');
try {
  const line = (at) => `2026-03-01T12:00:00Z web1 app[77]: ${at % 20_000 ? 'info' : 'error'} request ${at} took 12 ms token=abcdefgh${at}\n`;
  const log = Array.from({ length: 760_000 }, (_, at) => line(at)).join('').slice(0, 64 * 2 ** 20 - 1);
  fs.writeFileSync('/var/log/app.log', log);
  fs.writeFileSync('/var/log/app.log.1.gz', gzipSync(log, { level: 1 }));
  for (const [what, path] of [['a log', '/var/log/app.log'], ['a packed log', '/var/log/app.log.1.gz']]) {
    const { lines } = succeeded(measure(`\`log_read\`, 64 MiB of ${what}`, 'log_read', { path, text: 'error', since: '2026-01-01' }, 32));
    assert.equal(lines.length, log.split('error').length - 1);
  }

  fs.mkdirSync('/var/log/sessions');
  for (let at = 0; at < FILES; at++) fs.closeSync(fs.openSync(`/var/log/sessions/sess_${String(at).padStart(26, '0')}`, 'w'));
  const path = '/var/log/sessions';
  assert.equal(succeeded(measure('`file_list`, the first page', 'file_list', { path }, 32)).total, FILES);
  assert.equal(succeeded(measure('`file_list`, the last page', 'file_list', { path, offset: FILES - 100 })).entries.length, 100);
  assert.equal(mend('`space_reclaim` beside it', 'space_reclaim', { what: 'rotated_logs' }), 1);
  assert.equal(mend('`file_delete`', 'file_delete', { paths: [path] }), FILES + 1);
} finally {
  for (const end of endings) await end();
}
