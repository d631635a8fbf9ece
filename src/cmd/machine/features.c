#include "cmd/machine/features.h"

#include <strings.h>

#include "base/linkage.h"
#include "cmd/cli/terminal.h"

const struct build_feature build_features[] = {
	{ "dwarf", "HAVE_LIBDW_SUPPORT" },
	{ "dwarf-unwind", "HAVE_DWARF_UNWIND_SUPPORT" },
	{ "zlib", "HAVE_ZLIB_SUPPORT" },
	{ "lzma", "HAVE_LZMA_SUPPORT" },
	{ "zstd", "HAVE_ZSTD_SUPPORT" },
	{ "debuginfod", "HAVE_DEBUGINFOD_SUPPORT", FEATURE_NEEDS_LIBRARY, "libdebuginfod.so.1" },
	{ "libpfm4", "HAVE_LIBPFM", FEATURE_NEEDS_LIBRARY, "libpfm.so.4" },
	{ "libtraceevent", "HAVE_LIBTRACEEVENT", FEATURE_NEEDS_LIBRARY, "libtraceevent.so.1" },
	{ "dwarf_getlocations", "HAVE_LIBDW_SUPPORT", FEATURE_NEEDS_LIBRARY, "libdw.so.1" },
	{ "libdw-dwarf-unwind", "HAVE_LIBDW_SUPPORT" },
	{ "libelf", "HAVE_LIBELF_SUPPORT" },
	{ "libpython", "HAVE_LIBPYTHON_SUPPORT", FEATURE_NEEDS_PROGRAM, "python3" },
	{ "libslang", "HAVE_SLANG_SUPPORT" },
	{ "aio", "HAVE_AIO_SUPPORT", FEATURE_IS_OFF },
	{ "babeltrace2-ctf-writer", "HAVE_BABELTRACE2_CTF_WRITER_SUPPORT", FEATURE_IS_OFF },
	{ "bpf", "HAVE_LIBBPF_SUPPORT", FEATURE_IS_OFF },
	{ "bpf_skeletons", "HAVE_BPF_SKEL", FEATURE_IS_OFF },
	{ "libbfd", "HAVE_LIBBFD_SUPPORT", FEATURE_IS_OFF },
	{ "libbpf-strings", "HAVE_LIBBPF_STRINGS_SUPPORT", FEATURE_IS_OFF },
	{ "libcapstone", "HAVE_LIBCAPSTONE_SUPPORT", FEATURE_IS_OFF },
	{ "libLLVM", "HAVE_LIBLLVM_SUPPORT", FEATURE_IS_OFF },
	{ "libnuma", "HAVE_LIBNUMA_SUPPORT", FEATURE_IS_OFF },
	{ "libopencsd", "HAVE_CSTRACE_SUPPORT", FEATURE_IS_OFF },
	{ "libperl", "HAVE_LIBPERL_SUPPORT", FEATURE_IS_OFF },
	{ "libunwind", "HAVE_LIBUNWIND_SUPPORT", FEATURE_IS_OFF },
	{ "numa_num_possible_cpus", "HAVE_LIBNUMA_SUPPORT", FEATURE_IS_OFF },
	{ "rust", "HAVE_RUST_SUPPORT", FEATURE_IS_OFF },
	{ "" },
};

const struct build_feature *build_feature_named(const char *name)
{
	for (const struct build_feature *feature = build_features; *feature->name; feature++)
		if (!strcasecmp(name, feature->name) || !strcasecmp(name, feature->macro))
			return feature;
	return NULL;
}

bool build_feature_is_on(const struct build_feature *feature)
{
	if (feature->need == FEATURE_NEEDS_LIBRARY)
		return optional_library_open(feature->needed);
	if (feature->need == FEATURE_NEEDS_PROGRAM)
		return shell_can_run(feature->needed);
	return feature->need == FEATURE_IS_ON;
}
