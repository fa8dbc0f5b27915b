# With skip_if_unavailable, dnf passes over a repository that it cannot reach, and succeeds. The first run renews all
# that can be renewed, and the second tells whether any is left.
dnf -y makecache --refresh && exec dnf -y '--setopt=*.skip_if_unavailable=0' makecache
