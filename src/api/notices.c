#include "api/notices.h"

#include "base/clock.h"
#include "base/i18n.h"
#include "base/log.h"
#include "base/text.h"

#include <stdarg.h>

static char *fill_in(const char *format, va_list arguments)
{
	va_list copy;
	char *text;

	va_copy(copy, arguments);
	if (vasprintf(&text, format, copy) < 0)
		abort();
	va_end(copy);
	return text;
}

static struct notice *find(struct notices *notices, const char *topic)
{
	vec_foreach(notice, &notices->list)
		if (text_equal(notice->topic, topic))
			return notice;
	return NULL;
}

static void release(struct notice *notice)
{
	free(notice->topic);
	free(notice->text);
	free(notice->untranslated);
}

static void make_room(struct notices *notices)
{
	struct notice *least_needed = notices->list.items;

	if (notices->list.count < MAX_NOTICES)
		return;
	vec_foreach(notice, &notices->list)
		if (notice->ended_at < least_needed->ended_at)
			least_needed = notice;
	release(least_needed);
	vec_remove(&notices->list, (size_t)(least_needed - notices->list.items), 1);
}

void notices_set(struct notices *notices, const char *topic, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct notice fresh = { xstrdup(topic), fill_in(_(format), arguments),
				fill_in(format, arguments), FOREVER };

	va_end(arguments);
	pthread_mutex_lock(&notices->mutex);
	struct notice *old = find(notices, topic);

	if (!old || old->ended_at != FOREVER || !text_equal(old->untranslated, fresh.untranslated))
		log_warning("%s", fresh.untranslated);
	if (old) {
		release(old);
		*old = fresh;
	} else {
		make_room(notices);
		vec_push(&notices->list, fresh);
	}
	pthread_mutex_unlock(&notices->mutex);
}

void notices_end(struct notices *notices, const char *topic, uint64_t time)
{
	pthread_mutex_lock(&notices->mutex);
	struct notice *notice = find(notices, topic);

	if (notice && notice->ended_at == FOREVER) {
		notice->ended_at = time;
		log_info("no longer so: %s", notice->untranslated);
	}
	pthread_mutex_unlock(&notices->mutex);
}

void notices_list(struct notices *notices, uint64_t since, bool untranslated, string_vec *texts)
{
	pthread_mutex_lock(&notices->mutex);
	vec_foreach(notice, &notices->list) {
		const char *text = untranslated ? notice->untranslated : notice->text;

		if (notice->ended_at > since)
			string_vec_add_once(texts, text);
	}
	pthread_mutex_unlock(&notices->mutex);
}

void notices_deinit(struct notices *notices)
{
	vec_foreach(notice, &notices->list)
		release(notice);
	vec_free(&notices->list);
}
