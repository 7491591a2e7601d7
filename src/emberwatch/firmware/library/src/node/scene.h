/* Tells a lamp from a fire. Mirrors emberwatch.detect.scene. */
#pragma once

#include "common.h"

typedef struct {
    emberwatch_view first;
    int32_t since;
} Scene;

static inline bool differs(const emberwatch_view *view, const emberwatch_view *first) {
    if (!first->framed || view->score - first->score >= CHANGED_SCORE) return true;
    int lowest = UINT8_MAX, highest = -UINT8_MAX;
    for (size_t i = 0; i < sizeof view->thumbnail; i++) {
        int change = view->thumbnail[i] - first->thumbnail[i];
        lowest = least(lowest, change), highest = most(highest, change);
    }
    return highest - lowest > CHANGED_GREYS;
}

static inline int32_t scene_age(Scene *s, int32_t now, const emberwatch_view *view) {
    if (differs(view, &s->first)) s->first = *view, s->since = now;
    return now - s->since;
}
