export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** How many milliseconds the action takes. */
export async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}
