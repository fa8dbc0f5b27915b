#include "toolsets/cloud/coolify/version.h"

#define TAG_LIMIT 128

enum stage { STAGE_OTHER, STAGE_DEV, STAGE_ALPHA, STAGE_BETA, STAGE_RC, STAGE_END, STAGE_NUMBER, STAGE_PATCH };

struct part {
    enum stage stage;
    int64_t number;
};

bool coolify_is_release(const char *version)
{
    return version && isdigit((unsigned char)*version) && version[strspn(version, DIGITS)] == '.' &&
           text_made_of(version, "._-") && strlen(version) <= TAG_LIMIT;
}

/* Takes the next run of digits or of letters. */
static struct part next_part(const char **at)
{
    static const struct {
        const char *start;
        enum stage stage;
    } words[] = {{"dev", STAGE_DEV}, {"a", STAGE_ALPHA}, {"b", STAGE_BETA},
                 {"rc", STAGE_RC},   {"RC", STAGE_RC},   {"p", STAGE_PATCH}};
    const char *part = *at + strspn(*at, "._-");
    size_t digits = strspn(part, DIGITS);

    *at = part + (digits ? digits : strcspn(part, DIGITS "._-"));
    if (digits)
        return (struct part){STAGE_NUMBER, text_int(part)};
    for (size_t i = 0; i < COUNT(words); i++)
        if (text_starts(part, words[i].start))
            return (struct part){words[i].stage};
    return (struct part){*part ? STAGE_OTHER : STAGE_END};
}

int coolify_version_order(const char *one, const char *other)
{
    while (*one || *other) {
        struct part left = next_part(&one), right = next_part(&other);

        if (left.stage != right.stage)
            return left.stage < right.stage ? -1 : 1;
        if (left.number != right.number)
            return left.number < right.number ? -1 : 1;
    }
    return 0;
}

bool coolify_installed_release(struct work *w, const struct host *host, const struct coolify_install *install,
                               const char **ret)
{
    struct output said;

    *ret = coolify_is_release(install->version) ? install->version : NULL;
    if (*ret)
        return true;
    if (!host_run(w, host, &(struct command){.script = coolify_version_sh, .limit = 4 * KIB}, &said))
        return false;
    struct words lines = text_split(w->arena, said.out.data, "\r\n\"'");
    EACH (line, &lines)
        if (coolify_is_release(*line) && (!*ret || coolify_version_order(*line, *ret) > 0))
            *ret = *line;
    return true;
}
