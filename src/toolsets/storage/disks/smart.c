#include "toolsets/storage/disks/smart.h"

#include "toolsets/storage/lenient_json.h"

#define KELVIN 273

json_t *smart_sections(struct arena *a, const char *printed)
{
    json_t *sections = new_object(a);

    for (const char *at = strstr(printed, "\n@@ "), *next; at; at = next) {
        const char *path = at + strlen("\n@@ "), *body = path + strcspn(path, "\n");

        next = strstr(body, "\n@@ ");
        put_text(sections, arena_strndup(a, path, (size_t)(body - path)),
                 text_trim(a, arena_strndup(a, body, next ? (size_t)(next - body) : strlen(body))));
    }
    return sections;
}

/* Leniently: nvme-cli repeats keys, and prints counters that pass 64 bits. */
static json_t *object_in(struct arena *a, const char *printed)
{
    const char *start = strchr(printed, '{');
    json_t *value = start ? json_loads(start, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, NULL) : NULL;

    return value ? keep(a, value) : NULL;
}

static const char *complaint_in(const json_t *report)
{
    const char *said = get_text(json_array_get(get(get(report, "smartctl"), "messages"), 0), "string");

    return said ? said : "no reason given";
}

static bool smartctl_failed(const json_t *report)
{
    return lenient_int_or(get(get(report, "smartctl"), "exit_status"), 0) & 3;
}

json_t *drive_json(struct work *w, const struct host *host, const char *const argv[])
{
    struct output said;

    if (!host_run(w, host, &(struct command){argv, .timeout_ms = 60000}, &said))
        return NULL;
    json_t *report = object_in(w->arena, said.out.data);
    /* Most bits of smartctl's status are findings, not failures. */
    if (report && (get(report, "smartctl") ? !smartctl_failed(report) : said.status == 0))
        return report;
    if (get(report, "smartctl"))
        said.err = bytes_of(complaint_in(report));
    host_fail(w, host, argv[0], &said);
    return NULL;
}

static void find(struct arena *a, struct smart *smart, enum health status, const char *what)
{
    smart->status = MAX(smart->status, status);
    smart->summary = smart->summary ? arena_printf(a, "%.1000s; %s", smart->summary, what) : what;
}

static void judge_nvme(struct arena *a, const json_t *threshold, struct smart *smart)
{
    static const char *const warnings[] = {
        "spare capacity is low",   "the temperature is out of range",   "reliability is degraded",
        "it has turned read-only", "its volatile memory backup failed", "its persistent memory is read-only"};
    int64_t bits, spare = lenient_int_or(get(smart->health, "available_spare_pct"), 100);

    if (!lenient_int(get(smart->health, "critical_warning"), &bits))
        bits = 0;
    else
        smart->status = HEALTH_OK;
    if (bits)
        find(a, smart, HEALTH_CRIT, arena_printf(a, "critical warning %" PRId64, bits));
    for (size_t bit = 0; bit < COUNT(warnings); bit++)
        if (bits & (1 << bit))
            find(a, smart, HEALTH_CRIT, warnings[bit]);
    /* A virtual drive keeps no spare blocks, and gives 0 for both the spare and its threshold. */
    if (spare < 20 && (spare || lenient_int_or(threshold, 1)))
        find(a, smart, spare < 10 ? HEALTH_CRIT : HEALTH_WARN, arena_printf(a, "%" PRId64 "%% spare", spare));
    if (get_int(smart->health, "media_errors"))
        find(a, smart, HEALTH_WARN,
             arena_printf(a, "%" PRId64 " media errors", get_int(smart->health, "media_errors")));
    if (get_int(smart->health, "percent_used") >= 100)
        find(a, smart, HEALTH_WARN, "its rated endurance is used up");
}

static const json_t *either(const json_t *log, const char *key, const char *other)
{
    return get(log, key) ? get(log, key) : get(log, other);
}

/* nvme-cli gives kelvin, and smartctl degrees Celsius. */
static void read_nvme(struct arena *a, const json_t *log, int64_t zero, struct smart *smart)
{
    int64_t temperature;

    if (lenient_int(get(log, "temperature"), &temperature) && (temperature || !zero))
        put_int(smart->health, "temperature_celsius", temperature - zero);
    put_lenient_int(smart->health, "available_spare_pct", either(log, "avail_spare", "available_spare"));
    put_lenient_int(smart->health, "percent_used", either(log, "percent_used", "percentage_used"));
    for (const char *const *key =
             WORDS("media_errors", "critical_warning", "power_on_hours", "unsafe_shutdowns");
         *key; key++)
        put_lenient_int(smart->health, *key, get(log, *key));
    judge_nvme(a, either(log, "spare_thresh", "available_spare_threshold"), smart);
}

/* Vendors give these numbers other meanings too, so smartctl's name for the attribute must agree. */
static const char *counter_of(int64_t id, const char *name)
{
    if (name && !text_matches_any(
                    name, WORDS("*Realloc*", "*Retired*", "*Bad_Bl*", "*Unc*", "*Pending*", "*Fail*", "*_UE*")))
        return NULL;
    return id == 5     ? "reallocated_sectors"
           : id == 187 ? "media_errors"
           : id == 197 ? "pending_sectors"
           : id == 198 ? "uncorrectable_sectors"
                       : NULL;
}

/* Some drives pack several numbers into the raw value, and its text starts with the count. */
static bool count_in(const json_t *raw, int64_t *ret)
{
    const char *shown = get_text(raw, "string");

    if (!shown || !isdigit((unsigned char)*shown) || text_starts(shown, "0x"))
        return lenient_int(raw, ret);
    *ret = text_int(shown);
    return true;
}

static void put_count(struct arena *a, struct smart *smart, const char *counter, int64_t count)
{
    put_int(smart->health, counter, count);
    if (count)
        find(a, smart, HEALTH_WARN, arena_printf(a, "%" PRId64 " %s", count, text_swap(a, counter, "_", ' ')));
}

static void read_attribute(struct arena *a, const json_t *attribute, struct smart *smart)
{
    int64_t id = lenient_int_or(get(attribute, "id"), 0), left = lenient_int_or(get(attribute, "value"), -1),
            count;
    const char *name = get_text(attribute, "name"), *counter = counter_of(id, name);

    if (text_is(get_text(attribute, "when_failed"), "now"))
        find(a, smart, HEALTH_CRIT, arena_printf(a, "%s is past its threshold", name ? name : "an attribute"));
    if (counter && count_in(get(attribute, "raw"), &count))
        put_count(a, smart, counter, count);
    /* Before 7.5 smartctl gives no endurance_used. These count down from 100, and many stop at 1. */
    if (name && left >= 0 && left <= 100 &&
        text_matches_any(name, WORDS("SSD_Life_Left*", "Wear_Leveling*", "Media_Wearout_Indicator")))
        put_int(smart->health, "percent_used", 100 - left);
}

static void read_scsi(struct arena *a, const json_t *report, struct smart *smart)
{
    int64_t count, errors = -1;

    if (lenient_int(get(report, "scsi_grown_defect_list"), &count))
        put_count(a, smart, "grown_defects", count);
    EACH_MEMBER (operation, counters, get(report, "scsi_error_counter_log"))
        if (lenient_int(get(counters, "total_uncorrected_errors"), &count))
            errors = MAX(errors, 0) + MIN(MAX(count, 0), INT32_MAX);
    if (errors >= 0)
        put_count(a, smart, "media_errors", errors);
}

static void read_smartctl(struct arena *a, const json_t *report, struct smart *smart)
{
    const json_t *passed = get(get(report, "smart_status"), "passed");
    int64_t used, temperature = lenient_int_or(get(get(report, "temperature"), "current"), 0);

    /* A SCSI disk without a sensor gives 0. */
    if (temperature)
        put_int(smart->health, "temperature_celsius", temperature);
    put_lenient_int(smart->health, "power_on_hours", get(get(report, "power_on_time"), "hours"));
    put(smart->health, "passed", json_is_boolean(passed) ? passed : json_null());
    smart->status = json_is_true(passed) ? HEALTH_OK : HEALTH_UNKNOWN;
    if (json_is_false(passed))
        find(a, smart, HEALTH_CRIT, "it reports that it is failing");
    EACH_ITEM (attribute, get(get(report, "ata_smart_attributes"), "table"))
        read_attribute(a, attribute, smart);
    read_scsi(a, report, smart);
    if (lenient_int(get(get(report, "endurance_used"), "current_percent"), &used) ||
        lenient_int(get(report, "scsi_percentage_used_endurance_indicator"), &used))
        put_int(smart->health, "percent_used", used);
    if (get_int(smart->health, "percent_used") >= 99)
        find(a, smart, HEALTH_WARN, "its rated endurance is used up");
}

/* Before 7.3 smartctl has no smart_support, and a SCSI disk without SMART only lacks a verdict. */
static bool lacks_smart(const json_t *report)
{
    if (get(report, "smart_support"))
        return json_is_false(get(get(report, "smart_support"), "available"));
    return text_is(get_text(get(report, "device"), "protocol"), "SCSI") && !smartctl_failed(report) &&
           !get(report, "smart_status");
}

bool smart_parse(struct work *w, const struct block *disk, const char *section, struct smart *ret)
{
    struct arena *a = w->arena;
    const json_t *report = section ? object_in(a, section) : NULL,
                 *nvme = get(report, "nvme_smart_health_information_log");
    const char *complaint = complaint_in(report);

    *ret = (struct smart){get(report, "smartctl") ? "smartctl" : "nvme-cli", new_object(a)};
    if (text_is(section, "missing"))
        return fail(w, ERR_NOT_FOUND,
                    "Reading %s needs %s, which is not installed." NEXT "Install it on the host.", disk->path,
                    block_is_nvme(disk) ? "nvme-cli or smartctl" : "smartctl");
    if ((ret->asleep = strstr(complaint, "STANDBY") || strstr(complaint, "SLEEP")))
        return true;
    if (lacks_smart(report) || strstr(complaint, "Unable to detect") || strstr(complaint, "Unknown USB") ||
        strstr(complaint, "please try adding"))
        return fail(w, ERR_UNSUPPORTED,
                    "%s has no SMART that can be read." NEXT
                    "It is virtual, or behind a bridge or a RAID controller.",
                    disk->path);
    if (!report || smartctl_failed(report) || get(report, "error"))
        return fail(w, ERR_FAILED,
                    "SMART of %s could not be read: %.300s" NEXT
                    "It needs root. Else the drive may be failing.",
                    disk->path,
                    get(report, "smartctl") ? complaint
                    : section && *section   ? section
                                            : "no answer");
    for (const char *const *key = WORDS("temperature_celsius", "available_spare_pct", "media_errors",
                                        "critical_warning", "power_on_hours", "unsafe_shutdowns");
         *key; key++)
        put_null(ret->health, *key);
    if (nvme || !get(report, "smartctl"))
        read_nvme(a, nvme ? nvme : report, nvme ? 0 : KELVIN, ret);
    else
        read_smartctl(a, report, ret);
    if (!ret->summary)
        ret->summary = ret->status == HEALTH_OK ? "no fault reported" : "it gives no verdict";
    return true;
}
