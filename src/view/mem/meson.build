sources += files(
  'latencies.c',
)
