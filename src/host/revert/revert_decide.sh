# Prints "kept", "reverted" or "partly".
# The list of folders is split as words.
# shellcheck disable=SC2046
cd "$1" || exit
if [ "$2" = revert ]; then sh "$1/run" now >&2
elif [ "$2" != look ] && mkdir decided 2>/dev/null; then
  [ "$2" = confirm ] && rm -rf $(cat proves)
  echo kept
fi
if [ -f reverted ]; then [ -n "$(cat reverted)" ] && echo reverted || echo partly; fi
