/* tacho kallsyms: where the running kernel has a symbol. */
#include <inttypes.h>

#include "base/text.h"
#include "cmd/cli/command.h"
#include "object/common/lines.h"

#define LIST "/proc/kallsyms"

/* The list gives no sizes: a symbol ends where the next of its module begins. */
struct kernel_symbol {
	uint32_t name; /* its number among those wanted, or KEY_NONE */
	uint32_t module;
	uint64_t start;
};

struct symbol_search {
	struct textset wanted, modules;
	VEC(struct kernel_symbol) symbols;
	bool verbose, shows_addresses;
};

static void symbol_search_release(struct symbol_search *search)
{
	textset_release(&search->wanted);
	textset_release(&search->modules);
	vec_release(&search->symbols);
}

static MUST_USE struct error *take_names(void *settings, const char *list)
{
	struct symbol_search *search = settings;

	for (size_t length; *(list += strspn(list, ",")); list += length)
		TRY_ALLOC(textset_add(&search->wanted, list, length = strcspn(list, ",")) !=
			  KEY_NONE);
	return NULL;
}

static struct cursor take_word(struct cursor *line)
{
	size_t length = 0;

	while (length < cursor_left(line) && !is_blank(line->at[length]))
		length++;

	struct cursor word = cursor_split(line, length);
	line_skip_blanks(line);
	return word;
}

/* Not by kallsyms_read, which keeps only one name of an address. */
static MUST_USE struct error *read_line(void *context, struct cursor line)
{
	struct symbol_search *search = context;
	struct kernel_symbol symbol = { 0 };

	if (!line_take_hex(&line, &symbol.start))
		return NULL;
	take_word(&line);

	struct cursor name = take_word(&line);
	symbol.name = textset_find(&search->wanted, (const char *)name.at, cursor_left(&name));
	symbol.module = textset_add(&search->modules, (const char *)line.at, cursor_left(&line));
	search->shows_addresses |= symbol.start;
	TRY_ALLOC(symbol.module != KEY_NONE && vec_push(&search->symbols, symbol));
	return NULL;
}

static void add_symbol(const struct symbol_search *search, const struct kernel_symbol *symbol,
		       struct buffer *out)
{
	const char *module = textset_text(&search->modules, symbol->module);
	uint64_t end = symbol->start;

	vec_for_each(other, &search->symbols)
		if (other->module == symbol->module && other->start > symbol->start &&
		    (end == symbol->start || other->start < end))
			end = other->start;
	buffer_printable_text(out, textset_text(&search->wanted, symbol->name));
	buffer_printf(out, ": %s %s %#" PRIx64 "-%#" PRIx64 " (%#" PRIx64 "-%#" PRIx64 ")\n",
		      *module ? module : "[kernel]", *module ? module : "[kernel.kallsyms]",
		      symbol->start, end, symbol->start, end);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(symbol_search) search = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(parse_arguments(invocation, &search));
	TRY(refuse_if(!search.wanted.texts.count, "kallsyms needs a symbol's name"));

	AUTO_CLOSE int fd = system_open(invocation->system, 0, LIST);
	if (fd < 0)
		return error_system(-fd, "cannot read " LIST);
	TRY(lines_read(fd, LIST, read_line, &search));
	if (!search.shows_addresses)
		return error_new(ERROR_UNSUPPORTED,
				 LIST " hides its addresses from this user\n"
				      "Run it as root, or lower kernel.kptr_restrict.");
	for (uint32_t name = 0; name < search.wanted.texts.count; name++) {
		size_t start = out.size;

		vec_for_each(symbol, &search.symbols)
			if (symbol->name == name)
				add_symbol(&search, symbol, &out);
		if (out.size > start)
			continue;
		buffer_printable_text(&out, textset_text(&search.wanted, name));
		buffer_text(&out, ": not found\n");
	}
	if (search.verbose)
		notes_add(&invocation->notes, "symbols in " LIST ": %zu", search.symbols.count);
	return print(&out);
}

static const struct option options[] = {
	FLAG('v', "verbose", struct symbol_search, verbose, "also say how many there are"),
	EACH_OPERAND(take_names),
	END_OF_OPTIONS,
};

const struct command command_kallsyms = {
	.name = "kallsyms",
	.usage = "[-v] SYMBOL...",
	.summary = "Show where the running kernel has a symbol",
	.examples = "  tacho kallsyms schedule do_exit\n",
	.options = options,
	.run = run,
};
