#include "object/running.h"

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

struct elf_file *running_vdso(void)
{
	/* The kernel's own image, so its header can be believed. The section headers come last. */
	const ElfW(Ehdr) *header =
		(const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
	struct elf_file *file = NULL;

	if (header) {
		struct bytes image = { (const uint8_t *)header,
				       header->e_shoff +
					       (size_t)header->e_shnum * header->e_shentsize };

		error_free(elf_file_from_memory(image, "[vdso]", &file));
	}
	return file;
}
