// Backups as quicklify writes them: the same folders and file names, and a manifest without checksums.
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';

export const DUMP = 'coolify-backup.sql.gz';
export const CONFIG = 'coolify-config.tar.gz';
export const BARE = 'bare-config.tar.gz';
export const DUMP_END = '\n--\n-- PostgreSQL database dump complete\n--\n\n';

/** By hand, since tar will not write some of these. `type` is the ustar type flag. */
export function tar(...members) {
  const blocks = members.flatMap(({ name, type = '0', link = '', mode = 0o644, content = type === '0' ? 'x\n' : '' }) => {
    const header = Buffer.alloc(512);
    const fields = [[0, name], [100, mode.toString(8)], [124, content.length.toString(8)], [148, ' '.repeat(8)], [156, type], [157, link], [257, 'ustar\x0000']];
    for (const [at, text] of fields) header.write(text, at);
    header.write(`${header.reduce((sum, byte) => sum + byte).toString(8).padStart(6, '0')}\0`, 148);
    return [header, Buffer.from(content), Buffer.alloc(-content.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

/** `files` maps names to contents. Gives the backup's folder. */
export function writeBackup(gate, id, files, manifest = {}) {
  const serverName = manifest.serverName ?? 'web-1';
  const folder = path.join(gate.state, 'backups', serverName, id);
  const kind = BARE in files ? { coolifyVersion: 'n/a', mode: 'bare' } : { coolifyVersion: '4.3.11' };
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), content);
  fs.writeFileSync(path.join(folder, 'manifest.json'),
    JSON.stringify({ serverName, provider: 'hetzner', timestamp: id, files: Object.keys(files), ...kind, ...manifest }));
  return folder;
}
