#include "cli/help.h"

#include "base/i18n.h"
#include "base/number.h"
#include "cli/option_table.h"

#include <limits.h>

enum {
	HELP_COLUMN = 28
};

void help_write(struct buffer *out)
{
	buffer_add(out,
		   _("Usage: heattop [OPTIONS] [-- COMMAND [ARG...]]\n"
		     "Shows which functions are hot, live. On the screen, ? lists the keys.\n"));
	for (const struct option_entry *entry = option_table; entry < option_table + option_count;
	     entry++) {
		size_t start = out->length;

		if (!entry->id)
			buffer_printf(out, "\n%s\n", _(entry->help));
		if (!entry->id || !entry->help)
			continue;
		if (entry->id <= UCHAR_MAX)
			buffer_printf(out, "  -%c%s", entry->id, entry->name ? ", " : "");
		if (entry->name)
			buffer_printf(out, "%s--%s", entry->id <= UCHAR_MAX ? "" : "      ",
				      entry->name);
		if (entry->value)
			buffer_printf(out, " %s", entry->value);
		buffer_printf(out, "%*s%s\n", MAX(1, HELP_COLUMN - (int)(out->length - start)), "",
			      _(entry->help));
	}
}
