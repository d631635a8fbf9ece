#include "analysis/profile/cells.h"

#include "analysis/profile/stable_names.h"
#include "base/text.h"

enum { ADDRESS_DIGITS = 16, CELL_WORDS = 3 };

struct identity {
	uint32_t text, dso;
	uint64_t number;
	char level;
	bool inlined, is_address, is_start;
};

static uint32_t checked(struct cells *cells, uint32_t number)
{
	cells->failed |= number == KEY_NONE;
	return number;
}

/* As printf's "%#.16x", which gives zero no prefix. */
static struct stored_text spell_address(struct cells *cells, struct identity identity)
{
	struct buffer *digits = &cells->scratch;

	buffer_text(digits, identity.number ? "0x" : "");
	buffer_hex(digits, identity.number, ADDRESS_DIGITS, '0');

	struct stored_text text = {
		arena_copy(&cells->names.texts.arena, digits->data, digits->size), digits->size
	};
	cells->failed |= !text.text || digits->failed;
	digits->size = 0;
	return text;
}

static uint32_t add_cell(struct cells *cells, struct identity identity)
{
	uint64_t traits = (uint64_t)identity.level | (uint64_t)identity.inlined << 8 |
			  (uint64_t)identity.is_address << 9 | (uint64_t)identity.is_start << 10;
	uint64_t key[CELL_WORDS] = { pack_pair(identity.text, identity.dso), identity.number,
				     traits };
	bool is_new = false;
	struct cell *cell = cells->failed ? NULL : map_add(&cells->list, key, &is_new);

	if (!cell) {
		cells->failed = true;
		return 0;
	}
	if (is_new) {
		struct stored_text text = identity.is_address
						  ? spell_address(cells, identity)
						  : cells->names.texts.texts.items[identity.text];

		*cell = (struct cell){
			.text = text.text,
			.length = text.length,
			.dso = identity.dso == KEY_NONE
				       ? ""
				       : textset_text(&cells->names.texts, identity.dso),
			.number = identity.number,
			.level = identity.level,
			.inlined = identity.inlined,
			.is_address = identity.is_address,
			.is_start = identity.is_start,
		};
	}
	return cells->failed ? 0 : (uint32_t)(cell - cells->list.items);
}

static uint32_t scratch_text(struct cells *cells)
{
	uint32_t text =
		checked(cells, textset_add(&cells->names.texts, buffer_as_text(&cells->scratch),
					   cells->scratch.failed ? 0 : cells->scratch.size));

	cells->failed |= cells->scratch.failed;
	cells->scratch.size = 0;
	return text;
}

/* `name` must stay at its address for as long as cells are made. */
static uint32_t stable_text(struct cells *cells, const char *name, bool is_function)
{
	return checked(cells,
		       name_cache_add(&cells->names, name, is_function && !cells->no_demangle));
}

static void add_text(struct cells *cells, uint32_t text)
{
	if (text != KEY_NONE)
		buffer_text(&cells->scratch, textset_text(&cells->names.texts, text));
}

static uint32_t dso_text(struct cells *cells, const struct resolved_frame *resolved)
{
	struct dso *dso = resolved->frame.location.dso;

	if (dso && cells->verbose && *dso_path(dso) == '/')
		return stable_text(cells, dso_path(dso), false);
	return stable_text(cells, dso ? dso_short_name(dso) : "[unknown]", false);
}

static char level_of(enum cpu_mode mode)
{
	static const char levels[] = { [MODE_KERNEL] = 'k',
				       [MODE_USER] = '.',
				       [MODE_GUEST_KERNEL] = 'g',
				       [MODE_GUEST_USER] = 'u' };

	return mode < sizeof(levels) && levels[mode] ? levels[mode] : 'H';
}

static const struct source_frame *source_of(struct call call)
{
	return call.source < call.resolved->source_count ? &call.resolved->sources[call.source]
							 : NULL;
}

static const char *file_name(const struct cells *cells, const struct source_frame *source)
{
	return cells->full_source_paths ? source->file : text_basename(source->file);
}

/* The function, or else the address. Its text is KEY_NONE in that case. */
static struct identity function_of(struct cells *cells, struct call call)
{
	const struct resolved_frame *resolved = call.resolved;
	struct identity identity = { .text = KEY_NONE,
				     .dso = dso_text(cells, resolved),
				     .number = resolved->link_address,
				     .level = level_of(resolved->frame.mode),
				     .is_address = true };
	const char *name = call.inlined ? source_of(call)->function : resolved->symbol.name;

	if (call.inlined || name) {
		identity.text = stable_text(cells, name ? name : "[unknown]", true);
		identity.number = call.inlined ? 0 : resolved->symbol.start;
		if (cells->verbose && !call.inlined)
			identity.number += resolved->link_address - resolved->frame.location.offset;
		identity.inlined = call.inlined;
		identity.is_address = false;
	}
	return identity;
}

static const char *own_copy(struct cells *cells, const char *text)
{
	const char *copy = text ? arena_text(&cells->names.texts.arena, text) : NULL;

	cells->failed |= text && !copy;
	return copy;
}

static void describe_function(struct cells *cells, struct cell *cell, struct cell_function function)
{
	function.name = cell->text;
	function.linkage_name = own_copy(cells, function.linkage_name);
	function.twins = own_copy(cells, function.twins);

	struct cell_function *kept = arena_new(&cells->names.texts.arena, struct cell_function);
	if (kept)
		*kept = function;
	cell->function = kept;
	cells->failed |= !kept;
}

/* Twins that read as the function does, such as its overloads, would add nothing. */
static void add_twins(struct cells *cells, const struct symbol *symbol, uint32_t own_text)
{
	enum { MOST_SHOWN = 2 };
	uint32_t shown = 0, last_text = own_text;

	for (uint32_t i = 0; i < symbol->twin_count && shown <= MOST_SHOWN; i++) {
		uint32_t text = stable_text(cells, symbol->twins[i].name, true);

		if (text == own_text || text == last_text)
			continue;
		buffer_text(&cells->scratch, shown ? " or " : " [or ");
		if (shown++ < MOST_SHOWN)
			add_text(cells, last_text = text);
		else
			buffer_text(&cells->scratch, "others");
	}
	buffer_text(&cells->scratch, shown ? "]" : "");
}

uint32_t cell_of_symbol(struct cells *cells, struct call call)
{
	const struct resolved_frame *resolved = call.resolved;
	struct identity identity = function_of(cells, call);
	uint64_t start =
		resolved->link_address - (resolved->frame.location.offset - resolved->symbol.start);

	if (identity.is_address && resolved->symbol.size) {
		identity.number = start;
		identity.is_start = true;
	}

	uint32_t number = add_cell(cells, identity);
	if (cells->failed || identity.is_address || call.inlined)
		return number;

	struct cell *cell = &cells->list.items[number];
	/* A JIT compiles one function many times. */
	if (cell->function || dso_name_is_generated(cell->dso))
		return number;

	const char *name = resolved->symbol.name;
	struct cell_function function = { .linkage_name =
						  text_equal(name, cell->text) ? NULL : name,
					  .address = start };
	add_twins(cells, &resolved->symbol, identity.text);
	if (cells->scratch.size) {
		uint32_t twins = scratch_text(cells);

		function.twins =
			twins == KEY_NONE ? NULL : textset_text(&cells->names.texts, twins);
	}
	describe_function(cells, cell, function);
	return number;
}

uint32_t cell_of_symbol_offset(struct cells *cells, struct call call)
{
	struct identity identity = function_of(cells, call);
	const struct resolved_frame *resolved = call.resolved;

	if (!identity.is_address) {
		add_text(cells, identity.text);
		buffer_text(&cells->scratch, "+0x");
		buffer_hex(&cells->scratch,
			   resolved->frame.location.offset - resolved->symbol.start, 0, '0');
		identity.text = scratch_text(cells);
	}
	return add_cell(cells, identity);
}

/* A JIT's names often end in FILE:LINE, after which "+31" would read as 31 lines further on. */
static void add_offset(struct buffer *out, const struct resolved_frame *resolved)
{
	uint64_t offset = resolved->frame.location.offset - resolved->symbol.start;

	if (resolved->frame.location.dso && dso_is_generated(resolved->frame.location.dso)) {
		buffer_text(out, " (no line, byte 0x");
		buffer_hex(out, offset, 0, '0');
		buffer_char(out, ')');
	} else {
		buffer_char(out, '+');
		buffer_decimal(out, offset, 0, ' ');
	}
}

/* Without a line, perf's stand-ins: "name+12" or "DSO[1a2b]". */
static void add_line(struct cells *cells, struct call call)
{
	const struct source_frame *source = source_of(call);
	const struct resolved_frame *resolved = call.resolved;
	struct buffer *out = &cells->scratch;

	if (source && source->file) {
		buffer_text(out, file_name(cells, source));
		buffer_char(out, ':');
		buffer_decimal(out, source->line, 0, ' ');
	} else if (resolved->symbol.name) {
		add_text(cells, stable_text(cells, resolved->symbol.name, true));
		add_offset(out, resolved);
	} else if (resolved->frame.location.dso) {
		add_text(cells, dso_text(cells, resolved));
		buffer_char(out, '[');
		buffer_hex(out, resolved->link_address, 0, '0');
		buffer_char(out, ']');
	} else {
		buffer_text(out, "??:0");
	}
}

static uint32_t spell_line(struct cells *cells, struct call call)
{
	add_line(cells, call);
	return cell_of_scratch(cells, 0);
}

/* Many addresses share a line, which is then spelled once. */
uint32_t cell_of_source_line(struct cells *cells, struct call call)
{
	const struct source_frame *source = source_of(call);

	if (!source || !source->file)
		return spell_line(cells, call);

	uint64_t key[] = { (uintptr_t)source->file, source->line };
	const uint32_t *cell = map_find_or_put(&cells->cell_of_line, key, spell_line(cells, call));
	cells->failed |= !cell;
	return cells->failed ? 0 : *cell;
}

bool cells_reserve(struct cells *cells, size_t count)
{
	return vec_reserve(&cells->list, count) &&
	       keyset_reserve(&cells->list.keys, count, CELL_WORDS);
}

uint32_t cell_of_dso(struct cells *cells, struct call call)
{
	return add_cell(cells, (struct identity){ .text = dso_text(cells, call.resolved),
						  .dso = KEY_NONE });
}

uint32_t cell_of_source_file(struct cells *cells, struct call call)
{
	const struct source_frame *source = source_of(call);

	return cell_of_text(cells, source && source->file ? file_name(cells, source) : "", 0);
}

uint32_t cell_of_graph_node(struct cells *cells, struct call call, enum graph_unit unit)
{
	if (unit == GRAPH_BY_FUNCTION ||
	    (unit == GRAPH_BY_LINE && !call.inlined && !call.resolved->symbol.name))
		return cell_of_symbol(cells, call);

	struct identity identity = function_of(cells, call);
	if (!identity.is_address) {
		add_text(cells, identity.text);
		buffer_char(&cells->scratch, ' ');
		add_line(cells, call);
		identity.text = scratch_text(cells);
		identity.number = unit == GRAPH_BY_ADDRESS ? call.resolved->link_address : 0;
	}
	return add_cell(cells, identity);
}

uint32_t cell_of_scratch(struct cells *cells, uint64_t rank)
{
	return add_cell(
		cells,
		(struct identity){ .text = scratch_text(cells), .dso = KEY_NONE, .number = rank });
}

uint32_t cell_of_text(struct cells *cells, const char *text, char level)
{
	return add_cell(cells, (struct identity){ .text = stable_text(cells, text, false),
						  .dso = KEY_NONE,
						  .level = level });
}

uint32_t cell_copy(struct cells *cells, const struct cell *cell)
{
	struct identity identity = { .text = KEY_NONE,
				     .dso = KEY_NONE,
				     .number = cell->number,
				     .level = cell->level,
				     .inlined = cell->inlined,
				     .is_address = cell->is_address,
				     .is_start = cell->is_start };
	size_t length = cell->function ? strlen(cell_name(cell)) : cell->length;

	if (!cell->is_address)
		identity.text =
			checked(cells, textset_add(&cells->names.texts, cell_name(cell), length));
	if (*cell->dso)
		identity.dso = checked(
			cells, textset_add(&cells->names.texts, cell->dso, strlen(cell->dso)));

	uint32_t number = add_cell(cells, identity);
	if (cell->function && !cells->failed && !cells->list.items[number].function)
		describe_function(cells, &cells->list.items[number], *cell->function);
	return number;
}

int cell_compare(const struct cell *a, const struct cell *b)
{
	if (a == b)
		return 0;
	if (a->is_address != b->is_address)
		return COMPARE(a->is_address, b->is_address);

	int order = a->is_address ? 0 : strcmp(a->text, b->text);
	if (!order)
		order = COMPARE(a->number, b->number);
	if (!order)
		order = strcmp(a->dso, b->dso);
	if (!order)
		order = COMPARE(a->level, b->level);
	return order ?: COMPARE(a->inlined, b->inlined) ?: COMPARE(a->is_start, b->is_start);
}

uint64_t cell_rank(const struct cell *cell)
{
	uint64_t start = 0;

	if (cell->is_address)
		return BIT(63) | cell->number >> 1;
	for (size_t i = 0, length = strnlen(cell->text, sizeof(start)); i < sizeof(start); i++)
		start = start << 8 | (i < length ? (uint8_t)cell->text[i] : 0);
	return start >> 1;
}

void cells_release(struct cells *cells)
{
	map_release(&cells->list);
	name_cache_release(&cells->names);
	map_release(&cells->cell_of_line);
	buffer_release(&cells->scratch);
}
