#!/bin/bash
# No registry can be reached, so an image is an empty tree, and its container borrows the guest's /usr.
mirror=/srv/coolify-mirror
cd /data/coolify/source || exit

report() { echo "$1|$2|$(date -Iseconds)" >.upgrade-status; }
give_up() { report error "$1" && exit 1; }

pull() {
    docker image inspect "$1" >/dev/null 2>&1 && return
    tar -C / -c --no-recursion bin lib lib64 etc/passwd etc/group tmp | docker import --change "ENV PATH=/usr/lib/postgresql/15/bin:/usr/bin" - "$1"
}

report 3 'Pulling images'
[ ! -e $mirror/pull-fails ] || give_up 'Failed to pull the image'
{ pull "ghcr.io/coollabsio/coolify:$1" && pull postgres:15-alpine; } || give_up 'Failed to pull the image'
docker network inspect coolify >/dev/null 2>&1 || docker network create --attachable coolify

report 5 'Starting containers'
files=(-f docker-compose.yml -f docker-compose.prod.yml)
[ ! -f docker-compose.custom.yml ] || files+=(-f docker-compose.custom.yml)
LATEST_IMAGE=$1 docker compose --env-file .env "${files[@]}" up -d --remove-orphans || give_up 'Failed to start the containers'
report 6 'Upgrade complete'
sleep 10
! grep -q '^6' .upgrade-status || rm .upgrade-status
