#include "mps2.h"

#include <stdio.h>
#include <unistd.h>

#define CPACR (*(volatile uint32_t *)0xE000ED88)
#define TIMER ((volatile struct { uint32_t control, value, reload; } *)0x40000000)

enum { TICK_NS = 40, INSTRUCTION_NS = 128 /* QEMU's -icount shift=7 */, PAINTED_WORDS = 4096 };
static const uint32_t PAINT = 0xC5A3E1F7;

extern char stack_top[];
void initialise_monitor_handles(void);
int main(void);

static volatile uint32_t *stack;

void meter_start(void) {
    stack = __builtin_dwarf_cfa(); /* The caller's stack pointer. */
    volatile uint32_t *unused;
    __asm volatile("mov %0, sp" : "=r"(unused));
    for (volatile uint32_t *word = stack - PAINTED_WORDS; word < unused; word++) *word = PAINT;
    TIMER->value = UINT32_MAX;
}

void meter_stop(const char *name) {
    uint64_t ticks = UINT32_MAX - TIMER->value;
    volatile uint32_t *deepest = stack - PAINTED_WORDS;
    while (*deepest == PAINT) deepest++;
    printf("%s %lu %d\n", name, (unsigned long)(ticks * TICK_NS / INSTRUCTION_NS),
           4 * (stack - deepest));
}

void reset(void) {
    CPACR |= 0xF << 20; /* Turns the floating-point unit on. */
    TIMER->reload = UINT32_MAX, TIMER->control = 1;
    initialise_monitor_handles();
    int status = main();
    fflush(NULL);
    _exit(status);
}

static void fault(void) {
    fputs("the processor faulted\n", stderr);
    _exit(1);
}

static const void *const vectors[] __attribute__((section(".vectors"), used)) = {
    stack_top, reset, fault, fault};
