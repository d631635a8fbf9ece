#include "record/output/kernel_copy.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "object/cache/layout.h"
#include "object/cache/store.h"
#include "object/kernel/running.h"
#include "os/modules.h"
#include "record/output/file_series.h"

#define COPY_FOLDER "kcore_dir"

enum { CODE_PAGE = 4 * KIB };

struct kernel_copy {
	const struct system *system;
	struct buffer kallsyms, modules, header, code;
	VEC(Elf64_Phdr) segments; /* their offsets count from the start of `code` */
	uint16_t machine;
};

static void kernel_copy_release(struct kernel_copy *copy)
{
	buffer_release(&copy->kallsyms);
	buffer_release(&copy->modules);
	buffer_release(&copy->header);
	buffer_release(&copy->code);
	vec_release(&copy->segments);
}

struct error *kernel_copy_check(const struct system *system)
{
	const char *symbol;
	uint64_t start = kernel_text_start(system, &symbol), word;
	uint16_t machine;

	/* Some kernels leave what lies before _stext out. */
	if (start && (running_code(system, start, &word, sizeof(word), &machine) ||
		      running_code(system, start + MIB, &word, sizeof(word), &machine)))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "--kcore: the kernel's code cannot be read from /proc/kcore\n"
			 "That takes root, and a kernel that has the file and is not locked down.");
}

bool kernel_copy_exists(const char *path)
{
	AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return folder >= 0 && !faccessat(folder, COPY_FOLDER, F_OK, 0);
}

/* `ending` is how the symbol's line ends. 0 if there is none. */
static uint64_t address_of(struct buffer *kallsyms, const char *ending)
{
	const char *text = buffer_as_text(kallsyms), *line = strstr(text, ending);

	while (line && line > text && line[-1] != '\n')
		line--;
	return line ? strtoull(line, NULL, 16) : 0;
}

/* What /proc/kcore does not show is left out. */
static MUST_USE struct error *add_code(struct kernel_copy *copy, uint64_t start, uint64_t end)
{
	Elf64_Phdr segment = { .p_type = PT_LOAD,
			       .p_flags = PF_R | PF_X,
			       .p_offset = copy->code.size,
			       .p_vaddr = start,
			       .p_filesz = end - start,
			       .p_memsz = end - start,
			       .p_align = 1 };

	if (!start || end <= start)
		return NULL;

	char *room = buffer_room(&copy->code, end - start);
	TRY_ALLOC(room);
	if (!running_code(copy->system, start, room, end - start, &copy->machine))
		return NULL;
	copy->code.size += end - start;
	TRY_ALLOC(vec_push(&copy->segments, segment));
	return NULL;
}

static void compose_header(struct kernel_copy *copy)
{
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB,
			     EV_CURRENT },
		.e_type = ET_CORE,
		.e_machine = copy->machine,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = (uint16_t)copy->segments.count,
	};
	size_t used = sizeof(header) + copy->segments.count * sizeof(Elf64_Phdr);
	size_t size = align_up(used, CODE_PAGE);

	buffer_add(&copy->header, &header, sizeof(header));
	vec_for_each(segment, &copy->segments) {
		segment->p_offset += size;
		buffer_add(&copy->header, segment, sizeof(*segment));
	}
	buffer_repeat(&copy->header, '\0', size - used);
}

static MUST_USE struct error *read_kernel(struct kernel_copy *copy)
{
	SCOPED(mapping_list) list = { 0 };
	SCOPED(module_spans) modules = { 0 };
	int result = system_read(copy->system, &copy->kallsyms, "/proc/kallsyms");

	if (result < 0)
		return error_system(-result, "cannot read /proc/kallsyms");
	/* A kernel without modules has no such file. */
	system_read(copy->system, &copy->modules, "/proc/modules");
	TRY(add_code(copy, address_of(&copy->kallsyms, " _stext\n"),
		     address_of(&copy->kallsyms, " _etext\n")));
	if (!copy->segments.count)
		return error_new(ERROR_UNSUPPORTED, "/proc/kcore does not show the kernel's code");
	mapping_list_of_modules(copy->system, &list);
	TRY(module_spans_read(&list, &modules));
	vec_for_each(module, &modules.list)
		TRY(add_code(copy, module->start, module->end));
	compose_header(copy);
	return NULL;
}

/* `rest` may be NULL. */
static MUST_USE struct error *write_file(const char *folder, const char *name, struct buffer *first,
					 struct buffer *rest)
{
	AUTO_FREE char *path = text_format("%s/%s", folder, name);
	TRY_ALLOC(path);

	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_system(errno, "cannot create %s", path);
	TRY(buffer_write(first, fd, path));
	return rest ? buffer_write(rest, fd, path) : NULL;
}

static MUST_USE struct error *write_files(struct kernel_copy *copy, const char *folder)
{
	TRY(write_file(folder, "kallsyms", &copy->kallsyms, NULL));
	TRY(write_file(folder, "modules", &copy->modules, NULL));
	return write_file(folder, "kcore", &copy->header, &copy->code);
}

static MUST_USE struct error *move_into_directory(const char *path)
{
	AUTO_FREE char *draft = text_format("%s.XXXXXX", path);
	TRY_ALLOC(draft);
	if (!mkdtemp(draft))
		return error_system(errno, "cannot create a directory beside %s", path);

	AUTO_CLOSE int folder = open(draft, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0 || mkdirat(folder, COPY_FOLDER, 0700) ||
	    renameat(AT_FDCWD, path, folder, "data"))
		return error_system(errno, "cannot move %s into %s", path, draft);
	if (rename(draft, path))
		return error_system(errno, "the recording is in %s, which cannot be renamed",
				    draft);
	return NULL;
}

struct error *kernel_copy_make(const struct system *system, const char *path)
{
	SCOPED(kernel_copy) copy = { .system = system };

	TRY(read_kernel(&copy));
	if (!kernel_copy_exists(path))
		TRY(move_into_directory(path));

	AUTO_FREE char *folder = text_format("%s/" COPY_FOLDER, path);
	TRY_ALLOC(folder);
	return write_files(&copy, folder);
}

/* A copy's header says where the kernel and each module lie. */
static bool has_same_layout(const struct kernel_copy *copy, const char *parent, const char *name)
{
	AUTO_FREE char *path = text_format("%s/%s/kcore", parent, name);
	AUTO_FREE char *header = malloc(copy->header.size);
	AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;

	return header && fd >= 0 &&
	       read(fd, header, copy->header.size) == (ssize_t)copy->header.size &&
	       !memcmp(header, copy->header.data, copy->header.size);
}

static bool has_copy(const struct kernel_copy *copy, const char *parent)
{
	DIR *copies = opendir(parent);
	bool found = false;

	for (struct dirent *entry; copies && !found && (entry = readdir(copies));)
		found = has_same_layout(copy, parent, entry->d_name);
	if (copies)
		closedir(copies);
	return found;
}

struct error *kernel_copy_cache(const struct system *system, const char *root, bool always,
				char **made)
{
	SCOPED(kernel_copy) copy = { .system = system };
	struct build_id id = running_build_id(system, NULL);

	if (!id.size)
		return error_new(ERROR_NOT_FOUND,
				 "/sys/kernel/notes gives no build-id for this kernel");
	TRY(kernel_copy_check(system));
	TRY(read_kernel(&copy));

	AUTO_FREE char *parent = build_cache_folder(root, "[kernel.kcore]", &id);
	AUTO_FREE char *folder =
		parent ? text_format("%s/%s", parent, date_stamp_now().text) : NULL;
	TRY_ALLOC(folder && !copy.header.failed);
	if (!always && has_copy(&copy, parent))
		return NULL;
	TRY(cache_make_folders(root, folder));
	if (mkdir(folder, 0700) < 0)
		return error_system(errno, "cannot create %s", folder);
	TRY(write_files(&copy, folder));
	*made = TAKE(folder);
	return NULL;
}
