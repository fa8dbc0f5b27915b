#include "base/formats/path.h"
#include "gate/tool/paths.h"
#include "host/revert/guard.h"
#include "toolsets/linux/settings/settings.h"
#include "transport/shell/survey.h"

/* The last name wins, and the distributions' own files start with a number. */
#define OWN_FILE "/etc/sysctl.d/zz-opsgate.conf"
#define FORMER_FILE "/etc/sysctl.conf"

/* sysctl.d(5): a name whose first mark is a dot has its dots and slashes swapped. */
static const char *kernel_file(struct arena *a, const char *name)
{
    char *path = arena_strdup(a, name);

    for (char *at = path; *at && name[strcspn(name, "./")] == '.'; at++)
        *at = (char)(*at == '.' ? '/' : *at == '/' ? '.' : *at);
    return arena_printf(a, "/proc/sys/%s", path);
}

/* The kernel parts several numbers with tabs. */
static const char *plain_value(struct arena *a, const char *text)
{
    struct words words = text_split(a, text, " \t\r\n");

    return text ? words_join(a, &words, " ") : NULL;
}

static bool sets(struct arena *a, const char *line, const char *name)
{
    const char *key = text_trim(a, arena_strndup(a, line, strcspn(line, "=")));

    return strchr(line, '=') && text_is(kernel_file(a, key + (*key == '-')), kernel_file(a, name));
}

/* The file with `line`, which may be NULL, in place of those for that name. NULL when nothing is left. */
static const char *with_line(struct arena *a, const char *text, const char *name, const char *line)
{
    struct words lines = text_split(a, text, "\n");
    const char *changed = NULL;

    EACH (old, &lines)
        if (!sets(a, *old, name)) {
            changed = with_line_added(a, changed, *old);
        } else if (line) {
            changed = with_line_added(a, changed, line);
            line = NULL;
        }
    return line ? with_line_added(a, changed, line) : changed;
}

static const char *line_for(struct arena *a, const char *text, const char *name)
{
    struct words lines = text_split(a, text, "\n");
    const char **line = FIND(one, &lines, sets(a, *one, name));

    return line ? *line : NULL;
}

bool sysctl_resolve(struct call *c, void *args)
{
    struct setting_args *a = args;

    if (!a->name)
        return fail(c->w, ERR_INVALID_ARGUMENT, "sysctl needs name." NEXT "Give one, such as vm.swappiness.");
    const char *path = kernel_file(c->arena, a->name);
    if (!text_made_of(a->name, "._-/") || !text_is(path, path_clean(c->arena, path)))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s is no name of a kernel setting." NEXT "Give one, such as vm.swappiness.", a->name);
    if (path_refusal(c->arena, c->config, path) == PATH_SECRET)
        return path_refuse_secret(c, path, path);
    a->value = plain_value(c->arena, a->value);
    if (text_is(a->value, ""))
        return fail(c->w, ERR_INVALID_ARGUMENT, "value is blank." NEXT "Give the new setting.");
    target_add(c, RESOURCE_PATH, a->host, path);
    target_add(c, RESOURCE_PATH, a->host, OWN_FILE);
    return true;
}

static bool fail_unknown(struct call *c, const struct setting_args *a, const struct survey *s)
{
    struct words known = survey_paths(s, "%s/*", path_parent(c->arena, kernel_file(c->arena, a->name)));

    EACH (path, &known)
        *path = text_swap(c->arena, *path + strlen("/proc/sys/"), "/", '.');
    const char *nearest = text_nearest(a->name, &known);
    return fail(c->w, ERR_NOT_FOUND, "The kernel of %s has no setting %s." NEXT "%s", a->host->name, a->name,
                nearest ? arena_printf(c->arena, "Did you mean %s?", nearest)
                        : "Its module may not be loaded.");
}

static void weigh(struct call *c, const struct setting_args *a, const char *path)
{
    const char *name = path + strlen("/proc/sys/");

    if (text_in(name, WORDS("kernel/modprobe", "kernel/hotplug", "kernel/poweroff_cmd")) ||
        (text_is(name, "kernel/core_pattern") && *a->value == '|'))
        plan_warn(c, "The kernel runs the program that this names as root. This can hand out root.");
    if (text_in(name, WORDS("kernel/hostname", "kernel/domainname")))
        plan_block(c, "The action hostname sets the host's name.");
    if (text_in(name, WORDS("kernel/modules_disabled", "kernel/kexec_load_disabled")) ||
        (text_is(name, "kernel/unprivileged_bpf_disabled") && text_is(a->value, "1")) ||
        (text_is(name, "kernel/yama/ptrace_scope") && text_is(a->value, "3")))
        plan_block(c, "The kernel never takes this value back, so no revert could. Write it to a file in "
                      "/etc/sysctl.d, and reboot.");
    guard_announce(c, a->host);
}

bool sysctl_plan(struct call *c, void *args)
{
    struct setting_args *a = args;
    const char *path = kernel_file(c->arena, a->name);
    struct survey *s = survey_new(c->w, a->host);

    survey_want_files(s, WORDS(path, FORMER_FILE));
    survey_want_names(s, WORDS(arena_printf(c->arena, "%s/*", path_parent(c->arena, path))));
    if (!survey_take(s, 0) || !file_edit_load(c->w, a->host, OWN_FILE, &a->file))
        return false;
    if (!survey_has(s, "%s", path))
        return fail_unknown(c, a, s);
    if (!(a->before = plain_value(c->arena, survey_file(s, "%s", path))) || !*a->before ||
        text_is(a->name, "vm.drop_caches"))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s shows no value on %s that could be put back." NEXT
                    "It may be a trigger and no setting, or the account may not be root.",
                    a->name, a->host->name);
    const char *line =
        c->restore ? get_text(c->restore, "line") : arena_printf(c->arena, "%s = %s", a->name, a->value);
    a->file.after = with_line(c->arena, a->file.before, a->name, line);
    put_text(setting_describe(c, a, a->name), "name", a->name);
    put_text(plan_save(c), "line", line_for(c->arena, a->file.before, a->name));
    file_edit_plan(c, &a->file);
    plan_rests_on(c, "file", a->file.before);
    if (text_is(a->before, a->value) && text_is(a->file.before, a->file.after))
        plan_nothing_to_do(c, "%s on %s is %s already, also after a reboot.", a->name, a->host->name, a->value);
    if (line && line_for(c->arena, survey_file(s, FORMER_FILE), a->name))
        plan_warn(c, FORMER_FILE
                  " sets it too. At a boot opsgate's file wins, but `sysctl -p` would set it back.");
    weigh(c, a, path);
    return true;
}

/* The file follows only once the kernel has taken the value as it is. */
static bool apply(struct call *c, const struct setting_args *a)
{
    const char *path = kernel_file(c->arena, a->name);
    struct output said;

    return host_must(c->w, a->host,
                     &(struct command){WORDS(path, a->value), sysctl_set_sh, .changes = true,
                                       .name = arena_printf(c->arena, "Setting %s", a->name)},
                     &said) &&
           setting_confirm(c, a, a->name, plain_value(c->arena, said.out.data)) &&
           file_edit_save(c->w, &a->file);
}

bool sysctl_run(struct call *c, void *args)
{
    const struct setting_args *a = args;
    struct guard guard = {
        a->host, words_of(c->arena, WORDS(OWN_FILE)),
        words_of(c->arena,
                 WORDS(shell_call(c->arena, sysctl_set_sh, WORDS(kernel_file(c->arena, a->name), a->before))))};

    return a->host->ssh ? guard_arm(c->w, &guard) && guard_settle(c, &guard, apply(c, a), a->host)
                        : apply(c, a);
}

bool sysctl_verify(struct call *c, void *args)
{
    const struct setting_args *a = args;
    const char *path = kernel_file(c->arena, a->name);
    struct survey *s = survey_new(c->w, a->host);

    survey_want_files(s, WORDS(path));
    return survey_take(s, 0) &&
           setting_confirm(c, a, a->name, plain_value(c->arena, survey_file(s, "%s", path)));
}
