# Takes pairs of an id and one of its names. Without --force, Docker keeps what a container has begun to use.
status=0
while [ $# != 0 ]; do
  if [ "$(docker image inspect --format '{{.Id}}' -- "$2" 2>/dev/null)" = "$1" ]; then
    docker image rm -- "$2" >/dev/null || status=1
  fi; shift 2
done; exit $status
