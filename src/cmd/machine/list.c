/* tacho list: the events and metrics that have names here. */
#include "view/machine/list.h"
#include "base/text.h"
#include "cmd/cli/command.h"
#include "cmd/cli/destination.h"
#include "cmd/common/open_log.h"
#include "resolve/probe/listing.h"

struct list_settings {
	enum color_choice color;
	const char *pmu, *core, *output;
	bool descriptions, long_descriptions, deprecated, details, json, raw, debug;
	VEC(char *) words;
};

DEFINE_RELEASE(list_settings, vec, words)

static MUST_USE struct error *take_word(void *settings, const char *word)
{
	if (text_equal(word, "sdt"))
		return error_new(ERROR_USAGE,
				 "markers are listed for one file\nName it: tacho list sdt:FILE");
	TRY_ALLOC(vec_push(&((struct list_settings *)settings)->words, (char *)word));
	return NULL;
}

#define S struct list_settings
static const struct option options[] = {
	FLAG('d', "desc", S, descriptions, "describe each event (--no-desc: do not)"),
	FLAG('v', "long-desc", S, long_descriptions, "give the vendor's whole descriptions"),
	FLAG(0, "details", S, details, "show encodings, tracepoints' fields and metrics' formulas"),
	TEXT(0, "unit", "PMU", S, pmu, "only the events of this PMU"),
	TEXT(0, "cputype", "KIND", S, core, "leave out the other kinds of core"),
	UNABBREVIATED("cputype"),
	FLAG(0, "deprecated", S, deprecated,
	     "show the events that their vendor has deprecated too"),
	UNABBREVIATED("deprecated"),
	FLAG('j', "json", S, json, "print JSON"),
	FLAG(0, "raw-dump", S, raw, "print only the names that work here, on one line"),
	TEXT('o', "output", "FILE", S, output, "print to FILE"),
	FLAG(0, "debug", S, debug, "show each trial of an event, on standard error"),
	UNABBREVIATED("debug"),
	GROUP(struct list_settings, color, color_options),
	EACH_OPERAND(take_word),
	END_OF_OPTIONS,
};

static void note_gaps(const struct inventory *inventory, struct invocation *invocation)
{
	if (!inventory->items.count)
		notes_add(&invocation->notes, "no event or metric matches\n"
					      "'tacho list' alone shows them all.");
	vec_for_each(item, &inventory->items)
		if (item->availability == DOES_NOT_OPEN)
			notes_add(&invocation->notes,
				  "for the cause of \"not available here\", run: "
				  "tacho stat %s true",
				  item->kind == ITEM_METRIC ? "-M METRIC" : "-e EVENT");
}

static MUST_USE struct error *list_events(struct invocation *invocation,
					  const struct list_settings *settings, struct buffer *out)
{
	struct open_log log;
	SCOPED(event_list) list = {
		.system = settings->debug ? open_log_start(&log, invocation->system, STDERR_FILENO)
					  : invocation->system
	};
	SCOPED(inventory) inventory = { 0 };
	const struct inventory_query query = { .words = settings->words.items,
					       .pmu = settings->pmu,
					       .with_deprecated = settings->deprecated,
					       .with_encodings =
						       settings->details || settings->json };

	if (settings->core)
		TRY(events_choose_core(&list, settings->core));
	TRY(inventory_take(&list, &query, &inventory, &invocation->notes));
	if (settings->json) {
		list_json(&inventory, out);
	} else if (settings->raw) {
		list_names(&inventory, out);
	} else {
		list_text(&inventory,
			  (struct list_style){ .descriptions = settings->descriptions ||
							       settings->long_descriptions,
					       .long_descriptions = settings->long_descriptions,
					       .encodings = settings->details,
					       .colored = terminal_colors(invocation->terminal,
									  settings->color) },
			  out);
		note_gaps(&inventory, invocation);
	}
	return NULL;
}

static MUST_USE struct error *list_probes(const struct list_settings *settings, struct buffer *out)
{
	SCOPED(probe_listing) listing = { 0 };

	TRY(refuse_if(
		settings->json || settings->raw || settings->pmu || settings->words.items[1],
		"a file's probes are listed alone, and without --json, --raw-dump or --unit"));
	TRY(probe_listing_read(settings->words.items[0], &listing));
	vec_for_each(probe, &listing.all) {
		buffer_printable_text(out, probe->event);
		if (settings->descriptions && *probe->arguments) {
			buffer_text(out, "  ");
			buffer_printable_text(out, probe->arguments);
		}
		buffer_char(out, '\n');
	}
	return NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(list_settings) settings = { .descriptions = true };
	SCOPED(buffer) out = { 0 };

	TRY(parse_arguments(invocation, &settings));
	TRY_ALLOC(vec_push(&settings.words, NULL));
	TRY(refuse_if(settings.json && settings.raw, "choose one of --json and --raw-dump"));
	if (settings.words.items[0] && probe_listing_is_asked(settings.words.items[0]))
		TRY(list_probes(&settings, &out));
	else
		TRY(list_events(invocation, &settings, &out));
	if (!settings.output)
		return print_paged(invocation, &out);

	SCOPED(destination) to = { 0 };
	TRY(destination_open(&to, settings.output));
	TRY(buffer_write(&out, to.fd, to.name));
	return destination_commit(&to);
}

const struct command command_list = {
	.name = "list",
	.usage =
		"[OPTION...] [hw|sw|cache|pmu|vendor|tracepoint|metric|metricgroup|PMU|PATTERN]...",
	.summary = "Show the events and metrics of this machine, and which of them open",
	.examples = "  tacho list hw cache\n"
		    "  tacho list --details 'sched:*'\n"
		    "  tacho list --json uncore_imc\n"
		    "  tacho list 'uprobe:libc:str*'\n"
		    "  tacho list sdt:./server\n",
	.options = options,
	.run = run,
};
