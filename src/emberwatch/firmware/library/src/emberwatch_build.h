/* First in every source file: an Arduino library has no other way to set compiler options. */
#pragma once

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("O2", "no-schedule-insns")
#endif

#define __GNUC_PYTHON__ /* CMSIS-DSP's switch for building without CMSIS-Core. */
