mkdir -m 700 "$1" && mkdir "$1/new" && exec tar -xpzf - -C "$1/new"
