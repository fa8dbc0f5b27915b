[ ! -d /usr/lib/firewalld ] || grep -sH '<port ' /etc/firewalld/services/*.xml /usr/lib/firewalld/services/*.xml
exit 0
