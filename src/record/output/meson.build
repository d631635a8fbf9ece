sources += files(
  'cpu_meter.c',
  'embed_symbols.c',
  'embed_thread.c',
  'file_series.c',
  'kernel_copy.c',
  'outcome.c',
  'output.c',
)
