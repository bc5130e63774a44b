/* Translation of text for people, by gettext. Machine formats are never translated. */
#pragma once

#include <libintl.h>
#include <locale.h>
#include <stdbool.h>

#define _(text) gettext(text)
#define N_(text) text

/* If the condition holds, this thread's text is untranslated until the end of the block. */
#define UNTRANSLATED_IF(condition)                                                    \
	__attribute__((cleanup(language_restore), unused)) struct language language = \
		language_choose(condition)

struct language {
	locale_t before, own;
};

static inline struct language language_choose(bool untranslated)
{
	locale_t own = untranslated ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;

	return (struct language){ uselocale(own), own };
}

static inline void language_restore(struct language *language)
{
	uselocale(language->before);
	if (language->own)
		freelocale(language->own);
}
