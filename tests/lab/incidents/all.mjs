/*
 * Everyday incidents for the lab guest. Any of them can follow any other in one guest. Each has:
 *   breaks   a script that breaks the guest, written in helpers.sh
 *   judge    a script that succeeds only when the guest is mended
 *   cause    what a health check must say to have named the cause
 *   repair   the steps that mend it; or a function of the number that `breaks` printed
 *   state    a script whose output the undo must bring back; none where the repair cannot be undone
 *   holds    what it breaks for all, so that no other that holds the same can be in the guest with it
 *   tidy     a script that takes it out of the way of the next one
 */
import containers from './containers.mjs';
import edits from './edits.mjs';
import { certificates, names, rights } from './files.mjs';
import { processes, services } from './services.mjs';
import { firewall, mounts, packages, users, volumes } from './system.mjs';

// Containers come last, since a running Docker slows the guest.
const KINDS = { 'file edits': edits, services, 'modes and owners': rights, packages, 'folders and links': names, users, certificates,
  'stray processes': processes, firewall, mounts, volumes, containers };

export const INCIDENTS = Object.entries(KINDS).flatMap(([kind, all]) => Object.entries(all).map(([name, incident]) => ({ name, kind, ...incident })));

/** In groups of up to `size` that can be in the guest at the same time. */
export function inGroups(incidents, size) {
  const groups = [];
  for (const incident of incidents) {
    const fitting = groups.find((group) => group.length < size && !group.some(({ holds }) => holds && holds === incident.holds));
    if (fitting) fitting.push(incident);
    else groups.push([incident]);
  }
  return groups;
}
