# Removes each of these folders that is empty, and prints the others that are there.
for folder; do
  [ ! -e "$folder" ] || (cd -P -- "$folder" && [ "$PWD" = "$folder" ] && cd .. && rmdir "./${folder##*/}") 2>/dev/null ||
    echo "$folder"
done
