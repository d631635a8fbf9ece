#include "record/output/embed_thread.h"

#include "base/text.h"
#include "record/output/embed_symbols.h"

static void complete_file(struct embed_thread *embedder, struct finished_file *finished,
			  bool can_embed)
{
	const struct record_settings *settings = embedder->sideband.session->settings;
	AUTO_FREE char *line = text_format("wrote %s", finished->path);
	uint64_t before = finished->writer.size;

	if (can_embed)
		embed_symbols(&finished->writer, finished->path, &embedder->sideband, NULL,
			      &embedder->notes);
	embedder->added_bytes += finished->writer.size - before;
	if (line && settings->tell)
		settings->tell(line);
}

static void *run(void *argument)
{
	struct embed_thread *embedder = argument;
	struct error *error = NULL;

	for (struct round *round; (round = rounds_receive(&embedder->rounds));) {
		if (!error)
			error = sideband_tracker_apply(&embedder->sideband, &round->chunks[0]);
		map_history_seal(embedder->sideband.tracker.maps);
		sideband_tracker_poll(&embedder->sideband, round->finished);
		if (round->finished) {
			complete_file(embedder, round->finished, !error);
			finished_file_free(TAKE(round->finished));
			atomic_fetch_sub(&embedder->files_due, 1);
		}
		rounds_recycle(&embedder->rounds, round);
	}
	sideband_tracker_poll(&embedder->sideband, true);
	return error;
}

struct error *embed_thread_start(struct embed_thread *embedder, const struct session *session)
{
	rounds_init(&embedder->rounds, 1);
	TRY(sideband_tracker_init(&embedder->sideband, session));
	embedder->sideband.builds_maps = embeds_symbols(session->settings);
	return thread_spawn(&embedder->thread, run, embedder);
}

struct error *embed_thread_hand_over(struct embed_thread *embedder, struct buffer *applied,
				     struct finished_file *finished)
{
	struct round *round = applied->failed ? NULL : rounds_blank(&embedder->rounds);

	if (!round) {
		finished_file_free(finished);
		return error_no_memory();
	}

	struct buffer empty = round->chunks[0];
	round->chunks[0] = *applied;
	*applied = empty;
	round->finished = finished;
	atomic_fetch_add(&embedder->files_due, finished != NULL);
	rounds_send(&embedder->rounds, round);
	return NULL;
}

struct error *embed_thread_join(struct embed_thread *embedder)
{
	if (embedder->thread.running)
		rounds_close(&embedder->rounds);
	return thread_join(&embedder->thread);
}

void embed_thread_release(struct embed_thread *embedder)
{
	error_free(embed_thread_join(embedder));
	sideband_tracker_release(&embedder->sideband);
	rounds_release(&embedder->rounds);
	notes_release(&embedder->notes);
}
