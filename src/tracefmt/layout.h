/* The fixed parts of tracing data, for its reader and its writer. */
#pragma once

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define TRACING_VERSION "0.6"
/* Its formats come first, under no name. */
#define TRACING_OWN_SYSTEM "ftrace"
