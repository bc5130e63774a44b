#include "ui/scrolling.h"

#include "base/number.h"

bool move_cursor(enum action action, int *cursor, int count, int page)
{
	const int steps[] = {
		[ACTION_UP] = -1,          [ACTION_DOWN] = 1,       [ACTION_PAGE_UP] = -page,
		[ACTION_PAGE_DOWN] = page, [ACTION_FIRST] = -count, [ACTION_LAST] = count,
	};

	if (action < ACTION_UP || action > ACTION_LAST)
		return false;
	*cursor = CLAMP(*cursor + steps[action], 0, count - 1);
	return true;
}

int scroll_to_cursor(int top, int cursor, int count, int page)
{
	top = CLAMP(top, cursor - page + 1, cursor);
	return CLAMP(top, 0, count - page);
}
