/* The constants of the tracing data's layout, which formats.c reads and collect.c writes. */
#pragma once

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define TRACING_VERSION "0.6"
/* This system's formats come first in the data, without the system's name. */
#define TRACING_OWN_SYSTEM "ftrace"
