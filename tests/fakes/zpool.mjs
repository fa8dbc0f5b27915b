// A stand-in for OpenZFS's zpool, and its texts, written after its source.
export const ZPOOL = `case "$*" in
"status -Pp" | status) cat "$state/status";;
"status -g") cat "$state/ids";;
"list -p "*) cat "$state/list";;
replace*) echo "$*" >"$state/asked"; cp "$state/after" "$state/status";;
*) exit 2;;
esac`;
export const SCRUBBED = 'scrub repaired 4096B in 00:10:02 with 0 errors on Sun Mar  8 00:34:03 2020';

/** A row is "name state", with the counts and a remark where they matter. */
export function status(state, rows, { scan = SCRUBBED, errors = 'No known data errors' } = {}) {
  const table = [`tank ${state}`, ...rows].map((row) => `\t${/ (ONLINE|DEGRADED|SUSPENDED)$/.test(row) ? `${row}       0     0     0` : row}\n`);
  return `  pool: tank\n state: ${state}\nstatus: Some supported features are not enabled.\n\tThe pool can still be used.\n` +
    `   see: https://openzfs.github.io/openzfs-docs/\n${scan ? `  scan: ${scan}\n` : ''}config:\n\n\tNAME  STATE     READ WRITE CKSUM\n${table.join('')}\nerrors: ${errors}\n`;
}
