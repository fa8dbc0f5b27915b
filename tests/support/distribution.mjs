// A host with the real package managers and tools of other distributions: the chroot of scripts/fetch-distributions under
// an overlay in memory, behind a real sshd. Nothing that is changed there outlasts the test.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Gate, ROOT, succeeded } from './gate.mjs';
import { sshdMissing, startSshd } from './sshd.mjs';

const recipe = Buffer.concat(['packages.txt', 'samples.spec'].map((name) => fs.readFileSync(path.join(ROOT, 'tests/distributions', name))));
const TREE = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'),
  `opsgate/distributions-${createHash('sha256').update(recipe).digest('hex').slice(0, 12)}`);

export const distributionsMissing = () => (process.getuid() !== 0 && 'it needs root') || sshdMissing() ||
  (!fs.existsSync(TREE) && 'scripts/fetch-distributions has not built its chroot');

const MOUNT = `set -e; mount -t tmpfs none /mnt; mkdir /mnt/written /mnt/work /mnt/root
  mount -t overlay -o "lowerdir=$0,upperdir=/mnt/written,workdir=/mnt/work" none /mnt/root
  mount --rbind /proc /mnt/root/proc
  for device in null zero urandom; do [ -e/$device ] || : >/mnt/root/dev/$device; mount --bind /dev/$device /mnt/root/dev/$device; done
  exec "$@"`;
const CHROOT = ['chroot', '/mnt/root', 'env', '-i', 'HOME=/root', 'PATH=/usr/local/sbin:/usr/sbin:/usr/bin'];

/** Shell text that puts a script in the place of a program. */
export const standIn = (program, script) => `cat >/usr/local/sbin/${program} <<'END'\n#!/bin/sh\n${script}\nEND\nchmod +x /usr/local/sbin/${program}\n`;

/** `setUp` is shell text for the host, which the gate knows as `box`. `user` is who logs in. */
export async function startHost(t, setUp, { config = {}, user = 'root', settings = {} } = {}) {
  const { host, pid } = await startSshd(t, ['unshare', '--mount', 'sh', '-c', MOUNT, TREE]);
  const inside = (script) => ['-t', String(pid), '-m', ...CHROOT, 'sh', '-ec', script];
  const sh = (script) => {
    const done = spawnSync('nsenter', inside(script), { encoding: 'utf8', timeout: 300_000 });
    assert.equal(done.status, 0, `${script}\n${done.stdout}${done.stderr}`);
    return done.stdout.trim();
  };
  sh(setUp);
  const login = `${host.identity}.login`, as = user === 'root' ? '' : `setpriv --reuid ${user} --regid ${user} --init-groups`;
  fs.writeFileSync(login, `exec ${CHROOT.join(' ')} ${as} sh -c "$SSH_ORIGINAL_COMMAND"`);
  fs.writeFileSync(`${host.identity}.pub`, `command="exec sh ${login}" ${fs.readFileSync(`${host.identity}.pub`, 'utf8')}`);
  const hosts = { box: { ...host, ...settings } }, gate = new Gate(t, { hosts, ...config });
  const call = (tool, args = {}, ...flags) => gate.run(tool, { host: 'box', ...args }, ...flags);
  const apply = (tool, args) => call(tool, { ...args, wait_seconds: 300 }, '--yes');
  return {
    gate, host, sh, call, apply,
    configure: (other) => gate.configure({ hosts, ...other }),
    plan: async (tool, args) => succeeded(await call(tool, { ...args, dry_run: true })).plan,
    undo: async ({ plan_id }) => succeeded(await gate.run('plan_undo', { plan_id, wait_seconds: 300 }, '--yes')),
    health: async (id) => succeeded(await call('health_run_check', { profile: 'deep' })).checks.find(({ check_id }) => check_id === id),
    /** Starts a script that prints a line and then reads its input, and gives the function that ends it. */
    async keep(script) {
      const child = spawn('nsenter', inside(script), { stdio: ['pipe', 'pipe', 'inherit'] }), ended = once(child, 'close');
      const release = () => (child.stdin.end(), ended);
      t.after(release);
      await Promise.race([once(child.stdout, 'data'), ended.then(() => assert.fail(`${script} ended early`))]);
      return release;
    },
  };
}

const advisory = ([name, flag]) => `<update from="test" status="stable" type="security" version="1"><id>fix-${name}</id><title>A fix</title>
  <issued date="1700000000"/><description>A fix</description><pkglist><collection>
  <package name="${name}" epoch="0" version="2" release="1" arch="noarch"><filename>${name}-2-1.noarch.rpm</filename>
  ${flag ? `<${flag}>True</${flag}>` : ''}</package></collection></pkglist></update>`;

/**
 * A host with dnf or zypper. The packages of tests/distributions/samples.spec are installed in version 1, but for `tool`, and
 * version 2 is on offer. `fixes` maps those that have a security advisory to its flag. `more` runs before the lists are fetched.
 */
export async function startRpmHost(t, manager, { fixes = { openssl: '' }, more = '', config } = {}) {
  const box = await startHost(t, `: >/var/lib/dpkg/status; rm /usr/bin/${manager === 'dnf' ? 'zypper' : 'dnf'} /etc/os-release; rm -f /usr/bin/yum
    rm /usr/lib/python3/dist-packages/dnf-plugins/local.py /usr/lib/python3/dist-packages/dnf-plugins/system_upgrade.py
    mkdir -p /srv/repo /etc/yum.repos.d /etc/zypp/repos.d; echo 9 >/etc/dnf/vars/releasever
    printf '[base]\\nname=Base\\nbaseurl=file:///srv/repo\\ngpgcheck=0\\nenabled=1\\n' | tee /etc/yum.repos.d/base.repo >/etc/zypp/repos.d/base.repo
    cd /srv/samples/noarch; cp ./*-2-1.* /srv/repo; createrepo_c -q /srv/repo
    SOURCE_DATE_EPOCH=1000 rpm -i app-1-* app-lib-1-* glibc-1-* openssl-1-* libzypp-1-* kernel-default-1-*
    ${fixes ? `echo '<updates>${Object.entries(fixes).map(advisory).join('')}</updates>' >/tmp/updateinfo.xml; modifyrepo_c /tmp/updateinfo.xml /srv/repo/repodata` : ''}
    ${more}
    ${manager === 'dnf' ? 'dnf -q -y makecache' : 'zypper -q -n refresh'}`, { config });
  return { ...box, versions: (...names) => box.sh(`rpm -qa --qf '%{NAME}-%{VERSION}\\n' ${names.map((name) => `'${name}'`).join(' ')} | sort | xargs`) };
}
