#include "analysis/profile/keys.h"

#include "analysis/profile/sample_values.h"
#include "analysis/profile/trace_keys.h"
#include "base/text.h"

/* Refused by name, rather than read as abbreviations or typos. A row of the table overrides it. */
static const struct {
	const char *names, *advice;
} other_keys_of_perf[] = {
	{ "simd",
	  "It needs the decoding of Arm SPE traces. 'tacho annotate' shows the instructions." },
	{ "ipc_null ipc_lbr callchain_branch_predicted callchain_branch_abort callchain_branch_cycles",
	  "It sums over branch histories. With -b, there are the keys mispredict, abort and cycles." },
};

static const struct sort_key *find_row(const char *name, size_t length)
{
	for (const struct sort_key *key = sort_key_table; key->name; key++)
		if (strncasecmp(key->name, name, length) == 0)
			return key;
	return NULL;
}

const struct sort_key *sort_key_named(const char *name)
{
	return find_row(name, strlen(name) + 1);
}

void sort_keys_help(struct buffer *out)
{
	for (const struct sort_key *key = sort_key_table; key->name; key++)
		buffer_printf(out, "\n  %-18s %s", key->name, key->help);
}

static MUST_USE struct error *unknown_key(const char *name)
{
	struct error *error = error_new(ERROR_USAGE, "unknown sort key '%s'", name);
	struct suggestion near = { .typed = name };

	for (const struct sort_key *key = sort_key_table; key->name; key++)
		suggestion_offer(&near, key->name);
	if (near.best)
		error = error_explain(error, "Did you mean '%s'?", near.best);
	return error_explain(error, "'tacho report --help' lists the keys.");
}

/* A key's whole name comes first, then a tracepoint's field, then an abbreviation. */
static MUST_USE struct error *find_key(struct sort_keys *keys, const char *name,
				       const struct recording *recording, struct notes *notes,
				       struct sort_key *out)
{
	const struct sort_key *row = sort_key_named(text_equal(name, "sym") ? "symbol" : name);

	if (!row || row->yields_to_field) {
		TRY(trace_key_of_field(keys, name, recording, notes, out));
		if (out->fields)
			return NULL;
	}
	for (size_t i = 0; !row && i < COUNT_OF(other_keys_of_perf); i++)
		if (text_has_word(other_keys_of_perf[i].names, name))
			return error_new(ERROR_USAGE, "perf's sort key '%s' is not built yet\n%s",
					 name, other_keys_of_perf[i].advice);
	row = row ?: find_row(name, strlen(name));
	if (!row)
		return unknown_key(name);
	*out = *row;
	return row->prepare ? row->prepare(out, keys, recording, notes) : NULL;
}

const struct sort_key *sort_keys_find(const struct sort_keys *keys, const char *name)
{
	for (const struct sort_key *key = keys->of; key < keys->of + keys->count; key++)
		if (text_equal(key->name, name))
			return key;
	return NULL;
}

const struct sort_key *sort_keys_include(struct sort_keys *keys, const struct sort_key *key)
{
	const struct sort_key *present = sort_keys_find(keys, key->name);

	if (present)
		return present;
	assert(keys->count < MAX_KEYS);
	keys->of[keys->count] = *key;
	keys->of[keys->count].word =
		key->subject == OF_CODE ? keys->code_count++ : context_words_of(keys);
	keys->has_parent |= key->aspect == KEY_PARENT;
	keys->has_waker |= key->aspect == KEY_WAKER;
	keys->has_parallelism |= key->aspect == KEY_PARALLELISM;
	keys->categories |= key->categories;
	return &keys->of[keys->count++];
}

struct error *sort_keys_add(struct sort_keys *keys, const char *name,
			    const struct recording *recording, struct notes *notes, size_t *number)
{
	struct sort_key key = { 0 };

	TRY(find_key(keys, name, recording, notes, &key));

	bool is_new = !sort_keys_find(keys, key.name);
	if (is_new && keys->count >= MAX_SHOWN_KEYS)
		return error_new(
			ERROR_USAGE,
			"there can be at most %d sort keys\nFor the fields of one tracepoint, write EVENT.*.",
			MAX_SHOWN_KEYS);
	if (is_new && key.needs && !recording_samples_have(recording, key.needs))
		notes_add(
			notes,
			"the sort key %s tells nothing: the samples do not carry it\nRecord again with %s.",
			key.name, key.needs == SAMPLE_RAW ? "a tracepoint event" : option_that_records(key.needs) ?: "other options");
	*number = (size_t)(sort_keys_include(keys, &key) - keys->of);
	return NULL;
}

struct error *sort_keys_parse(struct sort_keys *keys, const char *list,
			      const struct recording *recording, struct notes *notes)
{
	static const char separators[] = ", ";

	TRY(trace_keys_expand(keys, &list, recording, notes));
	for (const char *at = list; *(at += strspn(at, separators));) {
		const char *name = arena_copy(&keys->arena, at, strcspn(at, separators));

		TRY_ALLOC(name);
		TRY(sort_keys_add(keys, name, recording, notes, &(size_t){ 0 }));
		at += strlen(name);
	}
	return keys->count ? NULL : error_new(ERROR_USAGE, "--sort needs at least one key");
}
