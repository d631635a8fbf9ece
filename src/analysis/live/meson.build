sources += files(
  'live_profile.c',
  'profile_merge.c',
)
