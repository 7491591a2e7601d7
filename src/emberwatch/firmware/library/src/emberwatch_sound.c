/* Streaming log-mel features. Each frame is computed once, and only its levels are kept. */
#include "emberwatch_build.h"

#include "emberwatch.h"
#include "emberwatch_network.h"
#include "emberwatch_spectrum.h"

static int16_t pending[FRAME] __attribute__((aligned(4)));
static size_t pending_count;
static int16_t levels[FRAMES][BANDS]; /* A ring, whose oldest row is `next`. */
static size_t next;
static bool ready;

static void take_frame(const int16_t *samples) {
    frame_levels(samples, levels[next]);
    if (++next == FRAMES) next = 0, ready = true;
}

void emberwatch_sound_reset(void) { pending_count = next = 0, ready = false; }

bool emberwatch_sound_ready(void) { return ready; }

void emberwatch_sound_push(const int16_t *samples, size_t count) {
    while (count) {
        size_t taken = FRAME - pending_count < count ? FRAME - pending_count : count;
        if (FRAME == HOP && taken == FRAME) {
            take_frame(samples); /* No other frame needs these samples, so they need no copy. */
        } else {
            memcpy(pending + pending_count, samples, taken * sizeof *samples);
            pending_count += taken;
        }
        if (pending_count == FRAME) {
            take_frame(pending);
            pending_count = FRAME - HOP;
            for (int at = 0; at < FRAME - HOP; at += HOP) /* memmove is slower. */
                memcpy(pending + at, pending + at + HOP, HOP * sizeof *pending);
        }
        samples += taken, count -= taken;
    }
}

static int32_t band_sum(int band) {
    int32_t sum = 0;
#pragma GCC unroll 16
    for (int frame = 0; frame < FRAMES; frame++) sum += levels[frame][band];
    return sum;
}

static void to_steps(int8_t *restrict out, const int16_t *in, size_t rows, const int32_t *zeros) {
    for (; rows; rows--, in += BANDS, out += BANDS) {
#pragma GCC unroll 128
        for (int band = 0; band < BANDS; band++) {
            int32_t fine = in[band] - zeros[centre == CENTRE_BAND ? band : 0], step;
            /* Divides and saturates in one instruction, which GCC does not find. */
            __asm("ssat %0, #8, %1, asr %2" : "=r"(step) : "r"(fine), "i"(__builtin_ctz(FINE)));
            out[band] = (int8_t)step;
        }
    }
}

void emberwatch_sound_prepare(void) {
    int32_t zeros[BANDS] = {128 * FINE};
    int64_t total = 0;
    for (int band = 0; centre != CENTRE_NONE && band < BANDS; band++) {
        int32_t sum = band_sum(band);
        zeros[band] = sum / FRAMES, total += sum;
    }
    if (centre == CENTRE_WINDOW) zeros[0] = (int32_t)(total / (FRAMES * BANDS));
    for (int band = 0; band < BANDS; band++) zeros[band] -= FINE / 2; /* Rounds the steps. */

    int8_t *input = emberwatch_sound_network.input;
    to_steps(input, levels[next], FRAMES - next, zeros);
    to_steps(input + (FRAMES - next) * BANDS, levels[0], next, zeros);
}

int8_t emberwatch_sound_score(void) {
    emberwatch_sound_prepare();
    return emberwatch_run(&emberwatch_sound_network);
}
