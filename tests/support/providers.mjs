// A fake provider with a gate in front of it, and the probe that calls the provider interface alone.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { startCloud } from '../fakes/cloud/server.mjs';
import { register } from './cloud.mjs';
import { Gate, PROBE } from './gate.mjs';

export const KEY = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHb1cP0eP9kq3mJq+7cVQ1/0wqgq0l0m1o5mVtq2xT0k';
export const ORDER = { name: 'web-1', tag: 'opsgate-0123456789abcdef', key: `${KEY} coolify@laptop\r\n`, waitMs: 120_000,
  userData: '#!/bin/bash\necho "a \\ b" >/dev/null # ???>>>\n' };

/** `settings` go under cloud.<provider>, `config` under cloud, and the rest to startCloud(). */
export async function startAccount(t, provider, { settings, config, ...options } = {}) {
  const cloud = await startCloud(provider, { t, ...options });
  const gate = new Gate(t, null, { env: cloud.env });
  const configure = (more) => gate.configure({ cloud: { [provider]: { ...cloud.config[provider], ...settings, ...more }, ...config } });
  configure();
  const probe = async (verb, input = {}) => JSON.parse((await promisify(execFile)(path.join(path.dirname(PROBE), 'provider-probe'),
    [provider, verb, JSON.stringify(input)], { env: gate.env, maxBuffer: 64 << 20 })).stdout);
  /** A server that both the provider and the gate know. */
  const server = (name) => {
    const machine = cloud.add({ name });
    register(gate, { name, provider, id: String(machine.id), ip: machine.ip, mode: 'bare' });
    return machine;
  };
  const sent = (pattern) => cloud.requests.filter(({ line }) => (typeof pattern === 'string' ? line === pattern : pattern.test(line)));
  return { cloud, gate, configure, probe, server, sent };
}
