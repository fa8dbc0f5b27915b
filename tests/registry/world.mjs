// A world in which every change can be planned: Proxmox, a provider and xiRAID as fakes, and one host behind a real sshd.
// That host is this machine under an overlay, with made-up disks and stand-ins, so whatever is written there can be seen.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { startCloud } from '../fakes/cloud/server.mjs';
import { versionsJson } from '../fakes/coolify.mjs';
import { Machine } from '../fakes/machine.mjs';
import { SECRET, startProxmox } from '../fakes/proxmox/server.mjs';
import { register, sshSettings } from '../support/cloud.mjs';
import { Gate, ROOT } from '../support/gate.mjs';
import { SYSTEM_ANSIBLE } from '../support/roles.mjs';
import { startSshd } from '../support/sshd.mjs';

const CONTAINERS = [['up', 'running'], ['down', 'exited']].map(([Name, Status], at) => ({ Id: `${at}`.repeat(64), Name, State: { Status },
  Config: { Labels: Object.fromEntries(Object.entries({ 'project': 'shop', 'service': 'web', 'project.working_dir': '/srv/data' }).map(([key, value]) => [`com.docker.compose.${key}`, value])) } }));

/** The reads that each program answers, as patterns of `case`. Any other use of it counts as a change. */
const READS = {
  'systemctl': { 'show*': `printf '%s\\n' Id=app.service Names=app.service LoadState=loaded ActiveState=active SubState=running UnitFileState=enabled \\
    CanReload=yes CanStart=yes CanStop=yes`, '*is-active*|*is-enabled*|list-*|cat*': ':' },
  'apt-get': { '*--simulate*': "printf '%s\\n' '1 upgraded, 0 newly installed, 0 to remove' 'Inst curl [1-1] (2-1 Debian:12/stable [x86_64])'" },
  'dpkg-query': { '-L*': 'echo /usr/bin/curl', '*': "echo 'ii curl x86_64 1-1'" },
  'docker': { 'ps\\ --all\\ --quiet\\ --no-trunc': 'echo both', 'container\\ inspect\\ both': `echo '${JSON.stringify(CONTAINERS)}'`, '--version': ':',
    'compose*config*': `echo '{"name":"shop","services":{"web":{"image":"shop"}}}'`, 'compose\\ version|compose*--dry-run*|image\\ inspect*': ':',
    'container\\ inspect*': "printf '%s\\n' '/coolify true coolify:4.0.0 sha256:1 2026-01-01T00:00:00Z' '/coolify-db true postgres:15 sha256:2 2026-01-01T00:00:00Z'",
    'ps*': ':', 'exec*psql*': 'case $(cat) in SELECT*) echo "0|https://old.localhost";; *) false;; esac' },
  'sshd': { '-T*': "printf '%s\\n' 'port 22' 'listenaddress 0.0.0.0:22' 'passwordauthentication yes' 'pubkeyauthentication yes' 'permitrootlogin yes'" },
  'curl': { '*versions.json': `echo '${JSON.stringify(JSON.parse(versionsJson('4.0.1')))}'` },
  'timedatectl': { 'show*': 'echo UTC', 'list-timezones': 'echo Europe/Berlin' },
  'iptables': { '*-L*': 'exit 1', '-V': ':' },
  'iptables-save': { '""': "printf '%s\\n' '*filter' ':INPUT ACCEPT [0:0]' COMMIT" },
  'findmnt': { '*TARGET*': 'echo /srv/mounted', '*FSTYPE*': 'echo ext4', '*SOURCE*': 'echo /dev/md124', '*OPTIONS*': 'echo rw' },
  'dumpe2fs': { '-h*': "printf '%s\\n' 'Block count: 1000' 'Block size: 4096'" },
  'dig': { '*-t\\ A': 'echo 127.0.0.1', '*': ':' },
  'smartctl': { '*--json*': `echo '{"smart_support":{"available":true},"ata_smart_data":{"capabilities":{"self_tests_supported":true}}}'` },
  'xfs_quota': { '*report*|*quota\\ -*': 'echo "#1000  4  0  0  00 [--------]"' },
  'xfs_io': { '-r*': 'echo projid = 0' },
  'wipefs': { '--noheadings*': 'case $* in *md125*) echo md125,xfs,0f0f0f0f-0000-4000-8000-000000000000,;; esac' },
  'zpool': { 'status*|list*': 'echo no pools available' },
  'zfs': { 'list*': "printf '%s\\t0\\t0\\t1\\t7\\t0\\t-\\t0\\t-\\n' tank tank@old" },
  'iptables-restore': {}, 'resize2fs': {}, 'mdadm': {}, 'mkfs.xfs': {}, 'exportfs': {}, 'netplan': {}, 'shutdown': {}, 'reboot': {}, 'nvme': {}, 'qm': {}, 'ufw': {},
};

function makeMachine(t) {
  const machine = new Machine(t);
  for (const letter of 'abcdefghijk') machine.disk(`sdz${letter}`, `SN-${letter}`, { 'device/enclosure_device:Slot 04/locate': 0 });
  const mirror = (kernelName, name, members, more) => machine.md(kernelName, name, members, { level: 'raid1', ...more });
  machine.mount(mirror('md127', 'data', { sdza: 'in_sync', sdzb: 'in_sync' }, { sync_action: 'check' }), '/srv/data', '/dev/md127', { options: 'rw,prjquota' });
  mirror('md126', 'idle', { sdzc: 'in_sync', sdzd: 'faulty' }, { degraded: 1 });
  mirror('md125', 'formatted', { sdzh: 'in_sync', sdzi: 'in_sync' });
  machine.mount(mirror('md124', 'mounted', { sdzj: 'in_sync', sdzk: 'in_sync' }), '/srv/mounted', '/dev/md124');
  machine.write({ 'srv/data/new/file': '', 'srv/mounted/file': '', 'etc/exports': '/srv/data 127.0.0.1(rw)\n', 'sys/class/net/eth1/mtu': '1500\n',
    'etc/netplan/50-site.yaml': 'network:\n  version: 2\n  ethernets:\n    eth1:\n      mtu: 1500\n', 'usr/sbin/netplan': '', 'etc/app.conf': 'old\n',
    'var/log/app.log': '', 'var/log/app.log.1': 'old\n', 'var/lib/apt/lists/main_Packages': '', 'data/coolify/source/.env': 'APP_ID=1\n', 'etc/ssh/sshd_config': 'Port 22\n',
    'etc/ufw/user.rules': '### tuple ### allow tcp 9090 0.0.0.0/0 any 0.0.0.0/0 in\n' });
  for (const [program, reads] of Object.entries(READS)) {
    const answers = Object.entries(reads).map(([pattern, answer]) => `${pattern}) ${answer} && exit;;`).join('\n');
    machine.standIn(program, `case $* in\n${answers}\nesac\necho "${program} $*" >>"$state/sent"; exit 99`);
  }
  machine.write({ 'sent': '', 'sys/class/block/md124/size': '2097152' });
  machine.mkdir('sys/module/zfs');
  fs.utimesSync(machine.at('var/log/app.log.1'), 1, 1);
  return machine;
}

/** The command under which the rest runs in the overlay. What is written there gathers under /mnt/written. */
function overlaid(machine) {
  const script = `set -e; mount -t tmpfs none /mnt; mkdir /mnt/own /mnt/written /mnt/work /mnt/root
    for folder in etc usr var srv data; do cp -a "$0/$folder" /mnt/own; done
    mount -t overlay -o lowerdir=/mnt/own:/,upperdir=/mnt/written,workdir=/mnt/work none /mnt/root
    for folder in proc sys dev tmp; do mount --rbind /$folder /mnt/root/$folder; done
    for folder in sys/block sys/module sys/class/block sys/class/net proc/1/mountinfo; do mount --bind "$0/$folder" /mnt/root/$folder; done
    mount --bind "$0/stand-ins" /mnt/root/usr/local/sbin; mount --bind /mnt /mnt/root/mnt
    exec chroot /mnt/root "$@"`;
  return ['unshare', '--mount', 'sh', '-c', script, machine.root];
}

/** `sent()` lists all that has reached the host or a fake and was no read. */
export async function startWorld(t) {
  const machine = makeMachine(t);
  const [sshd, pve, cloud] = await Promise.all([startSshd(t, overlaid(machine)), startProxmox(t), startCloud('hetzner', { t, address: '127.0.0.1' })]);
  const gate = new Gate(t, null, { env: { ...cloud.env, PVE_TOKEN: SECRET } }), server = cloud.add({ ip: '127.0.0.1' });
  const config = {
    toolsets: gate.cli(['reference']).stdout.trim().split('\n').filter((name) => name !== 'gate'),
    hosts: { Home: { ...sshd.host, groups: ['home'], storage: { backend: 'md' } } },
    proxmox: { home: { ...pve.settings, guest_exec: true } },
    cloud: { ...cloud.config, ssh: sshSettings(sshd.host), coolify: { installer_url: 'http://127.0.0.1:9/install.sh' } },
    commands: { unlisted: 'ask' },
    roles: { paths: [path.join(ROOT, 'tests/roles')], ansible_playbook: SYSTEM_ANSIBLE.program },
  };
  gate.configure(config);
  register(gate, { name: 'web-1', id: String(server.id) });
  const sent = () => [...fs.readFileSync(machine.at('sent'), 'utf8').split('\n').filter(Boolean),
    ...fs.readdirSync(`/proc/${sshd.pid}/root/mnt/written`, { recursive: true }), ...pve.changes,
    ...cloud.requests.map(({ line }) => line).filter((line) => !line.startsWith('GET'))];
  const bystander = spawn('sleep', ['3600']);
  t.after(() => bystander.kill('SIGKILL'));
  return { gate, config, pve, cloud, server, sent, bystander: bystander.pid };
}
