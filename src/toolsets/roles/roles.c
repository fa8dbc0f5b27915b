#include "toolsets/roles/roles.h"

#include "base/clock.h"
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "base/system/process.h"
#include "gate/tool/doctor.h"
#include "toolsets/roles/catalog/catalog.h"

#define GET_ANSIBLE "Install the package ansible-core (apt, dnf or zypper), or set roles.ansible_playbook."
#define GET_ROLES \
    "Install ansible-linux-system-roles (SUSE), linux-system-roles (Fedora) or rhel-system-roles (RHEL), " \
    "or run `ansible-galaxy collection install fedora.linux_system_roles`. For your own roles, set " \
    "roles.paths."

static const char *check_folder(struct arena *a, const json_t *value)
{
    (void)a;
    return strpbrk(json_string_value(value), ":${")
               ? "cannot hold :, $ or {, which Ansible would interpret; give several folders as a list"
               : NULL;
}

static const char *check_role_glob(struct arena *a, const json_t *value)
{
    const char *glob = json_string_value(value);

    return text_made_of(glob, "._-*?[]!")
               ? NULL
               : arena_printf(a, "must hold names of roles or globs, one in each item, not `%s`", glob);
}

static const char *check_python(struct arena *a, const json_t *value)
{
    return text_made_of(json_string_value(value), "/._-+") ? setting_absolute(a, value)
                                                           : "must be the path of a program";
}

static const struct setting role_settings[] = {
    {"paths", SET_PATH, .list = true, .trusted = true, .check = check_folder},
    {"collections_paths", SET_PATH, .list = true, .trusted = true, .check = check_folder},
    {"ansible_playbook", SET_PATH, .trusted = true},
    {"allow", SET_TEXT, .list = true, .check = check_role_glob},
    {"preview", SET_TEXT, .list = true, .check = check_role_glob},
    {"become", SET_BOOL},
    {"timeout", SET_DURATION, .min = 1000, .max = DAY_MS},
    {"templates", SET_TEXT, .choices = WORDS("refuse", "literal")},
    {0},
};

static const struct setting settings[] = {
    {"roles", SET_MAP, .members = role_settings},
    {"hosts", SET_NAMED, .members = (const struct setting[]){{"python", SET_TEXT, .check = check_python}, {0}}},
    {0},
};

static const struct prompt prompts[] = {
    {"system_roles", "Rules for configuring hosts with Ansible roles.", NULL,
     "You configure Linux hosts with Ansible roles, through opsgate's tools and in no other way. A working"
     " system comes first: change what was asked for and nothing else.\n"
     "1. When unsure what is installed, call list_available_roles.\n"
     "2. Call get_role_documentation before you propose any variable. Use only the variables that it "
     "describes, as plain values, and leave the rest at their defaults unless the task depends on them.\n"
     "3. Call run_system_role with the role's full name. It answers with a plan and changes nothing yet. "
     "Show the user the host, each variable with its value, and the plan's warnings. Then stop, and wait "
     "for a clear yes.\n"
     "4. After the yes, do at once what the answer's hint says: repeat the call with confirmed: true, or "
     "call plan_apply once the user has approved the plan. Make a real tool call, not its text, and do not"
     " ask twice.\n"
     "5. If you get a job_id, follow it with job_get. Report in a few lines what changed. After a failure,"
     " give the cause and a fix.\n"
     "6. Describe the wanted state, so that a second run changes nothing. get_role_status shows drift "
     "later.",
     true},
    {0},
};

/* The roles that come with Ansible's own packages are for devices and products, and nobody chose them. */
static bool detect(struct arena *a, const struct config *config)
{
    struct places places = places_without_bundled(a, config);

    if (!places.program || catalog_read(a, &places, false).count)
        return places.program;
    if (!get(config->settings, "roles"))
        return false;
    places = places_of(a, config);
    return catalog_read(a, &places, true).count;
}

static void add_trusted(struct arena *a, const struct config *config, struct words *paths)
{
    struct places places = places_of(a, config);
    struct words folders =
        words_of(a, WORDS("/usr/share/ansible", fs_absolute(a, "~/.ansible", NULL), places.program));
    struct catalog catalog = catalog_read(a, &places, false);

    words_extend(a, &folders, &places.roles);
    words_extend(a, &folders, &places.collections);
    words_extend(a, &folders, &places.bundled);
    words_add_all(a, &folders, WORDS(fs_absolute(a, "~/.local/lib/python3*", NULL), "/usr/local/lib/python3*"));
    /* A link in one of them may lead anywhere. */
    EACH (role, &catalog) {
        const char *real = role->collection ? fs_real(a, role->collection) : role->folder;

        if (!path_covered_by(real, words_argv(a, &folders)))
            words_add(a, &folders, real);
        if (!path_within(role->folder, real))
            words_add(a, &folders, role->folder);
    }
    words_extend(a, paths, &folders);
}

static void check_program(struct work *w, const char *program, json_t *checks)
{
    struct finished done;
    const char *const *environment =
        WORDS("LC_ALL=C.UTF-8", "PATH=/usr/bin:/bin", arena_printf(w->arena, "HOME=%s", fs_home(w->arena)));

    if (!process_run(w, &(struct launch){WORDS(program, "--version"), environment, .folder = "/"}, bytes_of(""),
                     60000, &done))
        doctor_report_failure(checks, "ansible", w);
    else if (done.status != 0)
        doctor_report(
            checks, "ansible", DIAGNOSIS_FAIL,
            arena_printf(w->arena, "%s does not run: %s", program, text_last_line(w->arena, done.errors.data)),
            GET_ANSIBLE);
    else
        doctor_report(checks, "ansible", DIAGNOSIS_OK,
                      arena_strndup(w->arena, done.output.data, strcspn(done.output.data, "\n")), NULL);
}

/* A misspelt entry allows or previews nothing, and nobody is told. */
static void check_entries(struct arena *a, const struct config *config, const struct catalog *catalog,
                          json_t *checks)
{
    for (const char *const *key = WORDS("allow", "preview"); *key; key++)
        EACH_ITEM (glob, roles_setting(config, *key)) {
            const json_t *alone = keep(a, json_pack("[O]", glob));
            bool used = false;

            EACH (role, catalog)
                used |= role_is_listed(role, alone);
            if (!used)
                doctor_report(checks, "roles", DIAGNOSIS_WARN,
                              arena_printf(a, "%s in roles.%s matches no role.", json_string_value(glob), *key),
                              "Use the full name that `opsgate list available roles` shows, or the short one; "
                              "not an alias.");
        }
    for (const char *const *key = WORDS("paths", "collections_paths"); *key; key++)
        EACH_ITEM (folder, roles_setting(config, *key))
            if (access(json_string_value(folder), R_OK | X_OK) < 0)
                doctor_report(
                    checks, "roles", DIAGNOSIS_WARN,
                    arena_printf(a, "%s in roles.%s cannot be read.", json_string_value(folder), *key),
                    "Correct the path or its permissions.");
}

static void doctor(struct work *w, const struct config *config, bool on, json_t *checks)
{
    struct arena *a = w->arena;
    struct places places = places_of(a, config);
    struct catalog catalog = catalog_read(a, &places, true);
    bool wanted = on || get(config->settings, "roles");
    size_t count = 0;

    EACH (role, &catalog)
        count += !role->is_private;
    if (!places.program)
        doctor_report(checks, "ansible", wanted ? DIAGNOSIS_FAIL : DIAGNOSIS_OK,
                      "ansible-playbook is not installed. Only the roles toolset needs it.", GET_ANSIBLE);
    else if (on)
        check_program(w, places.program, checks);
    if (on ? count : catalog_read(a, &places, false).count)
        doctor_report(checks, "roles", DIAGNOSIS_OK, arena_printf(a, "%zu role%s found.", count, plural(count)),
                      NULL);
    else
        doctor_report(
            checks, "roles", wanted ? DIAGNOSIS_WARN : DIAGNOSIS_OK,
            count
                ? "Only the roles that came with Ansible are installed. `roles: {}` in the config offers them."
                : "No role is installed. Only the roles toolset needs any.",
            GET_ROLES);
    check_entries(a, config, &catalog, checks);
}

const struct toolset roles_toolset = {
    .name = "roles",
    .tools = (const struct tool *const[]){&tool_list_available_roles, &tool_get_role_documentation,
                                          &tool_run_system_role, &tool_get_role_status, NULL},
    .settings = settings,
    .prompts = prompts,
    .detect = detect,
    .doctor = doctor,
    .trusted = add_trusted,
};
