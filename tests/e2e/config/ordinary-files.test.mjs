// Slips that any file picks up in an editor or on its way from a web page, and files beyond a limit.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

function withInventory(t, name, text) {
  const gate = new Gate(t);
  gate.configure({ inventory: gate.file(name, text) });
  return gate;
}

function sharesIn(t, text) {
  const gate = new Gate(t);
  gate.file('nas/etc/exports', text);
  gate.configure({ hosts: { nas: { root: gate.file('nas'), storage: {} } } });
  return succeeded(gate.call('share_list', { host: 'nas' })).shares;
}

test('an inventory in YAML names the same slips as the config file, and its limits', (t) => {
  for (const [text, cause] of [
    ['```yaml\nweb:\n```\n', /Markdown fence/], ['web:\n\thosts:\n', /line 2: a tab is used/],
    ['web:\n  hosts:\n    web1:\n      ansible_port:\u00a022\n', /no-break space/], ['['.repeat(1_000_000), /deeper than 48/],
    [`all:\n  vars:\n${Array.from({ length: 2001 }, (_, i) => `    v${i}: &a${i} 1\n`).join('')}`, /2,000 anchors/],
    [`#${' '.repeat(16 << 20)}`, /16 MiB/],
  ]) failed(withInventory(t, 'hosts.yml', text).call('system_list_controllers'), 'INVALID_ARGUMENT', cause);
});

test('a comment that Ansible takes for a part of the user is named', (t) => {
  const gate = withInventory(t, 'hosts', '[web]\nweb1 ansible_host=127.0.0.1\n[web:vars]\nansible_user=ops # for now\n');
  assert.match(gate.call('system_get_status', { host: 'web1' }).error, /# comment is a part/);
});

test('an exports file reads the same from Windows; CR alone and endless defaults are named', (t) => {
  const text = '# shares\n/srv/a one(rw)\n/srv/b two(ro)\n';
  assert.deepEqual(sharesIn(t, text.replaceAll('\n', '\r\n')), sharesIn(t, text));
  for (const saved of [text, text.slice(9)]) assert.match(sharesIn(t, saved.replaceAll('\n', '\r'))[0].problems[0], /line 1: .*CR alone/);
  assert.match(sharesIn(t, `/srv/a${' -ro one'.repeat(51)}\n`)[0].problems[0], /more than 50 default options/);
});

test('a servers.json that was edited by hand names its slip and its line', (t) => {
  const gate = new Gate(t);
  for (const [text, cause] of [
    ['[\n{},\n]', /comma before the closing bracket at line 3/], ['[{"a": 1,}]', /comma before the closing bracket/],
    ['// mine\n[]', /a comment.* at line 1/], ['```json\n[]\n```', /Markdown fence at line 1/], [`[${'{},'.repeat(2000)}{}]`, /more than 2,000 records/],
  ]) failed(gate.call('import', { source: 'quicklify', folder: path.dirname(gate.file('servers.json', text)) }), 'INVALID_ARGUMENT', cause);
});

test('a line of 200,000 names that look secret is masked in one pass', (t) => {
  const gate = new Gate(t);
  for (const word of ['token ', 'token=a&']) {
    assert.equal(succeeded(gate.call('file_read', { path: gate.file('line', `x ${word.repeat(200_000)}\n`) })).truncated, true);
  }
});
