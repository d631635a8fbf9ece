sources += files(
  'cgroup.c',
  'cpu_ticks.c',
  'counter_page.c',
  'cpus.c',
  'kvm.c',
  'mappings.c',
  'native.c',
  'pmus.c',
  'process.c',
  'process_view.c',
  'system.c',
  'tracefs.c',
)
