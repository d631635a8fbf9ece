#include "base/text.h"
#include "resolve/common/kind.h"

uint32_t dso_number(const struct dso *dso)
{
	return dso->number;
}

const char *dso_path(const struct dso *dso)
{
	return dso->path;
}

const char *dso_short_name(const struct dso *dso)
{
	return dso->short_name;
}

bool dso_is_generated(const struct dso *dso)
{
	return dso->ops->is_generated;
}

void dso_set_trouble(struct dso *dso, const char *format, ...)
{
	if (dso->trouble)
		return;

	char *text = TEXT_FROM_ARGUMENTS(format), *none = NULL;
	if (!text)
		dso->lacked_memory = true;
	else if (!atomic_compare_exchange_strong(&dso->trouble, &none, text))
		free(text);
}

bool dso_fails(struct dso *dso, struct error *error)
{
	if (!error)
		return false;
	dso_set_trouble(dso, "%s.", error->text);
	dso->damaged = true;
	if (error->kind == ERROR_NO_MEMORY)
		dso->lacked_memory = true;
	error_free(error);
	return true;
}

bool symbol_in_table(const struct symtab *table, uint64_t address, uint64_t offset,
		     struct symbol *out)
{
	const struct symtab_entry *entry = table ? symtab_find(table, address) : NULL;

	if (entry)
		*out = (struct symbol){ .name = entry->name,
					.start = offset - (address - entry->start),
					.size = entry->size,
					.is_label = entry->is_label };
	if (entry && table->twins.count)
		out->twins = symtab_twins(table, entry, &out->twin_count);
	return entry;
}

bool dso_build_id(struct dso *dso, struct build_id_record *out)
{
	*out = (struct build_id_record){
		.pid = -1, .mode = MODE_USER, .build_id = dso->build_id, .path = dso->path
	};
	if (dso->ops->build_id)
		dso->ops->build_id(dso, out);
	return out->build_id.size;
}

uint64_t dso_link_address(struct dso *dso, uint64_t offset)
{
	return dso->ops->link_address ? dso->ops->link_address(dso, offset) : offset;
}

bool dso_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	if (dso->ops->symbol && dso->ops->symbol(dso, offset, out)) {
		if (out->twin_count)
			atomic_store_explicit(&dso->gave_twins, true, memory_order_relaxed);
		return true;
	}
	atomic_store_explicit(&dso->missed, true, memory_order_relaxed);
	return false;
}

size_t dso_source(struct dso *dso, uint64_t offset, enum source_detail detail,
		  struct source_frame out[MAX_SOURCE_FRAMES])
{
	return dso->ops->source ? dso->ops->source(dso, offset, detail, out) : 0;
}

struct elf_file *dso_file(struct dso *dso)
{
	return dso->ops->file ? dso->ops->file(dso) : NULL;
}

const struct cfi *dso_cfi(struct dso *dso, enum cfi_kind kind)
{
	return dso->ops->cfi ? dso->ops->cfi(dso, kind) : NULL;
}

bool dso_find_cfi(struct dso *dso, uint64_t address, struct cfi_row *out)
{
	for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++) {
		const struct cfi *cfi = dso_cfi(dso, kind);

		if (cfi && cfi_find(cfi, address, out))
			return true;
	}
	return false;
}
