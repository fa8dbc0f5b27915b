// Incidents in modes and owners, in folders and links, and in certificates.
import { control, edit, manage, restart } from './steps.mjs';

export const rights = {
  'not-executable': {
    breaks: 'app worker 8301; chmod -x /usr/local/bin/worker; fails worker',
    judge: 'serves 8301',
    cause: /\/usr\/local\/bin\/worker.*(Permission denied|execut)/,
    repair: [manage('chmod', '/usr/local/bin/worker', { mode: '+x' }), restart('worker')],
    state: 'seen /usr/local/bin/worker',
    tidy: 'drop worker',
  },
  'data-owner': {
    breaks: `put /var/lib/tracker/data/index old; program tracker 8302 'echo >>/var/lib/tracker/data/index'
      unit tracker User=www-data ExecStart=/usr/local/bin/tracker; fails tracker`,
    judge: 'serves 8302',
    cause: /\/var\/lib\/tracker.*(Permission denied|write)/,
    repair: [manage('chown', '/var/lib/tracker', { owner: 'www-data', recursive: true }), restart('tracker')],
    state: "find /var/lib/tracker -printf '%p %m %U:%G\\n'",
    tidy: 'drop tracker',
  },
  'forbidden-site': {
    holds: 'nginx',
    breaks: `(umask 077; put /var/www/docs/index.html served; put /var/www/docs/style/site.css ''); site docs 'listen 127.0.0.1:8303;' 'root /var/www/docs;'
      systemctl start nginx`,
    judge: 'serves 8303 && [ ! -x /var/www/docs/index.html ]',
    cause: /\/var\/www\/docs/,
    repair: [manage('chmod', '/var/www/docs', { mode: 'u=rwX,go=rX', recursive: true })],
    state: 'seen /var/www/docs',
    tidy: 'drop_site',
  },
  'immutable-config': {
    breaks: `put /etc/ledger.conf 'mode = maintenance'; chattr +i /etc/ledger.conf
      app ledger 8304 'grep -q live /etc/ledger.conf || { echo "/etc/ledger.conf says maintenance" >&2; exit 1; }'; fails ledger`,
    judge: 'serves 8304',
    cause: /says maintenance/,
    repair: [manage('attr', '/etc/ledger.conf', { attribute: '-i' }), edit('/etc/ledger.conf', 'maintenance', 'live'), restart('ledger')],
    state: 'seen /etc/ledger.conf; lsattr /etc/ledger.conf',
    tidy: 'drop ledger',
  },
  'closed-logs': {
    breaks: `(umask 027; put /var/log/till/sales.log sold); program shipper 8305 'cat /var/log/till/sales.log'
      unit shipper User=nobody ExecStart=/usr/local/bin/shipper; fails shipper`,
    judge: 'serves 8305 && ! as www-data cat /var/log/till/sales.log && (umask 077; : >/var/log/till/new.log) && as nobody cat /var/log/till/new.log && rm /var/log/till/new.log',
    cause: /sales\.log.*Permission denied/,
    repair: [manage('acl', '/var/log/till', { acl: 'u:nobody:rX,d:u:nobody:rX', recursive: true }), restart('shipper')],
    state: 'getfacl -Rp /var/log/till',
    tidy: 'drop shipper',
  },
};

export const names = {
  'missing-folder': {
    breaks: `program render 8311 '[ -w . ]'; unit render User=www-data WorkingDirectory=/var/lib/render/work ExecStart=/usr/local/bin/render; fails render`,
    judge: 'serves 8311',
    cause: /\/var\/lib\/render\/work|working directory/i,
    repair: [manage('mkdir', '/var/lib/render/work', { owner: 'www-data' }), restart('render')],
    state: 'seen /var/lib/render',
    tidy: 'drop render',
  },
  'dangling-link': {
    holds: 'nginx',
    breaks: `put /etc/nginx/sites-available/store 'server { listen 127.0.0.1:8312; root /var/www/page; }'
      ln -s ../sites-available/store.old /etc/nginx/sites-enabled/store; fails nginx`,
    judge: 'serves 8312',
    cause: /sites-enabled\/store.*No such file/,
    repair: [manage('link', '/etc/nginx/sites-enabled/store', { target: '../sites-available/store' }), restart('nginx')],
    state: 'seen /etc/nginx/sites-enabled',
    tidy: 'drop_site',
  },
};

const trusted = (port, certificate) => `curl -fsS --cacert ${certificate} --resolve shop.test:${port}:127.0.0.1 https://shop.test:${port}/`;

export const certificates = {
  'expired-certificate': {
    holds: 'nginx',
    breaks: `certificate /etc/ssl/shop/2025/site -1; certificate /etc/ssl/shop/renewed/site 90; ln -s 2025 /etc/ssl/shop/live
      site secure 'listen 127.0.0.1:8321 ssl;' 'root /var/www/page;' 'ssl_certificate /etc/ssl/shop/live/site.crt;' 'ssl_certificate_key /etc/ssl/shop/live/site.key;'
      systemctl start nginx`,
    judge: trusted(8321, '/etc/ssl/shop/renewed/site.crt'),
    cause: /(site\.crt|shop\.test|8321).*(expired|ended)/,
    repair: [manage('link', '/etc/ssl/shop/live', { target: 'renewed' }), control('reload', 'nginx')],
    state: 'seen /etc/ssl/shop',
    tidy: 'drop_site; rm -r /etc/ssl/shop',
  },
  'wrong-key': {
    holds: 'nginx',
    breaks: `certificate /etc/ssl/pay/old 90; certificate /etc/ssl/pay/new 90
      site pay 'listen 127.0.0.1:8322 ssl;' 'root /var/www/page;' 'ssl_certificate /etc/ssl/pay/new.crt;' 'ssl_certificate_key /etc/ssl/pay/old.key;'
      fails nginx`,
    judge: trusted(8322, '/etc/ssl/pay/new.crt'),
    cause: /key values mismatch/,
    repair: [edit('/etc/nginx/conf.d/pay.conf', 'old.key', 'new.key'), restart('nginx')],
    state: 'seen /etc/nginx/conf.d',
    tidy: 'drop_site; rm -r /etc/ssl/pay',
  },
};
