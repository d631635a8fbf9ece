#include "events/tracepoints.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/text.h"
#include "os/tracefs.h"

static bool is_absent(int result)
{
	return result == -ENOENT || result == -ENOTDIR || result == -ENAMETOOLONG;
}

/* The entries of events/BELOW that match. A plain name costs no listing. */
static MUST_USE struct error *match_entries(struct event_list *list, const char *below,
					    const char *pattern, struct listing *out)
{
	const char *folder;
	size_t kept = 0;

	TRY(events_tracefs(list, &folder));
	if (!strpbrk(pattern, "*?[")) {
		TRY_ALLOC(pattern[0] == '.' || !pattern[0] || vec_push(&out->names, pattern));
		return NULL;
	}

	int result = system_list(list->system, out, "%s/events/%s", folder, below);
	if (result < 0 && !is_absent(result))
		return tracefs_unreadable(folder, -result);
	vec_for_each(entry, &out->names)
		if (fnmatch(pattern, *entry, 0) == 0 && !text_equal(*entry, "enable") &&
		    !text_equal(*entry, "filter"))
			out->names.items[kept++] = *entry;
	out->names.count = kept;
	return NULL;
}

struct error *tracepoints_match(struct event_list *list, const char *system, const char *name,
				struct listing *out)
{
	SCOPED(listing) systems = { 0 };

	TRY(match_entries(list, "", system, &systems));
	vec_for_each(found, &systems.names) {
		SCOPED(listing) names = { 0 };

		TRY(match_entries(list, *found, name, &names));
		vec_for_each(event, &names.names) {
			const char *full = arena_format(&list->arena, "%s:%s", *found, *event);

			TRY_ALLOC(full && vec_push(&out->names, full));
		}
	}
	return NULL;
}

struct error *tracepoint_id(struct event_list *list, const char *full_name, int64_t *out)
{
	SCOPED(buffer) id = { 0 };
	int colon = (int)strcspn(full_name, ":");
	const char *folder;

	TRY(events_tracefs(list, &folder));

	int result = system_read(list->system, &id, "%s/events/%.*s/%s/id", folder, colon,
				 full_name, full_name + colon + 1);
	TRY_ALLOC(result != -ENOMEM);
	if (result < 0 && !is_absent(result))
		return tracefs_unreadable(folder, -result);
	*out = id.size ? strtoll(buffer_as_text(&id), NULL, 10) : -1;
	return NULL;
}
