sources += files(
  'address_pass.c',
  'build_id_pass.c',
  'chain_pass.c',
  'sample_edit.c',
  'sleep_pass.c',
)
