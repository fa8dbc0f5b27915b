// Plans of steps on a real host, through an MCP client.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { failed, Gate, succeeded } from '../support/gate.mjs';
import { blocks, replay } from '../support/manual.mjs';
import { cases } from './cases.mjs';
import { labMissing, startGuest } from './guest.mjs';

const write = (path, content) => ({ tool: 'file_write', arguments: { path, content } });
const reload = { tool: 'service_control', arguments: { service: 'nginx', action: 'reload' } };
const fetch = (contains, within) => ({ tool: 'network_probe', arguments: { target: 'http://localhost:8080/' }, expect: { status: 200, body: { contains } }, within });

test('plans of steps', { skip: labMissing() }, async (t) => {
  const guest = await startGuest();
  t.after(() => guest.stop());
  const gate = new Gate(t, { files: {}, commands: { unlisted: 'ask' }, hosts: { web: { ...guest.host(), revert_after: '15s' } } }), client = await gate.client();
  const approvals = () => gate.log().filter(({ tool }) => tool === 'approve').length;
  const approve = async (asking) => {
    const { plan_id } = failed(await asking, 'APPROVAL_REQUIRED');
    gate.approve(plan_id);
    return client.call('plan_apply', { plan_id, wait_seconds: 280 });
  };
  const run = (...steps) => approve(client.call('plan_create', { reason: 'The shop needs it.', host: 'web', steps }));

  const labCase = cases(t);
  await labCase('a new site takes one approval, and with a wrong upstream nginx serves what it did before', async () => {
    const site = '/etc/nginx/sites-available/shop', served = () => guest.sh('curl -s http://localhost:8080/');
    guest.sh('systemctl start nginx');
    succeeded(await run(write(site, 'server { listen 8080; return 200 "the shop"; }\n'),
      { tool: 'file_manage', arguments: { action: 'link', path: '/etc/nginx/sites-enabled/shop', target: '../sites-available/shop' } }, reload, fetch('the shop', 20)));
    assert.deepEqual([served(), approvals()], ['the shop', 1]);

    const wrong = failed(await run(write(site, 'server { listen 8080; location / { proxy_pass http://127.0.0.1:9; } }\n'), reload, fetch('the shop')), 'FAILED', /Step 3 failed.*502/);
    assert.deepEqual([wrong.rolled_back, served(), approvals()], [true, 'the shop', 2]);
  });

  await labCase('a masked requirement is named, and one plan unmasks it and starts what needs it', async () => {
    guest.write('/lib/systemd/system/store.service', '[Service]\nExecStart=/bin/sleep 1d\n');
    guest.write('/etc/systemd/system/booking.service', '[Unit]\nRequires=store.service\n[Service]\nExecStart=/bin/sleep 1d\n');
    guest.sh('ln -s /dev/null /etc/systemd/system/store.service');
    const { cause, suggested_actions: [next] } = succeeded(await client.call('service_status', { host: 'web', service: 'booking' }));
    assert.match(cause, /requires store\.service.*masked/);
    const [tool, args] = next.command.split(/ (.*)/);
    succeeded(await run({ tool, arguments: JSON.parse(args) }, { tool: 'service_control', arguments: { service: 'booking', action: 'start' } }));
    assert.equal(guest.sh('systemctl is-active store booking'), 'active\nactive\n');
  });

  await labCase("the README's repair goes as it shows", async () => {
    guest.write('/etc/nginx/conf.d/shop.conf', 'server {\n  server_name localhost;\n  location / { proxy_pass http://127.0.0.1:8001; }\n}\n');
    guest.sh(`echo shop >/var/www/html/index.html; systemd-run -q busybox httpd -f -p 8000 -h /var/www/html
      systemctl restart nginx; curl -s http://localhost/`);
    const ours = new Gate(t, { files: {}, hosts: { web1: guest.host() } }), [finding, approval] = blocks('README.md', 'console');
    await replay(t, ours, finding);
    const { plan_id } = failed(await (await ours.client()).call('plan_create', JSON.parse(blocks('README.md', 'json')[0])), 'APPROVAL_REQUIRED');
    await replay(t, ours, approval, plan_id);
    assert.equal(guest.sh('curl -s http://localhost/'), 'shop\n');
  });

  await labCase('over a group, a failed canary leaves the other host untouched', async () => {
    // The second host is another sshd in the guest, with a name and an /etc/shop of its own.
    guest.sh(`mkdir /etc/shop /root/shop2; echo old | tee /etc/shop/conf >/root/shop2/conf
      systemd-run -q unshare --mount --uts sh -c 'mount --bind /root/shop2 /etc/shop; hostname shop2; exec /usr/sbin/sshd -D -p 2222'
      until ss -Hltn sport = 2222 | grep -q .; do sleep 0.2; done`);
    const shops = new Gate(t, { files: {}, hosts: { shop1: { ...guest.host(), groups: ['shops'] }, shop2: { ...guest.host(), port: guest.ports[1], groups: ['shops'] } } });
    const model = await shops.client(), seen = () => guest.sh("cat /etc/shop/conf /root/shop2/conf; stat -c '%i %z' /root/shop2/conf"), before = seen();
    const rollOut = async (contains) => {
      const steps = [write('/etc/shop/conf', 'new\n'), { tool: 'execute_ssh', arguments: { command: 'cat /etc/shop/conf' }, expect: { stdout: { contains } } }];
      const { plan_id } = failed(await model.call('plan_create', { reason: 'The shops need it.', host: 'shops', steps }), 'APPROVAL_REQUIRED');
      shops.approve(plan_id);
      return model.call('plan_apply', { plan_id, wait_seconds: 280 });
    };
    assert.equal(failed(await rollOut('newer'), 'FAILED', /Step 2 on shop1 failed/).rolled_back, true);
    assert.equal(seen(), before);
    succeeded(await rollOut('new'));
    assert.match(seen(), /^new\nnew\n/);
  });

  await labCase('a plan that cuts the connection in its third step takes itself back', async () => {
    guest.write('/etc/shop.conf', 'old\n');
    // In a script, so that the step has no revert of its own.
    const cut = 'sh /root/tighten';
    guest.write('/root/tighten', "nft 'add table inet cut; add chain inet cut in { type filter hook input priority 0; policy drop; }'\n");
    guest.hangUp();
    const result = await run(write('/etc/shop.conf', 'new\n'), write('/etc/shop.more', 'x\n'), { tool: 'execute_ssh', arguments: { command: cut, timeout: 5000 } });
    assert.match(result.error, /No new login to web got in.*reverted/);
    assert.equal(guest.sh('cat /etc/shop.*; nft list tables'), 'old\n');
  });
});
