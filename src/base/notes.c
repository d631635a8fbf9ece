#include "base/notes.h"

#include "base/text.h"

void notes_add(struct notes *notes, const char *format, ...)
{
	AUTO_FREE char *text = TEXT_FROM_ARGUMENTS(format);

	if (!text || !vec_reserve(&notes->texts, 1)) {
		notes->incomplete = true;
		return;
	}
	vec_for_each(known, &notes->texts)
		if (text_equal(*known, text))
			return;
	notes->texts.items[notes->texts.count++] = TAKE(text);
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
	vec_for_each(text, &more->texts)
		notes_add(notes, "%s", *text);
	notes->incomplete |= more->incomplete;
}

void notes_release(struct notes *notes)
{
	vec_for_each(text, &notes->texts)
		free(*text);
	vec_release(&notes->texts);
	notes->incomplete = false;
}
