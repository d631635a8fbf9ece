/* A probe, a range of lines, a filter, or the contents of uprobe_events. */
#include "fuzz.h"

#include <string.h>

#include "dynevent/registry.h"
#include "dynevent/syntax.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup(size ? (const char *)data : "", size);
	SCOPED(dynevents) events = { 0 };
	struct dynevent_request request;
	struct source_range range;

	if (!text)
		return 0;

	AUTO(error) *as_probe = dynevent_request_parse(text, &events.arena, &request);
	AUTO(error) *as_range = source_range_parse(text, &events.arena, &range);
	AUTO(error) *as_filter = name_filter_check(text);
	AUTO(error) *as_list = dynevents_parse(&events, text, true);
	if (!as_probe && !request.point.function && !request.point.file)
		abort();
	if (!as_range && range.last < range.first.line)
		abort();
	return 0;
}
