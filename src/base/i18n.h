/* Marks text for people. Machine formats never pass through here. */
#pragma once

#include <libintl.h>
#include <locale.h>

#define _(text) gettext(text)
#define N_(text) text

/* Makes this thread's text untranslated, or not, until language_restore(). */
struct language {
	locale_t before, own;
};

static inline struct language language_choose(int untranslated)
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
