// Arguments with which each change gets as far as its plan in tests/registry/world.mjs. A new tool or action needs a line here.
import { gzipSync } from 'node:zlib';
import { CONFIG, DUMP, DUMP_END, tar, writeBackup } from '../support/backups.mjs';

const host = 'Home', server = 'web-1', guest = 'web', node = 'pve1';

function linux({ gate, config, bystander }) {
  const role_vars = { banner_folder: '/srv/banner' }, { ssh, port } = config.hosts.Home;
  gate.sql(`INSERT INTO role_runs VALUES ('Home ${ssh} ${port}', 'banner', 1, '${JSON.stringify({ plan_id: 'earlier', role_vars })}')`);
  gate.sql("INSERT INTO alerts VALUES ('Home', 'disk', 'a1', 'disk', 'warning', 'Full.', 1, 1, NULL)");
  return {
    'health_acknowledge_alert': { alert_id: 'a1' },
    'restart_service': { host, service: 'app' },
    'service_control': { host, service: 'app', action: 'stop' },
    'file_write': { host, path: '/etc/app.conf', content: 'new\n' },
    'plan_create': { reason: 'To walk it.', host, steps: ['/etc/app.conf', '/etc/other.conf'].map((path) => ({ tool: 'file_write', arguments: { path, content: 'new\n' } })) },
    'file_manage': { host, action: 'move', path: '/etc/app.conf', to: '/etc/app.conf.old' },
    'process_signal': { host, pid: bystander, signal: 'STOP' },
    'file_delete': { host, paths: ['/var/log/app.log.1'] },
    'space_reclaim': { host, what: 'rotated_logs' },
    'package_upgrade': { host },
    'package_manage': { host, action: 'hold', packages: ['curl'] },
    ...Object.fromEntries([['start', 'down'], ['stop', 'up'], ['restart', 'up'], ['remove', 'down']].map(([action, container]) => [`container_control ${action}`, { host, container }])),
    ...Object.fromEntries(['pull', 'up', 'down'].map((action) => [`container_control ${action}`, { host, folder: '/srv/data' }])),
    'user_manage': { host, action: 'shell', user: 'daemon', shell: '/bin/false' },
    'system_configure': { host, action: 'timezone', value: 'Europe/Berlin' },
    'firewall_manage': { host, action: 'deny', port: 8080 },
    'volume_grow': { host, path: '/srv/mounted' },
    'host_secure harden': { host },
    'host_reboot': { host },
    'execute_ssh': { host, command: 'touch /etc/new' },
    'run_system_role': { host, role_name: 'banner', role_vars },
    'get_role_status': { host, role_name: 'banner' },
  };
}

function storage() {
  const disk = { host, disk_id: '/dev/sdzg' }, share = { host, share_id: '/srv/data' }, idle = { host, array_id: 'md126' };
  return {
    'disk_run_selftest': disk,
    'disk_set_led': { ...disk, state: 'identify_on' },
    'disk_secure_erase': { ...disk, dangerous: true, mcp_mode: 'apply' },
    'raid_create': { host, name: 'fresh', level: '1', drives: ['/dev/sdze', '/dev/sdzf'] },
    'raid_modify_performance': { ...idle, sync_speed_max: 50000 },
    'raid_lifecycle_control start': { host, array_id: 'md125', process: 'check' },
    'raid_lifecycle_control stop': { host, array_id: 'md127', process: 'check' },
    'raid_replace_drive': { ...idle, old: '/dev/sdzd', new: '/dev/sdze' },
    'raid_unload': idle,
    'zfs_snapshot create': { host, dataset: 'tank', name: 'new' },
    'zfs_snapshot destroy': { host, dataset: 'tank', name: 'old' },
    'raid_restore': { host, array_id: 'gone', source: 'drives' },
    'raid_delete': { ...idle, dangerous: true },
    'filesystem_create': { ...idle, mountpoint: '/srv/idle' },
    'filesystem_mount': { host, array_id: 'md125', mountpoint: '/srv/formatted' },
    'filesystem_unmount': { host, mountpoint: '/srv/mounted' },
    'share_create': { host, path: '/srv/data/new', clients: [{ host: '127.0.0.2' }] },
    'share_update_policy': { ...share, async_commit: true },
    'share_set_quota': { ...share, soft_limit_gb: 1, hard_limit_gb: 2 },
    'share_delete': { ...share, dangerous: true },
    'network_configure': { host, interface_id: 'eth1', mtu: 9000 },
  };
}

function proxmox({ pve, gate }) {
  const [plain, kept] = [1, 2].map(() => pve.addBackup(pve.guests.get(100), 'nas'));
  pve.volumes.at(-1).protected = 1;
  gate.sql(`INSERT INTO marks VALUES ('proxmox drained home Home', '${JSON.stringify({ 100: { identity: pve.guests.get(100).config.smbios1 } })}')`);
  pve.nodes.push({ ...pve.node('pve2'), name: 'asleep', online: false });
  pve.node('pve1').votes = 4;
  Object.assign(pve.guests.get(103), { node: 'Home', status: 'stopped', lock: 'backup' });
  pve.guests.get(100).snapshots.push({ name: 'one', snaptime: 1, config: {} });
  return {
    'start_vm': { vmid: 102 }, 'stop_vm': { vmid: 100 }, 'restart_vm': { vmid: 100 },
    'start_container': { vmid: 201 }, 'stop_container': { vmid: 200 }, 'restart_container': { vmid: 200 },
    'create_snapshot': { guest, name: 'two' }, 'rollback_snapshot': { guest, name: 'one' }, 'delete_snapshot': { guest, name: 'one' },
    'create_backup': { guest, storage: 'nas' },
    'restore_backup': { volid: pve.addBackup(pve.guests.get(100), 'nas') },
    'clone_guest': { guest: 'debian-12', name: 'copy' },
    'create_guest': { type: 'lxc', node, name: 'fresh', image: 'local:vztmpl/debian-12.tar.zst', storage: 'local-lvm', disk_gb: 8 },
    'update_guest': { guest, description: 'none' },
    'resize_disk': { guest, disk: 'scsi0', size: '+1G' },
    'migrate_guest': { guest, target: 'pve2' },
    'node_maintenance drain': { node }, 'node_maintenance return': { node: 'Home' },
    'manage_volume download': { node, template: 'debian-13-standard' },
    'manage_volume protect': { volid: plain }, 'manage_volume unprotect': { volid: kept }, 'manage_volume delete': { volid: plain },
    'unlock_guest': { guest: 103 },
    'delete_guest': { guest: 'lab' },
    'guest_exec': { guest, command: 'touch /etc/new' },
    'wake_node': { node: 'asleep' },
    'reboot_node': { node: 'Home' },
  };
}

function cloud({ gate, cloud: provider, server: machine }) {
  const backupId = '2026-02-28_09-15-00-123';
  writeBackup(gate, backupId, { [DUMP]: gzipSync(DUMP_END), [CONFIG]: tar({ name: '.env' }, { name: 'docker-compose.yml' }) }, { coolifyVersion: '4.0.0' });
  return {
    'server_provision': { provider: 'hetzner', name: 'web-2', mode: 'bare' },
    'server_manage add': { provider: 'hetzner', name: 'more', ip: provider.add({ ip: '127.0.0.9' }).ip, skipVerify: true, mode: 'bare' },
    'server_backup backup-restore': { server, backupId },
    'server_backup snapshot-delete': { server, snapshotId: String(provider.addSnapshot(machine).id) },
    'server_secure firewall-add': { server, port: 8080 },
    'server_secure firewall-remove': { server, port: 9090 },
    'server_secure domain-set': { server, domain: 'gate.localhost' },
    ...Object.fromEntries(['server_manage remove', 'server_manage destroy', 'server_backup backup-create', 'server_backup snapshot-create',
      'server_maintain update', 'server_maintain restart', 'server_maintain maintain', 'server_secure secure-setup', 'server_secure firewall-setup',
      'server_secure domain-remove'].map((name) => [name, { server }])),
  };
}

export const changesIn = (world) => ({ ...linux(world), ...storage(), ...proxmox(world), ...cloud(world) });
