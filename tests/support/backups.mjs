// Backups as quicklify writes them: the same folders and file names, and a manifest without checksums.
import fs from 'node:fs';
import path from 'node:path';

export const DUMP = 'coolify-backup.sql.gz';
export const CONFIG = 'coolify-config.tar.gz';
export const BARE = 'bare-config.tar.gz';
export const DUMP_END = '\n--\n-- PostgreSQL database dump complete\n--\n\n';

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
