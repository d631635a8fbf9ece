/* What a Go program's own table adds to its symbols and its DWARF, which may be stripped. */
#include "resolve/elf/internal.h"
#include "resolve/go/module.h"

const struct go_table *dso_go_table(struct dso *dso)
{
	struct elf_file *file = dso->key.kind == DSO_FILE ? elf_dso_file(dso) : NULL;

	if (!file)
		return NULL;

	struct elf_dso *elf = elf_of(dso);
	if (once_begin(&elf->go_table_sought)) {
		if (go_built(file))
			dso_fails(dso, go_module_find_table(file, &elf->go_table));
		once_end(&elf->go_table_sought);
	}
	return elf->go_table.count ? &elf->go_table : NULL;
}

bool elf_dso_go_symbol(struct dso *dso, uint64_t address, uint64_t offset, struct symbol *out)
{
	const struct go_table *table = dso_go_table(dso);
	struct go_function function;

	if (!table || !go_function_at(table, address, &function))
		return false;
	*out = (struct symbol){ .name = function.name,
				.start = offset - (address - function.start),
				.size = function.end - function.start };
	return true;
}
