#include "object/kernel/running.h"

#include <link.h>
#include <sys/auxv.h>

struct build_id running_build_id(const struct system *system, const char *module)
{
	SCOPED(buffer) notes = { 0 };

	if (!module)
		system_read(system, &notes, "/sys/kernel/notes");
	else if (module[0] == '[' && !strchr(module, '/'))
		system_read(system, &notes, "/sys/module/%.*s/notes/.note.gnu.build-id",
			    (int)strcspn(module + 1, "]"), module + 1);
	return elf_notes_build_id(cursor_over(notes.data, notes.size, false));
}

struct error *running_vdso(struct elf_file **out)
{
	/* The kernel's own image, so its header can be believed. The section headers come last. */
	const ElfW(Ehdr) *header =
		(const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)

	if (!header)
		return NULL;

	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return elf_file_from_memory((struct bytes){ (const uint8_t *)header, size }, "[vdso]", out);
}

static bool read_at(int fd, void *into, size_t size, uint64_t offset)
{
	return pread(fd, into, size, (off_t)offset) == (ssize_t)size;
}

bool running_code(const struct system *system, uint64_t address, void *into, size_t size,
		  uint16_t *machine)
{
	AUTO_CLOSE int fd = system_open(system, 0, "/proc/kcore");
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (fd < 0 || !read_at(fd, &header, sizeof(header), 0) ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	*machine = header.e_machine;
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (!read_at(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)))
			return false;

		uint64_t at = address - segment.p_vaddr;
		if (segment.p_type == PT_LOAD && at < segment.p_filesz &&
		    size <= segment.p_filesz - at)
			return read_at(fd, into, size, segment.p_offset + at);
	}
	return false;
}
