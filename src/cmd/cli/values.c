#include "cmd/cli/values.h"

#include <assert.h>
#include <inttypes.h>

#include "base/text.h"

struct unit_suffix {
	const char *text;
	uint64_t worth;
};

static const struct unit_suffix time_units[] = {
	{ "ns", 1 },
	{ "us", NS_PER_US },
	{ "ms", NS_PER_MS },
	{ "s", NS_PER_SECOND },
	{ "m", 60 * NS_PER_SECOND },
	{ "h", 3600 * NS_PER_SECOND },
	{ "d", 86400 * NS_PER_SECOND },
	{ NULL },
};

static const struct unit_suffix size_units[] = {
	{ "B", 1 }, { "K", KIB }, { "M", MIB }, { "G", 1024 * MIB }, { NULL },
};

static bool read_amount(const char *text, const struct unit_suffix *units, uint64_t bare,
			uint64_t *out)
{
	const char *suffix = text + strspn(text, "0123456789.");
	uint64_t worth = *suffix ? 0 : bare;

	for (; units->text; units++)
		if (text_equal(suffix, units->text))
			worth = units->worth;
	return worth && text_scan_scaled(text, worth, out) == suffix;
}

bool read_duration(const char *text, uint64_t bare, uint64_t *out)
{
	return read_amount(text, time_units, bare, out);
}

bool read_size(const char *text, uint64_t bare, uint64_t *out)
{
	return read_amount(text, size_units, bare, out);
}

struct error *read_percent(const char *text, uint64_t most, double *out)
{
	enum { PRECISION = 1000000000 };
	uint64_t scaled;

	if (read_amount(text, (struct unit_suffix[]){ { "%", PRECISION }, { NULL } }, PRECISION,
			&scaled) &&
	    (*out = (double)scaled / PRECISION) <= (double)most)
		return NULL;
	if (most == UINT64_MAX)
		return error_new(ERROR_USAGE, "'%s' is not a percentage such as 5%%", text);
	return error_new(ERROR_USAGE, "'%s' is not a percentage from 0 to %" PRIu64, text, most);
}

static void list_words(const struct option_word *words, const char *joint, const char *last_joint,
		       struct buffer *out)
{
	for (const struct option_word *word = words; word->text && !word->is_alias; word++) {
		if (word > words)
			buffer_text(out, word[1].text && !word[1].is_alias ? joint : last_joint);
		buffer_text(out, word->text);
	}
}

void option_spell_value(const struct option *option, struct buffer *out)
{
	if (!option->value_name)
		return;
	buffer_text(out, text_starts(option->value_name, "[=") ? "" : " ");
	buffer_text(out, option->value_name);
	if (!*option->value_name)
		list_words(option->words, "|", "|", out);
}

static void store_enum(const struct option *option, void *field, unsigned value)
{
	assert(option->size == sizeof(bool) || option->size == sizeof(unsigned));
	if (option->size == sizeof(bool))
		*(bool *)field = value;
	else
		*(unsigned *)field = value;
}

/* A value that was left out means the first word. */
static MUST_USE struct error *store_word(const struct option *option, void *field, const char *text)
{
	bool is_pair = !option->words[2].text;
	SCOPED(buffer) list = { 0 };

	for (const struct option_word *word = option->words; word->text; word++)
		if (!text || !strcasecmp(text, word->text)) {
			if (word->descriptor)
				memcpy(field, (const void *)&word->descriptor,
				       sizeof(word->descriptor));
			else
				store_enum(option, field, word->value);
			return NULL;
		}
	list_words(option->words, ", ", is_pair ? " nor " : " or ", &list);
	return error_new(ERROR_USAGE, "'%s' is %s %s", text, is_pair ? "neither" : "not",
			 buffer_as_text(&list));
}

struct error *option_store(const struct option *option, void *field, const char *value,
			   bool negated)
{
	uint64_t *number = field;

	switch (option->kind) {
	case OPTION_FLAG:
		*(bool *)field = !negated;
		return NULL;
	case OPTION_COUNT:
		*(unsigned *)field = negated ? 0 : *(unsigned *)field + 1;
		return NULL;
	case OPTION_SET:
		store_enum(option, field, (unsigned)option->constant);
		return NULL;
	case OPTION_IGNORED:
		return NULL;
	case OPTION_TEXT:
		*(const char **)field = value;
		return NULL;
	case OPTION_NUMBER:
		if (text_to_u64(value, number) && *number >= option->least &&
		    *number <= option->most)
			return NULL;
		return error_new(ERROR_USAGE,
				 "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, value,
				 option->least, option->most);
	case OPTION_ENUM:
		return store_word(option, field, value);
	case OPTION_DURATION:
		if (read_duration(value, option->unit, number) && *number)
			return NULL;
		return error_new(ERROR_USAGE, "'%s' is not a time such as %s", value,
				 option->unit ? "500ms, 10s, 5m or 2h"
					      : "10ms, in s, ms, us or ns");
	case OPTION_SIZE:
		if (read_size(value, 1, number) && *number)
			return NULL;
		return error_new(ERROR_USAGE, "'%s' is not a size such as 512K, 100M or 2G", value);
	case OPTION_PERCENT:
		return read_percent(value, option->most, field);
	default:
		return option->parse(field, value);
	}
}
