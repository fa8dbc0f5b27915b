#!/bin/bash
# Stands in for Coolify's updater. Like that, it writes .env anew, returns while the containers are still being
# replaced, and reports its last step whether they started or not.
mirror=/srv/coolify-mirror version=${1:-latest} registry=${3:-docker.io}
cd /data/coolify/source || exit

report() { echo "$1|$2|$(date -Iseconds)" >.upgrade-status; }

# No registry can be reached, so an image is an empty tree, and its container borrows the guest's /usr.
pull() {
    docker image inspect "$1" >/dev/null 2>&1 && return
    tar -C / -c --no-recursion bin lib lib64 etc/passwd etc/group tmp |
        docker import --change "ENV PATH=/usr/lib/postgresql/15/bin:/usr/bin:/mirror" - "$1"
}

replace_containers() {
    docker stop coolify coolify-db
    docker rm coolify coolify-db
    report 5 'Starting new containers'
    files=(-f docker-compose.yml -f docker-compose.prod.yml)
    [ ! -f docker-compose.custom.yml ] || files+=(-f docker-compose.custom.yml)
    docker compose --env-file .env "${files[@]}" up -d --remove-orphans
    report 6 'Upgrade complete'
    sleep 10
    rm -f .upgrade-status
}

report 1 'Downloading configuration files'
cp $mirror/{docker-compose.yml,docker-compose.prod.yml} .
report 3 'Pulling Docker images'
if ! pull "$registry/coollabsio/coolify:$version" || ! pull postgres:15-alpine; then
    report error 'Failed to pull the image'
    exit 1
fi
docker network inspect coolify >/dev/null 2>&1 || docker network create --attachable coolify
{
    grep -Ev '^(REGISTRY_URL|LATEST_IMAGE|COOLIFY_VERSION)=' .env
    printf '%s=%s\n' REGISTRY_URL "$registry" LATEST_IMAGE "$version" COOLIFY_VERSION "$version"
} >.env.tmp && mv .env.tmp .env

report 4 'Stopping containers'
replace_containers >"upgrade-$(date +%F-%H-%M-%S).log" 2>&1 </dev/null &
echo "The upgrade to $version goes on in the background."
