/* A library whose hot function is named by -DHOT=name. */
#include "work.h"

#ifndef HOT
#define HOT hot
#endif

void plugin_run(void);

static REAL void HOT(void)
{
	spin(5000000);
}

void plugin_run(void)
{
	HOT();
	NO_TAIL_CALL();
}
