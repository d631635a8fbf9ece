/*
 * The instructions at sampled addresses, for script. Addresses are asked for first, and then
 * disassembled together, since each run of the disassembler is a process. It owns their texts, and
 * one thread at a time uses it.
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "resolve/dso/code.h"
#include "resolve/symbolize.h"

struct sampled_instruction {
	struct code_run code; /* the bytes from here on, until it is decoded; then only its own */
	const char *text; /* untrusted; NULL if the instruction is unknown */
};

/* A zeroed one is empty. */
struct sampled_instructions {
	MAP(struct sampled_instruction) all; /* by DSO and offset */
	size_t decoded;
	struct arena arena;
	struct notes notes;
};

MUST_USE struct error *sampled_instructions_ask(struct sampled_instructions *instructions,
						struct dso_offset code);
MUST_USE struct error *sampled_instructions_decode(struct sampled_instructions *instructions);
/* Adds what `fields` names of an instruction that was asked for and decoded. */
void sampled_instructions_spell(const struct sampled_instructions *instructions,
				struct dso_offset code, uint32_t fields, struct buffer *out);
void sampled_instructions_release(struct sampled_instructions *instructions);
