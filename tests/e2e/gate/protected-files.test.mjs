// The files of a protected service, and the program itself, are protected wherever they are, from every tool.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, Gate } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

const UNIT = '[Service]\nExecStart=/bin/true\n';

test('a unit file behind a link, a drop-in, and the folders that hold them', { skip: sandboxMissing() }, (t) => {
  const { gate, at, write, standIn } = sandbox(t, { protected: { services: ['till', 'Ledger*'] }, commands: { unlisted: 'ask' }, files: { readable: ['/var', '/run'] } });
  for (const file of ['shop/deploy/till.service', 'shop/limits.conf', 'shop/readme', 'books/main.unit', 'told/till.conf', 'blog/blog.service', 'copy/till.service']) write(`var/srv/${file}`, UNIT);
  fs.mkdirSync(at('run/systemd/system/till.service.d'), { recursive: true });
  for (const [link, file] of Object.entries({ 'till.service': 'shop/deploy/till.service', 'till.service.d/10.conf': 'shop/limits.conf', 'ledger-a.timer': 'books/main.unit', 'blog.service': 'blog/blog.service' })) {
    fs.symlinkSync(`/var/srv/${file}`, at(`run/systemd/system/${link}`));
  }
  standIn('systemctl', 'case $* in show*till.service) printf "Id=till.service\\nNames=till.service\\nDropInPaths=/var/srv/told/till.conf\\n";; show*) ;; *) exit 1;; esac');
  const calls = (path, folder) => [['file_delete', { paths: [path] }], ['execute_ssh', { command: `rm -r ${path}` }], ...(folder ? [] : [['file_write', { path, content: 'x' }]])];

  for (const name of ['shop/deploy/till.service', 'shop/limits.conf', 'books/main.unit', 'told/till.conf', 'shop/deploy/', 'books/']) {
    for (const [tool, args] of calls(`/var/srv/${name}`, name.endsWith('/'))) failed(gate.call(tool, args), 'PERMISSION_DENIED', /service (till|ledger)\S*, which is protected/);
  }
  for (const name of ['shop/readme', 'copy/', 'blog/']) {
    for (const [tool, args] of calls(`/var/srv/${name}`, name.endsWith('/'))) assert.equal(gate.call(tool, args).code, 'APPROVAL_REQUIRED', `${tool} ${name}`);
  }
});

test('a unit file in any folder of units, and on a host that is a folder', (t) => {
  const gate = new Gate(t);
  gate.configure({ protected: { services: ['till'] }, hosts: { box: { root: gate.file('box') } }, files: { readable: [gate.files, '/opt'] } });
  for (const name of ['systemd/system/till.service', 'systemd/system/till.socket.d/a.conf']) {
    failed(gate.call('file_delete', { host: 'local', path: gate.file(name, UNIT) }), 'PERMISSION_DENIED', 'protected');
  }
  gate.file('box/opt/till/unit', UNIT);
  gate.file('box/etc/systemd/system/other.service', UNIT);
  fs.symlinkSync('/opt/till/unit', gate.file('box/etc/systemd/system/till.service'));
  failed(gate.call('file_write', { host: 'box', path: '/opt/till/unit', content: 'x', dry_run: true }), 'PERMISSION_DENIED', 'protected');
});

test('the program stays protected when it is replaced under a running gate', async (t) => {
  for (const [how, replace] of Object.entries({
    'renamed over': (real, fresh) => fs.renameSync(fresh, real),
    'moved aside': (real, fresh) => [[real, `${real}.old`], [fresh, real]].forEach(([from, to]) => fs.renameSync(from, to)),
    'linked anew': (real, fresh, link) => { fs.rmSync(link); fs.symlinkSync(fresh, link); },
  })) {
    const gate = new Gate(t);
    const [real, fresh, other] = ['one', 'two', 'three'].map((version) => gate.file(`${version}/opsgate`, 'text', 0o755));
    const link = gate.file('opsgate');
    fs.copyFileSync(gate.program, real);
    fs.symlinkSync(real, link);
    gate.program = link;
    const client = await gate.client();
    replace(real, fresh, link);
    for (const path of [link, fs.realpathSync(link), real]) {
      for (const [tool, args] of [['file_write', { path, content: 'x' }], ['file_delete', { paths: [path] }]]) {
        assert.match((await client.call(tool, args)).error, /opsgate itself relies on it/, `${how}: ${tool} ${path}`);
      }
    }
    failed(await client.call('file_write', { path: other, content: 'x' }), 'APPROVAL_REQUIRED');
  }
});
