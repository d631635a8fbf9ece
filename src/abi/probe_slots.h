/* Where the kernel runs the instructions that user-space probes have displaced. */
#pragma once

#define PROBE_SLOTS_NAME "[uprobes]"

enum { X86_PROBE_SLOT_SIZE = 128, X86_TRAP_LENGTH = 1 };
