// A load for the soak: every tool of every toolset against the fakes. Changes run once, side by side; reads and dry runs are repeated.
import assert from 'node:assert/strict';
import { Canaries } from '../tests/secrets/canaries.mjs';
import { TOURS, verbs } from '../tests/secrets/tour.mjs';
import { startWorld } from '../tests/secrets/world.mjs';

export async function start(t, env) {
  const canaries = new Canaries(), world = await startWorld(t, canaries, { traces: false, env, config: { http: { requests_per_minute: 1_000_000 } } });
  const { gate, tokens } = world, client = await gate.mcp(tokens.jwt), kept = { heard: [], reviews: [], surprises: [] };
  const plain = verbs(client, world, kept), repeatable = [];
  const noting = (verb, more) => (tool, args, code) => {
    repeatable.push([tool, { ...args, ...more }]);
    return plain[verb](tool, args, code);
  };
  await Promise.all(TOURS.map(async (tours) => {
    for (const tour of tours) await tour({ ...plain, read: noting('read'), plan: noting('plan', { dry_run: true }) }, world, canaries);
  }));
  assert.deepEqual(kept.surprises, []);

  // The tour has moved things, so each call is held to what it answers now, when it is alone.
  const call = (tool, args) => client.call(tool, args, { timeout: 900_000 }), deck = [];
  for (const [tool, args] of repeatable) {
    const { code } = await call(tool, args);
    deck.push({ send: () => call(tool, args), isExpected: (envelope) => envelope.code === code });
  }
  return { gate, approver: tokens.approver, deck, stop: async () => [await gate.stop()], fronts: { HTTP: { pid: gate.server.pid, call } } };
}
