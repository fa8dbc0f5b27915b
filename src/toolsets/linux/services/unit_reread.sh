# After a revert has put files back: a unit that runs reads them again, and one that has failed is started.
systemctl daemon-reload || exit
if systemctl -q is-failed -- "$1"; then systemctl restart -- "$1"; else systemctl try-restart -- "$1"; fi
