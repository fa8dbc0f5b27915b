has() { command -v "$1" >/dev/null; }
say() { echo "manager=$1"; shift; echo "lists=$(stat -c %Y "$@" 2>/dev/null | sort -n | tail -n 1)"; }
echo "user=$(id -u)"; echo "now=$(date +%s)"; echo "kernel=$(uname -r)"
if has pveversion || has pmgversion || has proxmox-backup-manager; then echo full=Proxmox; fi
if grep -Eqs '^ID="?opensuse-(tumbleweed|slowroll)' /etc/os-release; then echo full=Tumbleweed; fi
if has apt-get && [ -s /var/lib/dpkg/status ]; then set -- /var/lib/apt/lists/*_Packages*
  if [ -e "$1" ] || [ -h "$1" ]; then say apt "$@" /var/lib/apt/lists/partial; else echo manager=apt; fi
elif has dnf; then say dnf /var/cache/*dnf*/*/repodata/repomd.xml
elif has zypper; then say zypper /var/cache/zypp/solv/*/solv; fi
