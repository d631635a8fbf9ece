sources += files('events.c', 'file.c', 'listing.c', 'markers.c', 'returns.c', 'sites.c')
