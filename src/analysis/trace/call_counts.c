#include "analysis/trace/call_counts.h"

#include "analysis/trace/call_abi.h"
#include "syscalls/call.h"

enum { ENTERS = 1 };

struct call_counter {
	struct call_counts *counts;
	struct syscall_index index;
	enum syscall_abi abi; /* of the kernel */
};

void call_counts_release(struct call_counts *counts)
{
	map_release(&counts->rows);
	arena_release(&counts->names);
}

static MUST_USE struct error *take(void *context, struct ordered_event *event)
{
	struct call_counter *counter = context;
	int32_t number = (int32_t)event->values[0];
	bool is_new;

	if (event->action != ENTERS)
		return NULL;

	const struct syscall *call = syscall_index_find(
		&counter->index, syscall_abi_of_space(counter->abi, event->space), number);
	struct call_count *row =
		map_add(&counter->counts->rows,
			MAP_KEY((uintptr_t)call, call ? 0 : (uint32_t)number), &is_new);
	TRY_ALLOC(row);
	if (is_new)
		TRY_ALLOC(row->name = call ? call->name
					   : arena_text(&counter->counts->names,
							syscall_name_of_number(number).text));
	row->count++;
	return NULL;
}

static int compare_rows(const void *first, const void *second)
{
	const struct call_count *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

struct error *call_counts_read(struct pipeline *pipeline, struct call_counts *out)
{
	static const struct tracepoint_use table[] = {
		{ "sys_enter", ENTERS, { "id" } },
		{ NULL },
	};
	struct call_counter counter = { .counts = out,
					.abi = syscall_abi_of(pipeline_arch(pipeline)) };
	SCOPED(ordered_events)
	reader = { .table = table, .timed = "system calls", .context = &counter, .take = take };

	syscall_index_init(&counter.index);
	TRY(ordered_events_open(&reader, pipeline));
	if (!(reader.actions & BIT(ENTERS)))
		return error_new(ERROR_NOT_FOUND,
				 "%s has no event " CALL_COUNTS_EVENT "\n"
				 "Record with 'tacho script record syscall-counts'.",
				 pipeline_recording(pipeline)->path);
	TRY(ordered_events_read(&reader, pipeline));
	vec_sort(&out->rows, compare_rows);
	return NULL;
}
