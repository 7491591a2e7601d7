#pragma once

#include "constants.h"

#include <string.h>

enum { LONG_AGO = -2 * DAY_S }; /* Further back than any pause. */

static inline int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }

static inline int32_t most(int32_t a, int32_t b) { return a > b ? a : b; }

/* FNV-1a. */
static inline uint32_t checksum(const void *bytes, size_t size) {
    uint32_t sum = 2166136261u;
    for (size_t i = 0; i < size; i++) sum = (sum ^ ((const uint8_t *)bytes)[i]) * 16777619u;
    return sum;
}
