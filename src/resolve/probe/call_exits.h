/* Private to this folder: the points of a function. It keeps no state. */
#pragma once

#include "resolve/probe/call_points.h"
#include "resolve/probe/sites.h"

/* Adds `roles` to those that the site has. */
MUST_USE struct error *call_points_add(struct call_points *points, const struct probe_file *file,
				       const struct probe_site *site, unsigned roles);
/* Adds each SITE_ENTRY, and all the ways in which a call from there can end. */
MUST_USE struct error *call_points_add_functions(struct call_points *points,
						 struct program_files *files,
						 const struct probe_file *file,
						 const struct probe_sites *entries);
