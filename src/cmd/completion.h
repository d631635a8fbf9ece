/*
 * What the scripts in completion/ ask: `tacho --complete -- WORD...`, where the last word is the
 * one being typed. The answer's first line is one of
 *
 *   words N, files N, folders N, users N    what fits the word, after its first N bytes
 *   command N                               another program's command line starts at word N, from 0
 *
 * Each further line is a word that fits as well, a tab, and what it means. Nothing is kept
 * between calls.
 */
#pragma once

#include "cmd/cli/command.h"

MUST_USE struct error *complete_words(const struct command *root, char **words, struct buffer *out);
