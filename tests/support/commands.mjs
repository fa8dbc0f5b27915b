import fs from 'node:fs';
import { ROOT } from './gate.mjs';

/** The entries of a list in tests/data/commands, where an empty line parts them and the first is a heading. */
export const scriptsOf = (name) => fs.readFileSync(`${ROOT}/tests/data/commands/${name}`, 'utf8').trim().split('\n\n').slice(1);
