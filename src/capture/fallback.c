#include "capture/fallback.h"

#include <errno.h>
#include <sys/resource.h>

#define ATTR_USER_ONLY (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV)

bool raise_file_limit(const struct system *system)
{
	struct rlimit limit;

	if (system->embedded || getrlimit(RLIMIT_NOFILE, &limit) ||
	    limit.rlim_cur >= limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit);
}

int open_with_room(const struct system *system, struct event_attr *attr, struct event_scope scope)
{
	int fd = system->open_event(system, attr, scope);

	if (fd == -EMFILE && raise_file_limit(system))
		return system->open_event(system, attr, scope);
	return fd;
}

static bool drop(uint64_t *word, uint64_t bits)
{
	bool had = *word & bits;

	*word &= ~bits;
	return had;
}

/* Gives up the newest of the comforts that an older kernel may not know. */
static bool shed_newest(struct event_attr *attr)
{
	if (drop(&attr->read_format, READ_LOST) || drop(&attr->flags, ATTR_BUILD_ID))
		return true;
	if (drop(&attr->sample_type, SAMPLE_WEIGHT_STRUCT)) {
		attr->sample_type |= SAMPLE_WEIGHT;
		return true;
	}
	return drop(&attr->branch_sample_type, BRANCH_HW_INDEX) ||
	       drop(&attr->flags, ATTR_BPF_EVENT | ATTR_KSYMBOL);
}

/*
 * What is shed stays shed even on failure: the trials that look for its cause would otherwise all
 * fail on a comfort.
 */
static int open_shedding(const struct system *system, struct event_attr *attr,
			 struct event_scope scope)
{
	int fd = open_with_room(system, attr, scope);

	while (fd == -EINVAL && shed_newest(attr))
		fd = open_with_room(system, attr, scope);
	return fd;
}

/* Some PMUs cannot count guests at all, and others cannot leave them out. */
static int open_for_any_guests(const struct system *system, const struct event *event,
			       struct event_attr *attr, struct event_scope scope)
{
	int fd = open_shedding(system, attr, scope);
	struct event_attr trial = *attr;
	bool may_switch = attr->flags & ATTR_EXCLUDE_GUEST
				  ? fd == -EINVAL && !(event->modifiers & MODIFIER_HOST)
				  : fd == -EOPNOTSUPP && !(event->modifiers & MODIFIER_GUEST) &&
					    attr->type != EVENT_TYPE_SOFTWARE;

	if (!may_switch)
		return fd;
	trial.flags ^= ATTR_EXCLUDE_GUEST;
	fd = open_shedding(system, &trial, scope);
	if (fd >= 0)
		*attr = trial;
	return fd;
}

static int open_most_precise(const struct system *system, const struct event *event,
			     struct event_attr *attr, struct event_scope scope)
{
	struct event_attr asked = *attr;
	int fd = open_for_any_guests(system, event, attr, scope);

	while ((fd == -EOPNOTSUPP || fd == -EINVAL || fd == -ENOENT) &&
	       (event->modifiers & MODIFIER_MOST_PRECISE) && attr_precision(&asked)) {
		asked.flags -= BIT(ATTR_PRECISE_SHIFT);
		*attr = asked;
		fd = open_for_any_guests(system, event, attr, scope);
	}
	return fd;
}

int open_with_fallbacks(const struct system *system, const struct event *event,
			struct event_attr *attr, struct event_scope scope)
{
	struct event_attr trial = *attr;
	int fd = open_most_precise(system, event, attr, scope);

	if ((fd != -EACCES && fd != -EPERM) || (event->modifiers & MODIFIER_LEVELS) ||
	    (attr->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL)) || scope.pid < 0)
		return fd;

	trial.flags |= ATTR_USER_ONLY;
	if (trial.sample_type & SAMPLE_CALLCHAIN)
		trial.flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;

	int second = open_most_precise(system, event, &trial, scope);
	/* Few PMUs but the cores' can leave the kernel out, so the permission is what is missing.
	 */
	if (second == -EINVAL && scope.group_fd < 0 && event->beside_cores &&
	    event_needs_counter(event))
		return fd;
	*attr = trial;
	return second;
}
