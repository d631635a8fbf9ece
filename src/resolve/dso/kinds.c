/* The list of the kinds of code, and the kinds that are too small for a file of their own. */
#include "abi/joined_frame.h"
#include "base/text.h"
#include "resolve/dso/internal.h"
#include "resolve/elf/internal.h"
#include "resolve/jit/internal.h"
#include "resolve/kernel/internal.h"
#include "resolve/python/dso.h"

/* A guest's processes, the hypervisor, and anonymous memory without code. */
static bool recognize_nameless(const struct mmap_record *record,
			       enum arch arch __attribute__((unused)), struct dso_key *key,
			       struct mapping *mapping __attribute__((unused)))
{
	if (record->mode == MODE_GUEST_USER || record->mode == MODE_HYPERVISOR)
		return true;
	if (record->executable || !mmap_is_anonymous(record))
		return false;
	/* Pieces of shared memory have one path, and only this tells them apart. */
	key->inode = record->inode;
	return true;
}

static const struct dso_ops nameless_dso_ops = {
	.recognize = recognize_nameless,
	.why_no_code = "It lies in memory that holds no code.",
};

bool dso_is_nameless(const struct dso *dso)
{
	return dso->ops == &nameless_dso_ops;
}

static bool find_sole_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	*out = (struct symbol){ .name = dso->path, .size = dso->key.size };
	return offset < out->size;
}

/* One function that the kernel generated, such as a BPF program. A ksymbol record maps it. */
const struct dso_ops ksymbol_dso_ops = {
	.symbol = find_sole_symbol,
	.why_no_code = "The kernel generated it, and kept no copy.",
};

static bool recognize_joined(const struct mmap_record *record,
			     enum arch arch __attribute__((unused)), struct dso_key *key,
			     struct mapping *mapping)
{
	if (record->start != JOINED_FRAME_START || !text_equal(record->path, JOINED_FRAME_NAME))
		return false;
	key->kind = DSO_JOINED;
	key->size = JOINED_FRAME_SIZE;
	mapping->bias = record->start;
	return true;
}

static void doubt_joined(const struct dsos *dsos, struct notes *notes)
{
	vec_for_each(dso, &dsos->all)
		if ((*dso)->key.kind == DSO_JOINED)
			notes_add(
				notes,
				"callers beyond [joined] are a guess, from another sample of the thread\n"
				"Those stacks are deeper than the bytes copied. For whole ones, record with plain -g as root.");
}

static const struct dso_ops joined_dso_ops = {
	.recognize = recognize_joined,
	.add_doubts = doubt_joined,
	.symbol = find_sole_symbol,
	.why_no_code = "It is a mark in call chains, and no function.",
};

/* From the general to the particular: a record is offered to the last row first. */
static const struct dso_ops *const dso_kinds[] = {
	&elf_dso_ops,	 &jit_dso_ops,	    &python_dso_ops,
	&joined_dso_ops, &nameless_dso_ops, &kernel_dso_ops,
};

const struct dso_ops *dso_kinds_recognize(const struct mmap_record *record, enum arch arch,
					  struct dso_key *key, struct mapping *mapping)
{
	*key = (struct dso_key){ .kind = DSO_NAMELESS, .path = record->path };
	for (size_t i = COUNT_OF(dso_kinds); i--;)
		if (dso_kinds[i]->recognize && dso_kinds[i]->recognize(record, arch, key, mapping))
			return key->kind == DSO_NAMELESS ? &nameless_dso_ops : dso_kinds[i];
	return &nameless_dso_ops;
}

void dso_kinds_add_doubts(const struct dsos *dsos, struct notes *notes)
{
	for (size_t i = 0; i < COUNT_OF(dso_kinds); i++)
		if (dso_kinds[i]->add_doubts)
			dso_kinds[i]->add_doubts(dsos, notes);
}
