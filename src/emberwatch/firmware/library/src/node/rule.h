/* When to look, and what the scores amount to. Mirrors emberwatch.detect.rule. */
#pragma once

#include "common.h"
#include "settings.h"

typedef struct {
    bool found, confirmed;
    int16_t sound, picture;
} Finding;

static const Finding NOTHING = {0};

typedef struct {
    int length;
    int8_t scores[LONGEST_RUN];
} Evidence;

typedef struct {
    const RuleSettings *settings;
    Evidence sound, picture;
    bool woken;
    int woken_level, woken_chance;
    int seen;
    int32_t looked_at, rested_at;
} Rule;

static inline void append(Evidence *e, const SensorRule *rule, int score) {
    if (e->length == rule->count) memmove(e->scores, e->scores + 1, --e->length);
    e->scores[e->length++] = (int8_t)score;
}

static inline int level(const Evidence *e, const SensorRule *rule) {
    int sum = 0, lowest = INT8_MAX;
    for (int i = 0; i < e->length; i++) sum += e->scores[i], lowest = least(lowest, e->scores[i]);
    if (rule->averages) /* Rounded down. */
        return sum >= 0 ? sum / rule->count : (sum + 1) / e->length - 1;
    return e->length == rule->count ? lowest : NO_EVIDENCE;
}

static inline int mean_probability(const Evidence *e, const SensorRule *rule) {
    int32_t sum = 0, count = 0, lowest = least(level(e, rule), rule->threshold);
    for (int i = 0; i < e->length; i++)
        if (e->scores[i] >= lowest) sum += PROBABILITIES[e->scores[i] - INT8_MIN], count++;
    return sum / count;
}

static inline Rule rule_new(int sensitivity) {
    return (Rule){.settings = &RULES[sensitivity], .looked_at = LONG_AGO};
}

static inline bool rule_interested(const Rule *r) {
    int last = r->sound.length - 1;
    return r->picture.length ||
           (last >= 0 && r->sound.scores[last] >= r->settings->sound.threshold);
}

static inline Finding rule_hear(Rule *r, int score, bool blind) {
    const SensorRule *sound = &r->settings->sound;
    append(&r->sound, sound, score);
    int heard = level(&r->sound, sound), chance = mean_probability(&r->sound, sound);
    if (blind || !r->picture.length) r->woken = false;
    if (heard >= sound->threshold && !r->woken)
        r->woken = true, r->woken_level = heard, r->woken_chance = chance;
    if (heard < (blind ? sound->alone : sound->strong)) return NOTHING;
    return (Finding){true, false, chance, UNKNOWN};
}

static inline void rule_hear_nothing(Rule *r) {
    r->sound.length = 0;
    if (!r->picture.length) r->woken = false;
}

static inline bool confirms(const Rule *r, int seen) {
    return r->woken && seen >= r->settings->picture.threshold &&
           r->woken_level + seen >= r->settings->joint;
}

static inline bool rule_wants_look(const Rule *r, int32_t now, bool deaf) {
    bool worth_it = r->woken && (now >= r->rested_at || confirms(r, r->seen));
    bool eager = deaf || worth_it || r->picture.length;
    int32_t pause = eager ? r->settings->look_every_s : r->settings->patrol_s;
    return pause && now - r->looked_at >= pause;
}

static inline void rule_stop_looking(Rule *r) { r->picture.length = 0, r->woken = false; }

static inline Finding rule_see(Rule *r, int32_t now, int score, bool deaf) {
    const SensorRule *picture = &r->settings->picture;
    bool woken = r->woken;
    r->looked_at = now;
    if (woken) r->seen = score, r->rested_at = now + r->settings->rest_s;
    int suspicious = deaf ? picture->alone : picture->strong;
    if (score < (woken ? least(picture->threshold, suspicious) : suspicious)) {
        if (woken && !r->settings->sound.averages) r->sound.length = 0;
        rule_stop_looking(r);
        return NOTHING;
    }
    append(&r->picture, picture, score);
    if (r->picture.length < picture->count) return NOTHING;
    int seen = level(&r->picture, picture), chance = mean_probability(&r->picture, picture);
    bool confirmed = confirms(r, seen);
    rule_stop_looking(r);
    if (confirmed) return (Finding){true, true, r->woken_chance, chance};
    return seen >= suspicious ? (Finding){true, false, UNKNOWN, chance} : NOTHING;
}
