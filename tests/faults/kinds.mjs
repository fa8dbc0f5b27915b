// The changes that are made, and the faults that strike them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { GROUP } from './rig.mjs';

const lines = (word) => Array.from({ length: 400 }, (_, at) => `${word} ${at} ${'.'.repeat(200)}\n`).join('');
const mark = { before: '', after: 'began\nended\n', args: {} };
// More than a pipe holds, so that it can be cut on its way.
const write = { tool: 'file_write', before: lines('old'), after: lines('new'), args: { content: lines('new') } };

/** Each turns a file on every one of `hosts` from `before` into `after`. A mark is appended, so a second run shows. */
export const CHANGES = {
  'command': { ...mark, tool: 'probe_mark', hosts: ['local'] },
  'file': { ...write, hosts: ['local'] },
  'file with two links': { ...write, hosts: ['local'], inPlace: true },
  'job': { ...mark, tool: 'probe_firm_job', hosts: ['local'], isJob: true },
  'command over SSH': { ...mark, tool: 'probe_mark', hosts: ['web1'] },
  'file over SSH': { ...write, hosts: ['web1'] },
  'job over SSH': { ...mark, tool: 'probe_firm_job', hosts: ['web1'], isJob: true },
  'roll-out': { ...mark, tool: 'probe_mark', hosts: GROUP, isJob: true },
  'roll-out of a file': { ...write, hosts: GROUP, isJob: true },
  'steps': { ...write, hosts: ['local'], isJob: true, inSteps: true },
  'steps over a group': { ...write, hosts: GROUP, isJob: true, inSteps: true },
  'steps that roll back': { ...write, hosts: ['local'], isJob: true, inSteps: true, rollsBack: true },
};

/**
 * The change as the middle of three steps and a check. The steps around it make a folder and a file in it, which `plan_undo` or
 * the rollback must remove.
 */
export function asSteps({ tool, args, rollsBack }, { host, path }) {
  return { reason: 'To be struck.', host, steps: [
    { tool: 'file_manage', arguments: { action: 'mkdir', path: `${path}.d` } }, { tool, arguments: { path, ...args } },
    { tool: 'file_write', arguments: { path: `${path}.d/more`, content: 'more\n' } },
    { tool: 'file_read', arguments: { path: `${path}.d/more` }, expect: { content: rollsBack ? 'less' : 'more' } }] };
}

function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

const jump = (offset) => ({ strike: (rig) => rig.clock.set(offset), mend: (rig) => rig.clock.set('+0'), movesClock: true });

/** `strike` runs while the process `pid` is held at a step, and `mend` when all has come to rest. */
export const FAULTS = {
  'kill': { strike: (rig, pid) => signal(pid, 'SIGKILL') },
  'kill with its commands': {
    stopsCommands: true,
    strike(rig) {
      for (let left; (left = rig.processes()).length;) for (const pid of left) signal(pid, 'SIGKILL');
    },
  },
  'full disk': {
    stopsCommands: true,
    strike: (rig) => assert.throws(() => fs.writeFileSync(rig.at('local', 'filler'), Buffer.alloc(25 << 20)), /ENOSPC/),
    mend: (rig) => fs.rmSync(rig.at('local', 'filler')),
  },
  // Files that are open stay writable, so half of these strike before the start.
  'read-only state': {
    early: 0.5,
    strike: (rig) => rig.inside('mount', '--bind', '-o', 'ro', rig.state, rig.state),
    mend: (rig) => rig.inside('umount', rig.state),
  },
  'cut connection': { needsSsh: true, strike: (rig) => rig.cutLinks() },
  'cut database': { strike: (rig) => { rig.storeLink.set('away'); rig.storeLink.set('up'); } },
  'lost database': { strike: (rig) => rig.storeLink.set('away'), mend: (rig) => rig.storeLink.set('up') },
  'clock ahead': jump('+2d'),
  'clock back': jump('-2d'),
};
