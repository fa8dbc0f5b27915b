#include "host/probe/certificate.h"

#include "base/clock.h"

#include <time.h>

int64_t certificate_end(struct arena *a, const char *printed)
{
    const char *end = text_value(a, printed, "notAfter", '=');
    struct tm moment = {0};

    return end && strptime(end, "%b %d %H:%M:%S %Y", &moment) ? timegm(&moment) : 0;
}

int64_t certificate_days_left(int64_t end_s)
{
    int64_t left_ms = end_s * 1000 - clock_now_ms();

    return left_ms / DAY_MS - (left_ms < 0);
}
