/* What the writer and reader of the names section agree on. docs/file-format.md has the layout. */
#pragma once

/* A reader refuses a higher version. Within a version, every sized part may grow at its end. */
enum { NAMES_VERSION = 1 };

enum { MOST_STORED_SECTIONS = 1024 };

enum { OUTLINE_PRESENT = 1, OUTLINE_64_BIT = 2, OUTLINE_BIG_ENDIAN = 4 };
