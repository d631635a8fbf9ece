#include "view/records/record_text.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "perfdata/sideband.h"
#include "view/format/wrap.h"
#include "view/records/template.h"

/* Each adds what follows the record's name, and returns false if the record is too short. */
typedef bool describer(const struct record *record, struct buffer *out);

static bool describe_mapping(const struct record *record, struct buffer *out)
{
	struct mmap_record map;

	if (!mmap_record_read(record, &map))
		return false;
	buffer_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, map.pid, map.tid,
		      map.start, map.length, map.file_offset);
	if (record->type != RECORD_MMAP2) {
		format_printable(out, "]: %s %s", record->misc & MISC_MMAP_DATA ? "r" : "x",
				 map.path);
		return true;
	}
	if (record->misc & MISC_MMAP_BUILD_ID)
		buffer_printf(out, " <%s>", build_id_spell(&map.build_id).text);
	else
		buffer_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, map.device_major,
			      map.device_minor, map.inode, map.inode_generation);
	buffer_printf(out, "]: %c%c%c%c ", map.protection & PROT_READ ? 'r' : '-',
		      map.protection & PROT_WRITE ? 'w' : '-',
		      map.protection & PROT_EXEC ? 'x' : '-', map.flags & MAP_SHARED ? 's' : 'p');
	buffer_printable_text(out, map.path);
	return true;
}

static bool describe_comm(const struct record *record, struct buffer *out)
{
	struct comm_record comm;

	if (!comm_record_read(record, &comm))
		return false;
	format_printable(out, comm.exec ? " exec: %s" : ": %s", comm.name);
	buffer_printf(out, ":%d/%d", comm.pid, comm.tid);
	return true;
}

static bool describe_task(const struct record *record, struct buffer *out)
{
	struct task_record task;

	if (!task_record_read(record, &task))
		return false;
	buffer_printf(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.parent_pid, task.parent_tid);
	return true;
}

static bool describe_switch(const struct record *record, struct buffer *out)
{
	struct cursor in = record->body;
	bool leaves = record->misc & MISC_SWITCH_OUT;
	const char *way_out = record->misc & MISC_SWITCH_PREEMPTED ? "OUT preempt" : "OUT";

	buffer_printf(out, " %-11s", leaves ? way_out : "IN");
	if (record->type == RECORD_SWITCH)
		return true;

	int32_t pid = (int32_t)cursor_u32(&in), tid = (int32_t)cursor_u32(&in);
	buffer_printf(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev", pid, tid);
	return !in.overrun;
}

static bool describe_namespaces(const struct record *record, struct buffer *out)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	enum { ENTRY_SIZE = 16, PER_LINE = 4 };
	struct cursor in = record->body;
	int32_t pid = (int32_t)cursor_u32(&in), tid = (int32_t)cursor_u32(&in);
	uint64_t count = cursor_u64(&in);
	struct cursor entries = cursor_split_array(&in, count, ENTRY_SIZE);

	if (in.overrun)
		return false;
	buffer_printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, count);
	for (size_t i = 0; i < count; i++) {
		uint64_t device = cursor_u64(&entries), inode = cursor_u64(&entries);

		if (i)
			buffer_text(out, i % PER_LINE ? ", " : ", \n\t\t ");
		buffer_printf(out, "%zu/%s: %" PRIu64 "/%#" PRIx64, i,
			      i < COUNT_OF(names) ? names[i] : "UNKNOWN", device, inode);
	}
	buffer_char(out, ']');
	return true;
}

static bool describe_ksymbol(const struct record *record, struct buffer *out)
{
	struct ksymbol_record symbol;

	if (!ksymbol_record_read(record, &symbol))
		return false;
	buffer_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", symbol.address,
		      symbol.length, symbol.kind, symbol.removed);
	buffer_printable_text(out, symbol.name);
	return true;
}

static void add_poked_bytes(struct buffer *out, const char *age, struct cursor bytes)
{
	enum { PER_LINE = 16 };

	for (size_t i = 0; cursor_left(&bytes); i++) {
		if (i % PER_LINE == 0)
			buffer_printf(out, "\n            %s bytes:", age);
		buffer_printf(out, " %02x", cursor_u8(&bytes));
	}
}

static bool describe_text_poke(const struct record *record, struct buffer *out)
{
	struct cursor in = record->body;
	uint64_t address = cursor_u64(&in);
	unsigned old_size = cursor_u16(&in), new_size = cursor_u16(&in);

	buffer_printf(out, " %" PRIx64 "  old len %u new len %u", address, old_size, new_size);
	add_poked_bytes(out, "Old", cursor_split(&in, old_size));
	add_poked_bytes(out, "New", cursor_split(&in, new_size));
	return !in.overrun;
}

static bool describe_aux(const struct record *record, struct buffer *out)
{
	static const char letters[] = "TOPC";
	struct cursor in = record->body;
	uint64_t offset = cursor_u64(&in), size = cursor_u64(&in), flags = cursor_u64(&in);

	buffer_printf(out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64 " [", offset,
		      size, flags);
	for (unsigned bit = 0; letters[bit]; bit++)
		if (flags & BIT(bit))
			buffer_char(out, letters[bit]);
	buffer_char(out, ']');
	return !in.overrun;
}

static bool describe_id_index(const struct record *record, struct buffer *out)
{
	enum { ENTRY_SIZE = 32 };
	struct cursor in = record->body;
	uint64_t count = cursor_u64(&in);
	struct cursor entries = cursor_split_array(&in, count, ENTRY_SIZE);

	buffer_printf(out, " nr: %" PRIu64, count);
	while (cursor_left(&entries))
		add_template(out, "\n ... id: %8  idx: %8  cpu: %d  tid: %d", &entries);
	return !in.overrun;
}

static describer *const describers[RECORD_TYPE_LIMIT] = {
	[RECORD_MMAP] = describe_mapping,
	[RECORD_MMAP2] = describe_mapping,
	[RECORD_COMM] = describe_comm,
	[RECORD_FORK] = describe_task,
	[RECORD_EXIT] = describe_task,
	[RECORD_SWITCH] = describe_switch,
	[RECORD_SWITCH_CPU_WIDE] = describe_switch,
	[RECORD_NAMESPACES] = describe_namespaces,
	[RECORD_KSYMBOL] = describe_ksymbol,
	[RECORD_TEXT_POKE] = describe_text_poke,
	[RECORD_AUX] = describe_aux,
	[RECORD_ID_INDEX] = describe_id_index,
};

/* Records that need no function. */
static const char *const templates[RECORD_TYPE_LIMIT] = {
	[RECORD_LOST] = "%_%_ lost %8",
	[RECORD_LOST_SAMPLES] = " lost %8",
	[RECORD_CGROUP] = " cgroup: %8 %z",
	[RECORD_BPF_EVENT] = " type %2, flags %2, id %4",
	[RECORD_ITRACE_START] = " pid: %4 tid: %4",
	[RECORD_AUX_OUTPUT_HW_ID] = " hw_id: %x",
};

void record_text_name(const struct record *record, struct buffer *out)
{
	format_printable(out, "PERF_RECORD_%s", record_type_name(record->type) ?: "UNKNOWN");
}

void record_text(const struct record *record, struct buffer *out)
{
	uint32_t type = record->type < RECORD_TYPE_LIMIT ? record->type : 0;
	struct cursor in = record->body;

	record_text_name(record, out);

	size_t named = out->size;
	if (templates[type])
		add_template(out, templates[type], &in);
	if (templates[type] ? in.overrun : describers[type] && !describers[type](record, out)) {
		out->size = named;
		buffer_text(out, " (cut short)");
	}
	buffer_char(out, '\n');
}
