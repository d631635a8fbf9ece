#include "perfdata/compose.h"

size_t record_begin(struct buffer *out, enum record_type type, uint16_t misc)
{
	size_t start = out->size;

	buffer_u32(out, type);
	buffer_u16(out, misc);
	buffer_u16(out, 0);
	return start;
}

void record_end(struct buffer *out, size_t start)
{
	size_t bare = out->size - start;

	assert(out->failed || bare >= RECORD_HEADER_SIZE);
	buffer_repeat(out, '\0', align_up(bare, sizeof(uint64_t)) - bare);

	uint16_t size = (uint16_t)(out->size - start);
	if (!out->failed)
		memcpy(out->data + start + RECORD_SIZE_AT, &size, sizeof(size));
}

void compose_record(struct buffer *out, const struct record *record)
{
	size_t start = record_begin(out, record->type, record->misc);

	buffer_add(out, record->body.at, cursor_left(&record->body));
	record_end(out, start);
}

void write_padded_text(struct buffer *out, const char *text)
{
	buffer_text(out, text);
	buffer_repeat(out, '\0', sizeof(uint64_t) - strlen(text) % sizeof(uint64_t));
}

static void write_task(struct buffer *out, int32_t pid, int32_t tid)
{
	buffer_u32(out, (uint32_t)pid);
	buffer_u32(out, (uint32_t)tid);
}

static void end_with_trailer(struct buffer *out, size_t start, int32_t pid, int32_t tid,
			     struct record_trailer trailer)
{
	if (trailer.sample_type & SAMPLE_TID)
		write_task(out, pid, tid);
	if (trailer.sample_type & SAMPLE_TIME)
		buffer_u64(out, trailer.time);
	if (trailer.sample_type & SAMPLE_ID)
		buffer_u64(out, trailer.id);
	if (trailer.sample_type & SAMPLE_STREAM_ID)
		buffer_u64(out, trailer.id);
	if (trailer.sample_type & SAMPLE_CPU) {
		buffer_u32(out, trailer.cpu);
		buffer_u32(out, 0);
	}
	if (trailer.sample_type & SAMPLE_IDENTIFIER)
		buffer_u64(out, trailer.id);
	record_end(out, start);
}

void compose_mmap(struct buffer *out, const struct mmap_record *map, struct record_trailer trailer)
{
	size_t start = record_begin(out, RECORD_MMAP2,
				    map->mode | (map->executable ? 0 : MISC_MMAP_DATA) |
					    (map->build_id.size ? MISC_MMAP_BUILD_ID : 0));

	write_task(out, map->pid, map->tid);
	buffer_u64(out, map->start);
	buffer_u64(out, map->length);
	buffer_u64(out, map->file_offset);
	if (map->build_id.size) {
		buffer_add(out, (uint8_t[4]){ map->build_id.size }, 4);
		buffer_add(out, map->build_id.bytes, BUILD_ID_MAX);
	} else {
		buffer_u32(out, map->device_major);
		buffer_u32(out, map->device_minor);
		buffer_u64(out, map->inode);
		buffer_u64(out, map->inode_generation);
	}
	buffer_u32(out, map->protection);
	buffer_u32(out, map->flags);
	write_padded_text(out, map->path);
	end_with_trailer(out, start, map->pid, map->tid, trailer);
}

void compose_comm(struct buffer *out, const struct comm_record *comm, struct record_trailer trailer)
{
	size_t start = record_begin(out, RECORD_COMM, comm->exec ? MISC_COMM_EXEC : 0);

	write_task(out, comm->pid, comm->tid);
	write_padded_text(out, comm->name);
	end_with_trailer(out, start, comm->pid, comm->tid, trailer);
}

void compose_switch(struct buffer *out, int32_t pid, int32_t tid, uint16_t misc,
		    struct record_trailer trailer)
{
	end_with_trailer(out, record_begin(out, RECORD_SWITCH, misc), pid, tid, trailer);
}

void compose_namespaces(struct buffer *out, int32_t pid, int32_t tid,
			const struct namespace_id ids[static NAMESPACE_KINDS],
			struct record_trailer trailer)
{
	size_t start = record_begin(out, RECORD_NAMESPACES, 0);

	write_task(out, pid, tid);
	buffer_u64(out, NAMESPACE_KINDS);
	buffer_add(out, ids, NAMESPACE_KINDS * sizeof(*ids));
	end_with_trailer(out, start, pid, tid, trailer);
}

void compose_cgroup(struct buffer *out, uint64_t id, const char *path,
		    struct record_trailer trailer)
{
	size_t start = record_begin(out, RECORD_CGROUP, 0);

	buffer_u64(out, id);
	write_padded_text(out, path);
	end_with_trailer(out, start, 0, 0, trailer);
}

void compose_lost(struct buffer *out, uint64_t count, struct record_trailer trailer)
{
	size_t start = record_begin(out, RECORD_LOST, 0);

	buffer_u64(out, trailer.id);
	buffer_u64(out, count);
	end_with_trailer(out, start, 0, 0, trailer);
}

void compose_lost_samples(struct buffer *out, uint64_t count, struct record_trailer trailer)
{
	size_t start = record_begin(out, RECORD_LOST_SAMPLES, 0);

	buffer_u64(out, count);
	end_with_trailer(out, start, 0, 0, trailer);
}

void record_add_misc(struct buffer *out, size_t start, uint16_t bits)
{
	if (out->failed)
		return;

	char *field = out->data + start + RECORD_MISC_AT;
	uint16_t misc = load_u16(field, false) | bits;
	memcpy(field, &misc, sizeof(misc));
}
