/*
 * Files that are mapped as code, but are not ELF. An archive may hold libraries, each of which gets
 * a DSO of its own. Any other code has names only if a runtime lists it.
 */
#include "base/text.h"
#include "dwarf/numbers.h"
#include "object/common/regular_file.h"
#include "resolve/elf/internal.h"
#include "resolve/stored/entry.h"

static void mark(struct dso *dso)
{
	elf_of(dso)->is_other_file = true;
	free(atomic_exchange(&dso->trouble, NULL));
	dso_set_trouble(dso, "It is not an ELF file, and no perf map or jitdump lists this code.\n"
			     "Have the runtime that maps it write one.");
}

struct error *other_file_take(struct dso *dso, int fd, const char *path, const struct stat *status)
{
	struct bytes image;

	TRY(regular_file_map(fd, path, &image));
	mark(dso);
	elf_of(dso)->file_status = *status;
	dso_fails(dso, zip_members_read(&elf_of(dso)->members, image));
	regular_file_unmap(image);
	return NULL;
}

void other_file_store(const struct dso *dso, struct buffer *out)
{
	const struct elf_dso *elf = elf_of(dso);

	if (!elf->is_other_file)
		return;
	buffer_varint(out, elf->members.list.count);
	vec_for_each(member, &elf->members.list) {
		buffer_varint(out, member->offset);
		buffer_varint(out, member->size);
		buffer_terminated_text(out, member->name);
	}
}

static MUST_USE struct error *read_stored(struct dso *dso, struct cursor in)
{
	mark(dso);
	for (uint64_t count = read_uleb(&in); count && !in.overrun; count--) {
		struct zip_member member = { .offset = read_uleb(&in) };

		member.size = read_uleb(&in);
		member.name = cursor_text(&in);
		TRY_ALLOC(in.overrun || vec_push(&elf_of(dso)->members.list, member));
	}
	return NULL;
}

struct error *other_file_detect(struct dso *dso)
{
	if (dso->key.kind != DSO_FILE || elf_of(dso)->member_size || elf_of(dso)->is_other_file)
		return NULL;
	if (dso->stored && cursor_left(&dso->stored->layout))
		return read_stored(dso, dso->stored->layout);
	/* Most mapped files are never sampled, so only those that may be something else are opened.
	 */
	if (!dso->stored && !dso->build_id.size && !text_ends(dso->path, ".so") &&
	    !strstr(dso->short_name, ".so."))
		elf_dso_seek_other_file(dso);
	return NULL;
}
