// The server that scripts/with-postgres started. Each store is a schema of its own there.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';

export const SERVER = process.env.OPSGATE_TEST_POSTGRES;
export const PORT = Number(process.env.OPSGATE_TEST_POSTGRES_PORT);
/** Whether every Gate of this run keeps its state in PostgreSQL. */
export const ON_POSTGRES = process.env.OPSGATE_TEST_STORE === 'postgres';

/** `store.postgres` for a new, empty store. */
export function newStore() {
  if (!SERVER) throw new Error('No PostgreSQL runs: use scripts/test.');
  return { host: SERVER, port: PORT, user: 'opsgate', schema: `test_${randomBytes(6).toString('hex')}` };
}

export function psql({ schema }, statement) {
  return execFileSync(`${SERVER}/bin/psql`, ['-qXAt', '-h', SERVER, '-p', `${PORT}`, '-U', 'opsgate', '-c', statement],
    { encoding: 'utf8', env: { PGOPTIONS: `-c search_path=${schema}` } }).trim();
}

/**
 * A way to the server that can fail. `set('away')` drops its connections and takes no more; `set('hanging')` passes
 * nothing on, not even that a side has left; `set('up')` mends it for new connections. It needs this process's event loop.
 */
export async function faultyLink(t) {
  const sockets = new Set();
  let state = 'up';
  const server = net.createServer({ noDelay: true }, (near) => {
    if (state === 'away') return near.destroy();
    const far = net.connect({ port: PORT, host: '127.0.0.1', noDelay: true });
    for (const [from, to] of [[near, far], [far, near]]) {
      sockets.add(from.on('error', () => {}));
      from.cut = state === 'hanging';
      from.on('data', (data) => from.cut || to.write(data)).on('close', () => from.cut || to.end());
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const set = (next) => {
    state = next;
    for (const socket of sockets) if (next === 'away') socket.destroy(); else if (next === 'hanging') socket.cut = true;
  };
  t.after(() => { set('away'); server.close(); });
  return { set, settings: { host: '127.0.0.1', port: server.address().port, password_file: `${SERVER}/password` } };
}
