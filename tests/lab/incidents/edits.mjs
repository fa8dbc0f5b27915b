// Incidents that an edit of a file mends.
import { control, edit, restart, step, write } from './steps.mjs';

export default {
  'config-typo': {
    breaks: `put /etc/shop/shop.conf 'workers = four' 'db_password = hunter2-canary'
      app shop 8101 'grep -q "^workers = [0-9]" /etc/shop/shop.conf || { echo "/etc/shop/shop.conf line 1: workers is not a number" >&2; exit 78; }'
      fails shop`,
    judge: 'serves 8101 && grep -q hunter2-canary /etc/shop/shop.conf',
    cause: /workers is not a number/,
    repair: [edit('/etc/shop/shop.conf', 'workers = four', 'workers = 4'), restart('shop')],
    state: 'seen /etc/shop',
    tidy: 'drop shop',
  },
  'nginx-syntax': {
    holds: 'nginx',
    breaks: "site blog 'listen 127.0.0.1:8102' 'root /var/www/page;'; fails nginx",
    judge: 'serves 8102',
    cause: /blog\.conf:\d/,
    repair: [edit('/etc/nginx/conf.d/blog.conf', ':8102', ':8102;'), restart('nginx')],
    state: 'seen /etc/nginx/conf.d',
    tidy: 'drop_site',
  },
  'nginx-upstream': {
    holds: 'nginx',
    breaks: "app api 8103; site front 'listen 127.0.0.1:8104;' 'location / { proxy_pass http://127.0.0.1:8130; }'; systemctl start api nginx",
    judge: 'serves 8104',
    cause: /8130/,
    repair: [edit('/etc/nginx/conf.d/front.conf', ':8130', ':8103'), control('reload', 'nginx'),
      { ...step('network_probe', { target: 'http://127.0.0.1:8104/' }, { ok: true }), within: 20 }],
    state: 'seen /etc/nginx/conf.d',
    tidy: 'drop api; drop_site',
  },
  'hosts-entry': {
    breaks: `app orders 8106 'getent -s files hosts db.test || { echo "could not resolve db.test" >&2; exit 1; }'; fails orders`,
    judge: 'serves 8106',
    cause: /could not resolve db\.test/,
    repair: [edit('/etc/hosts', '127.0.0.1 localhost', '127.0.0.1 localhost db.test'), restart('orders')],
    state: 'seen /etc/hosts',
    tidy: 'drop orders',
  },
  'windows-line-ends': {
    breaks: String.raw`app mirror 8107; sed -i '1s/ -e//; s/$/\r/' /usr/local/bin/mirror; fails mirror`,
    judge: 'serves 8107',
    cause: /carriage return|CRLF|line ends|interpreter/i,
    repair: [write('/usr/local/bin/mirror', '#!/bin/sh\nexec busybox httpd -f -p 127.0.0.1:8107 -h /var/www/page\n', { line_ends: 'lf' }), restart('mirror')],
    state: 'seen /usr/local/bin/mirror',
    tidy: 'drop mirror',
  },
  'environment-file': {
    breaks: 'program mailer \'$PORT\'; unit mailer EnvironmentFile=/etc/default/mailer ExecStart=/usr/local/bin/mailer; fails mailer',
    judge: 'serves 8108',
    cause: /\/etc\/default\/mailer|environment files/,
    repair: [write('/etc/default/mailer', 'PORT=8108\n'), restart('mailer')],
    state: 'seen /etc/default/mailer',
    tidy: 'drop mailer',
  },
  'cron-program': {
    breaks: "put /usr/local/bin/backup '#!/bin/sh'; chmod +x /usr/local/bin/backup; put /etc/cron.d/backup '0 3 * * * root /opt/old/backup'",
    judge: '$(cut -d" " -f7 /etc/cron.d/backup)',
    cause: /\/opt\/old\/backup/,
    repair: [edit('/etc/cron.d/backup', '/opt/old', '/usr/local/bin')],
    state: 'seen /etc/cron.d',
    tidy: 'rm /etc/cron.d/backup',
  },
  'user-crontab': {
    breaks: "put /usr/local/bin/report '#!/bin/sh'; chmod +x /usr/local/bin/report; echo '0 6 * * 1 /usr/bin/report' | crontab -u www-data -",
    judge: '$(crontab -u www-data -l | cut -d" " -f6) && [ "$(stat -c "%U:%G %a" /var/spool/cron/crontabs/www-data)" = "www-data:crontab 600" ]',
    cause: /\/usr\/bin\/report/,
    repair: [edit('/var/spool/cron/crontabs/www-data', '/usr/bin/', '/usr/local/bin/')],
    state: 'seen /var/spool/cron/crontabs',
    tidy: 'crontab -u www-data -r',
  },
  'apt-source': {
    holds: 'apt',
    breaks: "put /etc/apt/sources.list.d/vendor.list 'deb [trusted=yes file:/srv/vendor ./'",
    judge: 'apt-get indextargets',
    cause: /vendor\.list/,
    repair: [edit('/etc/apt/sources.list.d/vendor.list', '=yes', '=yes]')],
    state: 'seen /etc/apt/sources.list.d',
    tidy: 'rm /etc/apt/sources.list.d/vendor.list',
  },
};
