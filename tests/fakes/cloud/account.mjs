// The state of a fake cloud account, and the rules that all four providers share.
// Time passes by requests, not by the clock: a piece of work ends after so many of them.
import assert from 'node:assert/strict';

/** `kind` is one of unauthorized, forbidden, missing, invalid, duplicate, locked, protected, rate and down. */
export class Refusal extends Error {
  constructor(kind, message, field) {
    super(message);
    Object.assign(this, { kind, field });
  }
}

const keyBody = (text) => text.split(' ').slice(0, 2).join(' ');

export class Account {
  machines = [];
  keys = [];
  snapshots = [];
  jobs = [];
  /** Every order that was carried out. */
  orders = [];
  /** The next job ends with this error. */
  failNextJob = null;
  #ids = 4710;
  #addresses = 0;

  constructor(dialect, options) {
    this.dialect = dialect;
    this.options = { bootRequests: 2, jobRequests: 2, lag: 0, pageSize: Infinity, ...options };
    this.regions = structuredClone(dialect.regions);
    this.sizes = structuredClone(dialect.sizes);
  }

  newId() {
    this.#ids += 1;
    return this.dialect.id?.(this.#ids) ?? this.#ids;
  }

  /** A server that the account has already. */
  add(fields = {}) {
    const id = this.newId();
    const machine = { id, name: `server-${this.machines.length + 1}`, region: this.regions[0].id, size: this.dialect.starter, tags: [],
      state: 'running', created: new Date(), reboots: 0, unseen: 0, ...fields };
    if (!('ip' in fields)) this.#giveAddress(machine);
    assert.match(machine.ip ?? '127.', /^127\./, 'a fake hands out loopback addresses only');
    this.machines.push(machine);
    return machine;
  }

  #giveAddress(machine, address) {
    const next = this.#addresses++;
    machine.ip = address ?? this.options.address ?? `127.0.${Math.floor(next / 250)}.${next % 250 + 1}`;
    assert.match(machine.ip, /^127\./, 'a fake hands out loopback addresses only');
  }

  addSnapshot(machine, fields = {}) {
    const snapshot = { id: this.newId(), machine, name: 'by hand', gb: 2.5, state: 'ready', created: new Date(), unseen: 0, ...fields };
    this.snapshots.push(snapshot);
    return snapshot;
  }

  tick() {
    for (const thing of [...this.machines, ...this.snapshots]) thing.unseen = Math.max(0, thing.unseen - 1);
    for (const job of this.jobs) if (job.state === 'running' && !job.held && --job.left < 0) this.#end(job);
  }

  /** Ends the work that is under way, however slow it was set to be. */
  finish() {
    for (const job of this.jobs) if (job.state === 'running') this.#end(job);
  }

  #end(job) {
    job.state = job.error ? 'failed' : 'done';
    job.machine.locked = false;
    job.end(!job.error);
  }

  /** The job outlasts whatever `hook` returns. */
  #start(command, machine, requests, end, hook) {
    const job = { id: 9000 + this.jobs.length, command, machine, left: requests, state: 'running', error: this.failNextJob, end };
    this.failNextJob = null;
    machine.locked = true;
    this.jobs.push(job);
    if (hook) {
      job.held = true;
      Promise.resolve(hook(machine)).then((value) => Object.assign(job, { held: false, value }));
    }
    return job;
  }

  /** Keeps the server busy with somebody else's job. */
  occupy(machine, requests) {
    return this.#start('other', machine, requests, () => {});
  }

  find(list, id, what) {
    const found = list.find((thing) => String(thing.id) === String(id) && !thing.unseen);
    if (!found) throw new Refusal('missing', `${what} not found`);
    return found;
  }

  machine(id) {
    return this.find(this.machines, id, 'server');
  }

  listed(tag) {
    return this.machines.filter((machine) => !machine.unseen && (!tag || machine.tags.includes(tag)));
  }

  #idle(id) {
    const machine = this.machine(id);
    if (machine.locked) throw new Refusal('locked', 'server is locked');
    return machine;
  }

  /** One page of `items`, and whether another follows. */
  page(items, number, asked, usual, most) {
    const size = Math.min(Number(asked ?? usual), most, this.options.pageSize);
    const page = Number(number ?? 1);
    const pages = Math.max(1, Math.ceil(items.length / size));
    return { items: items.slice((page - 1) * size, page * size), page, pages, size, total: items.length, more: page < pages };
  }

  size(id) {
    return this.sizes.find((size) => size.id === id);
  }

  addKey(name, text) {
    if (this.keys.some((key) => keyBody(key.text) === keyBody(text))) throw new Refusal('duplicate', 'SSH key is already in use', 'public_key');
    const key = { id: this.newId(), name, text };
    this.keys.push(key);
    return key;
  }

  keyTexts(ids = []) {
    return ids.map((id) => {
      const key = this.keys.find((known) => known.id === id);
      if (!key) throw new Refusal('invalid', 'unknown SSH key', 'ssh_keys');
      return key.text;
    });
  }

  create({ image, ...order }) {
    const size = this.size(order.size);
    if (image !== this.dialect.image) throw new Refusal('invalid', 'unknown image', 'image');
    if (!this.regions.some((region) => region.id === order.region)) throw new Refusal('invalid', 'unknown region', 'region');
    if (!size || size.soldOut) throw new Refusal('invalid', 'size is not available', 'size');
    if (this.dialect.uniqueNames && this.machines.some((machine) => machine.name === order.name))
      throw new Refusal('duplicate', 'server name is already used', 'name');
    const machine = this.add({ ...order, ip: null, state: 'booting', unseen: this.options.lag && this.options.lag + 1 });
    this.orders.push(machine);
    const job = this.#start('create_server', machine, this.options.bootRequests, (ok) => {
      if (!ok) return this.machines.splice(this.machines.indexOf(machine), 1);
      machine.state = 'running';
      return this.#giveAddress(machine, job.value);
    }, this.options.onCreate);
    return { machine, job };
  }

  delete(id) {
    const machine = this.#idle(id);
    if (machine.protected) throw new Refusal('protected', 'server is protected');
    machine.state = 'deleting';
    return this.#start('delete_server', machine, this.options.jobRequests, (ok) => {
      if (ok) this.machines.splice(this.machines.indexOf(machine), 1);
      else machine.state = 'running';
    }, this.options.onDelete);
  }

  reboot(id) {
    const machine = this.#idle(id);
    machine.state = 'rebooting';
    machine.reboots += 1;
    return this.#start('reboot_server', machine, this.options.jobRequests, () => (machine.state = 'running'), this.options.onReboot);
  }

  snapshot(id, fields) {
    const machine = this.#idle(id);
    const snapshot = this.addSnapshot(machine, { ...fields, state: 'pending', unseen: this.options.lag && this.options.lag + 1 });
    const job = this.#start('create_image', machine, this.options.jobRequests, (ok) => {
      if (ok) snapshot.state = 'ready';
      else this.snapshots.splice(this.snapshots.indexOf(snapshot), 1);
    });
    return { snapshot, job };
  }

  deleteSnapshot(id) {
    this.snapshots.splice(this.snapshots.indexOf(this.find(this.snapshots, id, 'snapshot')), 1);
  }
}
