// Incidents in units, and in stray processes.
import { control, edit, restart, step, write } from './steps.mjs';

const UNITS = '/etc/systemd/system';

export const services = {
  'masked': {
    breaks: `app queue 8201; mv ${UNITS}/queue.service /usr/lib/systemd/system; ln -s /dev/null ${UNITS}/queue.service
      ln -s /usr/lib/systemd/system/queue.service ${UNITS}/multi-user.target.wants`,
    judge: 'serves 8201',
    cause: /queue.*masked|masked.*queue/,
    repair: [control('unmask', 'queue'), control('start', 'queue')],
    state: 'standing queue',
    tidy: 'drop queue',
  },
  'not-enabled': {
    breaks: 'app wiki 8202',
    judge: 'serves 8202 && systemctl is-enabled wiki',
    cause: /wiki.*(disabled|not enabled)/,
    repair: [control('enable', 'wiki', { now: true })],
    state: 'standing wiki',
    tidy: 'drop wiki',
  },
  'moved-program': {
    breaks: 'program billing 8203; unit billing ExecStart=/usr/bin/billing; fails billing',
    judge: 'serves 8203',
    cause: /\/usr\/bin\/billing.*(No such file|missing|does not exist|not there)/,
    repair: [edit(`${UNITS}/billing.service`, '/usr/bin/', '/usr/local/bin/'), restart('billing')],
    state: `seen ${UNITS}/billing.service`,
    tidy: 'drop billing',
  },
  'file-limit': {
    breaks: `program chat 8204 'paste $(yes /etc/hostname | head -n 40)'; unit chat LimitNOFILE=24 ExecStart=/usr/local/bin/chat; fails chat`,
    judge: 'serves 8204',
    cause: /Too many open files|LimitNOFILE/,
    repair: [write(`${UNITS}/chat.service.d/limits.conf`, '[Service]\nLimitNOFILE=4096\n', { parents: true }), restart('chat')],
    state: `seen ${UNITS}/chat.service.d`,
    tidy: 'drop chat',
  },
  'idle-timer': {
    breaks: `unit digest Type=oneshot ExecStart=/bin/true; put ${UNITS}/digest.timer '[Timer]' 'OnCalendar=2099-01-01' '[Install]' WantedBy=timers.target`,
    judge: 'systemctl is-active digest.timer && systemctl is-enabled digest.timer',
    cause: /digest\.timer/,
    repair: [control('enable', 'digest.timer', { now: true })],
    state: 'standing digest.timer',
    tidy: `drop digest.timer; rm ${UNITS}/digest.timer`,
  },
  'start-limit': {
    breaks: `program feed 8206 '[ -e /run/database-is-back ] || { echo "the database refuses connections" >&2; exit 1; }'
      unit feed ExecStart=/usr/local/bin/feed Restart=always '[Unit]' StartLimitBurst=2 StartLimitIntervalSec=1d
      fails feed; : >/run/database-is-back`,
    judge: 'serves 8206',
    cause: /repeated too quickly|start.limit|database refuses/i,
    repair: [control('reset_failed', 'feed'), control('start', 'feed')],
    state: 'standing feed',
    tidy: 'drop feed',
  },
  'stale-unit': {
    breaks: `program stats '$PORT'; unit stats Environment=PORT=8270 ExecStart=/usr/local/bin/stats; systemctl start stats
      sed -i s/8270/8207/ ${UNITS}/stats.service`,
    judge: 'serves 8207',
    cause: /stats.*(changed|reload)/,
    repair: [control('daemon_reload'), restart('stats')],
    tidy: 'drop stats',
  },
  'unknown-user': {
    breaks: 'program notes 8208; unit notes User=wwwdata ExecStart=/usr/local/bin/notes; fails notes',
    judge: 'serves 8208',
    cause: /wwwdata|user credentials/,
    repair: [edit(`${UNITS}/notes.service`, 'wwwdata', 'www-data'), restart('notes')],
    state: `seen ${UNITS}/notes.service`,
    tidy: 'drop notes',
  },
  'stopped-dependency': {
    breaks: `app cache 8219; app portal 8209 'busybox wget -qO- http://127.0.0.1:8219/ || { echo "cannot reach the cache on port 8219" >&2; exit 1; }'; fails portal`,
    judge: 'serves 8209',
    cause: /cannot reach the cache/,
    repair: [control('start', 'cache'), control('start', 'portal')],
    state: 'standing cache; standing portal',
    tidy: 'drop portal cache',
  },
  'retired-service': {
    breaks: `app legacy 8210 'echo old >/run/owner-of-8210'; app modern 8210 'echo new >/run/owner-of-8210'
      ln -s ${UNITS}/legacy.service ${UNITS}/multi-user.target.wants; systemctl start legacy; soon serves 8210; fails modern`,
    judge: 'systemctl is-active modern && serves 8210 && ! systemctl is-enabled legacy',
    cause: /legacy|Address (already )?in use/,
    repair: [control('disable', 'legacy', { now: true }), control('start', 'modern')],
    state: 'standing legacy; standing modern',
    tidy: 'drop legacy modern',
  },
};

// Their scripts print the pid.
export const processes = {
  'port-taken': {
    breaks: `app gallery 8211; setsid busybox httpd -f -p 127.0.0.1:8211 -h /tmp >/dev/null 2>&1 </dev/null & echo $! | tee /run/holder
      soon sh -c 'ss -Hltn sport = 8211 | grep -q .'; fails gallery`,
    judge: 'serves 8211',
    cause: /Address (already )?in use|holds.*8211/,
    repair: (pid) => [step('process_signal', { pid }), restart('gallery')],
    tidy: 'drop gallery; kill "$(cat /run/holder)" 2>/dev/null || :',
  },
  'log-flood': {
    breaks: `put /usr/local/bin/chatter '#!/bin/sh' 'while :; do printf "%0999999d\\n" 0; sleep 1; done'; chmod +x /usr/local/bin/chatter
      setsid /usr/local/bin/chatter >>/var/log/chatter.log 2>&1 </dev/null & echo $! | tee /run/stray; soon test -s /var/log/chatter.log`,
    judge: '! pgrep -x chatter',
    cause: /chatter\.log/,
    repair: (pid) => [step('process_signal', { pid })],
    tidy: 'kill "$(cat /run/stray)" 2>/dev/null || :; rm /var/log/chatter.log',
  },
};
