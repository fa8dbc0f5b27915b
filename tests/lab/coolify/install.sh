#!/bin/bash
# Stands in for Coolify's installer, with its layout, its progress file and its quirks.
mirror=/srv/coolify-mirror source=/data/coolify/source
version=${1:-$(cat $mirror/latest)}

if [ "$EUID" != 0 ]; then
    echo "This needs root."
    exit 0
fi

keep_or_set() { grep -q "^$1=." $source/.env || echo "$1=$2" >>$source/.env; }

set -e
systemctl enable --quiet --no-reload docker
systemctl start docker
mkdir -p /data/coolify/{source,ssh/keys,applications,databases,services,backups,proxy/dynamic}
cp $mirror/{docker-compose.yml,docker-compose.prod.yml,upgrade.sh} $source/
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
if [ ! -f $key ]; then
    ssh-keygen -q -t ed25519 -N '' -C coolify -f $key
    sed -i /coolify/d /root/.ssh/authorized_keys
    cat $key.pub >>/root/.ssh/authorized_keys
fi
chown -R 9999:root /data/coolify
chmod -R 700 /data/coolify

echo '1|Starting|' >$source/.upgrade-status
setsid bash $source/upgrade.sh "$version" >"$source/upgrade-$(date +%F-%H-%M-%S).log" 2>&1 </dev/null &
for _ in {1..180}; do
    case $(cat $source/.upgrade-status 2>/dev/null) in
    error*) echo "The upgrade failed: $(cut -d '|' -f 2 $source/.upgrade-status)" && exit 1 ;;
    6* | '') break ;;
    esac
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
