#include "resolve/dso/code.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "resolve/stored/entry.h"

#define LARGEST_FUNCTION (16 * MIB)

bool dso_function_extent(struct dso *dso, uint64_t offset, struct symbol *out)
{
	return stored_extent(dso, offset, out);
}

bool dso_unnamed_function(struct dso *dso, uint64_t offset, struct arena *arena, struct symbol *out)
{
	if (!dso_function_extent(dso, offset, out))
		return false;
	out->name =
		arena_format(arena, "[unnamed 0x%" PRIx64 "]", dso_link_address(dso, out->start));
	return out->name;
}

struct error *dso_code(struct dso *dso, struct symbol symbol, struct arena *arena,
		       struct notes *notes, struct code_run *out)
{
	if (!symbol.size || symbol.size > LARGEST_FUNCTION)
		return error_new(ERROR_LIMIT, "Its size is unknown, or over %zu MiB.",
				 LARGEST_FUNCTION / MIB);
	if (!dso->ops->code)
		return error_new(ERROR_UNSUPPORTED, "%s", dso->ops->why_no_code);
	return dso->ops->code(dso, symbol, arena, notes, out);
}

bool dso_code_offset(struct dso *dso, struct symbol symbol, const struct code_run *code,
		     uint64_t address, uint64_t *offset)
{
	const struct elf_file *file = dso->ops->is_kernel ? NULL : dso->ops->code_file(dso);

	*offset = symbol.start + (address - code->address);
	if (!file || elf_file_offset_of(file, address, offset))
		return true;

	size_t count;
	const struct elf_segment *last = elf_file_segments(file, &count);
	last += count - 1;
	*offset = address - last->address + last->offset;
	return elf_file_is_zero_filled(file, *offset);
}

struct timespec dso_built_by(struct dso *dso)
{
	const struct recording_origin *origin = &dso->owner->origin;
	const struct elf_file *file = dso->ops->code_file ? dso->ops->code_file(dso) : NULL;
	struct stat status;

	/* A copy in a cache is younger than the build, and may be younger than the recording. */
	if (file && stat(elf_file_facts(file)->path, &status) == 0 &&
	    !changed_after_recording(dso->owner, status.st_mtim))
		return status.st_mtim;
	return (struct timespec){ origin->made_at, origin->made_at_ns ?: NS_PER_SECOND - 1 };
}
