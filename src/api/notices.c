#include "api/notices.h"

#include "base/i18n.h"
#include "base/text.h"

#include <stdarg.h>

enum {
	MAX_NOTICES = 100
};

static void reword(char **text, const char *format, va_list arguments)
{
	va_list copy;

	free(*text);
	va_copy(copy, arguments);
	if (vasprintf(text, format, copy) < 0)
		abort();
	va_end(copy);
}

void notices_set(struct notices *notices, const char *topic, const char *format, ...)
{
	size_t at = 0;
	va_list arguments;

	while (at < notices->list.count && !text_equal(notices->list.items[at].topic, topic))
		at++;
	if (at == MAX_NOTICES)
		return;
	if (at == notices->list.count)
		vec_push(&notices->list, { xstrdup(topic) });
	va_start(arguments, format);
	reword(&notices->list.items[at].text, _(format), arguments);
	reword(&notices->list.items[at].untranslated, format, arguments);
	va_end(arguments);
}

void notices_deinit(struct notices *notices)
{
	vec_foreach(notice, &notices->list) {
		free(notice->topic);
		free(notice->text);
		free(notice->untranslated);
	}
	vec_free(&notices->list);
}
