/* What must outlive a power cut. Mirrors emberwatch.node.outbox, but holds one message of a kind. */
#pragma once

#include "policy.h"

enum { FORMAT = 1 }; /* Of the record below. A later one must still read this one. */

typedef struct {
    emberwatch_report report; /* Its kind is EMBERWATCH_HEARTBEAT while nothing waits here. */
    uint16_t sequence;
    int32_t tries, made_s, due_s;
} Waiting;

typedef struct {
    uint8_t format, episode, configured, sensitivity;
    uint16_t sequence, pause_s; /* The length of the last promise, or 0. */
    int32_t fire_s;
    Budget budget;
    Waiting alarm, suspected, reminder, end; /* A repeated `suspected` waits as a reminder. */
    uint32_t checksum;
} Ledger;

_Static_assert(sizeof(Ledger) == 108 && EMBERWATCH_HEARTBEAT == 0, "the format has changed");

static inline void ledger_store(Ledger *l) {
    l->checksum = checksum(l, offsetof(Ledger, checksum));
    emberwatch_board_store(l, sizeof *l);
}

/* Time begins again at 0. Nobody knows how long the power was off, so ages are unknown and no
 * airtime has accrued. */
static inline void ledger_load(Ledger *l, uint32_t random) {
    if (emberwatch_board_load(l, sizeof *l) != sizeof *l || l->format != FORMAT ||
        l->checksum != checksum(l, offsetof(Ledger, checksum)))
        *l = (Ledger){.format = FORMAT, .episode = (uint8_t)(random >> 16),
                      .sequence = (uint16_t)random, .fire_s = UNKNOWN,
                      .budget = {0, LEGAL_BURST_US, FAIR_BURST_US}};
    l->budget.at_s = l->alarm.due_s = 0;
    if (l->fire_s != UNKNOWN) l->fire_s = 0;
    l->alarm.made_s = l->suspected.made_s = l->reminder.made_s = l->end.made_s = UNKNOWN;
}
