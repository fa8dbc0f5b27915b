# shellcheck disable=SC2154
. ./../../../host/packages/manager_find.sh
echo "user=$(id -u)"; echo "now=$(date +%s)"; echo "kernel=$(uname -r)"; echo "manager=$manager"; echo "lists=$lists"
if has pveversion || has pmgversion || has proxmox-backup-manager; then echo full=Proxmox; fi
if grep -Eqs '^ID="?opensuse-(tumbleweed|slowroll)' /etc/os-release; then echo full=Tumbleweed; fi
if [ -e /run/ostree-booted ]; then echo image=rpm-ostree; fi
if has transactional-update && grep -q '^[^ ]* / [^ ]* ro[, ]' /proc/mounts; then echo image=transactional-update; fi
echo "busy=$(
  . ./../../../host/packages/locks_held.sh
)"
