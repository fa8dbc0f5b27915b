#include "toolsets/storage/backends/xiraid.h"
#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

#define NO_HARDWARE 69

struct led_args {
    const struct host *host;
    const char *disk_id, *state;
    struct layout *layout;
    const struct block *disk;
};

static bool led_resolve(struct call *c, void *args)
{
    struct led_args *a = args;

    if (!*a->disk_id && text_is(a->state, "identify_on"))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "An empty disk_id only turns all LEDs off." NEXT "Name the disk.");
    if (!(a->layout = layout_load(c->w, a->host, LAYOUT_FILES)) ||
        (*a->disk_id && !(a->disk = layout_block(a->layout, a->disk_id))))
        return false;
    target_add(c, RESOURCE_OTHER, a->host, "drive LEDs");
    /* A drive is found by its light while a job works on it. */
    if (a->disk) {
        target_disk(c, a->layout, a->disk)->affected_only = true;
        a->disk = block_whole(a->disk);
    }
    return true;
}

static bool led_plan(struct call *c, void *args)
{
    const struct led_args *a = args;
    bool on = text_is(a->state, "identify_on");

    plan_describe(c, "Turn %s the LED of %s on %s.", on ? "on" : "off",
                  a->disk ? block_label(c->arena, a->disk) : "every disk", a->host->name);
    put_text(plan_change(c, "modify", "disk_led", a->disk ? a->disk->path : "all"), "after", a->state);
    plan_no_undo(c, "Call it again with the other state.");
    if (a->layout->backend == &xiraid_backend && !on)
        plan_warn(c, "xiRAID turns off the LEDs of all drives together.");
    return true;
}

static bool set_by_xiraid(struct call *c, const struct led_args *a, bool on)
{
    json_t *request = new_object(c->arena);

    if (on && a->disk)
        push_text(put_array(request, "drives"), a->disk->path);
    if (!xiraid_tell(c->w, a->host, "drive_locate", request))
        return false;
    say(c, on ? "xiRAID accepted the request; it cannot read an LED back."
              : "xiRAID was told to turn off the LEDs of all drives, as it cannot turn off one.");
    put_text(c->result, "result", "xiraid");
    return true;
}

static bool led_run(struct call *c, void *args)
{
    struct led_args *a = args;
    bool on = text_is(a->state, "identify_on");
    struct output said;

    put_text(c->result, "disk_id", a->disk ? a->disk->path : "");
    put_text(c->result, "state", a->state);
    if (a->layout->backend == &xiraid_backend)
        return set_by_xiraid(c, a, on);
    if (!host_run(c->w, a->host,
                  &(struct command){WORDS(on ? "1" : "0", a->disk ? a->disk->name : ""), disk_led_sh,
                                    .changes = true},
                  &said))
        return false;
    if (said.status == NO_HARDWARE)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s has no LED that %s can drive." NEXT
                    "It needs an SES enclosure, or ledctl with VMD or NPEM. Find the drive by its serial.",
                    a->disk ? a->disk->path : "The host", a->host->name);
    if (said.status != 0)
        return host_fail(c->w, a->host, "Setting the LED", &said);
    const char *way = text_trim(c->arena, said.out.data);
    put_text(c->result, "result", way);
    say(c,
        text_is(way, "enclosure") ? "The enclosure shows it as %s."
                                  : "ledctl accepted %s; it was not read back.",
        a->state);
    return true;
}

static const char *syntax_disk_or_empty(const char *text)
{
    return text_made_of(text, "/._-:+ ") ? NULL : "a disk's path or serial, or empty";
}

const struct tool tool_disk_set_led = {
    .name = "disk_set_led",
    .summary = "Turn a disk's locate LED on or off.",
    .example = "{\"host\":\"local\",\"disk_id\":\"/dev/sda\",\"state\":\"identify_on\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_NO_READBACK,
    PARAMS(struct led_args, {HOST_FIELD(struct led_args)},
           {FIELD(struct led_args, disk_id), .required = true, .names = RESOURCE_DISK, .free_text = true,
            .syntax = syntax_disk_or_empty, .help = "Path or serial; empty for all."},
           {FIELD(struct led_args, state), .required = true, .choices = WORDS("identify_on", "identify_off"),
            .help = "Of the LED."}),
    .resolve = led_resolve,
    .plan = led_plan,
    .run = led_run,
};
