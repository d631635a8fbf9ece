#include "base/progress.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>

#include "base/buffer.h"
#include "base/pool.h"

#define TICK_NS (100 * NS_PER_MS)

enum { TICKS_PER_SECOND = 10, QUIET_TICKS = 5, WIDEST_LINE = 72, NO_PERCENT = -1 };

struct progress {
	pthread_mutex_t lock;
	pthread_cond_t closing_begun;
	pthread_t thread;
	bool started, closing, silenced;
	const char *activity; /* NULL outside all stages */
	_Atomic int percent;
	unsigned ticks; /* spent inside stages */
	int shown_width;
};

struct progress *progress_new(void)
{
	struct progress *progress = malloc(sizeof(*progress));

	if (progress)
		*progress = (struct progress){ .lock = PTHREAD_MUTEX_INITIALIZER,
					       .closing_begun = PTHREAD_COND_INITIALIZER };
	return progress;
}

/* Spaces cover the former line, and the cursor goes back so that a message would cover this one. */
static void show(struct progress *progress, const char *text, int width)
{
	char line[WIDEST_LINE + sizeof("\r\r")];
	int length = snprintf(line, sizeof(line), "\r%-*.*s\r", progress->shown_width, width, text);

	if (width || progress->shown_width)
		error_free(write_all(STDERR_FILENO, line, (size_t)length, "standard error"));
	progress->shown_width = width;
}

/* A line that wraps could not be taken back. */
static int room_on_line(void)
{
	struct winsize size;

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || !size.ws_col
		       ? WIDEST_LINE
		       : MIN(size.ws_col - 1, WIDEST_LINE);
}

static bool in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

static void tick(struct progress *progress)
{
	char text[WIDEST_LINE], share[sizeof(" -2147483648%")] = "";
	int percent = progress->percent;

	if (!progress->activity || progress->silenced || ++progress->ticks < QUIET_TICKS ||
	    in_background())
		return;
	if (percent != NO_PERCENT)
		snprintf(share, sizeof(share), " %d%%", percent);

	int room = room_on_line(),
	    width = snprintf(text, sizeof(text), "tacho: %s%s (%u s)", progress->activity, share,
			     progress->ticks / TICKS_PER_SECOND);
	show(progress, text, MIN(width, room));
}

static void *keep_ticking(void *argument)
{
	struct progress *progress = argument;

	pthread_mutex_lock(&progress->lock);
	while (!progress->closing) {
		struct timespec due;

		clock_gettime(CLOCK_MONOTONIC, &due);

		uint64_t nanoseconds = (uint64_t)due.tv_nsec + TICK_NS;
		due.tv_sec += (time_t)(nanoseconds / NS_PER_SECOND);
		due.tv_nsec = (long)(nanoseconds % NS_PER_SECOND);
		if (pthread_cond_clockwait(&progress->closing_begun, &progress->lock,
					   CLOCK_MONOTONIC, &due))
			tick(progress);
	}
	pthread_mutex_unlock(&progress->lock);
	return NULL;
}

static const char *change_activity(struct progress *progress, const char *activity)
{
	pthread_mutex_lock(&progress->lock);

	const char *former = progress->activity;
	progress->activity = activity;
	progress->percent = NO_PERCENT;
	if (!activity)
		show(progress, "", 0);
	pthread_mutex_unlock(&progress->lock);
	return former;
}

struct progress_stage progress_enter(struct progress *progress, const char *activity)
{
	if (!progress)
		return (struct progress_stage){ 0 };
	if (!progress->started)
		progress->started = !thread_start(&progress->thread, keep_ticking, progress);
	return (struct progress_stage){ progress, change_activity(progress, activity) };
}

void progress_stage_release(struct progress_stage *stage)
{
	if (stage->progress)
		change_activity(TAKE(stage->progress), stage->outer);
}

void progress_advance(struct progress *progress, double share)
{
	if (progress && share >= 0)
		progress->percent = (int)(MIN(share, 1) * 100);
}

void progress_silence(struct progress *progress)
{
	if (!progress)
		return;
	pthread_mutex_lock(&progress->lock);
	progress->silenced = true;
	show(progress, "", 0);
	pthread_mutex_unlock(&progress->lock);
}

void progress_free(struct progress *progress)
{
	if (progress && progress->started) {
		pthread_mutex_lock(&progress->lock);
		progress->closing = true;
		pthread_cond_signal(&progress->closing_begun);
		pthread_mutex_unlock(&progress->lock);
		pthread_join(progress->thread, NULL);
	}
	free(progress);
}
