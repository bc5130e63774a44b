#include "report/markup.h"

#include "base/text.h"

void markup_add_text(struct buffer *out, const char *text)
{
	auto_buffer struct buffer clean = { 0 };

	text_clean_utf8(&clean, text);
	for (const char *at = buffer_text(&clean); *at; at++)
		if (strchr("<>&\"'", *at))
			buffer_printf(out, "&#%d;", *at);
		else
			buffer_append(out, at, 1);
}
