sources += files(
  'cpu_meter.c',
  'embed_symbols.c',
  'embed_thread.c',
  'file_series.c',
  'outcome.c',
  'output.c',
)
