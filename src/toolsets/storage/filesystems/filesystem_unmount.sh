# Never lazily and never by force. The NFS server's cache keeps a filesystem busy after its export has gone.
[ ! -e /proc/fs/nfsd/threads ] || exportfs -f; umount -- "$1"
