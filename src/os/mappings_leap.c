/* Skips through a huge list of mappings with the PROCMAP_QUERY ioctl of Linux 6.11. */
#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "os/mappings.h"

struct mapping_query {
	uint64_t size, wanted, address;
	uint64_t start, end, rights, page_size, file_offset, inode;
	uint32_t device_major, device_minor, path_size, build_id_size;
	uint64_t path, build_id;
};

#define QUERY_MAPPING _IOWR('f', 17, struct mapping_query)
#define WIDEST_GAP (64 * MIB) /* within a run */

enum {
	READABLE = 1,
	WRITABLE = 2,
	EXECUTABLE = 4,
	SHARED = 8,
	OR_THE_NEXT = 16,
	FIRST_STRIDE = 4096
};

static bool find_code_from(struct mapping_list *list, uint64_t address, struct listed_mapping *out)
{
	struct mapping_query query = { .size = sizeof(query),
				       .wanted = EXECUTABLE | OR_THE_NEXT,
				       .address = address,
				       .path_size = PATH_MAX,
				       .path = (uintptr_t)list->line };

	*list->line = '\0';
	if (ioctl(fileno(list->file), QUERY_MAPPING, &query) != 0)
		return false;
	*out = (struct listed_mapping){
		.start = query.start,
		.end = query.end,
		.file_offset = query.file_offset,
		.inode = query.inode,
		.device_major = query.device_major,
		.device_minor = query.device_minor,
		.protection = PROT_EXEC | (query.rights & READABLE ? PROT_READ : 0) |
			      (query.rights & WRITABLE ? PROT_WRITE : 0),
		.flags = query.rights & SHARED ? MAP_SHARED : MAP_PRIVATE,
		.path = list->line,
	};
	return true;
}

static uint64_t origin_of(const struct listed_mapping *mapping)
{
	return hash_pair(hash_bytes(mapping->path, strlen(mapping->path)), mapping->inode);
}

/* The stride doubles while it lands in the run, and starts again each time that it overshoots. */
bool mapping_list_leap(struct mapping_list *list, struct listed_mapping *mapping)
{
	enum { MOST_QUERIES = 1024 };
	uint64_t run = origin_of(mapping), reached = mapping->end, stride = 0;

	if (list->capacity < PATH_MAX) {
		char *line = realloc(list->line, PATH_MAX);

		if (!line)
			return false;
		list->line = line;
		list->capacity = PATH_MAX;
	}
	for (int i = 0; i < MOST_QUERIES; i++) {
		bool found = find_code_from(list, reached + stride, mapping);

		if (found && origin_of(mapping) == run &&
		    mapping->start <= reached + stride + WIDEST_GAP) {
			reached = mapping->end;
			stride = MAX(2 * stride, FIRST_STRIDE);
		} else if (stride) {
			stride = 0;
		} else {
			return found;
		}
	}
	return false;
}
