/* `opsgate init` looks for storage on each host that it got into. */
#include "gate/tool/interview.h"

#include "toolsets/storage/backends/xiraid.h"
#include "toolsets/storage/storage.h"
#include "transport/shell/host.h"

static bool ask_about(struct interview *i, const struct host *host, bool is_named)
{
    struct output said;

    if (!host_must(i->w, host, &(struct command){WORDS(XIRAID_ADDRESS_FILE), storage_signs_sh}, &said))
        return interview_go_on(i);
    struct words found = text_split(i->arena, said.out.data, "\n");
    bool wanted = is_named || found.count;
    if (!is_named && wanted &&
        !interview_yes(i,
                       arena_printf(i->arena, "%s has %s. Turn on the storage tools?", host->name,
                                    words_join(i->arena, &found, " and ")),
                       &wanted))
        return false;
    if (!wanted)
        return true;
    json_t *storage = put_object(interview_host(i, host->name), "storage");
    put_text(storage, "backend", words_have(&found, "xiRAID") ? "xiraid" : "md");
    if (words_have(&found, "xiRAID") && host->ssh)
        interview_tell(i, "xiRAID on %s may also need storage.grpc and storage.ca_file: see docs/storage.md.",
                       host->name);
    return true;
}

static bool ask(struct interview *i)
{
    bool is_given = interview_flag(i, "storage");
    struct words named = get_words(i->arena, i->flags, "storage");

    EACH (name, &named) {
        const struct host *host = hosts_find(&i->reached, *name);

        if (!host && !text_is(*name, "none"))
            return fail(i->w, ERR_INVALID_ARGUMENT,
                        "--storage names %s, which is no host that was reached." NEXT "Add it with --host.",
                        *name);
        if (host && !ask_about(i, host, true))
            return false;
    }
    EACH (host, &i->reached)
        if (!is_given && !ask_about(i, host, false))
            return false;
    return true;
}

const struct interviewer storage_interviewer = {
    (const struct param[]){
        {"storage", PARAM_WORDS, .help = "The hosts with storage, or none; detected unless given."}, {0}},
    ask};
