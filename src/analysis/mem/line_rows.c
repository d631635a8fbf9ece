#include "analysis/mem/line_rows.h"

#include "base/text.h"

struct line_job {
	struct shared_lines *lines;
	const struct sharing_query *query;
	const struct pipeline *pipeline;
	const struct graph_index *graphs;
	struct shared_line *line;
	struct line_access *accesses, *end;
};

static uint8_t offset_of(const struct line_job *job, const struct line_access *access)
{
	return (uint8_t)(access->sampled.address % job->query->line_size);
}

/* A locked load is half of a write. */
static bool writes(const struct line_access *access)
{
	return access->sampled.counters & (COUNTED(STORES) | COUNTED(LOCKED));
}

/* The kernel's data is often a CPU's own, whichever thread runs there. */
static uint32_t party_of(const struct line_job *job, const struct line_access *access)
{
	return access->sampled.owner == OWNER_KERNEL &&
			       recording_samples_have(job->lines->recording, SAMPLE_CPU)
		       ? access->sampled.cpu
		       : (uint32_t)access->sampled.task.tid;
}

struct writers {
	uint32_t first;
	bool any, several;
};

static void add_writer(struct writers *writers, uint32_t party)
{
	writers->several |= writers->any && writers->first != party;
	writers->first = party;
	writers->any = true;
}

static bool has_other_writer(const struct writers *writers, uint32_t party)
{
	return writers->several || (writers->any && writers->first != party);
}

static void judge_sharing(const struct line_job *job)
{
	struct writers of_line = { 0 }, of_datum[LONGEST_LINE] = { 0 };

	for (const struct line_access *access = job->accesses; access < job->end; access++)
		if (writes(access)) {
			add_writer(&of_line, party_of(job, access));
			add_writer(&of_datum[access->datum], party_of(job, access));
		}
	for (struct line_access *access = job->accesses; access < job->end; access++) {
		uint32_t party = party_of(job, access);

		access->sharing = has_other_writer(&of_datum[access->datum], party) ? SHARING_TRUE
				  : has_other_writer(&of_line, party)		    ? SHARING_FALSE
								      : SHARING_UNKNOWN;
	}
}

/* Makes the ones that are alike for the query neighbours, in an order that no thread decides. */
static int by_place(const void *first, const void *second)
{
	const struct sampled_access *a = first, *b = second;

	return COMPARE(a->owner, b->owner) ?: COMPARE(a->address, b->address) ?: COMPARE(a->ip, b->ip) ?: COMPARE(a->task.tid, b->task.tid);
}

/* A variable's address is surer than the instruction, and any access at an offset may tell. */
static MUST_USE struct error *name_data(const struct line_job *job, struct data_place *places)
{
	struct data_types *types = &job->lines->types;

	for (const struct line_access *access = job->accesses; access < job->end; access++) {
		struct data_place *place = &places[offset_of(job, access)];

		if (!place->variable && !place->type)
			TRY(data_types_at(types, access->sampled.data, place));
	}
	for (const struct line_access *access = job->accesses; access < job->end; access++) {
		struct data_place *place = &places[offset_of(job, access)];

		if (!place->variable && !place->type)
			TRY(data_types_touched(types, access->sampled.code, place));
	}
	return NULL;
}

static MUST_USE struct error *assign_rows(const struct line_job *job,
					  const struct data_place *places)
{
	unsigned by = job->query->accesses.coalesce;
	SCOPED(keyset) rows = { 0 };

	for (struct line_access *access = job->accesses; access < job->end; access++) {
		const struct sampled_access *sampled = &access->sampled;
		uint8_t offset = offset_of(job, access);
		uint64_t key[] = { sampled->address,
				   pack_pair((uint32_t)sampled->owner, sampled->tally->code),
				   pack_pair(by & COALESCE_PID ? (uint32_t)sampled->task.pid : 0,
					     by & COALESCE_TID ? (uint32_t)sampled->task.tid : 0),
				   by & COALESCE_IADDR ? sampled->ip : 0 };

		access->datum = (uint8_t)(offset - MIN(offset, places[offset].into_scalar));
		access->row = keyset_add(&rows, key, COUNT_OF(key));
		TRY_ALLOC(access->row != KEY_NONE);
		job->line->between_processes |= sampled->owner != job->accesses->sampled.owner;
	}
	return NULL;
}

static int by_row_and_cpu(const void *first, const void *second)
{
	const struct line_access *a = first, *b = second;

	return COMPARE(a->row, b->row) ?: COMPARE(a->sampled.cpu, b->sampled.cpu) ?: by_place(a, b);
}

static enum load_kind kind_of_load(const struct line_job *job, uint64_t counters)
{
	counters &= job->query->contended & COUNTED_PEER ? COUNTED_PEER : COUNTED_HITM;
	if (!counters)
		return LOAD_UNCONTENDED;
	return counters & (COUNTED(REMOTE_HITM) | COUNTED(REMOTE_PEER)) ? LOAD_REMOTE : LOAD_LOCAL;
}

static int rising_numbers(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

static MUST_USE struct error *locate_memory(const struct line_job *job,
					    const struct line_access *first,
					    const struct line_access *end, struct line_figures *out)
{
	SCOPED(keyset) seen = { 0 };
	SCOPED(cpus) nodes = { 0 };
	SCOPED(buffer) text = { 0 };

	for (const struct line_access *access = first; access < end; access++) {
		uint64_t physical = access->sampled.physical_address;
		uint32_t count = seen.count;

		if (physical)
			TRY_ALLOC(keyset_add(&seen, MAP_KEY(physical / job->query->line_size), 1) !=
				  KEY_NONE);
		if (seen.count == count)
			continue;

		int node = numa_node_of_memory(&job->lines->nodes, physical);
		if (node == NO_NODE || cpus_has(&nodes, node))
			continue;
		TRY_ALLOC(vec_push(&nodes.numbers, node));
		vec_sort(&nodes.numbers, rising_numbers);
	}
	out->physical_lines = seen.count;
	cpus_spell(&nodes, &text);
	if (nodes.numbers.count)
		TRY_ALLOC((out->memory_nodes =
				   arena_text(&job->lines->arena, buffer_as_text(&text))) &&
			  !text.failed);
	return NULL;
}

static MUST_USE struct error *sum_up(const struct line_job *job, const struct line_access *first,
				     const struct line_access *end, struct line_figures *out)
{
	for (const struct line_access *access = first; access < end; access++) {
		const struct sampled_access *sampled = &access->sampled;
		enum load_kind kind = kind_of_load(job, sampled->counters);

		coherence_add(&out->counts, sampled->counters, sampled->samples);
		if (sampled->counters & job->query->contended)
			out->sharing[access->sharing] += sampled->samples;
		if (sampled->counters & COUNTED(LOADS)) {
			out->loads[kind] += sampled->samples;
			out->cycles[kind] += sampled->samples * sampled->latency;
		}
	}
	return locate_memory(job, first, end, out);
}

/* CPUs come in rising order. */
static MUST_USE struct error *
add_to_node(const struct line_job *job, const struct sampled_access *sampled, struct line_row *row)
{
	int32_t node = numa_node_of_cpu(&job->lines->nodes, sampled->cpu);
	int cpu = (int)MIN(sampled->cpu, MAX_CPUS);
	struct node_use *use = NULL;

	vec_for_each(each, &row->nodes)
		if (each->node == node)
			use = each;
	if (!use)
		TRY_ALLOC(use = vec_add(&row->nodes));
	use->node = node;
	if (!cpus_has(&use->cpus, cpu)) {
		TRY_ALLOC(vec_push(&use->cpus.numbers, cpu));
		row->cpu_count++;
	}
	use->contended += sampled->counters & job->query->contended ? sampled->samples : 0;
	use->stores += sampled->counters & COUNTED(STORES) ? sampled->samples : 0;
	return NULL;
}

static MUST_USE struct error *add_graph(const struct line_job *job,
					const struct line_access *access, struct line_row *row)
{
	const struct row_graph *graph = map_find(
		&job->graphs->rows, MAP_KEY(access->graph_context, access->sampled.tally->code));

	if (!graph)
		return NULL;
	vec_for_each(present, &row->graphs)
		if (present->row == graph->row)
			return NULL;
	TRY_ALLOC(vec_push(&row->graphs, *graph));
	return NULL;
}

static int by_event(const void *first, const void *second)
{
	const struct row_graph *a = first, *b = second;

	return COMPARE(a->table->first_event, b->table->first_event);
}

static MUST_USE struct error *add_row(const struct line_job *job, const struct line_access *first,
				      const struct line_access *end,
				      const struct data_place *places)
{
	const struct access_profile *profile = &job->lines->profile;
	const struct sampled_access *sampled = &first->sampled;
	struct line_row *row = vec_add(&job->line->rows);
	struct thread_snapshot thread;

	TRY_ALLOC(row);
	map_history_at(pipeline_maps(job->pipeline), sampled->task, UINT64_MAX, &thread);
	*row = (struct line_row){
		.offset = offset_of(job, first),
		.ip = sampled->ip,
		.task = sampled->task,
		.comm = arena_text(&job->lines->arena, snapshot_comm(&thread).text),
		.symbol = access_profile_cell(profile, sampled->tally, "symbol"),
		.dso = access_profile_cell(profile, sampled->tally, "dso"),
		.source = access_profile_cell(profile, sampled->tally, "srcline"),
		.data = places[offset_of(job, first)],
	};
	TRY_ALLOC(row->comm);
	TRY(sum_up(job, first, end, &row->figures));
	row->contended = coherence_sum(&row->figures.counts, job->query->contended);
	for (const struct line_access *access = first; access < end; access++) {
		if (recording_samples_have(job->lines->recording, SAMPLE_CPU))
			TRY(add_to_node(job, &access->sampled, row));
		TRY(add_graph(job, access, row));
	}
	vec_sort(&row->nodes, rising_numbers); /* the node is the first member */
	vec_sort(&row->graphs, by_event);
	return NULL;
}

static int compare_cells(const struct cell *a, const struct cell *b)
{
	return a && b ? cell_compare(a, b) : 0;
}

static int by_offset(const void *first, const void *second)
{
	const struct line_row *a = first, *b = second;
	int order = COMPARE(a->offset, b->offset) ?: COMPARE(b->contended, a->contended);

	if (!order)
		order = COMPARE(a->ip, b->ip) ?: COMPARE(a->task.tid, b->task.tid);
	return order ?: compare_cells(a->dso, b->dso) ?: compare_cells(a->symbol, b->symbol);
}

static bool is_shown(const struct line_job *job, const struct line_access *first,
		     const struct line_access *end)
{
	for (const struct line_access *access = first; access < end; access++)
		if (access->sampled.counters & job->query->contended || writes(access))
			return true;
	return job->query->show_all;
}

/* The variables in the line, or for want of any the mapping. */
static MUST_USE struct error *list_variables(const struct line_job *job,
					     const struct data_place *places)
{
	const struct dso *dso = job->accesses->sampled.data.dso;
	SCOPED(buffer) text = { 0 };
	const char *last = "";

	for (size_t i = 0; i < LONGEST_LINE; i++) {
		const char *name = places[i].variable ?: places[i].type;

		if (!name || text_equal(name, last))
			continue;
		buffer_printf(&text, "%s%s", *last ? ", " : "", name);
		last = name;
	}
	if (!*last && !dso)
		return NULL;
	job->line->variables =
		arena_text(&job->lines->arena, *last ? buffer_as_text(&text) : dso_short_name(dso));
	TRY_ALLOC(job->line->variables && !text.failed);
	return NULL;
}

struct error *line_rows_make(struct shared_lines *lines, const struct pipeline *pipeline,
			     const struct graph_index *graphs, struct line_access *accesses,
			     size_t count, struct shared_line *out)
{
	const struct line_job job = { .lines = lines,
				      .query = lines->query,
				      .pipeline = pipeline,
				      .graphs = graphs,
				      .line = out,
				      .accesses = accesses,
				      .end = accesses + count };
	struct data_place places[LONGEST_LINE] = { 0 };

	qsort(accesses, count, sizeof(*accesses), by_place);
	TRY(name_data(&job, places));
	TRY(list_variables(&job, places));
	TRY(assign_rows(&job, places));
	judge_sharing(&job);
	TRY(sum_up(&job, accesses, job.end, &out->figures));
	qsort(accesses, count, sizeof(*accesses), by_row_and_cpu);
	for (const struct line_access *first = accesses, *end = first; first < job.end;
	     first = end) {
		while (end < job.end && end->row == first->row)
			end++;
		if (is_shown(&job, first, end))
			TRY(add_row(&job, first, end, places));
	}
	vec_sort(&out->rows, by_offset);
	return NULL;
}

void line_rows_release(struct shared_line *line)
{
	vec_for_each(row, &line->rows) {
		vec_for_each(use, &row->nodes)
			cpus_release(&use->cpus);
		vec_release(&row->nodes);
		vec_release(&row->graphs);
	}
	vec_release(&line->rows);
}
