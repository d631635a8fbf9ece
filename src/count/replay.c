#include "count/replay.h"

#include <math.h>

#include "base/text.h"
#include "count/stat_file.h"
#include "perfdata/topology.h"
#include "stream/event_names.h"

enum { MOST_CELLS = 1 << 22 };

static MUST_USE struct error *damaged(const struct replay *replay, const char *what)
{
	return error_new(ERROR_DAMAGED, "%s is damaged: %s", replay->recording->path, what);
}

static MUST_USE struct error *read_threads(struct replay *replay, struct cursor in)
{
	struct cursor entries =
		cursor_split_array(&in, cursor_u64(&in), sizeof(uint64_t) + THREAD_NAME_BYTES);

	if (entries.overrun)
		return damaged(replay, "its list of threads is cut short");
	replay->threads.count = 0;
	while (cursor_left(&entries)) {
		struct reading_origin thread = { .tid = (int32_t)cursor_u64(&entries) };
		const char *name =
			arena_copy(&replay->list.arena, cursor_take(&entries, THREAD_NAME_BYTES),
				   THREAD_NAME_BYTES);

		TRY_ALLOC(name);
		thread.thread_name = *name ? name : "unknown";
		TRY_ALLOC(vec_push(&replay->threads, thread));
	}
	return NULL;
}

/* Versions of perf that group by cache put two numbers after that of the die, moving the rest. */
static enum grouping stored_grouping(uint64_t number, bool has_caches)
{
	static const enum grouping common[] = {
		[STORED_BY_CPU] = BY_CPU, [STORED_BY_SOCKET] = BY_SOCKET, [STORED_BY_DIE] = BY_DIE
	};
	static const enum grouping later[] = { BY_CORE, BY_THREAD, BY_NOTHING, BY_NODE };
	uint64_t beyond = number - COUNT_OF(common) - (has_caches ? 2 : 0);

	if (number < COUNT_OF(common))
		return common[number];
	return beyond < COUNT_OF(later) ? later[beyond] : BY_NOTHING;
}

static void read_config(struct replay *replay, struct cursor in)
{
	uint64_t grouping = STORED_BY_NOTHING;
	bool has_caches = false;

	for (uint64_t count = cursor_u64(&in); count && cursor_left(&in); count--) {
		uint64_t tag = cursor_u64(&in), value = cursor_u64(&in);

		if (tag == CONFIG_GROUPING)
			grouping = value;
		else if (tag == CONFIG_SCALE && !value)
			replay->rules.scale = false;
		has_caches |= tag == CONFIG_CACHE_LEVEL;
	}
	if (!replay->grouping_chosen)
		replay->rules.grouping = stored_grouping(grouping, has_caches);
}

/* "cpu_core/cycles/" after "cpu_atom/cycles/" is the same event on another kind of core. */
static void recognise_hybrid(struct event *event, const struct event *before, struct arena *arena)
{
	const char *slash = strchr(event->name, '/');

	if (!slash || !text_starts(event->name, "cpu_"))
		return;
	event->pmu = arena_copy(arena, event->name, (size_t)(slash - event->name));
	event->hybrid = event->pmu;
	if (event->hybrid && before && before->hybrid && !text_equal(before->pmu, event->pmu) &&
	    text_equal(strchr(before->name, '/'), slash))
		event->origin = before->origin;
}

static MUST_USE struct error *prepare(struct replay *replay)
{
	struct recording *recording = replay->recording;
	struct event_list *list = &replay->list;

	replay->prepared = true;
	if (recording->events.count > MAX_LISTED_EVENTS)
		return error_new(ERROR_LIMIT, "%s has more than %d events", recording->path,
				 MAX_LISTED_EVENTS);
	recording_apply_features(recording);
	TRY(name_unnamed_events(recording));
	vec_for_each(stored, &recording->events) {
		struct event event = {
			.name = stored->name,
			.written = stored->name,
			.attr = stored->attr,
			.leader = list->events.count,
			.origin = list->events.count,
			.scale = isnormal(stored->scale) ? stored->scale : 1,
			.unit = stored->unit ? stored->unit : "",
		};

		recognise_hybrid(&event, list->events.count ? &vec_last(&list->events) : NULL,
				 &list->arena);
		/* perf stores its own tool events under the type of a PMU that it makes up. */
		event.tool = text_equal(event.name, "duration_time") ? TOOL_DURATION : TOOL_NONE;
		TRY_ALLOC(vec_push(&list->events, event));
	}
	TRY(counts_init(&replay->counts, replay->rules, list, NULL));
	for (size_t i = 0; i < list->events.count; i++)
		counts_counter(&replay->counts, i)->supported =
			recording->events.items[i].ids.count;
	return metrics_bind(&replay->metrics, &replay->counts);
}

static bool find_position(const struct recording *recording, struct reading_origin *origin)
{
	struct topology topology = topology_read(recording);

	if ((uint32_t)origin->cpu >= topology.cpu_count)
		return false;

	struct cpu_position at = topology_position(&topology, (uint32_t)origin->cpu);
	origin->position = (struct cpu_position){ .core = MAX(at.core, 0),
						  .socket = MAX(at.socket, 0),
						  .die = MAX(at.die, 0) };
	return true;
}

static bool find_node(const struct recording *recording, struct reading_origin *origin)
{
	struct cursor in = recording_feature(recording, FEATURE_NUMA_TOPOLOGY);

	for (uint32_t count = cursor_u32(&in); count && !in.overrun; count--) {
		SCOPED(cpus) cpus = { 0 };
		struct topology_node node = topology_next_node(&in);

		origin->node = (int)(node.number & INT32_MAX);
		error_free(cpus_parse(node.cpus, &cpus));
		if (cpus_has(&cpus, origin->cpu))
			return true;
	}
	return false;
}

static bool find_place(const struct recording *recording, const struct counts_rules *rules,
		       struct reading_origin *origin)
{
	if (rules->grouping == BY_NODE)
		return find_node(recording, origin);
	if (rules->grouping == BY_CLUSTER &&
	    !topology_cluster(recording, (uint32_t)origin->cpu, &origin->cluster))
		return false;
	if (rules->grouping == BY_CACHE) {
		origin->cache = topology_cache(recording, origin->cpu, rules->cache_level);
		if (!origin->cache.level)
			return false;
	}
	return find_position(recording, origin);
}

/* Completes what the grouping needs to know of origin->cpu, from the file's header. */
static MUST_USE struct error *locate_cpu(const struct recording *recording,
					 const struct counts_rules *rules,
					 struct reading_origin *origin)
{
	enum grouping grouping = rules->grouping;

	if (grouping == BY_NOTHING || grouping == BY_CPU || grouping == BY_THREAD ||
	    find_place(recording, rules, origin))
		return NULL;
	return error_new(ERROR_NOT_FOUND,
			 "%s does not say where CPU %d was\nUse -A for a line for each CPU.",
			 recording->path, origin->cpu);
}

static MUST_USE struct error *init_cell(struct replay *replay, uint32_t event, int32_t cpu,
					uint32_t thread, struct replay_cell *cell)
{
	const struct recording *recording = replay->recording;
	struct counts *counts = &replay->counts;
	enum grouping grouping = counts->rules.grouping;

	if (thread >= replay->threads.count || cpu < -1 || cpu >= MAX_CPUS)
		return damaged(replay, "a count is for a thread or CPU that it does not have");

	struct reading_origin origin = replay->threads.items[thread];
	origin.cpu = cpu;
	if (grouping && (grouping == BY_THREAD ? origin.tid < 0 : cpu < 0))
		return error_new(ERROR_USAGE, "%s has no counts by %s\nRecord with %s.",
				 recording->path, cpu < 0 ? "CPU" : "thread",
				 cpu < 0 ? "-a or -C" : "-p or -t");
	if (counts->cells.count > MOST_CELLS)
		return error_new(ERROR_LIMIT, "%s would need more than %d lines at a time",
				 recording->path, MOST_CELLS);
	TRY(locate_cpu(recording, &counts->rules, &origin));
	*cell = (struct replay_cell){ .event = event,
				      .aggregate = counts_aggregate(counts, &origin),
				      .cpu = cpu,
				      .tid = origin.tid };
	TRY_ALLOC(cell->aggregate != KEY_NONE);
	return NULL;
}

static MUST_USE struct error *read_count(struct replay *replay, struct cursor in)
{
	uint32_t event = recording_event_with_id(replay->recording, cursor_u64(&in));
	uint32_t cpu = cursor_u32(&in), thread = cursor_u32(&in);
	struct counter_reading totals = { .value = cursor_u64(&in) };

	totals.enabled = cursor_u64(&in);
	totals.running = cursor_u64(&in);
	if (!replay->prepared)
		TRY(prepare(replay));
	if (in.overrun || event >= replay->list.events.count)
		return damaged(replay, "a count belongs to none of its events");

	bool is_new;
	struct replay_cell *cell =
		map_add(&replay->readings, MAP_KEY(event, (uint64_t)cpu << 32 | thread), &is_new);
	TRY_ALLOC(cell);
	if (is_new)
		TRY(init_cell(replay, event, (int32_t)cpu, thread, cell));
	cell->latest = totals;
	return NULL;
}

static uint64_t rise(uint64_t before, uint64_t now)
{
	return now >= before ? now - before : now;
}

static MUST_USE struct error *close_round(struct replay *replay, struct cursor in)
{
	bool is_interval = cursor_u64(&in) == ROUND_INTERVAL;
	uint64_t time = cursor_u64(&in), elapsed = is_interval ? rise(replay->time, time) : time;

	if (!replay->prepared)
		TRY(prepare(replay));
	counts_restart(&replay->counts);
	vec_for_each(cell, &replay->readings) {
		struct counter_reading before =
			is_interval ? cell->shown : (struct counter_reading){ 0 };

		counts_add(&replay->counts, cell->event, cell->aggregate,
			   (struct counter_reading){
				   .value = rise(before.value, cell->latest.value),
				   .enabled = rise(before.enabled, cell->latest.enabled),
				   .running = rise(before.running, cell->latest.running) },
			   cell->tid >= 0);
		cell->shown = cell->latest;
	}
	counts_close_round(&replay->counts, elapsed, elapsed);
	replay->time = time;
	replay->is_interval = is_interval;
	return NULL;
}

struct error *replay_take(struct replay *replay, const struct record *record)
{
	if (record->type == RECORD_STAT_ROUND)
		return close_round(replay, record->body);
	if (record->type == RECORD_STAT)
		return read_count(replay, record->body);
	if (record->type == RECORD_THREAD_MAP)
		return read_threads(replay, record->body);
	if (record->type == RECORD_STAT_CONFIG)
		read_config(replay, record->body);
	return NULL;
}

struct error *replay_next_round(struct replay *replay, struct reader *reader, bool *found)
{
	struct recording *recording = replay->recording;
	struct framed_record framed;

	for (*found = false; !*found;) {
		TRY(reader_next(reader, &framed));
		if (!framed.at)
			return NULL;

		struct record record = record_of(&framed, recording->swapped);
		*found = record.type == RECORD_STAT_ROUND;
		TRY(replay_take(replay, &record));
		if (record.type >= RECORD_ATTR)
			TRY(recording_absorb(recording, &record, framed.payload));
	}
	return NULL;
}

void replay_release(struct replay *replay)
{
	metrics_release(&replay->metrics);
	counts_release(&replay->counts);
	event_list_release(&replay->list);
	vec_release(&replay->threads);
	map_release(&replay->readings);
}
