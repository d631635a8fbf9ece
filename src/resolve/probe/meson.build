sources += files('events.c', 'file.c', 'libraries.c', 'listing.c', 'markers.c', 'returns.c', 'sites.c')
