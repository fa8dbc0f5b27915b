# Starts Python so that it imports nothing from the current folder or a home.
program=$1; shift
exec "$program" -I "$@"
