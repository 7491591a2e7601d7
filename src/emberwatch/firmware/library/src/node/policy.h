/* When a node may send. Mirrors emberwatch.radio.policy. */
#pragma once

#include "common.h"

typedef struct {
    int32_t at_s, legal_us, fair_us;
} Budget;

static inline int32_t ceiling(int32_t amount, int32_t unit) { return (amount + unit - 1) / unit; }

static inline void refill(Budget *b, int32_t now) {
    int32_t passed = least(most(now - b->at_s, 0), DAY_S);
    b->legal_us = least(b->legal_us + passed * LEGAL_REFILL_US_PER_S, LEGAL_BURST_US);
    b->fair_us = least(b->fair_us + passed * FAIR_REFILL_US_PER_S, FAIR_BURST_US);
    b->at_s = now;
}

static inline int32_t wait_s(const Budget *b, int32_t airtime_us, Urgency urgency) {
    int32_t legal = urgency == URGENCY_ALARM ? airtime_us : 2 * airtime_us;
    int32_t fair = urgency == URGENCY_SUSPECTED ? airtime_us
                   : urgency == URGENCY_PROMPT  ? 2 * airtime_us
                   : urgency == URGENCY_FAULT   ? airtime_us + FAULT_LEAVES_US
                   : urgency == URGENCY_ROUTINE ? airtime_us + ROUTINE_LEAVES_US
                                                : 0;
    return most(0, most(ceiling(legal - b->legal_us, LEGAL_REFILL_US_PER_S),
                        ceiling(fair - b->fair_us, FAIR_REFILL_US_PER_S)));
}

static inline void spend(Budget *b, int32_t airtime_us) {
    b->legal_us -= airtime_us;
    b->fair_us = most(b->fair_us - airtime_us, 0);
}

static inline int32_t heartbeat_s(int32_t airtime_us) {
    return most(SHORTEST_HEARTBEAT_S, ceiling(airtime_us, HEARTBEAT_US_PER_S));
}

static inline int32_t retry_s(int32_t tries, int32_t airtime_us, int32_t sequence) {
    int32_t doubled = FIRST_RETRY_S << least(tries - 1, 16);
    return least(doubled + sequence % JITTER_S, heartbeat_s(airtime_us));
}

static inline int32_t pause_s(const Budget *b, int32_t airtime_us, Urgency urgency,
                              int32_t since_fire_s) {
    int32_t longest = heartbeat_s(airtime_us);
    if (since_fire_s == UNKNOWN) return longest;
    bool prompt = urgency == URGENCY_SUSPECTED || urgency == URGENCY_PROMPT;
    Urgency next = urgency == URGENCY_ALARM ? URGENCY_OWED : prompt ? URGENCY_PROMPT : URGENCY_ROUTINE;
    int32_t affordable = wait_s(b, airtime_us, next);
    int32_t off_time = ceiling(airtime_us, OFF_TIME_US_PER_S);
    return least(most(most(WATCH_S, since_fire_s), most(off_time, affordable)), longest);
}

static inline int32_t resume_s(int32_t pause) { return pause < SHORTEST_HEARTBEAT_S ? 0 : pause; }
