sources += files(
  'kvm.c',
  'profile.c',
  'stat.c',
  'stat_count.c',
  'stat_live.c',
  'stat_record.c',
)
