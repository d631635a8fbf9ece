#include "cmd/export/input.h"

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
