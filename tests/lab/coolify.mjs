// An install in Coolify's shape: its folders, files, Compose services and container names, on real Docker and PostgreSQL.
// The containers are `coolify`, which only migrates, writes its keys and answers the health check, and `coolify-db`.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { versionsJson } from '../fakes/coolify.mjs';
import { until } from '../support/wait.mjs';
import { labLacksCompose, labMissing, startGuest } from './guest.mjs';

const folder = path.join(import.meta.dirname, 'coolify');
const files = fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name))]);

/** In the guest. While a file `unhealthy` is there, a Coolify that starts answers 404. */
export const MIRROR = '/srv/coolify-mirror';
/** For `cloud.coolify.installer_url`; the guest fetches it from itself. */
export const INSTALLER_URL = 'http://127.0.0.1:8099/install.sh';
export const COOLIFY_VERSION = '4.3.11';

/** Why there can be no Coolify in the lab, or false. Made for the `skip` option of a test. */
export const coolifyMissing = () => labMissing() || labLacksCompose();

/** Makes INSTALLER_URL answer, and installs nothing. */
export function serveInstaller(guest) {
  for (const [name, content] of [...files, ['versions.json', versionsJson(COOLIFY_VERSION)]]) guest.write(`${MIRROR}/${name}`, content);
  guest.sh(`chmod +x ${MIRROR}/php; systemd-run --quiet --unit coolify-mirror busybox httpd -f -p 127.0.0.1:8099 -h ${MIRROR}`);
}

/** On a busy machine this takes longer than one command may. */
async function installCoolify(guest) {
  serveInstaller(guest);
  guest.sh(`(bash ${MIRROR}/install.sh; echo $? >/run/installed) >/run/install.log 2>&1 &`);
  const status = () => guest.sh('sleep 3; pgrep -f "[s]6-rc" >/dev/null || cat /run/installed 2>/dev/null; true');
  await until('the installer has ended', status, 600_000);
  assert.equal(status(), '0\n', guest.sh('cat /run/install.log /data/coolify/source/upgrade-*.log; docker logs coolify 2>&1; true'));
  guest.sh('while test -e /data/coolify/source/.upgrade-status; do sleep 1; done');
}

/** A guest with a healthy Coolify. The install is made once and kept as a snapshot. The caller stops the guest. */
export function startCoolifyGuest() {
  const recipe = createHash('sha256').update(files.flat().join()).update(COOLIFY_VERSION).digest('hex').slice(0, 12);
  return startGuest({ name: `coolify-${recipe}`, setUp: installCoolify });
}

/** Runs SQL in Coolify's database, past opsgate, and gives the rows with `|` between the columns. */
export const coolifySql = (guest, sql) =>
  guest.sh('docker exec -i coolify-db psql -qAt -v ON_ERROR_STOP=1 -U coolify -d coolify', sql).trim();
