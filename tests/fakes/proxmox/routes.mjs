// The calls for the cluster and its nodes, and the way from a path to its handler.
import { GIB, nameOf, now, raw, refuse } from './cluster.mjs';
import { create, GUEST_ROUTES, vzdump } from './guest-routes.mjs';
import { NETWORK_ROUTES } from './network-routes.mjs';
import { patternOf } from './schema.mjs';
import { STORAGE_ROUTES } from './storage-routes.mjs';

/** A list with its `total`. */
export class Page {
  constructor(lines, { start = 0, limit = 50 }) {
    this.total = lines.length;
    this.data = lines.map((t, at) => ({ n: at + 1, t: raw(t) })).slice(Number(start), Number(limit) ? Number(start) + Number(limit) : undefined);
  }
}

const seen = (c, privilege, rows) => (c.privileges.has(privilege) ? rows : []);
const taskRow = ({ upid, node, type, id, user, starttime, endtime, exit }) => ({ upid, node, type, id, user, starttime, endtime, status: exit });
const taskAt = (c, { upid, node }) => c.tasks.find((task) => task.upid === upid && task.node === node) ?? refuse('no such task');

function guestRow(c, g) {
  const known = { id: `${g.type}/${g.vmid}`, type: g.type, vmid: g.vmid % 2 ? String(g.vmid) : g.vmid, node: g.node, tags: g.config.tags, lock: g.lock, hastate: g.ha,
    pool: c.may(`/pool/${g.pool}`, 'Pool.Audit') ? g.pool : undefined };
  return g.fresh ? { ...known, status: 'unknown' } : { ...known, name: nameOf(g), status: g.status, template: g.config.template ?? 0, maxcpu: g.config.cores,
    cpu: 0.25, mem: GIB / 4, maxmem: g.config.memory * 2 ** 20, disk: 0, maxdisk: 32 * GIB, uptime: g.status === 'stopped' ? 0 : now() - g.booted, ...g.odd };
}

function resources(c, { type }) {
  const all = {
    vm: [...c.guests.values()].filter((g) => c.may(`/vms/${g.vmid}`, 'VM.Audit')).reverse().map((g) => guestRow(c, g)),
    node: c.nodes.map(({ name, online, mem = 8 * GIB }) => ({ type: 'node', node: name, status: online ? 'online' : 'offline', maxcpu: 8, cpu: 0.1, mem, maxmem: 32 * GIB })),
    storage: c.nodes.flatMap((node) => c.storages.filter((s) => c.may(`/storage/${s.name}`, 'Datastore.Audit') && !s.disable && (s.nodes?.includes(node.name) ?? true))
      .map((s) => ({ type: 'storage', storage: s.name, node: node.name, content: s.content, status: node.online && !s.deadOn?.includes(node.name) ? 'available' : 'unknown',
        plugintype: s.type, shared: s.shared ?? 0, disk: s.used * (s.size ?? 100 * GIB), maxdisk: s.size ?? 100 * GIB }))),
    network: c.vnets.map(({ zone }) => ({ 'type': 'network', 'network-type': 'zone', 'network': zone, 'node': 'pve1', 'status': 'ok' })),
    sdn: [{ type: 'sdn', sdn: 'localnetwork', node: 'pve1' }],
  };
  return type ? all[type] : Object.values(all).flat();
}

/** The whole tree leaves out each path on which the token has nothing. */
function permissions(c, { path }) {
  const entry = (at) => [at, Object.fromEntries(c.privilegesOn(at).map((name) => [name, 1]))];
  const pooled = [...c.guests.values()].filter(({ pool }) => pool).map(({ vmid }) => `/vms/${vmid}`);
  const paths = ['/', '/access', '/access/groups', '/nodes', '/pool', '/sdn', '/storage', '/vms', ...Object.keys(c.acl), ...pooled];
  return Object.fromEntries((path ? [path] : paths.filter((at) => c.privilegesOn(at).length)).map(entry));
}

function accessList(c) {
  const entries = Object.entries({ '/': [...c.privileges], ...c.acl });
  return c.may('/access', 'Sys.Audit')
    ? entries.map(([path, granted]) => ({ path, type: 'token', ugid: 'ops@pve!gate', roleid: granted.length ? 'Custom' : 'NoAccess', propagate: 1 })) : [];
}

function nextId(c, { vmid }) {
  if (vmid) return c.guests.has(Number(vmid)) ? refuse('Parameter verification failed.', 400, { vmid: `VM ${vmid} already exists` }) : vmid;
  let free = 100;
  while (c.guests.has(free)) free++;
  return String(free);
}

function taskStatus(c, p, parts) {
  const task = taskAt(c, parts);
  if (task.looked && !task.fate.hold) task.end();
  task.looked = true;
  return { ...taskRow(task), status: task.endtime ? 'stopped' : 'running', exitstatus: task.exit };
}

function haStatus(c) {
  c.need('/', 'Sys.Audit');
  return [{ type: 'quorum', status: 'OK', quorate: 1 }, { type: 'master', node: 'pve1', status: 'pve1 (active, Thu Jan  1 00:00:00 2026)' },
    ...c.nodes.map(({ name, lrm = 'active' }) => ({ type: 'lrm', node: name, status: `${name} (${lrm}, watchdog active, Thu Jan  1 00:00:00 2026)` }))];
}

const N = '/nodes/{node}';
const ROUTES = {
  ...STORAGE_ROUTES,
  ...NETWORK_ROUTES,
  'GET /pools': (c) => c.pools.filter((pool) => c.may(`/pool/${pool}`, 'Pool.Audit')).map((poolid) => ({ poolid })),
  'GET /cluster/ceph/status': (c) => c.need('/', 'Sys.Audit') ?? c.ceph ?? refuse('binary not installed: /usr/bin/ceph-mon'),
  'GET /cluster/ha/status/current': haStatus,
  'GET /cluster/replication': (c) => c.replication.map(({ id, guest, target }) => ({ id, guest, target, type: 'local' })),
  [`GET ${N}/replication`]: (c, p, { node }) => c.replication.filter(({ guest }) => c.guests.get(guest).node === node),
  [`GET ${N}/version`]: (c, p, { node }) => ({ release: c.node(node).version ?? '9.1' }),
  'GET /version': () => ({ version: '9.1.3', release: '9.1', repoid: 'fa4e0000' }),
  'GET /access/permissions': permissions,
  'GET /access/acl': accessList,
  'GET /cluster/resources': resources,
  'GET /cluster/nextid': nextId,
  'GET /cluster/status': (c) => c.need('/', 'Sys.Audit') ?? [{ type: 'cluster', name: 'fake', nodes: c.nodes.length, quorate: Number(c.quorate) },
    ...c.nodes.map(({ name, online, ip }) => ({ type: 'node', name, ip, online: Number(online) }))],
  'GET /cluster/config/nodes': (c) => c.need('/', 'Sys.Audit') ?? c.nodes.map(({ name, votes = 1 }) => ({ node: name, name, quorum_votes: String(votes) })),
  'GET /cluster/tasks': (c) => seen(c, 'Sys.Audit', c.nodes.flatMap(({ name }) => c.tasks.filter(({ node }) => node === name).slice(-25)).map(taskRow).reverse()),
  [`GET ${N}/status`]: (c, p, { node }) => ({ uptime: now() - c.node(node).booted, cpu: 0, wait: 0, loadavg: ['0.50', '0.40', '0.30'], memory: { used: 8 * GIB, total: 32 * GIB } }),
  [`POST ${N}/status`]: (c, p, { node }) => c.need(`/nodes/${node}`, 'Sys.PowerMgmt') ?? (Object.assign(c.node(node), { booted: now() }) && null),
  [`POST ${N}/wakeonlan`]: (c, p, { node }) => c.node(node).mac ?? refuse(`No wake on LAN MAC address defined for '${node}'!`),
  [`GET ${N}/time`]: () => ({ time: now(), localtime: now() + 7200, timezone: 'Africa/Cairo' }),
  [`GET ${N}/syslog`]: (c, p) => c.need('/', 'Sys.Syslog') ?? new Page(c.syslog ?? Array.from({ length: 300 }, (_, at) => `pvedaemon[1]: line ${at + 1}`), p),
  [`GET ${N}/rrddata`]: (c) => [{ time: now(), cpu: 0.2, loadavg: 1.5, ...c.load }],
  [`GET ${N}/disks/list`]: (c, p, { node }) => c.node(node).disks,
  [`GET ${N}/disks/zfs`]: (c, p, { node }) => [{ name: 'rpool', health: c.node(node).pool ?? 'ONLINE', size: 100 * GIB, alloc: 25 * GIB, frag: 3 }],
  [`POST ${N}/vzdump`]: vzdump,
  [`GET ${N}/tasks`]: (c, p, { node }) => c.tasks.filter((t) => t.node === node && (!p.vmid || t.id === p.vmid) && (!p.typefilter || t.type === p.typefilter)
    && (p.source === 'all' || (p.source === 'active') === !t.endtime)).map((t) => ({ ...taskRow(t), status: t.exit ?? 'RUNNING' })).reverse(),
  [`GET ${N}/tasks/{upid}/status`]: taskStatus,
  [`GET ${N}/tasks/{upid}/log`]: (c, p, parts) => new Page(taskAt(c, parts).log, p),
  [`DELETE ${N}/tasks/{upid}`]: (c, p, parts) => taskAt(c, parts).end('received interrupt') ?? null,
  [`POST ${N}/{type}`]: create,
};
for (const [route, [privilege, handle]] of Object.entries(GUEST_ROUTES)) {
  ROUTES[route.replace(' ', ` ${N}/{type}/{vmid}`)] = (c, p, parts) => {
    const guest = c.guests.get(Number(parts.vmid));
    c.need(`/vms/${parts.vmid}`, privilege);
    if (guest?.node !== parts.node || guest.type !== parts.type) {
      refuse(`Configuration file 'nodes/${parts.node}/${parts.type === 'qemu' ? 'qemu-server' : 'lxc'}/${parts.vmid}.conf' does not exist`);
    }
    return handle(c, guest, p, parts);
  };
}
const table = Object.entries(ROUTES).map(([route, handle]) => [patternOf(route), handle]);

export function answer(cluster, method, path, parameters) {
  const [pattern, handle] = table.find(([regex]) => regex.test(`${method} ${path}`)) ?? refuse(`Method '${method} ${path}' not implemented`, 501);
  const parts = Object.fromEntries(Object.entries(pattern.exec(`${method} ${path}`).groups ?? {}).map(([key, value]) => [key, decodeURIComponent(value)]));
  if (parts.node && !cluster.node(parts.node)) refuse(`hostname lookup '${parts.node}' failed`);
  if (parts.node && !cluster.node(parts.node).online && !path.endsWith('/wakeonlan')) refuse('No route to host', 595);
  return handle(cluster, parameters, parts);
}
