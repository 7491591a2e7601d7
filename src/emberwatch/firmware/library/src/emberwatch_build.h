/* First in every source file: an Arduino library has no other way to set compiler options. */
#pragma once

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("O2", "no-schedule-insns", "no-tree-vectorize", "no-store-merging", \
                     "no-tree-pre")
#endif

#define __GNUC_PYTHON__ /* CMSIS-DSP's switch for building without CMSIS-Core. */

/* CMSIS-NN uses these intrinsics, which older versions of GCC lack. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 10
#define EMBERWATCH_OP(text, ...) \
    ({ int result_; __asm(text : "=r"(result_) : __VA_ARGS__); result_; })
#define WORD_(value) "r"((int)(value))
#define __qadd(a, b) EMBERWATCH_OP("qadd %0, %1, %2", WORD_(a), WORD_(b))
#define __qsub8(a, b) EMBERWATCH_OP("qsub8 %0, %1, %2", WORD_(a), WORD_(b))
#define __qsub16(a, b) EMBERWATCH_OP("qsub16 %0, %1, %2", WORD_(a), WORD_(b))
#define __sadd16(a, b) EMBERWATCH_OP("sadd16 %0, %1, %2", WORD_(a), WORD_(b))
#define __sxtb16(a) EMBERWATCH_OP("sxtb16 %0, %1", WORD_(a))
#define __smlabb(a, b, c) EMBERWATCH_OP("smlabb %0, %1, %2, %3", WORD_(a), WORD_(b), WORD_(c))
#define __smlatt(a, b, c) EMBERWATCH_OP("smlatt %0, %1, %2, %3", WORD_(a), WORD_(b), WORD_(c))
#endif
