#include "analysis/kvm/guest_signs.h"

#include <stdatomic.h>

#include "base/text.h"

struct kvm_guest_signs_search {
	uint32_t exit_event; /* or KEY_NONE */
	atomic_bool found;
};

static MUST_USE struct error *look(void *context, const struct sample_ctx *ctx)
{
	struct kvm_guest_signs_search *search = context;

	if (search->exit_event == KEY_NONE ? !mode_is_guest(ctx->sample.mode)
					   : ctx->event_index != search->exit_event)
		return NULL;
	search->found = true;
	return error_new(ERROR_LIMIT, "there is no need to read on");
}

struct error *recording_shows_guest(const char *path, bool exits, bool *out)
{
	struct pipeline_options options = { .path = path, .stream.force = true };
	struct kvm_guest_signs_search search = { KEY_NONE };
	SCOPED(notes) for_a_report_to_say = { 0 };
	AUTO(pipeline) *pipeline = NULL;

	TRY(pipeline_open(&options, &for_a_report_to_say, &pipeline));

	const struct recording *recording = pipeline_recording(pipeline);
	for (uint32_t i = 0; exits && i < recording->events.count; i++)
		if (text_equal(recording->events.items[i].name, "kvm:kvm_exit"))
			search.exit_event = i;

	AUTO(error) *error =
		pipeline_run(pipeline, &(struct visitor){ .context = &search, .sample = look });
	*out = search.found;
	return *out ? NULL : TAKE(error);
}
