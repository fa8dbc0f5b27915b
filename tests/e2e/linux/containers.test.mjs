// Compose projects, containers' logs and the protection of their runtime, against a stand-in for Docker.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { failed, succeeded } from '../../support/gate.mjs';
import { sandbox, sandboxMissing } from '../../support/sandbox.mjs';

const options = { skip: sandboxMissing() }, folder = '/var/shop';

function container(service, Status, labels) {
  const own = { 'project': 'shop', service, 'project.working_dir': folder, 'project.config_files': `${folder}/compose.yaml`, ...labels };
  return { Id: Buffer.from(service.padEnd(32)).toString('hex'), Name: `/shop-${service}-1`, State: { Status },
    Config: { Image: 'box:1', Labels: Object.fromEntries(Object.entries(own).map(([key, value]) => [`com.docker.compose.${key}`, value])) } };
}

async function setUp(t, containers, config) {
  const box = sandbox(t, config);
  box.write(`${folder}/compose.yaml`);
  box.write('containers', JSON.stringify(containers));
  box.standIn('docker', `echo "$*" >>$root/sent
    case $* in
    ps*) echo ids;; container\\ inspect*) cat $root/containers;; compose\\ version|--version) ;;
    compose*config*) [ ! -e $root/complaint ] || { cat $root/complaint >&2; exit 1; }; cat $root/config;;
    compose*--dry-run*) cat $root/rehearsal >&2;;
    logs*) cat $root/log;;
    *) exit 99;;
    esac`);
  const { call } = await box.gate.client();
  const project = (services, ...events) => {
    box.write('config', JSON.stringify({ name: 'shop', services }));
    box.write('rehearsal', events.map((event) => ` DRY-RUN MODE -  Container ${event}\n`).join(''));
  };
  return { ...box, call, project, sent: () => fs.readFileSync(box.at('sent'), 'utf8') };
}

test('the plan of an up says what is made, recreated and started, and only that meets protection', options, async (t) => {
  const { call, project, gate } = await setUp(t, [container('db', 'running'), container('web', 'running'), container('job', 'exited')], { protected: { containers: ['db'] } });
  const services = { db: {}, job: {}, web: { image: 'box:2', environment: { KEY: 'canary' }, ports: [{ published: '80', target: 8080 }] },
    agent: { image: 'box:1', volumes: [{ type: 'bind', source: '/var/run/docker.sock' }] } };
  project(services, 'shop-web-1  Recreate', 'shop-web-1  Recreated', 'shop-agent-1  Creating', 'shop-agent-1  Created');
  const asked = failed(await call('container_control', { action: 'up', folder }), 'APPROVAL_REQUIRED');
  assert.deepEqual(asked.plan.changes.map(({ resource_id, before, after, image, ports }) => [resource_id, before, after, image, ports]), [
    ['shop-agent-1', undefined, 'running', 'box:1', undefined], ['shop-job-1', 'exited', 'running', undefined, undefined], ['shop-web-1', 'running', 'recreated', 'box:2', ['80->8080']]]);
  assert.match(`${asked.plan.warnings}`, /shop-agent-1 mounts \/var\/run\/docker.sock. This hands out root/);
  assert.doesNotMatch(JSON.stringify(asked), /canary/);

  gate.approve(asked.plan_id);
  project({ ...services, web: { ...services.web, environment: { KEY: 'other' } } }, 'shop-web-1  Recreate', 'shop-agent-1  Creating');
  failed(await call('plan_apply', { plan_id: asked.plan_id }), 'CONFLICT');
  failed(await call('container_control', { action: 'down', container: 'shop' }), 'PERMISSION_DENIED', 'protected');
  project(services, 'shop-db-1  Recreate');
  failed(await call('container_control', { action: 'up', container: 'shop-web-1' }), 'PERMISSION_DENIED', 'protected');
});

test('a project keeps the name and the files that it was started with', options, async (t) => {
  const { call, project, sent } = await setUp(t, [container('web', 'running', { 'project.config_files': `${folder}/compose.yaml,${folder}/prod.yaml` })]);
  project({ web: {} });
  assert.equal(succeeded(await call('container_control', { action: 'up', folder })).changed, false);
  assert.match(sent(), /--project-name=shop --project-directory=\/var\/shop --file=\/var\/shop\/compose.yaml --file=\/var\/shop\/prod.yaml --dry-run up/);
});

test('what is no project, or cannot be rehearsed, is refused', options, async (t) => {
  const { call, project, write, sent } = await setUp(t, [container('web', 'running', { project: '' })]);
  const control = (args) => call('container_control', args);
  for (const args of [{ action: 'up' }, { action: 'stop', folder }, { action: 'down', folder, container: 'x' }]) failed(await control(args), 'INVALID_ARGUMENT');
  failed(await control({ action: 'up', folder: '/var/none' }), 'NOT_FOUND', /no folder/);
  failed(await control({ action: 'down', container: 'shop-web-1' }), 'PRECONDITION_FAILED', /no Docker Compose project/);
  project({ web: { provider: { type: 'anything' } } });
  failed(await control({ action: 'up', folder }), 'UNSUPPORTED', /provider/);
  assert.doesNotMatch(sent(), /dry-run/);
  write('complaint', 'failed to read /var/shop/.env: line 2: unexpected character "!" in variable name "canary!"\n');
  assert.doesNotMatch(JSON.stringify(failed(await control({ action: 'up', folder }), 'FAILED', /failed to read \/var\/shop\/.env/)), /canary/);
});

test("a container's log is read in pages that lose no line, and is masked before it is searched", options, async (t) => {
  const { call, write, standIn } = await setUp(t, [container('web', 'running')]);
  const read = (args) => call('log_read', { container: 'shop-web-1', ...args }), messages = ({ entries }) => entries.map(({ message }) => message);
  write('log', ['2026-01-31T08:00:01.500000000Z two', '2026-01-31T09:00:01.25+01:00 \x1b[31mone\x1b[0m', '2026-01-31T08:00:02.000000000Z three',
    '2026-01-31T08:00:02.000000000Z four', '2026-01-31T08:00:02.000000000Z password=canary-value', ''].join('\n'));
  const all = [];
  for (let cursor; ;) {
    const page = succeeded(await read({ limit: 2, cursor }));
    all.unshift(...messages(page));
    if (!(cursor = page.next_cursor)) break;
  }
  assert.deepEqual(all, ['one', 'two', 'three', 'four', 'password=[REDACTED]']);
  assert.deepEqual(messages(await read({ text: 'canary' })), []);
  assert.deepEqual(messages(await read({ text: 'O', until: '2026-01-31T08:00:02Z', since: '2026-01-31T08:00:02Z' })), ['four', 'password=[REDACTED]']);
  failed(await read({ unit: 'app' }), 'INVALID_ARGUMENT');
  failed(await read({ container: 'shop-wbe-1' }), 'NOT_FOUND', /Did you mean shop-web-1/);
  standIn('docker', 'case $1 in ps) echo ids;; container) cat $root/containers;; *) echo "configured logging driver does not support reading" >&2; exit 1;; esac');
  failed(await read(), 'FAILED', /does not support reading/);
});

test("a running protected container holds back Docker's package", options, async (t) => {
  const { call, write, standIn } = await setUp(t, [container('db', 'running')], { protected: { containers: ['db'] } });
  write('var/lib/apt/lists/main_Packages');
  write('var/lib/dpkg/status', 'Package: docker.io');
  standIn('dpkg-query', "case $* in -L*) ;; *) echo 'ii docker.io amd64 1';; esac");
  standIn('apt-get', "printf '%s\\n' '1 upgraded, 0 newly installed, 0 to remove' 'Inst docker.io [1] (2 Debian:12/stable [amd64])'");
  failed(await call('package_upgrade', { dry_run: true }), 'PERMISSION_DENIED', /docker\.io.*container shop-db-1/);
  write('containers', JSON.stringify([container('db', 'exited')]));
  succeeded(await call('package_upgrade', { dry_run: true }));
});
