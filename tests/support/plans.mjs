/** Stores `count` more plans like that one, each for a request of its own. Asking for so many would take long. */
export function copyPlan(gate, id, count) {
  const numbers = gate.postgres ? `generate_series(1, ${count}) AS numbers (value)` : `generate_series(1, ${count})`;
  const columns = Object.keys(gate.rows(`SELECT * FROM plans WHERE id = '${id}'`)[0]);
  const values = columns.map((column) => (['id', 'request'].includes(column) ? `${column} || value` : column));
  gate.sql(`INSERT INTO plans SELECT ${values} FROM plans, ${numbers} WHERE id = '${id}';
    INSERT INTO plan_secrets SELECT plan_id || numbers.value, name, plan_secrets.value, expires
    FROM plan_secrets, (SELECT value FROM ${numbers}) AS numbers WHERE plan_id = '${id}'`);
}
