// Incidents in packages, accounts, the firewall, mounts and volumes.
import { DEB } from '../packages.mjs';
import { restart, step } from './steps.mjs';

export const packages = {
  'missing-package': {
    holds: 'apt',
    breaks: `${DEB}
      put /root/thumbnail-1/usr/bin/thumbnail '#!/bin/sh'; chmod +x /root/thumbnail-1/usr/bin/thumbnail; deb thumbnail 1
      mkdir /srv/extra; cd /srv/extra; cp /root/thumbnail_1.deb .
      { dpkg-deb --field thumbnail_1.deb; printf 'Filename: ./thumbnail_1.deb\\nSize: %s\\nSHA256: %s\\n' "$(stat -c %s ./*.deb)" "$(sha256sum ./*.deb | cut -c -64)"; } >Packages
      put /etc/apt/sources.list.d/extra.list 'deb [trusted=yes] file:/srv/extra ./'; apt-get -qq update
      app photos 8401 thumbnail; fails photos`,
    judge: 'serves 8401',
    cause: /thumbnail: not found/,
    repair: [step('package_manage', { action: 'install', packages: ['thumbnail'] }), restart('photos')],
    state: 'seen /usr/bin/thumbnail',
    tidy: 'drop photos',
  },
  'half-installed': {
    holds: 'apt',
    breaks: `${DEB}
      deb agent 1; dpkg --unpack /root/agent_1.deb >/dev/null`,
    judge: '[ "$(dpkg-query -W -f \'${db:Status-Status}\' agent)" = installed ]',
    cause: /dpkg has not finished agent/,
    repair: [step('package_manage', { action: 'repair' })],
  },
};

export const users = {
  'locked-account': {
    breaks: `useradd -m -p '*' -e 1 deploy; ssh-keygen -qt ed25519 -N '' -f /root/deploy; put /home/deploy/.ssh/authorized_keys "$(cat /root/deploy.pub)"`,
    judge: 'ssh -i /root/deploy -o KexAlgorithms=curve25519-sha256 -o StrictHostKeyChecking=no -o BatchMode=yes deploy@127.0.0.1 true',
    cause: /deploy.*(expired|locked)/,
    repair: [step('user_manage', { action: 'unlock', user: 'deploy' })],
    state: 'grep ^deploy: /etc/shadow | cut -d: -f8',
    tidy: 'systemctl stop "user@$(id -u deploy)"',
  },
  'missing-group': {
    breaks: `useradd -r scanner; groupadd scans; install -d -g scans -m 770 /var/spool/scans; program scanner 8402 'ls /var/spool/scans'
      unit scanner User=scanner ExecStart=/usr/local/bin/scanner; fails scanner`,
    judge: 'serves 8402',
    cause: /\/var\/spool\/scans.*Permission denied/,
    repair: [step('user_manage', { action: 'groups', user: 'scanner', groups: ['scans'] }), restart('scanner')],
    state: 'id scanner',
    tidy: 'drop scanner',
  },
};

export const firewall = {
  'blocked-port': {
    breaks: `app checkout 8411; systemctl start checkout; soon serves 8411
      nft 'table inet shut { chain input { type filter hook input priority 0; tcp dport 8411 reject with tcp reset; }; }'`,
    judge: 'serves 8411',
    cause: /8411/,
    repair: [step('firewall_manage', { action: 'allow', port: 8411 })],
    state: 'nft list table inet shut',
    tidy: 'nft delete table inet shut; drop checkout',
  },
};

export const mounts = {
  'stale-fstab': {
    breaks: `put /root/media/photo kept; mkfs.ext4 -q -L media -d /root/media /dev/sda; udevadm settle; mkdir /srv/media
      echo 'UUID=0badf00d /srv/media ext4 nofail 0 2' >>/etc/fstab`,
    judge: 'grep kept /srv/media/photo && ! grep 0badf00d /etc/fstab',
    cause: /\/srv\/media/,
    repair: [step('filesystem_mount', { mountpoint: '/srv/media', device: 'LABEL=media' })],
    state: 'cat /etc/fstab; ls /srv/media',
    tidy: 'umount -q /srv/media || :; sed -i /media/d /etc/fstab',
  },
};

export const volumes = {
  'full-volume': {
    breaks: `truncate -s 128M /root/disk; vgcreate -qq data "$(losetup -f --show /root/disk)"; lvcreate -qq -L 16M -n db data
      mkfs.ext4 -q /dev/data/db; mkdir /srv/db; mount /dev/data/db /srv/db; cat /dev/zero >/srv/db/table 2>/dev/null || :`,
    judge: 'head -c 4M /dev/zero >>/srv/db/table',
    cause: /\/srv\/db.*(volume_grow|free)/,
    repair: [step('volume_grow', { path: '/srv/db', by: '64M' })],
    tidy: 'umount /srv/db',
  },
};
