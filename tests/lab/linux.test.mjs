// The linux toolset against real systemd, sshd, sudo and a real kernel.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { failed, Gate, succeeded } from '../support/gate.mjs';
import { until } from '../support/wait.mjs';
import { cases } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';

const options = { skip: labMissing() };
const SLEEPS = '[Service]\nExecStart=/bin/sleep infinity\n';
const UNITS = {
  'app.service': `${SLEEPS}ExecReload=/bin/true\n[Install]\nWantedBy=multi-user.target\nAlias=app-alias.service\n`,
  'db.service': SLEEPS,
  'ledger.service': `[Unit]\nRequires=db.service\n${SLEEPS}`,
  'idle.service': SLEEPS,
  'once.service': '[Service]\nType=oneshot\nExecStart=/bin/touch /run/once\n',
  'flaky.service': "[Service]\nExecStart=/bin/sh -c 'test -e /run/break || exec sleep infinity; echo lost the disk >&2; exit 3'\n",
  'nightly.service': '[Service]\nType=oneshot\nExecStart=/bin/systemctl reboot\n',
};
let guest;

before(async () => {
  if (options.skip) return;
  guest = await startGuest();
  for (const [name, text] of Object.entries(UNITS)) guest.write(`/etc/systemd/system/${name}`, text);
  guest.sh('systemctl enable -q app && systemctl start app ledger flaky');
});
after(() => guest?.stop());

async function setUp(t, config = {}, host = guest.host()) {
  const gate = new Gate(t, { hosts: { lab: { ...host, revert_after: '30s' } }, ...config });
  const client = await gate.client();
  const call = (tool, args) => client.call(tool, { host: 'lab', ...args });
  const change = (tool, args) => call(tool, { wait_seconds: 250, ...args });
  const approved = async (tool, args) => {
    const { plan_id } = failed(await change(tool, args), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    return client.call('plan_apply', { plan_id, wait_seconds: 250 });
  };
  return { gate, call, change, approved };
}

const labCase = cases({ test });

labCase('the reading tools tell what the guest is', options, async (t) => {
  const { call } = await setUp(t, {}, { ...guest.host(), exporter: 'http://127.0.0.1:9100/metrics' });
  const read = async (tool, args) => succeeded(await call(tool, args));
  const status = await read('system_get_status');
  assert.deepEqual([status.hostname, status.os.name, status.services.find(({ name }) => name === 'ssh.service')], ['lab', 'Debian GNU/Linux', { name: 'ssh.service', active: true, state: 'active' }]);
  const disk = (await read('system_get_inventory')).block_devices.find(({ serial }) => serial === 'LABSATA');
  assert.deepEqual([disk.size_bytes, disk.model], [512 << 20, 'QEMU HARDDISK']);
  assert.deepEqual((await read('network_list')).interfaces[0].ipv4_addresses, ['10.0.2.15/24']);
  assert.deepEqual((await read('network_sockets', { port: 22 })).sockets.map(({ address, process }) => `${address} ${process}`), ['0.0.0.0 sshd', ':: sshd']);
  assert.deepEqual((await read('process_list', { text: 'ledger' })).processes.map(({ unit, command }) => `${unit} ${command}`), ['ledger.service /bin/sleep infinity']);
  assert.deepEqual((await read('service_list', { text: 'ledger' })).services.map(({ name, sub_state }) => `${name} ${sub_state}`), ['ledger.service running']);
  const unit = await read('service_status', { service: 'app-alias' });
  assert.deepEqual([unit.service, unit.enabled, unit.commands, unit.logs.length > 0], ['app.service', 'enabled', ['/bin/sleep infinity'], true]);
  failed(await call('service_status', { service: 'ledgr' }), 'NOT_FOUND', /Did you mean ledger/);
  assert.deepEqual((await read('package_updates')).packages, []);
  guest.sh('rm -r /var/lib/apt/lists/*');
  failed(await call('package_updates'), 'PRECONDITION_FAILED', /no package lists/);

  guest.sh('systemd-run -q -u exporter prometheus-node-exporter --collector.disable-defaults --collector.loadavg --web.listen-address 127.0.0.1:9100');
  const metrics = await until('the exporter answers', async () => (await call('system_get_performance', { metrics: ['node_load1'] })).samples, 120_000);
  guest.sh('systemctl stop exporter');
  assert.deepEqual(metrics.map(({ name }) => name), ['node_load1']);
});

labCase('the journal is read by unit, priority, time and text, page by page', options, async (t) => {
  const { call } = await setUp(t);
  const messages = async (args) => succeeded(await call('log_read', args)).entries.map(({ message }) => message);
  guest.sh("seq -f 'step %g token=canary' 25 | systemd-cat -t batch; systemd-cat -t key </etc/ssh/ssh_host_ed25519_key; printf 'bad \\033[1mstep\\377\\n' | systemd-cat -t batch -p err; sleep 1; journalctl --sync");
  const steps = [];
  for (let page = { next_cursor: null }; 'next_cursor' in page;) {
    page = succeeded(await call('log_read', { text: ' TOKEN=', limit: 10, since: '1h', cursor: page.next_cursor }));
    steps.unshift(...page.entries.map(({ message }) => message));
  }
  assert.deepEqual(steps, Array.from({ length: 25 }, (_, i) => `step ${i + 1} token=[REDACTED]`));
  assert.deepEqual(await messages({ priority: 'err', text: 'step' }), ['bad \x1b[1mstep\ufffd']);
  assert.deepEqual(await messages({ text: guest.sh('sed -n 4p /etc/ssh/ssh_host_ed25519_key').slice(0, 20) }), []);
  assert.deepEqual([await messages({ text: 'canary' }), await messages({ until: '2001-01-01' })], [[], []]);
  assert.match((await messages({ unit: 'kernel', text: 'Linux version' }))[0], /^Linux version 6/);
  failed(await call('log_read', { unit: 'ngnix' }), 'NOT_FOUND');
});

labCase('an account without rights is told what it cannot see or do', options, async (t) => {
  const { call, change } = await setUp(t, {}, guest.host('ops'));
  const log = await call('log_read', { unit: 'app' });
  assert.match(JSON.stringify(log), /systemd-journal/);
  guest.sh('mkdir /root/data /root/same; truncate -s 8M /root/disk; mkfs.ext4 -q /root/disk; mount /root/disk /root/data; mount --bind /srv /root/same');
  const { checks, notes } = succeeded(await call('health_run_check'));
  guest.sh('umount /root/data /root/same');
  assert.equal(checks.find(({ check_id }) => check_id === 'kernel_log').status, 'UNKNOWN');
  assert.match(notes.join(), /space on \/root\/data was not checked/);
  failed(await change('restart_service', { service: 'app' }), 'FAILED', /sudo: true/);
});

labCase('health finds a full filesystem, spent inodes, a kill for memory, disk errors and a wrong clock', options, async (t) => {
  const { call, approved } = await setUp(t, { files: { readable: ['/mnt'] } });
  guest.sh('mkdir -p /mnt/full /mnt/many; mount -t tmpfs -o size=1m none /mnt/full; mount -t tmpfs -o nr_inodes=10 none /mnt/many; echo old >/mnt/full/conf; ' +
    'cat /dev/zero >/mnt/full/blob; touch /mnt/many/{1..9}; systemd-run -q --wait --collect -p MemoryMax=8M tail /dev/zero; ' +
    "dmsetup create broken --table '0 64 error'; dd if=/dev/mapper/broken of=/dev/null count=1; dmsetup remove --retry broken; date -s '+1 hour'; sleep 1; journalctl --sync");
  const { checks } = succeeded(await call('health_run_check', { profile: 'deep' }));
  guest.sh("date -s '-1 hour'");
  const status = (id) => checks.find(({ check_id }) => check_id === id)?.status;
  assert.deepEqual(['filesystem_rootfs', 'filesystem_mnt_full', 'inodes_mnt_many', 'oom_kills', 'io_errors', 'clock', 'network_link_eth0', 'pending_reboot'].map(status),
    ['OK', 'CRIT', 'CRIT', 'WARN', 'CRIT', 'CRIT', 'OK', 'OK']);
  failed(await approved('file_write', { path: '/mnt/full/conf', content: 'new\n' }), 'FAILED', /No space left/);
  assert.equal(guest.sh('cat /mnt/full/conf; ls -A /mnt/full'), 'old\nblob\nconf\n');
});

labCase('a restart is weighed by what the unit is and what hangs on it', options, async (t) => {
  const { gate } = await setUp(t, { protected: { services: ['ledger', 'app-alias'] } });
  const verdicts = ['flaky', 'sshd', 'systemd-networkd', 'once', 'idle', 'nightly', 'app', 'db'].map((service) => {
    const { decision, rule } = succeeded(gate.explain('restart_service', { host: 'lab', service }));
    return `${service} ${decision} ${rule}`;
  });
  assert.deepEqual(verdicts, ['flaky allow tier', 'sshd ask tier', 'systemd-networkd ask tier', 'once ask tier', 'idle ask tier', 'nightly deny black', 'app deny protected', 'db deny protected']);
  failed(gate.call('restart_service', { host: 'lab', service: 'multi-user.target' }), 'INVALID_ARGUMENT', /not a service/);
});

labCase('a one-shot that systemd unloads has held, unless it was skipped', options, async (t) => {
  const { approved } = await setUp(t);
  const start = (service) => approved('service_control', { service, action: 'start' });
  guest.write('/etc/systemd/system/maybe.service', '[Unit]\nConditionPathExists=/run/once\n[Service]\nType=oneshot\nExecStart=/bin/true\n');
  failed(await start('maybe'), 'FAILED', /did not hold/);
  succeeded(await start('once'));
  succeeded(await start('maybe'));
});

labCase('a restart that does not hold is a failure, with the log', options, async (t) => {
  const { change } = await setUp(t);
  guest.sh('touch /run/break');
  const result = failed(await change('restart_service', { service: 'flaky' }), 'FAILED', /did not hold/);
  assert.ok(result.logs.some(({ message }) => message === 'lost the disk'));
  const again = failed(await change('restart_service', { service: 'flaky' }), 'FAILED', /did not hold/);
  assert.deepEqual(again.logs.map(({ message }) => message).slice(-2), ['lost the disk', 'flaky.service: Main process exited, code=exited, status=3/NOTIMPLEMENTED']);
  assert.equal(again.logs.filter(({ message }) => /lost the disk|^Start|^Stop|Failed with result/.test(message)).length, 1);
});

labCase('service_control acts, verifies and can be undone', options, async (t) => {
  const { gate, change, approved } = await setUp(t);
  const state = () => guest.sh('systemctl is-active app; systemctl is-enabled app; true').trim().replace('\n', ' ');
  succeeded(await approved('service_control', { service: 'app', action: 'reload' }));
  const stopped = succeeded(await approved('service_control', { service: 'app', action: 'stop' }));
  succeeded(await approved('service_control', { service: 'app', action: 'disable' }));
  assert.equal(state(), 'inactive disabled');
  assert.equal(succeeded(await change('service_control', { service: 'app', action: 'stop' })).changed, false);
  failed(await change('service_control', { service: 'app', action: 'reload' }), 'PRECONDITION_FAILED', /not running/);
  succeeded(gate.call('plan_undo', { plan_id: stopped.plan_id, wait_seconds: 250 }, '--yes'));
  assert.equal(state(), 'active disabled');
});

labCase('a file that sshd refuses is put back at once', options, async (t) => {
  const { approved } = await setUp(t);
  failed(await approved('file_write', { path: '/etc/ssh/sshd_config.d/bad.conf', content: 'Nonsense yes\n' }), 'FAILED', /put back.*Nonsense/);
  assert.equal(guest.sh('ls -A /etc/ssh/sshd_config.d /run/opsgate | grep -v :'), '\n');
});

labCase('a write that shuts the door at once is reverted', options, async (t) => {
  const { approved } = await setUp(t);
  const original = guest.sh('cat /etc/hosts.deny');
  failed(await approved('file_write', { path: '/etc/hosts.deny', content: 'ALL: ALL\n' }), 'FAILED', /No new login.*reverted/);
  assert.ok(guest.letsNewLoginIn());
  assert.equal(guest.sh('cat /etc/hosts.deny'), original);
});

labCase('a restart of sshd with a file that locks us out is reverted, and a good one is kept', options, async (t) => {
  const { approved } = await setUp(t);
  const path = '/etc/ssh/sshd_config.d/users.conf';
  const [taken, unrelated] = ['/etc/ssh/sshd_config.d/taken.conf', '/etc/systemd/network/99-spare.link'];
  for (const file of [taken, unrelated]) succeeded(await approved('file_write', { path: file, content: '# by opsgate\n' }));
  guest.write(taken, '# by hand\n');
  succeeded(await approved('file_write', { path, content: 'AllowUsers nobody\n' }));
  failed(await approved('restart_service', { service: 'ssh' }), 'FAILED', /No new login.*reverted/);
  assert.ok(guest.letsNewLoginIn());
  assert.equal(guest.sh(`cat /etc/ssh/sshd_config.d/* ${unrelated}`), '# by hand\n# by opsgate\n');
  succeeded(await approved('file_write', { path, content: 'AllowUsers root ops\n' }));
  succeeded(await approved('restart_service', { service: 'ssh' }));
  assert.equal(guest.sh("ls /etc/ssh/sshd_config.d; ls /run/opsgate; systemctl list-units --no-legend 'opsgate-*'"), 'taken.conf\nusers.conf\nunproven-network\n');
});

labCase('a firewall that cuts every connection is reverted by the host alone', options, async (t) => {
  const { approved } = await setUp(t);
  const path = '/etc/nftables.conf';
  const original = guest.sh(`cat ${path}`);
  succeeded(await approved('file_write', { path, content: 'flush ruleset\ntable inet shut {\n chain input { type filter hook input priority 0; policy drop; }\n}\n' }));
  guest.hangUp();
  failed(await approved('service_control', { service: 'nftables', action: 'start' }), 'FAILED', /No new login.*reverted/);
  assert.equal(guest.sh(`cat ${path}; nft list tables`), original);
});
