/* loader.h for a build that has no BPF program. Nothing is ever loaded. */
#include "capture/bpf/loader.h"

struct error *loaded_bpf_new(enum bpf_purpose purpose, struct loaded_bpf **out)
{
	(void)purpose;
	*out = NULL;
	return error_new(
		ERROR_UNSUPPORTED,
		"this tacho was built without its BPF program\n"
		"Build it with clang and libbpf's headers (on Debian: clang, libbpf-dev).");
}

void loaded_bpf_free(struct loaded_bpf *bpf)
{
	(void)bpf;
}

int loaded_bpf_program(const struct loaded_bpf *bpf)
{
	(void)bpf;
	return -1;
}

int loaded_bpf_program_named(const struct loaded_bpf *bpf, const char *name)
{
	(void)bpf, (void)name;
	return -1;
}

struct error *loaded_bpf_set(const struct loaded_bpf *bpf, const char *map, uint32_t key,
			     const void *value)
{
	(void)bpf, (void)key, (void)value;
	return error_new(ERROR_UNSUPPORTED, "there is no BPF map '%s'", map);
}
