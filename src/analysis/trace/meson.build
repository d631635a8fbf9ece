sources += files(
  'call_texts.c',
  'summary.c',
  'tracer.c',
)
