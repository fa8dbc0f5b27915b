// Hosts whose basic programs are not Debian's: busybox, uutils and sudo-rs for real, and an old systemd as a stand-in.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { cloudGate } from '../../support/cloud.mjs';
import { distributionsMissing, standIn, startHost, startRpmHost } from '../../support/distribution.mjs';
import { failed, Gate, ROOT, succeeded } from '../../support/gate.mjs';

const TOOLBOXES = {
  // Debian builds it without flock, so the real one gets the options that it has on Alpine.
  busybox: `for program in $(busybox --list | grep -vx 'rpm.*\\|dpkg.*'); do ln -s /usr/bin/busybox /usr/local/sbin/$program; done
    ${standIn('flock', 'case $1 in -[!sxun]*) echo "flock: unrecognized option" >&2; exit 1;; esac; exec /usr/bin/flock "$@"')}`,
  uutils: 'ln -s /usr/lib/cargo/bin/coreutils/* /usr/local/sbin',
};
const USER = 'useradd -m ops; echo "ops ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/ops; chmod 440 /etc/sudoers.d/ops; echo "127.0.0.1 $(uname -n)" >>/etc/hosts\n';

describe('other systems', { concurrency: 2, skip: distributionsMissing() }, () => {
  for (const [name, more] of Object.entries(TOOLBOXES)) {
    test(`with ${name}, files are read, written, moved and deleted, and long work runs`, async (t) => {
      const { call, apply, undo, sh, versions } = await startRpmHost(t, 'zypper', { more });
      const file = '/etc/app.conf';
      sh('chown 70:70 /etc/app.conf; chmod 664 /etc/app.conf; mkdir /var/log/app; seq 1000 >/var/log/app/app.log; ln -s app.log /var/log/app/latest');
      assert.equal(succeeded(await call('file_read', { path: file })).content, 'version = 1\n');
      assert.deepEqual(succeeded(await call('file_list', { path: '/var/log/app' })).entries.map((entry) => entry.name).sort(), ['app.log', 'latest']);
      assert.match(JSON.stringify(succeeded(await call('log_read', { path: '/var/log/app/app.log', lines: 2 }))), /999.*1000/);
      assert.match(succeeded(await call('execute_ssh', { command: 'grep -c . /var/log/app/app.log' })).stdout, /^1000/);

      const written = succeeded(await apply('file_write', { path: file, content: 'version = 9\n' }));
      assert.equal(sh(`cat ${file}; stat -c '%u %a' ${file}`), 'version = 9\n70 664');
      await undo(written);
      assert.equal(sh(`cat ${file}`), 'version = 1');
      await undo(succeeded(await apply('file_manage', { action: 'chmod', path: '/var/log/app', mode: '750', recursive: true })));
      succeeded(await apply('file_manage', { action: 'move', path: '/var/log/app/app.log', to: '/var/log/app/old.log' }));
      assert.equal(sh('stat -c %a /var/log/app/old.log'), '644');
      succeeded(await apply('file_delete', { paths: ['/var/log/app/old.log'] }));
      assert.equal(sh('ls /var/log/app'), 'latest');

      succeeded(await apply('package_upgrade', { packages: ['openssl'] }));
      assert.equal(versions('openssl'), 'openssl-2');
    });
  }

  for (const [name, more] of Object.entries({ ...TOOLBOXES, GNU: ':' })) {
    test(`with ${name}, a restore puts files and links in place`, async (t) => {
      const { sh } = await startHost(t, `${more}\n${standIn('restorecon', 'echo "$*" >>/tmp/labelled')}
        mkdir -p /tmp/restore/new/etc/site /etc/site; echo old >/etc/site/gone; cd /tmp/restore/new/etc/site
        echo new >conf; chown 70 conf; chmod 640 conf; ln -s nowhere link`);
      sh(`echo new >/tmp/restore/new/etc/alone; echo old | tee /etc/alone >/etc/later; set -- /tmp/restore /etc/site /etc/alone /etc/later\n${fs.readFileSync(path.join(ROOT, 'src/toolsets/cloud/backups/restore_replace.sh'))}`);
      assert.equal(sh("cd /etc/site; ls | xargs; stat -c '%u %a' conf; readlink link; cat /etc/alone /tmp/labelled; [ ! -e /etc/later ]"),
        'conf link\n70 640\nnowhere\nnew\n-R -- /etc/site\n-R -- /etc/alone');
    });
  }

  test('sudo-rs gives root, and its refusal is explained', async (t) => {
    const { call, apply, sh } = await startHost(t, `${USER} ln -s /usr/lib/cargo/bin/sudo /usr/lib/cargo/bin/visudo /usr/local/sbin`, { user: 'ops', settings: { sudo: true } });
    succeeded(await apply('file_write', { path: '/etc/new.conf', content: 'new\n' }));
    assert.equal(sh('stat -c %U /etc/new.conf'), 'root');
    sh('echo "ops ALL=(ALL) ALL" >/etc/sudoers.d/ops');
    failed(await call('file_read', { path: '/etc/new.conf' }), 'UNAVAILABLE', /sudo does not work.*NOPASSWD/);
  });

  test('a sudo that wants a terminal is told from one that wants a password', async (t) => {
    const { call } = await startHost(t, `${USER} echo 'Defaults requiretty' >>/etc/sudoers`, { user: 'ops', settings: { sudo: true } });
    failed(await call('file_read', { path: '/etc/hosts' }), 'UNAVAILABLE', /!requiretty/);
  });

  test('a new file gets the label of its name, and an old one keeps its own', async (t) => {
    const { apply, sh } = await startHost(t, standIn('restorecon', 'echo "$2" >>/tmp/labelled'));
    for (const content of ['one\n', 'two\n']) succeeded(await apply('file_write', { path: '/etc/new.conf', content }));
    assert.equal(sh('cat /tmp/labelled'), '/etc/new.conf');
  });

  test('hardening goes by how fail2ban can ban, by SELinux, and by a real apt', async (t) => {
    const sshd = 'printf "%s\\n" "port 22" "listenaddress 0.0.0.0:22" "passwordauthentication yes" "pubkeyauthentication yes"';
    const { sh, host } = await startHost(t, `mkdir -p /run/systemd/system /etc/ssh /etc/fail2ban/jail.d; echo Port 22 >/etc/ssh/sshd_config
      echo 'banaction = nftables' >/etc/fail2ban/jail.d/defaults-debian.conf
      ${standIn('sshd', sshd)}${standIn('ss', ':')}${standIn('systemctl', ':')}`);
    const gate = cloudGate(t, host, { servers: [{ mode: 'bare' }] });
    const plan = async (more) => JSON.stringify(succeeded(await gate.run('server_secure', { action: 'secure-setup', dry_run: true, ...more })).plan);
    const usual = await plan({ port: 2222 });
    assert.match(usual, /\+banaction = iptables-multiport/);
    assert.doesNotMatch(usual, /semanage|nor apt/);
    sh("echo 'banaction = ufw' >/etc/fail2ban/jail.local");
    assert.doesNotMatch(await plan(), /banaction/);

    sh(`rm /etc/fail2ban/jail.local; : >/var/lib/dpkg/status; ${standIn('nft', ':')}${standIn('getenforce', 'echo Enforcing')}`);
    const other = await plan({ port: 2222 });
    assert.match(other, /semanage port -a -t ssh_port_t -p tcp 2222[^]*neither fail2ban nor apt/);
    assert.doesNotMatch(other, /banaction/);
  });

  test('systemd 219 and yum are called unsupported, and never an empty answer', async (t) => {
    const refuses = (program, option) => standIn(program, `case $* in *${option}*) echo "${program}: unrecognized option '${option}'" >&2; exit 1;; esac`);
    const { call, apply, sh } = await startRpmHost(t, 'zypper',
      { more: `mkdir -p /run/systemd/system; ${refuses('journalctl', '--output-fields')}${refuses('systemd-run', '--collect')}` });
    failed(await call('log_read', { unit: 'kernel' }), 'UNSUPPORTED', /systemd 236/);
    failed(await call('log_read', { unit: 'kernel', text: 'error' }), 'UNSUPPORTED', /systemd 236/);
    failed(await apply('package_upgrade'), 'UNSUPPORTED', /systemd 236/);
    sh(standIn('yum', ':'));
    failed(await call('package_upgrade'), 'UNSUPPORTED', /none of apt, dnf and zypper/);
  });
});

test('a due reboot is found by the kernels of RHEL and of Alpine', async (t) => {
  const due = (running, ...files) => {
    const gate = new Gate(t);
    gate.configure({ hosts: { box: { root: gate.files } } });
    gate.file('proc/sys/kernel/osrelease', `${running}\n`);
    for (const file of files) gate.file(file, '');
    return succeeded(gate.call('health_run_check', { host: 'box' })).checks.find(({ check_id }) => check_id === 'pending_reboot').status === 'WARN';
  };
  const rhel = ['4.18.0-553.el8_10.x86_64', '4.18.0-553.40.1.el8_10.x86_64'];
  assert.deepEqual(rhel.map((running) => due(running, 'boot/vmlinuz-0-rescue-1f', ...rhel.map((kernel) => `boot/vmlinuz-${kernel}`))), [true, false]);
  assert.deepEqual(['6.6.1-0-virt', '6.6.2-0-virt'].map((running) => due(running, 'boot/vmlinuz-virt', 'lib/modules/6.6.2-0-virt/modules.dep')), [true, false]);
});
