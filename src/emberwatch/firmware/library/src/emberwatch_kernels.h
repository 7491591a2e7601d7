/* The cheapest kernel for each kind of layer, ours or CMSIS-NN's, on cores without Helium. Each
 * layer gets its own inlined copy, in which every size is a constant. */
#pragma once

#include "cmsis/arm_nnfunctions.h"
#include "cmsis/arm_nnsupportfunctions.h"

#include <stdbool.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

typedef struct {
    cmsis_nn_dims in, filter, out;
    cmsis_nn_tile stride, padding, dilation;
    cmsis_nn_activation range;
    int32_t in_zero, out_zero;
    const int8_t *weights;
    const int32_t *bias;
    cmsis_nn_per_channel_quant_params factors;
    cmsis_nn_context scratch;
} emberwatch_window;

INLINE uint32_t word_at(const int8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, 4);
    return word;
}

/* Adds bytes 0 and 2 of `four`, or 1 and 3 if `odd`, to the two halves of `pair`. */
INLINE uint32_t add_bytes(uint32_t pair, uint32_t four, bool odd) {
    uint32_t sum;
    if (odd) __asm("sxtab16 %0, %1, %2, ror #8" : "=r"(sum) : "r"(pair), "r"(four));
    else __asm("sxtab16 %0, %1, %2" : "=r"(sum) : "r"(pair), "r"(four));
    return sum;
}

/* The inputs of one output pixel: where they lie if that is in one piece, else in `copy`. */
INLINE const int8_t *patch_of(
    const emberwatch_window *w, const int8_t *in, unsigned pixel, int8_t *copy) {
    const int channels = w->in.c, span = w->filter.w * channels;
    const bool one_piece = span % 4 == 0 && w->filter.h == 1;
    if (one_piece && w->filter.w == 1 && w->out.h == w->in.h && w->out.w == w->in.w)
        return in + pixel * channels;
    const int y = w->out.h > 1 ? pixel / w->out.w : 0, x = pixel - y * w->out.w;
    const int top = y * w->stride.h - w->padding.h, left = x * w->stride.w - w->padding.w;
    if (w->dilation.w == 1 && left >= 0 && left + w->filter.w <= w->in.w && top >= 0 &&
        top + (w->filter.h - 1) * w->dilation.h < w->in.h) {
        in += (top * w->in.w + left) * channels;
        if (one_piece) return in;
#pragma GCC unroll 5
        for (int i = 0; i < w->filter.h; i++)
            memcpy(copy + i * span, in + i * w->dilation.h * w->in.w * channels, span);
        return copy;
    }
    for (int i = 0; i < w->filter.h; i++) {
        for (int j = 0; j < w->filter.w; j++) {
            const int row = top + i * w->dilation.h, column = left + j * w->dilation.w;
            int8_t *to = copy + i * span + j * channels;
            if (row >= 0 && row < w->in.h && column >= 0 && column < w->in.w)
                memcpy(to, in + (row * w->in.w + column) * channels, channels);
            else
                memset(to, w->in_zero, channels);
        }
    }
    return copy;
}

/* Adds the products of four weights to each lane's sum, and moves both pointers on. */
INLINE void accumulate(int32_t *sums, int lanes, const int8_t **weights, const uint32_t **wide) {
    uint32_t even, odd;
#define FOUR_WEIGHTS "ldr %[odd], [%[w]], #4\n sxtb16 %[even], %[odd]\n sxtb16 %[odd], %[odd], ror #8\n"
#define FOUR_LANES(pair)                                                                       \
    "ldm %[x]!, {r3-r6}\n smlad %0, r3, " pair ", %0\n smlad %1, r4, " pair ", %1\n"           \
    "smlad %2, r5, " pair ", %2\n smlad %3, r6, " pair ", %3\n"
#define OPERANDS [w] "+r"(*weights), [x] "+r"(*wide), [even] "=&r"(even), [odd] "=&r"(odd)
    if (lanes == 4)
        __asm(FOUR_WEIGHTS FOUR_LANES("%[even]") FOUR_LANES("%[odd]")
              : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]), OPERANDS
              : : "r3", "r4", "r5", "r6", "memory");
    else
        __asm(FOUR_WEIGHTS "ldm %[x]!, {r3, r4}\n smlad %0, r3, %[even], %0\n smlad %0, r4, %[odd], %0"
              : "+r"(sums[0]), OPERANDS : : "r3", "r4", "memory");
}

/* Rounds twice, as TensorFlow Lite does. `modest`: the sum can be doubled, and `shift` < 0. */
INLINE int8_t requantise(
    const emberwatch_window *w, int32_t sum, int32_t multiplier, int32_t shift, bool modest) {
    int32_t value;
    if (modest) {
        __asm("smmlar %0, %1, %2, %3" : "=r"(value) : "r"(2 * sum), "r"(multiplier), "r"(1 << ~shift));
        if (w->range.min < w->out_zero) value += sum >> 31; /* Halves round away from zero. */
        value >>= -shift;
    } else {
        value = arm_nn_requantize(sum, multiplier, shift);
    }
    __asm("ssat %0, #8, %1" : "=r"(value) : "r"(value + w->out_zero));
    if (w->range.min > -128) value = MAX(value, w->range.min);
    if (w->range.max < 127) value = MIN(value, w->range.max);
    return (int8_t)value;
}

/* Computes `lanes` pixels (4 or 1) at a time. Their inputs are widened to 16 bits once for all the
 * filters, and interleaved so that one load serves every lane. Filters are padded to whole words. */
INLINE void convolve(
    const emberwatch_window *w, const int8_t *in, int8_t *out, int lanes, bool modest) {
    const int words = (w->filter.h * w->filter.w * w->filter.c + 3) / 4, pixels = w->out.h * w->out.w;
    const uint32_t offsets = (uint16_t)-w->in_zero * 0x10001u;
    uint32_t *const widened = w->scratch.buf;
    for (int done = 0; done < pixels; done += lanes) {
        const int first = MIN(done, pixels - lanes); /* The last group may overlap the one before. */
        for (int lane = 0; lane < lanes; lane++) {
            const int8_t *patch = patch_of(w, in, first + lane, (int8_t *)(widened + 2 * lanes * words));
#pragma GCC unroll 6
            for (int i = 0; i < words; i++) {
                const uint32_t four = word_at(patch + 4 * i);
                widened[2 * i * lanes + lane] = add_bytes(offsets, four, false);
                widened[(2 * i + 1) * lanes + lane] = add_bytes(offsets, four, true);
            }
        }
        const int8_t *weights = w->weights;
        for (int channel = 0; channel < w->out.c; channel++) {
            const int32_t bias = w->bias[channel];
            int32_t sums[4] = {bias, bias, bias, bias};
            const uint32_t *wide = widened;
#pragma GCC unroll 12
            for (int i = 0; i < words; i++) accumulate(sums, lanes, &weights, &wide);
            const int32_t multiplier = w->factors.multiplier[channel], shift = w->factors.shift[channel];
            int8_t *to = out + first * w->out.c + channel;
#pragma GCC unroll 4
            for (int lane = 0; lane < lanes; lane++)
                to[lane * w->out.c] = requantise(w, sums[lane], multiplier, shift, modest);
        }
    }
}

INLINE int8_t rounded_mean(int sum, int count) {
    if (count > 1 && !(count & (count - 1)))
        return (sum + (sum >> 31) + count / 2) >> __builtin_ctz(count);
    return (sum > 0 ? sum + count / 2 : sum - count / 2) / count;
}

/* Four channels at once, with no padding or activation, in sums of 16 bits. */
INLINE void average_pool(const emberwatch_window *w, const int8_t *in, int8_t *out) {
    const int count = w->filter.h * w->filter.w;
    for (int y = 0; y < w->out.h; y++) {
        for (int x = 0; x < w->out.w; x++) {
            const int8_t *corner = in + (y * w->stride.h * w->in.w + x * w->stride.w) * w->in.c;
#pragma GCC unroll 2
            for (int channel = 0; channel < w->in.c; channel += 4, out += 4) {
                uint32_t even = 0, odd = 0;
                for (int i = 0; i < w->filter.h; i++) {
#pragma GCC unroll 8
                    for (int j = 0; j < w->filter.w; j++) {
                        const uint32_t four = word_at(corner + (i * w->in.w + j) * w->in.c + channel);
                        even = add_bytes(even, four, false), odd = add_bytes(odd, four, true);
                    }
                }
                out[0] = rounded_mean((int16_t)even, count);
                out[1] = rounded_mean((int16_t)odd, count);
                out[2] = rounded_mean((int32_t)even >> 16, count);
                out[3] = rounded_mean((int32_t)odd >> 16, count);
            }
        }
    }
}

/* The larger of each pair of bytes. */
INLINE uint32_t max_of_four(uint32_t a, uint32_t b) {
    uint32_t larger;
    __asm("ssub8 %0, %1, %2\n sel %0, %1, %2" : "=&r"(larger) : "r"(a), "r"(b) : "cc");
    return larger;
}

INLINE int inside(int index, int length) {
    return index < 0 ? 0 : index < length ? index : length - 1;
}

/* Four channels at once, with no activation. Padding repeats the edge: no maximum changes. */
INLINE void max_pool(const emberwatch_window *w, const int8_t *in, int8_t *out) {
    for (int y = 0; y < w->out.h; y++) {
        for (int x = 0; x < w->out.w; x++, out += w->in.c) {
            for (int channel = 0; channel < w->in.c; channel += 4) {
                uint32_t best = 0, four;
#pragma GCC unroll 4
                for (int i = 0; i < w->filter.h; i++) {
#pragma GCC unroll 8
                    for (int j = 0; j < w->filter.w; j++) {
                        const int row = inside(y * w->stride.h - w->padding.h + i, w->in.h);
                        const int column = inside(x * w->stride.w - w->padding.w + j, w->in.w);
                        memcpy(&four, in + (row * w->in.w + column) * w->in.c + channel, 4);
                        best = i || j ? max_of_four(best, four) : four;
                    }
                }
                memcpy(out + channel, &best, 4);
            }
        }
    }
}

INLINE void depthwise(const emberwatch_window *w, const int8_t *in, int8_t *out) {
    const cmsis_nn_dw_conv_params options = {
        -w->in_zero, w->out_zero, w->out.c / w->in.c, w->stride, w->padding, w->dilation, w->range};
    arm_depthwise_conv_wrapper_s8(&w->scratch, &options, &w->factors, &w->in, in, &w->filter,
                                  w->weights, &w->out, w->bias, &w->out, out);
}

#define POOL(function, w, from, to)                                                            \
    function(&(w)->scratch, &(cmsis_nn_pool_params){(w)->stride, (w)->padding, (w)->range},    \
             &(w)->in, from, &(w)->filter, &(w)->out, to)
