# $1 is the process that leads the session's group, so `stop` ends the command with all its children and nothing else.
# The shell's own remarks are dropped; descriptor 4 is the real error stream and 3 the real input.
# session.c sets $worker for each command. Process ids need no quotes.
# shellcheck disable=SC1007,SC2086,SC2154
exec 3<&0 4>&2 2>/dev/null; cd /; umask 022; leader=$1
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/run/current-system/sw/bin:/snap/bin LC_ALL=C LANG=C TERM=dumb PAGER=cat SYSTEMD_PAGER= SYSTEMD_COLORS=0
export PATH LC_ALL LANG TERM PAGER SYSTEMD_PAGER SYSTEMD_COLORS; unset CDPATH IFS ENV BASH_ENV
stop() { kill -9 -$leader || kill -9 $worker $$; }
stop_gently() { trap '' TERM; kill -15 -$leader; sleep 1; stop; }
