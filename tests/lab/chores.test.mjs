// The everyday jobs on a real host, through an MCP client: a full disk, patching, and the reboot after it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../support/gate.mjs';
import { until } from '../support/wait.mjs';
import { cases } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';
import { DEB } from './packages.mjs';

const MIB = 2 ** 20;
const host = 'web';

const PACKAGES = `set -e; ${DEB}
for v in 1 2; do mkdir -p /root/shop-$v/DEBIAN /root/shop-$v/etc /root/shop-$v/lib/systemd/system
  echo "version $v" >/root/shop-$v/etc/shop.conf; echo /etc/shop.conf >/root/shop-$v/DEBIAN/conffiles
  echo '[Unit]' >/root/shop-$v/lib/systemd/system/till.service; done
printf '#!/bin/sh\\n: >/run/installing; until [ -e /run/go-on ]; do sleep 1; done; : >/run/reboot-required\\n' >/root/shop-2/DEBIAN/postinst
chmod +x /root/shop-2/DEBIAN/postinst
deb shop 1; deb shop-old 1; deb other 1; deb other 2; deb shop-lib 1
deb shop 2 'Depends: shop-lib
Conflicts: shop-old'
cd /root; dpkg -i shop_1.deb shop-old_1.deb other_1.deb >/dev/null; echo edited >/etc/shop.conf
rm /srv/apt/*.deb; lab-publish shop_2.deb shop-lib_1.deb other_2.deb`;

const FILL = `set -e; mkdir -p /srv/app/dumps; cd /srv/app; journalctl --rotate
fallocate -l 8M /var/cache/apt/archives/old_1_all.deb; fallocate -l 16M /var/log/app.log.1; echo live >/var/log/app.log
fallocate -l 32M held.log; systemd-run --quiet --unit holder -p StandardInput=file:/srv/app/held.log -p Type=exec sleep 9999
truncate -s 1T sparse.img; sync
fallocate -l $(($(stat -f -c '%f * %S' /) - 24 * 1048576)) dumps/big.sql
for size in 1M 4k; do dd if=/dev/zero of=dumps/rest-$size bs=$size 2>/dev/null || :; sync; done`;

test('everyday chores', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  t.after(() => guest.stop());
  const config = { hosts: { web: { ...guest.host('ops'), sudo: true } }, policy: [{ tool: 'host_reboot', tier: 'red' }] };
  const gate = new Gate(t, config);
  const client = await gate.client();
  const call = (tool, args) => client.call(tool, { host, ...args });
  const ask = async (tool, args) => failed(await call(tool, args), 'APPROVAL_REQUIRED');
  const apply = ({ plan_id }, waitSeconds = 280) => gate.approve(plan_id) && client.call('plan_apply', { plan_id, wait_seconds: waitSeconds });

  const labCase = cases(t);
  await labCase('a filesystem that is 100% full is found and freed', async () => {
    guest.sh(FILL);
    assert.throws(() => guest.sh('head -c 65536 /dev/zero >/tmp/probe'), /No space left/);
    const { checks } = succeeded(await call('health_run_check', { profile: 'quick' }));
    const full = checks.find(({ check_id }) => check_id === 'filesystem_rootfs');
    assert.deepEqual([full.status, full.actual], ['CRIT', '100% used, 0 B free']);
    let path = '/srv';
    for (let largest = { type: 'directory' }; largest.type === 'directory'; path += `/${largest.name}`) {
      [largest] = succeeded(await call('file_list', { path })).entries;
    }
    assert.equal(path, '/srv/app/dumps/big.sql');

    const logs = await ask('space_reclaim', { what: 'rotated_logs' });
    assert.deepEqual(logs.plan.changes[0].before, ['app.log.1 (16.0 MiB)']);
    assert.ok(succeeded(await apply(logs)).freed_bytes > 8 * MIB);
    guest.sh('dd if=/dev/zero of=/srv/app/dumps/more bs=64k 2>/dev/null; sync');
    assert.throws(() => guest.sh('head -c 1048576 /dev/zero >/tmp/probe'), /No space left/);

    const asked = await ask('file_delete', { paths: ['/srv/app/dumps', '/srv/app/held.log'] });
    assert.match(asked.plan.warnings.join(), /held\.log is held open by sleep \(pid \d+, holder\.service\)/);
    const done = succeeded(await apply(asked));
    assert.ok(Math.abs(done.freed_bytes - asked.plan.changes[0].frees_bytes) < 16 * MIB, JSON.stringify([done, asked.plan]));
    assert.deepEqual([done.filesystems[0].path, done.filesystems[0].available_bytes_before], ['/', 0]);
    assert.ok(done.filesystems[0].available_bytes_after > 500 * MIB);
    assert.equal(guest.sh('ls /srv/app /var/log/app.log*'), '/var/log/app.log\n\n/srv/app:\nsparse.img\n');
  });

  await labCase('archived journals go, and the journal goes on', { needs: ['a filesystem that is 100%'] }, async () => {
    assert.ok(succeeded(await apply(await ask('space_reclaim', { what: 'journal' }))).deleted > 0);
    assert.equal(guest.sh('find /var/log/journal /run/log/journal -name "*@*"'), '');
    assert.match(guest.sh('logger still-here; journalctl --sync; journalctl -n 20'), /still-here/);
  });

  await labCase('only the images that no container needs are removed', async () => {
    guest.sh(`set -e; systemctl start docker; mkdir /root/image; cd /root/image
      for name in used spare; do head -c 2M /dev/urandom >data; tar -c . | docker import - lab/$name:1; done
      docker tag lab/spare:1 lab/spare:2; docker create lab/used:1 /data`);
    const asked = await ask('space_reclaim', { what: 'docker_images' });
    assert.deepEqual(asked.plan.changes.map(({ resource_id, frees_bytes }) => [resource_id, frees_bytes]), [['lab/spare:1, lab/spare:2', 2 * MIB]]);
    assert.equal(succeeded(await apply(asked)).deleted, 1);
    assert.equal(guest.sh('docker image ls --format {{.Repository}}; systemctl stop docker.socket docker containerd'), 'lab/used\n');
  });

  await labCase('the approved versions are installed, across a cut connection', async () => {
    guest.sh(PACKAGES);
    succeeded(await apply(await ask('package_upgrade', { refresh: true })));
    const guarded = new Gate(t, { ...config, protected: { services: ['till'] } });
    failed(guarded.call('package_upgrade', { host, packages: ['shop'] }), 'PERMISSION_DENIED', /package shop, and with it the service till\.service/);

    const asked = await ask('package_upgrade', { packages: ['shop'] });
    assert.deepEqual(asked.plan.changes.map(({ action, resource_id, before, after }) => [action, resource_id, before, after]),
      [['delete', 'shop-old', '1', undefined], ['create', 'shop-lib', undefined, '1'], ['modify', 'shop', '1', '2']]);
    const { job_id } = await apply(asked, 0);
    await until('the package is half installed', () => guest.sh('sleep 1; ls /run').includes('installing'), 240_000);
    const cut = guest.sh('pids=$(pgrep -u ops -x sshd); kill -9 $pids; echo $pids');
    assert.match(cut, /\d/);
    failed(await call('host_reboot'), 'PRECONDITION_FAILED', /Packages are being installed/);
    guest.sh(': >/run/go-on');
    await until('the job ends', async () => !/queued|running/.test(JSON.stringify((await client.call('job_get', { job_id, wait_seconds: 30 })).state)), 240_000);
    const done = succeeded((await client.call('job_get', { job_id })).result);
    assert.deepEqual([done.packages_changed, done.reboot_required, done.notes], [3, true, undefined]);
    assert.equal(guest.sh('dpkg-query -W -f \'${Package} ${Version} ${db:Status-Abbrev}\\n\' other "shop*" | grep ii; cat /etc/shop.conf; apt-mark showauto "shop*"'),
      'other 1 ii \nshop 2 ii \nshop-lib 1 ii \nedited\nshop-lib\n');
  });

  await labCase('the host is rebooted, and the new boot is seen', { needs: ['the approved versions'] }, async () => {
    const bootId = () => guest.sh('cat /proc/sys/kernel/random/boot_id').trim();
    const before = bootId();
    guest.hangUp();
    const asked = await ask('host_reboot');
    assert.match(asked.plan.description, /package manager asks for one/);
    const done = succeeded(await apply(asked));
    assert.deepEqual([done.verified_by, done.boot_id_before, done.boot_id], ['boot_id', before, bootId()]);
    assert.notEqual(done.boot_id, before);
    assert.match(done.state, /^(running|degraded)$/);
  });
});
