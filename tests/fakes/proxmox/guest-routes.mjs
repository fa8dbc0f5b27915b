// The calls under /nodes/{node}/{qemu|lxc}, and vzdump.
import { digestOf, GIB, macOf, nameOf, now, refuse } from './cluster.mjs';

const kind = (g) => (g.type === 'qemu' ? 'VM' : 'CT');
const bytes = (size) => parseFloat(size) * 1024 ** ('KMGT'.indexOf(size.at(-1)) + 1);
const unlocked = (g) => g.lock && refuse(`${kind(g)} is locked (${g.lock})`);
const boot = (g) => Object.assign(g, { status: 'running', booted: now(), config: { ...g.config, ...g.pending }, pending: {} });
const halt = (g) => Object.assign(g, { status: 'stopped' });
const localDisks = (g) => Object.values(g.config).filter((value) => /^local/.test(value));
const sameDigest = (g, p) => p.digest && p.digest !== digestOf(g) && refuse('detected modified configuration - file changed by other user? Try again.');

function task(c, g, verb, effect) {
  return c.task(g.node, `${g.type === 'qemu' ? 'qm' : 'vz'}${verb}`.replace('qmmigrate', 'qmigrate'), g.vmid, (running) => {
    unlocked(g);
    effect(running);
  });
}

/** HA's task only files the request. */
function byHa(c, g, verb, effect) {
  return c.task(g.node, `ha${verb}`, g.vmid, () => Object.assign(g, { later: { looks: c.haLooks, effect } }));
}

function freeId(c, vmid) {
  c.needQuorum();
  if (c.guests.has(Number(vmid))) refuse(`unable to create VM ${vmid} - VM ${vmid} already exists on node '${c.guests.get(Number(vmid)).node}'`);
  return Number(vmid);
}

function copyOf(c, config, vmid, type, node, name) {
  const { template, net0, smbios1, ...rest } = config;
  return c.add(vmid, type, node, name, { fresh: true, from: { template, net0, smbios1 } }, { ...rest, [type === 'qemu' ? 'name' : 'hostname']: name });
}

function stop(c, g, p, clean) {
  if (g.type === 'lxc' && g.status === 'stopped') refuse(`CT ${g.vmid} not running`);
  if (clean && g.status === 'paused') refuse('VM is paused - cannot shutdown');
  if (g.ha) return byHa(c, g, 'stop', () => halt(g));
  const hanging = c.tasks.find((t) => t.id === String(g.vmid) && /shutdown/.test(t.type) && !t.endtime);
  if (p['overrule-shutdown'] === '1') hanging?.end('received interrupt');
  return task(c, g, clean ? 'shutdown' : 'stop', () => {
    if (hanging && !hanging.endtime) refuse(`can't lock file '/var/lock/qemu-server/lock-${g.vmid}.conf' - got timeout`);
    if (clean && g.ignoresAcpi && p.forceStop !== '1') refuse('VM quit/powerdown failed - got timeout');
    halt(g);
  });
}

/**
 * A guest takes `shutdownSeconds`. When that outlasts the wait, a VM's restart is dropped while it goes on shutting down, and
 * a container is killed; one that is `stuck` outlives the kill for a while, and is not started either.
 */
function reboot(c, g, p) {
  const wait = Number(p.timeout ?? (g.type === 'qemu' ? /down=(\d+)/.exec(g.config.startup)?.[1] : undefined) ?? 60);
  const start = () => (g.broken ? g : boot(g));
  return task(c, g, 'reboot', () => {
    if (g.ignoresAcpi || (g.shutdownSeconds > wait && (g.type === 'qemu' || g.stuck))) {
      if (!g.ignoresAcpi) g.later = { looks: 2, effect: () => (g.ha ? boot(g) : halt(g)) };
      refuse(g.type === 'qemu' ? 'VM quit/powerdown failed - got timeout' : 'container did not stop');
    }
    halt(g);
    if (g.type === 'qemu') g.later = { looks: 1, effect: start };
    else if (start().status !== 'running') refuse(`startup for container '${g.vmid}' failed`);
  });
}

function configure(c, g, { digest, delete: gone, ...values }) {
  sameDigest(g, { digest });
  unlocked(g);
  for (const key of gone?.split(',') ?? []) delete g.config[key];
  for (const [key, value] of Object.entries(values)) {
    const stored = { description: `${value}\n`, tags: value.split(';').sort().join(';') }[key] ?? (/iso,media/.test(value) ? `${value},size=512M` : value);
    (g.type === 'qemu' && g.status === 'running' && ['cores', 'memory'].includes(key) ? g.pending : g.config)[key] = stored;
  }
  return null;
}

function agent(g) {
  if (!g.config.agent) refuse('No QEMU guest agent configured');
  if (g.status !== 'running') refuse(`VM ${g.vmid} is not running`);
}

const address = (ip, prefix) => ({ 'ip-address': ip, 'ip-address-type': ip.includes(':') ? 'ipv6' : 'ipv4', prefix });

/** 'METHOD suffix': [privilege, (cluster, guest, parameters, parts of the path)] */
export const GUEST_ROUTES = {
  'GET /status/current': ['VM.Audit', (c, g) => {
    const status = { vmid: String(g.vmid), name: nameOf(g), status: g.status === 'stopped' ? 'stopped' : 'running', lock: g.lock ?? '', cpus: g.config.cores,
      qmpstatus: g.type === 'qemu' ? g.status : undefined, uptime: g.status === 'stopped' ? 0 : now() - g.booted, cpu: 0.25, mem: GIB / 4,
      maxmem: g.config.memory * 2 ** 20, ha: g.ha ? { managed: 1, state: g.ha } : { managed: 0 } };
    if (g.later && --g.later.looks <= 0) {
      g.later.effect();
      delete g.later;
    }
    return status;
  }],
  'GET /config': ['VM.Audit', (c, g, p) => ({ ...g.config, ...(p.current === '1' ? {} : g.pending), digest: digestOf(g) })],
  'GET /pending': ['VM.Audit', (c, g) => Object.entries(g.config).map(([key, value]) => ({ key, value, pending: g.pending[key] }))],
  'PUT /config': ['VM.Config.Options', configure],
  'POST /config': ['VM.Config.Options', (c, g, p) => task(c, g, 'config', () => configure(c, g, p))],
  'GET /feature': ['VM.Audit', (c, g) => ({ hasFeature: g.noSnapshots ? 0 : 1 })],
  'GET /rrddata': ['VM.Audit', () => [{ time: now() - 60, cpu: 0.5, mem: GIB }, { time: now() - 120, cpu: 0.1, mem: '536870912' }, { time: now() }]],
  'POST /status/start': ['VM.PowerMgmt', (c, g) => {
    c.needQuorum();
    if (g.ha) return byHa(c, g, 'start', () => (g.broken ? Object.assign(g, { ha: 'error' }) : boot(g)));
    if (g.broken) return task(c, g, 'start', () => refuse('start failed'));
    return task(c, g, 'start', () => (g.status === 'stopped' ? boot(g) : refuse(`VM ${g.vmid} already running`)));
  }],
  'POST /status/resume': ['VM.PowerMgmt', (c, g) => task(c, g, 'resume', () => Object.assign(g, { status: 'running' }))],
  'POST /status/shutdown': ['VM.PowerMgmt', (c, g, p) => stop(c, g, p, true)],
  'POST /status/stop': ['VM.PowerMgmt', (c, g, p) => stop(c, g, p, false)],
  'POST /status/reboot': ['VM.PowerMgmt', reboot],
  'GET /snapshot': ['VM.Audit', (c, g) => [{ name: 'current', parent: g.parent }, ...g.snapshots.map((one) => ({ ...one, config: undefined })).reverse()]],
  'POST /snapshot': ['VM.Snapshot', (c, g, p) => task(c, g, 'snapshot', () => {
    g.snapshots.push({ name: p.snapname, description: p.description ?? '', snaptime: now(), vmstate: Number(p.vmstate ?? 0), parent: g.parent, config: { ...g.config } });
    g.parent = p.snapname;
  })],
  'POST /snapshot/{snapname}/rollback': ['VM.Snapshot', (c, g, p, { snapname }) => task(c, g, 'rollback', () => {
    const snapshot = g.snapshots.find(({ name }) => name === snapname) ?? refuse(`snapshot '${snapname}' does not exist`);
    Object.assign(halt(g), { config: { ...snapshot.config }, parent: snapname });
    if (snapshot.vmstate || p.start === '1') boot(g);
  })],
  'DELETE /snapshot/{snapname}': ['VM.Snapshot', (c, g, p, { snapname }) => task(c, g, 'delsnapshot', () => {
    g.snapshots = g.snapshots.filter(({ name }) => name !== snapname);
  })],
  'POST /clone': ['VM.Clone', (c, g, p) => {
    const vmid = freeId(c, p.newid);
    if (p.full === '0' && p.storage) refuse("parameter 'storage' not allowed for linked clones");
    if (p.target && localDisks(g).length) refuse(`can't clone VM to node '${p.target}' (VM uses local storage)`);
    return task(c, g, 'clone', () => copyOf(c, g.config, vmid, g.type, p.target ?? g.node, p.name ?? p.hostname));
  }],
  'PUT /resize': ['VM.Config.Disk', (c, g, p) => c.task(g.node, 'resize', g.vmid, () => {
    sameDigest(g, p);
    const before = bytes(/size=(\w+)/.exec(g.config[p.disk])[1]);
    const after = bytes(p.size) + (p.size.startsWith('+') ? before : 0);
    if (after < before) refuse('shrinking disks is not supported');
    g.config[p.disk] = g.config[p.disk].replace(/size=\w+/, `size=${after % GIB ? `${after / 2 ** 20}M` : `${after / GIB}G`}`);
  })],
  'GET /migrate': ['VM.Migrate', (c, g) => (g.type === 'lxc' ? { running: g.status === 'running' } : { local_resources: g.devices ?? [], 'dependent-ha-resources': g.companions,
    local_disks: localDisks(g).map((value) => ({ volid: value.split(',')[0], size: GIB, cdrom: Number(/media=cdrom/.test(value)) })) })],
  'POST /migrate': ['VM.Migrate', (c, g, p) => {
    c.needQuorum();
    if (g.status !== 'stopped' && p[g.type === 'qemu' ? 'online' : 'restart'] !== '1') refuse(`can't migrate running ${kind(g)}`);
    const move = () => Object.assign(g, { node: p.target });
    return g.ha ? byHa(c, g, 'migrate', move) : task(c, g, 'migrate', () => {
      if (p.online === '1' && localDisks(g).length && p['with-local-disks'] !== '1') refuse('migration aborted');
      move();
    });
  }],
  'DELETE ': ['VM.Allocate', (c, g) => {
    if (g.status !== 'stopped') refuse(`${kind(g)} ${g.vmid} is running - destroy failed`);
    return task(c, g, 'destroy', () => c.guests.delete(g.vmid));
  }],
  'GET /interfaces': ['VM.Audit', (c, g) => (g.status === 'running'
    ? [{ name: 'lo', inet: '127.0.0.1/8' }, { name: 'eth0', hwaddr: macOf(g.vmid).toLowerCase(), inet: `192.0.2.${g.vmid % 250}/24` }] : null)],
  'GET /agent/network-get-interfaces': ['VM.GuestAgent.Audit', (c, g) => agent(g) ?? { result: [
    { name: 'lo', 'ip-addresses': [address('127.0.0.1', 8)] }, { name: 'docker0', 'hardware-address': '02:42:00:00:00:01', 'ip-addresses': [address('198.51.100.1', 24)] }, 7,
    { name: 'ens18', 'hardware-address': macOf(g.vmid).toLowerCase(), 'ip-addresses': [address(`192.0.2.${g.vmid % 250}`, 24), address('fe80::1', 64)] }] }],
  'POST /agent/exec': ['VM.GuestAgent.Unrestricted', (c, g, p) => agent(g) ?? (Object.assign(g, { ran: p.command, input: p['input-data'] }) && { pid: 4242 })],
  'GET /agent/exec-status': ['VM.GuestAgent.Unrestricted', (c, g) => g.execStatus ?? { exited: 0 }],
};

export function create(c, { vmid: asked, ...p }, { node, type }) {
  c.need(`/vms/${asked}`, 'VM.Allocate');
  const vmid = p.force === '1' ? Number(asked) : freeId(c, asked);
  const volid = p.archive ?? (p.restore === '1' ? p.ostemplate : undefined);
  return c.task(node, `${type === 'qemu' ? 'qm' : 'vz'}${volid ? 'restore' : 'create'}`, vmid, () => {
    if (!volid) return c.add(vmid, type, node, p.name ?? p.hostname, { fresh: true }, p);
    const { saved } = c.volumes.find((volume) => volume.volid === volid) ?? refuse(`volume '${volid}' does not exist`);
    return copyOf(c, saved, vmid, type, node, saved.name ?? saved.hostname);
  });
}

export function vzdump(c, p, { node }) {
  c.need(`/vms/${p.vmid}`, 'VM.Backup');
  const g = c.guests.get(Number(p.vmid));
  if (g?.node !== node) return 'OK';
  return c.task(node, 'vzdump', g.vmid, ({ log }) => {
    const own = c.volumes.filter(({ vmid, volid }) => vmid === g.vmid && volid.startsWith(`${p.storage}:`));
    if (own.length >= c.retention && p.remove === '0') {
      log.push(`ERROR: There is a max backup limit of ${c.retention} enforced by the target storage or the vzdump parameters.`);
      refuse('job errors');
    }
    if (own.length >= c.retention) c.volumes.splice(c.volumes.indexOf(own[0]), 1);
    c.addBackup(g, p.storage, now(), p['notes-template']);
  });
}
