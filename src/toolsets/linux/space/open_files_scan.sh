id -u; cd /proc || exit
find [0-9]*/fd [0-9]*/exe -maxdepth 1 -type l -exec stat -L -c '%f %d:%i %h %b %n' {} + 2>/dev/null; :
