/* What a fuzz target defines. It returns 0, and aborts where it finds a fault. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
