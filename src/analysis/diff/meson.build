sources += files(
  'compared_events.c',
  'compared_rows.c',
  'comparison.c',
  'counterparts.c',
  'diff_rows.c',
  'drift.c',
  'elapsed.c',
  'gate.c',
  'run_costs.c',
  'verdicts.c',
)
