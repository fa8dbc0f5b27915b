// Folding, on hosts that are folders, so that there can be hundreds with answers of the test's choosing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Gate, succeeded } from '../../support/gate.mjs';

/** `filesOf(i)` gives the files of the host h001, h002, ... */
function folders(t, count, filesOf, config = {}) {
  const gate = new Gate(t);
  const names = Array.from({ length: count }, (_, i) => `h${String(i + 1).padStart(3, '0')}`);
  names.forEach((name, i) => Object.entries(filesOf(i + 1, name)).forEach(([file, text]) => gate.file(`${name}${file}`, text)));
  gate.configure({ ...config, hosts: Object.fromEntries(names.map((name) => [name, { root: gate.file(name), groups: ['fleet'] }])) });
  return { gate, names };
}

const expand = (hosts) => hosts.flatMap((one) => {
  const [, first, last] = /^h\[(\d+):(\d+)]$/.exec(one) ?? [];
  return first ? Array.from({ length: last - first + 1 }, (_, i) => `h${String(Number(first) + i).padStart(3, '0')}`) : [one];
});
const read = (gate) => succeeded(gate.call('file_read', { host: 'fleet', path: '/etc/motd' }));

test('the state of 500 hosts is a few groups, with the odd kernel first and the extremes named', (t) => {
  const { gate } = folders(t, 500, (i, name) => ({
    '/proc/sys/kernel/hostname': `${name}\n`, '/proc/sys/kernel/osrelease': i === 77 ? '6.1.0-17\n' : '6.1.0-18\n',
    '/proc/uptime': `${i === 300 ? 12 : 100000 + i}.00 0\n`, '/proc/loadavg': `${i === 41 ? 55 : (i % 90) / 100} 0.10 0.10 1/1 1\n`,
  }));
  const result = succeeded(gate.call('system_get_status', { host: 'fleet' }));
  assert.ok(JSON.stringify(result).length < 4000 && !result.truncated);
  const [odd, usual] = result.answers;
  assert.deepEqual(result.answers.map((one) => [one.count, one.hosts, one.answer.os.kernel]),
    [[1, ['h077'], '6.1.0-17'], [499, ['h[001:076]', 'h[078:500]'], '6.1.0-18']]);
  assert.deepEqual([odd.answer.hostname, odd.answer.uptime_seconds], ['h077', 100077]);
  assert.deepEqual([usual.answer.hostname, usual.answer.load_avg], ['{host}', ['{varies}', 0.1, 0.1]]);
  assert.deepEqual(usual.varies.uptime_seconds,
    { lowest: { h300: 12, h001: 100001, h002: 100002 }, median: 100250, highest: { h500: 100500, h499: 100499, h498: 100498 } });
  assert.deepEqual(Object.entries(usual.varies['load_avg[0]'].highest)[0], ['h041', 55]);
});

test('the plan for many hosts shows each kind of change once', (t) => {
  const { gate } = folders(t, 60, (i) => ({ '/etc/motd': i === 7 ? 'odd\n' : 'old\n' }));
  const { plan } = succeeded(gate.call('file_write', { host: 'fleet', path: '/etc/motd', content: 'new\n', dry_run: true }));
  assert.deepEqual([plan.host_count, plan.hosts, plan.changes.map((change) => change.hosts)], [60, ['h[001:060]'], ['h[001:006], h[008:060]', 'h007']]);
});

test('texts that differ only in numbers are listed while they fit, and then given by their bounds', (t) => {
  const text = (i) => (i === 9 ? 'df: cannot read\n' : `/dev/sda1 ${i === 30 ? '' : ' '}${1000 + i} blocks, ${i === 30 ? 100 : 20 + i % 7}% in use\n`);
  const { gate, names } = folders(t, 80, (i) => ({ '/etc/motd': text(i) }));
  const [odd, usual] = read(gate).answers;
  assert.deepEqual([odd.hosts, odd.answer.content], [['h009'], text(9)]);
  assert.deepEqual(usual.varies.content.by_host, Object.fromEntries(names.map((name, i) => [name, text(i + 1)]).filter(([name]) => name !== 'h009')));
  gate.configure({ limits: { result_bytes: 3500 }, hosts: Object.fromEntries(names.map((name) => [name, { root: gate.file(name), groups: ['fleet'] }])) });
  assert.deepEqual(read(gate).answers[1].varies.content,
    { distinct: 79, pattern: '/dev/sda1 {1001 on h001 .. 1080 on h080} blocks, {20 on h007 .. 100 on h030}% in use\n' });
});

test('what a group shows holds for each of its hosts, whatever they say', (t) => {
  let seed = 7;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const texts = {};
  const { gate, names } = folders(t, 120, (i, name) => {
    texts[name] = `${pick(['up', 'up', 'down', name, 'h001', '{host}', `x${name}`])} ${pick([1, 1, 2.5, i])}\n`;
    return { '/etc/motd': texts[name] };
  }, { limits: { result_bytes: 200000 } });
  const { answers } = read(gate);
  assert.deepEqual(answers.flatMap((one) => expand(one.hosts)).sort(), names);
  for (const { hosts, answer, varies } of answers) {
    for (const name of expand(hosts)) {
      const shown = varies?.content?.by_host[name] ?? answer.content;
      assert.equal(expand(hosts).length > 1 ? shown.replaceAll('{host}', name) : shown, texts[name]);
    }
  }
});

test('answers that cannot be folded stay within the bound, and every host is accounted for', (t) => {
  const { gate, names } = folders(t, 200, (i) => (i === 150 ? { '/etc/other': '' } : { '/etc/motd': `{host} ${'word '.repeat(400)}\n` }));
  const result = read(gate);
  assert.ok(JSON.stringify(result).length <= 32000 && result.truncated);
  assert.deepEqual([result.answers[0].hosts, result.answers[0].status], [['h150'], 'NOT_FOUND']);
  assert.deepEqual([...result.answers, result.not_shown].flatMap((one) => expand(one.hosts)).sort(), names);
});
