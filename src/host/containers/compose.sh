# FOLDER, and then Compose's arguments. Its first version, in Python, has neither a dry run nor JSON.
cd -- "$1" || exit; shift
export COMPOSE_ANSI=never COMPOSE_PROGRESS=plain COMPOSE_MENU=false
if command -v docker-compose >/dev/null && ! docker compose version >/dev/null 2>&1; then
  case $(docker-compose version --short 2>/dev/null) in '' | 1.*) exit 127 ;; esac
  exec docker-compose "$@"
fi
exec docker compose "$@"
