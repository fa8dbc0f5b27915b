# After several writes in a row, the copy from before the first is the one that is known to work.
. ./revert_sum.sh
set -e; umask 077; kept=/run/opsgate/unproven-$2; mkdir -p "$kept"; cd "$1/saved"
for saved in *; do
  if [ "$(cat "$kept/$saved/sum" 2>/dev/null)" != "$(sum "$saved/copy")" ]; then
    rm -rf "${kept:?}/$saved"; cp -a "$saved" "$kept/"
  fi
  sum "$(cat "$saved/path")" >"$kept/$saved/sum"
done
