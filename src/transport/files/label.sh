# Gives a new name the SELinux label that the policy has for it. In a folder that someone has labelled by hand, the
# label that it has inherited is the right one.
label() {
  command -v restorecon >/dev/null || return 0
  ! command -v matchpathcon >/dev/null || matchpathcon -V -- "${1%/*}/" >/dev/null 2>&1 || return 0
  restorecon -- "$1" 2>/dev/null || :
}
