/*
 * The numbers in a sample that both a sort key and a field of `script` show, as functions that
 * their descriptors can point to. They keep no state, so any thread may call them.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

#define SAMPLE_ANY_WEIGHT (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT)

/* The option of `record` that puts one of these SAMPLE_* fields into samples, or NULL. */
static inline const char *option_that_records(uint64_t fields)
{
	static const struct {
		uint64_t fields;
		const char *option;
	} options[] = {
		{ SAMPLE_CPU, "--sample-cpu" },
		{ SAMPLE_CALLCHAIN, "-g" },
		{ SAMPLE_TIME, "-T" },
		{ SAMPLE_RAW, "-R" },
		{ SAMPLE_BRANCH_STACK, "-b" },
		{ SAMPLE_ADDR | SAMPLE_DATA_SRC, "-d" },
		{ SAMPLE_ANY_WEIGHT, "-W" },
		{ SAMPLE_TRANSACTION, "--transaction" },
		{ SAMPLE_CGROUP, "--all-cgroups" },
		{ SAMPLE_REGS_INTR, "-I" },
		{ SAMPLE_REGS_USER, "--user-regs" },
		{ SAMPLE_PHYS_ADDR, "--phys-data" },
		{ SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
		{ SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (options[i].fields & fields)
			return options[i].option;
	return NULL;
}

static inline uint64_t sample_ctx_data_source(const struct sample_ctx *ctx)
{
	return ctx->tail.data_src;
}

static inline uint64_t sample_ctx_instruction_latency(const struct sample_ctx *ctx)
{
	return ctx->event->attr.sample_type & SAMPLE_WEIGHT_STRUCT
		       ? (uint16_t)(ctx->tail.weight >> 32)
		       : 0;
}

static inline uint64_t sample_ctx_retire_latency(const struct sample_ctx *ctx)
{
	return ctx->event->attr.sample_type & SAMPLE_WEIGHT_STRUCT ? ctx->tail.weight >> 48 : 0;
}

static inline uint64_t sample_ctx_physical_address(const struct sample_ctx *ctx)
{
	return ctx->tail.phys_addr;
}

static inline uint64_t sample_ctx_data_page_size(const struct sample_ctx *ctx)
{
	return ctx->tail.data_page_size;
}

static inline uint64_t sample_ctx_code_page_size(const struct sample_ctx *ctx)
{
	return ctx->tail.code_page_size;
}
