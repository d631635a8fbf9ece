/* Writes annotations as JSON. */
#include "view/annotate/annotate.h"

enum { FORMAT_VERSION = 1, PERCENT_DECIMALS = 4, DEPTH_OF_LINES = 6 };

static void add_weight(struct annotate_page *page, struct weight weight, struct weight whole)
{
	json_real(&page->json, "percent", annotate_percent(page->style, weight, whole),
		  PERCENT_DECIMALS);
	json_unsigned(&page->json, "period", weight.period);
	json_unsigned(&page->json, "samples", weight.samples);
}

static void add_location(struct json *json, const struct source_line *source)
{
	json_text(json, "file", source->file);
	json_optional(json, "line", source->number, source->file);
}

static void add_source(struct json *json, const struct source_line *source)
{
	add_location(json, source);
	json_text(json, "source", source->text);
	json_bool(json, "source_changed", source->stale);
}

static void begin(struct annotate_page *page)
{
	page->json = (struct json){ .out = &page->out, .open_depth = DEPTH_OF_LINES };
	json_object(&page->json, NULL);
	json_unsigned(&page->json, "version", FORMAT_VERSION);
	json_array(&page->json, "events");
}

static void begin_event(struct annotate_page *page)
{
	const struct hot_event *event = page->event;
	struct json *json = &page->json;

	json_object(json, NULL);
	json_text(json, "name", page->event_name);
	json_unsigned(json, "samples", event->total.samples);
	json_unsigned(json, "period", event->total.period);
	json_array(json, "hottest");
	vec_for_each(line, &event->hottest) {
		const struct sampled_function *code = &line->function->code;

		json_object(json, NULL);
		json_text(json, "symbol", annotator_readable(page->annotator, code->symbol.name));
		json_text(json, "dso", dso_path(code->dso));
		json_unsigned(json, "offset", line->offset - code->symbol.start);
		add_source(json, &line->source);
		add_weight(page, line->weight, event->total);
		json_end_object(json);
	}
	json_end_array(json);
	json_array(json, "functions");
}

static void add_instruction(struct annotate_page *page, const struct annotated_line *line,
			    struct weight whole)
{
	struct json *json = &page->json;
	SCOPED(buffer) encoding = { 0 };

	json_object(json, NULL);
	json_address(json, "address", line->address);
	json_text(json, "text", line->instruction);
	if (page->style->show_encoding) {
		for (size_t i = 0; i < line->encoding.size; i++)
			buffer_hex(&encoding, line->encoding.data[i], 2, '0');
		json_text(json, "bytes", buffer_as_text(&encoding));
	}
	add_location(json, &line->source);
	json_text(json, "inlined", line->source.inlined);
	add_weight(page, line->weight, whole);
	json_end_object(json);
}

static void add_function(struct annotate_page *page, const struct hot_function *function,
			 const struct annotation *annotation)
{
	struct weight whole = page->style->of_event ? page->event->total : annotation->total;
	struct json *json = &page->json;

	json_object(json, NULL);
	json_text(json, "symbol", annotation->name);
	json_text(json, "dso", dso_path(function->code.dso));
	add_weight(page, annotation->total, page->event->total);
	json_text(json, "refused", annotation->refusal ? annotation->refusal->text : NULL);
	json_array(json, "lines");
	vec_for_each(spot, &annotation->spots) {
		const struct annotated_line *line = &annotation->lines.items[spot->line];

		json_object(json, NULL);
		json_address(json, "address", line->address);
		add_source(json, &line->source);
		add_weight(page, spot->weight, whole);
		json_end_object(json);
	}
	json_end_array(json);
	json_array(json, "instructions");
	vec_for_each(line, &annotation->lines)
		if (line->is_instruction)
			add_instruction(page, line, whole);
	json_end_array(json);
	json_end_object(json);
}

static void end_event(struct annotate_page *page)
{
	json_end_array(&page->json);
	json_end_object(&page->json);
}

static void end(struct annotate_page *page, const struct notes *notes)
{
	json_end_array(&page->json);
	json_notes(&page->json, notes);
	json_end_object(&page->json);
}

const struct annotate_view annotate_as_json = { .begin = begin,
						.begin_event = begin_event,
						.function = add_function,
						.end_event = end_event,
						.end = end };
