// The interface as one line of facts for each thing, and which differences between two such lists break a user.
import { Gate } from '../support/gate.mjs';

function flatten(things, path, all) {
  for (const [name, { members = {}, ...facts }] of Object.entries(things)) {
    all[`${path} / ${name}`] = facts;
    flatten(members, `${path} / ${name}`, all);
  }
  return all;
}

function fromSchema({ type, items, default: preset, ...schema }, required) {
  const { properties = {}, required: needed = [], enum: choices } = items ?? schema;
  return { type: items ? `${type} of ${items.type}` : type, required: required || undefined, default: preset, choices,
    members: Object.fromEntries(Object.entries(properties).map(([name, property]) => [name, fromSchema(property, needed.includes(name))])) };
}

/** What an MCP client is told, with everything switched on, and what `opsgate interface` says of the rest. */
export async function currentInterface(t) {
  const gate = new Gate(t, null), kinds = gate.json(['interface']);
  gate.configure({ toolsets: kinds.config.toolsets.choices, approval: { by: 'chat' } });
  const client = await gate.client();
  const { tools } = await client.listTools(), { prompts } = await client.listPrompts();
  kinds.tool = Object.fromEntries(tools.map(({ name, inputSchema }) => [name, fromSchema(inputSchema)]));
  kinds.prompt = Object.fromEntries(prompts.map(({ name, arguments: args = [] }) =>
    [name, { members: Object.fromEntries(args.map((one) => [one.name, { required: one.required || undefined }])) }]));
  return JSON.parse(JSON.stringify(Object.entries(kinds).reduce((all, [kind, things]) => flatten(things, kind, all), {})));
}

export const interfaceText = (all) =>
  `{\n${Object.keys(all).sort().map((name) => `${JSON.stringify(name)}: ${JSON.stringify(all[name])}`).join(',\n')}\n}\n`;

const keepsAll = (was = [], is = []) => was.every((one) => is.includes(one));

// A fact that is not named here must stay as it was, once it is stated.
const STILL_FITS = {
  required: (was, is) => was || !is,
  choices: (was, is) => !is || (was && keepsAll(was, is)),
  aliases: keepsAll,
  methods: keepsAll,
  operands: (was = [], is = []) => was.every((one, at) => one === is[at]),
  minimum: (was = 0, is = 0) => is <= was,
  maximum: (was = Infinity, is = Infinity) => is >= was,
};

/** One sentence for each way in which `now` breaks what worked with `released`. */
export function breaks(released, now) {
  const found = [], parentOf = (name) => name.replace(/ \/ (?!.* \/ ).*/, '');
  for (const [name, was] of Object.entries(released)) {
    const is = now[name];
    if (!is && (now[parentOf(name)] || !released[parentOf(name)])) found.push(`${name} is gone`);
    for (const fact of is ? Object.keys({ ...was, ...is }) : []) {
      const fits = STILL_FITS[fact] ?? (() => was[fact] === undefined || JSON.stringify(was[fact]) === JSON.stringify(is[fact]));
      if (!fits(was[fact], is[fact])) found.push(`${name}: ${fact} was ${JSON.stringify(was[fact])} and is ${JSON.stringify(is[fact])}`);
    }
  }
  for (const [name, { required }] of Object.entries(now)) {
    if (required && !released[name] && released[parentOf(name)]) found.push(`${name} is new and required`);
  }
  return found;
}

/** The sentences of `breaks` that the changelog accepts. Each stands in a comment, in an entry that says how to upgrade. */
export const listedBreaks = (changelog) => changelog.split(/^- /m).filter((entry) => /To\s+upgrade/.test(entry))
  .flatMap((entry) => [...entry.matchAll(/<!-- break: (.*) -->/g)].map(([, sentence]) => sentence));
