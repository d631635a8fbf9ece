#include "record/runtime/runtimes.h"

#include <sys/stat.h>

#include "base/text.h"
#include "perfdata/sideband.h"
#include "record/session/rounds.h"

#define LOOK_INTERVAL (50 * NS_PER_MS)
#define EXIT_PATIENCE NS_PER_SECOND

/*
 * A JVM may end at any time, and takes its names with it. So it is asked again as it uses CPU time:
 * often while it is young and compiles much, and more seldom the longer its map is.
 */
#define SHORTEST_REST (50 * NS_PER_MS)
#define LONGEST_REST_BY_AGE (10 * NS_PER_SECOND)
enum { AGES_PER_REST = 4, REST_NS_PER_BYTE = 3000 };

static const struct system *system_of(const struct runtimes *runtimes)
{
	return runtimes->session->list->system;
}

struct error *runtimes_init(struct runtimes *runtimes, const struct session *session,
			    struct workload_setup *setup, struct notes *notes)
{
	const struct record_settings *settings = session->settings;
	const struct call_graph *graph = &settings->sampling.call_graph;
	bool stacks = graph->mode != CALL_GRAPH_NONE;
	bool by_bpf = (graph->mode == CALL_GRAPH_BEST || graph->mode == CALL_GRAPH_UNWIND) &&
		      !graph->stack_size && stack_copier_is_allowed();
	struct launch_needs needs = { .stacks = stacks, .by_bpf = by_bpf };

	if (settings->no_runtime_flags)
		return NULL;
	*runtimes = (struct runtimes){ .session = session,
				       .began_at = time(NULL),
				       .lock = PTHREAD_MUTEX_INITIALIZER,
				       .changed = PTHREAD_COND_INITIALIZER };
	/* Beside -p, a command only says how long to record. */
	if (!setup->command || session->target.kind == TARGET_THREADS)
		return NULL;
	TRY(launch_plan(&runtimes->launch, setup->command, needs, notes));
	if (runtimes->launch.words.count)
		setup->command = runtimes->launch.words.items;
	setup->variable = runtimes->launch.variable;
	return NULL;
}

struct error *runtimes_adopt(struct runtimes *runtimes, int32_t pid)
{
	if (pid && runtimes->launch.writes_maps)
		TRY_ALLOC(keyset_add(&runtimes->launched, MAP_KEY((uint32_t)pid), 1) != KEY_NONE);
	return NULL;
}

static bool was_launched(const struct runtimes *runtimes, int32_t pid)
{
	return keyset_find(&runtimes->launched, MAP_KEY((uint32_t)pid), 1) != KEY_NONE;
}

static uint64_t cpu_time_of(int32_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) ? 0 : clock_now(clock);
}

static void watch_jvm(struct runtimes *runtimes, int32_t pid)
{
	struct watched_jvm watched = { .met_at = cpu_time_of(pid) };

	vec_for_each(known, &runtimes->jvms)
		if (known->jvm.pid == pid && !known->given_up)
			return;
	watched.due_at = watched.met_at + SHORTEST_REST;
	/* Without memory it goes unasked, and reports say that its code has no names. */
	if (jvm_meet(system_of(runtimes), pid, &watched.jvm))
		(void)vec_push(&runtimes->jvms, watched);
}

static void ask_if_due(const struct runtimes *runtimes, struct watched_jvm *watched, bool last)
{
	struct jvm *jvm = &watched->jvm;
	uint64_t now = cpu_time_of(jvm->pid);
	bool needs_asking = runtimes->reads_meanwhile || !jvm->dumps_at_exit;

	watched->given_up = !now;
	if (!now || !(last || (needs_asking && now >= watched->due_at)))
		return;

	AUTO(error) *failure = jvm_ask_for_map(system_of(runtimes), jvm);
	uint64_t by_age = MIN((now - watched->met_at) / AGES_PER_REST, LONGEST_REST_BY_AGE);
	watched->due_at = now + MAX(MAX(SHORTEST_REST, by_age), jvm->map_size * REST_NS_PER_BYTE);
	if (failure && jvm_has_ended(system_of(runtimes), jvm))
		return;
	watched->given_up = failure && failure->kind == ERROR_UNSUPPORTED;
	error_free(watched->failure);
	watched->failure = TAKE(failure);
}

/* Waits a little, and takes the JVMs that have been met. */
static enum asker_order take_news(struct runtimes *runtimes)
{
	struct timespec deadline = timespec_of(clock_now(CLOCK_REALTIME) + LOOK_INTERVAL);

	HOLD_LOCK(&runtimes->lock);
	if (runtimes->order == ASKER_GOES_ON && !runtimes->met.count)
		pthread_cond_timedwait(&runtimes->changed, &runtimes->lock, &deadline);
	vec_for_each(pid, &runtimes->met)
		watch_jvm(runtimes, *pid);
	runtimes->met.count = 0;
	return runtimes->order;
}

static void *run_asker(void *argument)
{
	struct runtimes *runtimes = argument;

	for (enum asker_order order = ASKER_GOES_ON; order == ASKER_GOES_ON;) {
		order = take_news(runtimes);
		vec_for_each(watched, &runtimes->jvms)
			if (!watched->given_up && order != ASKER_QUITS)
				ask_if_due(runtimes, watched, order == ASKER_FINISHES);
	}
	return NULL;
}

static MUST_USE struct error *meet_jvm(struct runtimes *runtimes, int32_t pid)
{
	HOLD_LOCK(&runtimes->lock);
	TRY_ALLOC(vec_push(&runtimes->met, pid));
	return runtimes->asker.running ? NULL : thread_spawn(&runtimes->asker, run_asker, runtimes);
}

/*
 * Asking disturbs a JVM, and most of a machine's may never be sampled. But a sleeper's sample is
 * made up elsewhere, and a snapshot's may come after its JVM has gone.
 */
static bool awaits_samples(const struct session *session)
{
	return session->target.kind == TARGET_CPUS && !session->settings->sampling.off_cpu &&
	       !session->settings->overwrite;
}

static MUST_USE struct error *see_jvm(struct runtimes *runtimes, int32_t pid)
{
	if (!awaits_samples(runtimes->session))
		return meet_jvm(runtimes, pid);
	TRY_ALLOC(map_put(&runtimes->unsampled, MAP_KEY((uint32_t)pid), true));
	return NULL;
}

/* Returns whether the process was a JVM that awaited a sample. */
static bool take_unsampled(struct runtimes *runtimes, int32_t pid)
{
	bool *awaits = map_find(&runtimes->unsampled, MAP_KEY((uint32_t)pid));

	if (!awaits || !*awaits)
		return false;
	*awaits = false;
	return true;
}

/* Every event's samples begin with the same fields. */
static MUST_USE struct error *follow_sample(struct runtimes *runtimes, const struct record *record)
{
	const struct session *session = runtimes->session;
	struct cursor body = record->body;

	cursor_skip(&body, session->layouts.items[session->plan.sideband_event].tid);

	int32_t pid = (int32_t)cursor_u32(&body);
	return take_unsampled(runtimes, pid) ? meet_jvm(runtimes, pid) : NULL;
}

static MUST_USE struct error *follow(struct runtimes *runtimes, const struct record *record)
{
	struct mmap_record mmap;
	struct task_record task;

	if (record->type == RECORD_SAMPLE)
		return runtimes_need_samples(runtimes) ? follow_sample(runtimes, record) : NULL;
	if (record->type == RECORD_EXIT && task_record_read(record, &task) && task.pid == task.tid)
		take_unsampled(runtimes, task.pid);
	if (record->type == RECORD_MMAP2 && mmap_record_read(record, &mmap) && mmap.executable &&
	    mmap.pid > 0 && strstr(mmap.path, "/libjvm.so"))
		return see_jvm(runtimes, mmap.pid);
	if (record->type == RECORD_FORK && task_record_read(record, &task) &&
	    (runtimes->session->target.kind == TARGET_COMMAND ||
	     was_launched(runtimes, task.parent_pid)))
		return runtimes_adopt(runtimes, task.pid);
	return NULL;
}

struct error *runtimes_follow(struct runtimes *runtimes, const struct buffer *chunks, size_t count)
{
	for (size_t i = 0; runtimes->session && i < count; i++)
		chunk_for_each(record, &chunks[i])
			TRY(follow(runtimes, &record));
	return NULL;
}

static void end_asker(struct runtimes *runtimes, enum asker_order order)
{
	pthread_mutex_lock(&runtimes->lock);
	runtimes->order = order;
	pthread_cond_signal(&runtimes->changed);
	pthread_mutex_unlock(&runtimes->lock);
	error_free(thread_join(&runtimes->asker));
}

void runtimes_finish(struct runtimes *runtimes, struct notes *notes)
{
	if (!runtimes->session)
		return;
	end_asker(runtimes, ASKER_FINISHES);
	vec_for_each(watched, &runtimes->jvms) {
		const struct jvm *jvm = &watched->jvm;

		if (watched->failure && !(jvm->dumps_at_exit && was_launched(runtimes, jvm->pid)))
			notes_add(
				notes,
				"the JVM %d did not give the names of its %scode\n%s\n"
				"Start it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.",
				jvm->pid, jvm->wrote_map ? "newest " : "", watched->failure->text);
	}
}

void runtimes_await_exit(const struct runtimes *runtimes, const struct workload *workload)
{
	static const struct timespec pause = { .tv_nsec = 5 * NS_PER_MS };
	uint64_t deadline = monotonic_now() + EXIT_PATIENCE;

	vec_for_each(watched, &runtimes->jvms)
		while (watched->jvm.dumps_at_exit && watched->jvm.pid == workload->pid &&
		       monotonic_now() < deadline &&
		       !jvm_has_ended(system_of(runtimes), &watched->jvm))
			nanosleep(&pause, NULL);
}

/* One that still runs goes on writing its map, which a later recording can use. */
static void remove_launched_map(const struct runtimes *runtimes, int32_t pid)
{
	struct thread_status process;
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	if (!lstat(path, &status) && status.st_mtime >= runtimes->began_at - 1 &&
	    (!thread_status_read(system_of(runtimes), pid, &process) || process.ended))
		unlink(path);
}

void runtimes_release(struct runtimes *runtimes)
{
	if (!runtimes->session)
		return;
	end_asker(runtimes, ASKER_QUITS);
	vec_for_each(watched, &runtimes->jvms) {
		if (runtimes->removes_maps)
			jvm_remove_map(system_of(runtimes), &watched->jvm);
		error_free(watched->failure);
	}
	for (uint32_t i = 0; runtimes->removes_maps && i < runtimes->launched.count; i++)
		remove_launched_map(runtimes, (int32_t)*keyset_key(&runtimes->launched, i, 1));
	vec_release(&runtimes->jvms);
	vec_release(&runtimes->met);
	keyset_release(&runtimes->launched);
	map_release(&runtimes->unsampled);
	launch_release(&runtimes->launch);
}
