# Makes ufw do what its files say. `ufw reload` alone would leave the rules loaded when they say that it is off.
if ! command -v ufw >/dev/null; then :
elif grep -qis '^ENABLED=yes' /etc/ufw/ufw.conf; then ufw --force enable && ufw reload
else ufw disable; fi
