/*
 * Two units, by -DSECOND, with the entries that DWARF has most trouble placing: calls inlined within
 * each other, in a namespace and a lambda, with scattered ranges and a cold part.
 */
#include <stdlib.h>

#define INLINED inline __attribute__((always_inline))

namespace shapes {

struct grid {
	volatile long *cells;

	INLINED long inner(long at) const
	{
		if (__builtin_expect(cells[at] < 0, 0))
			abort();
		return cells[at] * cells[at + 1];
	}

	template <typename Step> INLINED long outer(long count, Step step) const
	{
		long sum = 0;

		for (long at = 0; at < count; at++)
			sum += step(inner(at));
		return sum;
	}
};

long second(grid cells, long count);

#ifdef SECOND
long second(grid cells, long count)
{
	return cells.outer(count, [&](long value) { return value & 1 ? cells.inner(value) : 7; });
}
#endif

}

#ifndef SECOND
int main(int count, char **)
{
	static volatile long cells[64];
	shapes::grid grid = { cells };

	return (int)grid.outer(count, [&](long value) { return shapes::second(grid, value) + 1; });
}
#endif
