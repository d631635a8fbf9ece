sources += files(
  'latencies.c',
  'listing.c',
)
