// A server with a Coolify that is only files and a stand-in for docker, and a CDN in the layout of Coolify's.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { DUMP_END } from '../support/backups.mjs';
import { cloudGate } from '../support/cloud.mjs';
import { startSshd } from '../support/sshd.mjs';

export const SOURCE = '/data/coolify/source';

export const versionsJson = (version) =>
  JSON.stringify({ coolify: { v4: { version }, nightly: { version: '9.0-rc.1' }, helper: { version: '1.0.15' } } }, null, 4);

/** A root with this machine's folders, but for those that a Coolify server needs of its own. */
const OWN_ROOT = `set -e; mount -t tmpfs -o mode=755 none /mnt; cd /mnt; mkdir data root
  for top in /* /root/* /root/.[!.]*; do
    case $top in /mnt | /data | /root | /root/.ssh) continue;; esac
    if [ -h "$top" ]; then cp -P "$top" ".$top"; elif [ -d "$top" ]; then mkdir ".$top"; mount --rbind "$top" ".$top"; fi
  done
  for own in usr/local/sbin etc/ssh; do mount -t tmpfs none $own; done; exec chroot . "$@"`;

const DOCKER = `#!/bin/sh
cd /data/docker
case "$*" in
'container inspect'*) [ ! -f tag ] || echo "/coolify true docker.io/coollabsio/coolify:$(cat tag) sha256:1 $(cat started)"
  echo '/coolify-db true postgres:15-alpine sha256:2 1';;
'top coolify'*) cat processes;;
*migrate:status*) sh migrations;;
*getVersion.php*) cat built-as;;
*pg_dump*) echo '${DUMP_END}';;
*psql*) case $(cat) in *private_keys*) cat own-server;; esac;;
start* | stop* | compose* | *pg_isready*) ;;
*) exit 1;;
esac`;

/** What Coolify's updater does, as far as it shows here. */
export const UPGRADE = `#!/bin/bash
cd ${SOURCE}; echo "$*" >>/data/upgrades
cat .env >.env.tmp && mv .env.tmp .env
echo '4|Stopping containers|' >.upgrade-status
(sleep .3; echo "$1" >/data/docker/tag; date +%s%N >/data/docker/started; echo '6|Upgrade complete|' >.upgrade-status) &`;

export const migrationTable = (status) =>
  `printf '\\n  Migration name ... Batch / Status  \\n  2024_add_pending_flag ... [1] Ran  \\n  2026_add_tags ... ${status}  \\n\\n'`;

/**
 * `cdn` maps the names in the CDN's folder to their contents, and `asked` lists the requests to it. `put` and `read`
 * reach the server's files; those in /data/docker say what docker answers.
 */
export async function withCoolify(t, { installed = '4.3.1', newest = '4.3.11', query = '', settings, config } = {}) {
  const cdn = { 'install.sh': '#!/bin/bash\nchown -R 9999:root /data/coolify; chmod -R 700 /data/coolify', 'upgrade.sh': UPGRADE,
    'versions.json': versionsJson(newest) };
  const asked = [];
  const web = http.createServer(({ url }, reply) => {
    if (url === '/api/health') return reply.end('OK');
    asked.push(url);
    const content = cdn[/^\/coolify\/([^?]*)/.exec(url)?.[1]];
    return reply.writeHead(content ? 200 : 404).end(content);
  }).listen(0, '127.0.0.1');
  await once(web, 'listening');
  t.after(() => web.close());
  const { port } = web.address();

  const sshd = await startSshd(t, ['unshare', '--mount', 'sh', '-c', OWN_ROOT, 'sh']);
  const inside = (file) => `/proc/${sshd.pid}/root${file}`;
  const put = (file, content, mode = 0o644) => {
    fs.mkdirSync(path.dirname(inside(file)), { recursive: true });
    fs.writeFileSync(inside(file), content, { mode });
  };
  const read = (file) => (fs.existsSync(inside(file)) ? fs.readFileSync(inside(file), 'utf8') : null);
  put('/usr/local/sbin/docker', DOCKER, 0o755);
  put(`${SOURCE}/.env`, `APP_PORT=${port}\nREGISTRY_URL=ghcr.io\n`);
  for (const [name, content] of Object.entries({ tag: installed, started: '1', processes: '', migrations: migrationTable('[2] Ran') })) {
    put(`/data/docker/${name}`, content);
  }
  const coolify = { installer_url: `http://127.0.0.1:${port}/coolify/install.sh${query}`, ...settings };
  const gate = cloudGate(t, sshd.host, { servers: [{ id: 'manual-1' }], config: { ...config, cloud: { coolify } } });
  return { gate, host: sshd.host, cdn, asked, inside, put, read };
}
