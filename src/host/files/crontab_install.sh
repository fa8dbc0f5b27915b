# PATH SUM, with the table on standard input. Only root may name a user, even itself.
if [ -n "$2" ]; then [ "$(sha256sum <"$1")" = "$2  -" ]; else [ ! -e "$1" ]; fi || exit 75
user=${1##*/}
if [ "$(id -un)" = "$user" ]; then crontab -; else crontab -u "$user" -; fi
