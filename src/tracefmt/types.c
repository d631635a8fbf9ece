#include "tracefmt/types.h"

#include <string.h>

enum { AS_LONG = UINT8_MAX };

static const struct {
	const char *name;
	struct trace_int type;
} type_names[] = {
	{ "char", { 1, true } },
	{ "short", { 2, true } },
	{ "int", { 4, true } },
	{ "bool", { 1, false } },
	{ "u8", { 1, false } },
	{ "s8", { 1, true } },
	{ "u16", { 2, false } },
	{ "s16", { 2, true } },
	{ "u32", { 4, false } },
	{ "s32", { 4, true } },
	{ "u64", { 8, false } },
	{ "s64", { 8, true } },
	{ "uint8_t", { 1, false } },
	{ "int8_t", { 1, true } },
	{ "uint16_t", { 2, false } },
	{ "int16_t", { 2, true } },
	{ "uint32_t", { 4, false } },
	{ "int32_t", { 4, true } },
	{ "uint64_t", { 8, false } },
	{ "int64_t", { 8, true } },
	{ "uint", { 4, false } },
	{ "pid_t", { 4, true } },
	{ "gfp_t", { 4, false } },
	{ "loff_t", { 8, true } },
	{ "size_t", { AS_LONG, false } },
	{ "ssize_t", { AS_LONG, true } },
	{ "uintptr_t", { AS_LONG, false } },
};

static bool word_is(const char *word, size_t length, const char *name)
{
	return strlen(name) == length && memcmp(word, name, length) == 0;
}

static struct trace_int type_of_word(const char *word, size_t length)
{
	if (length > 2 && word[0] == '_' && word[1] == '_') {
		word += 2;
		length -= 2;
	}
	for (size_t i = 0; i < COUNT_OF(type_names); i++)
		if (word_is(word, length, type_names[i].name))
			return type_names[i].type;
	return (struct trace_int){ 0 };
}

struct trace_int trace_int_named(const char *text, size_t length, unsigned long_size)
{
	struct trace_int type = { 0 };
	bool says_signed = false, says_unsigned = false;
	size_t longs = 0;

	if (memchr(text, '*', length))
		return (struct trace_int){ (uint8_t)long_size, false };
	for (size_t at = 0; at < length; at++) {
		const char *word = text + at;

		while (at < length && is_name_character(text[at]))
			at++;

		size_t size = (size_t)(text + at - word);
		says_signed |= word_is(word, size, "signed");
		says_unsigned |= word_is(word, size, "unsigned");
		longs += word_is(word, size, "long");
		if (!type.size)
			type = type_of_word(word, size);
	}
	if (longs)
		type = (struct trace_int){ longs > 1 ? 8 : AS_LONG, true };
	if (!type.size && (says_signed || says_unsigned))
		type = (struct trace_int){ 4, true };
	if (type.size == AS_LONG)
		type.size = (uint8_t)long_size;
	type.is_signed &= !says_unsigned;
	return type;
}
