#include "tables/patterns.h"

#include <ctype.h>
#include <regex.h>

#include "base/text.h"

#define DIGITS "0123456789"

enum { LONGEST_PATTERN = 256 };

/* Counted or nested repetition and back-references can take regcomp hours, or all of its stack. */
static bool is_tame(const char *pattern)
{
	if (strlen(pattern) > LONGEST_PATTERN || strpbrk(pattern, "{\\^$") || strstr(pattern, "()"))
		return false;
	for (const char *at = pattern; (at = strpbrk(at, "*+?")); at++)
		if (at == pattern || !(isalnum((unsigned char)at[-1]) || strchr("].", at[-1]) ||
				       (*at == '?' && at[-1] == ')')))
			return false;
	return true;
}

struct error *pattern_matches(const char *pattern, const char *text, bool *out)
{
	regex_t compiled;
	regmatch_t match;
	int code = is_tame(pattern) ? regcomp(&compiled, pattern, REG_EXTENDED) : REG_BADPAT;

	TRY_ALLOC(code != REG_ESPACE);
	if (code)
		return error_new(ERROR_DAMAGED, "'%.80s' is not a simple regular expression",
				 pattern);
	code = regexec(&compiled, text, 1, &match, 0);
	regfree(&compiled);
	TRY_ALLOC(code != REG_ESPACE);
	*out = !code && !match.rm_so && !text[match.rm_eo];
	return NULL;
}

struct error *pattern_check(const char *pattern)
{
	return pattern_matches(pattern, "", &(bool){ false });
}

static bool midr_fits(uint64_t wanted, uint64_t own)
{
	const uint64_t revision = 0xf0000f; /* the variant, and the revision within it */

	return (wanted & ~revision) == (own & ~revision) && (own & revision) >= (wanted & revision);
}

/* Most patterns differ from the processor before their first special character. */
static bool may_match(const char *pattern, const char *cpuid)
{
	size_t plain = strcspn(pattern, "([.*+?|");

	if (pattern[plain] != '(' && pattern[plain] != '[' && pattern[plain])
		return true;
	return strncmp(pattern, cpuid, plain) == 0;
}

struct error *pattern_fits_processor(const char *pattern, const char *cpuid, bool *out)
{
	const char *stepping = strrchr(cpuid, '-');
	uint64_t wanted, own;

	*out = text_equal(pattern, cpuid);
	if (text_to_u64(pattern, &wanted)) {
		*out = text_to_u64(cpuid, &own) && midr_fits(wanted, own);
		return NULL;
	}
	if (*out || !*pattern || !stepping || !may_match(pattern, cpuid))
		return NULL;

	AUTO_FREE char *model = strndup(cpuid, (size_t)(stepping - cpuid));
	TRY_ALLOC(model);
	TRY(pattern_matches(pattern, model, out));
	return *out ? NULL : pattern_matches(pattern, cpuid, out);
}

bool pattern_fits_pmu(const char *unit, const char *pmu)
{
	bool numbered = false;

	for (; *unit; numbered = isdigit((unsigned char)*unit++), pmu++) {
		if (*unit == ',')
			pmu += strspn(pmu, DIGITS);
		if (*pmu != (*unit == ',' ? '_' : *unit))
			return false;
	}
	if (!*pmu)
		return true;
	/* Some boxes are named by an address. */
	return (*pmu == '_' || (!numbered && isdigit((unsigned char)*pmu))) &&
	       !pmu[strspn(pmu, DIGITS "abcdef_")];
}

static int small_letter(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : (unsigned char)letter;
}

int tables_compare_names(const char *a, const char *b)
{
	while (*a && small_letter(*a) == small_letter(*b))
		a++, b++;
	return small_letter(*a) - small_letter(*b);
}
