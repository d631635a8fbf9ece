#include "events/modifiers.h"

enum { MOST_PRECISE = 3 };

/* In the order of the MODIFIER_* bits. */
static const char known[] = "ukhGHIpPSDWebX";

bool modifiers_are_valid(const char *letters)
{
	return letters[0] && !letters[strspn(letters, known)];
}

static void set_levels(struct event *event, unsigned levels)
{
	uint64_t *flags = &event->attr.flags;

	event->modifiers = (event->modifiers & ~(unsigned)MODIFIER_LEVELS) | levels;
	*flags &= ~(ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV);
	*flags |= (levels & MODIFIER_USER ? 0 : ATTR_EXCLUDE_USER) |
		  (levels & MODIFIER_KERNEL ? 0 : ATTR_EXCLUDE_KERNEL) |
		  (levels & MODIFIER_HYPERVISOR ? 0 : ATTR_EXCLUDE_HV);
}

struct error *event_keep_to_level(struct event *event, bool all_user, bool all_kernel)
{
	unsigned level = all_user ? MODIFIER_USER : MODIFIER_KERNEL;

	if (!all_user && !all_kernel)
		return NULL;
	if (event->modifiers & MODIFIER_LEVELS & ~level)
		return error_new(ERROR_USAGE, "%s contradicts --all-%s", event->name,
				 all_user ? "user" : "kernel");
	set_levels(event, level);
	return NULL;
}

unsigned modifiers_of(const struct event_attr *attr)
{
	return (attr->flags & ATTR_EXCLUDE_KERNEL ? MODIFIER_USER : 0) |
	       (attr->flags & ATTR_EXCLUDE_USER ? MODIFIER_KERNEL : 0) |
	       (attr->flags & ATTR_EXCLUDE_HOST ? MODIFIER_GUEST : 0);
}

static void update_attr(struct event *event, unsigned precision)
{
	unsigned given = event->modifiers, sides = given & (MODIFIER_GUEST | MODIFIER_HOST);
	uint64_t *flags = &event->attr.flags;

	if (given & MODIFIER_LEVELS)
		set_levels(event, given & MODIFIER_LEVELS);
	if (given & MODIFIER_MOST_PRECISE)
		precision = MOST_PRECISE;
	*flags &= ~(ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_GUEST | ATTR_PRECISE_MASK);
	*flags |= (sides == MODIFIER_GUEST ? ATTR_EXCLUDE_HOST : 0) |
		  (sides == MODIFIER_HOST ? ATTR_EXCLUDE_GUEST : 0) |
		  (given & MODIFIER_NOT_IDLE ? ATTR_EXCLUDE_IDLE : 0) |
		  (given & MODIFIER_PINNED ? ATTR_PINNED : 0) |
		  (given & MODIFIER_EXCLUSIVE ? ATTR_EXCLUSIVE : 0) |
		  (uint64_t)precision << ATTR_PRECISE_SHIFT;
}

static MUST_USE struct error *unknown_modifier(const char *text, size_t at)
{
	if (text[at] == 'R')
		return syntax_error(text, at, "perf's modifier '%c' is not built yet", text[at]);
	return error_explain(syntax_error(text, at, "'%c' is not a modifier", text[at]),
			     "The modifiers are u k h G H I p P S D W e b X.");
}

struct error *modifiers_apply(const char *text, struct event_token letters, struct event *event)
{
	unsigned seen = 0, precision = 0;

	if (!letters.text)
		return NULL;
	if (!letters.text[0])
		return syntax_error(text, letters.at, "expected a modifier after ':'");
	for (size_t i = 0; letters.text[i]; i++) {
		const char *found = strchr(known, letters.text[i]);
		if (!found)
			return unknown_modifier(text, letters.at + i);

		unsigned modifier = 1U << (found - known);
		if (modifier == MODIFIER_PRECISE ? ++precision > MOST_PRECISE : seen & modifier)
			return syntax_error(text, letters.at + i, "one '%c' too many", *found);
		seen |= modifier;
	}
	event->modifiers |= seen;
	update_attr(event, MAX(precision, attr_precision(&event->attr)));
	return NULL;
}
