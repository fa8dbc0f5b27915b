#!/bin/bash
# Stands in for Coolify's installer, with its layout, its progress file and its quirks.
mirror=/srv/coolify-mirror source=/data/coolify/source
read -r newest helper < <(sed -n 's/.*"version": "\(.*\)"/\1/p' $mirror/versions.json | sed -n '1p;3p' | xargs)
version=${1:-$newest}

if [ "$EUID" != 0 ]; then
    echo "This needs root."
    exit 0
fi

keep_or_set() { grep -q "^$1=." $source/.env || echo "$1=$2" >>$source/.env; }

set -e
if ! grep -qs default-address-pools /etc/docker/daemon.json; then
    mkdir -p /etc/docker
    echo '{"default-address-pools": [{"base": "172.20.0.0/14", "size": 24}]}' >/etc/docker/daemon.json
    systemctl try-restart docker
fi
systemctl enable --quiet --no-reload docker
systemctl start docker
mkdir -p /data/coolify/{source,ssh/keys,applications,databases,services,backups,proxy/dynamic}
cp $mirror/upgrade.sh $source/
touch $source/.env
keep_or_set APP_ID "$(openssl rand -hex 16)"
keep_or_set APP_KEY "base64:$(openssl rand -base64 32)"
keep_or_set DB_USERNAME coolify
for name in DB_PASSWORD REDIS_PASSWORD PUSHER_APP_SECRET; do keep_or_set $name "$(openssl rand -base64 32)"; done
if [ "$ROOT_USERNAME" ] && [ "$ROOT_USER_EMAIL" ] && [ "$ROOT_USER_PASSWORD" ]; then
    for name in ROOT_USERNAME ROOT_USER_EMAIL ROOT_USER_PASSWORD; do keep_or_set $name "${!name}"; done
fi
[ "$AUTOUPDATE" != false ] || keep_or_set AUTOUPDATE false

key=/data/coolify/ssh/keys/id.root@host.docker.internal
if ! docker volume inspect coolify-db >/dev/null 2>&1; then
    ssh-keygen -q -t ed25519 -N '' -C coolify -f $key
    sed -i /coolify/d /root/.ssh/authorized_keys
    cat $key.pub >>/root/.ssh/authorized_keys
    rm $key.pub
fi
chown -R 9999:root /data/coolify
chmod -R 700 /data/coolify

bash $source/upgrade.sh "$version" "$helper" docker.io
for _ in {1..180}; do
    case $(cat $source/.upgrade-status 2>/dev/null) in 6* | '') break ;; esac
    sleep 1
done
for _ in {1..60}; do
    if curl -fs -m 5 -o /dev/null http://127.0.0.1:8000/api/health; then
        echo "Coolify $version is installed."
        exit 0
    fi
    sleep 1
done
echo "Coolify did not become healthy."
exit 1
