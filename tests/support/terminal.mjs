// opsgate on a real terminal, one question at a time.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { until } from './wait.mjs';

export class Terminal {
  screen = '';
  #read = 0;
  #child;
  #closed;

  /** `line` is shell text, in which `$OPSGATE` is the program. */
  constructor(t, gate, line) {
    this.#child = spawn('script', ['-qec', line, '/dev/null'], { cwd: gate.home, env: { ...gate.env, OPSGATE: gate.program, NO_COLOR: '1' } });
    this.#closed = once(this.#child, 'close');
    this.#child.stdout.on('data', (chunk) => { this.screen += chunk; });
    t.after(() => this.#child.kill());
  }

  /** Waits for a question that matches, then presses `keys`. */
  async press(question, keys) {
    const isAsked = () => question.test(this.screen.slice(this.#read)) && /[:\]] $/.test(this.screen);
    await until('it asks', isAsked, 60_000).catch(() => { throw new Error(`${question} was not asked:\n${this.screen}`); });
    this.#read = this.screen.length;
    this.#child.stdin.write(keys);
  }

  answer(question, line = '') {
    return this.press(question, `${line}\n`);
  }

  async status() {
    return (await this.#closed)[0];
  }
}
