#include "elf/zip.h"

#include "base/cursor.h"
#include "base/ranges.h"
#include "os/file.h"

#include <endian.h>
#include <sys/stat.h>

/* Each kind of record starts with its signature, and has a part of a fixed size. */
#define LOCAL_HEADER "PK\3\4"
#define DIRECTORY_ENTRY "PK\1\2"
#define END_RECORD "PK\5\6"
#define END_RECORD_64 "PK\6\6"

enum {
	LOCAL_HEADER_SIZE = 30,
	END_RECORD_SIZE = 22,
	END_RECORD_64_SIZE = 56 + 20, /* with the locator that follows it */
	LONGEST_TAIL = END_RECORD_64_SIZE + END_RECORD_SIZE + UINT16_MAX, /* a comment comes last */
	MAX_DIRECTORY_SIZE = 64 * MIB,
	METHOD_STORED = 0,
	EXTRA_ZIP64 = 1,
};

struct directory {
	uint64_t start, size;
	uint64_t base; /* where in the file the archive's offsets count from */
};

struct entry {
	uint64_t header; /* the offset of its local header, which its contents follow */
	uint64_t size;
	bool is_stored;
	struct cursor name;
};

typedef VEC(struct entry) entry_vec;

static uint16_t read_16(struct cursor *in)
{
	return le16toh(cursor_u16(in));
}

static uint32_t read_32(struct cursor *in)
{
	return le32toh(cursor_u32(in));
}

static uint64_t read_64(struct cursor *in)
{
	return le64toh(cursor_u64(in));
}

static struct cursor read_part(struct cursor *in, size_t size)
{
	const void *bytes = cursor_take(in, size);

	return cursor_over(bytes, bytes ? size : 0);
}

static bool read_signature(struct cursor *in, const char *signature)
{
	const void *bytes = cursor_take(in, strlen(signature));

	return bytes && memcmp(bytes, signature, strlen(signature)) == 0;
}

/* An end record is real if its comment reaches just to the end of the file. */
static bool is_end_record(struct cursor in)
{
	if (!read_signature(&in, END_RECORD))
		return false;
	cursor_take(&in, 16);
	size_t comment_size = read_16(&in);

	return comment_size == in.left;
}

/* The end record is `at` bytes into the tail, which is `tail_start` bytes into the file. */
static bool parse_end(struct cursor tail, uint64_t tail_start, size_t at,
		      struct directory *directory)
{
	struct cursor in = cursor_from(tail, at - END_RECORD_64_SIZE);
	uint64_t end = tail_start + at, offset;

	if (read_signature(&in, END_RECORD_64)) {
		end -= END_RECORD_64_SIZE;
		cursor_take(&in, 36); /* versions, disks and counts */
		directory->size = read_64(&in);
		offset = read_64(&in);
	} else {
		in = cursor_from(tail, at + 12);
		directory->size = read_32(&in);
		offset = read_32(&in);
	}
	directory->start = end - directory->size;
	directory->base = directory->start - offset;
	return directory->size <= MIN(end, MAX_DIRECTORY_SIZE) && offset <= directory->start;
}

static bool find_directory(int fd, struct directory *directory)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return false;
	uint64_t start = subtract_or_zero((uint64_t)status.st_size, LONGEST_TAIL);
	auto_free void *bytes = xmalloc(LONGEST_TAIL);
	struct cursor tail = cursor_over(bytes, file_read_at(fd, bytes, LONGEST_TAIL, start));

	for (size_t at = subtract_or_zero(tail.left, END_RECORD_SIZE - 1); at--;)
		if (is_end_record(cursor_from(tail, at)))
			return parse_end(tail, start, at, directory);
	return false;
}

static struct cursor find_extra_field(struct cursor fields, uint16_t wanted)
{
	while (fields.left) {
		uint16_t id = read_16(&fields);
		struct cursor field = read_part(&fields, read_16(&fields));

		if (id == wanted)
			return field;
	}
	return fields;
}

/* A number that does not fit in 32 bits is all ones, and the zip64 field has it instead. */
static uint64_t widen(uint32_t number, struct cursor *zip64)
{
	return number == UINT32_MAX ? read_64(zip64) : number;
}

static bool parse_entry(struct cursor *in, struct entry *entry)
{
	if (!read_signature(in, DIRECTORY_ENTRY))
		return false;
	cursor_take(in, 6); /* versions and flags */
	entry->is_stored = read_16(in) == METHOD_STORED;
	cursor_take(in, 8); /* its time and checksum */
	uint32_t stored_size = read_32(in), size = read_32(in);
	uint16_t name_size = read_16(in), extra_size = read_16(in), comment_size = read_16(in);

	cursor_take(in, 8); /* its disk and attributes */
	uint32_t header = read_32(in);

	entry->name = read_part(in, name_size);
	struct cursor zip64 = find_extra_field(read_part(in, extra_size), EXTRA_ZIP64);

	entry->size = widen(size, &zip64);
	entry->is_stored &= widen(stored_size, &zip64) == entry->size;
	entry->header = widen(header, &zip64);
	cursor_take(in, comment_size);
	return !in->failed;
}

/*
 * Only the local header tells where the contents start, since it has the padding. It is read only
 * if they have room to start on a page and end by `limit`, which spares most of the reads.
 */
static void add_if_mappable(int fd, const struct entry *entry, uint64_t limit,
			    zip_member_vec *members)
{
	uint64_t latest_start = subtract_or_zero(limit, entry->size) & -(uint64_t)ZIP_PAGE;
	uint8_t header[LOCAL_HEADER_SIZE];

	if (!entry->is_stored || !entry->size || latest_start <= entry->header)
		return;
	struct cursor in =
		cursor_over(header, file_read_at(fd, header, sizeof header, entry->header));

	if (!read_signature(&in, LOCAL_HEADER))
		return;
	cursor_take(&in, 22); /* what the directory has too */
	uint16_t name_size = read_16(&in), extra_size = read_16(&in);
	uint64_t start = entry->header + sizeof header + name_size + extra_size;

	if (start % ZIP_PAGE == 0 && start <= latest_start)
		vec_push(members, { start, entry->size,
				    xstrndup((const char *)entry->name.at, entry->name.left) });
}

void zip_list_mappable(int fd, zip_member_vec *members)
{
	struct directory directory;
	entry_vec entries = { 0 };

	if (!find_directory(fd, &directory))
		return;
	auto_free void *bytes = xmalloc(directory.size);
	struct cursor in =
		cursor_over(bytes, file_read_at(fd, bytes, directory.size, directory.start));

	for (struct entry entry; parse_entry(&in, &entry);) {
		if (entry.header >= directory.start - directory.base)
			continue;
		entry.header += directory.base;
		vec_push(&entries, entry);
	}
	vec_sort(&entries, compare_starts);
	vec_foreach(entry, &entries)
		add_if_mappable(fd, entry,
				entry == &vec_last(&entries) ? directory.start : entry[1].header,
				members);
	vec_free(&entries);
}

void zip_members_free(zip_member_vec *members)
{
	vec_foreach(member, members)
		free(member->name);
	vec_free(members);
}

const struct zip_member *zip_member_at(const zip_member_vec *members, uint64_t offset)
{
	size_t count = ranges_up_to(members, offset);
	const struct zip_member *member = count ? &members->items[count - 1] : NULL;

	return member && offset - member->start < member->size ? member : NULL;
}
