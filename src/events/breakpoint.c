#include "events/breakpoint.h"

#include <linux/hw_breakpoint.h>

#include "base/text.h"

/* Takes the number that ends at a slash, a colon or the end. */
static bool take_number(const char **at, uint64_t *out)
{
	char digits[32] = "";
	size_t length = strcspn(*at, "/:");

	if (length >= sizeof(digits))
		return false;
	memcpy(digits, *at, length);
	if (!text_to_u64(digits, out))
		return false;
	*at += length;
	return true;
}

static uint32_t take_access(const char **at)
{
	uint32_t access = 0;
	size_t length = **at == ':' ? strspn(*at + 1, "rwx") : 0;

	for (size_t i = 1; i <= length; i++)
		access |= (*at)[i] == 'r'   ? HW_BREAKPOINT_R
			  : (*at)[i] == 'w' ? HW_BREAKPOINT_W
					    : HW_BREAKPOINT_X;
	*at += length ? length + 1 : 0;
	return access ? access : HW_BREAKPOINT_RW;
}

static uint64_t default_length(uint32_t access)
{
#if defined(__x86_64__) || defined(__i386__)
	if (access == HW_BREAKPOINT_X)
		return sizeof(long);
#endif
	(void)access;
	return HW_BREAKPOINT_LEN_4;
}

struct error *breakpoint_parse(const char *text, struct event_token head, struct event_attr *attr,
			       struct event_token *modifiers)
{
	const char *at = head.text + strlen("mem:");

#define COLUMN (head.at + (size_t)(at - head.text))
	attr->type = EVENT_TYPE_BREAKPOINT;
	if (!take_number(&at, &attr->config1))
		return syntax_error(text, COLUMN, "expected an address, such as 0x401000");
	if (*at == '/') {
		size_t column = COLUMN + 1;

		at++;
		if (!take_number(&at, &attr->config2) || !attr->config2)
			return syntax_error(text, column,
					    "expected a length, such as 1, 2, 4 or 8");
	}

	size_t access_column = COLUMN + 1;
	attr->breakpoint_type = take_access(&at);
	if (attr->breakpoint_type > HW_BREAKPOINT_X)
		return syntax_error(text, access_column,
				    "a breakpoint watches data (r, w) or code (x), not both");
	if (!attr->config2)
		attr->config2 = default_length(attr->breakpoint_type);
	if (*at && *at != ':')
		return syntax_error(text, COLUMN, "expected r, w or x");
	if (*at)
		*modifiers = (struct event_token){ at + 1, COLUMN + 1 };
	return NULL;
#undef COLUMN
}
