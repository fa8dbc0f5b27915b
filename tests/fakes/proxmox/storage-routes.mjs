// The calls for storages, their volumes and backup jobs.
import { createHash } from 'node:crypto';
import { GIB, nameOf, now, refuse } from './cluster.mjs';

const N = '/nodes/{node}';
const CATALOGUE = [['debian-13-standard', '13.1-2'], ['alpine-3.22-default', '20250617']].map(([name, version]) => {
  const template = `${name}_${version}_amd64.tar.zst`;
  return { package: name, version, template, section: 'system', type: 'lxc', headline: name, location: `http://mirror.invalid/${template}` };
});

const storageNamed = (c, storage) => c.storages.find(({ name }) => name === storage) ?? refuse(`storage '${storage}' does not exist`);
const volumesOn = (c, { node, storage }) => c.volumes.filter((v) => v.volid.startsWith(`${storage}:`) && (storageNamed(c, storage).shared || v.node === node));
const volumeAt = (c, parts) => volumesOn(c, parts).find(({ volid }) => volid === parts.volume) ?? refuse(`volume '${parts.volume}' does not exist`);

function maySee(c, storage, { content, vmid }) {
  if (c.may(`/storage/${storage}`, 'Datastore.Allocate')) return true;
  if (content === 'backup') return c.may(`/vms/${vmid}`, 'VM.Backup') && c.may(`/storage/${storage}`, 'Datastore.AllocateSpace');
  return !vmid || c.may(`/vms/${vmid}`, 'VM.Config.Disk');
}

function content(c, p, parts) {
  storageNamed(c, parts.storage);
  return volumesOn(c, parts).filter((v) => (!p.content || v.content === p.content) && (!p.vmid || v.vmid === Number(p.vmid)) && maySee(c, parts.storage, v))
    .map((v) => ({ ...v, saved: undefined, node: undefined }));
}

function download(c, { node, storage }, kind, name, check = () => {}) {
  c.need(`/storage/${storage}`, 'Datastore.AllocateTemplate');
  return c.task(node, 'download', name, () => {
    check();
    c.volumes.push({ volid: `${storage}:${kind}/${name}`, node, content: kind, size: GIB, ctime: now() });
  });
}

/** A job that is switched off counts too. */
function saves(job, g) {
  const named = (list) => list?.split(',').includes(String(g.vmid));
  return (!job.node || job.node === g.node) && (job.pool ? job.pool === g.pool : job.vmid ? named(job.vmid) : job.all && !named(job.exclude));
}

export const STORAGE_ROUTES = {
  'GET /storage': (c) => c.storages.filter(({ name }) => c.may(`/storage/${name}`, 'Datastore.Audit')).map(({ name, type, disable }) => ({ storage: name, type, disable })),
  'GET /cluster/backup': (c) => c.need('/', 'Sys.Audit') ?? c.backupJobs,
  'GET /cluster/backup-info/not-backed-up': (c) => c.need('/', 'Sys.Audit')
    ?? [...c.guests.values()].filter((g) => !c.backupJobs.some((job) => saves(job, g))).map((g) => ({ vmid: g.vmid, type: g.type, name: nameOf(g) })),
  [`GET ${N}/storage/{storage}/content`]: content,
  [`PUT ${N}/storage/{storage}/content/{volume}`]: (c, p, parts) => Object.assign(volumeAt(c, parts), { protected: Number(p.protected) }) && null,
  [`DELETE ${N}/storage/{storage}/content/{volume}`]: (c, p, parts) => {
    const volume = volumeAt(c, parts);
    if (volume.content !== 'backup') c.need(`/storage/${parts.storage}`, 'Datastore.Allocate');
    return c.task(parts.node, 'imgdel', `${volume.vmid ? `${volume.vmid}@` : ''}${parts.storage}`, () => {
      if (volume.protected) refuse(`cannot remove protected volume '${volume.volid}'`);
      c.volumes.splice(c.volumes.indexOf(volume), 1);
    });
  },
  [`POST ${N}/storage/{storage}/download-url`]: (c, p, parts) => c.need(`/nodes/${parts.node}`, 'Sys.AccessNetwork') ?? download(c, parts, p.content, p.filename, () => {
    const found = createHash(p['checksum-algorithm']).update(c.web[p.url] ?? refuse('download failed: exit code 8')).digest('hex');
    if (found !== p.checksum) refuse(`checksum mismatch: got '${found}' != expect '${p.checksum}'`);
  }),
  [`GET ${N}/aplinfo`]: () => CATALOGUE,
  [`POST ${N}/aplinfo`]: (c, p, { node }) => (CATALOGUE.some(({ template }) => template === p.template)
    ? download(c, { node, storage: p.storage }, 'vztmpl', p.template) : refuse('Parameter verification failed.', 400, { template: 'no such template' })),
  [`GET ${N}/vzdump/defaults`]: (c, p) => ({ 'mode': 'snapshot', 'storage': p.storage ?? c.backupStorage ?? 'local',
    'prune-backups': c.retention === Infinity ? 'keep-all=1' : `keep-last=${c.retention}` }),
  [`GET ${N}/vzdump/extractconfig`]: (c, p) => {
    const { saved } = c.volumes.find(({ volid }) => volid === p.volume) ?? refuse(`volume '${p.volume}' does not exist`);
    return `#mp9%3A /a/note\n${Object.entries(saved).map(([key, value]) => `${key}: ${value}\n`).join('')}\n[old]\nusb9: host=1-1\n`;
  },
};
