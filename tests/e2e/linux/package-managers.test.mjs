// The real dnf, zypper and apt, on small packages in a local repository.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { distributionsMissing, startHost, startRpmHost } from '../../support/distribution.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { until } from '../../support/wait.mjs';

const skip = distributionsMissing();
const rows = (plan) => plan.changes.map(({ action, resource_id, before, after }) => [action, resource_id, before, after].filter(Boolean).join(' ')).sort();
const names = ({ packages }) => packages.map(({ name }) => name).sort();
const holdLock = (file) => `python3 -c "import fcntl; lock = open('${file}', 'w'); fcntl.lockf(lock, fcntl.LOCK_EX); print(flush=True); open(0).read()"`;
const logged = (sh, pattern) => until(`the log says ${pattern}`, () => pattern.test(sh('cat /run/opsgate/package-upgrade/log 2>/dev/null || :')), 120_000);
const AUTOMATIC = {
  dnf: { mark: 'dnf -q -C mark remove app-lib', list: "dnf -q -C repoquery --installed --qf '%{name} %{reason}' | awk '/dependency/ { print $1 }' | sort | xargs" },
  zypper: { mark: 'mkdir -p /var/lib/zypp; echo app-lib >/var/lib/zypp/AutoInstalled', list: "grep -v '^#' /var/lib/zypp/AutoInstalled | sort | xargs" },
};

describe('package managers', { concurrency: 2, skip }, () => {
  for (const manager of ['dnf', 'zypper']) {
    test(`${manager} lists updates and installs the approved ones, and a reboot stays due`, async (t) => {
      const { call, plan, apply, health, sh, versions } = await startRpmHost(t, manager,
        { fixes: { 'openssl': '', 'kernel-default': 'reboot_suggested' }, config: { policy: [{ tool: 'host_reboot', tier: 'red' }] } });
      sh(AUTOMATIC[manager].mark);
      const pending = succeeded(await call('package_updates'));
      assert.deepEqual([pending.manager, names(pending)], [manager, ['app', 'app-lib', 'glibc', 'kernel-default', 'libzypp', 'openssl']]);
      assert.equal(pending.security_updates, manager === 'dnf' ? 2 : undefined);
      assert.equal((await health('pending_reboot')).status, 'OK');

      assert.deepEqual(rows(await plan('package_upgrade', { security_only: true, packages: ['openssl', 'app'] })), ['modify openssl 1-1 2-1']);
      assert.equal(succeeded(await apply('package_upgrade', { security_only: true })).packages_changed, 2);
      assert.equal(versions('app', 'kernel*', 'openssl'), 'app-1 kernel-default-2 openssl-2');

      const done = succeeded(await apply('package_upgrade'));
      assert.deepEqual([done.packages_changed, done.reboot_required, done.notes], [4, true, undefined]);
      assert.equal(sh(AUTOMATIC[manager].list), 'app-lib');
      assert.match((await plan('host_reboot')).description, manager === 'dnf' ? /installed since the last boot: glibc/ : /package manager asks for one/);
      assert.deepEqual(names(succeeded(await call('package_updates'))), []);
    });

    test(`${manager} installs and removes, and each can be undone`, async (t) => {
      const { configure, call, plan, apply, undo, sh, versions } = await startRpmHost(t, manager);
      failed(await call('package_manage', { action: 'install', packages: ['tool-lbi'] }), 'NOT_FOUND', /Did you mean tool-lib\?/);
      assert.doesNotMatch(failed(await call('package_manage', { action: 'install', packages: ['stranded'] }), 'FAILED', /nothing provides '?nothing-provides-this/).error, /<message/);
      const installed = succeeded(await apply('package_manage', { action: 'install', packages: ['tool'] }));
      assert.deepEqual([versions('tool*'), sh(AUTOMATIC[manager].list)], ['tool-2 tool-lib-2', 'tool-lib']);
      await undo(installed);
      assert.equal(versions('tool*'), '');

      assert.deepEqual(rows(await plan('package_manage', { action: 'remove', packages: ['app-lib'] })), ['delete app 1-1', 'delete app-lib 1-1']);
      const removed = succeeded(await apply('package_manage', { action: 'remove', packages: ['app-lib'] }));
      assert.equal(versions('app*'), '');
      await undo(removed);
      assert.equal(versions('app*'), 'app-2 app-lib-2');
      configure({ protected: { paths: ['/etc/app.conf'] } });
      failed(await call('package_manage', { action: 'remove', packages: ['app'] }), 'PERMISSION_DENIED', 'protected');
    });

    test(`${manager} holds a package, whose update is still told of`, async (t) => {
      const { call, plan, apply, undo, sh } = await startRpmHost(t, manager);
      const held = succeeded(await apply('package_manage', { action: 'hold', packages: ['openssl'] }));
      assert.ok(names(succeeded(await call('package_updates'))).includes('openssl'));
      const all = await plan('package_upgrade');
      assert.doesNotMatch(rows(all).join(), /openssl/);
      assert.ok(all.warnings.includes(`${manager} holds these back: openssl.`), all.warnings.join());
      assert.match(succeeded(await call('package_upgrade', { security_only: true })).notes.join(), /holds these back: openssl/);
      failed(await call('package_upgrade', { packages: ['openssl'] }), 'PRECONDITION_FAILED', /holds openssl/);
      failed(await call('package_manage', { action: 'remove', packages: ['openssl'] }), 'PRECONDITION_FAILED', /holds openssl/);
      await undo(held);
      assert.deepEqual(rows(await plan('package_upgrade', { packages: ['openssl'] })), ['modify openssl 1-1 2-1']);

      sh(manager === 'dnf' ? "echo 'app*-0:1-1.*' >>/etc/dnf/plugins/versionlock.list" : "zypper -q addlock 'app*'");
      failed(await call('package_manage', { action: 'unhold', packages: ['app-lib'] }), 'PRECONDITION_FAILED', /by the pattern app\*/);
    });

    test(`${manager} repairs what an interrupted run left, and keeps both kernels`, async (t) => {
      const { call, plan, apply, sh, versions } = await startRpmHost(t, manager);
      assert.equal(succeeded(await call('package_manage', { action: 'repair' })).changed, false);
      sh('rpm -e --nodeps app-lib; rpm -i /srv/repo/openssl-2-* /srv/repo/kernel-default-2-*');
      assert.deepEqual(rows(await plan('package_manage', { action: 'repair' })), ['delete openssl 1-1']);
      assert.match(succeeded(await apply('package_manage', { action: 'repair' })).message, /Repair again/);
      assert.match(succeeded(await apply('package_manage', { action: 'repair' })).message, /any more/);
      assert.equal(versions('app*', 'kernel*', 'openssl'), 'app-1 app-lib-2 kernel-default-1 kernel-default-2 openssl-2');
      sh('rpm -i --nodeps /srv/repo/stranded-2-*');
      failed(await call('package_manage', { action: 'repair' }), 'FAILED', /nothing-provides-this/);
    });

    test(`${manager} has fresh lists after a refresh, unless a repository is gone`, async (t) => {
      const { call, apply, sh } = await startRpmHost(t, manager);
      const age = async () => succeeded(await call('package_updates')).lists_age_seconds;
      sh("find /var/cache/dnf /var/cache/zypp -type f -exec touch -d '40 days ago' {} + || :");
      assert.ok(await age() > 39 * 86400);
      succeeded(await apply('package_upgrade', { refresh: true }));
      assert.ok(await age() < 3600);
      sh('rm -r /srv/repo');
      failed(await apply('package_upgrade', { refresh: true }), 'FAILED', /Not all lists/);
    });
  }

  test('dnf does not call updates harmless when their repository has no advisories', async (t) => {
    const { call, health } = await startRpmHost(t, 'dnf', { fixes: null });
    const pending = succeeded(await call('package_updates'));
    assert.deepEqual([pending.security_updates, pending.security_unknown], [undefined, 6]);
    assert.equal((await health('package_updates')).status, 'WARN');
    assert.match(succeeded(await call('package_upgrade', { security_only: true })).notes.join(), /leaves out 6 updates that may be for security/);
  });

  test('dnf upgrades though it warns of a module, and says which plugin a hold needs', async (t) => {
    const module = { document: 'modulemd', version: 2, data: { name: 'web', stream: 'one', version: 1, context: 'c0ffee42', arch: 'noarch',
      summary: 'A module', description: 'A module', license: { module: ['MIT'] }, dependencies: [{ requires: { absent: ['one'] } }] } };
    const { call, apply, sh } = await startRpmHost(t, 'dnf', { more: `printf '%s\\n' --- '${JSON.stringify(module)}' >/tmp/modules.yaml
      modifyrepo_c --mdtype=modules /tmp/modules.yaml /srv/repo/repodata; printf '[web]\\nname=web\\nstream=one\\nprofiles=\\nstate=enabled\\n' >/etc/dnf/modules.d/web.module
      rm /usr/lib/python3/dist-packages/dnf-plugins/versionlock.py` });
    assert.match(sh('dnf -C --assumeno upgrade 2>&1 || :'), /Modular dependency problem/);
    assert.equal(succeeded(await apply('package_upgrade', { packages: ['openssl'] })).packages_changed, 1);
    failed(await call('package_manage', { action: 'hold', packages: ['app'] }), 'UNSUPPORTED', /python3-dnf-plugin-versionlock/);
  });

  test('zypper says when its own patch leaves the others for a second run, and what it cannot upgrade', async (t) => {
    const { call, plan, apply, versions } = await startRpmHost(t, 'zypper', { fixes: { libzypp: 'restart_suggested', openssl: '' },
      more: 'rm /srv/repo/app-lib-2-*; createrepo_c -q --update --keep-all-metadata /srv/repo' });
    failed(await call('package_upgrade', { security_only: true, packages: ['openssl'] }), 'PRECONDITION_FAILED', /patches itself/);
    assert.match(succeeded(await apply('package_upgrade', { security_only: true })).notes.join(), /run it again/);
    assert.equal(succeeded(await apply('package_upgrade', { security_only: true })).notes, undefined);
    assert.equal(versions('libzypp', 'openssl'), 'libzypp-2 openssl-2');
    assert.match((await plan('package_upgrade')).warnings.join(), /zypper holds these back: app\./);
  });

  test('a reboot waits for rpm, and a refresh for another zypper', async (t) => {
    const { call, apply, keep, sh } = await startRpmHost(t, 'zypper', { config: { policy: [{ tool: 'host_reboot', tier: 'red' }] } });
    const releaseRpm = await keep(holdLock('/var/lib/rpm/.rpm.lock'));
    failed(await call('host_reboot'), 'PRECONDITION_FAILED', /Packages are being installed/);
    await releaseRpm();

    const releaseZypper = await keep('echo $$ >/run/zypp.pid; echo held; cat');
    const refreshed = apply('package_upgrade', { refresh: true });
    await until('zypper has been started', () => sh('ls /run/opsgate/package-upgrade 2>/dev/null || :').includes('begun'), 120_000);
    await new Promise((resume) => setTimeout(resume, 1500));
    await releaseZypper();
    succeeded(await refreshed);
  });

  test('dnf waits for another dnf', async (t) => {
    const { apply, keep, sh, versions } = await startRpmHost(t, 'dnf');
    const release = await keep('echo $$ >/var/lib/dnf/rpmdb_lock.pid; echo held; cat');
    const upgraded = apply('package_upgrade', { packages: ['openssl'] });
    await logged(sh, /Waiting for process with pid/);
    await release();
    succeeded(await upgraded);
    assert.equal(versions('openssl'), 'openssl-2');
  });

  test('a system that changes only as a whole is refused', async (t) => {
    const { call } = await startRpmHost(t, 'dnf', { more: ': >/run/ostree-booted' });
    failed(await call('package_upgrade'), 'UNSUPPORTED', /rpm-ostree/);
  });

  test('apt finds a security update that a later one hides, as on Ubuntu, and waits for the lock', async (t) => {
    const { call, apply, keep, sh } = await startHost(t, `cd /tmp; rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/*; mkdir -p deb/DEBIAN
      publish() { suite=/srv/apt/dists/$1; mkdir -p $suite/main/binary-all; deb=$2_$3.deb
        printf 'Package: %s\\nVersion: %s\\nArchitecture: all\\nMaintainer: Test <test@localhost>\\nDescription: A sample\\n' $2 $3 >deb/DEBIAN/control
        dpkg-deb -b deb /srv/apt/$deb
        { cat deb/DEBIAN/control; printf 'Filename: %s\\nSize: %s\\nSHA256: %.64s\\n\\n' $deb $(wc -c </srv/apt/$deb) "$(sha256sum /srv/apt/$deb)"; } >>$suite/main/binary-all/Packages
        printf 'Suite: %s\\nComponents: main\\nArchitectures: all\\nSHA256:\\n %.64s %s main/binary-all/Packages\\n' $1 \\
          "$(sha256sum $suite/main/binary-all/Packages)" $(wc -c <$suite/main/binary-all/Packages) >$suite/Release
        echo "deb [trusted=yes arch=all] file:/srv/apt $1 main" >/etc/apt/sources.list.d/$1.list; }
      publish noble hidden 1; publish noble-security hidden 1.1; publish noble-updates hidden 1.2
      publish noble-security mended 1.1; publish noble-updates mended 1.2
      dpkg -i /srv/apt/hidden_1.deb /srv/apt/mended_1.1.deb; apt-get -qq update`);
    const pending = succeeded(await call('package_updates'));
    assert.deepEqual(pending.packages, [{ name: 'hidden', installed: '1', available: '1.2', security: true },
      { name: 'mended', installed: '1.1', available: '1.2', security: false }]);
    const release = await keep(holdLock('/var/lib/dpkg/lock-frontend')), upgraded = apply('package_upgrade', { security_only: true });
    await logged(sh, /Waiting for cache lock/);
    await release();
    succeeded(await upgraded);
    assert.equal(sh("dpkg-query -W -f '${Version} ' hidden mended"), '1.2 1.1');

    succeeded(await apply('package_manage', { action: 'hold', packages: ['mended'] }));
    assert.equal(sh('apt-mark showhold; apt-mark showauto hidden'), 'mended');
    succeeded(await apply('package_manage', { action: 'remove', packages: ['hidden'] }));
    succeeded(await apply('package_manage', { action: 'install', packages: ['hidden'] }));
    assert.equal(sh('apt-mark showmanual hidden'), 'hidden');
    sh('dpkg --unpack /srv/apt/hidden_1.2.deb');
    const removal = { action: 'remove', packages: ['mended'], dry_run: true }, isHalfInstalled = async () => /half installed/.test(JSON.stringify(await call('package_manage', removal)));
    assert.equal(await isHalfInstalled(), true);
    const finish = await keep(holdLock('/var/lib/dpkg/lock-frontend'));
    assert.equal(await isHalfInstalled(), false);
    failed(await call('package_manage', { action: 'repair' }), 'CONFLICT', /Another package run/);
    await finish();
    assert.match(succeeded(await apply('package_manage', { action: 'repair' })).message, /half installed any more/);
  });
});
