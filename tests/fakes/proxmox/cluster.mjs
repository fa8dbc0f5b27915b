// The state of a made-up three-node cluster, and its tasks.
import { createHash, randomUUID } from 'node:crypto';

export const GIB = 2 ** 30;
export const now = () => Math.floor(Date.now() / 1000);
export const AUDITOR = ['Sys.Audit', 'VM.Audit', 'Datastore.Audit', 'Pool.Audit', 'VM.GuestAgent.Audit', 'SDN.Audit'];
export const EVERYTHING = [...AUDITOR, 'Sys.Syslog', 'Sys.PowerMgmt', 'VM.PowerMgmt', 'VM.Snapshot', 'VM.Backup', 'VM.Allocate', 'VM.Clone', 'VM.Migrate',
  'VM.Config.Disk', 'VM.Config.CPU', 'VM.Config.Memory', 'VM.Config.Network', 'VM.Config.Options', 'VM.GuestAgent.Unrestricted', 'Datastore.AllocateSpace',
  'VM.Config.HWType', 'VM.Config.CDROM', 'SDN.Use', 'Datastore.AllocateTemplate', 'Sys.AccessNetwork'];

export class Refusal extends Error {
  constructor(message, status = 500, errors = undefined) {
    super(message);
    Object.assign(this, { status, errors });
  }
}

export function refuse(...details) {
  throw new Refusal(...details);
}

export const macOf = (vmid) => `BC:24:11:${vmid.toString(16).padStart(6, '0').slice(-6).match(/../g).join(':')}`.toUpperCase();
export const digestOf = (guest) => createHash('sha1').update(JSON.stringify([guest.config, guest.pending])).digest('hex');
/** Bytes that Proxmox has not decoded are encoded once more on their way out. */
export const raw = (text) => Buffer.from(text).toString('latin1');
export const nameOf = (guest) => guest.config.name ?? guest.config.hostname;

export class Cluster {
  guests = new Map();
  tasks = [];
  volumes = [];
  quorate = true;
  privileges = new Set(EVERYTHING);
  /** Entries below `/`, by path: the privileges that replace the inherited ones there. None is the role NoAccess. */
  acl = {};
  /** The `storage` in /etc/vzdump.conf. */
  backupStorage = undefined;
  /** By task type: {error}, {warning}, {idle} (OK without its effect) or {hold} (runs until `release`). Used once. */
  nextTask = {};
  /** How many looks at a guest HA takes to act on a request. */
  haLooks = 1;
  /** Backups that a storage keeps of each guest. */
  retention = Infinity;
  pools = ['billing', 'billing/eu', 'lab'];
  backupJobs = [];
  /** Jobs as {id, guest, target}, with their state. */
  replication = [];
  /** The reply of `ceph status`, if the cluster has Ceph. */
  ceph = undefined;
  /** By path, such as /cluster or /nodes/pve1: {options, rules, aliases, ipset, groups}. */
  firewalls = {};
  vnets = [];
  /** What the nodes find at each URL. Nothing is fetched. */
  web = {};
  nodes = ['pve1', 'pve2', 'Home'].map((name) => ({ name, online: true, ip: '127.0.0.1', booted: now() - 86400,
    disks: [{ devpath: '/dev/nvme0n1', type: 'nvme', size: 500 * GIB, serial: `S-${name}`, health: 'PASSED', wearout: 97 },
      { devpath: '/dev/sda', type: 'hdd', size: '4000787030016', health: 'UNKNOWN', wearout: 'N/A' }] }));

  storages = [{ name: 'local', type: 'dir', content: 'iso,vztmpl,backup', used: 0.2 }, { name: 'local-lvm', type: 'lvmthin', content: 'rootdir,images', used: 0.4 },
    { name: 'nas', type: 'nfs', content: 'images,backup', shared: 1, used: 0.5 }];

  constructor() {
    this.add(100, 'qemu', 'pve1', 'web', { status: 'running' }, { tags: 'web;eu' });
    this.add(101, 'qemu', 'pve2', 'db', { status: 'running', pool: 'billing/eu' }, { tags: 'Prod' });
    this.add(102, 'qemu', 'Home', 'lab');
    this.add(103, 'qemu', 'pve1', 'management', { status: 'running' });
    this.add(104, 'qemu', 'pve2', 'ha-app', { ha: 'stopped' }, { scsi0: 'nas:104/vm-104-disk-0.qcow2,size=32G' });
    this.add(200, 'lxc', 'pve1', 'dns', { status: 'running' });
    this.add(201, 'lxc', 'pve2', 'twin');
    this.add(202, 'lxc', 'Home', 'twin');
    this.add(9000, 'qemu', 'pve1', 'debian-12', {}, { template: 1, ide0: 'local-lvm:vm-9000-cloudinit,media=cdrom' });
    for (const volid of ['local:iso/debian.iso', 'local:vztmpl/debian-12.tar.zst']) {
      this.volumes.push({ volid, node: 'pve1', content: volid.split(/[:/]/)[1], size: GIB / 2, ctime: now() });
    }
  }

  add(vmid, type, node, name, state = {}, config = {}) {
    const usual = type === 'qemu'
      ? { name, memory: '2048', agent: '1', scsi0: `local-lvm:vm-${vmid}-disk-0,size=32G`, net0: `virtio=${macOf(vmid)},bridge=vmbr0`, smbios1: `uuid=${randomUUID()}` }
      : { hostname: name, memory: 512, unprivileged: 1, rootfs: `local-lvm:vm-${vmid}-disk-0,size=8G`, net0: `name=eth0,bridge=vmbr0,hwaddr=${macOf(vmid)},ip=dhcp,type=veth` };
    const guest = { vmid, type, node, status: 'stopped', booted: now() - 7200, snapshots: [], pending: {}, config: { cores: 2, ...usual, ...config }, ...state };
    this.guests.set(vmid, guest);
    return guest;
  }

  addBackup(guest, storage, ctime = now(), notes = undefined) {
    const stamp = new Date((ctime + this.volumes.length) * 1000).toISOString().slice(0, 19).replace(/[-:]/g, '_').replace('T', '-');
    const volid = `${storage}:backup/vzdump-${guest.type}-${guest.vmid}-${stamp}.${guest.type === 'qemu' ? 'vma' : 'tar'}.zst`;
    this.volumes.push({ volid, node: guest.node, content: 'backup', vmid: guest.vmid, size: 3 * GIB, ctime, notes, saved: structuredClone(guest.config) });
    return volid;
  }

  node(name) {
    return this.nodes.find((node) => node.name === name);
  }

  #entryFor(path) {
    return this.acl[Object.keys(this.acl).filter((above) => `${path}/`.startsWith(`${above}/`)).sort().at(-1)];
  }

  #isBarred(path) {
    return this.#entryFor(path)?.length === 0;
  }

  /** A scheduled run of a backup job, on one node. Its task has an id only when it saves one guest, and its options come in any order. */
  runBackupJob(node, { vmid, storage, all }, error = undefined) {
    const options = [`--storage ${storage}`, "--notes-template '{{guestname}} --pool x'", ...(all ? ['--all 1'] : [])];
    this.task(node, 'vzdump', /^\d+$/.test(vmid) ? vmid : '', () => {});
    const task = Object.assign(this.tasks.at(-1), { user: 'root@pam' });
    task.log = [`INFO: starting new backup job: vzdump ${[...vmid?.split(',') ?? [], ...this.tasks.length % 2 ? options : options.reverse()].join(' ')}`];
    task.end(error);
    return task;
  }

  /** The deepest entry wins. A pool's entry also counts for its guests, where NoAccess on either beats all else. */
  privilegesOn(path) {
    const own = this.#entryFor(path) ?? [...this.privileges];
    const pool = path.startsWith('/vms/') && this.guests.get(Number(path.slice(5)))?.pool;
    if (!pool) return own;
    const ofPool = this.privilegesOn(`/pool/${pool}`);
    return this.#isBarred(path) || this.#isBarred(`/pool/${pool}`) ? [] : [...new Set([...own, ...ofPool])];
  }

  may(path, privilege) {
    return this.privilegesOn(path).includes(privilege);
  }

  need(path, privilege) {
    if (!this.may(path, privilege)) refuse(`Permission check failed (${path}, ${privilege})`, 403);
  }

  needQuorum() {
    if (!this.quorate) refuse('cluster not ready - no quorum?');
  }

  /** The effect comes when the task ends, which is after its first status was read; a throw fails it. */
  task(node, type, id, effect) {
    const hex = (number) => number.toString(16).toUpperCase().padStart(8, '0');
    const task = { node, type, id: String(id), user: 'ops@pve!gate', starttime: now(), log: [`starting ${type}`], fate: this.nextTask[type] ?? {} };
    delete this.nextTask[type];
    task.upid = `UPID:${node}:${hex(4096 + this.tasks.length)}:${hex(77)}:${hex(task.starttime)}:${type}:${id}:${task.user}:`;
    task.end = (error = task.fate.error) => {
      if (task.endtime) return;
      try {
        task.log.push(...task.fate.log ?? []);
        if (error) refuse(error);
        if (!task.fate.idle) effect(task);
        if (task.fate.warning) task.log.push(`WARN: ${task.fate.warning}`);
        task.exit = task.fate.warning ? 'WARNINGS: 1' : 'OK';
        task.log.push(`TASK ${task.exit}`);
      } catch (failure) {
        if (!(failure instanceof Refusal)) throw failure;
        task.exit = failure.message;
        task.log.push(`TASK ERROR: ${task.exit}`);
      }
      task.endtime = now();
    };
    this.tasks.push(task);
    return task.upid;
  }

  release() {
    for (const task of this.tasks) task.end();
  }
}
