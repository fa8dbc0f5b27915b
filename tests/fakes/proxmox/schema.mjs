// Holds each request to Proxmox's published API schema, as the real server does.
import fs from 'node:fs';
import { sharedData } from '../../support/gate.mjs';

export const SCHEMA = sharedData('proxmox/pve-api.json');

/** That file is an excerpt. These reads are in the whole schema too, and are sent with no parameter but those in their paths. */
const GUESTS = ['qemu', 'lxc'].map((type) => `/nodes/{node}/${type}/{vmid}`);
const BEYOND_THE_EXCERPT = ['/cluster/sdn/vnets', '/cluster/firewall/groups/{group}', '/nodes/{node}/firewall/options', '/nodes/{node}/firewall/rules',
  ...['/cluster', ...GUESTS].flatMap((level) => ['options', 'rules', 'aliases', 'ipset', 'ipset/{name}'].map((part) => `${level}/firewall/${part}`))];
const plainRead = (path) => [path, { GET: { parameters: { properties: Object.fromEntries([...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, {}])) } } }];
const paths = SCHEMA.skip ? null : { ...Object.fromEntries(BEYOND_THE_EXCERPT.map(plainRead)), ...JSON.parse(fs.readFileSync(SCHEMA.file, 'utf8')).paths };

export const patternOf = (template) => new RegExp(`^${template.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`);
const templates = Object.keys(paths ?? {}).map((template) => [template, patternOf(template)]);

const LABEL = '[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?';
const FORMATS = {
  'pve-vmid': /^[1-9]\d{2,8}$/, 'pve-node': new RegExp(`^${LABEL}$`), 'dns-name': new RegExp(`^(${LABEL}\\.)*${LABEL}$`),
  'pve-configid': /^[a-z][a-z0-9_-]+$/i, 'pve-storage-id': /^[a-z][a-z0-9_.-]*[a-z0-9]$/i, urlencoded: /^[-%a-zA-Z0-9_.!~*'()]*$/,
};

function propertyFault(format, value) {
  for (const part of value.split(',')) {
    const [key, text] = part.includes('=') ? part.split(/=(.*)/s) : [Object.keys(format).find((name) => format[name].default_key), part];
    if (!format[key]) return `${key} is no property`;
    const fault = format[key].alias ? null : valueFault(format[key], text);
    if (fault) return `${key}: ${fault}`;
  }
  return null;
}

function valueFault(rule, value) {
  if (Array.isArray(value)) return rule.type === 'array' ? null : 'is given twice';
  if (rule.type === 'boolean' && !/^[01]$/.test(value)) return 'is no boolean';
  if (rule.type === 'integer' && !/^-?\d+$/.test(value)) return 'is no integer';
  if (Number(value) < rule.minimum || Number(value) > rule.maximum) return 'is out of range';
  if (value.length > rule.maxLength) return 'is too long';
  if (rule.enum && !rule.enum.includes(value)) return 'is not in the enumeration';
  if (rule.pattern && !new RegExp(`^(?:${rule.pattern.replace(/\(\?\^\w*:/g, '(?:')})$`).test(value)) return 'does not match its pattern';
  if (typeof rule.format === 'object') return propertyFault(rule.format, value);
  return FORMATS[rule.format]?.test(value) === false ? `is no ${rule.format}` : null;
}

/** What is wrong with the request, by parameter; null when nothing is, or when the schema is absent. */
export function faultsOf(method, path, given) {
  if (!paths) return null;
  const [template, pattern] = templates.find(([name, regex]) => regex.test(path) && paths[name][method]) ?? [];
  if (!template) return { path: `${method} ${path} is not in the schema` };
  const inPath = Object.entries(pattern.exec(path).groups ?? {}).map(([key, value]) => [key, decodeURIComponent(value)]);
  const all = { ...given, ...Object.fromEntries(inPath) };
  const rules = paths[template][method].parameters.properties ?? {};
  const faults = Object.entries(all).map(([key, value]) => {
    const rule = rules[key] ?? rules[key.replace(/\d+$/, '[n]')];
    if (!rule) return [key, 'is unknown'];
    return [key, rule.requires && !(rule.requires in all) ? `needs ${rule.requires}` : valueFault(rule, value)];
  }).filter(([, fault]) => fault);
  for (const [key, rule] of Object.entries(rules)) if (!rule.optional && !(key in all)) faults.push([key, 'is missing']);
  return faults.length ? Object.fromEntries(faults) : null;
}
