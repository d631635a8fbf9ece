#include "analysis/mem/access_profile.h"

static const struct mapping *data_mapping(const struct sample_ctx *ctx)
{
	return snapshot_find_anywhere(ctx->snapshot, ctx->sample.addr,
				      &(enum cpu_mode){ ctx->sample.mode });
}

static const struct mapping *code_mapping(const struct sample_ctx *ctx)
{
	return addr_space_find(snapshot_space(ctx->snapshot, ctx->sample.mode), ctx->sample.ip);
}

static uint64_t counters_of(const struct sample_ctx *ctx)
{
	return coherence_classify(ctx->tail.data_src, ctx->sample.addr,
				  data_mapping(ctx) && code_mapping(ctx));
}

static uint64_t address_of(const struct sample_ctx *ctx)
{
	return ctx->sample.addr;
}

static uint64_t physical_page_of(const struct sample_ctx *ctx)
{
	return ctx->tail.phys_addr & ~(4 * KIB - 1);
}

static uint64_t ip_of(const struct sample_ctx *ctx)
{
	return ctx->sample.ip;
}

static uint64_t pid_of(const struct sample_ctx *ctx)
{
	return (uint32_t)ctx->sample.pid;
}

static uint64_t tid_of(const struct sample_ctx *ctx)
{
	return (uint32_t)ctx->sample.tid;
}

static uint64_t owner_of(const struct sample_ctx *ctx)
{
	return (uint32_t)(ctx->sample.addr >> 63 ? OWNER_KERNEL : ctx->sample.pid);
}

static uint64_t cpu_of(const struct sample_ctx *ctx)
{
	return ctx->sample.cpu;
}

static uint64_t data_mapping_of(const struct sample_ctx *ctx)
{
	return (uintptr_t)data_mapping(ctx);
}

static uint64_t code_mapping_of(const struct sample_ctx *ctx)
{
	return (uintptr_t)code_mapping(ctx);
}

static uint64_t itself(uint64_t value)
{
	return value;
}

static void spell_nothing(uint64_t value, struct buffer *out)
{
	(void)value, (void)out;
}

enum access_key {
	ACCESS_ADDRESS,
	ACCESS_OWNER,
	ACCESS_PID,
	ACCESS_TID,
	ACCESS_IP,
	ACCESS_COUNTERS,
	ACCESS_LATENCY,
	ACCESS_PHYSICAL_PAGE,
	ACCESS_CPU,
	ACCESS_DATA_MAPPING,
	ACCESS_CODE_MAPPING,
	ACCESS_KEYS
};

/* The space keeps a name apart from all that a user can ask for. */
#define BARE(function)                                                                    \
	{                                                                                 \
		.name = "access " #function, .value = (function), .spell = spell_nothing, \
		.rank = itself                                                            \
	}

static const struct sort_key access_keys[ACCESS_KEYS] = {
	[ACCESS_ADDRESS] = BARE(address_of),
	[ACCESS_OWNER] = BARE(owner_of),
	[ACCESS_PID] = BARE(pid_of),
	[ACCESS_TID] = BARE(tid_of),
	[ACCESS_IP] = BARE(ip_of),
	[ACCESS_COUNTERS] = BARE(counters_of),
	[ACCESS_LATENCY] = BARE(sample_ctx_weight),
	[ACCESS_PHYSICAL_PAGE] = BARE(physical_page_of),
	[ACCESS_CPU] = BARE(cpu_of),
	[ACCESS_DATA_MAPPING] = BARE(data_mapping_of),
	[ACCESS_CODE_MAPPING] = BARE(code_mapping_of),
};

static void include_code_keys(struct sort_keys *keys, const struct access_query *query)
{
	if (query->coalesce & (COALESCE_IADDR | COALESCE_DSO))
		sort_keys_include(keys, sort_key_named("dso"));
	if (query->coalesce & COALESCE_IADDR)
		sort_keys_include(keys, sort_key_named("symbol"));
	if (query->coalesce & COALESCE_IADDR && !query->no_source)
		sort_keys_include(keys, sort_key_named("srcline"));
}

struct error *access_profile_make(struct pipeline *pipeline, const struct access_query *query,
				  struct notes *notes, struct access_profile *out)
{
	const bool parts_rows[ACCESS_KEYS] = { [ACCESS_ADDRESS] = true,
					       [ACCESS_OWNER] = true,
					       [ACCESS_PID] = query->coalesce & COALESCE_PID,
					       [ACCESS_TID] = query->coalesce & COALESCE_TID,
					       [ACCESS_IP] = query->coalesce & COALESCE_IADDR };

	out->all = out->rows = (struct query){ .graph = query->graph, .excludes.timed = true };
	for (size_t i = 0; i < ACCESS_KEYS; i++) {
		sort_keys_include(&out->all.keys, &access_keys[i]);
		if (parts_rows[i])
			sort_keys_include(&out->rows.keys, &access_keys[i]);
	}
	include_code_keys(&out->all.keys, query);
	include_code_keys(&out->rows.keys, query);
	return named_profile_make(pipeline, &out->all, notes, &out->named);
}

struct sampled_access access_profile_read(const struct access_profile *profile,
					  const struct named_tally *tally)
{
	const struct named_profile *named = &profile->named;
	const uint64_t *cells = keyset_key(&named->contexts, tally->context, named->context_words);
	uint64_t of[ACCESS_KEYS];

	for (size_t i = 0; i < ACCESS_KEYS; i++)
		of[i] = named->cells.list.items[cells[profile->all.keys.of[i].word]].number;

	const struct mapping *data = pointer_from_key(of[ACCESS_DATA_MAPPING]);
	const struct mapping *code = pointer_from_key(of[ACCESS_CODE_MAPPING]);
	uint64_t address = of[ACCESS_ADDRESS], ip = of[ACCESS_IP], page = of[ACCESS_PHYSICAL_PAGE];
	struct sampled_access access = {
		.tally = tally,
		.samples = tally->weight.samples,
		.counters = of[ACCESS_COUNTERS],
		.latency = of[ACCESS_LATENCY],
		.address = address,
		.physical_address = page ? page | address % (4 * KIB) : 0,
		.ip = ip,
		.task = { (int32_t)of[ACCESS_PID], (int32_t)of[ACCESS_TID] },
		.owner = (int32_t)of[ACCESS_OWNER],
		.cpu = (uint32_t)of[ACCESS_CPU],
		.mapping_start = data ? data->start : 0,
	};

	if (data)
		access.data = (struct dso_offset){ data->dso, address - data->bias };
	if (code && !code->generated)
		access.code = (struct dso_offset){ code->dso, ip - code->bias };
	return access;
}

const struct cell *access_profile_cell(const struct access_profile *profile,
				       const struct named_tally *tally, const char *key)
{
	const struct named_profile *named = &profile->named;
	const struct sort_key *found = sort_keys_find(&profile->all.keys, key);

	if (!found)
		return NULL;
	return &named->cells.list.items[keyset_key(&named->codes, tally->code,
						   named->code_words)[found->word]];
}

struct error *access_profile_narrow(struct access_profile *profile, struct pipeline *pipeline,
				    uint32_t *context_of)
{
	return report_narrow(pipeline, &profile->named, &profile->all.keys, &profile->rows,
			     context_of, &profile->graphs);
}

void access_profile_release(struct access_profile *profile)
{
	report_release(&profile->graphs);
	named_profile_release(&profile->named);
}
