// One measure of one host over time. Where nothing was seen, the line has a gap.
import { fill, h, svg } from './dom.js';
import { figuresNow, reading as readingOf } from './health.js';

const WIDTH = 300, HEIGHT = 72;

/**
 * @param {number} time
 * @param {number} span
 */
const clock = (time, span) => new Date(time).toLocaleString([], span > 86_400_000 ? { month: 'short', day: 'numeric' } : { hour: '2-digit', minute: '2-digit', hour12: false });

/**
 * @param {string} label
 * @param {Measure} measure
 * @param {Host} host
 * @param {number} span
 */
export function plot(label, measure, host, span) {
  const from = host.now - span, to = host.now;
  const points = host.samples.flatMap(({ time, [measure]: value, seen_from = time, seen_to = time }) =>
    (value === undefined ? [] : [{ time: seen_to, since: seen_from, value }]));
  const isShare = measure !== 'load';
  const peak = Math.max(0, ...points.map((point) => point.value));
  const top = isShare ? 100 : Math.max(1, Math.ceil(peak * 1.1));
  const format = (/** @type {number | undefined} */ value) => readingOf(measure, value);
  const x = (/** @type {number} */ time) => (((time - from) / (to - from)) * WIDTH).toFixed(1);
  const y = (/** @type {number} */ value) => (HEIGHT - 1 - (value / top) * (HEIGHT - 2)).toFixed(1);

  /** @type {(typeof points)[]} */
  const runs = [];
  points.forEach((point, at) => (at && point.since - points[at - 1].time <= host.every_ms * 2.5 ? runs[runs.length - 1].push(point) : runs.push([point])));
  const line = (/** @type {typeof points} */ run) => `M${run.map((point) => `${x(point.time)} ${y(point.value)}`).join('L')}h0`;

  const now = figuresNow(host, host)?.[measure];
  const reading = h('strong', {}, format(now));
  const usualCaption = points.length ? `peak ${format(peak)}` : 'nothing seen';
  const caption = h('span', { class: 'muted' }, usualCaption);
  const cursor = svg('path', { class: 'cursor' });
  const chart = svg('svg', { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': `${label}: now ${format(now)}, ${usualCaption}` },
    svg('path', { class: 'grid', d: [0, top / 2, top].map((value) => `M0 ${y(value)}H${WIDTH}`).join('') }),
    svg('path', { class: 'area', d: runs.map((run) => `${line(run)}V${HEIGHT}H${x(run[0].time)}z`).join('') }),
    svg('path', { class: 'line', d: runs.map(line).join('') }), cursor);

  chart.addEventListener('pointermove', (event) => {
    if (!points.length) return;
    const box = chart.getBoundingClientRect();
    const time = from + ((event.clientX - box.left) / box.width) * (to - from);
    const nearest = points.reduce((best, point) => (Math.abs(point.time - time) < Math.abs(best.time - time) ? point : best));
    cursor.setAttribute('d', `M${x(nearest.time)} 0V${HEIGHT}`);
    fill(reading, format(nearest.value));
    fill(caption, new Date(nearest.time).toLocaleString([], { weekday: 'short', hour: '2-digit', minute: '2-digit' }));
  });
  chart.addEventListener('pointerleave', () => {
    cursor.removeAttribute('d');
    fill(reading, format(now));
    fill(caption, usualCaption);
  });
  const tone = isShare && now !== undefined && now > 85 ? (now > 95 ? 'bad' : 'warn') : '';
  return h('figure', { class: `plot ${tone}` }, h('figcaption', {}, h('span', {}, label), reading, caption),
    h('div', { class: 'axis up' }, [top, top / 2, 0].map((value) => h('span', {}, isShare ? `${value}%` : value))), chart,
    h('div', { class: 'axis along' }, [from, from + span / 2].map((time) => h('span', {}, clock(time, span))), h('span', {}, 'now')));
}
