import { Refusal } from './account.mjs';

const STATUS = { unauthorized: 401, forbidden: 403, missing: 404, rate: 429, down: 503 };
const STATES = { booting: 'provisioning', off: 'offline' };

const time = (date) => date.toISOString().slice(0, 19);
const price = (monthly) => ({ monthly, hourly: monthly / 672 });

const type = (s) => ({ id: s.id, label: `Linode ${s.gb}GB`, vcpus: s.vcpu, memory: s.gb * 1024, disk: s.disk * 1024, class: 'standard',
  addons: { backups: { price: price(5), region_prices: [{ id: 'br-gru', ...price(7) }] } },
  price: s.hourly ? { monthly: null, hourly: s.hourly } : price(s.price),
  region_prices: Object.entries(s.prices ?? {}).map(([id, monthly]) => ({ id, ...price(monthly) })) });

const instance = (cloud, m) => ({ id: m.id, label: m.name, region: m.region, type: m.size, status: STATES[m.state] ?? m.state, ipv4: m.ip ? [m.ip] : [],
  ipv6: null, created: time(m.created), tags: m.tags, backups: { enabled: Boolean(m.backups) }, specs: { disk: cloud.size(m.size).disk * 1024 } });

const image = (s) => ({ id: `private/${s.id}`, label: s.name, description: s.description ?? null, created: time(s.created), is_public: false,
  type: 'manual', size: s.state === 'ready' ? s.gb * 1024 : 0, status: s.state === 'ready' ? 'available' : 'creating' });

const PUBLIC_IMAGE = { id: 'linode/ubuntu24.04', label: 'Ubuntu 24.04 LTS', is_public: true, size: 3500, status: 'available' };
const filter = ({ headers }) => JSON.parse(headers['x-filter'] ?? '{}');

function list(cloud, { query }, all, show = (item) => item) {
  const { items, page, pages, total } = cloud.page(all, query.page, query.page_size, 100, 500);
  return [200, { data: items.map(show), page, pages, results: total }];
}

const disks = (m) => [{ id: m.id * 10, filesystem: 'swap', size: 512 }, { id: m.id * 10 + 1, filesystem: 'ext4', size: 81408 }];

function create(cloud, { body }) {
  if (!(body.root_pass?.length >= 11)) throw new Refusal('invalid', 'Password does not meet strength requirement.', 'root_pass');
  if (/--|__|\.\./.test(body.label)) throw new Refusal('invalid', 'Label must not have two dashes in a row', 'label');
  if (!body.tags.every((tag) => tag.length >= 3 && tag.length <= 50)) throw new Refusal('invalid', 'Length must be 3-50 characters', 'tags');
  const { machine } = cloud.create({ name: body.label, region: body.region, size: body.type, image: body.image,
    userData: atob(body.metadata?.user_data ?? ''), keys: body.authorized_keys ?? [], tags: body.tags });
  return [200, instance(cloud, machine)];
}

function createImage(cloud, { body }) {
  const machine = cloud.machines.find((m) => disks(m)[1].id === body.disk_id);
  if (!machine) throw new Refusal('invalid', 'Disk cannot be imaged', 'disk_id');
  return [200, image(cloud.snapshot(machine.id, { name: body.label, description: body.description }).snapshot)];
}

export default {
  image: 'linode/ubuntu24.04',
  starter: 'g6-standard-2',
  uniqueNames: true,
  createLine: 'POST /linode/instances',
  regions: [{ id: 'us-east' }, { id: 'br-gru' }, { id: 'ap-west', closed: true }],
  sizes: [
    { id: 'g6-standard-4', vcpu: 4, gb: 8, disk: 160, price: 48, prices: { 'br-gru': 67.2 } },
    { id: 'g6-standard-2', vcpu: 2, gb: 4, disk: 80, price: 24 },
    { id: 'g6-standard-1', vcpu: 1, gb: 2, disk: 50, price: 12 },
    { id: 'g6-dedicated-2', vcpu: 2, gb: 4, disk: 80, price: 36, soldOut: true },
  ],
  refuse: ({ kind, message, field }) => [STATUS[kind] ?? 400, { errors: [{ reason: kind === 'locked' ? 'Linode busy.' : message, field }] }],
  routes: {
    'GET /regions': (c, r) => list(c, r, c.regions, ({ id, closed }) => ({ id, status: 'ok', capabilities: closed ? ['Linodes'] : ['Linodes', 'Metadata'] })),
    'GET /regions/*/availability': (c, r, region) => [200, c.sizes.filter((s) => s.soldOut).map(({ id }) => ({ region, plan: id, available: false }))],
    'GET /account/settings': (c) => [200, { backups_enabled: Boolean(c.options.backupsForAll) }],
    'GET /linode/types': (c, r) => list(c, r, c.sizes, type),
    'GET /linode/instances': (c, r) => list(c, r, c.listed(filter(r).tags), (m) => instance(c, m)),
    'POST /linode/instances': create,
    'GET /linode/instances/*': (c, r, id) => [200, instance(c, c.machine(id))],
    'DELETE /linode/instances/*': (c, r, id) => c.delete(id) && [200, {}],
    'POST /linode/instances/*/reboot': (c, r, id) => c.reboot(id) && [200, {}],
    'GET /linode/instances/*/disks': (c, r, id) => list(c, r, disks(c.machine(id))),
    'GET /images': (c, r) => list(c, r, [...(filter(r).is_public === false ? [] : [PUBLIC_IMAGE]), ...c.snapshots.filter((s) => !s.unseen).map(image)]),
    'POST /images': createImage,
    'GET /images/private/*': (c, r, id) => [200, image(c.find(c.snapshots, id, 'image'))],
    'DELETE /images/private/*': (c, r, id) => [200, c.deleteSnapshot(id) ?? {}],
  },
};
