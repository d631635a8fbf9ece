#include "base/notes.h"

#include "base/text.h"

/* Takes the text, which is NULL if memory ran out. */
static void keep(struct notes *notes, bool is_minor, char *text)
{
	typeof(notes->texts) *list = is_minor ? &notes->minor : &notes->texts;
	bool is_known = false;

	vec_for_each(known, list)
		is_known |= text && text_equal(*known, text);
	if (!is_known && text && vec_push(list, text))
		return;
	notes->incomplete |= !is_known;
	free(text);
}

void notes_add(struct notes *notes, const char *format, ...)
{
	keep(notes, false, TEXT_FROM_ARGUMENTS(format));
}

void notes_add_share(struct notes *notes, double percent, const char *format, ...)
{
	keep(notes, percent < LEAST_PERCENT_WORTH_A_NOTE, TEXT_FROM_ARGUMENTS(format));
}

static char *with_owner(const char *owner, const char *text)
{
	return text_starts(text, owner) ? strdup(text) : text_format("%s: %s", owner, text);
}

void notes_add_all_of(struct notes *notes, const char *owner, const struct notes *more)
{
	vec_for_each(text, &more->texts)
		keep(notes, false, with_owner(owner, *text));
	vec_for_each(text, &more->minor)
		keep(notes, true, with_owner(owner, *text));
	notes->incomplete |= more->incomplete;
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
	notes_add_all_of(notes, "", more);
}

void notes_release(struct notes *notes)
{
	vec_for_each(text, &notes->texts)
		free(*text);
	vec_for_each(text, &notes->minor)
		free(*text);
	vec_release(&notes->texts);
	vec_release(&notes->minor);
	notes->incomplete = false;
}
