const STATUS = { unauthorized: 401, forbidden: 403, missing: 404, rate: 429, locked: 500, down: 503 };
const STATES = { booting: ['pending', 'running', 'none'], installing: ['active', 'running', 'installingbooting'], running: ['active', 'running', 'ok'],
  rebooting: ['active', 'running', 'ok'], deleting: ['active', 'stopped', 'locked'], off: ['active', 'stopped', 'ok'] };

const plan = (cloud, s) => ({ id: s.id, vcpu_count: s.vcpu, ram: s.gb * 1024, disk: s.disk, disk_count: 1, bandwidth: 2048, monthly_cost: s.price,
  type: s.id.split('-')[0], locations: s.only ?? cloud.regions.map(({ id }) => id),
  location_cost: Object.fromEntries(Object.entries(s.prices ?? {}).map(([id, price]) => [id, { monthly_cost: price }])) });

function instance(cloud, m) {
  const [status, power, server] = STATES[m.state] ?? [m.state, 'stopped', 'none'];
  return { id: m.id, label: m.name, region: m.region, plan: m.size, main_ip: m.ip ?? '0.0.0.0', v6_main_ip: '', status, power_status: power,
    server_status: server, disk: cloud.size(m.size).disk, date_created: m.created.toISOString(), tags: m.tags,
    features: m.backups ? ['ipv6', 'auto_backups'] : ['ipv6'], kvm: 'http://127.0.0.1:1/?data=console-secret' };
}

const snapshot = (s) => ({ id: s.id, description: s.name, date_created: s.created.toISOString(), size: s.state === 'ready' ? s.gb * 2 ** 30 : 0,
  status: s.state === 'ready' ? 'complete' : 'pending', os_id: 2284, app_id: 0 });

const key = (k) => ({ id: k.id, name: k.name, ssh_key: k.text });

/** The cursor holds characters that must be encoded. */
function list(cloud, { query }, name, all, show) {
  const { items, page, total, more } = cloud.page(all, query.cursor && /^a\+b&(\d+)==$/.exec(query.cursor)[1], query.per_page, 100, 500);
  return [200, { [name]: items.map(show), meta: { total, links: { next: more ? `a+b&${page + 1}==` : '', prev: '' } } }];
}

function create(cloud, { body }) {
  const { machine } = cloud.create({ name: body.label, region: body.region, size: body.plan, image: body.os_id,
    userData: atob(body.user_data ?? ''), keys: cloud.keyTexts(body.sshkey_id), tags: body.tags ?? [] });
  return [202, { instance: { ...instance(cloud, machine), default_password: 'first-root-password' } }];
}

export default {
  image: 2284,
  starter: 'vc2-1c-2gb',
  createLine: 'POST /instances',
  id: (number) => `cb676a46-66fd-4dfb-b839-${String(number).padStart(12, '0')}`,
  regions: [{ id: 'ewr' }, { id: 'ams' }, { id: 'sao' }],
  sizes: [
    { id: 'vc2-2c-4gb', vcpu: 2, gb: 4, disk: 80, price: 20, prices: { sao: 30 } },
    { id: 'vc2-1c-2gb', vcpu: 1, gb: 2, disk: 55, price: 10 },
    { id: 'vc2-1c-1gb', vcpu: 1, gb: 1, disk: 25, price: 5 },
    { id: 'vc2-4c-8gb', vcpu: 4, gb: 8, disk: 160, price: 40, only: ['ams'] },
    { id: 'vhf-2c-4gb', vcpu: 2, gb: 4, disk: 128, price: 24, soldOut: true },
  ],
  refuse({ kind, message }) {
    const status = STATUS[kind] ?? 400;
    return [status, { error: kind === 'locked' ? 'Server is currently locked' : message, status }];
  },
  routes: {
    'GET /regions': (c, r) => list(c, r, 'regions', c.regions, ({ id }) => ({ id, city: id })),
    'GET /regions/*/availability': (c) => [200, { available_plans: c.sizes.filter((s) => !s.soldOut).map(({ id }) => id) }],
    'GET /plans': (c, r) => list(c, r, 'plans', c.sizes, (s) => plan(c, s)),
    'GET /ssh-keys': (c, r) => list(c, r, 'ssh_keys', c.keys, key),
    'POST /ssh-keys': (c, { body }) => [201, { ssh_key: key(c.addKey(body.name, body.ssh_key)) }],
    'GET /instances': (c, r) => list(c, r, 'instances', c.listed(), (m) => instance(c, m)),
    'POST /instances': create,
    'GET /instances/*': (c, r, id) => [200, { instance: instance(c, c.machine(id)) }],
    'DELETE /instances/*': (c, r, id) => c.delete(id) && [204],
    'POST /instances/*/reboot': (c, r, id) => c.reboot(id) && [204],
    'GET /snapshots': (c, r) => list(c, r, 'snapshots', c.snapshots.filter((s) => !s.unseen), snapshot),
    'POST /snapshots': (c, { body }) => [201, { snapshot: snapshot(c.snapshot(body.instance_id, { name: body.description }).snapshot) }],
    'GET /snapshots/*': (c, r, id) => [200, { snapshot: snapshot(c.find(c.snapshots, id, 'snapshot')) }],
    'DELETE /snapshots/*': (c, r, id) => [204, c.deleteSnapshot(id)],
  },
};
