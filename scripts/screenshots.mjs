// Stages a small fleet and photographs the console: node scripts/screenshots.mjs FOLDER, after `scripts/test e2e`.
// The plans and records are real. The hosts are folders, and the history behind the plots is made up.
import fs from 'node:fs';
import path from 'node:path';
import { launchBrowser, openConsole, signIn } from '../tests/support/browser.mjs';
import { PROBE } from '../tests/support/gate.mjs';
import { SharedGate } from '../tests/support/shared.mjs';

const endings = [], t = { after: (end) => endings.push(end) };
const site = fs.mkdirSync('/tmp/shop', { recursive: true });
if (!site) throw new Error('/tmp/shop is in the way');
t.after(() => fs.rmSync(site, { recursive: true }));

const NGINX = 'server {\n    listen 443 ssl;\n    server_name shop.example.org;\n    client_max_body_size 1m;\n\n    location / {\n        proxy_pass http://127.0.0.1:8000;\n    }\n}\n';

function stageHistory(gate) {
  const rows = [];
  for (const [host, status, load, memory, disk] of [['local', 'OK', 0.5, 34, 41], ['db1', 'WARN', 2.1, 71, 80], ['web1', 'OK', 0.9, 48, 23]]) {
    for (let at = 0; at <= 72; at++) {
      const wave = Math.sin(at / 6 + memory) / 2 + Math.sin(at * 1.7) / 6;
      const values = [load * (1 + wave), memory + 7 * wave, disk + (status === 'WARN' ? at / 8 : 0)].map((value) => Math.round(value * 100));
      rows.push(`('${host}', ${Date.now() - (72 - at) * 300_000}, '${status}', '', ${values})`);
    }
  }
  gate.sql(`INSERT INTO samples VALUES ${rows}; INSERT INTO alerts VALUES ('db1', 'filesystem_var', 'a1', 'filesystems', 'warn',
    'Space on /var: 89% used, 21.4 GiB free', ${Date.now() - 7_000_000}, ${Date.now()}, NULL)`);
}

async function stageWork(gate, alice) {
  const model = await gate.mcp(gate.token('claude'));
  const write = (name, before, content) => {
    fs.writeFileSync(path.join(site, name), before);
    return model.call('file_write', { host: 'local', path: path.join(site, name), content });
  };
  const { plan_id } = await write('app.ini', 'workers = 2\n', 'workers = 8\n');
  await gate.api(alice, 'approve', { plan_id });
  await model.call('plan_apply', { plan_id });
  await model.call('file_read', { host: 'local', path: '/etc/shadow' });
  await gate.api(alice, 'deny', { plan_id: (await write('robots.txt', 'Allow: /\n', 'Disallow: /\n')).plan_id, reason: 'We want to be found' });
  await model.call('probe_job', { host: 'local', path: path.join(site, 'first'), seconds: 1 });
  const { job_id } = await model.call('probe_job', { host: 'local', path: path.join(site, 'second'), seconds: 300, wait_seconds: 0 });
  endings.unshift(() => model.call('job_cancel', { job_id }));
  await write('nginx.conf', NGINX, NGINX.replace('1m', '25m').replace('8000;\n', '8000;\n        proxy_read_timeout 120s;\n'));
}

try {
  const gate = new SharedGate(t, {}, { program: PROBE });
  gate.configure({ files: { readable: [site] }, monitor: {}, hosts: { db1: { root: site, groups: ['production'] }, web1: { root: site, groups: ['production'] } } });
  const alice = gate.token('on-call', 'admin', '--approver');
  stageHistory(gate);
  await stageWork(await gate.start(), alice);
  const browser = await launchBrowser();
  t.after(() => browser.close());
  for (const [size, width, height] of [['desktop', 1200, 800], ['phone', 390, 844]]) {
    const page = await openConsole(browser, gate.url, { viewport: { width, height } });
    const shoot = async (name) => {
      for (const colorScheme of ['light', 'dark']) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: path.join(process.argv[2], `${name}-${size}-${colorScheme}.png`) });
      }
    };
    await shoot('sign-in');
    await signIn(page, alice);
    for (const [name, content] of [['approvals', '.plan'], ['activity', '.row'], ['jobs', 'progress'], ['fleet', '.host'], ['fleet/db1', '.plot']]) {
      await page.goto(`${gate.url}/#/${name}`);
      await page.locator(content).first().waitFor();
      await shoot(name.replace('/', '-'));
    }
  }
} finally {
  for (const end of endings) await end();
}
