# The numbers in those lines of these files, or of the files in these folders, that may set a port.
for place; do
  for file in "$place" "$place"/*; do
    [ -f "$file" ] && head -c 65536 -- "$file" | grep -I -i -E '^[^#]*(port|listen|bind|addr|server)'
  done
done 2>/dev/null | grep -o -E '[0-9]{2,5}' | head -n 100
