/*
 * Mappings that overlap or touch, in any process and at any time, form a region, which moves as a
 * whole. So an address alone says where it goes, and what lay over what stays as it was.
 */
#include "abi/python_frames.h"
#include "base/sort.h"
#include "base/text.h"
#include "perfdata/reader.h"
#include "record/inject/passes.h"
#include "record/inject/sample_edit.h"

#define SECRET_FIELDS (SAMPLE_REGS_USER | SAMPLE_STACK_USER | SAMPLE_REGS_INTR | SAMPLE_PHYS_ADDR)
/* Readers tell a 32-bit process by its addresses, so each part of the space has a base of its own.
 */
#define LOW_BASE UINT64_C(0x200000)
#define HIGH_BASE BIT(32)
#define KERNEL_BASE UINT64_C(0xffff800010000000)
#define KERNEL_HALF BIT(63)
/* Some recorders map the kernel up to the last address, and that length would give its start away.
 */
#define LONGEST_KERNEL_MAP (128 * MIB)

enum { PAGE = 4 * KIB, WORD = sizeof(uint64_t) };
/* In a mapping's record, after the task. */
enum { START_AT = WORD, LENGTH_AT = 2 * WORD, OFFSET_AT = 3 * WORD };

struct address_region {
	uint64_t start, end, new_start;
};

struct address_pass {
	VEC(struct address_region) regions; /* by address, once they are placed */
	size_t dropped;
};

DEFINE_RELEASE(address_pass, vec, regions)

static bool is_made_up(uint64_t address)
{
	return address - PYTHON_FRAMES_START < PYTHON_FRAMES_START;
}

/* The addresses that a record maps. False if it maps none. */
static bool read_extent(const struct record *record, struct mmap_record *out)
{
	struct ksymbol_record symbol;

	if (record->type == RECORD_KSYMBOL && ksymbol_record_read(record, &symbol))
		*out = (struct mmap_record){ .start = symbol.address, .length = symbol.length };
	else if ((record->type != RECORD_MMAP && record->type != RECORD_MMAP2) ||
		 !mmap_record_read(record, out))
		return false;
	if (out->mode == MODE_KERNEL || out->mode == MODE_GUEST_KERNEL)
		out->length = MIN(out->length, LONGEST_KERNEL_MAP);
	out->length = MIN(out->length, UINT64_MAX - out->start);
	return out->start && out->length;
}

static MUST_USE struct error *collect_regions(struct address_pass *addresses,
					      const struct rewrite_request *request)
{
	SCOPED(notes) repeated = { 0 }; /* copying says them */
	SCOPED(reader) reader = { 0 };
	struct framed_record framed;
	struct mmap_record map;

	TRY(reader_open(&reader, request->input, request->force, &repeated));
	for (;;) {
		TRY(reader_next(&reader, &framed));
		if (!framed.at)
			return NULL;

		struct record record = record_at(framed.at, reader.recording.swapped);
		if (read_extent(&record, &map) && !is_made_up(map.start))
			TRY_ALLOC(
				vec_push(&addresses->regions,
					 (struct address_region){ .start = map.start,
								  .end = map.start + map.length }));
	}
}

static MUST_USE struct error *place_regions(struct address_pass *addresses)
{
	struct address_region *all = addresses->regions.items;
	uint64_t next_low = LOW_BASE, next_high = HIGH_BASE, next_kernel = KERNEL_BASE;
	size_t count = 0;

	TRY_ALLOC(sort_by_first_word(all, addresses->regions.count, sizeof(*all)));
	vec_for_each(region, &addresses->regions)
		if (count && region->start <= all[count - 1].end)
			all[count - 1].end = MAX(all[count - 1].end, region->end);
		else
			all[count++] = *region;
	addresses->regions.count = count;
	vec_for_each(region, &addresses->regions) {
		uint64_t *next = region->start & KERNEL_HALF ? &next_kernel
				 : region->end > HIGH_BASE   ? &next_high
							     : &next_low;

		region->new_start = *next;
		*next += align_up(region->end - region->start, PAGE) + PAGE;
	}
	return NULL;
}

/* 0 for an address that was never mapped. */
static uint64_t translate(const struct address_pass *addresses, uint64_t address)
{
	const struct address_region *all = addresses->regions.items;
	size_t below = count_up_to(all, addresses->regions.count, sizeof(*all), address);

	if (is_made_up(address))
		return address;
	return below && address < all[below - 1].end
		       ? address - all[below - 1].start + all[below - 1].new_start
		       : 0;
}

/* For the kernel, and for memory without a file, the "offset" is an address. */
static uint64_t translate_offset(const struct address_pass *addresses,
				 const struct mmap_record *map)
{
	if (map->mode != MODE_USER || map->file_offset == map->start)
		return translate(addresses, map->file_offset);
	return map->path[0] == '/' && map->path[1] != '/' && map->file_offset < BIT(40)
		       ? map->file_offset
		       : 0;
}

static void copy_mapping(const struct address_pass *addresses, const struct record *record,
			 const struct mmap_record *map, struct buffer *out)
{
	size_t start = out->size;

	compose_record(out, record);
	record_set_word(out, start, record->type == RECORD_KSYMBOL ? 0 : START_AT,
			translate(addresses, map->start));
	if (record->type == RECORD_KSYMBOL)
		return;
	record_set_word(out, start, LENGTH_AT, map->length);
	record_set_word(out, start, OFFSET_AT, translate_offset(addresses, map));
}

/* A record that is being copied, with the same offsets as its original up to its registers. */
struct address_edit {
	const struct address_pass *addresses;
	const struct record *record;
	struct buffer *out;
	size_t start;
};

static void translate_at(const struct address_edit *copy, const uint8_t *word)
{
	record_set_word(copy->out, copy->start, (size_t)(word - copy->record->body.at),
			translate(copy->addresses, load_u64(word, false)));
}

static void translate_chain(const struct address_edit *copy, struct cursor chain)
{
	while (cursor_left(&chain)) {
		const uint8_t *word = chain.at;
		uint64_t entry = cursor_u64(&chain);

		if (entry == CONTEXT_USER_DEFERRED)
			cursor_u64(&chain); /* its cookie */
		else if (entry < CONTEXT_LOWEST)
			translate_at(copy, word);
	}
}

static MUST_USE struct error *copy_sample(struct address_edit copy,
					  const struct recorded_event *event)
{
	const struct sample_layout *layout = &event->layout;
	const uint8_t *body = copy.record->body.at;
	struct split_sample sample;

	TRY(split_sample_read(event, copy.record, &sample));
	record_begin(copy.out, RECORD_SAMPLE, copy.record->misc);
	split_sample_copy(&sample, body, SECRET_FIELDS, copy.out);
	record_end(copy.out, copy.start);
	if (layout->type & SAMPLE_IP)
		translate_at(&copy, body + layout->ip);
	if (layout->type & SAMPLE_ADDR)
		translate_at(&copy, body + layout->addr);
	translate_chain(&copy, sample.tail.callchain);
	for (struct cursor in = sample.tail.branches; cursor_left(&in);
	     cursor_skip(&in, 3 * WORD)) {
		translate_at(&copy, in.at);
		translate_at(&copy, in.at + WORD);
	}
	return NULL;
}

/* Whatever is not known to be free of addresses is left out. */
static bool holds_no_address(uint32_t type)
{
	static const uint8_t types[] = {
		RECORD_LOST,	       RECORD_COMM,
		RECORD_EXIT,	       RECORD_THROTTLE,
		RECORD_UNTHROTTLE,     RECORD_FORK,
		RECORD_READ,	       RECORD_LOST_SAMPLES,
		RECORD_SWITCH,	       RECORD_SWITCH_CPU_WIDE,
		RECORD_NAMESPACES,     RECORD_BPF_EVENT,
		RECORD_CGROUP,	       RECORD_BUILD_ID,
		RECORD_FINISHED_ROUND, RECORD_ID_INDEX,
		RECORD_THREAD_MAP,     RECORD_CPU_MAP,
		RECORD_STAT_CONFIG,    RECORD_STAT,
		RECORD_STAT_ROUND,     RECORD_EVENT_UPDATE,
		RECORD_TIME_CONV,      RECORD_FINISHED_INIT,
	};

	return type <= UINT8_MAX && memchr(types, (int)type, sizeof(types));
}

static bool keeps_feature(enum feature feature)
{
	if (feature > FEATURE_LAST_OF_PERF)
		return feature == FEATURE_RUNS || feature == FEATURE_CPU_USE ||
		       feature == FEATURE_COMMAND_LINES || feature == FEATURE_CLUSTERS;
	return feature != FEATURE_TRACING_DATA && feature != FEATURE_BPF_PROG_INFO &&
	       feature != FEATURE_BPF_BTF;
}

static MUST_USE struct error *edit(void *context, const struct recorded_event *event,
				   const struct record *record, struct buffer *out)
{
	struct address_pass *addresses = context;
	struct address_edit copy = {
		.addresses = addresses, .record = record, .out = out, .start = out->size
	};
	struct cursor in = record->body;
	struct mmap_record map;

	if (record->type == RECORD_SAMPLE)
		return copy_sample(copy, event);
	if (read_extent(record, &map)) {
		copy_mapping(addresses, record, &map, out);
	} else if (record->type == RECORD_CALLCHAIN_DEFERRED) {
		compose_record(out, record);
		cursor_u64(&in); /* the cookie */
		translate_chain(&copy, cursor_split_array(&in, cursor_u64(&in), WORD));
	} else if (holds_no_address(record->type)) {
		compose_record(out, record);
	} else {
		addresses->dropped++;
	}
	return NULL;
}

static void edit_attr(struct event_attr *attr)
{
	attr_drop_fields(attr, SECRET_FIELDS);
}

static MUST_USE struct error *check_events(const struct recording *recording)
{
	vec_for_each(event, &recording->events) {
		const struct event_attr *attr = &event->attr;

		if (attr->sample_type & (SAMPLE_RAW | SAMPLE_AUX) ||
		    attr->type == EVENT_TYPE_TRACEPOINT || attr->type == EVENT_TYPE_BREAKPOINT ||
		    text_ends(recording_pmu_name(recording, attr->type) ?: "", "probe"))
			return error_new(
				ERROR_UNSUPPORTED,
				"--aslr cannot tell which of the data of %s are addresses\n"
				"'tacho export --format folded' gives stacks with names only.",
				event->name);
	}
	return NULL;
}

struct error *address_pass_run(const struct pass *pass)
{
	SCOPED(address_pass) addresses = { 0 };
	struct notes *notes = pass->request.notes;

	TRY(check_events(pipeline_recording(pass->pipeline)));
	TRY(collect_regions(&addresses, &pass->request));
	TRY(place_regions(&addresses));
	TRY(pass_copy(pass, &(struct record_editor){ .context = &addresses,
						     .edit = edit,
						     .edit_attr = edit_attr,
						     .keeps_feature = keeps_feature }));
	if (addresses.dropped)
		notes_add(notes, "left out records that may hold addresses: %zu",
			  addresses.dropped);
	if (recording_has(pipeline_recording(pass->pipeline), FEATURE_NAMES))
		notes_add(notes, "the stored names are left out, since they hold addresses\n"
				 "'tacho archive' packs the programs that a report will need.");
	return NULL;
}
