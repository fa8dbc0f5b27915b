/* Who may say yes, what a yes is good for, and the states that a plan and a call go through. */
#include "made_up.h"

#include "gate/steps.h"

#define CONFIRMED "{'host': 'web', 'path': '/etc/app.conf', 'content': 'port = 2', 'confirmed': true}"

static const char *ask(struct arena *a, const struct gate *gate)
{
    const json_t *asked = gate_call(a, gate, &model, "file_write", quoted(a, WRITE("web")));

    assert_string_equal(outcome_of(a, asked), "APPROVAL_REQUIRED");
    return get_text(asked, "plan_id");
}

static const char *decided(struct arena *a, const struct gate *gate, bool approved, enum via via)
{
    const char *id = ask(a, gate);
    struct stored_plan plan;

    assert_true(
        review_decide(&(struct work){a}, gate, id, &(struct decision){approved, "admin", "user", via}, &plan));
    return id;
}

static const char *apply(struct arena *a, const struct gate *gate, const struct caller *caller, const char *id)
{
    return outcome_of(a, gate_call(a, gate, caller, "plan_apply", keep(a, json_pack("{ss}", "plan_id", id))));
}

static const char *content(void)
{
    return world_part(PART_FILE, "/etc/app.conf")->content.data;
}

TEST(only_the_ways_of_a_person_count_by_default)
{
    for (enum via via = VIA_NONE; via <= VIA_HOOK; via++) {
        const struct gate *gate = made_up_gate(a, HOSTS, APP_CONF);
        bool is_person = via != VIA_NONE && via != VIA_CHAT && via != VIA_HOOK;

        assert_string_equal(apply(a, gate, &model, decided(a, gate, true, via)),
                            is_person ? "ok" : "APPROVAL_REQUIRED");
        assert_string_equal(content(), is_person ? "port = 2" : "port = 1\n");
    }
}

TEST(confirmed_counts_only_where_the_policy_says_chat)
{
    static const char *const cases[][2] = {
        {"", "APPROVAL_REQUIRED"},
        {"approval: {by: chat}", "ok"},
        {"policy: [{tool: file_write, approval: chat}]", "ok"},
        {"policy: [{tool: file_write, hosts: [db], approval: chat}]", "APPROVAL_REQUIRED"},
        {"approval: {by: chat}\npolicy: [{tool: file_write, approval: human}]", "APPROVAL_REQUIRED"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct gate *gate = made_up_gate(a, arena_printf(a, HOSTS "%s\n", cases[i][0]), APP_CONF);

        assert_string_equal(outcome_of(a, gate_call(a, gate, &model, "file_write", quoted(a, CONFIRMED))),
                            cases[i][1]);
        assert_int_equal(world.changes, text_is(cases[i][1], "ok"));
    }
}

TEST(a_yes_is_for_one_run_by_the_one_who_asked)
{
    const struct gate *gate = made_up_gate(a, HOSTS, APP_CONF);
    const char *id = decided(a, gate, true, VIA_TERMINAL);
    struct caller other = model;

    other.principal = "other";
    assert_string_equal(apply(a, gate, &other, id), "PERMISSION_DENIED owner");
    assert_string_equal(apply(a, gate, &model, id), "ok");
    assert_string_equal(apply(a, gate, &model, id), "CONFLICT");
    assert_int_equal(world.changes, 1);
}

TEST(a_no_and_a_changed_file_both_end_a_plan)
{
    const struct gate *gate = made_up_gate(a, HOSTS, APP_CONF "@then\n@file /etc/app.conf\nport = 3\n");

    assert_string_equal(apply(a, gate, &model, decided(a, gate, false, VIA_TERMINAL)),
                        "PERMISSION_DENIED denied");
    const char *id = decided(a, gate, true, VIA_TERMINAL);
    world.changes++;
    assert_string_equal(apply(a, gate, &model, id), "CONFLICT");
    assert_string_equal(content(), "port = 3\n");
}

static int plannings;

static bool count_planning(struct call *c, void *args)
{
    (void)c, (void)args;
    return ++plannings;
}

static bool succeed(struct call *c, void *args)
{
    (void)c, (void)args;
    return true;
}

TEST(a_change_is_planned_when_asked_and_once_more_under_its_lock)
{
    struct gate *gate = (struct gate *)made_up_gate(a, HOSTS, APP_CONF);
    const struct tool counted = {"counted",      "Count.",         .tier = TIER_RED, .plan = count_planning,
                                 .run = succeed, .verify = succeed};
    struct stored_plan plan;

    *PUSH(a, &gate->tools) = (struct registered_tool){&counted, gate->toolsets[0], true};
    const char *id = get_text(gate_call(a, gate, &model, "counted", NULL), "plan_id");
    assert_int_equal(plannings, 1);
    assert_true(
        review_decide(&(struct work){a}, gate, id, &(struct decision){true, "admin", "user", VIA_API}, &plan));
    assert_string_equal(apply(a, gate, &model, id), "ok");
    assert_int_equal(plannings, 2);
}

TEST(a_plan_runs_only_from_approved_and_never_opens_again)
{
    const struct gate *gate = made_up_gate(a, HOSTS, APP_CONF);
    struct work w = {a};
    struct stored_plan plan;

    assert_true(plans_get(&w, gate->store, ask(a, gate), &plan));
    assert_false(plans_move(&w, gate->store, &plan, PLAN_RUNNING));
    assert_false(plans_move(&w, gate->store, &plan, PLAN_APPLIED));
    assert_true(plans_move(&w, gate->store, &plan, PLAN_APPROVED) &&
                plans_move(&w, gate->store, &plan, PLAN_RUNNING));
    for (int ended = 0; ended < 2; ended++) {
        for (enum plan_state state = PLAN_DRAFT; state <= PLAN_RUNNING; state++)
            assert_false(plans_move(&w, gate->store, &plan, state));
        assert_true(plans_finish(&w, gate->store, plan.id, ended ? PLAN_APPLIED : PLAN_FAILED, new_object(a)));
    }
    assert_true(plans_get(&w, gate->store, plan.id, &plan));
    assert_int_equal(plan.state, PLAN_FAILED);
}

TEST(a_planned_change_cannot_skip_to_its_run)
{
    const struct gate *gate = made_up_gate(a, HOSTS, APP_CONF);
    struct call_state *cs = call_new(a, gate, &model, "file_write", quoted(a, WRITE("web")));

    assert_true(pipeline_admit(cs) && pipeline_resolve(cs) && pipeline_plan(cs));
    int requests = world.requests;
    assert_false(pipeline_run(cs));
    assert_int_equal(cs->work.failure.code, ERR_INTERNAL);
    assert_int_equal(cs->stage, STAGE_PLANNED);
    assert_int_equal(world.requests, requests);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_ways_of_a_person_count_by_default),
        cmocka_unit_test(confirmed_counts_only_where_the_policy_says_chat),
        cmocka_unit_test(a_yes_is_for_one_run_by_the_one_who_asked),
        cmocka_unit_test(a_no_and_a_changed_file_both_end_a_plan),
        cmocka_unit_test(a_change_is_planned_when_asked_and_once_more_under_its_lock),
        cmocka_unit_test(a_plan_runs_only_from_approved_and_never_opens_again),
        cmocka_unit_test(a_planned_change_cannot_skip_to_its_run),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
