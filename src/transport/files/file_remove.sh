. ./folder_enter.sh
unmoved "./$2" "$3" || exit 75
rm -f "./$2"
