#include "analysis/profile/stable_names.h"

#include <ctype.h>

#include "base/text.h"

enum { HASH_DIGITS = 16 };

static bool ends_with(const char *name, size_t length, const char *end)
{
	return length > strlen(end) && memcmp(name + length - strlen(end), end, strlen(end)) == 0;
}

/* Each of these yields the length that is left: all of it, if the name does not end that way. */
static size_t without_numbers(const char *name, size_t length)
{
	for (size_t at = length;
	     at && (isdigit((unsigned char)name[at - 1]) || (name[at - 1] == '.' && at < length));
	     at--)
		if (name[at - 1] == '.')
			length = at - 1;
	return length;
}

static size_t without_suffix(const char *name, size_t length)
{
	/* A word that could also end a Go or Java name counts only with a number after it. */
	static const struct {
		const char *word;
		bool numbered;
	} suffixes[] = {
		{ ".cold", false },	  { ".localalias", false }, { ".isra", true },
		{ ".part", true },	  { ".constprop", true },   { ".lto_priv", true },
		{ ".clone", true },	  { ".llvm", true },	    { ".__uniq", true },
		{ ".specialized", true }, { ".__part", true },
	};
	size_t bare = without_numbers(name, length);

	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if ((bare < length || !suffixes[i].numbered) &&
		    ends_with(name, bare, suffixes[i].word))
			return bare - strlen(suffixes[i].word);
	return length;
}

/* "memcpy@@GLIBC_2.14", but neither "memcpy@plt" nor a JIT's "f@file.js:3". */
static size_t without_version(const char *name)
{
	static const char of_versions[] = "@ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
	size_t at = strcspn(name, "@");

	return at && !name[at + strspn(name + at, of_versions)] ? at : strlen(name);
}

static bool is_hash(const char *digits)
{
	for (size_t i = 0; i < HASH_DIGITS; i++)
		if (!isxdigit((unsigned char)digits[i]))
			return false;
	return true;
}

static size_t without_hash(const char *name, size_t length, const char *opening)
{
	if (length <= HASH_DIGITS || !is_hash(name + length - HASH_DIGITS) ||
	    !ends_with(name, length - HASH_DIGITS, opening))
		return length;
	return length - HASH_DIGITS - strlen(opening);
}

void stable_function_name(const char *name, struct buffer *out)
{
	static const char bpf[] = "bpf_prog_";
	size_t length = without_version(name), tag_end = strlen(bpf) + HASH_DIGITS;

	for (size_t shorter; (shorter = without_suffix(name, length)) < length;)
		length = shorter;
	if (text_starts(name, bpf) && length > tag_end && is_hash(name + strlen(bpf))) {
		buffer_add(out, bpf, strlen(bpf) - 1);
		buffer_add(out, name + tag_end, length - tag_end);
	} else if (text_starts(name, "_ZN") && name[length - 1] == 'E') {
		buffer_add(out, name, without_hash(name, length - 1, "17h"));
		buffer_char(out, 'E');
	} else {
		buffer_add(out, name, without_hash(name, length, "::h"));
	}
}

bool dso_name_is_generated(const char *name)
{
	return text_starts(name, "[JIT] tid ") ||
	       (text_starts(name, "jitted-") && text_ends(name, ".so"));
}

void stable_dso_name(const char *name, struct buffer *out)
{
	buffer_text(out, dso_name_is_generated(name) ? "[JIT]" : name);
}
