# The status 123 only means that a pattern matched nothing.
printf '%s\0' /dev/md/* /dev/mapper/* /dev/disk/by-*/* /dev/zvol/*/* /dev/zvol/*/*/* /dev/zvol/*/*/*/* | xargs -0 stat -c %N 2>/dev/null || [ $? = 123 ]
