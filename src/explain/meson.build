sources += files(
  'cause.c',
  'checkup.c',
  'facts.c',
  'failure.c',
  'open.c',
  'refusal.c',
  'trial.c',
)
