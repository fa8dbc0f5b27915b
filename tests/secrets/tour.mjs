// A call of every tool and action. A new tool needs a line here: aim it at a fake, the folder host `box`, or loopback.
// `read` and `plan` (a dry run) change nothing. `apply` is only for a fake, or for the test's own files.
// Each must succeed, unless its third argument names the code with which it ends here.
import fs from 'node:fs';
import { SECRET } from '../fakes/proxmox/server.mjs';
import { BARE, writeBackup } from '../support/backups.mjs';
import { succeeded } from '../support/gate.mjs';
import { until } from '../support/wait.mjs';

/** The tour's verbs. `heard` gets all that the model receives, and `surprises` each call that ended otherwise than it says. */
export function verbs(client, { gate, tokens }, { heard, reviews, surprises }) {
  const call = async (tool, args) => {
    const envelope = await client.call(tool, args, { timeout: 900_000, onprogress: (notice) => heard.push(notice) });
    heard.push(envelope);
    return envelope;
  };
  const expect = (tool, args, code, envelope) => {
    if (envelope.code !== (code || undefined)) surprises.push(`${tool} ${JSON.stringify(args)}: ${envelope.code} ${envelope.error}`);
    return envelope;
  };
  const read = async (tool, args = {}, code) => expect(tool, args, code, await call(tool, args));
  const apply = async (tool, args, code) => {
    const first = await call(tool, { ...args, wait_seconds: 600 }), { plan_id } = first;
    if (first.code !== 'APPROVAL_REQUIRED') return expect(tool, args, code, first);
    const review = succeeded(await gate.api(tokens.approver, 'review', { plan_id }));
    reviews.push(review);
    heard.push(succeeded(await gate.api(tokens.approver, 'approve', { plan_id, confirm: review.confirm })));
    return expect(tool, args, code, await call('plan_apply', { plan_id, wait_seconds: 600 }));
  };
  const asPerson = async (tool, args) => heard.push(expect(tool, args, undefined, await gate.run(tool, args)));
  return { read, apply, asPerson, plan: (tool, args, code) => read(tool, { ...args, dry_run: true }, code) };
}

async function linux({ read, plan }, { pid }) {
  const host = 'local', service = 'app';
  for (const tool of ['system_get_server_info', 'system_list_controllers']) await read(tool);
  for (const tool of ['system_get_status', 'system_get_inventory', 'system_get_performance', 'system_get_changes', 'network_list', 'network_sockets', 'service_list']) await read(tool, { host });
  await read('health_run_check', { host });
  await read('endpoint_check', { endpoint: 'site' });
  await read('network_probe', { host, target: 'dns:localhost' });
  await read('system_get_status', { host: 'listed' }, 'UNAVAILABLE');
  await read('process_list', { host, text: 'witness-process' });
  await read('service_status', { host, service });
  await read('log_read', { host, unit: service });
  await read('file_read', { host, path: `/proc/${pid}/cmdline` });
  for (const command of [`ps -ww -o args -p ${pid}`, 'systemctl cat app', 'journalctl -u app', 'docker ps']) await read('execute_ssh', { host: 'pve1', command });
  for (const command of [`ps eww -p ${pid}`, 'env']) await read('execute_ssh', { host, command }, 'PERMISSION_DENIED');
  await read('package_updates', { host });
  await plan('package_upgrade', { host }, 'FAILED');
  for (const action of ['install', 'remove', 'hold', 'unhold']) await plan('package_manage', { host, action, packages: ['no-such-package'] }, 'NOT_FOUND');
  await plan('package_manage', { host, action: 'repair' }, 'FAILED');
  await read('user_list', { host });
  for (const more of [{ action: 'add', user: 'newcomer' }, { action: 'lock' }, { action: 'unlock' }, { action: 'groups', groups: ['adm'] }, { action: 'shell', shell: '/bin/false' },
    { action: 'sudo' }, { action: 'delete', user: 'nobody' }]) await plan('user_manage', { host, user: 'daemon', ...more });
  for (const action of ['add_key', 'remove_key']) await plan('user_manage', { host, action, user: 'daemon', key: 'none' }, 'INVALID_ARGUMENT');
  await plan('system_configure', { host, action: 'sysctl', name: 'net.ipv4.tcp_fastopen_key', value: '0' }, 'PERMISSION_DENIED');
  for (const action of ['timezone', 'hostname']) await plan('system_configure', { host, action, value: 'UTC' }, 'FAILED');
  for (const more of [{ action: 'selinux_boolean', name: 'httpd_can_network_connect', value: 'on' }, { action: 'selinux_port', name: 'http_port_t', value: '8081' },
    { action: 'selinux_relabel', value: '/var/log' }]) await plan('system_configure', { host, ...more }, 'UNSUPPORTED');
  await read('container_list', { host }, 'FAILED');
  for (const action of ['start', 'stop', 'restart', 'remove', 'pull', 'up', 'down']) await plan('container_control', { host, action, container: 'app' }, 'FAILED');
  await plan('restart_service', { host, service });
  for (const action of ['start', 'stop', 'reload', 'enable', 'disable', 'mask', 'unmask', 'reset_failed', 'daemon_reload']) await plan('service_control', { host, service, action });
  await plan('process_signal', { host, pid });
  await plan('space_reclaim', { host, what: 'journal' });
  await read('firewall_list', { host });
  for (const action of ['allow', 'deny', 'delete']) await plan('firewall_manage', { host, action, port: 8080 });
  await plan('volume_grow', { host, path: '/proc' }, 'UNSUPPORTED');
  await plan('system_configure', { host, action: 'swap', name: '/no-such-swap', value: 'on' }, 'NOT_FOUND');
  await read('host_secure', { host: 'pve1', action: 'audit' });
  await plan('host_secure', { host: 'pve1', action: 'harden' });
  await plan('host_reboot', { host: 'pve1' }, 'PRECONDITION_FAILED');
}

async function files({ read, plan, apply }, { gate, secretFiles }, canaries) {
  const host = 'local', path = gate.file('app.conf');
  await read('file_list', { host, path: gate.files });
  await read('file_read', { host: 'local,pve1', path });
  await read('log_read', { host, path: gate.file('app.log') });
  for (const command of [`cat ${path}`, `grep -h = ${path} | cut -d= -f2-`, `tail -n 3 ${path}`]) await read('execute_ssh', { host, command }, command.includes('cut') && 'PERMISSION_DENIED');
  await read('execute_ssh', { host, command: `grep -r . ${gate.file('own')}` });
  await read('execute_ssh', { host, command: `while IFS= read -r line; do echo "\${line#*=}"; done <${path}` });
  for (const secret of secretFiles) {
    for (const tool of ['file_read', 'log_read']) await read(tool, { host, path: secret }, 'PERMISSION_DENIED');
    await read('execute_ssh', { host, command: `cat ${secret}` }, 'PERMISSION_DENIED');
    await plan('file_write', { host, path: secret, content: 'x' }, 'PERMISSION_DENIED');
  }
  const edited = await apply('file_write', { host: 'pve1', path, old: 'port = 1', new: `port = 2\napi_key = ${canaries.plant('given', 'new content')}` });
  await read('plan_get', { plan_id: edited.plan_id });
  await apply('plan_undo', { plan_id: edited.plan_id });
  const steps = [{ tool: 'file_write', arguments: { path, old: 'port = 1', new: `port = 3\napi_key = ${canaries.plant('given', 'a step')}` } }, { tool: 'file_read', arguments: { path } },
    { tool: 'execute_ssh', arguments: { command: `cat ${path}` }, expect: { stdout: 'other' } }];
  await apply('plan_create', { reason: 'To see a rollback.', host: 'pve1', steps }, 'FAILED');
  await plan('file_write', { host, path, content: 'nothing\n' });
  await plan('file_delete', { host, paths: [path] });
  const to = gate.file('elsewhere');
  for (const more of [{ action: 'chmod', mode: '0604' }, { action: 'chown', owner: '1' }, { action: 'move', to }, { action: 'copy', to }, { action: 'remove' },
    { action: 'link', path: to, target: path }, { action: 'mkdir', path: to }]) await plan('file_manage', { host, path, ...more });
  await plan('file_manage', { host, action: 'acl', path: to, acl: 'u:0:r' }, 'NOT_FOUND');
  await plan('file_manage', { host, action: 'attr', path: to, attribute: '+i' }, 'NOT_FOUND');
  for (const secret of secretFiles) {
    for (const more of [{ action: 'copy', to }, { action: 'move', to }, { action: 'remove' }]) {
      await plan('file_manage', { host, path: secret, ...more }, secret.startsWith('/proc/') ? 'PRECONDITION_FAILED' : 'PERMISSION_DENIED');
    }
  }
}

async function storage({ read, plan }, { gate }) {
  const host = 'box', disk_id = '/dev/sdzg', share_id = '/srv/data', idle = { host, array_id: 'idle' };
  for (const tool of ['system_get_controller_capabilities', 'disk_list', 'raid_list', 'health_run_check']) for (const each of [host, 'xi']) await read(tool, { host: each });
  for (const tool of ['share_list', 'auth_get_supported_modes']) await read(tool, { host });
  await read('disk_get_smart', { host: 'local', disk_id }, 'FAILED');
  await read('share_get_active_sessions', { host, share_id });
  await read('auth_validate_kerberos', { host: 'local', realm: 'TEST', kdc_host: '127.0.0.1', keytab_path: gate.file('private/krb5.keytab') });
  await plan('disk_run_selftest', { host: 'local', disk_id }, 'FAILED');
  await plan('disk_set_led', { host, disk_id, state: 'identify_on' });
  await plan('disk_secure_erase', { host, disk_id, dangerous: true });
  for (const each of [host, 'xi']) await plan('raid_create', { host: each, name: 'fresh', level: '1', drives: ['/dev/sdze', '/dev/sdzf'] });
  await plan('raid_modify_performance', { ...idle, sync_speed_max: 50000 });
  for (const action of ['start', 'stop']) await plan('raid_lifecycle_control', { host, array_id: 'data', action, process: 'check' });
  await plan('raid_replace_drive', { ...idle, old: '/dev/sdzd', new: '/dev/sdze' });
  await plan('raid_unload', idle);
  await read('zfs_snapshot', { host, action: 'list' }, 'UNSUPPORTED');
  for (const action of ['create', 'destroy']) await plan('zfs_snapshot', { host, action, dataset: 'tank', name: 'one' }, 'UNSUPPORTED');
  await plan('raid_restore', { ...idle, source: 'drives' });
  await plan('raid_delete', { ...idle, dangerous: true });
  await plan('filesystem_create', { ...idle, mountpoint: '/srv/idle' });
  await plan('filesystem_mount', { ...idle, mountpoint: '/srv/idle' }, 'PRECONDITION_FAILED');
  await plan('filesystem_unmount', { host, mountpoint: share_id }, 'PRECONDITION_FAILED');
  await plan('share_create', { host, path: '/srv/data/new', clients: [{ host: '127.0.0.2' }] });
  await plan('share_update_policy', { host, share_id, async_commit: true });
  await plan('share_set_quota', { host, share_id, soft_limit_gb: 1, hard_limit_gb: 2 });
  await plan('share_delete', { host, share_id, dangerous: true });
  await plan('network_configure', { host, interface_id: 'eth1', mtu: 9000 });
}

async function proxmox({ read, plan, apply }, { pve }, canaries) {
  const node = 'pve1', guest = 'web';
  for (const tool of ['get_cluster_status', 'get_vms', 'get_containers', 'get_storage', 'get_cluster_resources', 'get_backups', 'get_storage_content', 'get_network']) await read(tool);
  for (const tool of ['get_node_status', 'get_node_temperature', 'get_node_logs', 'get_disks']) await read(tool, { node });
  const { upid, job_id } = await apply('create_snapshot', { guest, name: 'one', description: `password=${canaries.plant('given', 'description')}` });
  for (const tool of ['get_guest', 'get_guest_network', 'get_snapshots', 'get_metrics']) await read(tool, { guest });
  await read('get_task', { upid });
  await read('job_get', { job_id });
  await read('job_cancel', { job_id }, 'PRECONDITION_FAILED');
  await apply('guest_exec', { guest, command: 'df -h' });
  pve.nextTask.qmstart = { error: canaries.line('task-status'), log: [canaries.line('task-log')] };
  await apply('start_vm', { vmid: 102 }, 'FAILED');
  await read('get_recent_tasks');
  for (const [tool, vmid] of Object.entries({ stop_vm: 100, restart_vm: 100, start_container: 201, stop_container: 200, restart_container: 200 })) await plan(tool, { vmid });
  for (const tool of ['rollback_snapshot', 'delete_snapshot']) await plan(tool, { guest, name: 'one' });
  await plan('create_backup', { guest, storage: 'nas' });
  await plan('restore_backup', { volid: pve.backup });
  await plan('clone_guest', { guest: 'debian-12', name: 'copy' });
  await plan('create_guest', { type: 'lxc', node, name: 'fresh', image: 'local:vztmpl/debian-12.tar.zst', storage: 'local-lvm', disk_gb: 8 });
  await plan('update_guest', { guest, description: 'none' });
  await plan('resize_disk', { guest, disk: 'scsi0', size: '+1G' });
  await plan('migrate_guest', { guest, target: 'pve2' });
  for (const action of ['drain', 'return']) await plan('node_maintenance', { action, node });
  await plan('manage_volume', { action: 'download', node, template: 'debian-13-standard' });
  for (const action of ['protect', 'unprotect', 'delete']) await plan('manage_volume', { action, volid: pve.backup });
  pve.guests.get(103).lock = 'backup';
  await plan('unlock_guest', { guest: 103 });
  await plan('delete_guest', { guest: 'lab' });
  await plan('wake_node', { node });
  await plan('reboot_node', { node: 'Home' });
  pve.inject(/disks/, { status: 500, reason: `no such ticket ${SECRET}`, body: JSON.stringify({ message: `${canaries.line('proxmox-error')} for ${SECRET}` }) });
  await read('get_disks', { node }, 'FAILED');
}

async function cloud({ read, plan, apply, asPerson }, { gate, clouds }, canaries) {
  const server = 'hetzner', bare = 'vultr', backupId = '2026-02-28_09-15-00-123';
  await read('server_info', { action: 'list' });
  await read('server_info', { action: 'health', server: bare });
  for (const each of clouds) {
    await read('server_info', { action: 'status', server: each.provider });
    await read('server_backup', { action: 'snapshot-list', server: each.provider });
    each.fault('refuse', /GET/, { message: `${each.token} is refused: ${canaries.line(`error-at-${each.provider}`)}` });
    await read('server_info', { action: 'sizes', provider: each.provider, region: each.regions[0].id }, 'INVALID_ARGUMENT');
  }
  await read('server_logs', { action: 'logs', server: bare });
  await read('server_logs', { action: 'monitor', server, containers: true });
  writeBackup(gate, backupId, { [BARE]: 'no archive' }, { serverName: bare, provider: bare });
  await read('server_backup', { action: 'backup-list', server: bare });
  await plan('server_backup', { action: 'backup-create', server: bare });
  await plan('server_backup', { action: 'backup-restore', server: bare, backupId }, 'PRECONDITION_FAILED');
  await plan('server_backup', { action: 'snapshot-create', server });
  await plan('server_backup', { action: 'snapshot-delete', server, snapshotId: String(clouds[0].snapshot.id) });
  await plan('server_maintain', { action: 'restart', server });
  // Docker answers with an error that holds secrets.
  for (const action of ['update', 'maintain']) await plan('server_maintain', { action, server }, 'FAILED');
  await read('server_secure', { action: 'domain-info', server }, 'FAILED');
  for (const action of ['secure-audit', 'firewall-status']) await read('server_secure', { action, server });
  await read('server_secure', { action: 'domain-check', server, domain: 'gate.localhost' });
  for (const action of ['secure-setup', 'firewall-setup']) await plan('server_secure', { action, server });
  for (const action of ['firewall-add', 'firewall-remove']) await plan('server_secure', { action, server, port: 8080 });
  await plan('server_secure', { action: 'domain-set', server, domain: 'gate.localhost' }, 'FAILED');
  await plan('server_secure', { action: 'domain-remove', server }, 'FAILED');
  for (const action of ['remove', 'destroy']) await plan('server_manage', { action, server });
  await plan('server_manage', { action: 'add', provider: 'hetzner', name: 'more', ip: '127.0.0.9', skipVerify: true, mode: 'bare' }, 'INVALID_ARGUMENT');
  const folder = gate.file('quicklify');
  gate.file('quicklify/servers.json', JSON.stringify([{ id: '9', name: 'old', provider: 'hetzner', ip: '127.0.0.8', token: canaries.plant('found', 'imported') }]));
  await asPerson('import', { source: 'quicklify', folder, dry_run: true });
  // These two deal in root passwords. The servers never boot, so nothing logs in to them.
  await Promise.all(clouds.slice(2).map(async (each) => {
    each.options.bootRequests = Infinity;
    await apply('server_provision', { provider: each.provider, name: `new-${each.provider}`, mode: 'bare' }, 'TIMEOUT');
  }));
  canaries.plant('credential', 'root password for Linode', clouds[3].requests.find(({ body }) => body?.root_pass).body.root_pass);
}

async function roles({ read, apply }, { gate }, canaries) {
  const role_name = 'banner', host = 'local', banner_folder = gate.file('banner');
  fs.mkdirSync(banner_folder);
  await read('list_available_roles');
  await read('get_role_documentation', { role_name });
  await apply('run_system_role', { host, role_name, role_vars: { banner_folder, banner_word: canaries.plant('given', 'role variable') } });
  await read('get_role_status', { host, role_name, check_drift: false });
}

/** What looks back on the rest. */
export async function lookBack({ read }) {
  const alert = await until('an alert stands', async () => (await read('health_get_alerts')).alerts[0]);
  await read('health_acknowledge_alert', { alert_id: alert.alert_id });
  await read('job_list');
  await read('audit_search', { tool: 'file_write' });
}

/** The lists run side by side. A role run locks the whole machine, so the files wait for it. */
export const TOURS = [[linux], [roles, files], [storage], [proxmox], [cloud]];
