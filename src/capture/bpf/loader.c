#include "capture/bpf/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <errno.h>

#include "base/linkage.h"

#define FUNCTIONS(X)                        \
	X(libbpf_set_print)                 \
	X(libbpf_num_possible_cpus)         \
	X(bpf_object__open_mem)             \
	X(bpf_object__load)                 \
	X(bpf_object__close)                \
	X(bpf_object__next_program)         \
	X(bpf_object__find_map_by_name)     \
	X(bpf_object__find_program_by_name) \
	X(bpf_program__fd)                  \
	X(bpf_map__set_max_entries)         \
	X(bpf_map__fd)                      \
	X(bpf_map_update_elem)

/* program.bpf.c and syscalls.bpf.c, compiled. */
extern const unsigned char bpf_program_object[], bpf_syscalls_object[];
extern const size_t bpf_program_object_size, bpf_syscalls_object_size;

struct loaded_bpf {
	struct bpf_object *object;
#define MEMBER(name) __typeof__(name) *(name);
	FUNCTIONS(MEMBER)
#undef MEMBER
};

static bool find_functions(struct loaded_bpf *bpf)
{
	void *library = optional_library_open("libbpf.so.1");

#define FIND(name) &&(bpf->name = (__typeof__(bpf->name))dlsym(library, #name))
	return library FUNCTIONS(FIND);
#undef FIND
}

/* Returns 0, or minus an errno value. */
static int load_object(struct loaded_bpf *bpf, enum bpf_purpose purpose)
{
	static const char *const by_cpu[] = { "states", "outputs" };
	int cpus = bpf->libbpf_num_possible_cpus();

	if (cpus < 0)
		return cpus;
	bpf->object = purpose == BPF_FOR_STACKS
			      ? bpf->bpf_object__open_mem(bpf_program_object,
							  bpf_program_object_size, NULL)
			      : bpf->bpf_object__open_mem(bpf_syscalls_object,
							  bpf_syscalls_object_size, NULL);
	if (!bpf->object)
		return -errno;
	for (size_t i = 0; i < COUNT_OF(by_cpu) && purpose == BPF_FOR_STACKS; i++)
		bpf->bpf_map__set_max_entries(
			bpf->bpf_object__find_map_by_name(bpf->object, by_cpu[i]), (uint32_t)cpus);
	return bpf->bpf_object__load(bpf->object);
}

static MUST_USE struct error *explain_refusal(int code)
{
	struct error *error = error_system(code, "the kernel did not take the BPF program");

	if (code == ENOMEM)
		return error;
	if (code == EPERM)
		return error_explain(error, "It takes root, or CAP_BPF and CAP_PERFMON; in a "
					    "container, those of the host.");
	return error_explain(error, "It takes Linux 5.17 or later, built with CONFIG_BPF_EVENTS.");
}

struct error *loaded_bpf_new(enum bpf_purpose purpose, struct loaded_bpf **out)
{
	AUTO(loaded_bpf) *bpf = calloc(1, sizeof(*bpf));

	TRY_ALLOC(bpf);
	if (!find_functions(bpf))
		return error_new(ERROR_UNSUPPORTED, "libbpf could not be loaded\n%s",
				 optional_library_cure("libbpf1"));
	bpf->libbpf_set_print(NULL);

	int result = load_object(bpf, purpose);
	if (result < 0)
		return explain_refusal(-result);
	*out = TAKE(bpf);
	return NULL;
}

void loaded_bpf_free(struct loaded_bpf *bpf)
{
	if (bpf->object)
		bpf->bpf_object__close(bpf->object);
	free(bpf);
}

int loaded_bpf_program(const struct loaded_bpf *bpf)
{
	return bpf->bpf_program__fd(bpf->bpf_object__next_program(bpf->object, NULL));
}

int loaded_bpf_program_named(const struct loaded_bpf *bpf, const char *name)
{
	return bpf->bpf_program__fd(bpf->bpf_object__find_program_by_name(bpf->object, name));
}

struct error *loaded_bpf_set(const struct loaded_bpf *bpf, const char *map, uint32_t key,
			     const void *value)
{
	int fd = bpf->bpf_map__fd(bpf->bpf_object__find_map_by_name(bpf->object, map));
	int result = bpf->bpf_map_update_elem(fd, &key, value, BPF_ANY);

	return result < 0 ? error_system(-result, "cannot fill the BPF map '%s'", map) : NULL;
}
