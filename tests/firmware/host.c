/* The node on the host: its board and its networks are Python functions, set through these
 * pointers. It also exports the library's inline parts. */
#include "node/message.h"
#include "node/policy.h"

#define FORWARD(result, name, parameters, arguments) \
    result(*host_##name) parameters;                 \
    result emberwatch_##name parameters { return host_##name arguments; }

FORWARD(uint32_t, board_ms, (void), ())
FORWARD(void, board_wake, (emberwatch_task t, const emberwatch_mail *m), (t, m))
FORWARD(bool, board_sleep, (emberwatch_task t, uint32_t ms, emberwatch_mail *m), (t, ms, m))
FORWARD(void, board_microphone, (bool on), (on))
FORWARD(size_t, board_samples, (const int16_t **s, size_t most), (s, most))
FORWARD(const uint8_t *, board_frame, (void), ())
FORWARD(bool, board_join, (void), ())
FORWARD(int, board_data_rate, (void), ())
FORWARD(emberwatch_outcome, board_send, (const uint8_t *p, size_t size), (p, size))
FORWARD(size_t, board_receive, (uint8_t *p, size_t most), (p, most))
FORWARD(void, board_store, (const void *r, size_t size), (r, size))
FORWARD(size_t, board_load, (void *r, size_t most), (r, most))
FORWARD(int, board_battery, (void), ())
FORWARD(void, sound_reset, (void), ())
FORWARD(void, sound_push, (const int16_t *s, size_t count), (s, count))
FORWARD(int8_t, sound_score, (void), ())
FORWARD(int8_t, picture_score, (const uint8_t *pixels), (pixels))

/* Frames come at the network's size. */
void emberwatch_picture_resize(const uint8_t *frame, uint8_t *pixels) {
    memcpy(pixels, frame, EMBERWATCH_SIDE * EMBERWATCH_SIDE);
}

const size_t mail_size = sizeof(emberwatch_mail);
void *const exported[] = {encode, decode, refill, spend, wait_s, retry_s, pause_s, resume_s};
