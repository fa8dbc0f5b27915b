// netplan with its armed revert, and Kerberos against a real KDC.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing } from './guest.mjs';
import { storageLab } from './storage.mjs';

const KRB5 = '[libdefaults]\n default_realm = LAB.TEST\n dns_lookup_kdc = false\n[realms]\n LAB.TEST = {\n  kdc = lab.test\n }\n';

test('the network and Kerberos', { skip: labMissing() }, async (t) => {
  const { guest, call, read, change, approved, undo } = await storageLab(t, [], { host: { revert_after: '50s' } });
  const configure = (args) => ({ ...args, mode: 'apply' });
  const files = () => guest.sh('grep -r "" /etc/netplan');

  const labCase = cases(t);
  await labCase('Kerberos is checked against the KDC', async () => {
    const validate = (more) => read('auth_validate_kerberos', { realm: 'LAB.TEST', kdc_host: 'lab.test', keytab_path: '/etc/krb5.keytab', ...more });
    guest.write('/etc/krb5.conf', KRB5);
    assert.equal((await read('auth_get_supported_modes')).kerberos_ready, false);
    const absent = await validate();
    assert.deepEqual([absent.kdc_reachable, absent.dns_ok, absent.keytab_valid], [false, true, false]);
    guest.sh(`kdb5_util create -s -r LAB.TEST -P lab-only && kadmin.local addprinc -randkey nfs/lab.test && kadmin.local ktadd nfs/lab.test &&
      krb5kdc && systemctl start rpc-svcgssd`);
    const good = await validate();
    assert.deepEqual([good.kdc_reachable, good.keytab_valid, good.principal], [true, true, 'nfs/lab.test@LAB.TEST']);
    assert.equal((await read('auth_get_supported_modes')).kerberos_ready, true);
    guest.sh('mkdir /srv/safe');
    await change('share_create', { path: '/srv/safe', security: 'krb5p', clients: [{ host: '10.0.2.15', options: ['rw'] }], mode: 'apply' });
    assert.match(guest.sh('exportfs -s'), /^\/srv\/safe .*sec=krb5p,rw,/);
    guest.sh('kadmin.local change_password -randkey nfs/lab.test');
    assert.equal((await validate()).keytab_valid, false);
    const stranger = await validate({ kdc_host: 'localhost' });
    assert.deepEqual([stranger.kdc_reachable, stranger.keytab_valid], [null, null]);
  });

  await labCase('a bond with a VLAN, an address and an MTU is set up and undone', LONG, async () => {
    const before = files();
    const made = await change('network_configure', configure({ interface_id: 'bond7', bonding: { mode: 'active-backup', members: ['eth1'] },
      vlan_id: 30, mtu: 1400, static_ip: { address: '10.0.3.15/24' } }));
    assert.match(guest.sh('ip -d address show bond7.30'), /mtu 1400.*id 30 .*inet 10\.0\.3\.15\/24/s);
    assert.equal(guest.sh(`stat -c %a ${made.written}; cat /sys/class/net/bond7/bonding/slaves`), '600\neth1\n');
    await undo(made);
    assert.equal(files(), before);
    assert.doesNotMatch(guest.sh('ip link'), /bond7|mtu 1400/);
  });

  await labCase('a change that cuts the connection reverts by itself', async () => {
    const before = files();
    guest.hangUp();
    const asked = await call('network_configure', configure({ interface_id: 'eth0', static_ip: { address: '10.0.2.77/24' } }));
    assert.match(asked.plan.warnings.join(), /10-lab\.yaml: addresses of eth0 was \["10\.0\.2\.15\/24"\]/);
    failed(await approved(asked), 'FAILED', /No new login.*was reverted/);
    assert.ok(guest.letsNewLoginIn());
    assert.equal(files(), before);
    assert.doesNotMatch(guest.sh('ip address'), /10\.0\.2\.77/);
  });
});
