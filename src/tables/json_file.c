#include "tables/json_file.h"

#include <dlfcn.h>
#include <json-c/json.h>

#include "base/linkage.h"
#include "base/text.h"

enum { MOST_MEMBERS = 4096 };

#define JSON_C_FUNCTIONS(X)      \
	X(tokener_new)           \
	X(tokener_free)          \
	X(tokener_set_flags)     \
	X(tokener_parse_ex)      \
	X(tokener_get_error)     \
	X(tokener_error_desc)    \
	X(tokener_get_parse_end) \
	X(object_put)            \
	X(object_is_type)        \
	X(object_get_string)     \
	X(object_array_length)   \
	X(object_array_get_idx)  \
	X(object_object_length)  \
	X(object_iter_begin)     \
	X(object_iter_next)      \
	X(object_iter_peek_name) \
	X(object_iter_peek_value)

struct json_parser {
#define DECLARE(name) __typeof__(json_##name) *name;
	JSON_C_FUNCTIONS(DECLARE)
#undef DECLARE
	struct json_tokener *tokener;
	struct json_object *root;
};

static void json_parser_release(struct json_parser *parser)
{
	if (parser->root)
		parser->object_put(parser->root);
	if (parser->tokener)
		parser->tokener_free(parser->tokener);
}

static bool load_json_c(struct json_parser *parser)
{
	void *library = optional_library_open("libjson-c.so.5");

#define FIND(name) &&(parser->name = (__typeof__(parser->name))dlsym(library, "json_" #name))
	return library JSON_C_FUNCTIONS(FIND);
#undef FIND
}

static MUST_USE struct error *parse(struct json_parser *parser, const struct tables_file *file)
{
	if (!load_json_c(parser))
		return error_new(ERROR_UNSUPPORTED,
				 "json-c, which reads the tables, could not be loaded\n%s",
				 optional_library_cure("libjson-c5"));
	TRY_ALLOC(parser->tokener = parser->tokener_new());
	parser->tokener_set_flags(parser->tokener, JSON_TOKENER_STRICT);
	/* The NUL tells it that no more will come. */
	parser->root = parser->tokener_parse_ex(parser->tokener, file->text, (int)file->size + 1);

	enum json_tokener_error code = parser->tokener_get_error(parser->tokener);
	size_t end = parser->tokener_get_parse_end(parser->tokener), line = 1;
	if (code == json_tokener_success && end >= file->size)
		return NULL;
	for (size_t i = 0; i < MIN(end, file->size); i++)
		line += file->text[i] == '\n';
	return error_new(ERROR_DAMAGED, "line %zu is not JSON: %s", line,
			 code ? parser->tokener_error_desc(code) : "it holds a NUL");
}

static MUST_USE struct error *add_record(const struct json_parser *parser,
					 struct json_object *object, struct json_file *out)
{
	if (!parser->object_is_type(object, json_type_object))
		return error_new(ERROR_DAMAGED, "it holds something other than objects");

	size_t count = (size_t)parser->object_object_length(object);
	if (count > MOST_MEMBERS)
		return error_new(ERROR_LIMIT, "an object has over %d members", MOST_MEMBERS);

	struct json_member *members = arena_array(&out->arena, count + 1, sizeof(*members));
	struct json_object_iterator at = parser->object_iter_begin(object);
	TRY_ALLOC(members);
	for (size_t i = 0; i < count; i++, parser->object_iter_next(&at)) {
		struct json_object *value = parser->object_iter_peek_value(&at);

		members[i].key = arena_text(&out->arena, parser->object_iter_peek_name(&at));
		members[i].value = arena_text(&out->arena, parser->object_get_string(value) ?: "");
		TRY_ALLOC(members[i].key && members[i].value);
	}
	TRY_ALLOC(vec_push(&out->records, (struct json_record){ members, count }));
	return NULL;
}

struct error *json_file_read(const struct tables_file *file, struct json_file *out)
{
	SCOPED(json_parser) parser = { 0 };

	TRY(parse(&parser, file));
	out->is_array = parser.object_is_type(parser.root, json_type_array);
	if (!out->is_array)
		return add_record(&parser, parser.root, out);
	for (size_t i = 0; i < parser.object_array_length(parser.root); i++)
		TRY(add_record(&parser, parser.object_array_get_idx(parser.root, i), out));
	return NULL;
}

void json_file_release(struct json_file *file)
{
	vec_release(&file->records);
	arena_release(&file->arena);
}

const char *json_record_get(const struct json_record *record, const char *key)
{
	for (size_t i = 0; i < record->count; i++)
		if (text_equal(record->members[i].key, key))
			return record->members[i].value;
	return NULL;
}
