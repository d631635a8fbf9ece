#include "count/stat_file.h"

#include "abi/event_update.h"
#include "perfdata/compose.h"

/* As many as fit one record. */
enum { MOST_THREADS = (UINT16_MAX - 16) / (sizeof(uint64_t) + THREAD_NAME_BYTES) };

static uint64_t id_of(size_t event)
{
	return event + 1;
}

struct error *stat_file_create(struct stat_file *out, const char *path, char **command_line)
{
	TRY(output_file_create_draft(&out->file, path));
	out->writer = (struct writer){ .fd = out->file.fd,
				       .name = out->file.path,
				       .pipe_form = out->file.is_stream };
	describe_command_line(command_line, 0, &out->payloads);
	payloads_set(&out->payloads, FEATURE_STAT);
	return NULL;
}

/* An event that is not supported has no id. */
static MUST_USE struct error *write_events(struct stat_file *file, const struct counting *counting)
{
	const struct event_list *list = counting->list;
	AUTO_FREE struct written_event *items = calloc(list->events.count + 1, sizeof(*items));
	AUTO_FREE uint64_t *ids = calloc(list->events.count + 1, sizeof(*ids));
	size_t count = 0;

	TRY_ALLOC(items && ids);
	for (size_t i = 0; i < list->events.count; i++) {
		const struct event *event = &list->events.items[i];
		const struct counter *counter = counts_counter(&counting->counts, i);

		if (counter->omitted)
			continue;
		ids[i] = id_of(i);
		items[count] =
			(struct written_event){ .attr = event->attr,
						.name = counter->event_count > 1 ? event->name
										 : counter->name,
						.ids = &ids[i],
						.id_count = counter->supported };
		items[count++].attr.sample_type = SAMPLE_IDENTIFIER;
	}
	if (!count)
		return error_new(ERROR_USAGE, "there is no event to record");
	return writer_begin(&file->writer, (struct written_events){ items, count },
			    &file->payloads);
}

static void add_units(const struct counting *counting, struct buffer *out)
{
	for (size_t i = 0; i < counting->list->events.count; i++) {
		const struct event *event = &counting->list->events.items[i];

		if (!counts_counter(&counting->counts, i)->supported ||
		    (!event->unit[0] && event->scale == 1))
			continue;

		size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);
		buffer_u64(out, UPDATE_UNIT);
		buffer_u64(out, id_of(i));
		write_padded_text(out, event->unit);
		record_end(out, start);

		start = record_begin(out, RECORD_EVENT_UPDATE, 0);
		buffer_u64(out, UPDATE_SCALE);
		buffer_u64(out, id_of(i));
		buffer_add(out, &event->scale, sizeof(event->scale));
		record_end(out, start);
	}
}

static MUST_USE struct error *add_thread(struct stat_file *file, const struct system *system,
					 int32_t tid, struct buffer *out)
{
	struct thread_status status = { 0 };
	char name[THREAD_NAME_BYTES] = "";
	uint64_t key = (uint64_t)tid;

	TRY_ALLOC(keyset_add(&file->threads, &key, 1) != KEY_NONE);
	if (tid >= 0 && thread_status_read(system, tid, &status))
		memcpy(name, status.name, strnlen(status.name, sizeof(name) - 1));
	buffer_u64(out, key);
	buffer_add(out, name, sizeof(name));
	return NULL;
}

static MUST_USE struct error *add_threads(struct stat_file *file, const struct counting *counting,
					  struct buffer *out)
{
	const struct thread_list *threads = &counting->target->threads;
	size_t start = record_begin(out, RECORD_THREAD_MAP, 0);

	if (threads->ids.count > MOST_THREADS)
		return error_new(ERROR_LIMIT, "a file of counts holds at most %d threads",
				 MOST_THREADS);
	buffer_u64(out, MAX(threads->ids.count, 1));
	vec_for_each(thread, &threads->ids)
		TRY(add_thread(file, counting->list->system, thread->tid, out));
	if (!threads->ids.count)
		TRY(add_thread(file, counting->list->system, -1, out));
	record_end(out, start);
	return NULL;
}

static void add_cpus(const struct target *target, struct buffer *out)
{
	enum { AS_LIST };
	size_t start = record_begin(out, RECORD_CPU_MAP, 0);

	buffer_u16(out, AS_LIST);
	if (target->kind == TARGET_CPUS) {
		buffer_u16(out, (uint16_t)target->cpus.numbers.count);
		vec_for_each(cpu, &target->cpus.numbers)
			buffer_u16(out, (uint16_t)*cpu);
	} else {
		buffer_u16(out, 1);
		buffer_u16(out, UINT16_MAX); /* any CPU */
	}
	record_end(out, start);
}

static void add_config(const struct counting_plan *plan, struct buffer *out)
{
	enum grouping grouping = plan->rules.grouping;
	const uint64_t values[] = {
		[CONFIG_GROUPING] = grouping == BY_CPU	    ? STORED_BY_CPU
				    : grouping == BY_SOCKET ? STORED_BY_SOCKET
				    : grouping == BY_DIE    ? STORED_BY_DIE
							    : STORED_BY_NOTHING,
		[CONFIG_INTERVAL] = plan->interval / NS_PER_MS,
		[CONFIG_SCALE] = plan->rules.scale,
	};
	size_t start = record_begin(out, RECORD_STAT_CONFIG, 0);

	buffer_u64(out, COUNT_OF(values));
	for (size_t tag = 0; tag < COUNT_OF(values); tag++) {
		buffer_u64(out, tag);
		buffer_u64(out, values[tag]);
	}
	record_end(out, start);
}

struct error *stat_file_begin(struct stat_file *file, const struct counting *counting)
{
	SCOPED(buffer) records = { 0 };

	vec_for_each(event, &counting->list->events)
		if (event->cpu_wide && counting->target->kind != TARGET_CPUS)
			return error_new(ERROR_USAGE,
					 "%s counts whole CPUs, and a file holds counts of CPUs or "
					 "of tasks\nAdd -a.",
					 event->name);
	TRY(describe_machine(counting->list->system, &file->payloads));
	if (counting->target->kind == TARGET_CPUS)
		TRY(describe_sharing(counting->list->system, &file->payloads));
	TRY(write_events(file, counting));
	add_units(counting, &records);
	TRY(add_threads(file, counting, &records));
	add_cpus(counting->target, &records);
	add_config(&counting->plan, &records);
	return writer_take(&file->writer, &records);
}

static void add_reading(const struct stat_file *file, const struct target *target,
			const struct count_source *source, struct buffer *out)
{
	int first_cpu = target->kind == TARGET_CPUS ? target->cpus.numbers.items[0] : -1;
	uint64_t tid = source->descriptor ? (uint64_t)source->descriptor->thread.tid : 0;
	size_t start = record_begin(out, RECORD_STAT, 0);

	buffer_u64(out, id_of(source->event));
	buffer_u32(out, (uint32_t)(source->descriptor ? source->descriptor->cpu : first_cpu));
	buffer_u32(out, source->descriptor ? keyset_find(&file->threads, &tid, 1) : 0);
	buffer_u64(out, source->total.value);
	buffer_u64(out, source->total.enabled);
	buffer_u64(out, source->total.running);
	record_end(out, start);
}

struct error *stat_file_add_round(struct stat_file *file, const struct counting *counting,
				  uint64_t time)
{
	SCOPED(buffer) records = { 0 };

	vec_for_each(source, &counting->sources)
		if (counts_counter(&counting->counts, source->event)->supported && !source->repeats)
			add_reading(file, counting->target, source, &records);

	size_t start = record_begin(&records, RECORD_STAT_ROUND, 0);
	buffer_u64(&records, counting->plan.interval ? ROUND_INTERVAL : ROUND_FINAL);
	buffer_u64(&records, time);
	record_end(&records, start);
	TRY(writer_take(&file->writer, &records));
	TRY(writer_flush(&file->writer));
	return output_file_publish(&file->file);
}

struct error *stat_file_finish(struct stat_file *file, struct notes *notes)
{
	TRY(writer_finish(&file->writer, &file->payloads));
	TRY(output_file_settle(&file->file));
	output_file_explain(&file->file, notes);
	return NULL;
}

void stat_file_release(struct stat_file *file)
{
	writer_release(&file->writer);
	output_file_release(&file->file);
	payloads_release(&file->payloads);
	keyset_release(&file->threads);
}
