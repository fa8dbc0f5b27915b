// apt and reboots meet only stand-ins here. package-managers.test.mjs has the real managers, and the lab a real reboot.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import { describe, test } from 'node:test';
import { SECRET, startProxmox, withProxmox } from '../../fakes/proxmox/server.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';
import { sshdMissing, startSshd } from '../../support/sshd.mjs';

const skip = sandboxMissing();
const LOWERED = { policy: [{ tool: 'host_reboot', tier: 'red' }, { tool: 'reboot_node', tier: 'red' }] };
const rows = (plan) => plan.changes.map(({ action, resource_id, before, after }) => [action, resource_id, before, after].join(' '));

// It offers curl in the version that the file `offer` holds, and a real run installs what it is asked for.
function withApt(t) {
  const box = sandbox(t);
  box.write('var/lib/apt/lists/main_Packages');
  box.write('offer', '2-1');
  box.write('installed', '1-1');
  box.write('var/lib/dpkg/status', 'Package: curl');
  box.standIn('systemctl', 'exit 127');
  box.standIn('apt', ':');
  box.standIn('dpkg-query', `case $1 in -L) printf '%s\\n' /etc /etc/curl.conf /usr/lib/systemd/system/fetch.service;;
    *) echo "ii curl x86_64 $(cat $root/installed)"; echo 'ii vim x86_64 9-1';; esac`);
  box.standIn('apt-get', `offer=$(cat $root/offer); echo "$*" >>$root/calls
    case $* in *--simulate*) case $* in *install*2-1*) offer=$(cat $root/drift 2>/dev/null || echo 2-1);; esac
      echo '1 upgraded, 0 newly installed, 0 to remove'; echo "Inst curl [1-1] ($offer Debian-Security:12/stable-security [x86_64])"
    ;; *) [ -e $root/idle ] || echo 2-1 >$root/installed; echo last words;; esac`);
  return { ...box, calls: () => fs.readFileSync(box.at('calls'), 'utf8').trim().split('\n') };
}

describe('patching and rebooting', { concurrency: 3 }, () => {
  test('apt is asked for the approved version, and the result is read back', { skip }, async (t) => {
    const { gate, calls } = withApt(t);
    const { plan, plan_id } = failed(await gate.run('package_upgrade', { security_only: true }), 'APPROVAL_REQUIRED');
    assert.deepEqual(rows(plan), ['modify curl 1-1 2-1']);
    gate.approve(plan_id);
    const done = succeeded(await gate.run('plan_apply', { plan_id, wait_seconds: 200 }));
    assert.deepEqual([done.packages_changed, done.notes], [1, undefined]);
    assert.equal(typeof done.reboot_required, 'boolean');
    assert.match(calls().at(-1), /install .*curl:x86_64=2-1 --no-remove$/);
  });

  test('another version than the approved one is never installed, and an idle run is no success', { skip }, async (t) => {
    const { gate, at, write } = withApt(t);
    const { plan_id } = failed(await gate.run('package_upgrade'), 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    write('offer', '3-1');
    failed(await gate.run('plan_apply', { plan_id, wait_seconds: 200 }), 'CONFLICT');
    write('offer', '2-1');
    write('drift', '3-1');
    failed(await gate.run('package_upgrade', {}, '--yes'), 'CONFLICT', /something else/);
    assert.equal(fs.readFileSync(at('installed'), 'utf8'), '1-1');
    fs.rmSync(at('drift'));
    write('idle');
    const idle = failed(await gate.run('package_upgrade', {}, '--yes'), 'FAILED', /0 of 1/);
    assert.deepEqual([idle.not_changed, idle.output], [['curl'], 'last words']);
  });

  test('protected things, unknown names and partial upgrades of Proxmox are refused', { skip }, async (t) => {
    const { gate, standIn, calls } = withApt(t);
    for (const protection of [{ services: ['curl'] }, { services: ['fetch'] }, { paths: ['/etc/curl.conf'] }, { guests: ['local'] }]) {
      gate.configure({ protected: protection });
      failed(await gate.run('package_upgrade'), 'PERMISSION_DENIED', 'protected');
    }
    gate.configure({ protected: { services: ['postgresql'] } });
    const client = await gate.client();
    failed(await client.call('package_upgrade', { packages: ['postgresql'] }), 'PERMISSION_DENIED', 'protected');
    failed(await client.call('package_upgrade', { packages: ['vim-'] }), 'NOT_FOUND', /Did you mean vim\?/);
    failed(await client.call('package_upgrade', { packages: ['crul'] }), 'NOT_FOUND', /Did you mean curl\?/);
    for (const name of ['vlc', 'cura', 'neovim', 'libcurl4']) {
      assert.doesNotMatch(failed(await client.call('package_upgrade', { packages: [name] }), 'NOT_FOUND', /is not installed/).hint, /Did you mean/);
    }
    for (const name of ['--purge', './x.deb', 'curl=1', 'c*']) failed(await client.call('package_upgrade', { packages: [name] }), 'INVALID_ARGUMENT');
    standIn('systemctl', 'echo Connection timed out >&2; exit 1');
    failed(await client.call('package_upgrade'), 'FAILED', /timed out/);
    standIn('systemctl', 'exit 127');
    standIn('pveversion', ':');
    failed(await client.call('package_upgrade', { security_only: true }), 'PRECONDITION_FAILED', /Proxmox.*full upgrade/);
    assert.match(failed(await client.call('package_upgrade'), 'APPROVAL_REQUIRED').plan.warnings.join(), /what is protected: postgresql/);
    assert.match(calls().at(-1), /dist-upgrade$/);
  });

  test('host_reboot is black until it is named, and says that it cannot verify its own machine', { skip }, async (t) => {
    const { gate, at, standIn } = sandbox(t, { policy: [{ tool: 'host_*', tier: 'red' }] });
    failed(await gate.run('host_reboot', {}, '--yes'), 'PERMISSION_DENIED', 'black');
    gate.configure(LOWERED);
    standIn('shutdown', 'echo "$*" >$root/asked');
    const { plan, plan_id } = failed(await gate.run('host_reboot'), 'APPROVAL_REQUIRED');
    assert.match(plan.warnings.join(), /cannot verify/);
    gate.approve(plan_id);
    failed(await gate.run('plan_apply', { plan_id, wait_seconds: 200 }), 'OUTCOME_UNKNOWN', /cannot verify/);
    assert.equal(fs.readFileSync(at('asked'), 'utf8'), '-r +1\n');
  });

  test('a node that the config does not know as one is asked for its guests and its votes', { skip }, async (t) => {
    const { gate, write, standIn } = sandbox(t, { ...LOWERED, protected: { tags: ['prod'] } },
      'mount -t overlay -o lowerdir=etc:/etc none /etc');
    const node = os.hostname().split('.')[0];
    const guests = (...list) => standIn('pvesh', `echo '${JSON.stringify(list.map((guest) => ({ vmid: 100, name: 'web', type: 'qemu', node, ...guest })))}'`);
    const votes = (total) => standIn('corosync-quorumtool', `printf '%s\\n' 'Total votes: ${total}' 'Quorum: 2' '1 1 A,V,NMW pve1 (local)'`);
    write('etc/corosync/corosync.conf');
    const client = await gate.client();
    const plan = () => client.call('host_reboot', { dry_run: true });
    votes(3);
    guests({ status: 'running' });
    failed(await plan(), 'PRECONDITION_FAILED', /VM 100 \(web\)/);
    guests({ status: 'stopped', tags: 'eu;prod' });
    failed(await plan(), 'PERMISSION_DENIED', 'protected');
    standIn('pvesh', 'echo no cluster filesystem >&2; exit 2');
    failed(await plan(), 'PRECONDITION_FAILED', /cannot be told/);
    guests({ status: 'stopped' }, { status: 'running', node: 'elsewhere', tags: 'prod' });
    succeeded(await plan());
    votes(2);
    failed(await plan(), 'PRECONDITION_FAILED', /1 of the 2 votes/);
  });

  test('the cluster blocks a reboot for its guests and its quorum, through either tool', { skip }, async (t) => {
    const pve = await startProxmox(t);
    const config = { ...LOWERED, proxmox: { home: pve.settings } };
    const { gate } = sandbox(t, config);
    gate.env.PVE_TOKEN = SECRET;
    let { call } = await gate.client();
    pve.node('pve2').name = pve.guests.get(101).node = os.hostname().split('.')[0];
    const own = pve.guests.get(101).node;
    const routes = () => Promise.all([call('reboot_node', { node: own, dry_run: true }), call('host_reboot', { host: 'local', dry_run: true })]);
    for (const answer of await routes()) failed(answer, 'PRECONDITION_FAILED', /VM 101 \(db\)/);
    pve.guests.get(101).status = 'stopped';
    for (const answer of await routes()) assert.match(succeeded(answer).plan.warnings.join(), /cannot verify/);
    pve.node('pve1').online = false;
    for (const answer of await routes()) failed(answer, 'PRECONDITION_FAILED', /1 of the 2 votes/);
    pve.node('Home').votes = 3;
    for (const answer of await routes()) succeeded(answer);
    pve.node('pve1').online = true;
    failed(await call('reboot_node', { node: 'Home' }), 'PRECONDITION_FAILED', /2 of the 3 votes/);
    gate.configure({ ...config, protected: { pools: ['billing'] } });
    ({ call } = await gate.client());
    for (const answer of await routes()) failed(answer, 'PERMISSION_DENIED', 'protected');
    assert.deepEqual(pve.changes, []);
  });

  test('reboot_node is verified by boot id where SSH reaches the node, and else by uptime', { skip: skip || sshdMissing() }, async (t) => {
    const { pve, gate, call, apply, use } = await withProxmox(t, LOWERED);
    pve.inject(/POST \/nodes\/Home\/status/, { drop: 'after' });
    assert.equal(succeeded(await apply('reboot_node', { node: 'Home' })).verified_by, 'uptime');
    assert.equal(pve.changes.length, 1);

    const { host } = await startSshd(t);
    const bootId = gate.file('boot_id', 'first\n');
    const login = gate.file('login', `mount --bind ${bootId} /proc/sys/kernel/random/boot_id && eval "$SSH_ORIGINAL_COMMAND"`);
    fs.writeFileSync(`${host.identity}.pub`, `command="unshare --mount sh ${login}" ${fs.readFileSync(`${host.identity}.pub`, 'utf8')}`);
    await use(LOWERED, { ssh: { ...host, ssh: undefined, user: 'root' }, settle_timeout: '1s' });
    failed(await call('host_reboot', { host: 'pve2', dry_run: true }), 'PRECONDITION_FAILED', /VM 101 \(db\)/);
    pve.inject(/POST/, { before: () => fs.writeFileSync(bootId, 'second\n') });
    const done = succeeded(await apply('reboot_node', { node: 'Home' }));
    assert.deepEqual([done.verified_by, done.boot_id_before], ['boot_id', 'first']);
    failed(await apply('reboot_node', { node: 'Home' }), 'OUTCOME_UNKNOWN', /has not rebooted/);
  });
});
