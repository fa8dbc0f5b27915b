export const SPAN = 512;
export const FOUND = 20;
export const START = Date.parse('2020-01-01T00:00:00Z');

/** One record a second, on 25 hosts, and FOUND on a rare one. The hashes are not real: nothing here verifies them. */
export function fillRecord(gate, size) {
  const numbers = gate.postgres ? `generate_series(1::bigint, ${size}) AS numbers (value)` : `generate_series(1, ${size})`;
  const edge = size - (size % SPAN), rarely = Math.floor(size / FOUND);
  gate.log();
  gate.sql(`INSERT INTO audit SELECT value, ${START} + value * 1000, 'model', 'llm', 'file_read',
      CASE WHEN value % ${rarely} = 0 THEN 'rare' ELSE 'web' || (value % 25) END, 'green', 'ok', '{"path":"/etc/os-release"}', 2, NULL, NULL,
      '${'0'.repeat(64)}' FROM ${numbers};
    INSERT INTO audit_spans SELECT max(seq), min(seq), min(time), max(time) FROM audit WHERE seq <= ${edge} GROUP BY (seq - 1) / ${SPAN};
    INSERT INTO audit_hosts SELECT host, seq FROM audit WHERE seq <= ${edge} ORDER BY 1, 2`);
}
