sources += files(
  'archive.c',
  'build_ids.c',
  'buildid_cache.c',
  'buildid_list.c',
  'data.c',
  'evlist.c',
  'inject.c',
  'repair.c',
)
