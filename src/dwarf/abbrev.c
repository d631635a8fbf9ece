#include "dwarf/abbrev.h"

/* An attribute can take no bytes in a DIE, so without a limit one byte could cost any time. */
enum { MAX_SPECS_BYTES = 512 };
/* A scan is charged less than a read (debug_spend): dwz gives many units one large table. */
enum { SCANNED_BYTES_PER_CHARGE = 16 };

enum dwarf_attribute attribute_from_name(uint64_t name)
{
	static const uint8_t standard[] = {
		[0x03] = AT_NAME,	  [0x10] = AT_STMT_LIST,
		[0x11] = AT_LOW_PC,	  [0x12] = AT_HIGH_PC,
		[0x1b] = AT_COMP_DIR,	  [0x31] = AT_ABSTRACT_ORIGIN,
		[0x3b] = AT_DECL_LINE,	  [0x47] = AT_SPECIFICATION,
		[0x52] = AT_ENTRY_PC,	  [0x55] = AT_RANGES,
		[0x58] = AT_CALL_FILE,	  [0x59] = AT_CALL_LINE,
		[0x6e] = AT_LINKAGE_NAME, [0x72] = AT_STR_OFFSETS_BASE,
		[0x73] = AT_ADDR_BASE,	  [0x74] = AT_RNGLISTS_BASE,
		[0x76] = AT_DWO_NAME,
	};

	enum { MIPS_LINKAGE_NAME = 0x2007, FIRST_GNU = 0x2130 };
	static const uint8_t gnu[] = { AT_DWO_NAME, AT_DWO_ID, AT_GNU_RANGES_BASE, AT_ADDR_BASE };

	if (name < COUNT_OF(standard))
		return standard[name];
	if (name - FIRST_GNU < COUNT_OF(gnu))
		return gnu[name - FIRST_GNU];
	return name == MIPS_LINKAGE_NAME ? AT_LINKAGE_NAME : AT_OTHER;
}

/* False at the end of the table, and if it is damaged: then the cursor has overrun. */
static inline bool read_abbrev(struct cursor *in, struct abbrev *out)
{
	struct attribute_spec spec;

	*out = (struct abbrev){ .code = cursor_left(in) ? read_uleb(in) : 0 };
	if (!out->code)
		return false;

	uint64_t tag = read_uleb(in);
	out->tag = (uint16_t)MIN(tag, UINT16_MAX);
	out->has_children = cursor_u8(in);
	out->specs = in->at;
	while (attribute_spec_read(in, &spec))
		if (in->at - out->specs > MAX_SPECS_BYTES)
			cursor_fail(in);
	out->specs_size = (uint16_t)(in->at - out->specs);
	return !in->overrun;
}

static void measure(struct abbrev *abbrev, struct dwarf_encoding encoding)
{
	struct cursor specs = cursor_over(abbrev->specs, abbrev->specs_size, false);
	struct attribute_spec spec;
	bool varies = false;
	int total = 0;

	while (attribute_spec_read(&specs, &spec)) {
		enum dwarf_attribute attribute = attribute_from_name(spec.name);
		int size = form_size(spec.form, encoding);

		abbrev->has_code |= attribute == AT_HIGH_PC || attribute == AT_RANGES;
		varies |= size == FORM_SIZE_VARIES;
		total += size;
	}
	abbrev->size = (int16_t)(varies ? FORM_SIZE_VARIES : total);
}

static int compare_codes(const void *left, const void *right)
{
	const struct abbrev *a = left, *b = right;

	return COMPARE(a->code, b->code);
}

static bool read_table(struct debug_file *file, uint64_t offset, struct dwarf_encoding encoding,
		       struct abbrev_table *table)
{
	struct cursor in = debug_file_at(file, SECTION_ABBREV, offset);
	size_t size = cursor_left(&in);
	bool in_order = true;

	if (!debug_spend(file, 1))
		return false;
	for (struct abbrev abbrev; read_abbrev(&in, &abbrev);) {
		measure(&abbrev, encoding);
		in_order &= abbrev.code == table->abbrevs.count + 1;
		if (!vec_push(&table->abbrevs, abbrev))
			return debug_no_memory(file);
	}
	if (!in_order)
		vec_sort(&table->abbrevs, compare_codes);
	return debug_spend(file, size - cursor_left(&in)) && (!in.overrun || debug_damaged(file));
}

static struct abbrev_table *new_table(struct debug_file *file, uint64_t offset,
				      struct dwarf_encoding encoding)
{
	struct abbrev_table *table = calloc(1, sizeof(*table));

	if (table ? read_table(file, offset, encoding, table) : debug_no_memory(file))
		return table;
	abbrev_table_free(table);
	return NULL;
}

const struct abbrev_table *abbrev_table_at(struct debug_file *file, uint64_t offset,
					   struct dwarf_encoding encoding)
{
	uint64_t key[] = { offset, (uint64_t)encoding.version << 16 |
					   (uint64_t)encoding.address_size << 8 |
					   encoding.offset_size };
	const struct abbrev_table *table = NULL;

	pthread_mutex_lock(&file->lock);
	struct abbrev_table **found =
		map_find_or_put(&file->abbrev_tables, key, new_table(file, offset, encoding));
	if (found)
		table = *found;
	else
		debug_no_memory(file);
	pthread_mutex_unlock(&file->lock);
	return table;
}

void abbrev_table_free(struct abbrev_table *table)
{
	if (table)
		vec_release(&table->abbrevs);
	free(table);
}

const struct abbrev *abbrev_table_search(const struct abbrev_table *table, uint64_t code)
{
	struct abbrev key = { .code = code };

	return table->abbrevs.count ? bsearch(&key, table->abbrevs.items, table->abbrevs.count,
					      sizeof(key), compare_codes)
				    : NULL;
}

bool abbrev_scan(struct debug_file *file, uint64_t offset, uint64_t code, struct abbrev *out)
{
	struct cursor in = debug_file_at(file, SECTION_ABBREV, offset);
	size_t size = cursor_left(&in);
	bool found = false;

	if (!debug_spend(file, 1))
		return false;
	while (!found && read_abbrev(&in, out))
		found = out->code == code;
	return debug_spend(file, (size - cursor_left(&in)) / SCANNED_BYTES_PER_CHARGE) &&
	       (found || debug_damaged(file));
}
