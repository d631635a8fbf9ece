#include "view/format/json.h"

#include "base/printable.h"
#include "view/format/fixed.h"

static bool is_plain(unsigned char byte)
{
	return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

static void add_escape(struct buffer *out, unsigned code)
{
	if (code == '"' || code == '\\') {
		buffer_char(out, '\\');
		buffer_char(out, (char)code);
	} else {
		buffer_text(out, "\\u");
		buffer_hex(out, code, 4, '0');
	}
}

/* Returns how many bytes it took. Controls beyond ASCII are escaped too, as terminals obey them. */
static size_t add_special(struct buffer *out, const char *text, size_t left)
{
	enum { REPLACEMENT = 0xfffd };
	const unsigned char *bytes = (const unsigned char *)text;

	if (bytes[0] < 0x80) {
		add_escape(out, bytes[0]);
		return 1;
	}

	size_t length = text_utf8_length(text, left);
	if (!length)
		add_escape(out, REPLACEMENT);
	else if (is_control(code_point_at(text, length)))
		add_escape(out, code_point_at(text, length));
	else
		buffer_add(out, text, length);
	return MAX(length, 1);
}

static void add_string(struct buffer *out, const char *text, size_t length)
{
	buffer_char(out, '"');
	for (size_t at = 0; at < length;) {
		size_t start = at;

		while (at < length && is_plain((unsigned char)text[at]))
			at++;
		buffer_add(out, text + start, at - start);
		if (at < length)
			at += add_special(out, text + at, length - at);
	}
	buffer_char(out, '"');
}

static void new_line(const struct json *json, unsigned depth)
{
	buffer_char(json->out, '\n');
	if (json->tab_indent)
		buffer_repeat(json->out, '\t', depth ? depth - 1 : 0);
	else
		buffer_repeat(json->out, ' ', 2 * (size_t)depth);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		buffer_char(json->out, ',');
	if (json->depth && json->depth <= json->open_depth)
		new_line(json, json->depth);
	else if (json->needs_comma)
		buffer_char(json->out, ' ');
	if (key) {
		add_string(json->out, key, strlen(key));
		buffer_text(json->out, json->spaced_colon ? " : " : ": ");
	}
	json->needs_comma = true;
}

static void open_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	buffer_char(json->out, bracket);
	json->depth++;
	json->needs_comma = false;
}

static void close_container(struct json *json, char bracket)
{
	if (json->needs_comma && json->depth <= json->open_depth)
		new_line(json, json->depth - 1);
	buffer_char(json->out, bracket);
	json->needs_comma = --json->depth > 0;
	if (!json->depth)
		buffer_char(json->out, '\n');
}

void json_object(struct json *json, const char *key)
{
	open_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	close_container(json, '}');
}

void json_array(struct json *json, const char *key)
{
	open_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	close_container(json, ']');
}

void json_text(struct json *json, const char *key, const char *text)
{
	if (text)
		json_bytes(json, key, text, strlen(text));
	else
		json_null(json, key);
}

void json_bytes(struct json *json, const char *key, const char *text, size_t length)
{
	begin_value(json, key);
	add_string(json->out, text, length);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	buffer_decimal(json->out, value, 0, ' ');
}

void json_signed(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	buffer_signed(json->out, value, 0);
}

void json_real(struct json *json, const char *key, double value, unsigned decimals)
{
	begin_value(json, key);
	if (isfinite(value))
		add_fixed(json->out, value, 0, decimals);
	else
		buffer_text(json->out, "null");
}

void json_scaled(struct json *json, const char *key, uint64_t value, unsigned decimals)
{
	uint64_t one = 1;

	for (; decimals && value % 10 == 0; decimals--)
		value /= 10;
	for (unsigned i = 0; i < decimals; i++)
		one *= 10;
	json_unsigned(json, key, value / one);
	if (decimals) {
		buffer_char(json->out, '.');
		buffer_decimal(json->out, value % one, decimals, '0');
	}
}

void json_address(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	buffer_text(json->out, "\"0x");
	buffer_hex(json->out, value, 0, ' ');
	buffer_char(json->out, '"');
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	buffer_text(json->out, value ? "true" : "false");
}

void json_null(struct json *json, const char *key)
{
	begin_value(json, key);
	buffer_text(json->out, "null");
}

void json_optional(struct json *json, const char *key, uint64_t value, bool known)
{
	if (known)
		json_unsigned(json, key, value);
	else
		json_null(json, key);
}

void json_notes(struct json *json, const struct notes *notes)
{
	json_array(json, "notes");
	vec_for_each(note, &notes->texts)
		json_text(json, NULL, *note);
	vec_for_each(note, &notes->minor)
		json_text(json, NULL, *note);
	json_end_array(json);
}
