import { Refusal } from './account.mjs';

const CODES = { unauthorized: [401, 'unauthorized'], forbidden: [403, 'forbidden'], missing: [404, 'not_found'], invalid: [422, 'invalid_input'],
  duplicate: [409, 'uniqueness_error'], locked: [423, 'locked'], protected: [423, 'protected'], rate: [429, 'rate_limit_exceeded'],
  down: [503, 'unavailable'] };
const STATUS = { booting: 'initializing', running: 'running', rebooting: 'running', off: 'off', deleting: 'deleting' };
const LABEL = /^([a-z0-9]([\w.-]{0,61}[a-z0-9])?)?$/i;

const money = (gross) => ({ net: (gross / 1.19).toFixed(10), gross: gross.toFixed(10) });
const prices = (cloud, size) => cloud.regions.map(({ id }) => {
  const monthly = size.prices?.[id] ?? size.price;
  return { location: id, price_hourly: money(monthly / 624), price_monthly: money(monthly), included_traffic: 2e13, price_per_tb_traffic: money(1.19) };
});

const location = ({ id }) => ({ id: parseInt(id, 36), name: id, description: id, country: 'DE', city: 'Nuremberg', latitude: 49.4, longitude: 11, network_zone: 'eu-central' });

const type = (cloud, size) => ({
  id: cloud.sizes.indexOf(size) + 1, name: size.id, description: size.id.toUpperCase(), cores: size.vcpu, memory: size.gb, disk: size.disk,
  deprecated: false, prices: prices(cloud, size), storage_type: 'local', cpu_type: 'shared', architecture: size.id.startsWith('cax') ? 'arm' : 'x86',
  locations: cloud.regions.filter(({ id }) => size.only?.includes(id) ?? true).map(({ id }) => ({ id: parseInt(id, 36), name: id, available: !size.soldOut,
    recommended: false, deprecation: size.retired ? { announced: '2020-01-01T00:00:00Z', unavailable_after: '2020-04-01T00:00:00Z' } : null })),
});

const server = (cloud, m) => ({
  id: m.id, name: m.name, status: STATUS[m.state] ?? m.state, created: m.created.toISOString(), locked: Boolean(m.locked),
  public_net: { ipv4: m.ip ? { ip: m.ip, blocked: false, dns_ptr: 'localhost' } : null, ipv6: null, floating_ips: [] }, private_net: [],
  server_type: type(cloud, cloud.size(m.size)), location: location({ id: m.region }), image: null, iso: null, rescue_enabled: false,
  backup_window: m.backups ? '22-02' : null, outgoing_traffic: null, ingoing_traffic: null, included_traffic: null, primary_disk_size: cloud.size(m.size).disk,
  protection: { delete: Boolean(m.protected), rebuild: Boolean(m.protected) },
  labels: Object.fromEntries(m.tags.map((tag) => [...tag.split('='), ''])),
});

const action = (job) => ({
  id: job.id, command: job.command, status: { running: 'running', done: 'success', failed: 'error' }[job.state], progress: job.state === 'running' ? 50 : 100,
  started: new Date().toISOString(), finished: null, resources: [{ id: job.machine.id, type: 'server' }],
  error: job.state === 'failed' ? { code: 'action_failed', message: job.error } : null,
});

const image = (s) => ({
  id: s.id, type: s.type ?? 'snapshot', status: s.state === 'ready' ? 'available' : 'creating', name: null, description: s.name,
  image_size: s.state === 'ready' ? s.gb : null, disk_size: 40, created: s.created.toISOString(), created_from: { id: s.machine.id, name: s.machine.name },
  bound_to: null, os_flavor: 'ubuntu', os_version: null, protection: { delete: false }, deprecated: null, deleted: null, labels: {}, architecture: 'x86',
});

const key = (k) => ({ id: k.id, name: k.name, public_key: k.text, fingerprint: 'b7:2f', labels: {}, created: new Date().toISOString() });

function list(cloud, { query }, name, all, show) {
  const { items, page, pages, size, total, more } = cloud.page(all, query.page, query.per_page, 25, 50);
  return [200, { [name]: items.map(show), meta: { pagination: { page, per_page: size, previous_page: page > 1 ? page - 1 : null,
    next_page: more ? page + 1 : null, last_page: pages, total_entries: total } } }];
}

function create(cloud, { body }) {
  const labels = Object.entries(body.labels ?? {});
  if (!labels.flat().every((text) => LABEL.test(text))) throw new Refusal('invalid', 'malformed label', 'labels');
  const { machine, job } = cloud.create({ name: body.name, region: body.location, size: body.server_type, image: body.image, userData: body.user_data,
    keys: cloud.keyTexts(body.ssh_keys), tags: labels.map(([name, value]) => (value ? `${name}=${value}` : name)) });
  return [201, { server: server(cloud, machine), action: action(job), next_actions: [], root_password: null }];
}

const pricing = (cloud) => ({
  currency: 'EUR', vat_rate: '19.00', image: { price_per_gb_month: money(0.02) }, volume: { price_per_gb_month: money(0.05) },
  primary_ips: [{ type: 'ipv6', prices: prices(cloud, { price: 0 }) }, { type: 'ipv4', prices: prices(cloud, { price: 0.5 }) }],
  floating_ip: { price_monthly: money(3) }, floating_ips: [], load_balancer_types: [], server_types: [], server_backup: { percentage: '20.00' },
});

export default {
  image: 'ubuntu-24.04',
  starter: 'cax11',
  uniqueNames: true,
  createLine: 'POST /servers',
  regions: [{ id: 'nbg1' }, { id: 'fsn1' }, { id: 'sin' }],
  sizes: [
    { id: 'cx33', vcpu: 4, gb: 8, disk: 80, price: 7.49, prices: { sin: 12 } },
    { id: 'cax11', vcpu: 2, gb: 4, disk: 40, price: 4.49, only: ['nbg1', 'fsn1'] },
    { id: 'cx03', vcpu: 1, gb: 0.5, disk: 10, price: 2 },
    { id: 'cx22', vcpu: 2, gb: 4, disk: 40, price: 3.79, retired: true },
    { id: 'ccx13', vcpu: 2, gb: 8, disk: 80, price: 15, soldOut: true },
  ],
  refuse({ kind, message, field }) {
    const [status, code] = CODES[kind];
    return [status, { error: field && kind === 'invalid'
      ? { code, message: `invalid input in field '${field}'`, details: { fields: [{ name: field, messages: [message] }] } }
      : { code, message, details: {} } }];
  },
  routes: {
    'GET /locations': (c, r) => list(c, r, 'locations', c.regions, location),
    'GET /server_types': (c, r) => list(c, r, 'server_types', c.sizes, (size) => type(c, size)),
    'GET /pricing': (c) => [200, { pricing: pricing(c) }],
    'GET /ssh_keys': (c, r) => list(c, r, 'ssh_keys', c.keys, key),
    'POST /ssh_keys': (c, { body }) => [201, { ssh_key: key(c.addKey(body.name, body.public_key)) }],
    'GET /servers': (c, r) => list(c, r, 'servers', c.listed(r.query.label_selector), (m) => server(c, m)),
    'POST /servers': create,
    'GET /servers/*': (c, r, id) => [200, { server: server(c, c.machine(id)) }],
    'DELETE /servers/*': (c, r, id) => [200, { action: action(c.delete(id)) }],
    'POST /servers/*/actions/reboot': (c, r, id) => [201, { action: action(c.reboot(id)) }],
    'POST /servers/*/actions/create_image': (c, { body }, id) => {
      const { snapshot, job } = c.snapshot(id, { name: body.description, type: body.type });
      return [201, { image: image(snapshot), action: action(job) }];
    },
    'GET /actions/*': (c, r, id) => [200, { action: action(c.find(c.jobs, id, 'action')) }],
    'GET /images': (c, r) => list(c, r, 'images', c.snapshots.filter((s) => !s.unseen && image(s).type === r.query.type), image),
    'GET /images/*': (c, r, id) => [200, { image: image(c.find(c.snapshots, id, 'image')) }],
    'DELETE /images/*': (c, r, id) => [204, c.deleteSnapshot(id)],
  },
};
