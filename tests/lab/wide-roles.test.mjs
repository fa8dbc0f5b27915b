/*
 * The Linux System Roles themselves, each through the whole cycle. OPSGATE_SYSTEM_ROLES names a folder with their checkouts, and with
 * one of blivet 3.7, which the storage role needs and Debian 12 lacks.
 */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { failed, succeeded } from '../support/gate.mjs';
import { RolesGate, SYSTEM_ANSIBLE } from '../support/roles.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';

const host = 'web', CHECKOUTS = process.env.OPSGATE_SYSTEM_ROLES;

/** `seen` is a script whose output says whether the role's work is there, and `drifts` takes that work away. */
const ROLES = {
  sudo: {
    vars: { sudo_sudoers_files: [{ path: '/etc/sudoers.d/shop', user_specifications: [{ users: ['backup'], hosts: ['ALL'], commands: ['/usr/bin/id'] }] }] },
    seen: 'grep -s "backup ALL" /etc/sudoers.d/shop', drifts: 'sed -i s/backup/games/ /etc/sudoers.d/shop',
  },
  systemd: {
    vars: { systemd_started_units: ['cron.service'], systemd_enabled_units: ['cron.service'] },
    seen: 'systemctl is-active cron && systemctl is-enabled cron', drifts: 'systemctl stop cron',
  },
  kernel_settings: {
    vars: { kernel_settings_sysctl: [{ name: 'vm.swappiness', value: 17 }] },
    seen: 'grep -x 17 /proc/sys/vm/swappiness && grep 17 /etc/tuned/kernel_settings/tuned.conf', drifts: 'sed -i s/17/18/ /etc/tuned/kernel_settings/tuned.conf',
  },
  network: {
    before: `printf '[keyfile]\\nunmanaged-devices=interface-name:eth0\\n[main]\\nno-auto-default=*\\ndns=none\\n' >/etc/NetworkManager/conf.d/lab.conf; systemctl enable -q --now NetworkManager`,
    vars: { network_packages: ['network-manager'], network_connections: [{ name: 'eth1', type: 'ethernet', state: 'up', ip: { address: ['10.0.3.15/24'], dhcp4: false, auto6: false } }] },
    seen: 'ip -o address show eth1 | grep 10.0.3.15', drifts: 'nmcli connection delete eth1',
  },
  storage: {
    vars: { storage_skip_checks: ['blivet_available', 'packages_installed'], storage_volumes: [{ name: 'data', type: 'disk', disks: ['sda'], fs_type: 'ext4', mount_point: '/srv/data' }] },
    seen: 'findmnt /srv/data && grep /srv/data /etc/fstab', drifts: 'sed -i /srv.data/d /etc/fstab',
  },
};

test('the Linux System Roles', { skip: LONG.skip || labMissing() || SYSTEM_ANSIBLE.skip || (!CHECKOUTS && 'OPSGATE_SYSTEM_ROLES is not set') }, async (lab) => {
  const guest = await startGuest({ wide: true });
  lab.after(() => guest.stop());
  guest.sh('tar -x -C /usr/lib/python3/dist-packages', execFileSync('tar', ['-c', '-C', `${CHECKOUTS}/blivet`, 'blivet'], { maxBuffer: 64 << 20 }));
  const labCase = cases(lab);

  for (const [role_name, { before = ':', vars, seen, drifts }] of Object.entries(ROLES)) {
    await labCase(`the role ${role_name}`, async (t) => {
      const gate = new RolesGate(t, { roles: { paths: [CHECKOUTS] }, hosts: { web: { ...guest.host('ops'), sudo: true, python: '/usr/bin/python3' } } });
      const isThere = () => guest.sh(`if (${seen}) >/dev/null 2>&1; then echo yes; fi`) === 'yes\n';
      guest.sh(before);
      const { variables } = succeeded(gate.call('get_role_documentation', { role_name }));
      assert.ok(variables.includes(Object.keys(vars).at(-1)), `${variables}`);

      const { plan_id } = failed(gate.call('run_system_role', { host, role_name, role_vars: vars }), 'APPROVAL_REQUIRED');
      assert.match(gate.cli(['approve', plan_id, '--preview']).stdout, new RegExp(role_name));
      assert.equal(isThere(), false);
      gate.approve(plan_id);
      const applied = succeeded(await gate.run('plan_apply', { plan_id, wait_seconds: 900 }));
      assert.deepEqual([applied.changed, isThere()], [true, true]);

      const again = succeeded(await gate.apply(role_name, vars, { host }));
      assert.deepEqual([again.changed, again.changed_tasks], [false, []]);
      guest.sh(drifts);
      const status = succeeded(await gate.status(role_name, { host }));
      assert.equal(status.state, 'drifted');
    });
  }
});
