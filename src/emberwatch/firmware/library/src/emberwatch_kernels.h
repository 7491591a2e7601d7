/* The cheapest route to CMSIS-NN for each kind of layer, on cores without Helium. Each layer gets
 * its own inlined copy, in which every size is a constant. */
#pragma once

#include "emberwatch_cmsis.h"

#include <stdbool.h>
#include <string.h>

#define CALL(inlined, kernel, wrapper, ...) ((inlined) ? kernel(__VA_ARGS__) : wrapper(__VA_ARGS__))

typedef struct {
    cmsis_nn_dims in, filter, out;
    cmsis_nn_tile stride, padding, dilation;
    cmsis_nn_activation range;
    int32_t in_zero, out_zero;
    const int8_t *weights;
    const int32_t *bias;
    cmsis_nn_per_channel_quant_params factors;
    cmsis_nn_context scratch;
    bool inlined;
} emberwatch_window;

/* Multiplies rows of inputs by the weights, as a 1x1 convolution. The inputs' zero is in the bias. */
INLINE void multiply(const emberwatch_window *w, const int8_t *in, int rows, int8_t *out) {
    const int taps = w->filter.h * w->filter.w * w->filter.c;
    const cmsis_nn_dims from = {1, 1, rows, taps}, to = {1, 1, rows, w->out.c};
    const cmsis_nn_dims filter = {w->out.c, 1, 1, taps};
    const cmsis_nn_conv_params options = {0, w->out_zero, {1, 1}, {0, 0}, {1, 1}, w->range};
    CALL(w->inlined, inlined_pointwise, arm_convolve_wrapper_s8,
         &w->scratch, &options, &w->factors, &from, in, &filter, w->weights, &to, w->bias, &to, out);
}

/* Gathers the inputs of `batch` output pixels at a time into `patches`, and multiplies those. */
INLINE void convolve(
    const emberwatch_window *w, const int8_t *in, int8_t *patches, int batch, int8_t *out) {
    const int channels = w->in.c, span = w->filter.w * channels;
    int8_t *patch = patches;
    int gathered = 0;
    for (int y = 0; y < w->out.h; y++) {
        for (int x = 0; x < w->out.w; x++) {
            const int top = y * w->stride.h - w->padding.h, left = x * w->stride.w - w->padding.w;
            if (w->dilation.w == 1 && left >= 0 && left + w->filter.w <= w->in.w && top >= 0 &&
                top + (w->filter.h - 1) * w->dilation.h < w->in.h) {
#pragma GCC unroll 5
                for (int i = 0; i < w->filter.h; i++, patch += span) {
                    const int row = top + i * w->dilation.h;
                    memcpy(patch, in + (row * w->in.w + left) * channels, span);
                }
            } else {
                for (int i = 0; i < w->filter.h; i++) {
                    for (int j = 0; j < w->filter.w; j++, patch += channels) {
                        const int row = top + i * w->dilation.h, column = left + j * w->dilation.w;
                        if (row >= 0 && row < w->in.h && column >= 0 && column < w->in.w)
                            memcpy(patch, in + (row * w->in.w + column) * channels, channels);
                        else
                            memset(patch, w->in_zero, channels);
                    }
                }
            }
            if (++gathered == batch || (y == w->out.h - 1 && x == w->out.w - 1)) {
                /* Where it can, this tells the compiler that no row is left without a partner. */
                multiply(w, patches, w->out.h * w->out.w % 2 ? gathered : gathered & ~1, out);
                out += batch * w->out.c, patch = patches, gathered = 0;
            }
        }
    }
}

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
    CALL(w->inlined, inlined_depthwise, arm_depthwise_conv_wrapper_s8, &w->scratch, &options,
         &w->factors, &w->in, in, &w->filter, w->weights, &w->out, w->bias, &w->out, out);
}

#define POOL(function, w, from, to)                                                            \
    function(&(w)->scratch, &(cmsis_nn_pool_params){(w)->stride, (w)->padding, (w)->range},    \
             &(w)->in, from, &(w)->filter, &(w)->out, to)
