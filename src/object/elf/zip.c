#include "object/elf/zip.h"

#include <elf.h>

#include "base/sort.h"

enum { LOCAL_HEADER = 0x04034b50, DIRECTORY_ENTRY = 0x02014b50, DIRECTORY_END = 0x06054b50 };
enum { END_SIZE = 22, METHOD_STORED = 0, SMALLEST_PAGE = 4096 };

/* Only a comment may follow the directory's end. */
static struct cursor find_directory(struct bytes archive)
{
	for (size_t comment = 0; comment <= UINT16_MAX && comment + END_SIZE <= archive.size;
	     comment++) {
		struct cursor in =
			cursor_from(archive, archive.size - comment - END_SIZE, HOST_IS_BIG_ENDIAN);

		if (cursor_u32(&in) != DIRECTORY_END)
			continue;
		cursor_skip(&in, 8); /* disks, counts */

		uint32_t size = cursor_u32(&in), offset = cursor_u32(&in);
		struct cursor directory = cursor_from(archive, offset, HOST_IS_BIG_ENDIAN);
		if (cursor_u16(&in) == comment)
			return cursor_split(&directory, size);
	}
	return cursor_over(NULL, 0, false);
}

/* The local header has padding of its own, so only it tells where the contents start. Or 0. */
static uint64_t offset_of_elf(struct bytes archive, uint32_t header, uint32_t size)
{
	struct cursor in = cursor_from(archive, header, HOST_IS_BIG_ENDIAN);

	if (cursor_u32(&in) != LOCAL_HEADER)
		return 0;
	cursor_skip(&in, 22);

	uint16_t name_size = cursor_u16(&in), extra_size = cursor_u16(&in);
	cursor_skip(&in, (uint64_t)name_size + extra_size);

	const uint8_t *contents = cursor_take(&in, size);
	if (in.overrun || size < SELFMAG || (size_t)(contents - archive.data) % SMALLEST_PAGE ||
	    memcmp(contents, ELFMAG, SELFMAG) != 0)
		return 0;
	return (uint64_t)(contents - archive.data);
}

struct error *zip_members_read(struct zip_members *members, struct bytes archive)
{
	struct cursor in = find_directory(archive);

	while (cursor_u32(&in) == DIRECTORY_ENTRY) {
		cursor_skip(&in, 6); /* versions, flags */

		uint16_t method = cursor_u16(&in);
		cursor_skip(&in, 12); /* time, checksum, compressed size */

		uint32_t size = cursor_u32(&in);
		uint16_t name_size = cursor_u16(&in), extra_size = cursor_u16(&in);
		uint16_t comment_size = cursor_u16(&in);
		cursor_skip(&in, 8); /* disk, attributes */

		uint32_t header = cursor_u32(&in);
		const uint8_t *name = cursor_take(&in, name_size);
		cursor_skip(&in, (uint64_t)extra_size + comment_size);
		if (in.overrun || method != METHOD_STORED)
			continue;

		struct zip_member member = { .offset = offset_of_elf(archive, header, size),
					     .size = size };
		if (member.offset)
			TRY_ALLOC((member.name = arena_copy(&members->names, name, name_size)) &&
				  vec_push(&members->list, member));
	}
	TRY_ALLOC(sort_by_first_word(members->list.items, members->list.count,
				     sizeof(struct zip_member)));
	return NULL;
}

const struct zip_member *zip_members_find(const struct zip_members *members, uint64_t offset)
{
	const struct zip_member *all = members->list.items;
	size_t before = count_up_to(all, members->list.count, sizeof(*all), offset);

	return before && offset - all[before - 1].offset < all[before - 1].size ? &all[before - 1]
										: NULL;
}

void zip_members_release(struct zip_members *members)
{
	vec_release(&members->list);
	arena_release(&members->names);
}
