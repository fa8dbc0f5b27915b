cd -- "$1" || exit
[ -z "$(find . -maxdepth 1 -type d | sed -n '2{p;q;}')" ] || exec du -x "$2" -d 1 .
