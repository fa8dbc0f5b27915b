# Takes lines of "LABEL PATH". Each is changed from inside its folder, so that no link leads elsewhere.
while IFS= read -r line; do
  path=${line#* }; folder=${path%/*}
  cd -P -- "${folder:-/}" && [ "$PWD" = "${folder:-/}" ] && chcon -h -- "${line%% *}" "./${path##*/}" || exit
done
