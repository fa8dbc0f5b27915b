# ACTION UNIT RELOAD: runs systemctl, after a reload of systemd if the third is not empty.
[ -z "$3" ] || systemctl daemon-reload || exit
# A unit that has failed often would refuse to start for a while, though its cause is now repaired.
case $1 in *start) systemctl reset-failed -- "$2" 2>/dev/null ;; esac
exec systemctl --no-ask-password "$1" -- "$2"
