// Every request and every reply of a server's life passes through Prism, which holds both to the provider's API description.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { PROVIDERS } from '../../fakes/cloud/server.mjs';
import { register } from '../../support/cloud.mjs';
import { ROOT, failed, sharedData, succeeded } from '../../support/gate.mjs';
import { ORDER, startAccount } from '../../support/providers.mjs';

const PRISM = path.join(ROOT, 'tests/node_modules/@stoplight/prism-cli/dist/index.js');

async function startPrism(t, description, upstream) {
  const child = spawn(process.execPath, [PRISM, 'proxy', description, upstream, '--errors', '--multiprocess=false', '-h', '127.0.0.1', '-p', '0'],
    { env: { PATH: process.env.PATH } });
  const prism = { log: '' };
  t.after(() => child.kill('SIGKILL'));
  const ended = once(child, 'close');
  await new Promise((resolve, reject) => {
    ended.then(() => reject(new Error(`Prism ended: ${prism.log}`)));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        prism.log += text;
        prism.url ??= /listening on (http:\/\/127\.0\.0\.1:\d+)\s/.exec(prism.log)?.[1];
        if (prism.url) resolve();
      });
    }
  });
  return prism;
}

/** Linode's description is an excerpt without the account's settings, and Vultr's lacks the 500 of a locked server. */
function completed(provider, file, gate) {
  const description = JSON.parse(fs.readFileSync(file, 'utf8'));
  const reply = (key, type) => ({ description: key, content: { 'application/json': { schema: { type: 'object', required: [key], properties: { [key]: { type } } } } } });
  if (provider === 'linode') description.paths['/account/settings'] = { get: { responses: { 200: reply('backups_enabled', 'boolean') } } };
  else if (provider === 'vultr') description.paths['/instances/{instance-id}/reboot'].post.responses[500] = reply('error', 'string');
  else return file;
  return gate.file('description.json', JSON.stringify(description));
}

describe('Prism', { concurrency: 2 }, () => {
  for (const provider of PROVIDERS) {
    const { file, skip } = sharedData(`cloud/${provider}.openapi.json`);

    test(`${provider}: the client and the fake keep to the API description`, { skip, timeout: 300_000 }, async (t) => {
      const { cloud, gate, probe, configure } = await startAccount(t, provider, { pageSize: 2 });
      const prism = await startPrism(t, completed(provider, file, gate), cloud.url);
      configure({ url: prism.url });
      for (let n = 0; n < 3; n++) cloud.add({ backups: n === 0 });

      // Vultr's description has no 429 for any route.
      if (provider !== 'vultr') cloud.fault('rate', cloud.createLine);
      const { id, ip } = succeeded(await probe('order', ORDER));
      assert.equal(succeeded(await probe('list', { tag: ORDER.tag })).machines.length, 1);
      assert.equal(succeeded(await probe('at', { ip })).id, id);
      cloud.occupy(cloud.orders[0], 1);
      succeeded(await probe('reboot', { id }));
      register(gate, { provider, id, ip, mode: 'bare' });
      const { snapshot } = succeeded(await gate.run('server_backup', { action: 'snapshot-create' }, '--yes'));
      assert.equal(succeeded(await gate.run('server_backup', { action: 'snapshot-list' })).snapshotCount, 1);
      succeeded(await gate.run('server_backup', { action: 'snapshot-delete', snapshotId: snapshot.id }, '--yes'));
      succeeded(await probe('delete', { id }));

      assert.deepEqual(prism.log.split('\n').filter((line) => /violation|terminated with error|not found in/i.test(line)), []);
      const unused = Object.keys(cloud.dialect.routes).filter((route) => !cloud.requests.some(({ line }) => line.match(`^${route.replaceAll('*', '[^/]+')}$`)));
      assert.deepEqual(unused, []);

      // The judge is awake: it stops a bad request and a bad reply.
      const before = cloud.requests.length;
      const refused = await fetch(prism.url + cloud.createLine.slice('POST '.length),
        { method: 'POST', body: '{"region": 1}', headers: { authorization: `Bearer ${cloud.token}`, 'content-type': 'application/json' } });
      assert.deepEqual([refused.status, cloud.requests.length], [422, before]);
      cloud.machines[0].name = 5;
      failed(await probe('list'), 'UNAVAILABLE', /VIOLATIONS/);
    });
  }
});
