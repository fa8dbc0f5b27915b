// The world-readable files of a stock /etc hold no secret, so nothing in them may be masked.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Gate, succeeded } from '../support/gate.mjs';
import { cases } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';

const FETCH = String.raw`find /etc -type f -perm -o=r -exec grep -IlZ . {} + | xargs -0 awk 'FNR == 1 { printf "%c%s\n", 1, FILENAME } 1'`;

const labCase = cases({ test });

labCase('nothing in a stock /etc is masked', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  let files;
  try {
    files = guest.sh(FETCH).split('\x01').slice(1);
  } finally {
    await guest.stop();
  }
  for (const name of ['nsswitch.conf', 'login.defs', 'pam.d/common-password', 'ssh/sshd_config', 'ssl/openssl.cnf']) {
    assert.ok(files.some((file) => file.startsWith(`/etc/${name}\n`)), `${name} was not fetched`);
  }

  const gate = new Gate(t, { limits: { result_bytes: 1_000_000 } }), { call } = await gate.client(), masked = [];
  for (const file of files) {
    const [name, ...lines] = file.split('\n');
    const { content, truncated } = succeeded(await call('file_read', { path: gate.file('copy', lines.join('\n')) }));
    assert.ok(!truncated, name);
    masked.push(...content.split('\n').filter((line) => line.includes('[REDACTED]')).map((line) => `${name}: ${line}`));
  }
  assert.deepEqual(masked, []);
});
