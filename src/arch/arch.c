#include "arch/arch.h"

#include "base/text.h"

enum arch arch_from_name(const char *machine)
{
	static const struct {
		const char *prefix;
		enum arch arch;
	} names[] = {
		{ "x86_64", ARCH_X86_64 }, { "amd64", ARCH_X86_64 },  { "i386", ARCH_I386 },
		{ "i486", ARCH_I386 },	   { "i586", ARCH_I386 },     { "i686", ARCH_I386 },
		{ "x86", ARCH_I386 },	   { "aarch64", ARCH_ARM64 }, { "arm64", ARCH_ARM64 },
		{ "arm", ARCH_ARM },
	};

	for (size_t i = 0; machine && i < COUNT_OF(names); i++)
		if (text_starts(machine, names[i].prefix))
			return names[i].arch;
	return ARCH_UNKNOWN;
}

enum arch arch_of_host(void)
{
#if defined(__x86_64__)
	return ARCH_X86_64;
#elif defined(__aarch64__)
	return ARCH_ARM64;
#else
	return ARCH_UNKNOWN;
#endif
}
