/* Proxmox's values, whose JSON types vary from row to row. What is missing or odd is unknown, never zero. */
#pragma once

#include "base/json.h"

#define PVE_MIB (INT64_C(1) << 20)
#define PVE_GIB (INT64_C(1) << 30)

/* Forgiving, unlike json_parse(): one odd value must not cost a whole list. NULL when it is no JSON. */
json_t *pve_parse(struct arena *a, struct bytes text);

bool pve_number(const json_t *value, double *ret);
/* 0 when unknown. */
int64_t pve_int(const json_t *row, const char *key);
bool pve_flag(const json_t *row, const char *key);
/* A text or a number, without control characters. NULL when it is missing or empty. */
const char *pve_text(struct arena *a, const json_t *row, const char *key);
/* The same for what a program printed or a log holds, whose bytes Proxmox encodes as if each were a letter. */
const char *pve_printed(struct arena *a, const json_t *row, const char *key);
const char *pve_clean(struct arena *a, const char *text);
/* A list that is parted by commas, semicolons or blanks. */
struct words pve_list(struct arena *a, const json_t *row, const char *key);

/* Each leaves `name` out when the value is unknown. */
void copy_texts(struct arena *a, json_t *to, const json_t *row, const char *const keys[]);
void copy_int(json_t *to, const char *name, const json_t *row, const char *key);
void copy_scaled(json_t *to, const char *name, const json_t *row, const char *key, double unit);
void copy_share(json_t *to, const char *name, const json_t *row, const char *part, const char *whole);
void copy_time(struct arena *a, json_t *to, const char *name, const json_t *row, const char *key);
/* Without a fraction when it has none. */
void put_amount(json_t *to, const char *name, double value);

/* The value of `key` in "local:vm-1-disk-0,size=8G". A NULL key gives the part that has none. */
const char *pve_property(struct arena *a, const char *text, const char *key);
/* The text with that property at another value, or without it for a NULL value. The others stay. */
const char *pve_with_property(struct arena *a, const char *text, const char *key, const char *value);
/* "32G", "1.5T", "512 MiB"; a bare number is bytes. */
bool pve_size(const char *text, int64_t *ret_bytes);
bool pve_is_disk_key(const char *key);
/* The storage of a disk in a guest's config. NULL for a folder, a device and an empty drive. */
const char *pve_disk_storage(struct arena *a, const char *value);
/* Whether it is a folder or a device of the node. */
bool pve_disk_is_nodes_own(struct arena *a, const char *value);
/* Whether a backup leaves out this disk of a guest's config. */
bool pve_disk_is_skipped(struct arena *a, const char *key, const char *value);
/* "3 days" */
const char *pve_age(struct arena *a, int64_t then_seconds);
/* Whether the uptime in a status shows a boot since then. */
bool pve_booted_since(const json_t *status, int64_t steady_ms);
/* A sorted copy of the objects in `rows`. Numbers go by value, texts by bytes, and ties keep their order. */
json_t *pve_sorted(struct arena *a, const json_t *rows, const char *key, bool descending);
