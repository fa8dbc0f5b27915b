/* libmicrohttpd, loaded on first use. */
#pragma once

#include "base/work.h"

#include <microhttpd.h>

/* clang-format off */
#define MHD_FUNCTIONS(X) \
    X(start_daemon) X(quiesce_daemon) X(stop_daemon) X(get_daemon_info) X(get_connection_info) \
    X(lookup_connection_value) X(create_response_from_buffer) X(create_response_from_callback) \
    X(add_response_header) X(queue_response) X(destroy_response)
/* clang-format on */

struct libmicrohttpd {
#define MHD_POINTER(name) __typeof__(MHD_##name) *name;
    MHD_FUNCTIONS(MHD_POINTER)
};

/* Filled by mhd_load(). */
extern struct libmicrohttpd mhd;

bool mhd_load(struct work *w);
