// A stand-in for systemctl in a sandbox. It shows the units that a test gives it, and notes every other call.
import fs from 'node:fs';

/** `units` maps a full name to its properties; `Names` makes aliases. Gives the calls that would have changed something. */
export function fakeSystemd({ standIn, write, at }, units) {
  for (const [Id, own] of Object.entries(units)) {
    const properties = { Id, Names: Id, LoadState: 'loaded', ActiveState: 'active', CanReload: 'yes', NeedDaemonReload: 'no', ...own };
    for (const name of properties.Names.split(' ')) write(`units/${name}`, Object.entries(properties).map((pair) => `${pair.join('=')}\n`).join(''));
  }
  write('calls');
  standIn('systemctl', `[ "$1" = show ] || { echo "$*" >>$root/calls; exit; }
    shift 3; for unit; do cat "$root/units/$unit" 2>/dev/null || printf 'Id=%s\\nLoadState=not-found\\nActiveState=inactive\\n' "$unit"; echo; done`);
  return () => fs.readFileSync(at('calls'), 'utf8');
}

/** ExecStart as systemctl shows it. */
export const shown = (line) => `{ path=${line.split(' ')[0]} ; argv[]=${line} ; ignore_errors=no ; pid=0 }`;
