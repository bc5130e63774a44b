/* Functions with the same code, for a linker to fold. One never runs. */
#include "work.h"

#define TWIN(name)                     \
	REAL void name(void)           \
	{                              \
		spin(SEVERAL_PERIODS); \
	}

TWIN(a_idle)
TWIN(often)
TWIN(seldom)

/* No call through a pointer says which function it is for. */
void (*volatile pointer)(void) = seldom;

int main(int count, char **arguments)
{
	announce();
	if (count > 1)
		for (;;)
			a_idle();
	for (;;) {
		often();
		often();
		seldom();
		pointer();
	}
}
