#include "debuginfo/source_text.h"

#include "base/text.h"
#include "os/file.h"

#include <errno.h>
#include <sys/stat.h>

enum {
	TAB_WIDTH = 8,
	LONGEST_LINE = 1000, /* characters */
};

int source_text_read(struct source_text *text, int fd)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return errno;
	if ((uint64_t)status.st_size > MAX_SOURCE_SIZE)
		return EFBIG;
	char *bytes = text->bytes = xcalloc((size_t)status.st_size + 1, 1);
	size_t size = file_read_at(fd, bytes, (size_t)status.st_size, 0);
	size_t start = text_mark_length(bytes);

	for (size_t at = start; start < size; at++) {
		if (at < size && bytes[at] != '\n' && bytes[at] != '\r')
			continue;
		vec_push(&text->line_starts, (uint32_t)start);
		bool is_pair = bytes[at] == '\r' && bytes[at + 1] == '\n';

		bytes[at] = '\0';
		at += is_pair;
		start = at + 1;
	}
	return 0;
}

void source_text_deinit(struct source_text *text)
{
	free(text->bytes);
	vec_free(&text->line_starts);
}

char *source_text_join(const struct source_text *text)
{
	struct buffer whole = { 0 };

	vec_foreach(start, &text->line_starts) {
		buffer_add(&whole, text->bytes + *start);
		buffer_add(&whole, "\n");
	}
	return buffer_take(&whole);
}

bool source_text_line(const struct source_text *text, int number, struct buffer *out)
{
	if (number < 1 || (size_t)number > text->line_starts.count)
		return false;
	const char *at = text->bytes + text->line_starts.items[number - 1];

	for (int column = 0; *at && column < LONGEST_LINE;) {
		uint32_t character;
		size_t length = utf8_decode(at, &character);
		int width = *at == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
		unsigned char byte = (unsigned char)*at;

		if (byte == '\t' || byte == '\f')
			buffer_printf(out, "%*s", width, "");
		else if (length)
			buffer_append(out, at, length);
		else /* Latin-1 */
			buffer_printf(out, "%c%c", 0xc0 | byte >> 6, 0x80 | (byte & 0x3f));
		column += width;
		at += length ? length : 1;
	}
	buffer_add(out, *at ? "..." : "");
	return true;
}
