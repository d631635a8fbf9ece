sources += files(
  'collector.c',
  'early_writer.c',
  'recorder.c',
  'repeats.c',
  'writer_thread.c',
)
