/* Turns a stream of findings into few reports. Mirrors emberwatch.detect.episodes. */
#pragma once

#include "rule.h"

typedef struct {
    uint8_t number;
    bool open, alarmed, closed;
    int32_t closed_at, found_at, confirmed_at, told_at, pause;
} Episodes;

static inline void episodes_close(Episodes *e, int32_t now) {
    if (e->open && !e->closed) e->closed = true, e->closed_at = now;
}

static inline bool is_over(const Episodes *e, int32_t now, Finding finding) {
    if (e->closed && now - e->closed_at >= CLOSED_S) return true;
    if (!finding.found) return now - e->found_at >= LAPSE_S;
    if (!finding.confirmed) return false;
    return e->alarmed ? now - e->confirmed_at > LAPSE_S : e->closed;
}

/* Whether the finding is worth a report. */
static inline bool is_told(Episodes *e, int32_t now, Finding finding, uint8_t *kind) {
    e->found_at = now;
    if (finding.confirmed) e->confirmed_at = now;
    if (!e->open || (finding.confirmed && !e->alarmed)) {
        if (!e->open) e->number++, e->open = true, e->closed = false;
        e->alarmed = finding.confirmed, e->pause = FIRST_REMINDER_S;
        *kind = finding.confirmed ? EMBERWATCH_ALARM : EMBERWATCH_SUSPECTED;
        return true;
    }
    if (e->closed || now - e->told_at < e->pause) return false;
    e->pause = least(2 * e->pause, LONGEST_REMINDER_S);
    *kind = e->alarmed ? EMBERWATCH_REMINDER : EMBERWATCH_SUSPECTED;
    return true;
}

/* Returns how many reports it wrote. */
static inline int episodes_update(Episodes *e, int32_t now, Finding finding,
                                  emberwatch_report reports[2]) {
    int count = 0;
    uint8_t kind;
    if (e->open && is_over(e, now, finding)) {
        e->open = false;
        reports[count++] = (emberwatch_report){EMBERWATCH_END, e->number, UNKNOWN, UNKNOWN};
    }
    if (finding.found && is_told(e, now, finding, &kind)) {
        e->told_at = now;
        reports[count++] = (emberwatch_report){kind, e->number, finding.sound, finding.picture};
    }
    return count;
}
