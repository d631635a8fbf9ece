#include "analysis/pipeline/filter.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "base/text.h"

#define LARGEST_LIST (64 * MIB)

static MUST_USE struct error *add_name(struct textset *names, const char *name, size_t length)
{
	TRY_ALLOC(!length || textset_add(names, name, length) != KEY_NONE);
	return NULL;
}

static void close_file(FILE **file)
{
	if (*file)
		(void)fclose(*file);
}

/* As editors leave them: with a byte-order mark, any line end, and stray space. */
static MUST_USE struct error *add_lines(struct textset *names, const char *text)
{
	if (text_starts(text, "\xef\xbb\xbf"))
		text += 3;
	while (*(text += strspn(text, " \t\r\n"))) {
		size_t line = strcspn(text, "\r\n"), length = line;

		while (length && isblank((unsigned char)text[length - 1]))
			length--;
		TRY(add_name(names, text, length));
		text += line;
	}
	return NULL;
}

static MUST_USE struct error *add_file(struct textset *names, const char *path)
{
	CLEANUP(close_file) FILE *file = fopen(path, "re");
	AUTO_VEC(char) text = { 0 };

	if (!file)
		return error_system(errno, "cannot open %s", path);
	do {
		TRY_ALLOC(vec_reserve(&text, BUFSIZ + 1));
		text.count += fread(text.items + text.count, 1, BUFSIZ, file);
		if (ferror(file))
			return error_system(errno, "cannot read %s", path);
		if (text.count > LARGEST_LIST)
			return error_new(ERROR_LIMIT, "%s is longer than %zu MiB", path,
					 LARGEST_LIST / MIB);
	} while (!feof(file));
	if (memchr(text.items, 0, text.count))
		return error_new(ERROR_DAMAGED,
				 "%s is not plain text; save it as UTF-8, one name a line", path);
	text.items[text.count] = '\0';
	return add_lines(names, text.items);
}

/* Whether the sign at `at` is part of a name such as "operator<<" or "operator->". */
static bool names_operator(const char *text, size_t at)
{
	static const char word[] = "operator";

	if (!strchr("<>", text[at]))
		return false;
	while (at && strchr("<>-=", text[at - 1]))
		at--;
	return at >= strlen(word) && text_starts(text + at - strlen(word), word);
}

/* A comma within brackets belongs to its name, such as "map<int, int>::find". */
static size_t entry_length(const char *list)
{
	size_t depth = 0, length = 0;

	for (; list[length] && (depth || list[length] != ','); length++) {
		if (names_operator(list, length))
			continue;
		if (strchr("<(", list[length]))
			depth++;
		else if (depth && strchr(">)", list[length]))
			depth--;
	}
	return depth ? strcspn(list, ",") : length;
}

struct error *filter_add_names(struct textset *names, const char *list)
{
	static const char file_prefix[] = "file://";

	for (const char *at = list; *at; at += *at == ',') {
		AUTO_FREE char *entry = strndup(at, entry_length(at));

		TRY_ALLOC(entry);
		TRY(text_starts(entry, file_prefix) ? add_file(names, entry + strlen(file_prefix))
						    : add_name(names, entry, strlen(entry)));
		at += strlen(entry);
	}
	return names->texts.count ? NULL : error_new(ERROR_USAGE, "the list holds no name");
}

static const char *scan_percent(const char *at, uint64_t *out)
{
	at = text_scan_scaled(at, TIME_WHOLE / 100, out);
	return at && *at == '%' ? at + 1 : NULL;
}

/* "10%/2" is the second tenth; "10%" is the first. */
static const char *scan_share(const char *at, struct time_span *span)
{
	uint64_t share, slice = 1;

	span->base = TIMES_AS_SHARES;
	at = scan_percent(at, &share);
	if (at && *at == '-') {
		span->first = share;
		at = scan_percent(at + 1, &span->last);
	} else if (at) {
		if (*at == '/')
			at = text_scan_scaled(at + 1, 1, &slice);
		if (!at || !slice || __builtin_mul_overflow(share, slice, &span->last))
			return NULL;
		span->first = span->last - share;
	}
	return at && span->last <= TIME_WHOLE ? at : NULL;
}

/* "+1,2" could mean two things, so both ends have a plus or neither. */
static const char *scan_moment(const char *at, enum time_base base, uint64_t *out)
{
	bool from_start = base == TIMES_FROM_START;

	return (*at == '+') == from_start ? text_scan_scaled(at + from_start, NS_PER_SECOND, out)
					  : NULL;
}

/* Either end may be left out. */
static const char *scan_seconds(const char *at, struct time_span *span)
{
	span->base = at[*at == ','] == '+' ? TIMES_FROM_START : TIMES_ON_CLOCK;
	span->last = UINT64_MAX;
	if (*at != ',')
		at = scan_moment(at, span->base, &span->first);
	if (!at || *at != ',')
		return at;
	at++;
	return *at && *at != ' ' ? scan_moment(at, span->base, &span->last) : at;
}

struct error *filter_set_times(struct filter *filter, const char *text)
{
	bool relative = strchr(text, '%');
	const char *at = text + strspn(text, " ");

	filter->times.count = 0;
	filter->times_as_written = text;
	do {
		struct time_span span = { 0 };

		at = relative ? scan_share(at, &span) : scan_seconds(at, &span);
		if (!at || (*at && *at != ' ' && !(relative && *at == ',')))
			return error_explain(
				error_new(ERROR_USAGE, "'%s' is not a span of time", text),
				"Write +START,+STOP in seconds from the recording's start, START,STOP as 'tacho script' shows them,\n"
				"or shares such as 10%%/2 or 0%%-25%%.");
		if (span.first > span.last)
			return error_new(ERROR_USAGE, "'%s' ends before it starts", text);
		TRY_ALLOC(vec_push(&filter->times, span));
		at += strspn(at, relative ? ", " : " ");
	} while (*at);
	return NULL;
}

bool filter_has_times(const struct filter *filter, enum time_base base)
{
	vec_for_each(span, &filter->times)
		if (span->base == base)
			return true;
	return false;
}

static uint64_t time_after(uint64_t time, uint64_t nanoseconds)
{
	return time + MIN(nanoseconds, UINT64_MAX - time);
}

/* Spans that touch must not both take the sample between them. */
void filter_fix_times(struct filter *filter, uint64_t first, uint64_t last)
{
	unsigned __int128 duration = last > first ? last - first : 0;

	vec_for_each(span, &filter->times) {
		if (span->base == TIMES_AS_SHARES) {
			span->first = first + (uint64_t)(duration * span->first / TIME_WHOLE);
			span->last = first + (uint64_t)(duration * span->last / TIME_WHOLE) -
				     (span->last < TIME_WHOLE);
		} else if (span->base == TIMES_FROM_START) {
			span->first = time_after(first, span->first);
			span->last = MAX(time_after(first, span->last), 1) - 1;
		}
		span->base = TIMES_ON_CLOCK;
	}
}

bool filter_takes_time(const struct filter *filter, uint64_t time)
{
	vec_for_each(span, &filter->times)
		if (time >= span->first && time <= span->last)
			return true;
	return !filter->times.count;
}

uint64_t filter_overlap(const struct filter *filter, uint64_t start, uint64_t *end)
{
	uint64_t sum = 0, limit = *end;

	if (!filter->times.count)
		return limit - start;
	/* The spans are few, in any order, and may overlap. */
	for (uint64_t at = start; at < limit;) {
		uint64_t covered = at, next = limit;

		vec_for_each(span, &filter->times)
			if (span->first <= at)
				covered = MAX(covered, MIN(span->last, limit - 1) + 1);
			else
				next = MIN(next, span->first);
		sum += covered - at;
		*end = covered > at ? covered : *end;
		at = covered > at ? covered : next;
	}
	return sum;
}

struct error *pattern_compile(const char *text, regex_t *out)
{
	int code = regcomp(out, text, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	if (!code)
		return NULL;
	regerror(code, out, reason, sizeof(reason));
	return error_new(ERROR_USAGE, "'%s' is not an extended regular expression: %s", text,
			 reason);
}

static void drop_pattern(regex_t **pattern)
{
	if (*pattern)
		regfree(*pattern);
	free(TAKE(*pattern));
}

struct error *filter_ignore_callees(struct filter *filter, const char *pattern)
{
	AUTO_FREE regex_t *compiled = malloc(sizeof(*compiled));

	TRY_ALLOC(compiled);
	TRY(pattern_compile(pattern, compiled));
	drop_pattern(&filter->ignore_callees);
	filter->ignore_callees = TAKE(compiled);
	return NULL;
}

/* "add" is a function. "ffffffff81000000" is an address, although it starts with a letter. */
struct error *filter_find_addresses(struct filter *filter)
{
	enum { LONGEST_HEX_WORD = 7 };

	filter->addresses.count = 0;
	vec_for_each(name, &filter->symbols.texts) {
		char *end;
		uint64_t address = strtoull(name->text, &end, 16);

		if (!*end && isxdigit((unsigned char)*name->text) &&
		    (isdigit((unsigned char)*name->text) || end - name->text > LONGEST_HEX_WORD))
			TRY_ALLOC(vec_push(&filter->addresses, address));
	}
	if (filter->address_range && !filter->addresses.count)
		return error_new(ERROR_USAGE, "--addr-range needs an address to start from\n"
					      "An example: -S 0x4007a0 --addr-range 10");
	return NULL;
}

bool filter_takes_address(const struct filter *filter, uint64_t address)
{
	vec_for_each(start, &filter->addresses)
		if (address - *start < MAX(filter->address_range, 1))
			return true;
	return false;
}

void filter_release(struct filter *filter)
{
	ranges_release(&filter->sockets);
	ranges_release(&filter->cpus_of_sockets);
	vec_release(&filter->addresses);
	drop_pattern(&filter->ignore_callees);
	textset_release(&filter->last_frames);
	ranges_release(&filter->cpus);
	vec_release(&filter->times);
	call_windows_release(&filter->calls);
	ranges_release(&filter->pids);
	ranges_release(&filter->tids);
	ranges_release(&filter->parallelism);
	textset_release(&filter->comms);
	textset_release(&filter->dsos);
	textset_release(&filter->symbols);
}
