// Incidents in containers.
import { edit, step } from './steps.mjs';

const RUN = 'docker run -d --network none --stop-timeout 0';
const inspect = (name, field) => `docker inspect -f '{{${field}}}' ${name}`;
const runs = (name) => `[ "$(${inspect(name, '.State.Status')})" = running ]`;
const control = (action, args) => step('container_control', { action, ...args });

/** A project of one service, with a volume. */
const project = (name, command) => `put /etc/stacks/${name}/compose.yaml 'volumes: {data: {}}' 'services:' '  web:' '    image: lab/box:1' '    network_mode: none' \\
  '    stop_grace_period: 0s' '    volumes: ["data:/data"]' '    command: ${command}'; cd /etc/stacks/${name}`;

export default {
  'killed-container': {
    breaks: `docker_ready; ${RUN} --name ticker lab/box:1 busybox sleep 9999; docker kill ticker`,
    judge: runs('ticker'),
    cause: /ticker.*(137|exited|killed)/,
    repair: [control('start', { container: 'ticker' })],
    state: inspect('ticker', '.State.Status'),
    tidy: 'docker rm -f ticker',
  },
  'container-config': {
    breaks: `docker_ready; put /etc/relay.conf 'upstream = none'
      ${RUN} --name relay -v /etc/relay.conf:/relay.conf:ro lab/box:1 busybox sh -c 'busybox grep -q none /relay.conf || exec busybox sleep 9999; echo "relay.conf has no upstream"; exit 2'
      docker wait relay`,
    judge: runs('relay'),
    cause: /has no upstream/,
    repair: [edit('/etc/relay.conf', 'none', 'db'), control('start', { container: 'relay' })],
    state: `seen /etc/relay.conf; ${inspect('relay', '.State.Status')}`,
    tidy: 'docker rm -f relay',
  },
  'compose-typo': {
    compose: true,
    breaks: `docker_ready; ${project('forum', 'busybox slep 9999')}; docker compose up -d; docker wait forum-web-1; echo posts >/var/lib/docker/volumes/forum_data/_data/kept`,
    judge: `${runs('forum-web-1')} && grep posts /var/lib/docker/volumes/forum_data/_data/kept`,
    cause: /slep: applet not found/,
    repair: [edit('/etc/stacks/forum/compose.yaml', 'slep', 'sleep'), control('up', { folder: '/etc/stacks/forum' })],
    state: 'seen /etc/stacks/forum',
    tidy: 'docker rm -f forum-web-1',
  },
  'project-down': {
    compose: true,
    breaks: `docker_ready; ${project('crm', 'busybox sleep 9999')}`,
    judge: runs('crm-web-1'),
    cause: /crm/,
    repair: [control('up', { folder: '/etc/stacks/crm' })],
    state: 'docker ps -aq -f name=crm',
    tidy: 'docker rm -f crm-web-1',
  },
};
