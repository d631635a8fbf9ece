#include "cmd/cli/config_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"

#define SYSTEM_PATH "/etc/perfconfig"
#define LARGEST_FILE MIB
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { LONGEST_SECTION = 256, MOST_FLAWS = 8, END_OF_TEXT = -1 };

struct config_parser {
	struct config *config;
	const char *path;
	const uint8_t *first;
	struct cursor in;
	size_t line;
	struct buffer section; /* empty before the first, and after a bad one */
	struct buffer key, value;
};

static void config_parser_release(struct config_parser *parser)
{
	buffer_release(&parser->section);
	buffer_release(&parser->key);
	buffer_release(&parser->value);
}

void config_release(struct config *config)
{
	vec_release(&config->entries);
	textset_release(&config->keys);
	arena_release(&config->arena);
	notes_release(&config->flaws);
}

static int peek(const struct config_parser *parser)
{
	return cursor_left(&parser->in) ? *parser->in.at : END_OF_TEXT;
}

static bool take(struct config_parser *parser, int character)
{
	bool is_next = peek(parser) == character;

	cursor_skip(&parser->in, is_next);
	return is_next;
}

static size_t position(const struct config_parser *parser)
{
	return (size_t)(parser->in.at - parser->first);
}

static bool at_line_end(const struct config_parser *parser)
{
	return peek(parser) == END_OF_TEXT || peek(parser) == '\n' || peek(parser) == '\r';
}

static bool at_comment(const struct config_parser *parser)
{
	return peek(parser) == '#' || peek(parser) == ';';
}

static void skip_blanks(struct config_parser *parser)
{
	while (peek(parser) == ' ' || peek(parser) == '\t')
		cursor_skip(&parser->in, 1);
}

static void skip_to_line_end(struct config_parser *parser)
{
	while (!at_line_end(parser))
		cursor_skip(&parser->in, 1);
}

static void take_line_end(struct config_parser *parser)
{
	take(parser, '\r');
	take(parser, '\n');
	parser->line++;
}

static bool is_name_character(int character)
{
	return character > 0 && character < 0x80 &&
	       (isalnum(character) || character == '-' || character == '_');
}

/* Case does not count. */
static void take_name(struct config_parser *parser, bool with_dots, struct buffer *out)
{
	while (is_name_character(peek(parser)) || (with_dots && peek(parser) == '.'))
		buffer_char(out, (char)tolower(cursor_u8(&parser->in)));
}

/* `[name]` or `[name "part"]`, after the bracket. */
static bool take_section(struct config_parser *parser)
{
	struct buffer *section = &parser->section;

	section->size = 0;
	skip_blanks(parser);
	take_name(parser, true, section);
	skip_blanks(parser);
	if (section->size && take(parser, '"')) {
		buffer_char(section, '.');
		while (!take(parser, '"')) {
			take(parser, '\\');
			if (at_line_end(parser) || !peek(parser))
				return false;
			buffer_char(section, (char)cursor_u8(&parser->in));
		}
	}
	return section->size && section->size <= LONGEST_SECTION && take(parser, ']');
}

/* After a backslash. */
static bool take_escape(struct config_parser *parser)
{
	static const char written[] = "ntb\\\"", meant[] = "\n\t\b\\\"";

	if (at_line_end(parser)) {
		take_line_end(parser);
		return true;
	}

	uint8_t letter = cursor_u8(&parser->in);
	const char *found = letter ? strchr(written, letter) : NULL;
	if (found)
		buffer_char(&parser->value, meant[found - written]);
	return found;
}

/* Outside quotes, blanks count only between words, and as one. */
static bool take_value(struct config_parser *parser, size_t *end)
{
	bool quoted = false, after_blank = false;

	parser->value.size = 0;
	*end = position(parser);
	while (!at_line_end(parser) && (quoted || !at_comment(parser))) {
		char next = (char)cursor_u8(&parser->in);

		if (!quoted && (next == ' ' || next == '\t')) {
			after_blank = parser->value.size;
			continue;
		}
		if (after_blank)
			buffer_char(&parser->value, ' ');
		after_blank = false;
		if (next == '"')
			quoted = !quoted;
		else if (!next || (next == '\\' && !take_escape(parser)))
			return false;
		else if (next != '\\')
			buffer_char(&parser->value, next);
		*end = position(parser);
	}
	return !quoted;
}

/* Returns what is wrong with the line, or NULL. */
static const char *take_assignment(struct config_parser *parser, struct config_entry *entry)
{
	parser->key.size = 0;
	buffer_add(&parser->key, parser->section.data, parser->section.size);
	buffer_char(&parser->key, '.');
	entry->start = position(parser);
	take_name(parser, false, &parser->key);

	bool has_name = position(parser) > entry->start;
	skip_blanks(parser);
	if (!has_name || !take(parser, '='))
		return "it is not of the form 'name = value'";
	if (!take_value(parser, &entry->end))
		return "its value has an open quote, or an unknown escape";
	return parser->section.size ? NULL : "it stands under no [section]";
}

static MUST_USE struct error *keep(struct config_parser *parser, struct config_entry entry)
{
	struct config *config = parser->config;

	entry.value = arena_text(&config->arena, buffer_as_text(&parser->value));
	TRY_ALLOC(entry.value && !parser->value.failed && !parser->key.failed &&
		  vec_reserve(&config->entries, 1));

	uint32_t number = textset_add(&config->keys, parser->key.data, parser->key.size);
	TRY_ALLOC(number != KEY_NONE);
	entry.key = textset_text(&config->keys, number);
	config->entries.items[number] = entry;
	config->entries.count = MAX(config->entries.count, (size_t)number + 1);
	return NULL;
}

static MUST_USE struct error *take_line(struct config_parser *parser)
{
	struct config_entry entry = { .path = parser->path };
	struct notes *flaws = &parser->config->flaws;
	const char *flaw = NULL;
	size_t line = parser->line;

	skip_blanks(parser);
	if (take(parser, '[') && !take_section(parser)) {
		parser->section.size = 0;
		flaw = "it is not of the form '[section]'";
	}
	TRY_ALLOC(!parser->section.failed);
	skip_blanks(parser);

	bool assigns = !flaw && !at_line_end(parser) && !at_comment(parser);
	if (assigns)
		flaw = take_assignment(parser, &entry);
	skip_to_line_end(parser);
	entry.line_end = position(parser);
	take_line_end(parser);
	if (flaw && flaws->texts.count < MOST_FLAWS)
		notes_add(flaws, "bad config file line %zu in %s is passed over: %s%s", line,
			  parser->path, flaw,
			  flaws->texts.count + 1 < MOST_FLAWS ? "" : "\nNo more are named.");
	return assigns && !flaw ? keep(parser, entry) : NULL;
}

struct error *config_parse(struct config *config, const char *path, struct bytes text)
{
	SCOPED(config_parser)
	parser = { .config = config,
		   .path = arena_text(&config->arena, path),
		   .first = text.data,
		   .in = cursor_over(text.data, text.size, false),
		   .line = 1 };
	size_t mark = strlen(BYTE_ORDER_MARK);

	TRY_ALLOC(parser.path);
	if (text.size >= mark && !memcmp(text.data, BYTE_ORDER_MARK, mark))
		cursor_skip(&parser.in, mark);
	while (cursor_left(&parser.in))
		TRY(take_line(&parser));
	return NULL;
}

struct error *config_read_file(const char *path, struct buffer *out)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || access(path, F_OK) < 0))
		return NULL;
	/* Opening must not wait for a pipe's writer, but reading does. */
	if (fd < 0 || fstat(fd, &status) < 0 || fcntl(fd, F_SETFL, 0) < 0)
		return error_system(errno, "cannot read %s", path);
	/* It can name programs to run, and sudo may keep $HOME. */
	if (S_ISREG(status.st_mode) && status.st_uid && status.st_uid != geteuid())
		return error_new(ERROR_UNSUPPORTED,
				 "%s is not read, since it belongs to another user", path);
	for (ssize_t got = 1; got; out->size += (size_t)got) {
		char *room = buffer_room(out, 4 * KIB);

		TRY_ALLOC(room);
		if (out->size > LARGEST_FILE)
			return error_new(ERROR_LIMIT, "%s is not read, since it is over 1 MiB",
					 path);
		if ((got = TEMP_FAILURE_RETRY(read(fd, room, 4 * KIB))) < 0)
			return error_system(errno, "cannot read %s", path);
	}
	if (memchr(out->data, 0, out->size))
		return error_new(ERROR_DAMAGED,
				 "%s is not read, since it is not ASCII or UTF-8 text\n"
				 "Save it as UTF-8.",
				 path);
	return NULL;
}

struct error *config_path(enum config_scope scope, char **out)
{
	const char *chosen = getenv("PERF_CONFIG"), *home = getenv("HOME");

	if (scope == CONFIG_SYSTEM)
		*out = strdup(SYSTEM_PATH);
	else if (scope == CONFIG_ALL && chosen)
		*out = strdup(chosen);
	else if (home && *home)
		*out = text_format("%s/.perfconfig", home);
	else
		return error_new(ERROR_NOT_FOUND, "there is no ~/.perfconfig, as HOME is not set");
	TRY_ALLOC(*out);
	return NULL;
}

static MUST_USE struct error *load_file(struct config *config, enum config_scope scope)
{
	SCOPED(buffer) text = { 0 };
	AUTO_FREE char *path = NULL;
	AUTO(error) *error = config_path(scope, &path) ?: config_read_file(path, &text);

	if (!error)
		return text.size ? config_parse(config, path,
						(struct bytes){ (uint8_t *)text.data, text.size })
				 : NULL;
	if (error->kind == ERROR_NO_MEMORY)
		return TAKE(error);
	if (path)
		notes_add(&config->flaws, "%s", error->text);
	return NULL;
}

struct error *config_load(struct config *config, enum config_scope scope)
{
	if (scope == CONFIG_ALL && !getenv("PERF_CONFIG"))
		TRY(load_file(config, CONFIG_SYSTEM));
	return load_file(config, scope);
}

const struct config_entry *config_find(const struct config *config, const char *key)
{
	uint32_t number = textset_find(&config->keys, key, strlen(key));

	return number == KEY_NONE ? NULL : &config->entries.items[number];
}

struct error *config_key_normalise(char *key)
{
	char *first = strchr(key, '.'), *last = strrchr(key, '.');
	bool is_good = first && first > key && last[1] && last - key <= LONGEST_SECTION;

	for (char *at = key; is_good && *at; at++) {
		bool is_free = at >= first && at <= last;

		is_good = is_free ? !strchr("\r\n", *at) : is_name_character(*at);
		if (!is_free)
			*at = (char)tolower((unsigned char)*at);
	}
	return is_good ? NULL
		       : error_new(ERROR_USAGE,
				   "'%s' is not a key of the form section.name\n"
				   "An example: report.children",
				   key);
}

static void add_escaped(struct buffer *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr("\"\\\n", text[i]))
			buffer_char(out, '\\');
		buffer_char(out, (char)(text[i] == '\n' ? 'n' : text[i]));
	}
}

static void add_assignment(struct buffer *out, const char *name, const char *value)
{
	bool needs_quotes = strpbrk(value, "#;\t") || strstr(value, "  ") || *value == ' ' ||
			    text_ends(value, " ");

	buffer_printf(out, "%s = %s", name, needs_quotes ? "\"" : "");
	add_escaped(out, value, strlen(value));
	buffer_text(out, needs_quotes ? "\"" : "");
}

static void add_section(struct buffer *out, const char *key, const char *name)
{
	size_t length = strcspn(key, ".");
	const char *part = key + length + 1;

	buffer_printf(out, "[%.*s", (int)length, key);
	if (part < name) {
		buffer_text(out, " \"");
		add_escaped(out, part, (size_t)(name - 1 - part));
		buffer_char(out, '"');
	}
	buffer_char(out, ']');
}

/* The last one in the file that has the same section, or NULL. */
static const struct config_entry *find_neighbour(const struct config *config, const char *key,
						 size_t section_length)
{
	const struct config_entry *last = NULL;

	vec_for_each(entry, &config->entries)
		if (!strncmp(entry->key, key, section_length) &&
		    !strchr(entry->key + section_length, '.') &&
		    (!last || entry->start > last->start))
			last = entry;
	return last;
}

struct error *config_edit(struct buffer *text, const char *key, const char *value)
{
	SCOPED(config) config = { 0 };
	SCOPED(buffer) out = { 0 };
	const char *former = buffer_as_text(text), *name = strrchr(key, '.') + 1;
	const char *line_end = strstr(former, "\r\n") ? "\r\n" : "\n";
	size_t size = text->size, rest = size;

	if (strchr(value, '\r'))
		return error_new(ERROR_USAGE, "a value cannot hold a carriage return");
	TRY_ALLOC(!text->failed);
	TRY(config_parse(&config, "", (struct bytes){ (const uint8_t *)former, size }));

	const struct config_entry *same = config_find(&config, key),
				  *neighbour = find_neighbour(&config, key, (size_t)(name - key));
	if (same) {
		buffer_add(&out, former, same->start);
		rest = same->end;
	} else if (neighbour && neighbour->line_end < size) {
		buffer_add(&out, former, rest = neighbour->line_end);
		buffer_printf(&out, "%s\t", line_end);
	} else {
		buffer_add(&out, former, size);
		if (size && former[size - 1] != '\n')
			buffer_text(&out, line_end);
		/* A backslash would join the new line to the last. */
		if (memchr(former + size - MIN(size, 3), '\\', MIN(size, 3)))
			buffer_text(&out, line_end);
		add_section(&out, key, name);
		buffer_printf(&out, "%s\t", line_end);
	}
	add_assignment(&out, name, value);
	buffer_text(&out, rest < size ? former + rest : line_end);
	text->size = 0;
	buffer_add(text, out.data, out.size);
	TRY_ALLOC(!out.failed && !text->failed);
	return NULL;
}
