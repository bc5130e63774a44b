/*
 * Like a server, it works at the end of a long chain of calls. Of that work, checksum() has 80%,
 * inlined into two hosts, and the function with a long name has the rest.
 *
 * Usage: trunk busy | branching | asleep | quiet [MORE_PROCESSES]
 */
#include "work.h"

#define INLINED static inline __attribute__((always_inline))

static long unit;
static unsigned noise = 1;

INLINED void checksum(long turns)
{
	spin(turns);
}

static REAL void read_header(void)
{
	checksum(unit);
}

static REAL void read_body(void)
{
	checksum(3 * unit);
}

static REAL void write_the_answer_to_the_client_in_chunks(void)
{
	spin(unit);
}

static REAL void serve(void)
{
	read_header();
	read_body();
	write_the_answer_to_the_client_in_chunks();
	NO_TAIL_CALL();
}

static REAL void doze(void)
{
	usleep(20000);
	NO_TAIL_CALL();
}

static REAL void aside(void)
{
	spin(unit / 2);
}

static void (*work)(void) = serve;
static int has_branches;

/* Each level may also spend a share of its own, so that no chain can be folded. */
#define LEVEL(name, callee)         \
	static REAL void name(void) \
	{                           \
		if (has_branches)   \
			aside();    \
		callee();           \
		NO_TAIL_CALL();     \
	}
#define FIVE_LEVELS(name, callee) \
	LEVEL(name##5, callee)    \
	LEVEL(name##4, name##5)   \
	LEVEL(name##3, name##4) LEVEL(name##2, name##3) LEVEL(name##1, name##2)

FIVE_LEVELS(filter, work)
FIVE_LEVELS(phase, filter1)
FIVE_LEVELS(handler, phase1)
FIVE_LEVELS(event, handler1)

static void busy(void)
{
	unit = 10000 + (long)((noise = noise * 1664525 + 1013904223) >> 16) % 10007;
	event1();
	NO_TAIL_CALL();
}

static void branching(void)
{
	has_branches = 1;
	busy();
}

static void asleep(void)
{
	work = doze;
	busy();
}

static void quiet(void)
{
	for (int i = 0; i < 4; i++)
		busy();
	doze();
}

int main(int count, char **arguments)
{
	static const struct mode modes[] = {
		{ "busy", busy },
		{ "branching", branching },
		{ "asleep", asleep },
		{ "quiet", quiet },
		{ NULL },
	};

	for (long more = count > 2 ? strtol(arguments[2], NULL, 10) : 0; more > 0 && fork(); more--)
		;
	return repeat(modes, arguments);
}
