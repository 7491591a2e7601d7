/* Finds broken sensors, so that they cannot veto a fire. Mirrors emberwatch.detect.health. */
#pragma once

#include "common.h"

typedef struct {
    uint8_t symptom, fault;
    bool relapsed;
    int32_t since, settled_at;
} Health;

typedef struct {
    Health health;
    bool has_checksum, night;
    uint32_t checksum;
    int32_t sampled_at;
} Camera;

typedef struct {
    int32_t lowest, highest;
} Spread;

static const Spread NO_SAMPLES = {INT16_MAX, INT16_MIN};

static inline bool is_dead(const Spread *s) { return s->highest - s->lowest <= DEAD_SPREAD; }

/* It stops at the first sign of life, so a working microphone costs a few samples a step. */
static inline void widen(Spread *s, const int16_t *samples, size_t count) {
    for (; is_dead(s) && count; count--, samples++)
        s->lowest = least(s->lowest, *samples), s->highest = most(s->highest, *samples);
}

static inline void health_note(Health *h, int32_t now, uint8_t symptom, int32_t lasted_s,
                               int32_t settle_s) {
    bool dark = symptom == EMBERWATCH_DARK, settled = !h->symptom && now >= h->settled_at;
    if (settled || dark != (h->symptom == EMBERWATCH_DARK))
        h->since = now - lasted_s, h->relapsed = false;
    else if (symptom && !h->symptom)
        h->relapsed = true;
    if (symptom) h->settled_at = now + settle_s;
    h->symptom = symptom;
    if ((!symptom && !h->relapsed) || (dark && h->fault && h->fault != EMBERWATCH_DARK))
        h->fault = EMBERWATCH_HEALTHY;
    else if (symptom && !h->fault && now - h->since >= PATIENCE_S[symptom])
        h->fault = symptom;
}

static inline bool camera_wants_frame(const Camera *c, int32_t now) {
    bool ailing = c->health.symptom && c->health.symptom != EMBERWATCH_DARK;
    return now - c->sampled_at >= (ailing ? RECHECK_EVERY_S : LIVE_CHECK_EVERY_S);
}

static inline uint8_t symptom_of(const Camera *c, const emberwatch_view *view) {
    if (!view) return EMBERWATCH_STALLED;
    if (view->brightest < DARK_GREY && (view->darkest < view->brightest || c->night))
        return EMBERWATCH_DARK;
    if (view->brightest - view->darkest <= BLANK_SPREAD) return EMBERWATCH_BLANK;
    if (c->has_checksum && view->checksum == c->checksum) return EMBERWATCH_FROZEN;
    return EMBERWATCH_HEALTHY;
}

static inline void camera_inspect(Camera *c, int32_t now, const emberwatch_view *view) {
    uint8_t symptom = symptom_of(c, view);
    health_note(&c->health, now, symptom, symptom == EMBERWATCH_FROZEN ? now - c->sampled_at : 0, 0);
    c->sampled_at = now;
    if (view) {
        c->has_checksum = true, c->checksum = view->checksum;
        c->night = symptom == EMBERWATCH_DARK;
    }
}
