#include "perfdata/sideband.h"

#include <sys/mman.h>

static void read_identity(struct cursor *in, uint16_t misc, struct mmap_record *out)
{
	if (misc & MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(in);

		cursor_skip(in, 3);
		out->build_id = build_id_from(cursor_take(in, BUILD_ID_MAX), size);
		return;
	}
	out->device_major = cursor_u32(in);
	out->device_minor = cursor_u32(in);
	out->inode = cursor_u64(in);
	out->inode_generation = cursor_u64(in);
}

bool mmap_record_read(const struct record *record, struct mmap_record *out)
{
	struct cursor in = record->body;

	*out = (struct mmap_record){ .mode = record_mode(record),
				     .executable = !(record->misc & MISC_MMAP_DATA) };
	out->pid = (int32_t)cursor_u32(&in);
	out->tid = (int32_t)cursor_u32(&in);
	out->start = cursor_u64(&in);
	out->length = cursor_u64(&in);
	out->file_offset = cursor_u64(&in);
	out->protection = out->executable ? PROT_READ | PROT_EXEC : PROT_READ;
	if (record->type == RECORD_MMAP2) {
		read_identity(&in, record->misc, out);
		out->protection = cursor_u32(&in);
		out->flags = cursor_u32(&in);
	}
	out->path = cursor_text(&in);
	return !in.overrun;
}

bool comm_record_read(const struct record *record, struct comm_record *out)
{
	struct cursor in = record->body;

	out->pid = (int32_t)cursor_u32(&in);
	out->tid = (int32_t)cursor_u32(&in);
	out->name = cursor_text(&in);
	out->exec = record->misc & MISC_COMM_EXEC;
	return !in.overrun;
}

bool task_record_read(const struct record *record, struct task_record *out)
{
	struct cursor in = record->body;

	out->pid = (int32_t)cursor_u32(&in);
	out->parent_pid = (int32_t)cursor_u32(&in);
	out->tid = (int32_t)cursor_u32(&in);
	out->parent_tid = (int32_t)cursor_u32(&in);
	out->time = cursor_u64(&in);
	return !in.overrun;
}

bool ksymbol_record_read(const struct record *record, struct ksymbol_record *out)
{
	struct cursor in = record->body;

	out->address = cursor_u64(&in);
	out->length = cursor_u32(&in);
	out->kind = cursor_u16(&in);
	out->removed = cursor_u16(&in) & 1;
	out->name = cursor_text(&in);
	return !in.overrun;
}

bool build_id_record_read(const struct record *record, struct build_id_record *out)
{
	struct cursor in = record->body;

	out->mode = record_mode(record);
	out->pid = (int32_t)cursor_u32(&in);

	const uint8_t *bytes = cursor_take(&in, BUILD_ID_MAX);
	uint8_t size = cursor_u8(&in);
	out->build_id =
		build_id_from(bytes, record->misc & MISC_BUILD_ID_SIZE ? size : BUILD_ID_MAX);
	cursor_skip(&in, 3);
	out->path = cursor_text(&in);
	return !in.overrun;
}

bool build_id_feature_next(struct cursor *in, struct record *out)
{
	if (cursor_left(in) < RECORD_HEADER_SIZE)
		return false;

	uint16_t size = load_u16(in->at + RECORD_SIZE_AT, in->swapped);
	const uint8_t *entry = cursor_take(in, size < RECORD_HEADER_SIZE ? UINT64_MAX : size);
	if (!entry)
		return false;
	*out = record_at(entry, in->swapped);
	out->type = RECORD_BUILD_ID;
	return true;
}
