// The calls under /nodes/{node}/{qemu|lxc}, and vzdump.
import { digestOf, GIB, macOf, nameOf, now, raw, refuse } from './cluster.mjs';

const kind = (g) => (g.type === 'qemu' ? 'VM' : 'CT');
const bytes = (size) => parseFloat(size) * 1024 ** ('KMGT'.indexOf(size.at(-1)) + 1);
const unlocked = (g) => g.lock && refuse(`${kind(g)} is locked (${g.lock})`);
const boot = (g) => Object.assign(g, { status: 'running', booted: now(), config: { ...g.config, ...g.pending }, pending: {} });
const halt = (g) => Object.assign(g, { status: 'stopped' });
const localDisks = (g) => Object.values(g.config).filter((value) => /^local/.test(value));
const isMount = ([key]) => /^(rootfs|mp\d+)$/.test(key);
const bindMount = (config) => Object.entries(config).filter(isMount).find(([, value]) => value.startsWith('/'))?.[0];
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

function mayAllocate(c, vmid, pool) {
  if (pool && !c.pools.includes(pool)) refuse(`Permission check failed (pool '${pool}' does not exist)`, 403);
  if (!pool || !c.may(`/pool/${pool}`, 'VM.Allocate')) c.need(`/vms/${vmid}`, 'VM.Allocate');
}

/** STORAGE:GIB asks for a new volume. */
function allocated(g, value) {
  const [, storage, size, rest] = /^([\w-]+):(\d+)(,.*)?$/.exec(value) ?? [];
  return storage ? `${storage}:vm-${g.vmid}-disk-${g.disks = (g.disks ?? 0) + 1}${rest ?? ''},size=${size}G` : value;
}

function copyOf(c, config, vmid, type, node, name, pool) {
  const { template, net0, smbios1, ...rest } = config;
  const device = Object.keys(rest).find((key) => /^(usb|hostpci)\d/.test(key) && !/mapping=|spice/.test(rest[key]));
  if (device) refuse(`only root can set '${device}' config for real devices`);
  if (bindMount(rest)) refuse(`restoring '${bindMount(rest)}' to bind mount is only possible for root`);
  return c.add(vmid, type, node, name, { fresh: true, pool, from: { template, net0, smbios1 } }, { ...rest, [type === 'qemu' ? 'name' : 'hostname']: name });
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
    const stored = { description: `${value}\n`, tags: value.split(';').sort().join(';') }[key] ?? (/iso,media/.test(value) ? `${value},size=512M` : allocated(g, value));
    (g.type === 'qemu' && g.status === 'running' && ['cores', 'memory'].includes(key) ? g.pending : g.config)[key] = stored;
  }
  return null;
}

function preview(c, g) {
  unlocked(g);
  if (g.type === 'lxc') return { running: g.status === 'running' };
  const mapped = Object.keys(g.config).filter((key) => /mapping=/.test(g.config[key]));
  const unmapped = c.nodes.map(({ name, unmapped: lacks = [] }) => [name, { 'unavailable-resources': mapped.filter((key) => lacks.includes(key)) }]);
  return { 'local_resources': [...g.devices ?? [], ...mapped.filter((key) => key.startsWith('usb') || g.status !== 'stopped')], 'mapped-resources': mapped,
    'not_allowed_nodes': Object.fromEntries(unmapped), 'dependent-ha-resources': g.companions,
    'local_disks': localDisks(g).map((value) => ({ volid: value.split(',')[0], size: GIB, cdrom: Number(/media=cdrom/.test(value)) })) };
}

/** HA moves a guest in a task of its own, takes its companions along, and does not try again. */
function migrate(c, g, p) {
  const storage = p.targetstorage ?? p['target-storage'], copies = c.replication.filter(({ guest }) => guest === g.vmid);
  c.needQuorum();
  if (g.status !== 'stopped' && p[g.type === 'qemu' ? 'online' : 'restart'] !== '1') refuse(`can't migrate running ${kind(g)}`);
  if (p.online === '1' && !g.ha && copies.length && !copies.some(({ target }) => target === p.target)) refuse('Cannot live-migrate replicated VM');
  const start = () => task(c, g, 'migrate', () => {
    if (g.pinned || bindMount(g.config) || (!g.ha && p.online === '1' && localDisks(g).length && p['with-local-disks'] !== '1')) refuse('migration aborted');
    for (const job of copies) if (job.target === p.target) job.target = g.node;
    for (const [key, value] of Object.entries(g.config)) if (storage && !g.ha && /^local/.test(value)) g.config[key] = value.replace(/^[^:]+/, storage);
    for (const moved of [g, ...(g.companions ?? []).map((sid) => c.guests.get(Number(sid.slice(3))))]) moved.node = p.target;
  });
  return g.ha ? byHa(c, g, 'migrate', () => start() && c.tasks.at(-1).end()) : start();
}

function moveDisk(c, g, p) {
  const key = p.disk ?? p.volume, [volume] = g.config[key].split(',');
  sameDigest(g, p);
  if (g.type === 'lxc' && g.status !== 'stopped') refuse('cannot move volumes of a running container');
  return c.task(g.node, g.type === 'qemu' ? 'qmmove' : 'move_volume', g.vmid, () => {
    g.config[key] = g.config[key].replace(/^[^:]+/, p.storage);
    if (p.delete !== '1') g.config.unused0 = volume;
  });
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
      qmpstatus: g.type === 'qemu' ? g.status : undefined, uptime: g.status === 'stopped' ? 0 : now() - g.booted, cpu: 0, mem: GIB / 4,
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
  'GET /feature': ['VM.Audit', (c, g) => ({ hasFeature: g.noSnapshots || bindMount(g.config) ? 0 : 1 })],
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
  'GET /snapshot/{snapname}/config': ['VM.Audit', (c, g, p, { snapname }) => g.snapshots.find(({ name }) => name === snapname).config],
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
    mayAllocate(c, p.newid, p.pool);
    const vmid = freeId(c, p.newid), { config } = g.snapshots.find(({ name }) => name === p.snapname) ?? g;
    if (g.type === 'lxc' && g.status !== 'stopped' && !p.snapname) refuse('Full clone of a running container is only possible from a snapshot');
    if (p.full === '0' && p.storage) refuse("parameter 'storage' not allowed for linked clones");
    if (p.target && localDisks(g).length) refuse(`can't clone VM to node '${p.target}' (VM uses local storage)`);
    return task(c, g, 'clone', () => copyOf(c, config, vmid, g.type, p.target ?? g.node, p.name ?? p.hostname, p.pool));
  }],
  'PUT /resize': ['VM.Config.Disk', (c, g, p) => c.task(g.node, 'resize', g.vmid, () => {
    sameDigest(g, p);
    const before = bytes(/size=(\w+)/.exec(g.config[p.disk])[1]);
    const after = bytes(p.size) + (p.size.startsWith('+') ? before : 0);
    if (after < before) refuse('shrinking disks is not supported');
    g.config[p.disk] = g.config[p.disk].replace(/size=\w+/, `size=${after % GIB ? `${after / 2 ** 20}M` : `${after / GIB}G`}`);
  })],
  'GET /migrate': ['VM.Migrate', preview],
  'POST /migrate': ['VM.Migrate', migrate],
  'POST /move_disk': ['VM.Config.Disk', moveDisk],
  'POST /move_volume': ['VM.Config.Disk', moveDisk],
  'POST /template': ['VM.Allocate', (c, g) => {
    if (g.status !== 'stopped' || g.snapshots.length) refuse('unable to create template');
    const upid = task(c, g, 'template', () => Object.assign(g.config, { template: 1 }));
    return g.type === 'qemu' ? upid : null;
  }],
  'DELETE ': ['VM.Allocate', (c, g, p) => {
    if (p.purge !== '1' && c.replication.some(({ guest }) => guest === g.vmid)) refuse('unable to remove replicated guest');
    if (g.status !== 'stopped') refuse(`${kind(g)} ${g.vmid} is running - destroy failed`);
    return task(c, g, 'destroy', () => {
      c.guests.delete(g.vmid);
      for (const job of p.purge === '1' ? c.backupJobs : []) job.vmid &&= job.vmid.split(',').filter((id) => id !== String(g.vmid)).join();
    });
  }],
  'GET /interfaces': ['VM.Audit', (c, g) => (g.status === 'running'
    ? [{ name: 'lo', inet: '127.0.0.1/8' }, { name: 'eth0', hwaddr: macOf(g.vmid).toLowerCase(), inet: `192.0.2.${g.vmid % 250}/24` }] : null)],
  'GET /agent/network-get-interfaces': ['VM.GuestAgent.Audit', (c, g) => agent(g) ?? { result: g.agentError ?? [
    { name: 'lo', 'ip-addresses': [address('127.0.0.1', 8)] }, { name: 'docker0', 'hardware-address': '02:42:00:00:00:01', 'ip-addresses': [address('198.51.100.1', 24)] }, 7,
    { name: 'ens18', 'hardware-address': macOf(g.vmid).toLowerCase(), 'ip-addresses': [address(`192.0.2.${g.vmid % 250}`, 24), address('fe80::1', 64)] }] }],
  'POST /agent/exec': ['VM.GuestAgent.Unrestricted', (c, g, p) => agent(g) ?? (Object.assign(g, { ran: p.command, input: p['input-data'] }) && { pid: 4242 })],
  'GET /agent/exec-status': ['VM.GuestAgent.Unrestricted', (c, g) => ({ exited: 0, ...g.execStatus, 'out-data': g.execStatus?.['out-data'] && raw(g.execStatus['out-data']) })],
};

export function create(c, { vmid: asked, pool, ...p }, { node, type }) {
  mayAllocate(c, asked, pool);
  if (p.net0) c.need(`/sdn/zones/localnetwork/${/bridge=(\w+)/.exec(p.net0)[1]}`, 'SDN.Use');
  const vmid = p.force === '1' ? Number(asked) : freeId(c, asked);
  const volid = p.archive ?? (p.restore === '1' ? p.ostemplate : undefined);
  return c.task(node, `${type === 'qemu' ? 'qm' : 'vz'}${volid ? 'restore' : 'create'}`, vmid, () => {
    if (!volid) return c.add(vmid, type, node, p.name ?? p.hostname, { fresh: true, pool }, p);
    const { saved } = c.volumes.find((volume) => volume.volid === volid) ?? refuse(`volume '${volid}' does not exist`);
    return copyOf(c, saved, vmid, type, node, saved.name ?? saved.hostname, pool);
  });
}

export function vzdump(c, p, { node }) {
  c.need(`/vms/${p.vmid}`, 'VM.Backup');
  const g = c.guests.get(Number(p.vmid));
  if (g?.node !== node) return 'OK';
  return c.task(node, 'vzdump', g.vmid, ({ log }) => {
    const own = c.volumes.filter((v) => v.vmid === g.vmid && v.volid.startsWith(`${p.storage}:`) && !v.protected);
    if (own.length >= c.retention && p.remove === '0' && p.protected !== '1') {
      log.push(`ERROR: There is a max backup limit of ${c.retention} enforced by the target storage or the vzdump parameters.`);
      refuse('job errors');
    }
    if (own.length >= c.retention && p.remove !== '0') c.volumes.splice(c.volumes.indexOf(own[0]), 1);
    c.addBackup(g, p.storage, now(), p['notes-template']);
    if (p.protected === '1') c.volumes.at(-1).protected = 1;
  });
}
