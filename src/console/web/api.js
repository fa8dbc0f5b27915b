// The gate's API. A login is a cookie that scripts cannot read, and a proof that only this origin can.

const PROOF = 'opsgate.proof';

export class Refusal extends Error {
  /** @param {{error: string, code: string, hint?: string, rule?: string, plan_id?: string}} envelope */
  constructor(envelope) {
    super([envelope.error, envelope.hint].filter(Boolean).join(' '));
    this.envelope = envelope;
  }
}

/**
 * @template {keyof Answers} Operation
 * @param {Operation} operation
 * @param {object} [params]
 * @returns {Promise<Answers[Operation]>}
 */
export async function ask(operation, params = {}) {
  const looks = ['status', 'plans', 'plan', 'records', 'jobs', 'fleet'].includes(operation);
  let envelope;
  try {
    const response = await fetch(`/api/${operation}`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', 'X-Opsgate-Proof': localStorage.getItem(PROOF) ?? '' },
      body: JSON.stringify(params),
      signal: AbortSignal.timeout(looks ? 20_000 : 3_600_000),
    });
    envelope = await response.json();
  } catch {
    throw new Refusal({
      code: 'UNAVAILABLE',
      error: 'The gate does not answer.',
      hint: looks || operation === 'login' ? undefined : 'It may have acted all the same: look under Activity.',
    });
  }
  if (!looks && operation !== 'review') dispatchEvent(new Event('opsgate-changed'));
  if (!envelope.success) throw new Refusal(envelope);
  return envelope;
}

/**
 * Nothing when there is no such plan, or it is not this token's to see.
 * @param {string} plan_id
 */
export const findPlan = (plan_id) => ask('plan', { plan_id }).catch((error) => {
  if (!(error instanceof Refusal && error.envelope.code === 'NOT_FOUND')) throw error;
  return undefined;
});

export const hasLogin = () => localStorage.getItem(PROOF) !== null;
export const forgetLogin = () => localStorage.removeItem(PROOF);

/** @param {string} token */
export async function signIn(token) {
  localStorage.setItem(PROOF, (await ask('login', { token })).proof);
}
