// Incidents in units.
import { control, restart } from './steps.mjs';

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
};
