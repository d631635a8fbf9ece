sources += files(
  'command.c',
  'config_file.c',
  'config_keys.c',
  'destination.c',
  'help.c',
  'interrupt.c',
  'options.c',
  'terminal.c',
  'values.c',
)
