#include "analysis/profile/keys.h"

#include "base/text.h"

#define BRANCHES SAMPLE_BRANCH_STACK
#define WEIGHTS (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT)

static const struct sort_key known_keys[] = {
	{ "comm", "Command", OF_SAMPLE, KEY_COMM },
	/* perf's "pid" has always meant the thread. */
	{ "pid", "    Pid:Command", OF_SAMPLE, KEY_THREAD },
	{ "tid", "    Tid:Command", OF_SAMPLE, KEY_THREAD },
	{ "tgid", "   Tgid:Command", OF_SAMPLE, KEY_PROCESS },
	{ "dso", "Shared Object", OF_CODE, KEY_DSO },
	{ "symbol", "Symbol", OF_CODE, KEY_SYMBOL },
	{ "symoff", "Symbol Offset", OF_CODE, KEY_SYMBOL_OFFSET },
	{ "cpu", "CPU", OF_SAMPLE, KEY_CPU, SAMPLE_CPU },
	{ "run", "Run", OF_SAMPLE, KEY_RUN },
	{ "srcline", "Source:Line", OF_CODE, KEY_SOURCE_LINE },
	{ "srcfile", "Source File", OF_CODE, KEY_SOURCE_FILE },
	{ "trace", "Trace output", OF_SAMPLE, KEY_TRACE, SAMPLE_RAW },
	{ "parent", "Parent symbol", OF_SAMPLE, KEY_PARENT, SAMPLE_CALLCHAIN },
	{ "time", "Time", OF_SAMPLE, KEY_TIME, SAMPLE_TIME, 12, .quantum = 100 * NS_PER_MS },
	{ "local_weight", "Local Weight", OF_SAMPLE, KEY_WEIGHT, WEIGHTS },
	{ "local_ins_lat", "Local INSTR Latency", OF_SAMPLE, KEY_INSTRUCTION_LATENCY, WEIGHTS },
	{ "local_p_stage_cyc", "Local Retire Latency", OF_SAMPLE, KEY_RETIRE_LATENCY, WEIGHTS },
	{ "local_retire_lat", "Local Retire Latency", OF_SAMPLE, KEY_RETIRE_LATENCY, WEIGHTS },
	{ "code_page_size", "Code Page Size", OF_SAMPLE, KEY_CODE_PAGE_SIZE,
	  SAMPLE_CODE_PAGE_SIZE },
	{ "dso_from", "Source Shared Object", OF_BRANCH_SOURCE, KEY_DSO, BRANCHES },
	{ "dso_to", "Target Shared Object", OF_BRANCH_TARGET, KEY_DSO, BRANCHES },
	{ "symbol_from", "Source Symbol", OF_BRANCH_SOURCE, KEY_SYMBOL, BRANCHES },
	{ "symbol_to", "Target Symbol", OF_BRANCH_TARGET, KEY_SYMBOL, BRANCHES },
	{ "addr_from", "Source Address", OF_BRANCH_SOURCE, KEY_SYMBOL_OFFSET, BRANCHES },
	{ "addr_to", "Target Address", OF_BRANCH_TARGET, KEY_SYMBOL_OFFSET, BRANCHES },
	{ "srcline_from", "From Source:Line", OF_BRANCH_SOURCE, KEY_SOURCE_LINE, BRANCHES },
	{ "srcline_to", "To Source:Line", OF_BRANCH_TARGET, KEY_SOURCE_LINE, BRANCHES },
	{ "mispredict", "Branch Mispredicted", OF_SAMPLE, KEY_MISPREDICTED, BRANCHES },
	{ "in_tx", "Branch in transaction", OF_SAMPLE, KEY_IN_TRANSACTION, BRANCHES },
	{ "abort", "Transaction abort", OF_SAMPLE, KEY_ABORTED, BRANCHES },
	{ "cycles", "Basic Block Cycles", OF_SAMPLE, KEY_CYCLES, BRANCHES },
	{ "symbol_daddr", "Data Symbol", OF_DATA, KEY_SYMBOL_OFFSET, SAMPLE_ADDR },
	{ "dso_daddr", "Data Object", OF_DATA, KEY_DSO, SAMPLE_ADDR },
	{ "dcacheline", "Data Cacheline", OF_DATA, KEY_CACHE_LINE, SAMPLE_ADDR },
	{ "mem", "Memory access", OF_SAMPLE, KEY_MEMORY_LEVEL, SAMPLE_DATA_SRC, 39 },
	{ "snoop", "Snoop", OF_SAMPLE, KEY_SNOOP, SAMPLE_DATA_SRC, 12 },
	{ "tlb", "TLB access", OF_SAMPLE, KEY_TLB, SAMPLE_DATA_SRC, 22 },
	{ "locked", "Locked", OF_SAMPLE, KEY_LOCKED, SAMPLE_DATA_SRC },
	{ "blocked", "Blocked", OF_SAMPLE, KEY_BLOCKED, SAMPLE_DATA_SRC, 10 },
	{ "phys_daddr", "Data Physical Address", OF_SAMPLE, KEY_PHYSICAL_ADDRESS,
	  SAMPLE_PHYS_ADDR },
	{ "data_page_size", "Data Page Size", OF_SAMPLE, KEY_DATA_PAGE_SIZE,
	  SAMPLE_DATA_PAGE_SIZE },
};

static const char *const keys_not_built[] = {
	"latency",
	"latency_children",
	"weight",
	"weight1",
	"weight2",
	"weight3",
	"ins_lat",
	"retire_lat",
	"p_stage_cyc",
	"op",
	"cache",
	"memory",
	"dtlb",
	"comm_nodigit",
	"socket",
	"transaction",
	"symbol_size",
	"dso_size",
	"cgroup",
	"cgroup_id",
	"ipc_null",
	"addr",
	"simd",
	"type",
	"typeoff",
	"typecln",
	"parallelism",
	"ipc_lbr",
	"symbol_iaddr",
	"trace_fields",
	"callchain_branch_predicted",
	"callchain_branch_abort",
	"callchain_branch_cycles",
};

static const char *option_that_records(uint64_t field)
{
	switch (field) {
	case SAMPLE_CPU:
		return "--sample-cpu";
	case SAMPLE_CALLCHAIN:
		return "-g";
	case SAMPLE_TIME:
		return "-T";
	case SAMPLE_RAW:
		return "a tracepoint event";
	case BRANCHES:
		return "-b";
	case WEIGHTS:
		return "-W";
	case SAMPLE_PHYS_ADDR:
		return "--phys-data";
	case SAMPLE_DATA_PAGE_SIZE:
		return "--data-page-size";
	case SAMPLE_CODE_PAGE_SIZE:
		return "--code-page-size";
	default:
		return "-d";
	}
}

static MUST_USE struct error *load_formats(struct sort_keys *keys,
					   const struct recording *recording, struct notes *notes)
{
	if (keys->formats)
		return NULL;
	keys->formats = arena_array(&keys->arena, recording->events.count,
				    sizeof(const struct trace_format *));
	TRY_ALLOC(keys->formats);
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct recorded_event *event = &recording->events.items[i];
		AUTO(error) *error =
			event->attr.type == EVENT_TYPE_TRACEPOINT
				? recording_find_format(recording, &event->attr, &keys->formats[i])
				: NULL;

		if (error)
			notes_add(notes, "the fields of %s cannot be shown: %s", event->name,
				  error->text);
		if (error && !recording->formats)
			break;
	}
	return NULL;
}

static bool names_event(const char *event, const char *text, size_t length)
{
	const char *colon = strchr(event, ':');

	return !length || (strlen(event) == length && strncmp(event, text, length) == 0) ||
	       (colon && strlen(colon + 1) == length && strncmp(colon + 1, text, length) == 0);
}

/* Leaves out->fields NULL if no event has such a field. */
static MUST_USE struct error *find_field(struct sort_keys *keys, const char *name,
					 const struct recording *recording, struct sort_key *out)
{
	const struct trace_field **fields = arena_array(&keys->arena, recording->events.count,
							sizeof(const struct trace_field *));
	const char *dot = strrchr(name, '.'), *field = dot ? dot + 1 : name;

	TRY_ALLOC(fields);
	*out = (struct sort_key){ .name = name,
				  .header = field,
				  .subject = OF_SAMPLE,
				  .aspect = KEY_TRACE_FIELD,
				  .needs = SAMPLE_RAW,
				  .right_aligned = true };
	for (size_t i = 0; i < recording->events.count; i++) {
		if (keys->formats[i] && names_event(recording->events.items[i].name, name,
						    dot ? (size_t)(dot - name) : 0))
			fields[i] = trace_format_field(keys->formats[i], field);
		if (fields[i])
			out->fields = fields;
	}
	return NULL;
}

static const struct sort_key *find_known(const char *name, bool abbreviated)
{
	for (size_t i = 0; i < COUNT_OF(known_keys); i++)
		if (strncasecmp(known_keys[i].name, name, strlen(name) + !abbreviated) == 0)
			return &known_keys[i];
	return NULL;
}

static MUST_USE struct error *unknown_key(const char *name)
{
	struct error *error = error_new(ERROR_USAGE, "unknown sort key '%s'", name);
	struct suggestion near = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(known_keys); i++)
		suggestion_offer(&near, known_keys[i].name);
	if (near.best)
		error = error_explain(error, "Did you mean '%s'?", near.best);
	return error_explain(error, "'tacho report --help' lists the keys.");
}

static MUST_USE struct error *find_key(struct sort_keys *keys, const char *name,
				       const struct recording *recording, struct notes *notes,
				       struct sort_key *out)
{
	const struct sort_key *known = find_known(name, false);

	if (!known && !text_equal(name, "sym")) {
		TRY(load_formats(keys, recording, notes));
		TRY(find_field(keys, name, recording, out));
		if (out->fields)
			return NULL;
	}
	for (size_t i = 0; !known && i < COUNT_OF(keys_not_built); i++)
		if (text_equal(keys_not_built[i], name))
			return error_new(ERROR_USAGE, "perf's sort key '%s' is not built yet",
					 name);
	if (!known)
		known = find_known(name, true);
	if (!known)
		return unknown_key(name);
	*out = *known;
	if (known->aspect == KEY_RUN)
		return runs_read(recording, &keys->arena, &out->runs);
	return known->aspect == KEY_TRACE ? load_formats(keys, recording, notes) : NULL;
}

struct error *sort_keys_add(struct sort_keys *keys, const char *name,
			    const struct recording *recording, struct notes *notes, size_t *number)
{
	struct sort_key key = { 0 };

	TRY(find_key(keys, name, recording, notes, &key));
	for (*number = 0; *number < keys->count; ++*number)
		if (text_equal(keys->of[*number].name, key.name))
			return NULL;
	if (keys->count == MAX_KEYS)
		return error_new(ERROR_USAGE, "there can be at most %d sort keys", MAX_KEYS);
	if (key.needs && !recording_samples_have(recording, key.needs))
		notes_add(
			notes,
			"the sort key %s tells nothing: the samples do not carry it\nRecord again with %s.",
			key.name, option_that_records(key.needs));
	keys->of[keys->count++] = key;
	keys->has_parent |= key.aspect == KEY_PARENT;
	return NULL;
}

struct error *sort_keys_parse(struct sort_keys *keys, const char *list,
			      const struct recording *recording, struct notes *notes)
{
	static const char separators[] = ", ";

	for (const char *at = list; *(at += strspn(at, separators));) {
		const char *name = arena_copy(&keys->arena, at, strcspn(at, separators));

		TRY_ALLOC(name);
		TRY(sort_keys_add(keys, name, recording, notes, &(size_t){ 0 }));
		at += strlen(name);
	}
	return keys->count ? NULL : error_new(ERROR_USAGE, "--sort needs at least one key");
}

const char *sort_key_name(size_t index)
{
	return index < COUNT_OF(known_keys) ? known_keys[index].name : NULL;
}

void sort_keys_release(struct sort_keys *keys)
{
	arena_release(&keys->arena);
}
