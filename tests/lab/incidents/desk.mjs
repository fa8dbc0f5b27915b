// A model and a person at one guest: an MCP client under the default config, and the approvals on the command line.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { failed, Gate, succeeded } from '../../support/gate.mjs';

const host = 'web';
const HELPERS = fs.readFileSync(new URL('helpers.sh', import.meta.url), 'utf8');

export async function openDesk(t, guest) {
  const config = { files: {}, hosts: { web: { ...guest.host('ops'), sudo: true } } };
  const gate = new Gate(t, config), client = await gate.client();
  let cost;
  const sh = (script) => guest.sh(`. /root/helpers.sh\n${script}`);
  guest.write('/root/helpers.sh', HELPERS);

  const count = (what, more) => cost && (cost[what] = (cost[what] ?? 0) + more);
  /** Adds the calls, bytes and approvals of `work` to `account`. */
  const costing = (account, work) => {
    cost = account;
    return work().finally(() => cost = null);
  };
  const send = async (tool, args) => {
    const answer = await client.call(tool, args);
    count('calls', 1);
    count('bytes', Buffer.byteLength(JSON.stringify(answer)));
    return answer;
  };
  /** The result, with the plan that was approved for it. */
  const approve = async (asking) => {
    const { plan_id, plan } = failed(await asking, 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    count('approvals', 1);
    return { ...await send('plan_apply', { plan_id, wait_seconds: 280 }), plan, warned: `${plan.warnings}` };
  };
  const call = (tool, args) => send(tool, { host, ...args });
  const undo = ({ plan_id }) => approve(send('plan_undo', { plan_id }));
  /** The verdict on a change under a config that protects `entries`. */
  const guarded = (entries, tool, args) => new Gate(t, { ...config, protected: entries }).call(tool, { host, dry_run: true, ...args });

  const judged = ({ judge }) => sh(`if (${judge}) >/dev/null 2>&1; then echo mended; else echo broken; fi`).trim();

  /** Breaks the guest, and gives the steps of the repair. */
  function cause(incident) {
    const { breaks, repair } = incident, printed = sh(breaks);
    assert.equal(judged(incident), 'broken');
    return (Array.isArray(repair) ? repair : repair(Number(printed))).map((step) => ({ ...step, arguments: { host, ...step.arguments } }));
  }

  /** Sends the steps as one plan, and undoes that. `seen` gets what happened, also when this throws. */
  async function mend(incident, steps, seen = {}) {
    const { name, state } = incident, before = state && sh(state);
    const done = succeeded(await costing(seen, () => approve(send('plan_create', { reason: `Mend ${name}.`, steps }))));
    assert.equal(judged(incident), 'mended');
    seen.mended = true;
    if (!state) return;
    succeeded(await undo(done));
    assert.equal(sh(state), before);
    seen.undone = true;
  }

  const tidy = (incident) => sh(incident.tidy ?? '');
  return { sh, call, approve, undo, guarded, costing, cause, mend, tidy };
}
