sources += files(
  'copy_sizer.c',
  'dedup.c',
  'describe.c',
  'multiplexing.c',
  'off_cpu.c',
  'plan.c',
  'pmu_limits.c',
  'rounds.c',
  'sampling.c',
  'session.c',
  'settings.c',
  'trim.c',
)
