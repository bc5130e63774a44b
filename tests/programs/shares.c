/* Spends a half, a third and a sixth of its time in three functions: for ever, or for N rounds. */
#include "work.h"

#ifdef IMPOSTOR /* the same code under other names */
#define half impostor_a
#define third impostor_b
#define sixth impostor_c
#endif

static REAL void half(void)
{
	spin(45007);
}

static REAL void third(void)
{
	spin(30013);
}

static REAL void sixth(void)
{
	spin(15013);
}

int main(int count, char **arguments)
{
	long rounds = count > 1 ? strtol(arguments[1], NULL, 10) : -1;

	if (rounds < 0)
		announce();
	for (long round = 0; round != rounds; round++) {
		half();
		third();
		sixth();
	}
	return 0;
}
