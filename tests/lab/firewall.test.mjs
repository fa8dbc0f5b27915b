// firewall_list and firewall_manage against real iptables, nftables and ufw.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, succeeded } from '../support/gate.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing } from './guest.mjs';
import { repairLab } from './repairing.mjs';

const NFTABLES = `#!/usr/sbin/nft -f
flush ruleset
table inet filter {
  chain input {
    type filter hook input priority 0; policy drop;
    ct state related, established accept
    iif lo accept
    tcp dport ssh accept # for the admins
    # The rest.
    counter reject
  }
}
`;

const IPTABLES = `*filter
:INPUT ACCEPT [0:0]
-A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT
-A INPUT -p tcp --dport 8000 -m comment --comment "it's \\"shut\\"" -j DROP
-A INPUT -p udp --dport 53 -j DROP
COMMIT
`;

test('firewalls', { skip: labMissing() }, async (t) => {
  const { guest, call, approve, mend, undo } = await repairLab(t);
  const manage = (args) => mend('firewall_manage', args), list = async () => succeeded(await call('firewall_list'));
  const answers = (ms) => fetch(`http://127.0.0.1:${guest.ports[3]}/hostname`, { signal: AbortSignal.timeout(ms), headers: { connection: 'close' } })
    .then(() => true, () => false);
  const isOpen = async () => assert.ok(await answers(30_000)), isShut = async () => assert.ok(!await answers(1000));
  const isReverted = async (args, state) => {
    const before = state();
    failed(await approve(call('firewall_manage', args)), 'FAILED', /so it was reverted/);
    assert.equal(state(), before);
  };
  guest.sh('systemd-run --quiet busybox httpd -f -p 8000 -h /etc');

  const labCase = cases(t);
  const iptables = () => guest.sh('iptables -S; ip6tables -S; cat /etc/iptables/rules.v4');
  const startIptables = () => guest.sh(`systemctl disable -q --now nftables; nft flush ruleset; mkdir -p /etc/iptables; cat >/etc/iptables/rules.v4
    iptables-restore /etc/iptables/rules.v4; cd /etc/systemd/system; ln -sf ../netfilter-persistent.service multi-user.target.wants/
    printf '[Service]\\nExecStart=/bin/true\\n[Install]\\nWantedBy=multi-user.target\\n' >netfilter-persistent.service`, IPTABLES);
  await labCase('iptables: a rule that locks out is reverted, in its file too', async () => {
    startIptables();
    await isReverted({ action: 'deny', port: 22 }, iptables);
  });

  await labCase('iptables: a rule is deleted, and comes back in its place', { ...LONG, needs: ['iptables: a rule that locks'] }, async () => {
    const before = iptables(), { in_charge, rules } = await list();
    assert.deepEqual([in_charge, rules.map(({ at_boot }) => at_boot)], ['iptables', [true, true, true]]);
    await isShut();
    const deleted = await manage({ action: 'delete', rule: rules[1].id });
    assert.equal(deleted.outlasts_reboot, true);
    assert.doesNotMatch(iptables(), /8000/);
    await isOpen();
    await undo(deleted);
    assert.equal(iptables(), before);
  });

  const nftables = () => guest.sh('nft -s list ruleset; cat /etc/nftables.conf');
  await labCase('nftables: a rule that locks out is reverted, in its file too', async () => {
    guest.sh('rm -rf /etc/iptables; cat >/etc/nftables.conf', NFTABLES);
    const { plan } = succeeded(await call('service_control', { service: 'nftables', action: 'start', dry_run: true }));
    assert.ok(plan.changes[1].rules.includes('inet filter input: tcp dport ssh accept'));
    assert.match(`${plan.warnings}`, /shut ports that are in use: .*8000\/tcp \(busybox\)/);
    guest.sh('nft -f /etc/nftables.conf; mkdir -p /etc/systemd/system/sysinit.target.wants; ln -s /lib/systemd/system/nftables.service /etc/systemd/system/sysinit.target.wants/');
    await isReverted({ action: 'delete', port: 22 }, nftables);
  });

  await labCase('nftables: a port is opened for good, and shut by the undo', { ...LONG, needs: ['nftables: a rule that locks'] }, async () => {
    const before = nftables(), allowed = await manage({ action: 'allow', port: 8000 });
    assert.deepEqual([allowed.plan.changes[0].after, allowed.plan.changes[0].goes_before, allowed.outlasts_reboot], ['tcp dport 8000 accept', 'counter reject', true]);
    await isOpen();
    assert.equal(guest.sh('cat /etc/nftables.conf'), NFTABLES.replace('    # The rest', '    tcp dport 8000 accept\n$&'));
    await undo(allowed);
    assert.equal(nftables(), before);
  });

  const ufw = () => guest.sh('grep -h tuple /etc/ufw/user*.rules; iptables -S ufw-user-input; ip6tables -S ufw6-user-input');
  await labCase('ufw: a rule that locks out is reverted', async () => {
    guest.sh(`rm -f /etc/systemd/system/sysinit.target.wants/nftables.service; nft flush ruleset
      sed -i '/^### RULES ###/a ### tuple ### allow tcp 22 0.0.0.0/0 any 0.0.0.0/0 in\\n-A ufw-user-input -p tcp --dport 22 -j ACCEPT' /etc/ufw/user.rules
      sed -i s/^ENABLED=no/ENABLED=yes/ /etc/ufw/ufw.conf; /lib/ufw/ufw-init start`);
    await isReverted({ action: 'delete', rule: 'allow 22/tcp' }, ufw);
  });

  await labCase('ufw: rules go ahead of wider ones, and come back in their places', { ...LONG, needs: ['ufw: a rule that locks'] }, async () => {
    guest.sh("ufw deny from 10.0.2.9; ufw allow 'WWW Full' comment 'the shop'; ufw deny 7990:8010/tcp; ufw route allow in on eth0 out on eth1");
    const before = ufw(), allowed = await manage({ action: 'allow', port: 8000 });
    assert.match(allowed.warned, /stay under earlier rules.*deny from 10.0.2.9/);
    assert.match(ufw(), /10.0.2.9[^]*allow tcp 8000 0.0.0.0\/0.*\n.*7990:8010[^]*allow tcp 8000 ::\/0.*\n.*7990:8010/);
    await isOpen();
    guest.sh('iptables -I INPUT -p tcp --dport 8000 -j DROP');
    failed(await call('firewall_manage', { action: 'allow', port: 8000 }), 'PRECONDITION_FAILED', /iptables keeps port 8000\/tcp shut/);
    guest.sh('iptables -D INPUT 1');
    await undo(allowed);
    const { rules } = await list();
    for (const words of ['WWW Full', 'routed']) await undo(await manage({ action: 'delete', rule: rules.find(({ rule }) => rule.includes(words)).id }));
    assert.equal(ufw(), before);
  });
});
