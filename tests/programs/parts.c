/* Functions that gcc lays out in several parts. Each of the two takes half of the time. */
#include "work.h"

volatile int always = 1;

REAL __attribute__((cold)) void complain(void)
{
	NO_TAIL_CALL();
}

REAL void parse(void)
{
	spin(SEVERAL_PERIODS);
	if (always) {
		complain();
		spin(SEVERAL_PERIODS);
		complain();
	}
	NO_TAIL_CALL();
}

/* As gcc names the rest of a function whose beginning it wants to inline. */
static REAL void rest_of_check(void) __asm__("check.part.0");

static void rest_of_check(void)
{
	spin(2 * SEVERAL_PERIODS);
}

REAL void check(void)
{
	if (always)
		rest_of_check();
	NO_TAIL_CALL();
}

int main(void)
{
	announce();
	for (;;) {
		parse();
		check();
	}
}
