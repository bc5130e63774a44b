/* Spends a half, a third and a sixth of its time in three functions: for ever, or for N rounds. */
#include "work.h"

#ifdef IMPOSTOR /* the same code under other names */
#define half impostor_a
#define third impostor_b
#define sixth impostor_c
#endif

static REAL void half(long unit)
{
	spin(3 * unit);
}

static REAL void third(long unit)
{
	spin(2 * unit);
}

static REAL void sixth(long unit)
{
	spin(unit);
}

int main(int count, char **arguments)
{
	long rounds = count > 1 ? strtol(arguments[1], NULL, 10) : -1;
	unsigned noise = 1;

	if (rounds < 0)
		announce();
	for (long round = 0; round != rounds; round++) {
		/* Rounds whose lengths follow any pattern can fall in step with the samples. */
		long unit = 10000 + (long)((noise = noise * 1664525 + 1013904223) >> 16) % 10007;

		half(unit);
		third(unit);
		sixth(unit);
	}
	return 0;
}
