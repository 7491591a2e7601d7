/* Copies of CMSIS-NN's busiest kernels, to be compiled into each layer that calls them. There every
 * size is a constant, and rounding and clamping are cheaper. A convolution may use them only if its
 * factors are all under a half. */
#pragma once

#include "cmsis/arm_nnfunctions.h"
#include "cmsis/arm_nnsupportfunctions.h"

#define INLINE static inline __attribute__((always_inline))

/* The same bits as arm_nn_requantize, given a multiplier of at least 2^30 and a negative shift. */
INLINE int32_t shrink(int32_t sum, int32_t multiplier, int32_t shift) {
    /* Doubled, the multiplier loses 2^32 as a signed number. Adding `sum` makes that good. */
    int32_t product;
    __asm("smmlar %0, %1, %2, %1" : "=r"(product) : "r"(sum), "r"((uint32_t)multiplier << 1));
    return (((product + (product >> 31)) >> ~shift) + 1) >> 1; /* Halves go away from zero. */
}

INLINE int32_t requantize(int32_t sum, int32_t multiplier, int32_t shift) {
    return shift < 0 ? shrink(sum, multiplier, shift) : arm_nn_requantize(sum, multiplier, shift);
}

/* The kernels clamp each result from below, then above. GCC does not find this instruction there. */
INLINE int32_t saturated(int32_t value) {
    int32_t byte;
    __asm("ssat %0, #8, %1" : "=r"(byte) : "r"(value));
    return byte;
}

#undef MAX
#undef MIN
#define MAX(a, b) (__builtin_constant_p(b) && (b) == INT8_MIN ? saturated(a) : (a) > (b) ? (a) : (b))
#define MIN(a, b) (__builtin_constant_p(b) && (b) == INT8_MAX ? saturated(a) : (a) < (b) ? (a) : (b))
#define arm_cmsis_nn_status INLINE arm_cmsis_nn_status /* It begins each definition. */

#define arm_nn_requantize shrink
#define arm_nn_mat_mult_nt_t_s8 inlined_matrix_product
#include "cmsis/arm_nn_mat_mult_nt_t_s8.c"
#define arm_convolve_1x1_s8_fast inlined_pointwise
#include "cmsis/arm_convolve_1x1_s8_fast.c"
#define arm_depthwise_conv_3x3_s8 inlined_depthwise
#include "cmsis/arm_depthwise_conv_3x3_s8.c"

#undef arm_nn_requantize
#define arm_nn_requantize requantize
#define arm_elementwise_add_s8 inlined_add
#include "cmsis/arm_elementwise_add_s8.c"

#undef arm_cmsis_nn_status
