sources += files('events.c', 'file.c', 'libraries.c', 'listing.c', 'marker_arguments.c', 'markers.c', 'returns.c', 'sites.c')
