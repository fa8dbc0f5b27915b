// The gate's API. A login is a cookie that scripts cannot read, and a proof that only this origin can.

const PROOF = 'opsgate.proof';
const LOOKS = ['status', 'plans', 'plan', 'changes', 'grants', 'records', 'jobs', 'hosts', 'host'];

/** An envelope's hint is written for a model, so a person is not shown it. */
export class Refusal extends Error {
  /** @param {{error: string, code: string, rule?: string, plan_id?: string}} envelope */
  constructor(envelope) {
    super(envelope.error);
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
  const looks = LOOKS.includes(operation);
  let envelope;
  try {
    const response = await fetch(`/api/${operation}`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', 'X-Opsgate-Proof': currentLogin() ?? '' },
      body: JSON.stringify(params),
      signal: AbortSignal.timeout(looks ? 20_000 : 3_600_000),
    });
    envelope = await response.json();
  } catch {
    const doubt = looks || operation === 'login' ? '' : ' It may have acted all the same: look under Activity.';
    throw new Refusal({ code: 'UNAVAILABLE', error: `The gate does not answer.${doubt}` });
  }
  if (!looks && operation !== 'review') dispatchEvent(new Event('opsgate-changed'));
  if (!envelope.success) throw new Refusal(envelope);
  return envelope;
}

/**
 * For a promise's `catch`: that refusal becomes nothing, and any other is thrown on.
 * @param {string} code
 */
export const unless = (code) => (/** @type {unknown} */ error) => {
  if (!(error instanceof Refusal && error.envelope.code === code)) throw error;
  return undefined;
};

/**
 * Nothing when there is no such plan, or it is not this token's to see.
 * @param {string} plan_id
 */
export const findPlan = (plan_id) => ask('plan', { plan_id }).catch(unless('NOT_FOUND'));

/**
 * For the `catch` of a plan's start. Its page tells how it ended, so only a failure to begin is thrown on.
 * @param {string} plan_id
 */
export const unlessEnded = (plan_id) => async (/** @type {unknown} */ error) => {
  if (!['failed', 'unknown', 'stale'].includes((await findPlan(plan_id))?.state ?? '')) throw error;
};

/** @param {string} plan_id */
export const startPlan = (plan_id) => ask('start', { plan_id }).catch(unlessEnded(plan_id));

export const currentLogin = () => localStorage.getItem(PROOF);
export const forgetLogin = () => localStorage.removeItem(PROOF);

/** @param {string} token */
export async function signIn(token) {
  localStorage.setItem(PROOF, (await ask('login', { token })).proof);
}
