// A guest with NVMe disks, and an MCP client whose plans a person approves.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { failed, Gate, succeeded } from '../support/gate.mjs';
import { startGuest } from './guest.mjs';

export const byId = (serial) => `/dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_${serial}`;

/** The snapshot cannot hold NVMe devices, so they are plugged in afterwards. The serial is also QEMU's id. */
export async function plug(guest, serials, size = '256M') {
  guest.keepToOneCore();
  for (const serial of serials) {
    const file = path.join(guest.folder, `${serial}-${Date.now()}.qcow2`);
    const drive = path.basename(file, '.qcow2');
    execFileSync('qemu-img', ['create', '-qf', 'qcow2', file, size]);
    await guest.monitor(`drive_add 0 if=none,id=${drive},file=${file},cache=unsafe,discard=unmap`);
    await guest.monitor(`device_add nvme,id=${serial},drive=${drive},serial=${serial}`);
  }
  guest.sh(`for d in ${serials.map(byId).join(' ')}; do until [ -e $d ]; do sleep 0.3; done; done; udevadm settle`);
}

export async function storageLab(t, serials, { host = {}, config = {} } = {}) {
  const guest = await startGuest();
  t.after(() => guest.stop());
  await plug(guest, serials);
  const usual = { hosts: { nas: { ...guest.host('ops'), sudo: true, storage: { backend: 'md' }, ...host } }, ...config }, gate = new Gate(t, usual);
  const client = await gate.client();
  const call = (tool, args = {}) => client.call(tool, { host: 'nas', ...args });
  const approved = (asked, wait_seconds = 280) => {
    gate.approve(failed(asked, 'APPROVAL_REQUIRED').plan_id);
    return client.call('plan_apply', { plan_id: asked.plan_id, wait_seconds });
  };
  return {
    guest, gate, client, call, approved,
    configure: (more) => gate.configure({ ...usual, ...more }),
    read: async (tool, args) => succeeded(await call(tool, args)),
    change: async (tool, args) => succeeded(await approved(await call(tool, args))),
    undo: async ({ plan_id }) => succeeded(await approved(await client.call('plan_undo', { plan_id }))),
    jobEnd: (job_id) => client.call('job_get', { job_id, wait_seconds: 280 }),
  };
}
