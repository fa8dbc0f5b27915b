import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, succeeded } from '../../support/gate.mjs';
import { CACHE, listen, SharedGate } from '../../support/shared.mjs';
import { until } from '../../support/wait.mjs';

test('the monitor', async (t) => {
  const posts = [];
  let down = true, refusals = 0;
  const hooks = await listen(t, (request, response) => {
    if (down && request.url === '/json') return response.writeHead(500).end(void refusals++);
    posts.push(request);
    return response.end();
  });
  const got = (path, pattern) => posts.filter((post) => post.url === path && pattern.test(post.body));
  const gate = new SharedGate(t, {}, { env: { SLACK: `${hooks}/slack` } }), root = gate.file('box');
  const config = {
    hosts: { local: {}, box: { root } },
    monitor: { every: '1s', profile: 'quick' },
    notify: [{ url: `${hooks}/json` }, { url_env: 'SLACK', format: 'slack', events: 'approval' },
      { url: `${hooks}/ntfy`, format: 'ntfy', token_file: gate.file('ntfy', 'tk_1\r\n') }],
  };
  gate.configure(config);
  await gate.start();
  const token = gate.token('model');
  const hostNamed = async (name) => (await gate.api(token, 'fleet')).hosts.find((host) => host.name === name);
  const asked = failed(gate.call('file_write', { host: 'local', path: gate.file('<!channel>'), content: 'the content\n' }), 'APPROVAL_REQUIRED');

  await t.test('a waiting plan is announced in each format, with its link and without its content', async () => {
    const [ntfy] = await until('ntfy has it', () => got('/ntfy', /asks/).length && got('/ntfy', /asks/));
    assert.deepEqual([ntfy.headers.click, ntfy.headers.authorization], [asked.approve_url, 'Bearer tk_1']);
    const slack = await until('Slack has it', () => got('/slack', /asks/)[0]);
    assert.ok(slack.body.includes('&lt;!channel&gt;') && !slack.body.includes('<!') && slack.body.includes(`<${asked.approve_url}|`));
    assert.deepEqual(posts.filter((post) => post.body.includes('the content')), []);
  });

  await t.test('a webhook that is down loses nothing, even over a restart, and the others hear nothing twice', async () => {
    await until('it has been tried', () => refusals);
    await gate.stop();
    down = false;
    await gate.start(new URL(gate.url).host);
    const notice = JSON.parse((await until('it has the plan', () => got('/json', /"approval"/)[0])).body);
    assert.deepEqual([notice.plan_id, notice.url], [asked.plan_id, asked.approve_url]);
    const alert = JSON.parse((await until('it has the alert', () => got('/json', /host_reachable/)[0])).body);
    assert.deepEqual([alert.event, alert.host, alert.severity], ['alert', 'box', 'crit']);
    assert.match(alert.url, /#\/fleet\/box$/);
    assert.deepEqual([got('/ntfy', /asks/).length, got('/slack', /./).length], [1, 1]);
    gate.approve(asked.plan_id);
  });

  await t.test('checks pass the gate on a schedule; what was not seen has no value', async () => {
    await until('it has checked twice', () => gate.log('--principal', 'monitor', '--tool', 'health_run_check', '--host', 'local').length > 1);
    assert.deepEqual([...new Set(gate.log('--principal', 'monitor').map((one) => one.source))], ['monitor']);
    // As if it had been well before the clock was set back.
    gate.sql(`INSERT INTO samples VALUES ('box', ${Date.now() + 86_400_000}, 'OK', NULL, 1, 1, 1)`);
    await until('that no longer counts', async () => (await hostNamed('box')).latest.status !== 'OK');
    const { latest } = await hostNamed('box');
    assert.deepEqual([latest.status, latest.load, latest.memory_pct, latest.disk_pct], ['UNREACHABLE', undefined, undefined, undefined]);
    gate.file('ready/proc/loadavg', '1.25 1.00 0.50 1/100 4000\n');
    gate.file('ready/proc/meminfo', 'MemTotal: 1000000 kB\nMemFree: 100000 kB\nMemAvailable: 600000 kB\n');
    fs.renameSync(gate.file('ready'), root);
    const box = await until('the host is back', async () => (await hostNamed('box')).latest.load && hostNamed('box'));
    assert.deepEqual([box.latest.load, box.latest.memory_pct, box.alerts], [1.25, 40, []]);
  });

  await t.test('/metrics passes promtool, and counts calls', async () => {
    for (let i = 0; i < 3; i++) succeeded(await gate.api(token, 'call', { tool: 'system_get_server_info' }));
    const scraper = gate.token('prometheus', 'viewer');
    await gate.request('/metrics', { token: scraper });
    const { text } = await gate.request('/metrics', { token: scraper });
    const judged = spawnSync('promtool', ['check', 'metrics'], { input: text, encoding: 'utf8', env: { PATH: `${CACHE}:${process.env.PATH}` } });
    assert.equal(judged.status, 0, judged.error?.message ?? judged.stderr);
    for (const line of ['opsgate_calls_total{source="api",tier="green",outcome="ok"} 3', 'opsgate_host_up{host="box"} 1',
      'opsgate_host_memory_used_ratio{host="box"} 0.4', 'opsgate_plans_pending 0']) assert.ok(text.split('\n').includes(line), `${line} in\n${text}`);
  });

  await t.test('a slip in these keys stops the start', () => {
    const other = new SharedGate(t);
    for (const [wrong, cause] of [[{ monitor: { hosts: 'lcoal' } }, /lcoal/], [{ notify: { url: 'http://hooks.invalid/x' } }, /https/], [{ notify: { format: 'ntfy' } }, /url/]]) {
      other.configure(wrong);
      failed(other.json(['tools']), 'INVALID_ARGUMENT', cause);
    }
  });
});

test('records go to syslog once each, also those from while it was down', async (t) => {
  const gate = new SharedGate(t), socket = gate.file('log.socket');
  gate.configure({ audit: { syslog: true, socket } });
  succeeded(gate.call('system_get_server_info'));
  assert.equal(gate.json(['doctor']).checks.find((check) => check.name === 'syslog').status, 'FAIL');
  const syslog = spawn('socat', ['-u', `UNIX-RECV:${socket}`, '-']);
  let heard = '';
  syslog.stdout.on('data', (text) => { heard += text; });
  t.after(() => syslog.kill());
  await until('it listens', () => fs.existsSync(socket));
  gate.call('no_such_tool');
  succeeded(gate.json(['pause']));
  await until('all have come', () => heard.includes('"pause"'));
  const messages = heard.split(/<(\d+)>opsgate\[\d+\]: /).slice(1);
  assert.deepEqual(messages.filter((_, at) => at % 2).map((text) => JSON.parse(text)), gate.log());
  assert.deepEqual(messages.filter((_, at) => at % 2 === 0), ['86', '84', '86']);
});
