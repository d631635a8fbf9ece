/*
 * Cuts the C of a "print fmt" line into tokens, which point into the line. There is no state beside
 * the token, so any thread may call these.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"

enum trace_token_kind {
	TOKEN_END,
	TOKEN_NAME,
	TOKEN_NUMBER,
	TOKEN_STRING, /* with its quotes, and any strings that follow it directly */
	TOKEN_CHARACTER,
	TOKEN_SIGN,
};

/* A token is also the position of the lexer: copy it to look ahead. */
struct trace_token {
	enum trace_token_kind kind;
	const char *text;
	size_t length;
};

struct trace_token token_at(const char *text);
bool token_is(struct trace_token token, const char *text);
/* What a string or character token stands for, followed by a NUL. No data without memory. */
struct bytes token_unquote(struct trace_token token, struct arena *arena);

static inline struct trace_token token_after(struct trace_token token)
{
	return token_at(token.text + token.length);
}
