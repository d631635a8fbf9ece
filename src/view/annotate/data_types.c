#include "view/annotate/data_types.h"

#include <inttypes.h>

#include "view/format/table.h"
#include "view/format/wrap.h"

enum { INDENT = 4 };

#define FIELD(member) TABLE_FIELD(struct hot_field, member)

static struct table_value get_share(const struct table_cell *cell)
{
	const struct hot_field *hot = cell->row;
	const struct weight *whole = cell->context;

	return TABLE_VALUE(REAL, .real = cell->argument
						 ? percent_of(hot->weight.samples, whole->samples)
						 : percent_of(hot->weight.period, whole->period));
}

static void spell_hex(const struct table_cell *cell, struct buffer *out)
{
	buffer_printf(out, "%#" PRIx64, cell->value.count);
}

static void spell_declaration(const struct table_cell *cell, struct buffer *out)
{
	const struct data_field *field = &((const struct hot_field *)cell->row)->field;

	buffer_repeat(out, ' ', INDENT * field->depth);
	format_printable(out, field->name ? "%s %s" : "%s", field->type, field->name);
	if (field->bits)
		buffer_printf(out, ":%" PRIu64, field->bits);
}

/* Shares are of `whole`. */
static void add_fields(struct table table, const struct hot_type *type,
		       const struct annotate_style *style, const struct weight *whole)
{
	static const struct table_unit share = { .decimals = 2, .json_decimals = 4 };
	bool counts = style->show_samples || style->show_period;
	struct table_column columns[] = {
		{ "percent", counts ? NULL : "Percent", 8, .get = get_share,
		  .argument = style->by_samples, .unit = &share },
		{ "samples", style->show_samples ? "Samples" : NULL, 8, FIELD(weight.samples) },
		{ "period", style->show_period ? "Period" : NULL, 12, FIELD(weight.period) },
		{ "offset", "offset", 10, FIELD(field.offset), .spell = spell_hex },
		{ "size", "size", 10, FIELD(field.size), .spell = spell_hex },
		{ "depth", FIELD(field.depth) },
		{ "name", FIELD(field.name) },
		{ "bits", FIELD(field.bits) },
		{ "type", "field", .left = true, .gap = "  ", FIELD(field.type),
		  .spell = spell_declaration },
	};

	table_set_columns(&table, columns, whole);
	table_add(&table, "fields", TABLE_ROWS_OF(&type->fields));
}

void view_hot_types(const struct hot_types *types, const struct recording *recording,
		    const struct annotate_style *style, struct buffer *out)
{
	enum { RULE_WIDTH = 76 };

	vec_for_each(type, &types->list) {
		const struct type_totals *totals = &types->totals[type->event];

		if (type == types->list.items || type[-1].event != type->event) {
			format_printable(
				out, "# Event '%s': ", recording->events.items[type->event].name);
			buffer_printf(out,
				      "%" PRIu64 " samples; %.2f%% are stack operations, and "
				      "%.2f%% touch no known type\n\n",
				      totals->all.samples,
				      percent_of(totals->stack.period, totals->all.period),
				      percent_of(totals->unknown.period, totals->all.period));
		}
		format_printable(out, "Annotate type: '%s' in %s", type->place.type,
				 dso_path(type->dso));
		buffer_printf(out, " (%" PRIu64 " samples):\n", type->weight.samples);
		buffer_repeat(out, '=', RULE_WIDTH);
		buffer_char(out, '\n');
		add_fields((struct table){ .out = out }, type, style,
			   style->of_event ? &totals->all : &type->weight);
		buffer_char(out, '\n');
	}
}

static void add_json_types(const struct hot_types *types, uint32_t event, struct json *json)
{
	json_array(json, "types");
	vec_for_each(type, &types->list) {
		if (type->event != event)
			continue;
		json_object(json, NULL);
		json_text(json, "name", type->place.type);
		json_text(json, "dso", dso_path(type->dso));
		json_unsigned(json, "samples", type->weight.samples);
		json_unsigned(json, "period", type->weight.period);
		add_fields((struct table){ .out = json->out, .json = json }, type,
			   &(struct annotate_style){ 0 }, &type->weight);
		json_end_object(json);
	}
	json_end_array(json);
}

void view_hot_types_json(const struct hot_types *types, const struct recording *recording,
			 const struct notes *notes, struct buffer *out)
{
	struct json json = { .out = out, .open_depth = 6 };

	json_object(&json, NULL);
	json_array(&json, "events");
	for (uint32_t event = 0; event < recording->events.count; event++) {
		const struct type_totals *totals = &types->totals[event];

		if (!totals->all.samples)
			continue;
		json_object(&json, NULL);
		json_text(&json, "name", recording->events.items[event].name);
		json_unsigned(&json, "samples", totals->all.samples);
		json_unsigned(&json, "stack_samples", totals->stack.samples);
		json_unsigned(&json, "unknown_samples", totals->unknown.samples);
		add_json_types(types, event, &json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_notes(&json, notes);
	json_end_object(&json);
}
