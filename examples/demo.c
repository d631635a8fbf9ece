/*
 * The program that `make demo` profiles: a spelling checker. It makes up a dictionary and a text
 * with typing mistakes, sorts the dictionary, and finds the nearest word for each mistake.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DICTIONARY_WORDS = 40000, TEXT_WORDS = 1000000, WORDS_PER_MISTAKE = 2500, WORD_BYTES = 12 };

struct word {
	char letters[WORD_BYTES];
};

static uint32_t next_random(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * 6364136223846793005u + 1442695040888963407u;
	return (uint32_t)(*seed >> 33) % limit;
}

static struct word invent_word(uint64_t *seed)
{
	struct word word = { 0 };
	uint32_t length = 4 + next_random(seed, WORD_BYTES - 4);

	for (uint32_t i = 0; i < length; i++)
		word.letters[i] = i % 2 ? "aeiou"[next_random(seed, 5)]
					: "bcdfghklmnprstvw"[next_random(seed, 16)];
	return word;
}

static int compare_words(const struct word *a, const struct word *b)
{
	int i = 0;

	while (a->letters[i] && a->letters[i] == b->letters[i])
		i++;
	return a->letters[i] - b->letters[i];
}

static void sort_words(struct word *words, int count)
{
	for (int gap = count / 2; gap; gap = gap == 2 ? 1 : gap * 5 / 11) {
		for (int i = gap; i < count; i++) {
			struct word moved = words[i];
			int at = i;

			for (; at >= gap && compare_words(&words[at - gap], &moved) > 0; at -= gap)
				words[at] = words[at - gap];
			words[at] = moved;
		}
	}
}

static void make_dictionary(struct word *dictionary, uint64_t *seed)
{
	for (int i = 0; i < DICTIONARY_WORDS; i++)
		dictionary[i] = invent_word(seed);
	sort_words(dictionary, DICTIONARY_WORDS);
}

static bool look_up(const struct word *dictionary, const struct word *word)
{
	int low = 0, high = DICTIONARY_WORDS;

	while (low < high) {
		int middle = (low + high) / 2;
		int order = compare_words(&dictionary[middle], word);

		if (!order)
			return true;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return false;
}

/* The fewest insertions, deletions and replacements that turn one word into the other. */
static int edit_distance(const char *from, const char *to)
{
	int row[WORD_BYTES] = { 0 }, length = (int)strlen(to);

	for (int j = 0; j <= length; j++)
		row[j] = j;
	for (; *from; from++) {
		int diagonal = row[0]++;

		for (int j = 1; j <= length; j++) {
			int replace = diagonal + (*from != to[j - 1]);
			int shift = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);

			diagonal = row[j];
			row[j] = replace < shift ? replace : shift;
		}
	}
	return row[length];
}

static const struct word *suggest(const struct word *dictionary, const struct word *mistake)
{
	const struct word *nearest = dictionary;
	int least = WORD_BYTES;

	for (int i = 0; i < DICTIONARY_WORDS && least > 1; i++) {
		int distance = edit_distance(mistake->letters, dictionary[i].letters);

		if (distance < least) {
			least = distance;
			nearest = &dictionary[i];
		}
	}
	return nearest;
}

static void check_text(const struct word *dictionary, uint64_t *seed)
{
	int mistakes = 0, mended = 0;

	for (int i = 0; i < TEXT_WORDS; i++) {
		struct word meant = dictionary[next_random(seed, DICTIONARY_WORDS)], typed = meant;

		if (!next_random(seed, WORDS_PER_MISTAKE))
			typed.letters[next_random(seed, 4)] = 'x';
		if (look_up(dictionary, &typed))
			continue;
		mistakes++;
		mended += !compare_words(suggest(dictionary, &typed), &meant);
	}
	printf("%d words checked, %d mistakes found, %d mended\n", TEXT_WORDS, mistakes, mended);
}

int main(void)
{
	struct word *dictionary = calloc(DICTIONARY_WORDS, sizeof(*dictionary));
	uint64_t seed = 1;

	if (!dictionary) {
		perror("demo");
		return 1;
	}
	make_dictionary(dictionary, &seed);
	check_text(dictionary, &seed);
	free(dictionary);
	return 0;
}
