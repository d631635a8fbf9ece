/* What an mmap record's path says about the code behind it. */
#include <ctype.h>

#include "base/text.h"
#include "resolve/dso/internal.h"

/* Memory without a file. The memfds are those in which .NET and Android keep generated code. */
static const char *const anonymous_paths[] = {
	"//anon",
	"/dev/zero",
	"/anon_hugepage",
	"/SYSV",
	"[heap]",
	"[stack",
	"[anon:",
	"[anon_shmem:",
	"/memfd:doublemapper",
	"/memfd:jit-cache",
};

static bool is_anonymous(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(anonymous_paths); i++)
		if (text_starts(path, anonymous_paths[i]))
			return true;
	return !*path;
}

bool is_jitdump(const struct mmap_record *record)
{
	const char *name = text_basename(record->path);

	return record->mode == MODE_USER && text_starts(name, "jit-") &&
	       isdigit((unsigned char)name[4]) && text_ends(name, ".dump");
}

/* Where ".ko" stands in a module's file name, which may go on with ".xz" or the like. */
static const char *module_suffix(const char *path)
{
	const char *suffix = strstr(text_basename(path), ".ko");

	return suffix && (!suffix[3] || suffix[3] == '.') ? suffix : NULL;
}

static struct dso_key kernel_key(const struct mmap_record *record)
{
	struct dso_key key = { .path = record->path, .build_id = record->build_id };
	bool guest = record->mode == MODE_GUEST_KERNEL;

	if (guest)
		key.guest_pid = (uint32_t)MAX(record->pid, ANY_GUEST);
	if (text_starts(key.path, "[kernel.") || text_starts(key.path, "[guest.kernel")) {
		key.kind = guest ? DSO_GUEST_KERNEL : DSO_KERNEL;
		key.start = record->file_offset;
	} else if (key.path[0] == '[' || module_suffix(key.path)) {
		key.kind = guest ? DSO_GUEST_MODULE : DSO_MODULE;
		key.start = record->start;
		key.size = record->length;
	}
	return key;
}

struct dso_key dso_key_of(const struct dsos *dsos, const struct mmap_record *record)
{
	struct dso_key key = { .kind = DSO_NAMELESS, .path = record->path };
	enum arch arch = dsos->origin.arch;

	if (record->mode == MODE_KERNEL || record->mode == MODE_GUEST_KERNEL)
		return kernel_key(record);
	if (record->mode == MODE_GUEST_USER || record->mode == MODE_HYPERVISOR)
		return key;
	if (is_anonymous(key.path)) {
		if (record->executable)
			key = jit_key(record->pid, false);
	} else if (text_equal(key.path, "[vdso]")) {
		bool compat =
			record->start <= UINT32_MAX && (arch == ARCH_X86_64 || arch == ARCH_ARM64);

		key.kind = compat ? DSO_COMPAT_VDSO : DSO_VDSO;
		key.build_id = record->build_id;
	} else if (key.path[0] == '/' && key.path[1] != '/') {
		key.kind = DSO_FILE;
		key.build_id = record->build_id;
		key.device = (uint64_t)record->device_major << 32 | record->device_minor;
		key.inode = record->inode;
		key.generation = record->inode_generation;
	}
	return key;
}

/* "/lib/modules/6.1/kernel/sound/snd-pcm.ko.xz" is "[snd_pcm]". */
static const char *module_name(struct arena *arena, const char *path)
{
	const char *name = text_basename(path), *suffix = module_suffix(path);

	if (!suffix)
		return path;

	char *label = arena_format(arena, "[%.*s]", (int)(suffix - name), name);
	for (char *dash = label; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return label;
}

bool dso_set_labels(struct dso *dso)
{
	struct arena *arena = &dso->arena;
	const char *path = dso->key.path;

	dso->path = path;
	dso->short_name = text_basename(path);
	switch (dso->key.kind) {
	case DSO_KERNEL:
	case DSO_GUEST_KERNEL: /* the reference symbol follows the bracket */
		dso->path = arena_format(arena, "%.*s]", (int)strcspn(path, "]"), path);
		dso->short_name = dso->path;
		break;
	case DSO_MODULE:
	case DSO_GUEST_MODULE:
		dso->short_name = module_name(arena, path);
		break;
	case DSO_JIT:
		dso->path = arena_format(arena, "/tmp/perf-%d.map", (int32_t)dso->key.pid);
		dso->short_name = arena_format(arena, "[JIT] tid %d", (int32_t)dso->key.pid);
		break;
	default:
		break;
	}
	return dso->path && dso->short_name;
}
