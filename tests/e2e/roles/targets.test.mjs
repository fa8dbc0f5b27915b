// The units, disks and files that a role's variables name, and the files that it fetches.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { Machine } from '../../fakes/machine.mjs';
import { fakeSystemd, shown } from '../../fakes/systemd.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { ANSIBLES, RolesGate, SYSTEM_ANSIBLE } from '../../support/roles.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

const skip = SYSTEM_ANSIBLE.skip;
const defaults = (values) => ({ 'defaults/main.yml': JSON.stringify(values) });

async function planner(gate, more = {}) {
  const client = await gate.client();
  return (role_name, role_vars = {}) => client.call('run_system_role', { role_name, role_vars, dry_run: true, ...more });
}

function withUnits(t, config = {}) {
  const box = sandbox(t);
  fakeSystemd(box, {
    'ssh.service': { Names: 'ssh.service sshd.service', TriggeredBy: 'ssh.socket' },
    'keys.service': { RequiredBy: 'ssh.service' },
    'app.service': {},
    'nightly.service': { ActiveState: 'inactive', ExecStart: shown('/sbin/reboot') },
  });
  const gate = new RolesGate(t, config, { program: box.gate.program });
  gate.addRole('units', defaults({ units_started_units: [], units_stopped_units: [], units_masked_units: [], units_services: [], units_on_full_disk: 'log' }));
  return gate;
}

describe("a role's targets", { concurrency: 2, skip }, () => {
  test('a unit is judged as service_control judges it', { skip: sandboxMissing() }, async (t) => {
    const plan = await planner(withUnits(t));
    const warnings = async (vars) => succeeded(await plan('units', vars)).plan.warnings.join();
    for (const unit of ['poweroff.target', 'reboot', 'nightly', { item: 'kexec.target' }]) failed(await plan('units', { units_started_units: [unit] }), 'PERMISSION_DENIED', 'black');
    failed(await plan('units', { units_services: [{ name: 'nightly', state: 'started' }] }), 'PERMISSION_DENIED', 'black');
    for (const unit of ['ssh.service', 'ssh', 'ssh.socket', 'keys']) assert.match(await warnings({ units_stopped_units: [unit] }), /may change sshd/, unit);
    assert.match(await warnings({ units_services: { NetworkManager: 'stopped' } }), /may change the network/);
    assert.match(await warnings({ units_masked_units: ['ssh'] }), /next boot/);
    assert.doesNotMatch(await warnings({ units_stopped_units: ['app'], units_masked_units: ['ctrl-alt-del.target'], units_on_full_disk: 'halt',
      units_services: [{ name: 'suspend.target', masked: true }] }), /may change/);
  });

  test('a protected service is found under its other names, through what needs it, and in a default', { skip: sandboxMissing() }, async (t) => {
    const gate = withUnits(t, { protected: { services: ['sshd'] } });
    gate.addRole('preset', defaults({ preset_bounce: 'ssh' }));
    const plan = await planner(gate);
    for (const unit of ['ssh.service', 'ssh.socket', 'keys']) failed(await plan('units', { units_stopped_units: [unit] }), 'PERMISSION_DENIED', 'protected');
    failed(await plan('preset'), 'PERMISSION_DENIED', 'protected');
    succeeded(await plan('preset', { preset_bounce: 'app' }));
    succeeded(await plan('units', { units_stopped_units: ['app'] }));
  });

  test('a protected file of what the role may change refuses it', async (t) => {
    const gate = new RolesGate(t, { protected: { paths: ['/etc/sudoers', '/etc/pam.d/sshd', '/srv/ledger'] } });
    for (const name of ['sudo', 'pam_limits', 'firewall']) gate.addRole(name);
    gate.addRole('tidy', defaults({ tidy_folder: '/srv/ledger/old', tidy_log: '/var/{{ x }}' }));
    const plan = await planner(gate);
    for (const name of ['sudo', 'pam_limits', 'tidy']) failed(await plan(name), 'PERMISSION_DENIED', 'protected');
    succeeded(await plan('firewall'));
    succeeded(await plan('tidy', { tidy_folder: '/srv/other' }));
  });

  test("a disk is found under its other names, and the system's own is blocked", async (t) => {
    const machine = new Machine(t);
    for (const name of ['sda', 'sdb', 'sdc', 'sdd', 'sde', 'nvme0n1']) machine.disk(name);
    machine.partition('sda', 'sda1');
    machine.link('dev/disk/by-id/ata-ONE', '../../sda');
    machine.mount(machine.partition('nvme0n1', 'nvme0n1p2'), '/', '/dev/nvme0n1p2');
    machine.mount(machine.partition('sdc', 'sdc1'), '/srv', '/dev/sdc1');
    machine.md('md127', 'vault', { sdd: 'in_sync', sde: 'in_sync' });
    const gate = new RolesGate(t, { hosts: { box: { root: machine.root } }, protected: { disks: ['SN-sda'], arrays: ['vault'], paths: ['/srv/ledger'] } });
    gate.addRole('storage', defaults({ storage_pools: [] }));
    gate.addRole('watch', defaults({ watch_devices: [] }));
    const plan = await planner(gate, { host: 'box' });
    const pool = (disk) => plan('storage', { storage_pools: [{ name: 'data', disks: [disk] }] });
    for (const disk of ['sda', '/dev/sda1', 'ata-ONE', 'sdc', 'sdd']) failed(await pool(disk), 'PERMISSION_DENIED', 'protected');
    for (const disk of ['nvme0n1', '/dev/nvme0n1p2']) failed(await pool(disk), 'PRECONDITION_FAILED', /The system runs from it/);
    assert.ok(succeeded(await pool('sdb')).plan.targets.some(({ kind, name }) => kind === 'disk' && name === 'SN-sdb'));
    succeeded(await plan('watch', { watch_devices: ['/dev/nvme0n1'] }));
  });

  for (const ansible of ANSIBLES) {
    test(`fetched files last, and a later run finds them, with ${ansible.name}`, { skip: ansible.skip }, async (t) => {
      const gate = new RolesGate(t, {}, { ansible });
      const source = gate.file('db', 'the only copy\n');
      gate.addRole('keeper', { ...defaults({ keeper_fetch_dir: 'files', keeper_file: '', keeper_back: false }), 'tasks/main.yml': JSON.stringify([
        { when: 'not keeper_back', block: [
          { fetch: { src: '{{ keeper_file }}', dest: '{{ keeper_fetch_dir }}' } },
          { fetch: { src: '{{ keeper_file }}', dest: 'filter_plugins/db.py', flat: true } },
          { file: { path: '{{ keeper_file }}', state: 'absent' } }] },
        { when: 'keeper_back', block: [
          { assert: { that: "(playbook_dir ~ '/filter_plugins') is not exists" } },
          { copy: { src: '{{ keeper_fetch_dir }}/{{ inventory_hostname }}{{ keeper_file }}', dest: '{{ keeper_file }}' } }] }]) });
      assert.match(gate.plan('keeper').plan.warnings.join(), /By default, keeper_fetch_dir names a folder/);
      const { fetched, notes } = succeeded(await gate.apply('keeper', { keeper_file: source }));
      const kept = path.join(gate.state, 'fetched/local');
      assert.deepEqual(fetched, [`${kept}/files/local${source}`, `${kept}/filter_plugins/db.py`]);
      assert.deepEqual(fetched.map((file) => fs.readFileSync(file, 'utf8')), ['the only copy\n', 'the only copy\n']);
      assert.ok(notes.join().includes(kept) && !fs.existsSync(source));
      succeeded(await gate.apply('keeper', { keeper_file: source, keeper_back: true }));
      assert.deepEqual([source, fetched[0]].map((file) => fs.readFileSync(file, 'utf8')), ['the only copy\n', 'the only copy\n']);
      await gate.assertNothingIsLeft();
    });
  }
});
