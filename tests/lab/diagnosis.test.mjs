// One host with many faults at once: health names each cause from real systemd, and the timeline says what led to them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../support/gate.mjs';
import { cases } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';

const host = 'web';

const FAULTS = String.raw`set -e; cd /etc/systemd/system
unit() { name=$1; shift; printf '%s\n' "$@" >$name; }
WANTED='[Install]
WantedBy=multi-user.target'
mkdir -p /opt/shop /var/lib/ledger; printf '#!/bin/sh\n' >/opt/shop/run
unit shop.service [Service] ExecStart=/opt/shop/run
unit ledger.service [Service] User=ops 'ExecStart=/bin/sh -c "echo password=Tr0ub4dor-3; sleep 1; echo >/var/lib/ledger/book"'
unit squatter.service [Service] 'ExecStart=/bin/busybox httpd -f -p 127.0.0.1:8081 -h /opt/shop' LimitNOFILE=77
unit api.service [Unit] After=squatter.service [Service] 'ExecStartPre=/bin/sleep 1' 'ExecStart=/bin/busybox httpd -f -p 127.0.0.1:8081'
unit greedy.service [Service] MemoryMax=8M 'ExecStart=/usr/bin/tail /dev/zero'
unit mailer.service [Service] 'ExecStart=/bin/sleep 1d' "$WANTED"
unit /lib/systemd/system/queue.service [Service] 'ExecStart=/bin/sleep 1d' "$WANTED"
unit backup.service [Service] Type=oneshot ExecStart=/bin/true
unit backup.timer [Timer] OnCalendar=2020-01-01
ln -s ../mailer.service /lib/systemd/system/queue.service multi-user.target.wants/; ln -s /dev/null queue.service
echo '@daily root /usr/local/bin/gone --now' >/etc/cron.d/report
echo healthy >/opt/shop/health; : >>/var/log/dpkg.log
systemctl daemon-reload; systemctl start shop ledger squatter api greedy backup.timer nginx || :
echo 'wrokers 4;' >/etc/nginx/conf.d/typo.conf
for name in shop ledger api greedy; do until systemctl -q is-failed $name; do sleep 0.3; done; done; journalctl --sync`;

test('diagnosis', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  t.after(() => guest.stop());
  const gate = new Gate(t, { files: {}, hosts: { web: { ...guest.host('ops'), sudo: true } } }), client = await gate.client();
  const read = async (tool, args) => succeeded(await client.call(tool, { host, ...args }));
  const findings = async () => Object.fromEntries((await read('health_run_check')).checks.filter(({ status }) => status !== 'OK').map((one) => [one.check_id, one]));
  const follow = ({ fix_hint: hint }) => client.call(hint.split(' ')[0], JSON.parse(hint.slice(hint.indexOf(' '))));
  const expect = (found, wanted) => {
    for (const [id, pattern] of Object.entries(wanted)) assert.match(`${found[id]?.evidence} ${found[id]?.fix_hint}`, pattern, `${id} in ${JSON.stringify(found, null, 1)}`);
  };
  const since = new Date(Number(guest.sh('sleep 1; date +%s')) * 1000).toISOString();
  await read('network_list');
  const labCase = cases(t);

  await labCase('one health check names each cause, and its next step mends it', async () => {
    guest.sh(FAULTS);
    const found = await findings();
    const wanted = {
      'failed_unit_shop.service': /run has no execute bit.* file_manage .*"0755"/,
      'failed_unit_ledger.service': /user ops cannot write to \/var\/lib\/ledger \(root:root 755\)\. Log: .*Permission denied file_manage .*"owner":"ops"/,
      'failed_unit_api.service': /Port 8081.* is held by busybox \(pid \d+, squatter\.service\)/,
      'failed_unit_greedy.service': /MemoryMax is 8\.0 MiB/,
      'stopped_unit_mailer.service': /service_control .*"start"/,
      'masked_unit_queue.service': /wanted by multi-user\.target\. service_control .*"unmask"/,
      'timer_backup.timer': /No date is left .*2020-01-01/,
      'cron:/etc/cron.d/report:1': /\/usr\/local\/bin\/gone does not exist/,
      'config_nginx.service': /unknown directive "wrokers" .* file_read .*typo\.conf/,
    };
    expect(found, wanted);
    assert.deepEqual(Object.keys(found).filter((id) => /unit|timer|cron|config|cert|container|log_/.test(id)).sort(), Object.keys(wanted).sort());
    const { plan_id } = failed(await follow(found['failed_unit_shop.service']), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    succeeded(await client.call('plan_apply', { plan_id, wait_seconds: 280 }));
    guest.sh('/opt/shop/run');
  });

  await labCase('the timeline tells what was done, and by whom', { needs: ['one health check'] }, async () => {
    const { changes, notes } = await read('system_get_changes', { since, limit: 100 });
    const text = changes.map(({ kind, what, by, user }) => `${kind} ${by ?? user ?? '-'} ${what}`).join('\n');
    assert.equal(notes, undefined);
    for (const line of [/^opsgate opsgate file_manage of .*\/opt\/shop\/run/m, /^file - .*\/etc\/nginx\/conf\.d\/typo\.conf/m, /^unit - nginx\.service started$/m, /^unit - ledger\.service failed$/m,
      /^login ops logged in from \S+ by publickey$/m, /^sudo ops opened a root shell/m]) assert.match(text, line);
  });

  await labCase('a service shows its user and limits, and a probe reaches it', { needs: ['one health check'] }, async () => {
    const status = await read('service_status', { service: 'squatter' }), sockets = await read('network_sockets', { port: 8081 });
    const page = await read('network_probe', { target: 'localhost:8081/health' });
    assert.deepEqual([status.user, status.limits.open_files, sockets.sockets[0].unit, page.status, page.body], ['root', 77, 'squatter.service', 200, 'healthy\n']);
    assert.equal((await read('network_probe', { target: '127.0.0.1' })).replies, 2);
  });
});
