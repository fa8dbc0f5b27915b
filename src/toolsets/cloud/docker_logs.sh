{ docker logs --tail "$1" coolify 2>&1; echo $? >&2; } | tail -c "$2"
