# The failure of the left side of a pipe, which a POSIX shell drops, fails the script too.
{ first=$({ { docker exec coolify-db pg_dump -U coolify -d coolify; echo $? >&3; } | gzip >&4; } 3>&1); } 4>&1 && exit "$first"
