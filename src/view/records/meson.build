sources += files(
  'attr_text.c',
  'dump.c',
  'dump_sample.c',
  'event_listing.c',
  'hardware_fields.c',
  'header.c',
  'header_machine.c',
  'record_counts.c',
  'record_text.c',
  'template.c',
)
