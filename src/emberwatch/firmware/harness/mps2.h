/* QEMU's MPS2 boards: counting instructions and stack. Files and stdout are the host's. */
#pragma once

#include <stdint.h>

void meter_start(void);

/* Prints "<name> <instructions> <stack bytes>" for the work since `meter_start`, which the same
 * function must have called. */
void meter_stop(const char *name);
