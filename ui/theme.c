#include "ui/theme.h"

#include "base/number.h"
#include "base/text.h"

enum pair {
	PAIR_HOT = 1,
	PAIR_WARM,
	PAIR_COLD,
	PAIR_USER,
	PAIR_USER_OTHER,
	PAIR_KERNEL,
	PAIR_JIT,
	PAIR_INLINED,
	PAIR_NEUTRAL,
	PAIR_GREW,
	PAIR_SHRANK,
	PAIR_MATCH,
	PAIR_COUNT
};

/* For terminals of 8 and of 256 colours. The first three colour text, and the rest backgrounds. */
static const struct {
	short few, many;
} colours[PAIR_COUNT] = {
	[PAIR_HOT] = { COLOR_RED, 196 },           [PAIR_WARM] = { COLOR_MAGENTA, 166 },
	[PAIR_COLD] = { COLOR_GREEN, 32 },         [PAIR_USER] = { COLOR_YELLOW, 222 },
	[PAIR_USER_OTHER] = { COLOR_YELLOW, 221 }, [PAIR_KERNEL] = { COLOR_RED, 209 },
	[PAIR_JIT] = { COLOR_GREEN, 114 },         [PAIR_INLINED] = { COLOR_CYAN, 116 },
	[PAIR_NEUTRAL] = { COLOR_WHITE, 250 },     [PAIR_GREW] = { COLOR_RED, 203 },
	[PAIR_SHRANK] = { COLOR_CYAN, 75 },        [PAIR_MATCH] = { COLOR_MAGENTA, 213 },
};

static bool start_colours(void)
{
	const char *refusal = getenv("NO_COLOR");

	if ((refusal && *refusal) || !has_colors() || start_color() != OK ||
	    use_default_colors() != OK)
		return false;
	for (int pair = PAIR_HOT; pair < PAIR_COUNT; pair++) {
		short colour = (short)(COLORS >= 256 ? colours[pair].many : colours[pair].few);

		if (pair < PAIR_USER)
			init_pair((short)pair, colour, -1);
		else
			init_pair((short)pair, COLORS >= 256 ? 16 : COLOR_BLACK, colour);
	}
	return true;
}

void theme_init(struct theme *theme)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const marks[] = { " ", "_", ".", "-", "=", "+", "*", "#", "@" };

	if (locale_is_utf8())
		*theme = (struct theme){ start_colours(),
					 blocks,
					 "…",
					 " › ",
					 "▸",
					 "▾",
					 "↑",
					 "↓",
					 "×",
					 "→",
					 "│",
					 "┌",
					 "└",
					 "┊",
					 "░",
					 "└" };
	else
		*theme = (struct theme){ start_colours(),
					 marks,
					 "~",
					 " > ",
					 "+",
					 "-",
					 "^",
					 "v",
					 "x",
					 ">",
					 "|",
					 ",",
					 "`",
					 ":",
					 "/",
					 "|" };
}

static attr_t either(const struct theme *theme, enum pair pair, attr_t without_colours)
{
	return theme->colours ? (attr_t)COLOR_PAIR(pair) : without_colours;
}

attr_t theme_heat(const struct theme *theme, double share)
{
	if (share >= 20)
		return either(theme, PAIR_HOT, A_NORMAL) | A_BOLD;
	if (share >= 5)
		return either(theme, PAIR_HOT, A_BOLD);
	return share >= 0.5 ? either(theme, PAIR_WARM, A_NORMAL) : A_NORMAL;
}

attr_t theme_change(const struct theme *theme, struct change change)
{
	return change.significant ? either(theme, change.rate > 0 ? PAIR_HOT : PAIR_COLD, A_BOLD)
				  : A_DIM;
}

attr_t theme_warning(const struct theme *theme)
{
	return either(theme, PAIR_WARM, A_NORMAL) | A_BOLD;
}

attr_t theme_source(const struct theme *theme)
{
	return either(theme, PAIR_COLD, A_BOLD);
}

attr_t theme_lane(const struct theme *theme, struct lane_cell cell)
{
	if (cell.fill < LANE_PARTLY)
		return A_DIM;
	if (cell.reason == REASON_RUNQUEUE || cell.reason == REASON_THROTTLED)
		return either(theme, PAIR_HOT, A_NORMAL);
	return either(theme, cell.reason ? PAIR_COLD : PAIR_WARM, A_NORMAL);
}

const char *theme_bar(const struct theme *theme, double value, double tallest)
{
	if (value <= 0 || tallest <= 0)
		return theme->bars[0];
	return theme->bars[CLAMP((int)(value / tallest * BAR_LEVELS + 0.5), 1, BAR_LEVELS)];
}

attr_t theme_flame(const struct theme *theme, const struct row *row)
{
	static const enum pair pairs[] = { [CODE_KERNEL] = PAIR_KERNEL,
					   [CODE_JIT] = PAIR_JIT,
					   [CODE_LABEL] = PAIR_NEUTRAL,
					   [CODE_WORK] = PAIR_NEUTRAL };

	if (row->role == ROW_GROUP)
		return either(theme, PAIR_NEUTRAL, A_NORMAL);
	if (row->facts.inlined)
		return either(theme, PAIR_INLINED, A_NORMAL);
	if (row->facts.kind == CODE_USER)
		return either(theme,
			      hash_string(row->facts.symbol) & 1 ? PAIR_USER : PAIR_USER_OTHER,
			      A_NORMAL);
	return either(theme, pairs[row->facts.kind], A_NORMAL);
}

attr_t theme_flame_change(const struct theme *theme, struct change change)
{
	if (!change.significant)
		return either(theme, PAIR_NEUTRAL, A_DIM);
	return change.rate > 0 ? either(theme, PAIR_GREW, A_BOLD)
			       : either(theme, PAIR_SHRANK, A_NORMAL);
}

attr_t theme_flame_match(const struct theme *theme)
{
	return either(theme, PAIR_MATCH, A_BOLD | A_UNDERLINE);
}
