#include "view/mem/listing.h"

#include "perfdata/data_source.h"
#include "resolve/symbolize.h"
#include "view/format/table.h"

struct access_writer {
	struct buffer out;
	struct name_cache names;
} PER_WORKER;

struct access_run {
	const struct access_listing *listing;
	struct access_writer *writers;
	bool no_demangle;
	int fd;
};

static void add_number(const char *separator, uint64_t value, unsigned width, struct buffer *out)
{
	buffer_decimal(out, value, separator ? 0 : width, ' ');
	buffer_text(out, separator ?: " ");
}

static void add_hex(const char *separator, uint64_t value, unsigned width, struct buffer *out)
{
	buffer_text(out, "0x");
	buffer_hex(out, value, separator ? 0 : width, '0');
	buffer_text(out, separator ?: " ");
}

static MUST_USE struct error *add_code(const struct access_run *run, const struct sample_ctx *ctx,
				       struct access_writer *writer)
{
	uint64_t ip = ctx->sample.ip;
	struct dso_offset location =
		dso_offset_in(addr_space_find(snapshot_space(ctx->snapshot, ctx->sample.mode), ip),
			      ip, ctx->time);
	struct buffer *out = &writer->out;
	size_t start = out->size;
	struct symbol symbol;

	if (!location.dso || !dso_symbol(location.dso, location.offset, &symbol))
		symbol.name = "???";
	else if (!run->no_demangle)
		TRY_ALLOC(symbol.name = name_cache_readable(&writer->names, symbol.name));
	buffer_printable_text(out, location.dso ? dso_path(location.dso) : "???");
	buffer_char(out, ':');
	buffer_printable_text(out, symbol.name);
	if (run->listing->separator)
		escape_separator(out, start, run->listing->separator, ESCAPE_DOTS);
	buffer_char(out, '\n');
	return NULL;
}

static MUST_USE struct error *add_access(void *context, const struct sample_ctx *ctx)
{
	enum { NUMBER_WIDTH = 5, ADDRESS_DIGITS = 16, SOURCE_DIGITS = 6 };
	const struct access_run *run = context;
	const struct access_listing *listing = run->listing;
	const char *separator = listing->separator;
	struct buffer *out = &run->writers[ctx->worker].out;

	if (listing->operations && !(ctx->tail.data_src & listing->operations))
		return NULL;
	add_number(separator, (uint32_t)ctx->sample.pid, NUMBER_WIDTH, out);
	add_number(separator, (uint32_t)ctx->sample.tid, NUMBER_WIDTH, out);
	add_hex(separator, ctx->sample.ip, ADDRESS_DIGITS, out);
	add_hex(separator, ctx->sample.addr, ADDRESS_DIGITS, out);
	if (listing->physical)
		add_hex(separator, ctx->tail.phys_addr, ADDRESS_DIGITS, out);
	if (listing->page_size) {
		page_size_text(ctx->tail.data_page_size, out);
		buffer_text(out, separator ?: " ");
	}
	add_number(separator, sample_ctx_weight(ctx), NUMBER_WIDTH, out);
	add_hex(separator, ctx->tail.data_src, SOURCE_DIGITS, out);
	return add_code(run, ctx, &run->writers[ctx->worker]);
}

static MUST_USE struct error *write_slice(void *context, unsigned worker)
{
	const struct access_run *run = context;

	return buffer_write(&run->writers[worker].out, run->fd, "standard output");
}

struct error *view_access_listing(struct pipeline *pipeline, const struct access_listing *listing,
				  int fd)
{
	const struct pool *pool = pipeline_pool(pipeline);
	AUTO_FREE struct access_writer *writers = pool_worker_array(pool, sizeof(*writers));
	struct access_run run = { .listing = listing,
				  .writers = writers,
				  .no_demangle = pipeline_options(pipeline)->no_demangle,
				  .fd = fd };

	TRY_ALLOC(writers);
	buffer_printf(&writers->out, "# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
		      listing->physical ? "PHYS ADDR, " : "",
		      listing->page_size ? "DATA PAGE SIZE, " : "");

	struct error *error =
		write_slice(&run, 0)
			?: pipeline_run(pipeline, &(struct visitor){ .context = &run,
								     .sample = add_access,
								     .slice_done = write_slice,
								     .wants_names = true });
	for (unsigned i = 0; i < pool_workers(pool); i++) {
		buffer_release(&writers[i].out);
		name_cache_release(&writers[i].names);
	}
	return error;
}
