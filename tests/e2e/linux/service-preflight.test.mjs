// What is looked at before a restart: the program's own test of its config, and the unit's files on disk.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { fakeSystemd, shown } from '../../fakes/systemd.mjs';
import { failed, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

const skip = sandboxMissing();
const VENDOR = '/run/systemd/generator.late';

/** Each unit is the text of its [Service] section, with further properties if it is a pair. */
async function withUnits(t, sections) {
  const box = sandbox(t);
  const units = Object.entries(sections).map(([name, given]) => {
    const [text, more] = [given].flat();
    box.write(`${VENDOR}/${name}`, `[Service]\n${text}\n`);
    return [name, { FragmentPath: `${VENDOR}/${name}`, ExecStart: shown(text.match(/ExecStart=(.*)/)[1]), ...more }];
  });
  const calls = fakeSystemd(box, Object.fromEntries(units));
  const client = await box.gate.client();
  const restart = (service, more) => client.call('restart_service', { service, ...more });
  return { ...box, calls, client, restart, plan: async (service) => succeeded(await restart(service, { dry_run: true })).plan };
}

describe('before a restart', { concurrency: 2, skip }, () => {
  test('a config that its program refuses blocks a restart and a reload', async (t) => {
    const { standIn, write, calls, client, restart } = await withUnits(t, {
      'nginx.service': 'ExecStart=/usr/local/sbin/nginx',
      'edge.service': 'BindReadOnlyPaths=/dev/log:/var/lib/haproxy/dev/log\nEnvironment=CONFIG=/var/good.cfg\nEnvironmentFile=-/var/edge\nExecStart=/usr/local/sbin/haproxy -Ws -f $CONFIG',
    });
    standIn('nginx', '[ "$*" = -t ] || exit 0; [ -e /var/mended ] || { echo \'unknown directive "lisen" in site:3\' >&2; exit 1; }');
    standIn('haproxy', '[ "$*" != "-c -f /var/bad.cfg" ] || { echo "[ALERT] parsing [$3:7] password=canary"; exit 1; }');
    assert.equal(failed(await restart('nginx'), 'PRECONDITION_FAILED', /nginx -t.*"lisen" in site:3/).plan.preflight_passed, false);
    failed(await client.call('service_control', { service: 'nginx', action: 'reload' }), 'PRECONDITION_FAILED', /lisen/);
    failed(await client.call('service_control', { service: 'nginx', action: 'stop' }), 'APPROVAL_REQUIRED');
    succeeded(await restart('edge', { dry_run: true }));
    write('var/edge', 'CONFIG="/var/bad.cfg"\r\n');
    assert.doesNotMatch(JSON.stringify(failed(await restart('edge'), 'PRECONDITION_FAILED', /ALERT.*bad.cfg:7/)), /canary/);
    assert.equal(calls(), '');
    write('var/mended');
    assert.equal(succeeded(await restart('nginx')).config_test, '`/usr/local/sbin/nginx -t` passed.');
    assert.match(calls(), /restart -- nginx.service/);
  });

  test('a test that did not run is not claimed', async (t) => {
    const { standIn, plan } = await withUnits(t, {
      'app.service': 'ExecStart=/bin/sleep infinity',
      'named.service': 'ExecStart=/usr/local/sbin/named -f',
      'jailed.service': 'RootDirectory=/var/jail\nExecStart=/usr/local/sbin/nginx',
      'member.service': 'SupplementaryGroups=ssl-cert\nExecStart=/usr/local/sbin/caddy run --config /var/site',
      'down.service': ['RuntimeDirectory=web\nExecStart=/usr/local/sbin/nginx', { ActiveState: 'failed' }],
    });
    standIn('nginx', 'echo "open() /run/web/pid failed" >&2; exit 1');
    standIn('caddy', 'echo open site.key: permission denied >&2; exit 1');
    assert.match((await plan('app')).changes[0].config_test, /^None ran/);
    for (const [service, why] of [['named', /named-checkconf is not installed/], ['jailed', /RootDirectory/], ['member', /rights/], ['down', /folder in \/run/]]) {
      const { changes, warnings } = await plan(service);
      assert.match(changes[0].config_test, /was not tested/);
      assert.match(warnings.join(), why);
    }
  });

  test("the test runs as the unit's user, and for the units that go along", async (t) => {
    const { standIn, at, restart } = await withUnits(t, {
      'all.service': ['ExecStart=/bin/true', { ConsistsOf: 'site@shop.service' }],
      'site@shop.service': 'User=nobody\nWorkingDirectory=/usr\nEnvironment="ZONE=a $b"\nExecStart=/usr/local/sbin/caddy run --config /var/%i',
    });
    fs.chmodSync(at('bin'), 0o755);
    standIn('caddy', 'echo "$(id -un) in $PWD with $ZONE: $*" >&2; exit 1');
    failed(await restart('all'), 'PRECONDITION_FAILED', /site@shop.*nobody in \/usr with a \$b: validate --config \/var\/shop/);
  });

  test('a new unit file or drop-in is seen, though systemd has not noticed it', async (t) => {
    const sleeps = 'ExecStart=/bin/sleep infinity';
    const { standIn, write, client, restart } = await withUnits(t, { 'app.service': sleeps, 'web-shop@a.service': sleeps, 'db.service': sleeps, 'job.service': sleeps });
    standIn('nginx', 'echo no good >&2; exit 1');
    assert.equal(succeeded(await restart('app', { dry_run: true })).needs_approval, false);
    write('run/systemd/system/app.service', '[Service]\nExecStart=/bin/sleep 1d\n');
    write('run/systemd/system/web-.service.d/nice.conf', '[Service]\nNice=5\n');
    for (const service of ['app', 'web-shop@a']) {
      assert.match(failed(await restart(service), 'APPROVAL_REQUIRED').plan.warnings.join(), /has changed since systemd loaded it/);
      assert.match(succeeded(await client.call('service_status', { service })).notes.join(), /unit file has changed/);
    }
    write('run/systemd/system/db.service.d/new.conf', '[Service]\nExecStart=\nExecStart=/usr/local/sbin/nginx\n');
    failed(await restart('db'), 'PRECONDITION_FAILED', /no good/);
    write('run/systemd/system/job.service', '[Service]\nExecStart=/sbin/poweroff\n');
    failed(await restart('job'), 'PERMISSION_DENIED', 'black');
  });
});
