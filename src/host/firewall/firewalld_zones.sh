# live | saved | offline. Status 127 says that there is no firewalld to ask.
command -v firewall-cmd >/dev/null || exit 127
if systemctl -q is-active firewalld.service; then
    if [ "$1" = live ]; then firewall-cmd --list-all-zones; else firewall-cmd --permanent --list-all-zones; fi
elif [ "$1" = offline ]; then firewall-offline-cmd --list-all-zones
else exit 127; fi
