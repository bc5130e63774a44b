#include "report/folded.h"

#include "base/text.h"

#include <inttypes.h>

static void add_frame(struct buffer *line, const struct row *row)
{
	static const char *const suffixes[] = { [CODE_USER] = "",
						[CODE_KERNEL] = "_[k]",
						[CODE_JIT] = "_[j]",
						[CODE_LABEL] = "",
						[CODE_WORK] = "" };
	bool is_frame = row->role == ROW_FRAME;

	buffer_add(line, is_frame ? ";" : "");
	size_t start = line->length;

	text_clean_utf8(line, is_frame ? row->facts.symbol : row->facts.comm);
	for (char *separator = line->bytes + start; (separator = strchr(separator, ';'));)
		*separator = ':';
	if (is_frame)
		buffer_add(line, row->facts.inlined || row->facts.ran_inlined
					 ? "_[i]"
					 : suffixes[row->facts.kind]);
}

void write_folded(const struct report *report, struct buffer *out)
{
	auto_buffer struct buffer line = { 0 };
	VEC(size_t) lengths = { 0 }; /* of the line above each depth */

	vec_foreach(row, &report->result->rows) {
		uint64_t weight = query_is_of_waits(report->query)
					  ? (row->self.weight + MICROSECOND / 2) / MICROSECOND
					  : row->self.samples;

		vec_extend(&lengths, (size_t)row->depth + 2);
		buffer_truncate(&line, lengths.items[row->depth]);
		add_frame(&line, row);
		lengths.items[row->depth + 1] = line.length;
		if (weight)
			buffer_printf(out, "%s %" PRIu64 "\n", line.bytes, weight);
	}
	vec_free(&lengths);
}
