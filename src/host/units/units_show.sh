# One at a time, since a name that systemctl cannot show would end its whole answer.
for unit; do systemctl show --property=Id,Names,FragmentPath,DropInPaths,SourcePath -- "$unit"; echo; done
