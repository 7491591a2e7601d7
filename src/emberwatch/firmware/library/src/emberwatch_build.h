/* First in every source file: an Arduino library has no other way to set compiler options. */
#pragma once

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("O2", "no-schedule-insns")
#endif

#define __GNUC_PYTHON__ /* CMSIS-DSP's switch for building without CMSIS-Core. */

/* CMSIS-NN uses these intrinsics, which older versions of GCC lack. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 10
#define EMBERWATCH_OP(text, ...) \
    ({ int result_; __asm(text : "=r"(result_) : __VA_ARGS__); result_; })
#define __qadd(a, b) EMBERWATCH_OP("qadd %0, %1, %2", "r"(a), "r"(b))
#define __qsub8(a, b) EMBERWATCH_OP("qsub8 %0, %1, %2", "r"(a), "r"(b))
#define __qsub16(a, b) EMBERWATCH_OP("qsub16 %0, %1, %2", "r"(a), "r"(b))
#define __sadd16(a, b) EMBERWATCH_OP("sadd16 %0, %1, %2", "r"(a), "r"(b))
#define __smlabb(a, b, c) EMBERWATCH_OP("smlabb %0, %1, %2, %3", "r"(a), "r"(b), "r"(c))
#define __smlatt(a, b, c) EMBERWATCH_OP("smlatt %0, %1, %2, %3", "r"(a), "r"(b), "r"(c))
#endif
