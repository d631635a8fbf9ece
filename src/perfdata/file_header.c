#include "perfdata/file_header.h"

#include <inttypes.h>

struct file_section {
	uint64_t offset, size;
};

static struct file_section read_section(struct cursor *in)
{
	struct file_section section = { .offset = cursor_u64(in) };

	section.size = cursor_u64(in);
	return section;
}

static struct cursor open_section(struct bytes file, bool swapped, struct file_section section)
{
	struct cursor in = cursor_from(file, section.offset, swapped);

	struct cursor part = cursor_split(&in, section.size);
	part.overrun |= in.overrun;
	return part;
}

static const char *guess_kind(struct bytes start)
{
	static const struct {
		const char *magic, *advice;
	} kinds[] = {
		{ "\177ELF", "It is a program. Record it first: tacho record -- PROGRAM" },
		{ "\x28\xb5\x2f\xfd", "It is packed with zstd. Unpack it first: zstd -d" },
		{ "\x1f\x8b", "It is packed with gzip. Unpack it first: gunzip" },
		{ "\xfd"
		  "7zXZ",
		  "It is packed with xz. Unpack it first: unxz" },
		{ "BZh", "It is packed with bzip2. Unpack it first: bunzip2" },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (start.size >= strlen(kinds[i].magic) &&
		    memcmp(start.data, kinds[i].magic, strlen(kinds[i].magic)) == 0)
			return kinds[i].advice;
	return "It does not start with PERFILE2. Name a file made by 'tacho record' or 'perf record'.";
}

static MUST_USE struct error *cut_header(const struct recording *recording, size_t size)
{
	return error_explain(error_new(ERROR_DAMAGED,
				       "%s is cut short: it ends at byte %zu, inside its header",
				       recording->path, size),
			     "It holds no samples. Copy it again, or record again.");
}

struct error *file_header_identify(struct bytes start, struct recording *recording)
{
	struct cursor in = cursor_over(start.data, start.size, false);
	uint64_t magic = cursor_u64(&in), size = cursor_u64(&in);

	if (!start.size)
		return error_explain(
			error_new(ERROR_DAMAGED, "%s is empty", recording->path),
			"The recorder wrote nothing. Record again, and see what it says.");
	if (start.size >= sizeof(magic) && memcmp(start.data, FILE_MAGIC_OLD, sizeof(magic)) == 0)
		recording->swapped = size > UINT32_MAX;
	else if (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC))
		recording->swapped = magic != FILE_MAGIC;
	else if (start.size >= sizeof(magic) || memcmp(start.data, "PERFILE2", start.size) != 0)
		return error_explain(error_new(ERROR_DAMAGED, "%s is not a perf.data recording",
					       recording->path),
				     "%s", guess_kind(start));
	if (in.overrun)
		return cut_header(recording, start.size);
	recording->pipe_form =
		(recording->swapped ? __builtin_bswap64(size) : size) == PIPE_HEADER_SIZE;
	return NULL;
}

static MUST_USE struct error *read_events(struct bytes file, struct file_section table,
					  uint64_t entry_size, struct recording *recording)
{
	struct cursor in = open_section(file, recording->swapped, table);
	uint64_t id_bytes = 0;

	if (in.overrun && table.size < UINT32_MAX && table.offset < UINT32_MAX)
		return cut_header(recording, file.size);
	if (in.overrun || entry_size < ATTR_SIZE_OLDEST + FILE_SECTION_SIZE ||
	    table.size < entry_size)
		return error_explain(
			error_new(ERROR_DAMAGED,
				  "%s is damaged: its header points to no table of events",
				  recording->path),
			"Without it no record can be decoded. Copy the file again, or record again.");
	while (cursor_left(&in) >= entry_size) {
		struct event_attr attr;

		attr_read(&in, entry_size - FILE_SECTION_SIZE, &attr);

		struct cursor ids = open_section(file, recording->swapped, read_section(&in));
		id_bytes += cursor_left(&ids);
		if (id_bytes > file.size)
			return error_new(ERROR_DAMAGED,
					 "%s is damaged: its events' lists of ids overlap",
					 recording->path);
		TRY(recording_add_event(recording, &attr, ids));
	}
	return NULL;
}

struct feature_bitmap {
	uint64_t words[FEATURE_LIMIT / 64];
};

static struct feature_bitmap read_bitmap(struct cursor *in)
{
	struct feature_bitmap wide, narrow;

	for (size_t i = 0; i < COUNT_OF(wide.words); i++) {
		wide.words[i] = cursor_u64(in);
		narrow.words[i] = wide.words[i] << 32 | wide.words[i] >> 32;
	}
	/*
	 * The bitmap is made of the writer's longs, so in the other byte order their size matters.
	 * Every writer stores FEATURE_HOSTNAME, and where that bit lies shows the size.
	 */
	return in->swapped && !(wide.words[0] & BIT(FEATURE_HOSTNAME)) &&
			       narrow.words[0] & BIT(FEATURE_HOSTNAME)
		       ? narrow
		       : wide;
}

/* Returns how many are missing. */
static unsigned read_features(struct bytes file, struct feature_bitmap bitmap,
			      struct recording *recording)
{
	struct cursor table = cursor_from(file, recording->data_offset, recording->swapped);
	unsigned missing = 0;

	cursor_skip(&table, recording->data_size);
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (!(bitmap.words[feature / 64] & BIT(feature % 64)))
			continue;

		struct cursor payload =
			open_section(file, recording->swapped, read_section(&table));
		if (table.overrun || payload.overrun)
			missing++;
		else
			recording->features[feature] = cursor_rest(&payload);
	}
	return missing;
}

static struct bytes find_preface(struct bytes file, struct file_section events,
				 const struct recording *recording)
{
	struct cursor in =
		cursor_over(file.data, MIN(file.size, recording->data_offset), recording->swapped);

	cursor_skip(&in, events.offset + events.size);
	return cursor_u64(&in) == PREFACE_MAGIC ? cursor_rest(&in) : (struct bytes){ 0 };
}

struct error *file_header_read(struct bytes file, struct recording *recording, struct notes *notes,
			       struct file_header_parts *out)
{
	struct cursor in = cursor_over(file.data, file.size, recording->swapped);
	struct feature_bitmap bitmap = { 0 };

	cursor_u64(&in);
	uint64_t header_size = cursor_u64(&in), entry_size = cursor_u64(&in);
	struct file_section events = read_section(&in), data = read_section(&in);
	read_section(&in);
	if (header_size != FILE_HEADER_SIZE_OLD)
		bitmap = read_bitmap(&in);
	if (in.overrun)
		return cut_header(recording, file.size);
	TRY(read_events(file, events, entry_size, recording));
	recording->data_offset = data.offset;
	recording->data_size = data.size;

	uint64_t start = MIN(data.offset, file.size), left = file.size - start;
	struct bytes preface = find_preface(file, events, recording);
	bool has_features = bitmap.words[0] || bitmap.words[FEATURE_NAMES / 64];
	*out = (struct file_header_parts){ .records = { file.data + start, left },
					   .preface = preface };
	recording->unfinished = true;
	if (data.size > left) {
		notes_add(notes,
			  "%s is incomplete: it is cut short at byte %zu, and %" PRIu64
			  " bytes of records are missing\n"
			  "What comes before the cut is used. If this is a copy, copy it again.",
			  recording->path, file.size, data.size - left);
	} else if (!data.size || (preface.data && !has_features)) {
		notes_add(
			notes,
			"%s is incomplete: its recorder was killed, ran out of disk, or is still running\n"
			"All that reached the disk is used. 'tacho repair' makes a whole file of it.",
			recording->path);
	} else {
		unsigned missing = read_features(file, bitmap, recording);

		out->records.size = data.size;
		recording->unfinished = missing;
		if (!missing)
			out->preface = (struct bytes){ 0 };
		else
			notes_add(
				notes,
				"%s is incomplete: %u of the sections after its records are cut off or damaged\n"
				"All samples are there, but names and build-ids may be missing.",
				recording->path, missing);
	}
	return NULL;
}
