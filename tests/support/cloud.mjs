// A gate with registered cloud servers, which lead to a real sshd on loopback or to the lab guest.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { startCloud } from '../fakes/cloud/server.mjs';
import { Gate, succeeded } from './gate.mjs';
import { sshdMissing, startSshd } from './sshd.mjs';

/** `cloud.ssh` for an entry of `hosts:`, as startSshd() and the lab guest give one. */
export function sshSettings(host) {
  return { user: host.ssh.split('@')[0], port: host.port, identity: host.identity, ssh_config: '/dev/null', sudo: host.sudo ?? false };
}

/**
 * Writes a record, as an earlier provision would have. `server` overrides its columns; an `id` that starts with
 * `manual-` makes a manual server.
 */
export function register(gate, server = {}) {
  const row = { uid: randomBytes(8).toString('hex'), name: 'web-1', provider: 'hetzner', id: '4711', ip: '127.0.0.1', region: 'nbg1',
    size: 'cax11', mode: 'coolify', state: 'ready', tag: null, ssh_port: 0, ssh_key: null, created: Date.now(), owner: 0, ...server };
  if (!fs.existsSync(path.join(gate.state, 'opsgate.db'))) gate.cli(['plans']);
  fs.mkdirSync(path.join(gate.state, 'servers'), { recursive: true, mode: 0o700 });
  const values = Object.values(row).map((value) => (value === null ? 'NULL' : `'${String(value).replaceAll('\'', '\'\'')}'`));
  gate.sql(`INSERT INTO servers (${Object.keys(row)}) VALUES (${values})`);
  return row;
}

/** Every record, those that are no longer listed too. */
export function records(gate) {
  const columns = ['name', 'provider', 'id', 'ip', 'mode', 'state', 'tag', 'ssh_port'].map((name) => `'${name}', ${name}`);
  return JSON.parse(gate.sql(`SELECT json_group_array(json_object(${columns})) FROM servers`));
}

/** A gate whose `servers` (one Coolify server web-1 by default) all lead to `host`. The rest is as for Gate. */
export function cloudGate(t, host, { servers = [{}], config = {}, ...options } = {}) {
  const ssh = { ...(host && sshSettings(host)), ...config.cloud?.ssh };
  const gate = new Gate(t, { ...config, cloud: { ...config.cloud, ssh } }, options);
  for (const server of servers) register(gate, server);
  return gate;
}

/**
 * A fake provider whose new servers lead to `host`, and a gate for it without any server. `apply` answers for the
 * person and waits for the job. `use` replaces the config's keys; `cloud` holds more keys for `cloud:`.
 */
export async function withCloud(t, provider, host, { fake = {}, cloud: more = {}, config = {} } = {}) {
  const cloud = await startCloud(provider, { t, address: '127.0.0.1', ...fake });
  const gate = new Gate(t, null, { env: cloud.env });
  const use = (keys = {}, own = {}) => gate.configure({ ...keys,
    cloud: { [provider]: { ...cloud.config[provider], retry_timeout: '1s' }, ssh: host ? sshSettings(host) : {}, ...more, ...own } });
  use(config);
  const call = (tool, args) => gate.run(tool, args);
  const apply = (tool, args) => gate.run(tool, { wait_seconds: 600, ...args }, '--yes');
  const info = async (action, args) => succeeded(await call('server_info', { action, ...args }));
  return { cloud, gate, use, call, apply, info };
}

export const standInsMissing = () => sshdMissing() || (process.getuid() !== 0 && 'it needs root');

/** A gate whose server has its own /usr/local/sbin and /run. `inside` gives one of its paths as seen from here. */
export async function withStandIns(t) {
  const sshd = await startSshd(t, ['unshare', '--mount', 'sh', '-c', 'mount -t tmpfs none /usr/local/sbin && exec "$@"', 'sh']);
  const inside = (file) => `/proc/${sshd.pid}/root${file}`;
  const standIn = (program, script) => fs.writeFileSync(inside(`/usr/local/sbin/${program}`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { gate: cloudGate(t, sshd.host), inside, standIn };
}
