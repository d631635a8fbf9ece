/* The processor architectures that recordings come from. Any thread may call these. */
#pragma once

enum arch { ARCH_UNKNOWN, ARCH_X86_64, ARCH_I386, ARCH_ARM64, ARCH_ARM };

/* `machine` is what `uname -m` prints, or NULL. */
enum arch arch_from_name(const char *machine);
enum arch arch_of_host(void);
