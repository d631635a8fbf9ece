#include "view/records/template.h"

#include "perfdata/recording.h"

static void add_field(struct buffer *out, char letter, struct cursor *in)
{
	if (letter == 's' || letter == 'z')
		buffer_printable_text(out, letter == 's' ? feature_text(in) : cursor_text(in));
	else if (letter == 'd')
		buffer_signed(out, (int64_t)cursor_u64(in), 0);
	else if (letter == 'x')
		buffer_printf(out, "%#llx", (unsigned long long)cursor_u64(in));
	else if (letter == '_')
		cursor_skip(in, sizeof(uint32_t));
	else
		buffer_decimal(out,
			       letter == '2'   ? cursor_u16(in)
			       : letter == '4' ? cursor_u32(in)
					       : cursor_u64(in),
			       0, ' ');
}

void add_template(struct buffer *out, const char *template, struct cursor *in)
{
	for (const char *at = template; *at; at++) {
		if (*at != '%') {
			buffer_char(out, *at);
		} else if (*++at == '(') {
			for (uint32_t left = cursor_u32(in); left && !in->overrun; left--)
				add_template(out, at + 1, in);
			at = strstr(at, "%)") + 1;
		} else if (*at == ')') {
			return;
		} else {
			assert(*at && strchr("248dx_sz", *at));
			add_field(out, *at, in);
		}
	}
}
