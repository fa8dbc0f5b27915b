/* The real gate and the real tools, on the made-up hosts of ../fuzz/world.h. Nothing leaves the process. */
#pragma once

#include "unit.h"

#include "../fuzz/world.h"
#include "gate/admin/review.h"

#define HOSTS "hosts: {web: {ssh: 127.0.0.2, groups: [front]}, db: {ssh: 127.0.0.3}, twin: {ssh: 127.0.0.3}}\n"
#define APP_CONF "@file /etc/app.conf\nport = 1\n"
#define WRITE(host) "{'host': '" host "', 'path': '/etc/app.conf', 'content': 'port = 2'}"

static const struct caller model = {
    .principal = "model", .role = ROLE_ADMIN, .source = "llm", .transport = "stdio"};

/* With a state of its own. `parts` describes the hosts. */
static inline const struct gate *made_up_gate(struct arena *a, const char *config, const char *parts)
{
    struct work w = {a};

    /* The environment is cleared next, and cmocka looks this up for each message. */
    if (env_value("CMOCKA_MESSAGE_OUTPUT"))
        cmocka_set_message_output(CM_OUTPUT_TAP);
    fuzz_move_home(scratch_folder(a));
    world_begin(a, bytes_of(parts));
    const struct gate *gate = gate_open(&w, fuzz_file(a, "config.yaml", bytes_of(config)), fuzz_toolsets);
    if (!gate)
        print_error("%s\n", w.failure.message);
    assert_non_null(gate);
    return gate;
}

/* JSON with ' for its quotes. */
static inline json_t *quoted(struct arena *a, const char *text)
{
    json_t *value = json_parse(a, bytes_of(text_swap(a, text, "'", '"')), NULL);

    assert_non_null(value);
    return value;
}

/* "ok", or the code of a failure with its rule: "PERMISSION_DENIED protected". */
static inline const char *outcome_of(struct arena *a, const json_t *envelope)
{
    if (get_bool(envelope, "success"))
        return "ok";
    return get(envelope, "rule")
               ? arena_printf(a, "%s %s", get_text(envelope, "code"), get_text(envelope, "rule"))
               : get_text(envelope, "code");
}

/* "ask red tier": the decision, the tier and the rule that `opsgate explain` gives. */
static inline const char *verdict_of(struct arena *a, const struct gate *gate, const char *tool,
                                     const char *arguments)
{
    const json_t *said = gate_explain(a, gate, &model, tool, quoted(a, arguments));

    return get(said, "decision") ? arena_printf(a, "%s %s %s", get_text(said, "decision"),
                                                get_text(said, "tier"), get_text(said, "rule"))
                                 : get_text(said, "error");
}
