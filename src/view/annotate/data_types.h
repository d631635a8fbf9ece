/* `annotate --data-type`: each type's members with their shares. Any thread may call these. */
#pragma once

#include "analysis/annotate/hot_types.h"
#include "view/annotate/annotate.h"

void view_hot_types(const struct hot_types *types, const struct recording *recording,
		    const struct annotate_style *style, struct buffer *out);
void view_hot_types_json(const struct hot_types *types, const struct recording *recording,
			 const struct notes *notes, struct buffer *out);
