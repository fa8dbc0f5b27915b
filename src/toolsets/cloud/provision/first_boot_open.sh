# shellcheck shell=bash
# first_boot.c sets the variables, and joins the parts of the script.
# shellcheck disable=SC2154
export HOME=/root USER=root DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
install -m 600 /dev/null /var/log/opsgate-install.log
exec >>/var/log/opsgate-install.log 2>&1
mkdir -p /var/lib/opsgate
state() { echo "$1" >/var/lib/opsgate/first-boot.new && mv /var/lib/opsgate/first-boot.new /var/lib/opsgate/first-boot; }
step() { doing=$1; echo "== $1"; state "running: $1"; }
touch /run/opsgate-first-boot
trap 'state "failed: $doing"' EXIT
set -e
. ./../../../host/packages/apt.sh
allow() { for number; do ufw allow "$number/tcp"; done; }
if [ "$user" != root ]; then
  step 'adding the user'
  id "$user" || useradd -m -s /bin/bash -p '*' "$user"
  echo "$user ALL=(ALL) NOPASSWD: ALL" | install -D -m 440 /dev/stdin /etc/sudoers.d/90-opsgate
  home=$(getent passwd "$user" | cut -d: -f6)
  install -d -m 700 -o "$user" "$home/.ssh"
  echo "$key" >>"$home/.ssh/authorized_keys"
  chown "$user" "$home/.ssh/authorized_keys"
fi
if [ "$port" != 22 ]; then
  step 'opening the SSH port'
  printf 'Port %s\n' 22 "$port" >/etc/ssh/sshd_config.d/10-opsgate-port.conf
  if command -v ufw; then allow "$port"; fi
  (
    . ./../../../host/sshd/sshd_restart.sh
  )
fi
step 'reading the package lists'
tries=0
until apt_get update --error-on=any; do [ $((tries += 1)) -lt 30 ]; sleep 2; done
