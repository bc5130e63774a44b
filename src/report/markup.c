#include "report/markup.h"

#include "base/text.h"

/* XML has no way to write U+FFFE and U+FFFF. */
void markup_add_text(struct buffer *out, const char *text)
{
	auto_buffer struct buffer clean = { 0 };

	text_clean_utf8(&clean, text);
	for (const char *at = buffer_text(&clean); *at; at++) {
		if (strchr("<>&\"'", *at)) {
			buffer_printf(out, "&#%d;", *at);
		} else if (text_after(at, "\xef\xbf\xbe") || text_after(at, "\xef\xbf\xbf")) {
			buffer_printf(out, "\\xef\\xbf\\x%02x", (unsigned char)at[2]);
			at += 2;
		} else {
			buffer_append(out, at, 1);
		}
	}
}
