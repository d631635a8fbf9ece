#include "cmd/export/input.h"

#include <sys/stat.h>

#include "base/text.h"
#include "view/report/overview.h"

struct error *export_input_read(struct export_model *model, struct export_request *request,
				struct invocation *invocation)
{
	TRY(export_model_init(model, request, &invocation->notes));
	if (request->base_path)
		TRY(input_open_with_notes(&model->base_options, invocation, &model->base_notes,
					  &model->base));
	TRY(input_open(&request->input, invocation, &model->pipeline));
	return export_model_read(model, view_overview);
}

static mode_t mode_for(const char *recording)
{
	return mode_for_copy_of(text_equal(recording, "-") ? "/dev/stdin" : recording);
}

struct error *export_output_open(struct destination *to, const char *path,
				 const struct export_request *request, struct notes *notes)
{
	mode_t mode = mode_for(request->input.path);
	struct stat status;

	if (request->base_path)
		mode &= mode_for(request->base_path);
	TRY(destination_open(to, path, mode));
	/* Whoever typed sudo will open the file as themselves. */
	if (to->real_path && !geteuid() && getenv("SUDO_USER") && !fstat(to->fd, &status) &&
	    !(status.st_mode & S_IROTH))
		notes_add(notes,
			  "only root may read %s\nTo open it as %s, hand it over with chown.", path,
			  getenv("SUDO_USER"));
	return NULL;
}
