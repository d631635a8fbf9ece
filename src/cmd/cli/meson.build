sources += files(
  'command.c',
  'destination.c',
  'help.c',
  'interrupt.c',
  'options.c',
  'terminal.c',
  'values.c',
)
