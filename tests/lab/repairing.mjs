// A fresh guest under the default config, and an MCP client whose plans a person approves.
import { failed, Gate, succeeded } from '../support/gate.mjs';
import { startGuest } from './guest.mjs';

export async function repairLab(t, { wide = false, revert_after = '30s' } = {}) {
  const guest = await startGuest({ wide });
  t.after(() => guest.stop());
  const config = { files: {}, hosts: { web: { ...guest.host('ops'), sudo: true, revert_after } } };
  const gate = new Gate(t, config), client = await gate.client();
  const call = (tool, args) => client.call(tool, { host: 'web', ...args });
  /** The result, with the plan that was approved for it. */
  const approve = async (asking) => {
    const { plan_id, plan } = failed(await asking, 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    return { ...await client.call('plan_apply', { plan_id, wait_seconds: 280 }), plan, warned: `${plan.warnings}` };
  };
  return {
    guest, call, approve,
    guarded: (entries, tool, args) => new Gate(t, { ...config, protected: entries }).call(tool, { host: 'web', dry_run: true, ...args }),
    mend: async (tool, args) => succeeded(await approve(call(tool, args))),
    undo: async ({ plan_id }) => succeeded(await approve(client.call('plan_undo', { plan_id }))),
  };
}
