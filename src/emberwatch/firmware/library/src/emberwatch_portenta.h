/* The clock and the mail of a Portenta H7, for the sketches of both cores. Include it once.
 * It has not been built with Arduino's core, nor run on a board. */
#pragma once

#include <Arduino.h>
#include <RPC.h>

#include "emberwatch_node.h"

/* All mail goes from one core to the other, as one raw RPC message. */
struct Letter {
    uint8_t task;
    emberwatch_mail mail;
};

/* For the checklist: what the M4 made of its last step. */
struct Step {
    int32_t score, peak, lost;
};

static rtos::Mail<emberwatch_mail, 8> queues[EMBERWATCH_SENDER + 1];

/* A sketch may watch its core's mail, coming and going. */
void on_mail(const emberwatch_mail &mail);

/* For `RPC.attach`, which calls it on a thread of its own. */
static void deliver(const uint8_t *bytes, size_t size) {
    Letter letter;
    if (size != sizeof letter) return;
    memcpy(&letter, bytes, size);
    if (emberwatch_mail *copy = queues[letter.task].try_alloc()) {
        *copy = letter.mail;
        queues[letter.task].put(copy);
    }
    on_mail(letter.mail);
}

uint32_t emberwatch_board_ms() { return millis(); }

void emberwatch_board_wake(emberwatch_task task, const emberwatch_mail *mail) {
    Letter letter = {(uint8_t)task, *mail};
    RPC.write((const uint8_t *)&letter, sizeof letter);
    on_mail(*mail);
}

/* While its threads wait, Mbed halts the core. */
bool emberwatch_board_sleep(emberwatch_task task, uint32_t ms, emberwatch_mail *mail) {
    const uint32_t CHUNK_MS = 16; /* By then the microphone has more samples. */
    if (task == EMBERWATCH_LISTENER && ms > CHUNK_MS) ms = CHUNK_MS;
    emberwatch_mail *oldest = queues[task].try_get_for(rtos::Kernel::Clock::duration_u32(ms));
    if (!oldest) return false;
    *mail = *oldest;
    queues[task].free(oldest);
    return true;
}
