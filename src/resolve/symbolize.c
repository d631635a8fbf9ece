#include "resolve/symbolize.h"

#include "object/common/demangle.h"

void symbolize(struct dso_offset location, bool is_return, enum symbolize_depth depth,
	       struct symbolized *out)
{
	struct dso *dso = depth == SYMBOLIZE_DSOS ? NULL : location.dso;
	enum source_detail detail = depth == SYMBOLIZE_LINES ? SOURCE_LINE : SOURCE_CALLS;

	out->offset = dso_offset_for_lookup(location, dso && is_return);
	if (!dso || depth == SYMBOLIZE_CALLS_ONLY || !dso_symbol(dso, out->offset, &out->symbol))
		out->symbol = (struct symbol){ 0 };
	out->count = dso && depth >= SYMBOLIZE_LINES
			     ? dso_source(dso, out->offset, detail, out->frames)
			     : 0;
	out->has_source = out->count;
	if (!out->has_source)
		out->frames[out->count++] = (struct source_frame){ 0 };
	out->frames[out->count - 1].function = out->symbol.name;
}

static bool any_spelling(const char *name, name_matcher *matches, const void *context)
{
	AUTO_FREE char *readable = demangle(name);
	AUTO_FREE char *signature = readable ? demangle_signature(name) : NULL;

	return matches(context, name) || (readable && matches(context, readable)) ||
	       (signature && matches(context, signature));
}

bool symbol_is_called(const struct symbol *symbol, name_matcher *matches, const void *context)
{
	for (uint32_t i = 0; i < symbol->twin_count; i++)
		if (any_spelling(symbol->twins[i].name, matches, context))
			return true;
	return any_spelling(symbol->name, matches, context);
}

uint32_t name_cache_add(struct name_cache *cache, const char *name, bool demangles)
{
	bool is_new;
	uint32_t *number = map_add(&cache->text_of_address, MAP_KEY((uintptr_t)name), &is_new);

	if (is_new) {
		AUTO_FREE char *readable = demangles ? demangle(name) : NULL;
		const char *text = readable ?: name;

		*number = textset_add(&cache->texts, text, strlen(text));
	}
	return number ? *number : KEY_NONE;
}

const char *name_cache_readable(struct name_cache *cache, const char *name)
{
	if (!may_be_mangled(name))
		return name;

	uint32_t text = name_cache_add(cache, name, true);
	return text == KEY_NONE ? NULL : textset_text(&cache->texts, text);
}

void name_cache_release(struct name_cache *cache)
{
	textset_release(&cache->texts);
	map_release(&cache->text_of_address);
}
