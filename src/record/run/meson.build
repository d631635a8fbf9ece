sources += files(
  'call_trigger.c',
  'collector.c',
  'early_writer.c',
  'recorder.c',
  'repeats.c',
  'triggers.c',
  'writer_thread.c',
)
