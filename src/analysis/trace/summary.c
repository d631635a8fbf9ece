#include "analysis/trace/summary.h"

#include <math.h>

#include "base/text.h"

/* The file that a call is about: the one it returns, else the first path, else the first open one.
 */
static const struct call_text *subject_of(const struct syscall_call *call)
{
	const struct syscall_argument *parameters = call_parameters(call);
	const struct call_text *file = NULL;

	if (call->texts[SYSCALL_ARGUMENTS])
		return call->texts[SYSCALL_ARGUMENTS];
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
		const struct call_text *text = call->texts[i];

		if (parameters[i].type == ARG_PATH && text && text->bytes.size)
			return text;
		if (!file && (parameters[i].type == ARG_FD || parameters[i].type == ARG_DIRFD))
			file = text;
	}
	return file;
}

/* Rows of one name count as one. */
static uint64_t key_of_call(const struct syscall_call *call)
{
	const struct syscall *row = call->syscall;

	if (!row)
		return UNKNOWN_SYSCALL | (uint32_t)call->number;
	if (UNLIKELY(call->abi != ABI_X86_64) && row > syscall_table &&
	    text_equal(row[-1].name, row->name))
		row--;
	return (uint64_t)(row - syscall_table);
}

/* Under the key of the thread's span. */
static ALWAYS_INLINE MUST_USE struct error *count_call(struct tracer *tracer,
						       const struct calling_thread *thread)
{
	const struct span *span = &thread->base.span;
	uint32_t error = call_error(&thread->call);

	if (error) {
		uint64_t *count =
			map_add(&tracer->errors, MAP_KEY(span->key[0], span->key[1], error), NULL);

		TRY_ALLOC(count);
		++*count;
	}
	return thread->call.has_arguments ? span_sums_add(&tracer->sums, span, error)
					  : span_sums_add_untimed(&tracer->sums, span, error);
}

static MUST_USE struct error *count_for_file(struct tracer *tracer, struct calling_thread *thread,
					     const struct call_text *name, bool reads, bool writes)
{
	uint64_t bytes = (uint64_t)MAX(thread->call.result, 0);

	if (!name)
		return NULL;

	uint32_t number = textset_add(&tracer->file_names, name->bytes.data, name->bytes.size);
	TRY_ALLOC(number != KEY_NONE && (number < tracer->files.count || vec_add(&tracer->files)));
	tracer->files.items[number].bytes_read += reads ? bytes : 0;
	tracer->files.items[number].bytes_written += writes ? bytes : 0;
	thread->base.span.key[1] = number;
	return count_call(tracer, thread);
}

/* A call that moves bytes names its file first. A second descriptor is the other end of a copy. */
static MUST_USE struct error *count_for_files(struct tracer *tracer, struct calling_thread *thread)
{
	struct syscall_call *call = &thread->call;

	if (!thread->texts || !call->syscall)
		return NULL;
	call_texts_lend(thread->texts, call);

	bool reads = call->syscall->result == ARG_BYTES_READ;
	bool writes = call->syscall->result == ARG_BYTES_WRITTEN;
	if (!reads && !writes) {
		/* Two return a number of messages, and the third does not say which way bytes went.
		 */
		tracer->unsized_calls +=
			call->result > 0 &&
			text_has_word("sendmmsg recvmmsg vmsplice", call->syscall->name);
		return count_for_file(tracer, thread, subject_of(call), false, false);
	}
	for (size_t i = 1; i < SYSCALL_ARGUMENTS; i++)
		if (call->syscall->arguments[i].type == ARG_FD)
			TRY(count_for_file(tracer, thread, call->texts[i], !reads, !writes));
	return count_for_file(tracer, thread, call->texts[0], reads, writes);
}

struct error *tracer_sum_call(struct tracer *tracer, struct calling_thread *thread, size_t place,
			      const struct ordered_event *event)
{
	enum tracer_summary kind = tracer->query->summary;
	struct span *span = &thread->base.span;

	span->key[0] = kind == SUMMARY_BY_THREAD ? place : 0;
	if (kind == SUMMARY_BY_FILE)
		return count_for_files(tracer, thread);
	if (UNLIKELY(kind == SUMMARY_BY_CGROUP)) {
		const char *path = event->detail ?: "[unknown]";

		span->key[0] = textset_add(&tracer->cgroups, path, strlen(path));
		TRY_ALLOC(span->key[0] != KEY_NONE);
	}
	span->key[1] = key_of_call(&thread->call);
	return count_call(tracer, thread);
}

static int compare_keys(const uint64_t *a, const uint64_t *b)
{
	return COMPARE(a[0], b[0]) ?: COMPARE(a[1], b[1]);
}

static int by_key_and_error(const void *left, const void *right)
{
	const struct error_count *a = left, *b = right;

	return compare_keys(a->key, b->key) ?: COMPARE(a->error, b->error);
}

static int by_key(const void *left, const void *right)
{
	const struct call_row *a = left, *b = right;

	return compare_keys(a->key, b->key);
}

static int by_group_and_total(const void *left, const void *right)
{
	const struct call_row *a = left, *b = right;

	return COMPARE(a->key[0], b->key[0]) ?: COMPARE(b->total, a->total) ?: strcmp(a->name, b->name);
}

static int by_events(const void *left, const void *right)
{
	const struct call_group *a = left, *b = right;

	return COMPARE(a->events, b->events) ?: COMPARE(a->thread, b->thread) ?: strcmp(a->cgroup ?: "", b->cgroup ?: "");
}

static struct call_row row_of(const struct span_sum *sum, const uint64_t *key)
{
	const struct histogram *times = &sum->durations;
	double count = (double)times->count, mean = times->count ? (double)times->total / count : 0;
	double spread =
		times->count > 1 && mean > 0
			? sqrt(fmax(sum->squares / count - mean * mean, 0) / (count - 1)) / mean
			: 0;

	return (struct call_row){ .key = { key[0], key[1] },
				  .calls = times->count + sum->untimed,
				  .errors = sum->marked,
				  .untimed = sum->untimed,
				  .total = times->total,
				  .least = times->least,
				  .most = times->most,
				  .median = histogram_percentile(times, 50),
				  .p99 = histogram_percentile(times, 99),
				  .mean = mean,
				  .error_of_mean = 100 * spread };
}

static MUST_USE struct error *add_rows(const struct tracer *tracer, struct call_summary *out)
{
	for (uint32_t i = 0; i < tracer->sums.list.count; i++) {
		const uint64_t *key = keyset_key(&tracer->sums.list.keys, i, SPAN_KEY_WORDS);
		struct call_row row = row_of(&tracer->sums.list.items[i], key);

		if (out->kind == SUMMARY_BY_FILE) {
			row.name = textset_text(&tracer->file_names, (uint32_t)key[1]);
			row.file = tracer->files.items[key[1]];
		} else {
			row.name =
				key[1] & UNKNOWN_SYSCALL
					? arena_text(&out->arena,
						     syscall_name_of_number((int32_t)key[1]).text)
					: syscall_table[key[1]].name;
		}
		TRY_ALLOC(row.name && vec_push(&out->rows, row));
	}
	return NULL;
}

static MUST_USE struct error *add_errors(const struct tracer *tracer, struct call_summary *out)
{
	for (uint32_t i = 0; i < tracer->errors.count; i++) {
		const uint64_t *key = keyset_key(&tracer->errors.keys, i, SPAN_KEY_WORDS + 1);

		TRY_ALLOC(vec_push(&out->errors,
				   (struct error_count){ .key = { key[0], key[1] },
							 .error = key[2],
							 .count = tracer->errors.items[i] }));
	}
	vec_sort(&out->errors, by_key_and_error);
	vec_sort(&out->rows, by_key);

	size_t next = 0;
	vec_for_each(row, &out->rows)
		for (; next < out->errors.count &&
		       !compare_keys(out->errors.items[next].key, row->key);
		     next++)
			if (!row->error_kinds++)
				row->error_counts = &out->errors.items[next];
	return NULL;
}

/* `*next` is the first row that no group has yet. */
static MUST_USE struct error *add_group(struct call_summary *out, struct call_group group,
					size_t place, size_t *next)
{
	for (; *next < out->rows.count && out->rows.items[*next].key[0] == place; ++*next) {
		const struct call_row *row = &out->rows.items[*next];

		if (!group.count++)
			group.rows = row;
		/* An entry and a return each. */
		group.events += group.cgroup ? 2 * row->calls - row->untimed : 0;
	}
	TRY_ALLOC(vec_push(&out->groups, group));
	return NULL;
}

struct error *call_summary_make(const struct tracer *tracer, size_t most_rows,
				struct call_summary *out)
{
	const struct calling_thread *threads = tracer->tracker.threads.entries;
	size_t next = 0;

	out->kind = tracer->query->summary;
	out->events = tracer->events;
	TRY(add_rows(tracer, out));
	TRY(add_errors(tracer, out));
	vec_sort(&out->rows, by_group_and_total);
	for (uint32_t i = 0; i < tracer->cgroups.texts.count; i++)
		TRY(add_group(out,
			      (struct call_group){ .cgroup = textset_text(&tracer->cgroups, i) }, i,
			      &next));
	if (out->kind == SUMMARY_IN_TOTAL || out->kind == SUMMARY_BY_FILE)
		TRY(add_group(out, (struct call_group){ .events = tracer->events }, 0, &next));
	for (size_t i = 0; out->kind == SUMMARY_BY_THREAD && i < tracer->tracker.threads.count; i++)
		if (threads[i].events)
			TRY(add_group(out,
				      (struct call_group){ .thread = &threads[i],
							   .events = threads[i].events },
				      i, &next));
	vec_sort(&out->groups, by_events);
	vec_for_each(group, &out->groups)
		group->count = most_rows ? MIN(group->count, most_rows) : group->count;
	return NULL;
}

void call_summary_release(struct call_summary *summary)
{
	vec_release(&summary->groups);
	vec_release(&summary->rows);
	vec_release(&summary->errors);
	arena_release(&summary->arena);
}
