// Starts xiraid.py. Its certificate has only a common name, as the product's stock one is said to.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';

const PYTHON = '/usr/bin/python3';

export function xiraidMissing() {
  return spawnSync(PYTHON, ['-c', 'import grpc, google.protobuf']).status === 0 ? false : 'the fake xiRAID needs python3-grpcio and python3-protobuf';
}

/** Gives `storage` and `plain` (for a host's settings) and `state(changes)`, which also returns the whole state. */
export async function startXiraid(t) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'xiraid-'));
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=xiraid.test',
    '-keyout', 'key.pem', '-out', 'cert.pem'], { cwd, stdio: 'ignore' });
  execFileSync('protoc', [`--proto_path=${import.meta.dirname}`, '--descriptor_set_out=xiraid.pb', 'xiraid.proto'], { cwd });
  const daemon = spawn(PYTHON, [path.join(import.meta.dirname, 'xiraid.py'), cwd], { stdio: ['pipe', 'pipe', 'inherit'], env: { GRPC_VERBOSITY: 'NONE' } });
  const lines = createInterface(daemon.stdout)[Symbol.asyncIterator]();
  const answer = async () => JSON.parse((await lines.next()).value);
  t.after(() => {
    daemon.kill();
    fs.rmSync(cwd, { recursive: true, force: true });
  });
  const [port, plainPort] = await answer();
  return {
    plain: { grpc: `http://127.0.0.1:${plainPort}` },
    storage: { backend: 'xiraid', grpc: `127.0.0.1:${port}`, ca_file: path.join(cwd, 'cert.pem'), server_name: 'xiraid.test' },
    state(changes = {}) {
      daemon.stdin.write(`${JSON.stringify(changes)}\n`);
      return answer();
    },
  };
}
