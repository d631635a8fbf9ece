#include "record/output/embed_thread.h"

#include "base/text.h"
#include "record/output/embed_symbols.h"

static void name_file(struct namer *namer, struct finished_volume *finished)
{
	const struct session *session = namer->ledger.session;
	struct annex annex = { session->settings, &finished->writer, finished->path,
			       &namer->ledger.tracker,
			       session_samples(session, SAMPLE_STACK_USER) };
	AUTO_FREE char *line = text_format("wrote %s", finished->path);
	uint64_t before = finished->writer.size;

	if (!namer->error)
		annex_write(&annex, &namer->notes);
	namer->added_bytes += finished->writer.size - before;
	if (line && session->settings->tell)
		session->settings->tell(line);
}

static void *run(void *argument)
{
	struct namer *namer = argument;

	for (struct round *round; (round = rounds_receive(&namer->rounds));) {
		if (!namer->error)
			namer->error = ledger_take_applied(&namer->ledger, &round->chunks[0]);
		ledger_poll(&namer->ledger, round->finished);
		if (round->finished) {
			name_file(namer, round->finished);
			finished_volume_free(TAKE(round->finished));
			atomic_fetch_sub(&namer->files_due, 1);
		}
		rounds_recycle(&namer->rounds, round);
	}
	ledger_poll(&namer->ledger, true);
	return NULL;
}

struct error *namer_start(struct namer *namer, const struct session *session)
{
	rounds_init(&namer->rounds, 1);
	TRY(ledger_init(&namer->ledger, session));
	namer->ledger.tracks = wants_annex(session->settings);

	int code = thread_start(&namer->thread, run, namer);
	namer->running = !code;
	return code ? error_system(code, "cannot start a thread") : NULL;
}

struct error *namer_hand_over(struct namer *namer, struct buffer *applied,
			      struct finished_volume *finished)
{
	struct round *round = applied->failed ? NULL : rounds_blank(&namer->rounds);

	if (!round) {
		finished_volume_free(finished);
		return error_no_memory();
	}

	struct buffer empty = round->chunks[0];
	round->chunks[0] = *applied;
	*applied = empty;
	round->finished = finished;
	atomic_fetch_add(&namer->files_due, finished != NULL);
	rounds_send(&namer->rounds, round);
	return NULL;
}

struct error *namer_join(struct namer *namer)
{
	if (namer->running) {
		rounds_close(&namer->rounds);
		pthread_join(namer->thread, NULL);
	}
	namer->running = false;
	return TAKE(namer->error);
}

void namer_release(struct namer *namer)
{
	error_free(namer_join(namer));
	ledger_release(&namer->ledger);
	rounds_release(&namer->rounds);
	notes_release(&namer->notes);
}
