# A name can hold a newline and never a slash, so "/\n" ends a line. Naming each owner would take most of the time.
cd -- "$1" || exit
stat -f -c "%S %b %f %a $(stat -c %d .)/" . || exit
find . -mindepth 1 -maxdepth 1 -exec stat -c '%f %s %Y %b %u %g %n/' {} +; [ -r . ]
