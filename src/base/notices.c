#include "base/notices.h"

#include <stdarg.h>

enum {
	MAX_NOTICES = 100
};

void notices_set(struct notices *notices, const char *topic, const char *format, ...)
{
	va_list arguments;
	char text[2048];

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	vec_foreach(notice, &notices->list) {
		if (strcmp(notice->topic, topic) == 0) {
			free(notice->text);
			notice->text = xstrdup(text);
			return;
		}
	}
	if (notices->list.count < MAX_NOTICES)
		vec_push(&notices->list, { xstrdup(topic), xstrdup(text) });
}

void notices_deinit(struct notices *notices)
{
	vec_foreach(notice, &notices->list) {
		free(notice->topic);
		free(notice->text);
	}
	vec_free(&notices->list);
}
