#include "store/allowance.h"

#include "base/number.h"

/* At the default bounds or below. It grows with the disk that is given for each day. */
#define BYTES_A_DAY 44e6

#define SAVED_FOR HOUR
#define SPENT_WITHIN (5 * MINUTE)
/* A new file costs much at once, and the slices after it must not go nearly empty for that. */
#define REPAID_WITHIN (30 * MINUTE)

enum {
	LEAST_CELLS = 32,
	MOST_CELLS = 100000,
	SLICES_OF_STORE = 64, /* the smallest store has room for this many */
};

void allowance_init(struct allowance *allowance, const struct store_settings *settings)
{
	double plenty = (double)settings->keep_size / DEFAULT_KEEP_SIZE * DEFAULT_KEEP /
			(double)settings->keep;
	double rate = BYTES_A_DAY / to_seconds(DAY) * MAX(plenty, 1);
	double most = rate * to_seconds(SAVED_FOR);

	*allowance = (struct allowance){ rate, most, most,
					 (double)settings->keep_size / SLICES_OF_STORE, 16 };
}

size_t allowance_grant(struct allowance *allowance, uint64_t length)
{
	double earned = allowance->rate * to_seconds(length);
	double within = allowance->credit > 0 ? SPENT_WITHIN : REPAID_WITHIN;
	double saved = allowance->credit * MIN((double)length / within, 1);
	double cells = MIN(earned + saved, allowance->most_at_once) / allowance->bytes_per_cell;

	allowance->credit = MIN(allowance->credit + earned, allowance->most_credit);
	return (size_t)CLAMP(cells, LEAST_CELLS, MOST_CELLS);
}

void allowance_spend(struct allowance *allowance, size_t bytes, size_t cells)
{
	allowance->credit -= (double)bytes;
	/* With fewer, the bytes are mostly those that every part has. */
	if (cells >= LEAST_CELLS / 2)
		allowance->bytes_per_cell +=
			((double)bytes / (double)cells - allowance->bytes_per_cell) / 8;
}
