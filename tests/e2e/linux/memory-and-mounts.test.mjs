// Tools that read the same file of a host say the same about it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Gate, succeeded } from '../../support/gate.mjs';

async function folderHost(t) {
  const gate = new Gate(t);
  gate.configure({ hosts: { box: { root: gate.files } } });
  const client = await gate.client();
  return { gate, call: async (tool, args) => succeeded(await client.call(tool, { host: 'box', ...args })) };
}

test('the ZFS cache counts as available in every figure of memory', async (t) => {
  const { gate, call } = await folderHost(t);
  gate.file('proc/meminfo', 'MemTotal: 1000000 kB\nMemAvailable: 30000 kB\n');
  for (const [file, text] of Object.entries({ uptime: '5.0 5.0', stat: 'cpu 1 1 1 1 1 1 1 1\n', loadavg: '0 0 0 1/1 1' })) gate.file(`proc/${file}`, text);
  for (const [cacheKb, percent] of [[600000, 37], [0, 97], [2000000, 0]]) {
    gate.file('proc/spl/kstat/zfs/arcstats', `name type data\nc_max   4    999999999\nsize    4    ${cacheKb * 1024}\ndata_size    4    7\n`);
    const [status, inventory, rates, health] = await Promise.all([call('system_get_status'), call('system_get_inventory'),
      call('system_get_performance'), call('health_run_check', { profile: 'quick' })]);
    assert.deepEqual([status.memory.used_pct, inventory.memory.used_pct, 100 - status.memory.available_kb / 10000,
      rates.samples.find(({ name }) => name === 'memory_used_pct').value], Array(4).fill(percent));
    assert.match(JSON.stringify(health.checks.find(({ check_id: id }) => id === 'memory_pressure')), new RegExp(`"${percent}% used`));
  }
});

test('an fstab with byte order marks reads like a clean one', async (t) => {
  const { gate, call } = await folderHost(t);
  gate.file('proc/mounts', '/dev/a / ext4 rw 0 0\n');
  for (const fstab of ['\ufeff# /etc/fstab: static file system information.\n/dev/a / ext4 defaults 0 1\n',
    '\ufeff/dev/a\t/\text4\tdefaults\r\n\r\n\ufeff#/dev/b /old xfs defaults\r\n', '\ufeff# old\r/dev/a / ext4 defaults\r']) {
    gate.file('etc/fstab', fstab);
    const found = (await call('health_run_check', { profile: 'standard' })).checks.filter(({ check_id: id }) => id.startsWith('mount'));
    assert.deepEqual(found.map(({ check_id: id, status }) => [id, status]), [['mount_rootfs', 'OK']]);
  }
});
