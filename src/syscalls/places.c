/* The names of socket addresses and of open files. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <linux/magic.h>

#include "abi/syscall_messages.h"
#include "syscalls/call.h"

enum { PIDFS_MAGIC = 0x50494446 };

static void spell_internet(int family, struct cursor *in, struct buffer *out)
{
	bool is_v6 = family == AF_INET6;
	unsigned port = (unsigned)cursor_u8(in) << 8;
	char text[INET6_ADDRSTRLEN];

	port |= cursor_u8(in);
	cursor_skip(in, is_v6 ? sizeof(uint32_t) : 0);

	const uint8_t *address = cursor_take(in, is_v6 ? 16 : 4);
	if (!address || !inet_ntop(family, address, text, sizeof(text))) {
		constants_spell(ARG_FAMILY, ABI_UNKNOWN, (uint32_t)family, false, out);
		return;
	}

	uint32_t scope = is_v6 ? cursor_u32(in) : 0;
	buffer_printf(out, is_v6 ? "[%s" : "%s", text);
	if (scope)
		buffer_printf(out, "%%%" PRIu32, scope);
	buffer_printf(out, is_v6 ? "]:%u" : ":%u", port);
}

static void spell_local(struct bytes path, struct buffer *out)
{
	if (path.data[0]) {
		buffer_add(out, path.data, strnlen((const char *)path.data, path.size));
		return;
	}
	buffer_char(out, '@');
	buffer_add(out, path.data + 1, path.size - 1);
}

void socket_address_spell(struct bytes address, bool swapped, struct buffer *out)
{
	struct cursor in = cursor_over(address.data, address.size, swapped);
	uint16_t family = cursor_u16(&in);

	if (family == AF_INET || family == AF_INET6)
		spell_internet(family, &in, out);
	else if (family == AF_UNIX && cursor_left(&in))
		spell_local(cursor_rest(&in), out);
	else
		constants_spell(ARG_FAMILY, ABI_UNKNOWN, family, false, out);
}

/* `parts` has the last first, and each ends with a NUL. */
static void spell_path(struct bytes parts, struct buffer *out)
{
	if (!parts.size)
		buffer_char(out, '/');
	for (size_t end = parts.size; end;) {
		const uint8_t *before = memrchr(parts.data, '\0', end - 1);
		size_t start = before ? (size_t)(before - parts.data) + 1 : 0;

		buffer_char(out, '/');
		buffer_add(out, parts.data + start, end - 1 - start);
		end = start;
	}
}

void described_file_spell(struct cursor in, unsigned flags, struct buffer *out)
{
	uint32_t magic = cursor_u32(&in);
	uint64_t inode = cursor_u32(&in);

	inode |= (uint64_t)cursor_u32(&in) << 32;
	if (magic == SOCKFS_MAGIC || magic == PIPEFS_MAGIC || magic == NSFS_MAGIC) {
		buffer_printf(out, "%s:[%" PRIu64 "]",
			      magic == SOCKFS_MAGIC   ? "socket"
			      : magic == PIPEFS_MAGIC ? "pipe"
						      : "namespace",
			      inode);
	} else if (magic == ANON_INODE_FS_MAGIC || magic == PIDFS_MAGIC) {
		buffer_printf(out, "anon_inode:%s",
			      magic == PIDFS_MAGIC ? "[pidfd]" : cursor_text(&in));
	} else {
		buffer_text(out, flags & SYSCALL_MESSAGE_CUT ? "..." : "");
		spell_path(cursor_rest(&in), out);
		buffer_text(out, flags & SYSCALL_MESSAGE_DELETED ? " (deleted)" : "");
	}
}
