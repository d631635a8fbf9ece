sources += files(
  'hot_addresses.c',
  'live_profile.c',
  'profile_merge.c',
)
