/* A library whose hot function is named by -DHOT=name. */
#include "work.h"

#ifndef TURNS
#define TURNS 5000000
#endif
#ifndef HOT
#define HOT hot
#endif

void plugin_run(void);

static REAL void HOT(void)
{
	spin(TURNS);
}

void plugin_run(void)
{
	HOT();
	NO_TAIL_CALL();
}
