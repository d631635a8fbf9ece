/*
 * One system call that a thread made, and the text of its arguments. A call borrows what was read
 * for it, all of which is untrusted. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "abi/syscall_messages.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "syscalls/table.h"

/* What an argument pointed to, or the name of the file behind a descriptor. */
struct call_text {
	struct buffer bytes;
	bool is_cut;
};

struct syscall_call {
	const struct syscall *syscall; /* NULL if the table lacks it */
	int64_t number, result;
	uint64_t arguments[SYSCALL_ARGUMENTS];
	/* For each argument, and last for the result. NULL where nothing was read. */
	const struct call_text *texts[SYSCALL_ARGUMENTS + 1];
	enum syscall_abi abi;
	bool has_arguments, has_result;
	bool swapped; /* the bytes of its texts */
};

struct syscall_name {
	char text[sizeof("syscall_-9223372036854775808")];
};

/* Such as "syscall_999", for a number that the table lacks. */
struct syscall_name syscall_name_of_number(int64_t number);

/* Of a call that the table lacks. */
extern const struct syscall_argument unknown_parameters[SYSCALL_ARGUMENTS];

/* Those after the last are ARG_NONE. */
static inline const struct syscall_argument *call_parameters(const struct syscall_call *call)
{
	return call->syscall ? call->syscall->arguments : unknown_parameters;
}

/* Its error's number, or 0. */
static inline uint32_t call_error(const struct syscall_call *call)
{
	enum { HIGHEST_ERROR = 4095 };

	return call->has_result && call->result < 0 && call->result >= -HIGHEST_ERROR
		       ? (uint32_t)-call->result
		       : 0;
}

/* Whether it is the kernel's own word for a call that a signal broke into. */
static inline bool error_restarts(uint32_t error)
{
	return error >= 512 && error <= 516 && error != 515;
}

/* The argument at its own width: sign-extended, cut to 32 bits, or joined with its other half. */
static inline uint64_t call_argument(const struct syscall_call *call, size_t index)
{
	enum argument_type type = call_parameters(call)[index].type;
	uint64_t value = call->arguments[index];

	if (type == ARG_INT || type == ARG_FD || type == ARG_DIRFD ||
	    (type == ARG_LONG && call->abi == ABI_I386))
		return (uint64_t)(int32_t)value;
	if (type == ARG_LOW_HALF)
		return call->arguments[index + 1] << 32 | (uint32_t)value;
	if (type == ARG_MODE || type == ARG_NEW_MODE)
		return (uint16_t)value;
	if (type == ARG_UINT || type == ARG_BITS || type >= ARG_PROTOCOL || call->abi == ABI_I386)
		return (uint32_t)value;
	return value;
}

/* False for one that means nothing in this call, such as the mode of an open that makes no file. */
static inline bool call_uses_argument(const struct syscall_call *call, size_t index)
{
	enum { CREATES_FILE = 0x40, CREATES_UNNAMED_FILE = 0x400000 };
	enum argument_type type = call_parameters(call)[index].type;

	if (type == ARG_NEW_MODE)
		return call->arguments[index - 1] & (CREATES_FILE | CREATES_UNNAMED_FILE);
	return type != ARG_NONE && type != ARG_HIGH_HALF;
}

/* Whether it points to a text or an address that should have been read, and was not. */
bool call_argument_is_unread(const struct syscall_call *call, size_t index);
/* The type whose list names the argument's value, or ARG_NONE. */
enum argument_type call_argument_names(const struct syscall_call *call, size_t index);

/* The name of one number of a list, or NULL. */
const char *constant_name(enum argument_type type, enum syscall_abi abi, uint32_t value);
/* As "O_WRONLY|O_CREAT|0x100000"; `is_short` leaves the prefixes out. A lone 0 may be "0". */
void constants_spell(enum argument_type type, enum syscall_abi abi, uint32_t value, bool is_short,
		     struct buffer *out);

/* From a sample's raw data; *bytes is what follows the message. False if it is damaged. */
MUST_USE bool syscall_message_read(struct cursor in, struct syscall_message *out,
				   struct cursor *bytes);
/* Whether its bytes are an argv. A message does not name its ABI, so that of any counts. */
bool syscall_message_is_command_line(const struct syscall_message *message);

/* As "127.0.0.1:80", "[::1]:80", "/run/socket" or "@abstract". It is not safe for a terminal. */
void socket_address_spell(struct bytes address, bool swapped, struct buffer *out);
/* As /proc/PID/fd has it, from the bytes of a message. It is not safe for a terminal. */
void described_file_spell(struct cursor in, unsigned flags, struct buffer *out);

static inline struct bytes call_text_bytes(const struct call_text *text)
{
	return (struct bytes){ (const uint8_t *)text->bytes.data, text->bytes.size };
}
