const CODES = { unauthorized: [401, 'unauthorized'], forbidden: [403, 'forbidden'], rate: [429, 'too_many_requests'], down: [503, 'service_unavailable'],
  missing: [404, 'not_found', 'The resource you were accessing could not be found.'],
  locked: [422, 'unprocessable_entity', 'Droplet already has a pending event.'] };
const STATUS = { booting: 'new', running: 'active', rebooting: 'active', deleting: 'active', off: 'off' };

const region = ({ id, closed }) => ({ slug: id, name: id, features: ['metadata'], available: !closed, sizes: [] });

const size = (cloud, s) => ({ slug: s.id, description: 'Basic', memory: s.gb * 1024, vcpus: s.vcpu, disk: s.disk, transfer: 2, price_monthly: s.price,
  price_hourly: s.price / 672, regions: s.only ?? cloud.regions.map(({ id }) => id), available: !s.soldOut });

function droplet(cloud, m) {
  const plan = size(cloud, cloud.size(m.size));
  return { id: m.id, name: m.name, memory: plan.memory, vcpus: plan.vcpus, disk: plan.disk, locked: Boolean(m.locked), status: STATUS[m.state] ?? m.state,
    created_at: m.created.toISOString(), features: m.backups ? ['backups'] : [], backup_ids: m.backupIds ?? [], next_backup_window: null,
    snapshot_ids: [], image: {}, volume_ids: [], size: plan,
    size_slug: m.size, region: region({ id: m.region }), tags: m.tags,
    networks: { v4: m.ip ? [{ ip_address: '127.255.0.1', type: 'private' }, { ip_address: m.ip, type: 'public' }] : [], v6: [] } };
}

const action = (job) => ({ id: job.id, type: job.command, resource_id: job.machine.id, resource_type: 'droplet',
  status: { running: 'in-progress', done: 'completed', failed: 'errored' }[job.state] });

const snapshot = (s) => ({ id: String(s.id), name: s.name, created_at: s.created.toISOString(), regions: [s.machine.region], min_disk_size: 25,
  size_gigabytes: s.gb, resource_id: String(s.machine.id), resource_type: s.type ?? 'droplet', tags: [] });

const key = (k) => ({ id: k.id, name: k.name, public_key: k.text, fingerprint: 'b7:2f' });
const complete = (cloud) => cloud.snapshots.filter((s) => s.state === 'ready' && !s.unseen);

/** The link leads nowhere, so a client that follows it fails. */
function list(cloud, { query, path }, name, all, show) {
  const { items, page, total, more } = cloud.page(all, query.page, query.per_page, 20, 200);
  return [200, { [name]: items.map(show), meta: { total }, links: more ? { pages: { next: `http://127.0.0.1:1/v2${path}?page=${page + 1}` } } : {} }];
}

function create(cloud, { body }) {
  const { machine, job } = cloud.create({ name: body.name, region: body.region, size: body.size, image: body.image, userData: body.user_data,
    keys: cloud.keyTexts(body.ssh_keys), tags: body.tags ?? [] });
  return [202, { droplet: droplet(cloud, machine), links: { actions: [{ id: job.id, rel: 'create', href: `http://127.0.0.1:1/v2/actions/${job.id}` }] } }];
}

export default {
  image: 'ubuntu-24-04-x64',
  starter: 's-2vcpu-2gb',
  createLine: 'POST /droplets',
  regions: [{ id: 'fra1' }, { id: 'ams3' }, { id: 'nyc2', closed: true }],
  sizes: [
    { id: 's-2vcpu-4gb', vcpu: 2, gb: 4, disk: 80, price: 24 },
    { id: 's-2vcpu-2gb', vcpu: 2, gb: 2, disk: 60, price: 18 },
    { id: 's-1vcpu-2gb', vcpu: 1, gb: 2, disk: 50, price: 12 },
    { id: 's-4vcpu-8gb', vcpu: 4, gb: 8, disk: 160, price: 48, only: ['ams3'] },
    { id: 'c-2', vcpu: 2, gb: 4, disk: 25, price: 42, soldOut: true },
  ],
  refuse({ kind, message }) {
    const [status, id, fixed] = CODES[kind] ?? [422, 'unprocessable_entity'];
    return [status, { id, message: fixed ?? message }];
  },
  routes: {
    'GET /regions': (c, r) => list(c, r, 'regions', c.regions, region),
    'GET /sizes': (c, r) => list(c, r, 'sizes', c.sizes, (s) => size(c, s)),
    'GET /account/keys': (c, r) => list(c, r, 'ssh_keys', c.keys, key),
    'POST /account/keys': (c, { body }) => [201, { ssh_key: key(c.addKey(body.name, body.public_key)) }],
    'GET /droplets': (c, r) => list(c, r, 'droplets', c.listed(r.query.tag_name).filter((m) => Boolean(m.gpu) === (r.query.type === 'gpus')), (m) => droplet(c, m)),
    'POST /droplets': create,
    'GET /droplets/*': (c, r, id) => [200, { droplet: droplet(c, c.machine(id)) }],
    'DELETE /droplets/*': (c, r, id) => c.delete(id) && [204],
    'POST /droplets/*/actions': (c, { body }, id) =>
      [201, { action: action({ reboot: () => c.reboot(id), snapshot: () => c.snapshot(id, { name: body.name }).job }[body.type]()) }],
    'GET /actions/*': (c, r, id) => [200, { action: action(c.find(c.jobs, id, 'action')) }],
    'GET /snapshots': (c, r) => list(c, r, 'snapshots', complete(c).filter((s) => snapshot(s).resource_type === r.query.resource_type), snapshot),
    'GET /snapshots/*': (c, r, id) => [200, { snapshot: snapshot(c.find(complete(c), id, 'snapshot')) }],
    'DELETE /snapshots/*': (c, r, id) => [204, c.deleteSnapshot(id)],
  },
};
