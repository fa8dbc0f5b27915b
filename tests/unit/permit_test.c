/* Tools that break the gate's rules, and what the gate and the transports do about it. */
#include "unit.h"

#include "gate/gate.h"
#include "gate/tool/plan.h"
#include "store/audit/intent.h"
#include "transport/ansible/ansible.h"
#include "transport/http/grpc.h"
#include "transport/http/rest.h"
#include "transport/shell/stream.h"

struct touch_args {
    const struct host *host;
    const char *path, *when;
    bool reads;
};

static struct work kept_from_run;

static bool touch(struct work *w, const struct touch_args *a)
{
    return host_must(w, a->host, &(struct command){WORDS("touch", a->path), .changes = true}, NULL);
}

static bool touch_if(struct call *c, const struct touch_args *a, const char *now)
{
    return !text_is(a->when, now) || touch(c->w, a);
}

static bool resolve(struct call *c, void *args)
{
    const struct touch_args *a = args;

    target_add(c, RESOURCE_PATH, a->host, a->path);
    if (a->reads)
        call_only_reads(c);
    return touch_if(c, a, "resolve");
}

static bool plan(struct call *c, void *args)
{
    static int plannings;
    const struct touch_args *a = args;

    /* The second planning of a call is the one under its lock. */
    return touch_if(c, a, "plan") && (!text_is(a->when, "recheck") || ++plannings % 2 || touch(c->w, a));
}

static bool run(struct call *c, void *args)
{
    kept_from_run = work_for_cleanup(c->w);
    return touch_if(c, args, "run");
}

static bool verify(struct call *c, void *args)
{
    return touch_if(c, args, "verify");
}

#define TOUCH_TOOL(tool_name, ...) \
    &(const struct tool) \
    { \
        .name = tool_name, .summary = "Touch a file.", .resolve = resolve, .plan = plan, .run = run, \
        PARAMS(struct touch_args, {HOST_FIELD(struct touch_args)}, {PATH_FIELD(struct touch_args)}, \
               {FIELD(struct touch_args, when)}, {FIELD(struct touch_args, reads)}), \
        __VA_ARGS__ \
    }

static const struct toolset toolset = {
    "touch",
    (const struct tool *const[]){
        TOUCH_TOOL("change", .tier = TIER_YELLOW, .traits = TOOL_MAY_READ, .verify = verify),
        TOUCH_TOOL("read", .tier = TIER_GREEN),
        TOUCH_TOOL("asked_read", .tier = TIER_GREEN),
        TOUCH_TOOL("unchecked", .tier = TIER_YELLOW),
        NULL,
    },
};

static struct answer say_yes(void *context, struct arena *a, const struct question *question)
{
    (void)context, (void)a, (void)question;
    return (struct answer){ANSWER_YES, VIA_TERMINAL};
}

static struct answer say_yes_in_no_known_way(void *context, struct arena *a, const struct question *question)
{
    (void)context, (void)a, (void)question;
    return (struct answer){ANSWER_YES, VIA_NONE};
}

static const struct gate *open_gate(struct arena *a)
{
    static const struct toolset *const toolsets[] = {&toolset, NULL};
    const char *home = scratch_folder(a), *config = arena_printf(a, "%s/config.yaml", home);

    assert_int_equal(setenv("OPSGATE_STATE_DIR", arena_printf(a, "%s/state", home), 1), 0);
    assert_int_equal(fs_replace(a, config, bytes_of("policy: [{tool: asked_read, tier: red}]\n"), 0600), 0);
    const struct gate *gate = gate_open(&(struct work){a}, config, toolsets);
    assert_non_null(gate);
    return gate;
}

/* The call's code, and whether the file was made. */
static const char *outcome(struct arena *a, const struct caller *caller, const char *tool, const char *when,
                           bool reads)
{
    const char *path = arena_printf(a, "%s/touched", scratch_folder(a));
    json_t *arguments = keep(a, json_pack("{ss,ss,sb}", "path", path, "when", when, "reads", reads));
    enum error code = envelope_error(gate_call(a, open_gate(a), caller, tool, arguments));

    return arena_printf(a, "%s, %s", error_name(code), access(path, F_OK) == 0 ? "sent" : "not sent");
}

static const struct caller admin = {"admin", ROLE_ADMIN, "user", "cli", .ask = say_yes};

TEST(only_the_run_and_the_check_of_a_change_can_send_one)
{
    for (const char *const *when = WORDS("run", "verify"); *when; when++)
        assert_string_equal(outcome(a, &admin, "change", *when, false), "OK, sent");
    for (const char *const *when = WORDS("resolve", "plan", "recheck"); *when; when++)
        assert_string_equal(outcome(a, &admin, "change", *when, false), "INTERNAL, not sent");
    assert_string_equal(outcome(a, &admin, "change", "run", true), "INTERNAL, not sent");
    assert_string_equal(outcome(a, &admin, "read", "run", false), "INTERNAL, not sent");
    assert_string_equal(outcome(a, &admin, "asked_read", "never", false), "OK, not sent");
    assert_string_equal(outcome(a, &admin, "asked_read", "run", false), "INTERNAL, not sent");
}

TEST(a_permit_ends_with_its_change)
{
    assert_string_equal(outcome(a, &admin, "change", "run", false), "OK, sent");
    assert_non_null(kept_from_run.permit);
    assert_false(permit_use(&kept_from_run, "A late command"));
}

TEST(a_change_that_nothing_checks_is_not_run)
{
    assert_string_equal(outcome(a, &admin, "unchecked", "run", false), "INTERNAL, not sent");
}

TEST(a_yes_of_no_known_kind_is_none)
{
    struct caller caller = admin;

    caller.ask = say_yes_in_no_known_way;
    assert_string_equal(outcome(a, &caller, "asked_read", "never", false), "CONFLICT, not sent");
}

static bool gives_permit(struct work *w, struct store *store, enum durability durability)
{
    SCOPED(transaction_done) struct transaction t = {0};

    assert_true(transaction_begin(&t, w, store, durability));
    return intent_commit(&t, (struct record){.principal = "admin",
                                             .source = "user",
                                             .tool = "change",
                                             .tier = "red",
                                             .arguments = new_object(w->arena)});
}

TEST(only_an_intent_that_is_synced_gives_a_permit)
{
    struct store *store = open_gate(a)->store;
    struct work w = {a};
    SCOPED(transaction_done) struct transaction outer = {0};

    assert_true(gives_permit(&w, store, SYNCED));
    assert_false(gives_permit(&w, store, WRITTEN));
    assert_true(transaction_begin(&outer, &w, store, SYNCED));
    assert_false(gives_permit(&w, store, SYNCED));
}

static void assert_refused(struct work *w, bool sent)
{
    assert_false(sent);
    assert_int_equal(w->failure.code, ERR_INTERNAL);
    assert_non_null(strstr(work_clear_error(w), "no recorded intent covers it"));
}

TEST(no_transport_sends_a_change_without_a_permit)
{
    static const struct host here = {.name = "local"};
    struct rest *rest = rest_open(a, &(struct rest_server){"http://127.0.0.1:1"});
    struct work w = {a};
    struct rest_reply reply;
    struct ansible_report report;

    assert_refused(&w, host_must(&w, &here, &(struct command){WORDS("true"), .changes = true}, NULL));
    assert_refused(&w, stream_to_host(&w, &here, &(struct command){.script = ":"}, "it", 0));
    assert_refused(&w, rest_send(&w, rest, &(struct rest_request){"GET", "/", .changes = true}, &reply));
    for (const char *const *method = WORDS("POST", "PUT", "PATCH", "DELETE"); *method; method++)
        assert_refused(&w, rest_send(&w, rest, &(struct rest_request){*method, "/"}, &reply));
    assert_refused(&w, ansible_run(&w, &(struct ansible_play){.host = &here}, &report));
    assert_refused(&w, grpc_call(&w, &(struct grpc_server){0}, "raid_destroy", NULL, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_run_and_the_check_of_a_change_can_send_one),
        cmocka_unit_test(a_permit_ends_with_its_change),
        cmocka_unit_test(a_change_that_nothing_checks_is_not_run),
        cmocka_unit_test(a_yes_of_no_known_kind_is_none),
        cmocka_unit_test(only_an_intent_that_is_synced_gives_a_permit),
        cmocka_unit_test(no_transport_sends_a_change_without_a_permit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
