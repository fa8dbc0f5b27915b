# Prints each runtime's name and what it knows of its containers, with a NUL after each. podman-docker's docker is podman.
# With $1, a runtime that is not in use is passed over, since a question would start it or make its folders.
# Lists of ids are split as words.
# shellcheck disable=SC2086
for runtime in docker podman; do
  command -v $runtime >/dev/null || continue
  case $1:$runtime in
  awake:docker) [ -e /run/docker.pid ] || pidof dockerd >/dev/null 2>&1 || continue;;
  awake:podman) [ "$(id -u)" = 0 ] && [ -d /var/lib/containers/storage ] || continue;;
  esac
  if [ $runtime = docker ] && command -v podman >/dev/null && docker --version 2>&1 | grep -qi podman; then continue; fi
  ids=$($runtime ps --all --quiet --no-trunc) || exit
  printf '%s\0' $runtime
  # One that has gone since makes it fail, and the others are printed all the same.
  if [ -n "$ids" ]; then $runtime container inspect $ids; else echo '[]'; fi
  printf '\0'
done
