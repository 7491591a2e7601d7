/* Mirrors emberwatch.detect.decider, with each tick cut in two where it waits for a frame. */
#pragma once

#include "episodes.h"
#include "health.h"
#include "scene.h"

typedef struct {
    Rule rule;
    Episodes episodes;
    Health microphone;
    Camera camera;
    Scene scene;
    int32_t now, unbroken_s;
    Finding finding; /* This tick's, so far. */
    bool wants_score;
} Decider;

/* Whether the step that begins at `now` is listened to. */
static inline bool decider_awake(const Decider *d) {
    const RuleSettings *settings = d->rule.settings;
    return d->now % settings->period_s < settings->listen_s || rule_interested(&d->rule) ||
           d->episodes.open || (d->microphone.symptom && !d->microphone.fault);
}

/* Begins the next tick. Returns the score, if there is one. */
static inline int decider_listen(Decider *d, uint8_t symptom) {
    bool awake = decider_awake(d);
    d->now += STEP_S, d->finding = NOTHING;
    if (awake) health_note(&d->microphone, d->now, symptom, 0, SETTLE_S);
    d->unbroken_s = awake && !d->microphone.symptom ? d->unbroken_s + STEP_S : 0;
    if (d->unbroken_s < WINDOW_S) {
        rule_hear_nothing(&d->rule);
        return EMBERWATCH_NO_SCORE;
    }
    int score = emberwatch_sound_score();
    d->finding = rule_hear(&d->rule, score, d->camera.health.fault);
    return score;
}

static inline bool decider_wants_frame(Decider *d) {
    d->wants_score = rule_wants_look(&d->rule, d->now, d->microphone.fault);
    return (d->wants_score && !d->camera.health.fault) || camera_wants_frame(&d->camera, d->now);
}

static inline void decider_look(Decider *d, const emberwatch_view *view) {
    camera_inspect(&d->camera, d->now, view);
    if (d->camera.health.fault) {
        rule_stop_looking(&d->rule);
    } else if (view && d->wants_score) {
        int32_t stale_s = d->rule.settings->stale_s;
        bool stale = stale_s && scene_age(&d->scene, d->now, view) >= stale_s;
        int score = stale ? NO_EVIDENCE : view->score;
        Finding seen = rule_see(&d->rule, d->now, score, d->microphone.fault);
        if (seen.found) d->finding = seen;
    }
}
