# On opsgate's own machine a minute is left, in which the outcome is recorded and the answer goes out.
if [ -n "$1" ]; then exec shutdown -r +1; elif [ -d /run/systemd/system ]; then exec systemctl reboot; fi
exec reboot
