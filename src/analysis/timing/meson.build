sources += files(
  'durations.c',
  'lost_spans.c',
)
