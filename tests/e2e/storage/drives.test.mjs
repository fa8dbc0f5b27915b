// What the lab's emulated drives cannot do, against stand-ins for nvme, smartctl and xfsprogs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Machine, namespaceMissing } from '../../fakes/machine.mjs';
import { failed, Gate, OPSGATE, succeeded } from '../../support/gate.mjs';
import { until } from '../../support/wait.mjs';

// A test runs until the file `outcome` appears.
const NVME = `case $1 in
id-ctrl) echo '{"oacs":18,"fna":'"$(cat "$state/fna")"'}';;
id-ns) echo '{"flbas":0,"dps":0}';;
smart-log) cat "$state/smart";;
device-self-test) if [ "$4" = 15 ]; then echo 1 >"$state/outcome"; else echo "$4" >"$state/started"; rm -f "$state/outcome"; fi;;
self-test-log) [ -e "$state/outcome" ] && now=0 || now=1
  printf '{"Current Device Self-Test Operation":%s,"Current Device Self-Test Completion":40,"List of Valid Reports":[{"Self test result":%s}]}' \\
    $now "$(cat "$state/outcome" 2>/dev/null || echo 0)";;
*) exit 1;;
esac`;

test('drives', { skip: namespaceMissing() }, async (t) => {
  const machine = new Machine(t);
  for (const name of ['nvme900n1', 'nvme900n2']) machine.disk(name, 'NV');
  machine.disk('sdzz', 'SATA', { 'device/enclosure_device:Slot 04/locate': 0 });
  machine.write({ fna: '0', outcome: '0' });
  machine.standIn('nvme', NVME);
  machine.standIn('smartctl', 'cat "$state/smart"; exit 8');
  const client = await new Gate(t, { toolsets: ['linux', 'storage'] }, { program: machine.program(OPSGATE) }).client();
  const disk_id = '/dev/nvme900n1';

  await t.test('a self-test ends with the verdict of the drive, or is really aborted', async () => {
    const start = async (test_type) => {
      const { job_id } = succeeded(await client.call('disk_run_selftest', { disk_id, test_type, wait_seconds: 0 }));
      await until('it runs', async () => (await client.call('job_get', { job_id })).progress_pct === 40);
      return job_id;
    };
    for (const [outcome, state, verdict] of [['0', 'success', 'passed'], ['7', 'failed', 'failed']]) {
      const job_id = await start('short');
      machine.write({ next: outcome });
      fs.renameSync(machine.at('next'), machine.at('outcome'));
      const job = await client.call('job_get', { job_id, wait_seconds: 60 });
      assert.deepEqual([job.state, job.result.verdict], [state, verdict]);
    }
    succeeded(await client.call('job_cancel', { job_id: await start('extended') }));
    assert.deepEqual(['started', 'outcome'].map((file) => fs.readFileSync(machine.at(file), 'utf8')), ['2\n', '1\n']);
  });

  await t.test('SMART is read in each form, and what is absent is null', async () => {
    const smart = (disk, report) => {
      machine.write({ smart: JSON.stringify(report) });
      return client.call('disk_get_smart', { disk_id: disk });
    };
    const worn = await smart(disk_id, { critical_warning: { value: 0 }, temperature: 310, avail_spare: '15%', media_errors: '2', power_on_hours: 'n/a' });
    assert.deepEqual([worn.status, worn.health], ['WARN', { temperature_celsius: 37, available_spare_pct: 15, media_errors: 2, critical_warning: 0,
      power_on_hours: null, unsafe_shutdowns: null, percent_used: null }]);
    assert.equal((await smart(disk_id, { critical_warning: 0, avail_spare: 9 })).status, 'CRIT');
    assert.equal((await smart(disk_id, {})).status, 'UNKNOWN');
    const failing = await smart('/dev/sdzz', { smartctl: { exit_status: 8 }, smart_status: { passed: false }, ata_smart_attributes: { table: [{ id: 5, raw: { value: 12 } }] } });
    assert.deepEqual([failing.status, failing.health.reallocated_sectors], ['CRIT', 12]);
    const endless = await smart('/dev/sdzz', { smartctl: {}, ata_smart_attributes: { table: Array(2000).fill({ when_failed: 'now' }) } });
    assert.ok(endless.status === 'CRIT' && endless.message.length < 1100);
    failed(await smart('/dev/sdzz', { smartctl: { exit_status: 4 }, smart_support: { available: false } }), 'UNSUPPORTED');
    failed(await smart('/dev/sdzy', {}), 'NOT_FOUND');
  });

  await t.test('SATA and SAS drives are judged by wear and errors, and by what their attributes really count', async () => {
    const smart = (report) => {
      machine.write({ smart: JSON.stringify({ smartctl: {}, smart_status: { passed: true }, ...report }) });
      return client.call('disk_get_smart', { disk_id: '/dev/sdzz' });
    };
    const attributes = (...table) => ({ ata_smart_attributes: { table } });
    for (const [report, status, text] of [
      [{ endurance_used: { current_percent: 100 } }, 'WARN', /endurance/],
      [{ scsi_percentage_used_endurance_indicator: 100 }, 'WARN', /endurance/],
      [attributes({ id: 177, name: 'Wear_Leveling_Count', value: 1 }), 'WARN', /endurance/],
      [{ endurance_used: { current_percent: 40 } }, 'OK', /no fault/],
      [{ scsi_error_counter_log: { read: { total_uncorrected_errors: 37 }, write: { total_uncorrected_errors: 0 } } }, 'WARN', /37 media errors/],
      [attributes({ id: 198, name: 'Host_Reads_GiB', raw: { value: 5321, string: '5321' } }), 'OK', /no fault/],
      [attributes({ id: 5, name: 'Reallocated_Sector_Ct', raw: { value: 8589934592000, string: '0 (2000 0)' } }), 'OK', /no fault/],
      [attributes({ id: 198, name: 'Uncorrectable_Sector_Ct', raw: { value: 12884901999, string: '3/111' } }), 'WARN', / 3 uncorrectable/],
    ]) {
      const found = succeeded(await smart(report));
      assert.equal(found.status, status, JSON.stringify(report));
      assert.match(found.message, text);
    }
    failed(await smart({ smartctl: { exit_status: 4 }, smart_status: undefined, device: { protocol: 'SCSI' }, temperature: { current: 0 } }), 'UNSUPPORTED');
  });

  await t.test('a format names the namespaces that it hits', async () => {
    for (const [fna, hit] of [['0', [disk_id]], ['2', [disk_id, '/dev/nvme900n2']]]) {
      machine.write({ fna });
      const { plan } = succeeded(await client.call('disk_secure_erase', { disk_id, mode: 'nvme_format', dangerous: true }));
      assert.deepEqual(plan.changes.map(({ resource_id }) => resource_id), hit);
    }
  });

  await t.test('an LED is set through its enclosure', async () => {
    succeeded(await client.call('disk_set_led', { disk_id: 'SATA', state: 'identify_on' }));
    assert.equal(fs.readFileSync(machine.at('sys/block/sdzz/device/enclosure_device:Slot 04/locate'), 'utf8'), '1\n');
  });

  await t.test('without the links under /dev, no disk counts as free', async () => {
    machine.standIn('stat', 'exit 255');
    assert.equal(succeeded(await client.call('disk_list', { only_unassigned: true })).total, 0);
    fs.rmSync(machine.at('stand-ins/stat'));
  });

  await t.test('one disk that cannot be read blocks only itself', async () => {
    machine.standIn('wipefs', 'case "$*" in *sdzz*) echo "wipefs: error: /dev/sdzz: Input/output error" >&2; exit 1;; esac');
    assert.deepEqual(succeeded(await client.call('disk_list')).disks.map(({ role }) => role), ['unassigned', 'unassigned', 'unknown']);
    failed(await client.call('disk_secure_erase', { disk_id: 'SATA', dangerous: true }), 'PRECONDITION_FAILED', /Input\/output error/);
  });
});

test('a project quota takes a free id, and never ends that of a share inside unseen', { skip: namespaceMissing() }, async (t) => {
  const machine = new Machine(t);
  machine.mount('8:16', '/srv/all', '/dev/sdzz', { options: 'rw,prjquota' });
  machine.write({ 'etc/exports': '/srv/all one\n/srv/all/inner one\n', 'etc/projects': '1001:/srv/other\n', 'srv/all/file': '' });
  machine.standIn('xfs_quota', 'echo "#1000  4  0  0  00 [--------]"');
  const program = machine.program(OPSGATE, ['proc/1/mountinfo', 'etc', 'srv']);
  const client = await new Gate(t, { toolsets: ['storage'] }, { program }).client();
  const plan = (inner) => {
    machine.standIn('xfs_io', `case $4 in */inner) ${inner};; *) echo 'projid = 0';; esac`);
    return client.call('share_set_quota', { share_id: '/srv/all', soft_limit_gb: 1, hard_limit_gb: 1, dry_run: true });
  };
  assert.equal(succeeded(await plan('echo "$4: No such file or directory" >&2; exit 1')).plan.changes[0].resource_id, 'project 1002');
  failed(await plan('echo "projid = 7"'), 'PRECONDITION_FAILED', /quota of its own/);
  failed(await plan('echo "$4: Input/output error" >&2; exit 1'), 'PRECONDITION_FAILED', /may have a quota/);
});
