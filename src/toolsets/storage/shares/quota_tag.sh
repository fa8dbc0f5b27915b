xfs_io -r -c "chproj -R $2" -c 'chattr -D +P' "$1"
