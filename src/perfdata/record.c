#include "perfdata/record.h"

#define NAME_OF(type, number) [type] = &#type[sizeof("RECORD_") - 1],

const char *record_type_name(uint32_t type)
{
	static const char *const names[RECORD_TYPE_LIMIT] = { RECORD_TYPES(NAME_OF) };

	return type < RECORD_TYPE_LIMIT ? names[type] : NULL;
}
