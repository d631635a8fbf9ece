#include "record/session/settings.h"

#include <strings.h>

#include "arch/registers.h"
#include "base/text.h"
#include "record/session/copy_sizer.h"

static MUST_USE struct error *parse_limit(const char *text, struct call_graph *out)
{
	bool copies = out->mode == CALL_GRAPH_DWARF || out->mode == CALL_GRAPH_UNWIND;
	unsigned most = copies ? LARGEST_STACK_COPY : UINT16_MAX;
	uint64_t number;

	if (!copies && out->mode != CALL_GRAPH_FP)
		return error_new(ERROR_USAGE, "only fp, dwarf and unwind take a size");
	if (text_ends(text, "defer"))
		return error_new(ERROR_USAGE, "perf's deferred call chains are not built yet");
	if (!text_to_u64(text, &number) || !number || number > most)
		return error_new(ERROR_USAGE, "'%s' is not a number of %s from 1 to %u", text,
				 copies ? "bytes" : "frames", most);
	if (copies)
		out->stack_size = (uint32_t)number;
	else
		out->max_frames = (uint16_t)number;
	return NULL;
}

struct error *call_graph_parse(const char *text, struct call_graph *out)
{
	static const char *const names[] = {
		[CALL_GRAPH_NONE] = "no",     [CALL_GRAPH_FP] = "fp",
		[CALL_GRAPH_DWARF] = "dwarf", [CALL_GRAPH_UNWIND] = "unwind",
		[CALL_GRAPH_LBR] = "lbr",
	};
	size_t length = strcspn(text, ",");

	for (enum call_graph_mode mode = 0; mode < COUNT_OF(names); mode++) {
		if (!names[mode] || strlen(names[mode]) != length ||
		    !text_starts(text, names[mode]))
			continue;
		*out = (struct call_graph){ .mode = mode, .named = true };
		return text[length] ? parse_limit(text + length + 1, out) : NULL;
	}
	return error_new(ERROR_USAGE,
			 "'%s' is not a way to record stacks\n"
			 "The ways are unwind[,BYTES], fp[,FRAMES], dwarf[,BYTES] and lbr.",
			 text);
}

/* Adds the bit of each name in `text`. Bits without a name are NULL in `names`. */
static MUST_USE struct error *parse_bits(const char *text, const char *const names[64],
					 const char *noun, uint64_t *bits)
{
	AUTO_FREE char *copy = strdup(text);
	SCOPED(buffer) known = { 0 };
	char *rest = copy;

	TRY_ALLOC(copy);
	for (const char *word; (word = strsep(&rest, ","));) {
		unsigned bit = 0;

		while (bit < 64 && (!names[bit] || strcasecmp(word, names[bit]) != 0))
			bit++;
		if (bit < 64) {
			*bits |= BIT(bit);
			continue;
		}
		for (bit = 0; bit < 64; bit++)
			if (names[bit])
				buffer_printf(&known, " %s", names[bit]);
		return error_new(ERROR_USAGE,
				 "'%s' is not a %s\n"
				 "These are:%s",
				 word, noun, buffer_as_text(&known));
	}
	return NULL;
}

struct error *branch_filter_parse(const char *text, uint64_t *bits)
{
	/* In the order of the BRANCH_* bits. */
	static const char *const names[64] = {
		"u",	    "k",	 "hv",	      "any",	  "any_call", "any_ret", "ind_call",
		"abort_tx", "in_tx",	 "no_tx",     "cond",	  "stack",    "ind_jmp", "call",
		"no_flags", "no_cycles", "save_type", "hw_index", "priv",
	};

	TRY(parse_bits(text, names, "branch filter", bits));
	if (!(*bits & ~(BRANCH_USER | BRANCH_KERNEL | BRANCH_HV)))
		*bits |= BRANCH_ANY;
	return NULL;
}

struct error *register_list_parse(const char *text, uint64_t *mask)
{
	uint64_t all = registers_all(arch_of_host());
	const char *names[64] = { 0 };

	if (!all)
		return error_new(ERROR_UNSUPPORTED, "this processor's registers are not known");
	if (!text) {
		*mask = all;
		return NULL;
	}
	for (unsigned bit = 0; bit < 64; bit++)
		names[bit] = all & BIT(bit) ? register_name(arch_of_host(), bit) : NULL;
	return parse_bits(text, names, "register", mask);
}
