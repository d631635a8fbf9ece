/* One function's source and instructions: making the list, and moving in it. */
#include <stdio.h>

#include "base/sort.h"
#include "view/tui/browser_state.h"

void code_close(struct browser *browser)
{
	struct code_view *view = &browser->code;

	annotation_release(&view->annotation);
	function_hits_release(&view->hits);
	vec_release(&view->shown);
	*view = (struct code_view){ .value = view->value,
				    .hides_source = view->hides_source,
				    .of_all = view->of_all };
	/* Before the next function is opened, sources may be edited and DSOs forgotten. */
	annotator_release(browser->setup.annotator);
}

static const struct annotated_line *shown_line(const struct code_view *view, size_t index)
{
	return &view->annotation.lines.items[view->shown.items[index]];
}

static void jump_to(struct browser *browser, size_t index)
{
	struct scroller *scroller = &browser->code.scroller;
	size_t height = code_height(browser);

	scroller->cursor = index;
	if (index < scroller->top || index >= scroller->top + height)
		scroller->top = index - MIN(index, height / 2);
}

static MUST_USE struct error *choose_lines(struct browser *browser)
{
	struct code_view *view = &browser->code;
	size_t selected = view->shown.count ? view->shown.items[view->scroller.cursor] : 0,
	       spot = 0;

	view->shown.count = 0;
	for (size_t i = 0; i < view->annotation.lines.count; i++) {
		if (view->hides_source && !view->annotation.lines.items[i].is_instruction)
			continue;
		TRY_ALLOC(vec_push(&view->shown, i));
		spot += i < selected;
	}
	jump_to(browser, spot);
	return NULL;
}

/* Hotter instructions come first, and of equals the earlier. */
static int compare_heat(const struct code_view *view, size_t a, size_t b)
{
	return weight_compare(shown_line(view, b)->weight, shown_line(view, a)->weight)
		       ?: COMPARE(a, b);
}

/* Goes to the next colder instruction (direction 1), the next hotter (-1), or the hottest (0). */
static void go_by_heat(struct browser *browser, int direction)
{
	const struct code_view *view = &browser->code;
	size_t next = SIZE_MAX, first = SIZE_MAX;
	int sign = direction ?: 1;

	for (size_t i = 0; i < view->shown.count; i++) {
		if (!shown_line(view, i)->is_instruction || !shown_line(view, i)->weight.samples)
			continue;
		if (first == SIZE_MAX || sign * compare_heat(view, i, first) < 0)
			first = i;
		if (direction * compare_heat(view, i, view->scroller.cursor) > 0 &&
		    (next == SIZE_MAX || sign * compare_heat(view, i, next) < 0))
			next = i;
	}
	if (first != SIZE_MAX)
		jump_to(browser, next != SIZE_MAX ? next : first);
}

static MUST_USE struct error *make_annotation(struct browser *browser)
{
	struct code_view *view = &browser->code;
	struct sampled_function function = { .dso = view->hits.dso,
					     .symbol = view->hits.symbol,
					     .hits = view->hits.list.items,
					     .hit_count = view->hits.list.count };
	size_t notes = browser->notes.texts.count;
	AUTO(error) *error = annotations_make(browser->setup.annotator, &function, 1,
					      &browser->notes, &view->annotation);
	const struct error *trouble = error ?: view->annotation.refusal;

	screen_forget(&browser->screen);
	if (trouble) {
		buffer_printf(page_open(browser, "Cannot annotate"), "%s\n", trouble->text);
		return NULL;
	}
	source_files_explain(&browser->setup.annotator->sources, &browser->notes);
	if (browser->notes.texts.count > notes)
		browser_say(browser, "Note (N shows it): %s", browser->notes.texts.items[notes]);
	TRY(choose_lines(browser));
	view->open = view->shown.count;
	return NULL;
}

/* The function is the one in the view's hits. */
static MUST_USE struct error *show_found(struct browser *browser)
{
	TRY(hot_addresses_in(&browser->live_profile->addresses, browser_event(browser),
			     &browser->code.hits));
	TRY(make_annotation(browser));
	if (browser->code.open)
		go_by_heat(browser, 0);
	else
		code_close(browser);
	return NULL;
}

struct error *code_open(struct browser *browser, const struct cell *function)
{
	const struct query *query = browser->live_profile->query;

	if (query_function_key(query) == query->keys.count)
		browser_say(browser,
			    "These rows do not tell functions apart: add symbol to --sort.");
	else if (!function)
		browser_say(browser, "Choose a function first.");
	else if (function->inlined)
		browser_say(browser, "This call is inlined: annotate the function that holds it.");
	else if (hot_addresses_find(&browser->live_profile->addresses, function,
				    browser_event(browser), &browser->code.hits))
		return show_found(browser);
	else if (function->is_address)
		browser_say(browser,
			    "No sample fell at this address, or it lies in no known function.");
	else
		browser_say(browser, "No sample fell in %s itself.", function->text);
	return NULL;
}

struct error *browser_annotate(struct browser *browser, const char *name)
{
	uint32_t event;

	/* The code is centred in the height that is known after drawing. */
	TRY(browser_draw(browser));
	browser->drawn = false;
	if (!name)
		return code_open(browser, rows_selected_frame(browser));
	TRY(hot_addresses_find_named(&browser->live_profile->addresses, browser->setup.annotator,
				     name, &event, &browser->code.hits));
	vec_for_each(table, &browser_report(browser)->tables) {
		if (event - table->first_event < table->event_count) {
			browser->table = (size_t)(table - browser_report(browser)->tables.items);
			browser->member = event - table->first_event;
		}
	}
	TRY(browser_refilter(browser));
	return show_found(browser);
}

struct error *code_reweigh(struct browser *browser)
{
	struct code_view *view = &browser->code;
	struct annotation *annotation = &view->annotation;
	struct function_hits *hits = &view->hits;
	uint64_t to_address = annotation->lines.items->address - hits->symbol.start;
	struct annotated_line *source = NULL;
	size_t next = 0;

	TRY(hot_addresses_in(&browser->live_profile->addresses, browser_event(browser), hits));
	TRY_ALLOC(
		sort_by_first_word(hits->list.items, hits->list.count, sizeof(*hits->list.items)));
	annotation->total = (struct weight){ 0 };
	vec_for_each(line, &annotation->lines) {
		line->weight = (struct weight){ 0 };
		if (!line->is_instruction) {
			source = line;
			continue;
		}
		for (; next < hits->list.count && hits->list.items[next].offset + to_address <
							  line->address + line->encoding.size;
		     next++)
			weight_add(&line->weight, hits->list.items[next].weight);
		if (source)
			weight_add(&source->weight, line->weight);
		weight_add(&annotation->total, line->weight);
	}
	return annotation_find_spots(annotation);
}

static void go_to_spot(struct browser *browser, size_t rank)
{
	const struct code_view *view = &browser->code;

	for (size_t i = 0; rank < view->annotation.spots.count && i < view->shown.count; i++)
		if (view->shown.items[i] == view->annotation.spots.items[rank].line)
			jump_to(browser, i);
}

static void follow_jump(struct browser *browser)
{
	const struct code_view *view = &browser->code;
	uint64_t target = shown_line(view, view->scroller.cursor)->target;

	for (size_t i = 0; target && i < view->shown.count; i++)
		if (shown_line(view, i)->is_instruction && shown_line(view, i)->address == target) {
			jump_to(browser, i);
			return;
		}
	browser_say(browser, "This is no jump within the function.");
}

static MUST_USE struct error *search_on(struct browser *browser, const char *text)
{
	struct code_view *view = &browser->code;

	if (*text)
		snprintf(view->search, sizeof(view->search), "%s", text);
	for (size_t step = 1; *view->search && step <= view->shown.count; step++) {
		size_t index = (view->scroller.cursor + step) % view->shown.count;
		const struct annotated_line *line = shown_line(view, index);
		const char *contents = line->is_instruction ? line->instruction : line->source.text;

		if (contents && strcasestr(contents, view->search)) {
			jump_to(browser, index);
			return NULL;
		}
	}
	browser_say(browser, "No line has '%s'.", view->search);
	return NULL;
}

struct error *code_obey(struct browser *browser, int key)
{
	struct code_view *view = &browser->code;

	switch (key) {
	case KEY_LEFT:
		if (view->shift--)
			break;
		FALLTHROUGH;
	case 'q':
	case KEY_ESCAPE:
		code_close(browser);
		break;
	case KEY_RIGHT:
		view->shift += browser->has_more_to_the_right;
		break;
	case KEY_TAB:
	case KEY_BACK_TAB:
	case 'H':
		go_by_heat(browser, (key == KEY_TAB) - (key == KEY_BACK_TAB));
		break;
	case '1' ... '9':
		go_to_spot(browser, (size_t)(key - '1'));
		break;
	case KEY_ENTER:
		follow_jump(browser);
		break;
	case 's':
		view->hides_source = !view->hides_source;
		return choose_lines(browser);
	case 'p':
		view->of_all = !view->of_all;
		break;
	case 't':
		view->value = view->value == SHOW_COUNT ? SHOW_PERCENT : view->value + 1;
		break;
	case '/':
		browser->prompt = (struct browser_prompt){ .label = "Search: ", .take = search_on };
		break;
	case 'n':
		return search_on(browser, "");
	case 'N':
		page_open_notes(browser);
		break;
	default:
		scroller_move(&view->scroller, key_motion(key, code_height(browser)),
			      view->shown.count, code_height(browser));
	}
	return NULL;
}
