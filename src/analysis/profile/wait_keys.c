#include "analysis/profile/wait_keys.h"

#include "analysis/pipeline/wakers.h"

static void add_id(struct buffer *out, int32_t id)
{
	buffer_decimal(out, (uint32_t)id, 0, ' ');
	buffer_char(out, ':');
}

static void add_waker(const struct sample_ctx *ctx, bool with_id, struct buffer *out)
{
	const struct waker *waker = sample_ctx_waker(ctx);

	if (waker->kind != WAKER_THREAD || waker->ctx.sample.tid <= 0) {
		buffer_text(out, waker_kind_name(waker->kind));
		return;
	}
	if (with_id)
		add_id(out, waker->ctx.sample.tid);
	buffer_text(out, waker->snapshot.comm ?: "[not recorded]");
}

void waker_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out)
{
	(void)key;
	add_waker(ctx, true, out);
}

void waker_comm_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out)
{
	(void)key;
	add_waker(ctx, false, out);
}

void rival_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out)
{
	const struct timed_item *wait = ctx->timed;

	(void)key;
	if (!wait || !(OF_RUN_QUEUES & BIT(wait->category))) {
		buffer_char(out, '-');
	} else if (!wait->has_rival || !wait->rival.id) {
		buffer_text(out, wait->has_rival ? "[idle]" : waker_kind_name(WAKER_NOT_SEEN));
	} else {
		add_id(out, wait->rival.id);
		buffer_add(out, wait->rival.name,
			   strnlen(wait->rival.name, sizeof(wait->rival.name)));
	}
}

void futex_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out)
{
	enum { COMMAND_BITS = 0x7f };
	static const char *const commands[COMMAND_BITS + 1] = {
		[0] = " wait",	      [6] = " lock_pi",
		[9] = " wait_bitset", [11] = " wait_requeue_pi",
		[13] = " lock_pi2",
	};
	struct futex_call call;

	(void)key;
	if (!sample_ctx_futex(ctx, &call)) {
		buffer_char(out, '-');
		return;
	}
	buffer_text(out, "0x");
	buffer_hex(out, call.address, 0, ' ');
	buffer_text(out, commands[call.operation & COMMAND_BITS] ?: "");
}

struct error *wait_key_prepare(struct sort_key *key, struct sort_keys *keys,
			       const struct recording *recording, struct notes *notes)
{
	if (recording->waits_have_causes || sort_keys_find(keys, key->name))
		return NULL;
	key->categories = 0;
	notes_add(notes,
		  "the sort key %s tells nothing: the recording shows no causes of waits\n"
		  "Record again with --off-cpu, as root or with CAP_PERFMON and access to tracefs.",
		  key->name);
	return NULL;
}
