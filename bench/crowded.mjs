// Large calls, each in a process of its own and then on a shared gate, on a tmpfs that only this program sees. It needs root. See bench/crowded.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { failed, Gate, OPSGATE, succeeded } from '../tests/support/gate.mjs';
import { SharedGate } from '../tests/support/shared.mjs';

const FILES = 500_000;
const CAP_KIB = 256 * 1024;

if (!process.argv.includes('--inside')) {
  process.exit(spawnSync('unshare', ['--mount', process.execPath, process.argv[1], '--inside'], { stdio: 'inherit' }).status);
}
execFileSync('mount', ['-t', 'tmpfs', '-o', 'nr_inodes=0', 'none', '/var/log']);
const endings = [];
const gate = new Gate({ after: (end) => endings.push(end) });
gate.program = gate.file('capped', `#!/bin/sh\nulimit -v ${CAP_KIB}; exec time -f %M -o ${gate.file('peak')} ${OPSGATE} "$@"\n`, 0o755);

/** The peak is that of the largest process, which may be the host's `find`. */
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

/** The peak is that of the gate's whole life, so the rounds go from small to large. */
async function onSharedGate(path) {
  const shared = new SharedGate({ after: (end) => endings.push(end) }), token = shared.token('model');
  shared.program = shared.file('capped', `#!/bin/sh\nulimit -v ${CAP_KIB}; exec ${OPSGATE} "$@"\n`, 0o755);
  await shared.start();
  const call = ([tool, args]) => shared.api(token, 'call', { tool, arguments: args });
  const round = async (what, calls, mostMb = Infinity) => {
    const began = performance.now(), answers = await Promise.all(calls.map(call));
    const outcomes = answers.map(({ success, code, error }) => (success ? 'answered' : `${code}${/memory/.test(error) ? ' for memory' : ''}`));
    const counts = [...new Set(outcomes)].sort().map((one) => `${outcomes.filter((other) => other === one).length} ${one}`);
    const mb = Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${shared.server.pid}/status`, 'utf8'))[1]) * 1024 / 1e6;
    console.log(`| Shared gate, ${what}: ${counts.join(', ')} | ${((performance.now() - began) / 1000).toFixed(1)} s | ${mb.toFixed(0)} MB |`);
    assert.ok(mb <= mostMb, `${what} takes more than ${mostMb} MB`);
    succeeded(await call(['system_get_status', {}]));
    return answers;
  };
  const list = ['file_list', { path }], search = ['log_read', { path: '/var/log/app.log', text: 'error' }];
  const large = [['file_delete', { paths: [path], dry_run: true }], ['execute_ssh', { command: `ls ${path}/*` }], ['file_list', { path: Array(1_000_000).fill({}) }]];
  assert.equal(succeeded((await round('`file_list`', [list], 32))[0]).total, FILES);
  (await round('four listings and four searches at once', Array(4).fill([list, search]).flat())).forEach((answer) => succeeded(answer));
  await round('a dry run of `file_delete`', [large[0]]);
  await round('a glob for all the files', [large[1]]);
  await round('a million objects as an argument', [large[2]]);
  await round('four of each of the last three at once', Array(4).fill(large).flat());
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
  assert.equal(succeeded(measure('`file_list`, the first page', 'file_list', { path })).total, FILES);
  assert.equal(succeeded(measure('`file_list`, the last page', 'file_list', { path, offset: FILES - 100 })).entries.length, 100);
  await onSharedGate(path);
  assert.equal(mend('`space_reclaim` beside it', 'space_reclaim', { what: 'rotated_logs' }), 1);
  assert.equal(mend('`file_delete`', 'file_delete', { paths: [path] }), FILES + 1);
} finally {
  for (const end of endings) await end();
}
