sources += files(
  'code_image.c',
  'file.c',
  'plt.c',
  'sections.c',
  'segments.c',
  'symbols.c',
)
