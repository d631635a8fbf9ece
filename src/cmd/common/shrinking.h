/*
 * Recordings, programs and debug files are read through mappings, and reading what another program
 * has cut off one raises SIGBUS. The handler belongs to the whole process, so the main thread sets
 * it. A recorder or a browser, which must go on, replaces it: see regular_file_survive_truncation.
 */
#pragma once

/* From here on that ends the command, with an error that names the file. */
void shrinking_ends_command(void);
