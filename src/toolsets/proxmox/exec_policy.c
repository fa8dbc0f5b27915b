#include "toolsets/proxmox/exec_policy.h"

#include "base/path.h"
#include "gate/protect.h"
#include "toolsets/linux/shell/blocklist.h"
#include "toolsets/linux/shell/judge.h"
#include "toolsets/linux/shell/rules.h"

static bool check_words(struct call *c, const struct sketch *sketch)
{
    struct words rules = get_words(c->arena, get(c->config->settings, "commands"), "deny");

    EACH (one, sketch) {
        const char *rule = rules_deny(c->arena, &rules, &one->words);

        if (rule)
            return deny(c->w, "commands.deny",
                        "The admin has forbidden `%s`." NEXT "No approval changes that. Tell the user.", rule);
    }
    EACH (word, &sketch->words) {
        const char *path = strchr(*word, '/');

        if (path && path_is_secret(c->arena, c->config, path_clean(c->arena, path)))
            return path_refuse_secret(c, path, path);
    }
    return true;
}

static const char *unseen_files(const struct line *line, const struct findings *findings)
{
    EACH (stage, line)
        EACH (word, &stage->words)
            if (word->glob && (word->expands || line->folder))
                return "a glob's files cannot be seen in a guest beforehand";
    EACH (read, &findings->reads)
        if (read->deep)
            return "a folder's files cannot be seen in a guest beforehand";
    return NULL;
}

static bool admit_reads(struct call *c, const struct findings *findings)
{
    EACH (read, &findings->reads) {
        const char *path = path_clean(c->arena, read->path), *why = path_refusal(c->arena, c->config, path);

        if (path_is_secret(c->arena, c->config, path))
            return path_refuse_secret(c, read->path, path);
        if (why && !read->unseen)
            return deny(c->w, "files.readable",
                        "The content of %s may not be read: %s." NEXT
                        "The admin can add its folder to files.readable.",
                        path, why);
    }
    return true;
}

static void add_named(struct call *c, const struct sketch *sketch)
{
    EACH (word, &sketch->words) {
        struct target named = {**word == '/' ? RESOURCE_PATH : RESOURCE_SERVICE, NULL, *word, .bystander = true,
                               .takes_down = true};

        if (protect_covers(c, &named))
            *target_add(c, named.kind, NULL, *word) = named;
    }
}

bool exec_judge(struct call *c, const char *command, const char **ret_script)
{
    const json_t *settings = get(c->config->settings, "commands");
    struct words allowed = get_words(c->arena, settings, "allow");
    struct sketch sketch = sketch_of(c->arena, command);
    struct line line;
    struct findings findings = {.fault = line_parse(c->arena, command, &line)};

    if (!findings.fault && line_judge(c->arena, &line, &allowed, &findings))
        findings.fault = unseen_files(&line, &findings);
    *ret_script = findings.fault ? command : line_rebuild(c->arena, &line);
    const char *blocked =
        findings.fault || findings.by_admin ? blocklist_reason(c->arena, command, &sketch) : NULL;
    if (blocked) {
        plan_raise(c, TIER_BLACK, "%s", blocked);
        return true;
    }
    if (!check_words(c, &sketch))
        return false;
    if (findings.fault && (sketch.too_tangled || !text_is(get_text(settings, "unlisted"), "ask")))
        return deny(c->w, "commands.unlisted",
                    "The command is not a listed read: %s." NEXT
                    "The admin can add it to commands.allow, or set commands.unlisted: ask.",
                    sketch.too_tangled ? "it nests too deeply to be judged" : findings.fault);
    if (findings.fault) {
        plan_raise(c, TIER_RED, "The command is not a listed read: %s.", findings.fault);
        plan_destroys(c);
    }
    if (findings.fault || findings.by_admin) {
        add_named(c, &sketch);
        plan_reaches_anything(c);
    }
    return admit_reads(c, &findings);
}
