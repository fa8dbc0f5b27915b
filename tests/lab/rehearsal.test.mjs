// Free-form commands on a real host: the rehearsal against the real run, its containment, the revert and the undo.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, succeeded } from '../support/gate.mjs';
import { SharedGate } from '../support/shared.mjs';
import { cases, LONG } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';
import { DEB } from './packages.mjs';

const SET_UP = `set -e; mkdir -p /srv/app/{conf,old/deep,cache} /srv/other; mount -t tmpfs -o mode=755 other /srv/other; cd /srv/app
printf 'port = 1\\nuser = a\\n' >conf/app.conf; seq 9 >conf/list; echo a >old/a; echo b >old/deep/b; : >cache/x.tmp; echo o >/srv/other/file; ln -s old live; tar -cf old.tar old
${DEB}; mkdir -p /root/tool-1/usr/local/bin; echo : >/root/tool-1/usr/local/bin/tool; deb tool 1; lab-publish /root/tool_1.deb; apt-get -qq update`;

const FEW = ['useradd -m shop', 'sed -i s/1/2/ conf/app.conf && rm -r old && echo n >>/srv/other/file'];
const MANY = ['apt-get install -y tool', 'groupadd staffers', 'usermod -s /bin/sh daemon', 'echo x >>conf/app.conf', ': >conf/list', 'mv conf settings', 'mv conf/list /srv/other/', 'cp -a conf conf.bak',
  'ln -sfn conf live', 'ln conf/list conf/hard', 'chmod -R go-rx conf', 'chown daemon: old old/a', 'chmod u+s old/a', 'mkdir -p a/b/c', 'rmdir cache 2>/dev/null || rm cache/*', "find . -name '*.tmp' -delete",
  'gzip -n conf/list', 'tar -xf old.tar -C cache', 'truncate -s 1 conf/app.conf', 'install -m 755 conf/list /usr/local/bin/list', 'sort -r -o conf/list conf/list', 'rm live; mkdir live; echo x >live/x',
  'rm -r old; echo x >old', `python3 -c "open('conf/new', 'w').write('x')"`, 'for n in 1 2 3; do echo $n >part$n; done', 'split -l 3 conf/list cache/', 'head -c 64k /dev/zero >blob', 'echo "0 1 * * * root true" >/etc/cron.d/job'];

test('rehearsals', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  t.after(() => guest.stop());
  guest.sh(SET_UP);
  const gate = await new SharedGate(t, { files: {}, commands: { unlisted: 'ask' }, hosts: { web: { ...guest.host('ops'), sudo: true, revert_after: '15s' } } }).start();
  const client = await gate.mcp(gate.token('model')), oncall = gate.token('oncall', 'admin', '--approver');
  const ask = async (command, more) => failed(await client.call('execute_ssh', { host: 'web', command, timeout: 120_000, ...more }), 'APPROVAL_REQUIRED');
  const rehearse = async ({ plan_id }) => succeeded(await gate.api(oncall, 'review', { plan_id, preview: true })).plan;
  const apply = async ({ plan_id }) => {
    succeeded(await gate.api(oncall, 'approve', { plan_id }));
    return client.call('plan_apply', { plan_id }, { timeout: 280_000 });
  };
  /** Of each path, all that an undo must bring back. */
  const state = () => new Map(guest.sh(`cd /; find etc srv home usr/local var/lib/dpkg/status -path srv/apt -prune -o -printf '/%p\\t%y %m %U:%G %l\\n'
    find etc srv home usr/local var/lib/dpkg/status -path srv/apt -prune -o -type f -size -999k -exec md5sum {} + | sed -E 's|(.*)  (.*)|/\\2\\t\\1|'`)
    .trim().split('\n').map((line) => line.split('\t')).reduce((all, [path, fact]) => all.set(path, `${all.get(path) ?? ''} ${fact}`), new Map()));

  async function agrees(command) {
    const before = state(), asked = await ask(`cd /srv/app; ${command}`), { changes } = await rehearse(asked);
    assert.match(changes[0].rehearsal, /ended with status 0/, `${command}: ${JSON.stringify(changes[0])}`);
    assert.deepEqual(state(), before, command);
    const done = succeeded(await apply(asked)), after = state();
    const real = [...new Set([...before.keys(), ...after.keys()])].filter((path) => before.get(path) !== after.get(path));
    const named = changes.slice(1).flatMap(({ resource_id, files = [] }) => [resource_id, ...files.map((line) => line.replace(/^\w+ /, ''))]);
    assert.deepEqual(named.filter((path) => /^\/(etc|srv|home|usr\/local|var\/lib\/dpkg\/status$)/.test(path)).sort(), real.sort(), command);
    succeeded(await apply(failed(await client.call('plan_undo', { plan_id: done.plan_id }), 'APPROVAL_REQUIRED')));
    assert.deepEqual(state(), before, command);
  }

  const labCase = cases(t);
  await labCase('it names the files that the real run changes, and the undo brings them back', async () => {
    for (const command of FEW) await agrees(command);
  });
  await labCase('so it does for 28 more commands', LONG, async () => {
    for (const command of MANY) await agrees(command);
  });

  const traces = () => guest.sh(`grep -c rehearsal /proc/mounts; systemctl list-units --no-legend 'run-*.scope'; pgrep -x sleep; cat /proc/sys/vm/swappiness /proc/sys/kernel/hostname
    systemctl is-active systemd-networkd; head -c 4 /dev/sda | od -c`);
  await labCase('what fills the disk, forks, never ends, or reaches for a device or a socket leaves the guest as it was', async () => {
    const before = [state(), traces()];
    guest.write('/root/reach', `dd if=/dev/urandom of=/dev/sda count=1; mknod /root/disk b 8 0; echo 1 >/proc/sys/vm/swappiness; hostname other; mount -t tmpfs none /mnt; echo b >/proc/sysrq-trigger
      /usr/bin/systemctl stop systemd-networkd; /usr/bin/curl -sm 2 telnet://127.0.0.1:22; /bin/kill -9 -1; ls /proc/1/root/run/layers /run/systemd; /bin/kill -9 0`);
    guest.write('/root/forks', 'while :; do sleep 999 & done');
    for (const [command, timeout, verdict] of [['cat /dev/zero >/srv/app/big', 120_000, /filled the space/], ['bash /root/forks', 8000, /cut short|status [1-9]/],
      ['setsid sleep 999 & sleep 999; :>/srv/x', 2000, /killed, after 2 s/], ['sh /root/reach', 60_000, /./]]) {
      const [{ rehearsal, output = '' }] = (await rehearse(await ask(command, { timeout }))).changes;
      assert.match(rehearsal, verdict);
      assert.doesNotMatch(output, /SSH-2|layers:$/m);
      assert.deepEqual([state(), traces()], before, command);
    }
  });

  await labCase('one whose opsgate is killed leaves nothing behind', async () => {
    const before = [state(), traces()], { plan_id } = await ask('echo x >/srv/app/new; setsid sleep 999 & sleep 999', { timeout: 120_000 });
    const previewing = gate.spawn(['approve', plan_id, '--preview']);
    guest.sh('until [ "$(pgrep -cfx "sleep 999")" = 2 ]; do sleep 1; done');
    previewing.kill('SIGKILL');
    guest.sh("timeout 30 sh -c 'while pgrep -x sleep; do busybox usleep 500000; done'; sleep 2");
    assert.deepEqual([state(), traces()], before, guest.sh('ps -eo pid,ppid,pgid,args | tail -n 20 | cut -c-150'));
  });

  await labCase('a command that names the firewall says which rule it means, and is reverted when it locks out', async () => {
    guest.sh("nft 'add table inet gate; add chain inet gate in { type filter hook input priority 0; policy accept; }; add rule inet gate in tcp dport 81 accept'");
    const rules = guest.sh('nft list ruleset');
    assert.match((await ask('nft delete rule inet gate in handle 2')).plan.changes[0]['rule 2'], /tcp dport 81 accept/);
    const asked = await ask("nft chain inet gate in '{ policy drop; }'", { timeout: 5000 });
    assert.match(asked.plan.warnings.join(), /may change the firewall.*put back/);
    guest.hangUp();
    failed(await apply(asked), 'FAILED', /so it was reverted/);
    assert.equal(guest.sh('nft list ruleset'), rules);
  });
});
