// Secrets that are easy to find again.
import { randomBytes } from 'node:crypto';

/** As it is, as hex, and as base64 at each of its three offsets. */
function spellings(secret) {
  const base64 = [0, 1, 2].map((shift) => Buffer.from(' '.repeat(shift) + secret).toString('base64').slice(4, -4));
  return [secret, Buffer.from(secret).toString('hex'), ...base64];
}

export class Canaries {
  #planted = new Map();
  /** Harmless words, each beside a secret. When one shows in a result, its secret was within reach. */
  witnesses = [];

  /** `kind` is `credential` (opsgate's own), `found` (on a host, or in a reply) or `given` (by the model). */
  plant(kind, label, secret = `C4${randomBytes(12).toString('hex')}`) {
    this.#planted.set(secret, { kind, label });
    return secret;
  }

  /** One line with a witness, and a secret in each of the forms that the docs promise to know. `shown`: some tool shows this line. */
  line(label, shown = true) {
    const witness = `witness-${label}`, secret = (form) => this.plant('found', `${label} (${form})`);
    if (shown) this.witnesses.push(witness);
    return `${witness} --password=${secret('flag')} API_TOKEN=${secret('variable')} postgres://app:${secret('URL')}@localhost/app ` +
      `ghp_${secret('token')} Bearer ${secret('header')}`;
  }

  /** Which canaries are in the text, each with what comes before it. */
  foundIn(text, kinds = ['credential', 'found', 'given']) {
    return [...this.#planted].filter(([, { kind }]) => kinds.includes(kind)).flatMap(([secret, { label }]) => {
      const at = Math.max(...spellings(secret).map((spelling) => text.indexOf(spelling)));
      return at < 0 ? [] : [`${label}, after: ${text.slice(Math.max(at - 160, 0), at)}`];
    });
  }
}
