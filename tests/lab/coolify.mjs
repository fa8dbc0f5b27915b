// An install in Coolify's shape: its folders, files, Compose services and container names, on real Docker and PostgreSQL.
// The containers are `coolify`, which only answers the health check, and `coolify-db`.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { labLacksCompose, labMissing, startGuest } from './guest.mjs';

const folder = path.join(import.meta.dirname, 'coolify');
const files = fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name))]);

/**
 * In the guest. `latest` there holds the version that the installer brings. While a file `pull-fails` is there, the
 * installer fails; while `unhealthy` is, a Coolify that starts answers 404.
 */
export const MIRROR = '/srv/coolify-mirror';
/** For `cloud.coolify.installer_url`; the guest fetches it from itself. */
export const INSTALLER_URL = 'http://127.0.0.1:8099/install.sh';
export const COOLIFY_VERSION = '4.3.11';

/** Why there can be no Coolify in the lab, or false. Made for the `skip` option of a test. */
export const coolifyMissing = () => labMissing() || labLacksCompose();

/** Makes INSTALLER_URL answer, and installs nothing. */
export function serveInstaller(guest) {
  for (const [name, content] of [...files, ['latest', COOLIFY_VERSION]]) guest.write(`${MIRROR}/${name}`, content);
  guest.sh(`systemd-run --quiet --unit coolify-mirror busybox httpd -f -p 127.0.0.1:8099 -h ${MIRROR}`);
}

export function installCoolify(guest) {
  serveInstaller(guest);
  guest.sh(`bash ${MIRROR}/install.sh >&2`);
}

/** A guest with a healthy Coolify. The install is made once and kept as a snapshot. The caller stops the guest. */
export function startCoolifyGuest() {
  const recipe = createHash('sha256').update(files.flat().join()).update(COOLIFY_VERSION).digest('hex').slice(0, 12);
  return startGuest({ name: `coolify-${recipe}`, setUp: installCoolify });
}

/** Runs SQL in Coolify's database, past opsgate, and gives the rows with `|` between the columns. */
export const coolifySql = (guest, sql) =>
  guest.sh('docker exec -i coolify-db psql -qAt -v ON_ERROR_STOP=1 -U coolify -d coolify', sql).trim();
