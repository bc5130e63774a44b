/*
 * The terminal descriptions that the portable heattop carries, for a machine that lacks its own.
 * ncurses takes a whole description in place of a folder in $TERMINFO. It is given one through
 * getenv(), as the environment cannot be changed while threads run, and is the command's too.
 */
#include "base/text.h"
#include "packaging/portable/wrap.h"

#include <curses.h>

DECLARE_WRAPPED(getenv);
DECLARE_WRAPPED(newterm);

/* As describe-terminals prints them. */
__asm__(".pushsection .rodata\n"
	"terminals: .incbin \"" TERMINALS_PATH "\"\n"
	".popsection");
extern const char terminals[];

/* Only the thread that opens the screen asks for it. */
static const char *offered;

static const char *next_string(const char *string)
{
	return string + strlen(string) + 1;
}

static const char *description_of(const char *wanted)
{
	for (const char *name = terminals; *name; name = next_string(next_string(name)))
		if (text_equal(name, wanted))
			return next_string(name);
	return NULL;
}

char *WRAPPER(getenv)(const char *name)
{
	return text_equal(name, "TERMINFO") && offered ? (char *)offered : REAL(getenv)(name);
}

SCREEN *WRAPPER(newterm)(const char *type, FILE *output, FILE *input)
{
	SCREEN *screen = REAL(newterm)(type, output, input);
	const char *name = type ? type : getenv("TERM");

	if (!screen && name && (offered = description_of(name)))
		screen = REAL(newterm)(type, output, input);
	return screen;
}
