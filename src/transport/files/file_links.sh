file=$1; shift; inode=$(stat -c %i "$file") || exit
find -H "$@" -inum "$inode" -exec test {} -ef "$file" \; -print0 2>/dev/null; :
