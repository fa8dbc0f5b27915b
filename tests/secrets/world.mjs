// A shared gate with every toolset and every kind of credential, among hosts and APIs that are full of secrets.
// Its machine and its SSH server see made-up disks, and stand-ins for the programs that would change anything.
import { spawn } from 'node:child_process';
import crypto from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { PROVIDERS, startCloud } from '../fakes/cloud/server.mjs';
import { Machine } from '../fakes/machine.mjs';
import { SECRET, startProxmox } from '../fakes/proxmox/server.mjs';
import { startXiraid } from '../fakes/xiraid.mjs';
import { register, sshSettings } from '../support/cloud.mjs';
import { OPSGATE, ROOT } from '../support/gate.mjs';
import { SYSTEM_ANSIBLE } from '../support/roles.mjs';
import { certificate, listen, SharedGate } from '../support/shared.mjs';
import { startSshd } from '../support/sshd.mjs';
import { freePort, until } from '../support/wait.mjs';

const SYSTEMCTL = (line) => `case $1 in
list-units) echo 'app.service loaded failed failed ${line}';;
show) printf '%s\\n' Id=app.service Names=app.service LoadState=loaded ActiveState=active SubState=running UnitFileState=enabled \\
  CanReload=yes CanStart=yes CanStop=yes 'Description=${line}' 'Environment=${line}' 'ExecStart={ argv[]=${line} }';;
cat|status) echo 'ExecStart=/bin/app ${line}';;
*) exit 99;;
esac`;

function makeMachine(t, canaries) {
  const machine = new Machine(t), journal = canaries.line('journal');
  for (const letter of 'abcdefg') machine.disk(`sdz${letter}`, `SN-${letter}`, { 'device/enclosure_device:Slot 04/locate': 0 });
  machine.mount(machine.md('md127', 'data', { sdza: 'in_sync', sdzb: 'in_sync' }, { level: 'raid1' }), '/srv/data', '/dev/md127',
    { options: `rw,prjquota,password=${canaries.plant('found', 'mount option')}` });
  machine.md('md126', 'idle', { sdzc: 'in_sync', sdzd: 'faulty' }, { level: 'raid1', degraded: 1 });
  machine.write({ 'srv/data/new/file': '', 'etc/exports': `# ${canaries.line('exports', false)}\n/srv/data 127.0.0.1(rw)\n`,
    'sys/class/net/eth1/mtu': '1500\n',
    'etc/netplan/50-site.yaml': `network:\n  version: 2\n  ethernets:\n    eth1:\n      mtu: 1500\n      auth:\n        password: ${canaries.plant('found', 'netplan')}\n`,
    'usr/sbin/netplan': '', 'etc/fstab': `//localhost/x /mnt cifs username=a,password=${canaries.plant('found', 'fstab')} 0 0\n` });
  for (const program of ['apt-get', 'dnf', 'zypper', 'docker', 'shutdown', 'reboot', 'mdadm', 'nvme', 'smartctl', 'exportfs', 'zpool', 'netplan', 'timedatectl', 'hostnamectl']) {
    machine.standIn(program, `echo '${canaries.line(`error-of-${program}`, program === 'docker')}' >&2; exit 99`);
  }
  machine.standIn('sshd', '[ "$1" = -T ] && printf "%s\\n" "port 22" "listenaddress 0.0.0.0:22" "passwordauthentication yes" "pubkeyauthentication yes" "permitrootlogin yes"');
  machine.standIn('iptables', 'exit 1');
  machine.standIn('iptables-save', `printf '%s\\n' '*filter' ':INPUT DROP [0:0]' COMMIT '*raw' \\
    '-A PREROUTING -p tcp --dport 8080 -m comment --comment "${canaries.line('firewall-rule')}" -j DROP' COMMIT`);
  for (const program of ['ip6tables-save', 'nft', 'firewall-cmd']) machine.standIn(program, 'exit 127');
  machine.standIn('ufw', 'case $1 in status) echo Status: inactive;; show) echo "(None)";; *) exit 99;; esac');
  machine.standIn('systemctl', SYSTEMCTL(canaries.line('unit')));
  machine.standIn('journalctl', `case $* in *json*) echo '${JSON.stringify({ MESSAGE: journal, PRIORITY: '3', __CURSOR: 's=1',
    __REALTIME_TIMESTAMP: `${Date.now()}000`, SYSLOG_IDENTIFIER: 'app' })}';; *) echo '${journal}';; esac`);
  return machine;
}

async function makeProxmox(t, canaries) {
  const pve = await startProxmox(t);
  for (const vmid of [100, 102, 200, 9000]) {
    Object.assign(pve.guests.get(vmid).config, { description: canaries.line(`notes-of-${vmid}`, vmid === 100), cipassword: canaries.plant('found', 'cipassword') });
  }
  pve.guests.get(100).execStatus = { 'exited': 1, 'exitcode': 0, 'out-data': canaries.line('guest-output') };
  pve.backup = pve.addBackup(pve.guests.get(100), 'nas', undefined, canaries.line('backup-notes'));
  pve.inject(/syslog/, { status: 200, reason: 'OK', body: JSON.stringify({ data: [{ n: 1, t: canaries.line('node-log') }], total: 1 }), times: Infinity });
  return pve;
}

async function makeIssuer(t) {
  const { publicKey, privateKey } = crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const issuer = await listen(t, ({ url }, response) =>
    response.end(JSON.stringify(url === '/keys' ? { keys: [{ ...publicKey.export({ format: 'jwk' }), kid: 'k' }] } : { issuer, jwks_uri: `${issuer}/keys` })));
  const sign = (claims) => {
    const text = [{ alg: 'ES256', kid: 'k' }, { iss: issuer, sub: 'model', exp: Date.now() / 1000 + 3600, scope: 'opsgate:admin', ...claims }]
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
    return `${text}.${crypto.sign('sha256', Buffer.from(text), { key: privateKey, dsaEncoding: 'ieee-p1363' }).toString('base64url')}`;
  };
  return { issuer, sign };
}

/** One webhook listens. The other fails, and repeats the request in its answer. */
async function makeWebhooks(t, canaries, credentialFile) {
  const notices = [], token = canaries.plant('credential', 'webhook token'), hidden = canaries.plant('credential', 'webhook URL');
  const url = await listen(t, (request, response) => {
    const { authorization, ...headers } = request.headers;
    notices.push(JSON.stringify([headers, request.body]));
    response.writeHead(request.url === '/good' ? 200 : 500).end(`${request.url} ${authorization}`);
  });
  return { notices, env: { HOOK: token }, notify: [{ url: `${url}/good`, token_env: 'HOOK' }, { url: `${url}/good`, format: 'ntfy', token_env: 'HOOK' },
    { url_file: credentialFile('d', `${url}/${hidden}`), format: 'slack', token_file: credentialFile('e', token) }] };
}

function plantKey(canaries, kind, label, file) {
  const text = fs.readFileSync(file, 'utf8');
  for (const line of text.split('\n').slice(2, -2).filter((one) => one.length > 40)) canaries.plant(kind, label, line);
  return text;
}

function plantOnHost(t, gate, canaries) {
  const found = (label) => canaries.plant('found', label);
  gate.file('app.conf', `port = 1\ndb_password = ${found('setting')}\nsecret: |\n  ${found('YAML block')}\n${canaries.line('file')}\n` +
    `hash = $6$salt$${found('hash')}\n${plantKey(canaries, 'found', 'key in a file', certificate(gate.home).key_file)}`);
  gate.file('app.log', `${canaries.line('log')}\n`);
  const secretFiles = ['.env', 'id_ed25519', 'listed.bin', 'krb5.keytab'].map((name) => gate.file(`private/${name}`, found(name)));
  const bystander = spawn('sh', ['-c', 'read -r line', ...canaries.line('process').split(' ')], { env: { ANYTHING: found('environment') } });
  t.after(() => bystander.kill());
  return { pid: bystander.pid, secretFiles: [...secretFiles, `/proc/${bystander.pid}/environ`] };
}

/** With `traces`, the arguments of every program that is started are kept. */
export async function startWorld(t, canaries, { traces = true, env = {}, config = {} } = {}) {
  const machine = makeMachine(t, canaries), enter = machine.program('/usr/bin/env');
  const traced = (name) => !traces ? [enter] : [enter, 'strace', '-DD', '-f', '-qq', '--seccomp-bpf', '-e', 'trace=execve', '-e', 'signal=none', '-s', '1000000', '-o', machine.at(name)];
  const gate = new SharedGate(t, null), credentialFiles = [];
  // Where files may be read, and under names that give nothing away.
  const credentialFile = (name, content) => credentialFiles[credentialFiles.push(gate.file(`own/${name}`, content, 0o600)) - 1];
  const [sshd, pve, xiraid, oauth, hooks, ...clouds] = await Promise.all([startSshd(t, traced('sshd.trace')), makeProxmox(t, canaries), startXiraid(t), makeIssuer(t),
    makeWebhooks(t, canaries, credentialFile), ...PROVIDERS.map((provider) => startCloud(provider, { t, address: '127.0.0.1' }))]);
  canaries.plant('credential', 'Proxmox token', SECRET);
  canaries.plant('found', 'xiRAID licence', (await xiraid.state()).license.license_key);
  canaries.plant('found', "a new server's root password", 'first-root-password');
  for (const cloud of clouds) canaries.plant('credential', `${cloud.provider} token`, cloud.token);
  const ssh = { ...sshd.host, identity: credentialFile('a', plantKey(canaries, 'credential', 'SSH key', sshd.host.identity)) };
  fs.copyFileSync(`${sshd.host.identity}.pub`, `${ssh.identity}.pub`);
  fs.cpSync(path.join(ROOT, 'tests/roles/banner'), path.join(gate.home, 'roles/banner'), { recursive: true });

  const [hetzner, digitalocean, vultr, linode] = clouds, socket = path.join(gate.home, 'syslog');
  const syslog = spawn('socat', ['-b', '100000', '-u', `UNIX-RECV:${socket}`, `CREATE:${socket}.txt`]);
  t.after(() => syslog.kill());
  await until('syslog listens', () => fs.existsSync(socket));
  const site = await listen(t, (request, response) => response.writeHead(500, { 'set-cookie': canaries.plant('found', 'cookie') }).end(canaries.plant('found', 'page')));
  const inventory = path.join(gate.home, 'hosts.ini');
  fs.writeFileSync(inventory, `listed ansible_host=127.0.0.1 ansible_port=${await freePort()} ansible_password=${canaries.plant('credential', 'inventory')}\n`);
  // The leak checker cannot work under strace.
  Object.assign(gate.env, hetzner.env, linode.env, hooks.env, env, { ASAN_OPTIONS: `${gate.env.ASAN_OPTIONS}:detect_leaks=0` });
  gate.configure({
    toolsets: gate.cli(['reference']).stdout.trim().split('\n').filter((name) => name !== 'gate'),
    files: { readable: [gate.files, '/etc', '/proc'], secret: ['listed.bin'] },
    policy: ['reboot_node', 'host_reboot', 'delete_guest'].map((tool) => ({ tool, tier: 'red' })),
    hosts: { pve1: ssh, box: { root: machine.root, storage: { backend: 'md' } }, xi: { root: machine.root, storage: xiraid.storage } },
    proxmox: { home: { ...pve.settings, guest_exec: true, token_env: undefined, token_file: credentialFile('b', SECRET) } },
    cloud: { ...hetzner.config, ...linode.config, ssh: sshSettings(ssh), provision_timeout: '1s', coolify: { installer_url: 'http://127.0.0.1:9/install.sh' },
      digitalocean: { ...digitalocean.config.digitalocean, token_file: credentialFile('c', digitalocean.token) },
      vultr: { ...vultr.config.vultr, token_command: `cat ${path.join(gate.home, 'vault')}` } },
    roles: { paths: [path.join(gate.home, 'roles')], ansible_playbook: SYSTEM_ANSIBLE.program },
    inventory, endpoints: [{ name: 'site', url: `${site}/?key=${canaries.plant('credential', 'key in a URL')}` }],
    oauth: { issuer: oauth.issuer }, notify: hooks.notify, audit: { syslog: true, socket }, monitor: { hosts: ['box'] }, ...config,
  });
  fs.writeFileSync(path.join(gate.home, 'vault'), vultr.token);
  for (const cloud of clouds) {
    const server = cloud.add({ ip: '127.0.0.1' });
    cloud.snapshot = cloud.addSnapshot(server, { name: canaries.line(`snapshot-at-${cloud.provider}`, cloud === hetzner) });
    register(gate, { name: cloud.provider, provider: cloud.provider, id: String(server.id), mode: cloud === hetzner ? 'coolify' : 'bare' });
  }
  const tokens = { model: gate.token('model'), approver: gate.token('person', 'admin', '--approver') };
  gate.program = enter;
  [, gate.url] = await gate.launch([...traced('gate.trace').slice(1), OPSGATE, 'serve', '--http', '127.0.0.1:0'], /Serving MCP at (\S+)\/mcp/);
  gate.program = OPSGATE;
  Object.assign(tokens, { jwt: oauth.sign({ aud: `${gate.url}/mcp` }), refusedJwt: oauth.sign({ aud: 'another' }) });
  for (const [name, token] of Object.entries(tokens)) canaries.plant('credential', `${name} token`, token.slice(-40));

  const { pid, secretFiles } = plantOnHost(t, gate, canaries), read = (file) => fs.readFileSync(file, 'latin1');
  return { gate, pve, xiraid, clouds, tokens, pid, secretFiles: [...secretFiles, ...credentialFiles, `/proc/${gate.server.pid}/environ`],
    notices: hooks.notices, syslog: () => read(`${socket}.txt`), programs: () => read(machine.at('gate.trace')) + read(machine.at('sshd.trace')) };
}
