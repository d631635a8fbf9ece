#include "record/output/embed_thread.h"

#include "base/text.h"
#include "record/output/embed_symbols.h"

static void name_file(struct embed_thread *embed_thread, struct finished_file *finished)
{
	const struct session *session = embed_thread->sideband.session;
	struct symbol_embedding embedding = { .settings = session->settings,
					      .writer = &finished->writer,
					      .path = finished->path,
					      .tracker = &embed_thread->sideband.tracker,
					      .has_stack_copies =
						      session_samples(session, SAMPLE_STACK_USER) };
	AUTO_FREE char *line = text_format("wrote %s", finished->path);
	uint64_t before = finished->writer.size;

	if (!embed_thread->error)
		embed_symbols(&embedding, &embed_thread->notes);
	embed_thread->added_bytes += finished->writer.size - before;
	if (line && session->settings->tell)
		session->settings->tell(line);
}

static void *run(void *argument)
{
	struct embed_thread *embed_thread = argument;

	for (struct round *round; (round = rounds_receive(&embed_thread->rounds));) {
		if (!embed_thread->error)
			embed_thread->error = sideband_tracker_take_applied(&embed_thread->sideband,
									    &round->chunks[0]);
		sideband_tracker_poll(&embed_thread->sideband, round->finished);
		if (round->finished) {
			name_file(embed_thread, round->finished);
			finished_file_free(TAKE(round->finished));
			atomic_fetch_sub(&embed_thread->files_due, 1);
		}
		rounds_recycle(&embed_thread->rounds, round);
	}
	sideband_tracker_poll(&embed_thread->sideband, true);
	return NULL;
}

struct error *embed_thread_start(struct embed_thread *embed_thread, const struct session *session)
{
	rounds_init(&embed_thread->rounds, 1);
	TRY(sideband_tracker_init(&embed_thread->sideband, session));
	embed_thread->sideband.tracks = embeds_symbols(session->settings);

	int code = thread_start(&embed_thread->thread, run, embed_thread);
	embed_thread->running = !code;
	return code ? error_system(code, "cannot start a thread") : NULL;
}

struct error *embed_thread_hand_over(struct embed_thread *embed_thread, struct buffer *applied,
				     struct finished_file *finished)
{
	struct round *round = applied->failed ? NULL : rounds_blank(&embed_thread->rounds);

	if (!round) {
		finished_file_free(finished);
		return error_no_memory();
	}

	struct buffer empty = round->chunks[0];
	round->chunks[0] = *applied;
	*applied = empty;
	round->finished = finished;
	atomic_fetch_add(&embed_thread->files_due, finished != NULL);
	rounds_send(&embed_thread->rounds, round);
	return NULL;
}

struct error *embed_thread_join(struct embed_thread *embed_thread)
{
	if (embed_thread->running) {
		rounds_close(&embed_thread->rounds);
		pthread_join(embed_thread->thread, NULL);
	}
	embed_thread->running = false;
	return TAKE(embed_thread->error);
}

void embed_thread_release(struct embed_thread *embed_thread)
{
	error_free(embed_thread_join(embed_thread));
	sideband_tracker_release(&embed_thread->sideband);
	rounds_release(&embed_thread->rounds);
	notes_release(&embed_thread->notes);
}
