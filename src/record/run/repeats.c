#include "record/run/repeats.h"

#include "base/clock.h"

struct error *repeats_prepare(struct repeats *repeats, const struct record_settings *settings,
			      const struct workload_setup *setup, struct target *target)
{
	repeats->wanted = MIN(settings->repeat, MAX_REPEATS);
	repeats->clock = settings->sampling.clock;
	while (repeats->waiting_count + 1 < repeats->wanted)
		TRY(workload_prepare(&repeats->waiting[repeats->waiting_count++], setup,
				     &(struct target){ .kind = TARGET_CPUS }));
	for (size_t i = repeats->waiting_count; target->kind == TARGET_COMMAND && i--;) {
		pid_t pid = repeats->waiting[i].pid;

		TRY_ALLOC(vec_push(&target->threads.ids, (struct thread_id){ pid, pid }));
	}
	return NULL;
}

static uint64_t time_of_samples(const struct repeats *repeats)
{
	/* A clock that is set back must not make runs overlap. */
	return MAX(clock_now(repeats->clock), repeats->started);
}

void repeats_begin(struct repeats *repeats)
{
	if (repeats->wanted)
		repeats->started = time_of_samples(repeats);
}

static void end_run(struct repeats *repeats, int status, struct notes *notes)
{
	struct command_run run = { .start = repeats->started,
				   .end = time_of_samples(repeats),
				   .status = (uint32_t)status };

	repeats->ended[repeats->ended_count++] = run;
	repeats->started = run.end;
	if (status && !repeats->status) {
		repeats->status = status;
		notes_add(notes, "run %zu of %zu ended with status %d", repeats->ended_count,
			  repeats->wanted, status);
	}
}

bool repeats_advance(struct repeats *repeats, struct workload *current, struct notes *notes)
{
	if (!repeats->wanted)
		return false;
	end_run(repeats, workload_exit_status(current), notes);
	if (!repeats->waiting_count)
		return false;
	workload_release(current);
	*current = repeats->waiting[--repeats->waiting_count];

	AUTO(error) *error = workload_start(current);
	if (error)
		notes_add(notes, "%s", error->text);
	return !error;
}

void repeats_describe(const struct repeats *repeats, struct payloads *payloads, struct notes *notes)
{
	if (!repeats->wanted)
		return;
	describe_runs(
		(struct command_runs){ (struct command_run *)repeats->ended, repeats->ended_count },
		payloads);
	if (repeats->ended_count < repeats->wanted)
		notes_add(notes,
			  "only %zu of %zu runs came to their end\n"
			  "'tacho diff' compares whole runs only.",
			  repeats->ended_count, repeats->wanted);
}

void repeats_release(struct repeats *repeats)
{
	while (repeats->waiting_count)
		workload_release(&repeats->waiting[--repeats->waiting_count]);
}
