#include "syscalls/call.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "syscalls/constants.h"

enum { FAMILY_INET = 2, FAMILY_INET6 = 10 };
enum { LEVEL_IP = 0, LEVEL_SOCKET = 1, LEVEL_TCP = 6, LEVEL_IPV6 = 41 };

const struct syscall_argument unknown_parameters[SYSCALL_ARGUMENTS] = {
	{ "arg0", ARG_POINTER }, { "arg1", ARG_POINTER }, { "arg2", ARG_POINTER },
	{ "arg3", ARG_POINTER }, { "arg4", ARG_POINTER }, { "arg5", ARG_POINTER },
};

struct syscall_name syscall_name_of_number(int64_t number)
{
	struct syscall_name name;

	(void)snprintf(name.text, sizeof(name.text), "syscall_%" PRId64, number);
	return name;
}

bool call_argument_is_unread(const struct syscall_call *call, size_t index)
{
	enum argument_type type = call_parameters(call)[index].type;
	bool is_given = type >= ARG_PATH && type <= ARG_ADDRESS;
	bool is_filled =
		(type == ARG_NEW_PATH || type == ARG_PEER) && call->has_result && call->result >= 0;

	return (is_given || is_filled) && !call->texts[index] && call_argument(call, index);
}

enum argument_type call_argument_names(const struct syscall_call *call, size_t index)
{
	enum argument_type type = call_parameters(call)[index].type;

	if (type == ARG_PROTOCOL) {
		uint32_t family = (uint32_t)call->arguments[0];

		return family == FAMILY_INET || family == FAMILY_INET6 ? ARG_IP_PROTOCOL : ARG_NONE;
	}
	if (type == ARG_SOCKET_OPTION) {
		uint32_t level = (uint32_t)call->arguments[index - 1];

		return level == LEVEL_SOCKET ? ARG_SOCKET_LEVEL_OPTION
		       : level == LEVEL_TCP  ? ARG_TCP_OPTION
		       : level == LEVEL_IP   ? ARG_IP_OPTION
		       : level == LEVEL_IPV6 ? ARG_IPV6_OPTION
					     : ARG_NONE;
	}
	return constant_lists[type].count ? type : ARG_NONE;
}

bool syscall_message_read(struct cursor in, struct syscall_message *out, struct cursor *bytes)
{
	out->kind = cursor_u8(&in);
	out->flags = cursor_u8(&in);
	out->size = cursor_u16(&in);
	out->number = (int32_t)cursor_u32(&in);
	out->which = (int32_t)cursor_u32(&in);
	*bytes = cursor_split(&in, out->size);
	return !in.overrun && out->which >= 0;
}

bool syscall_message_is_command_line(const struct syscall_message *message)
{
	if (message->kind != SYSCALL_MESSAGE_BYTES || message->which >= SYSCALL_ARGUMENTS)
		return false;
	for (size_t row = 0; row < syscall_count; row++) {
		if (syscall_table[row].arguments[message->which].type != ARG_TEXTS)
			continue;
		for (size_t abi = 0; abi < ABI_UNKNOWN; abi++)
			if (syscall_table[row].numbers[abi] == message->number)
				return true;
	}
	return false;
}

static bool exists_in(const struct constant *constant, enum syscall_abi abi)
{
	return !constant->abis || constant->abis & BIT(abi);
}

const char *constant_name(enum argument_type type, enum syscall_abi abi, uint32_t value)
{
	const struct constant_list *list = &constant_lists[type];

	for (size_t i = 0; i < list->count; i++)
		if (list->names[i].value == value && exists_in(&list->names[i], abi))
			return list->names[i].name;
	return NULL;
}

static void add_name(const struct constant_list *list, const char *name, bool is_short,
		     struct buffer *out)
{
	buffer_text(out, name + (is_short && text_starts(name, list->prefix) ? strlen(list->prefix)
									     : 0));
	buffer_char(out, '|');
}

/* Requests of ioctl read best in hexadecimal, and other numbers without names in decimal. */
static void add_rest(enum argument_type type, uint32_t rest, struct buffer *out)
{
	if (!rest || (constant_lists[type].field == WHOLE_VALUE && type != ARG_IOCTL)) {
		buffer_signed(out, (int32_t)rest, 0);
		return;
	}
	buffer_text(out, "0x");
	buffer_hex(out, rest, 0, ' ');
}

void constants_spell(enum argument_type type, enum syscall_abi abi, uint32_t value, bool is_short,
		     struct buffer *out)
{
	const struct constant_list *list = &constant_lists[type];
	const char *choice =
		list->field || !value ? constant_name(type, abi, value & list->field) : NULL;
	uint32_t rest = choice ? value & ~list->field : value;
	size_t start = out->size;

	if (choice)
		add_name(list, choice, is_short, out);
	for (size_t i = 0; i < list->count && rest & ~list->field; i++) {
		const struct constant *flag = &list->names[i];

		if (!(flag->value & ~list->field) || (rest & flag->value) != flag->value ||
		    !exists_in(flag, abi))
			continue;
		add_name(list, flag->name, is_short, out);
		rest &= ~flag->value;
	}
	if (rest || out->size == start)
		add_rest(type, rest, out);
	else
		out->size--;
}
