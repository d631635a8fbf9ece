#include "cmd/cli/config_keys.h"

#include <strings.h>

#include "base/text.h"

enum {
	REPORT = 1 << 0,
	MEM_REPORT = 1 << 1,
	TOP = 1 << 2,
	ANNOTATE = 1 << 3,
	DIFF = 1 << 4,
	RECORD = 1 << 5,
	TRACE = 1 << 6,
	STAT = 1 << 7,
	CACHE = 1 << 8,
	TABLES = REPORT | MEM_REPORT | TOP,
	BROWSERS = TABLES | ANNOTATE,
	ANY_COMMAND = BROWSERS | DIFF | RECORD | TRACE | STAT | CACHE,
};

/* Arrays, not pointers, here and below: every start of the program would relocate those. */
struct named_commands {
	char name[16];
	uint16_t commands;
};

static const struct named_commands followers[] = {
	{ "report", REPORT },	  { "kvm report", REPORT },   { "mem report", MEM_REPORT },
	{ "top", TOP },		  { "kvm top", TOP },	      { "annotate", ANNOTATE },
	{ "diff", DIFF },	  { "kvm diff", DIFF },	      { "record", RECORD },
	{ "kvm record", RECORD }, { "mem record", RECORD },   { "trace", TRACE },
	{ "stat", STAT },	  { "buildid-cache", CACHE },
};

/* Who names a key that is not followed, by how it starts. Any command names an unknown section. */
static const struct named_commands sections[] = {
	{ "report.", REPORT | MEM_REPORT },
	{ "top.", TOP },
	{ "annotate.", ANNOTATE },
	{ "diff.", DIFF },
	{ "record.", RECORD },
	{ "trace.", TRACE },
	{ "stat.", STAT },
	{ "buildid-cache.", CACHE },
	{ "call-graph.", TABLES | RECORD },
	{ "hist.", TABLES | DIFF },
	{ "core.", BROWSERS | RECORD },
	{ "colors.", BROWSERS },
	{ "ui.", BROWSERS },
	{ "tui.", BROWSERS },
	{ "gtk.", BROWSERS },
	{ "samples.", REPORT },
	{ "scripts.", REPORT },
	/* These are followed globally, or belong to commands and features that are refused. */
	{ "buildid.dir" },
	{ "pager." },
	{ "auxtrace." },
	{ "convert." },
	{ "daemon." },
	{ "ftrace." },
	{ "help." },
	{ "intel-pt." },
	{ "itrace." },
	{ "kmem." },
	{ "llvm." },
	{ "man." },
	{ "session-" },
};

enum key_kind {
	KEY_VALUE, /* --OPTION VALUE */
	KEY_FLAG, /* --OPTION or --no-OPTION */
	KEY_IF_TRUE, /* --OPTION, or nothing */
	KEY_IF_FALSE,
	KEY_IF_WORD, /* the same, if the value is `word`; a key has a row for each */
	KEY_PRINT_LIMIT, /* the second number of -g */
	KEY_OF_STACKS, /* see follow_stacks */
};

enum {
	/* Output for programs stays as their authors saw it. */
	NOT_FOR_PROGRAMS = 1 << 0,
	NOT_IN_BROWSER = 1 << 1,
};

#define GRAPH "usual-call-graph"

/* Applied in this order. '-' and '_' in a key are alike. */
static const struct config_key {
	char key[28];
	uint16_t commands;
	uint8_t kind;
	char option[20]; /* empty if tacho does that anyway */
	uint8_t limits;
	char yields_to[44]; /* options that replace it, or do not go with it */
	char word[10];
} keys[] = {
	{ "report.children", REPORT | MEM_REPORT, KEY_FLAG, "children", NOT_FOR_PROGRAMS },
	{ "top.children", TOP, KEY_FLAG, "children" },
	{ "report.sort_order", REPORT, KEY_VALUE, "sort", NOT_FOR_PROGRAMS,
	  "fields mem-mode branch-stack branch-history" },
	{ "report.percent-limit", REPORT | MEM_REPORT, KEY_VALUE, "percent-limit",
	  NOT_FOR_PROGRAMS },
	{ "report.group", REPORT | MEM_REPORT, KEY_IF_FALSE, "no-group", NOT_FOR_PROGRAMS },
	{ "report.skip-empty", REPORT | MEM_REPORT, KEY_IF_FALSE, "no-skip-empty",
	  NOT_FOR_PROGRAMS },
	{ "report.queue-size", REPORT | MEM_REPORT, KEY_IF_WORD, .word = "0" },
	{ "hist.percentage", TABLES | DIFF, KEY_VALUE, "percentage", NOT_FOR_PROGRAMS },
	{ "call-graph.print-type", TABLES, KEY_VALUE, GRAPH, NOT_FOR_PROGRAMS, "tui" },
	{ "call-graph.order", TABLES, KEY_VALUE, GRAPH, NOT_FOR_PROGRAMS },
	{ "call-graph.sort-key", TABLES, KEY_VALUE, GRAPH, NOT_FOR_PROGRAMS },
	{ "call-graph.value", TABLES, KEY_VALUE, GRAPH, NOT_FOR_PROGRAMS },
	{ "call-graph.print-limit", TABLES, KEY_PRINT_LIMIT, GRAPH, NOT_FOR_PROGRAMS },
	{ "call-graph.threshold", TABLES, KEY_VALUE, GRAPH, NOT_FOR_PROGRAMS },
	{ "call-graph.record-mode", RECORD | TOP, KEY_OF_STACKS },
	{ "call-graph.dump-size", RECORD | TOP, KEY_OF_STACKS },
	{ "record.call-graph", RECORD, KEY_OF_STACKS },
	{ "top.call-graph", TOP, KEY_OF_STACKS },
	{ "annotate.objdump", BROWSERS, KEY_VALUE, "objdump" },
	{ "annotate.disassemblers", BROWSERS, KEY_IF_WORD, .word = "objdump" },
	{ "annotate.disassembler_style", BROWSERS, KEY_VALUE, "disassembler-style",
	  NOT_FOR_PROGRAMS },
	{ "annotate.hide_src_code", BROWSERS, KEY_IF_TRUE, "no-source", NOT_FOR_PROGRAMS },
	{ "annotate.demangle", ANNOTATE, KEY_IF_FALSE, "no-demangle", NOT_FOR_PROGRAMS },
	{ "annotate.show_nr_samples", ANNOTATE, KEY_IF_TRUE, "show-nr-samples",
	  NOT_FOR_PROGRAMS | NOT_IN_BROWSER, "show-total-period" },
	{ "annotate.show_total_period", ANNOTATE, KEY_IF_TRUE, "show-total-period",
	  NOT_FOR_PROGRAMS | NOT_IN_BROWSER, "show-nr-samples" },
	{ "tui.report", REPORT, KEY_IF_FALSE, "stdio", .yields_to = "tui" },
	{ "tui.top", TOP, KEY_IF_FALSE, "stdio", .yields_to = "tui" },
	{ "tui.annotate", ANNOTATE, KEY_IF_FALSE, "stdio", .yields_to = "tui" },
	{ "ui.show-headers", BROWSERS, KEY_IF_WORD, .word = "true" },
	{ "core.proc-map-timeout", RECORD | TOP | TRACE, KEY_VALUE, "proc-map-timeout" },
	{ "record.build-id", RECORD, KEY_IF_WORD, .word = "cache" },
	{ "record.build-id", RECORD, KEY_IF_WORD, "no-buildid-cache", .word = "no-cache" },
	{ "record.build-id", RECORD, KEY_IF_WORD, "no-buildid", .word = "skip" },
	{ "record.build-id", RECORD, KEY_IF_WORD, "buildid-mmap", .word = "mmap" },
	{ "record.aio", RECORD, KEY_VALUE, "aio" },
	{ "buildid.dir", RECORD, KEY_IF_WORD, "no-buildid-cache", .word = "/dev/null" },
	{ "buildid-cache.debuginfod", CACHE, KEY_VALUE, "debuginfod" },
	{ "diff.compute", DIFF, KEY_VALUE, "compute", NOT_FOR_PROGRAMS,
	  "vs fail-above fail-elapsed-above" },
	{ "diff.order", DIFF, KEY_VALUE, "order", NOT_FOR_PROGRAMS },
	{ "trace.no_inherit", TRACE, KEY_IF_TRUE, "no-inherit", .yields_to = "input" },
	{ "stat.big-num", STAT, KEY_FLAG, "big-num", .yields_to = "field-separator json-output" },
	{ "stat.no-csv-summary", STAT, KEY_IF_TRUE, "no-csv-summary" },
};

struct config_follower {
	struct invocation *invocation;
	const struct command *command;
	void *settings;
	uint16_t self;
	struct given_options given; /* by the command line, and by the keys so far */
	bool for_programs, browses;
	VEC(bool) settled; /* for each entry: it needs no further word */
	struct notes notes;
};

static void config_follower_release(struct config_follower *follower)
{
	given_options_release(&follower->given);
	vec_release(&follower->settled);
	notes_release(&follower->notes);
}

static bool keys_alike(const char *a, const char *b)
{
	for (; *a && (*a == *b || (strchr("-_", *a) && *b && strchr("-_", *b))); a++)
		b++;
	return *a == *b;
}

/* The last of its spellings, or NULL. */
static const struct config_entry *find_entry(const struct config *config, const char *key)
{
	const struct config_entry *found = NULL;

	vec_for_each(entry, &config->entries)
		if (keys_alike(entry->key, key))
			found = entry;
	return found;
}

static MUST_USE struct error *read_boolean(const char *text, bool *out)
{
	static const char words[][6] = { "false", "true", "no", "yes", "off", "on", "" };
	uint64_t number = 0;

	while (number < COUNT_OF(words) && strcasecmp(text, words[number]) != 0)
		number++;
	if (number < COUNT_OF(words))
		number %= 2;
	else if (!text_to_u64(text, &number))
		return error_new(ERROR_USAGE, "'%s' is neither true nor false", text);
	*out = number;
	return NULL;
}

/* The last of those with one of these names, which have spaces between them; or NULL. */
static const struct given_option *find_given(const struct config_follower *follower,
					     const char *names)
{
	const struct given_option *found = NULL;

	vec_for_each(option, &follower->given.all)
		if (option->name && text_has_word(names, option->name))
			found = option;
	return found;
}

static void settle(struct config_follower *follower, const struct config_entry *entry)
{
	follower->settled.items[entry - follower->invocation->config.entries.items] = true;
}

/* Takes the error, which may be NULL. */
static MUST_USE struct error *excuse(struct config_follower *follower,
				     const struct config_entry *entry, struct error *error)
{
	if (error && error->kind == ERROR_NO_MEMORY)
		return error;
	if (error)
		notes_add(&follower->notes, "%s in %s is not followed: %s", entry->key, entry->path,
			  error->text);
	error_free(error);
	return NULL;
}

static MUST_USE struct error *give(struct config_follower *follower,
				   const struct config_entry *entry, const char *name,
				   const char *value)
{
	TRY(options_give(follower->command, follower->settings, name, value));
	TRY_ALLOC(vec_push(&follower->given.all, (struct given_option){ .name = name }));
	buffer_printf(&follower->invocation->followed_keys, " %s=%s", entry->key, entry->value);
	return NULL;
}

/* The first number of -g is the threshold, which must stay as it is. */
static MUST_USE struct error *give_print_limit(struct config_follower *follower,
					       const struct config_entry *entry)
{
	const struct config_entry *limit =
		follower->self & TOP
			? NULL
			: find_entry(&follower->invocation->config, "report.percent-limit");
	AUTO_FREE char *words = text_format("%s,%s", limit ? limit->value : "0.5", entry->value);

	TRY_ALLOC(words);
	return give(follower, entry, GRAPH, words);
}

static MUST_USE struct error *follow_key(struct config_follower *follower,
					 const struct config_key *key,
					 const struct config_entry *entry)
{
	bool is_true = true;

	if (key->kind == KEY_FLAG || key->kind == KEY_IF_TRUE || key->kind == KEY_IF_FALSE)
		TRY(read_boolean(entry->value, &is_true));
	if (!*key->option || (key->kind == KEY_IF_TRUE && !is_true) ||
	    (key->kind == KEY_IF_FALSE && is_true) || find_given(follower, key->yields_to))
		return NULL;
	if (key->limits & NOT_FOR_PROGRAMS && follower->for_programs)
		return error_new(ERROR_UNSUPPORTED, "output for programs takes options only");
	if (key->limits & NOT_IN_BROWSER && follower->browses)
		return error_new(ERROR_UNSUPPORTED, "it is for --stdio");
	if (key->kind == KEY_PRINT_LIMIT)
		return give_print_limit(follower, entry);
	if (key->kind == KEY_VALUE)
		return *entry->value ? give(follower, entry, key->option, entry->value)
				     : error_new(ERROR_USAGE, "it has no value");
	if (key->kind != KEY_FLAG || is_true)
		return give(follower, entry, key->option, NULL);

	const char *negation =
		arena_format(&follower->invocation->config.arena, "no-%s", key->option);
	TRY_ALLOC(negation);
	return give(follower, entry, negation, NULL);
}

static MUST_USE struct error *follow_keys(struct config_follower *follower)
{
	for (const struct config_key *key = keys; key < keys + COUNT_OF(keys); key++) {
		const struct config_entry *entry =
			find_entry(&follower->invocation->config, key->key);

		if (!entry || (key->kind == KEY_IF_WORD && !text_equal(entry->value, key->word)))
			continue;
		settle(follower, entry);
		if (key->commands & follower->self)
			TRY(excuse(follower, entry, follow_key(follower, key, entry)));
	}
	return NULL;
}

/* The way counts only for a bare -g, and the size only for a bare "dwarf". So these come last. */
static MUST_USE struct error *follow_stacks(struct config_follower *follower)
{
	const struct config *config = &follower->invocation->config;
	const struct given_option *named = find_given(follower, "call-graph");
	const struct config_entry *size = find_entry(config, "call-graph.dump-size");
	const struct config_entry *way =
		find_entry(config, follower->self & TOP ? "top.call-graph" : "record.call-graph")
			?: find_entry(config, "call-graph.record-mode");
	const char *chosen = named ? named->value : NULL;
	bool has_letter = false;

	vec_for_each(option, &follower->given.all)
		has_letter |= option->letter == 'g';
	if (!named && has_letter && way) {
		chosen = way->value;
		TRY(excuse(follower, way, give(follower, way, "call-graph", chosen)));
	}
	if (!size || !chosen || !text_equal(chosen, "dwarf"))
		return NULL;

	AUTO_FREE char *sized = text_format("dwarf,%s", size->value);
	TRY_ALLOC(sized);
	return excuse(follower, size, give(follower, size, "call-graph", sized));
}

static uint16_t commands_concerned(const char *key)
{
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		if (text_starts(key, sections[i].name))
			return sections[i].commands;
	return ANY_COMMAND;
}

static void name_the_rest(struct config_follower *follower)
{
	enum { MOST_NAMED = 40 };
	const struct config *config = &follower->invocation->config;
	SCOPED(buffer) list = { 0 };
	const char *path = NULL;
	size_t count = 0;

	vec_for_each(entry, &config->entries) {
		if (follower->settled.items[entry - config->entries.items] ||
		    !(commands_concerned(entry->key) & follower->self) || ++count > MOST_NAMED)
			continue;
		buffer_printf(&list, " %s", entry->key);
		path = !path || path == entry->path ? entry->path : "the configuration files";
	}
	if (count > MOST_NAMED)
		buffer_printf(&list, " and %zu more", count - MOST_NAMED);
	if (count)
		notes_add(&follower->notes, "not followed in %s:%s", path, buffer_as_text(&list));
}

static uint16_t follower_named(const char *name)
{
	for (size_t i = 0; name && i < COUNT_OF(followers); i++)
		if (text_equal(name, followers[i].name))
			return followers[i].commands;
	return 0;
}

/* Not among the command's own notes, which reports repeat in their output. */
static void speak(struct config_follower *follower)
{
	/* stat and trace write their results to standard error. */
	bool is_data = follower->for_programs && follower->self & (STAT | TRACE);

	if (find_given(follower, "quiet") || (is_data && !isatty(STDERR_FILENO)))
		return;
	name_the_rest(follower);
	say_notes(&follower->invocation->config.flaws);
	say_notes(&follower->notes);
}

struct error *config_parse_options(const struct command *command, struct invocation *invocation,
				   void *settings)
{
	const struct config *config = &invocation->config;
	struct arguments *arguments = &invocation->arguments;
	SCOPED(config_follower)
	follower = { .invocation = invocation, .command = command, .settings = settings };

	if (settings && !invocation->is_configured &&
	    (config->entries.count || config->flaws.texts.count))
		follower.self = follower_named(invocation->command->name);
	if (!follower.self)
		return options_parse(command, arguments, settings);
	invocation->is_configured = true;
	TRY(options_survey(command, arguments, &follower.given));
	while (follower.settled.count < config->entries.count)
		TRY_ALLOC(vec_push(&follower.settled, false));
	follower.for_programs = find_given(&follower, "json json-output field-separator");
	follower.browses = terminal_is_interactive(invocation->terminal) &&
			   !find_given(&follower, "stdio stdio2");
	TRY(follow_keys(&follower));
	TRY(options_parse(command, arguments, settings));
	if (arguments->wants_help)
		return NULL;
	if (follower.self & (RECORD | TOP))
		TRY(follow_stacks(&follower));
	speak(&follower);
	return NULL;
}

struct error *config_follow_globally(struct invocation *invocation, const char *name)
{
	struct config *config = &invocation->config;

	TRY(config_load(config, CONFIG_ALL));
	if (!config->entries.count)
		return NULL;

	const struct config_entry *cache = config_find(config, "buildid.dir");
	const char *home = getenv("HOME");
	if (cache && !invocation->buildid_dir && !getenv("PERF_BUILDID_DIR"))
		TRY_ALLOC(invocation->buildid_dir = home && text_starts(cache->value, "~/")
							    ? arena_format(&config->arena, "%s%s",
									   home, cache->value + 1)
							    : cache->value);

	AUTO_FREE char *key = text_format("pager.%s", name);
	TRY_ALLOC(key);

	const struct config_entry *pager = config_find(config, key);
	bool pages = true;
	AUTO(error) *error = pager ? read_boolean(pager->value, &pages) : NULL;
	if (error)
		say("%s in %s is not followed: %s", key, pager->path, error->text);
	if (!pages && invocation->terminal->paging == WHEN_AUTO)
		invocation->terminal->paging = WHEN_NEVER;
	return NULL;
}
