sources += files(
  'cgroup.c',
  'cpus.c',
  'mappings.c',
  'native.c',
  'pmus.c',
  'process.c',
  'process_view.c',
  'system.c',
  'tracefs.c',
)
