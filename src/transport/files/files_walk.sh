. ./files_as.sh
$as find "$1" "$2" ! -type d -print0
