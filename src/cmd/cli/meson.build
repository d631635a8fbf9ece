sources += files(
  'command.c',
  'destination.c',
  'interrupt.c',
  'options.c',
  'terminal.c',
)
