sources += files(
  'call_counts.c',
  'call_texts.c',
  'summary.c',
  'tracer.c',
)
