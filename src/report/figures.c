#include "report/figures.h"

#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"
#include "report/labels.h"
#include "report/time_labels.h"

#include <inttypes.h>

void figures_add(struct figures *figures, enum figure figure)
{
	for (size_t i = 0; i < figures->count; i++)
		if (figures->items[i] == figure)
			return;
	figures->items[figures->count++] = figure;
}

bool columns_have_longest(const struct columns *columns)
{
	for (size_t i = 0; i < columns->chosen.count; i++)
		if (columns->chosen.items[i] == FIGURE_LONGEST)
			return true;
	return columns->longest;
}

static bool has_totals(const struct query *query)
{
	return !shape_has_keys(query->shape) ||
	       (query->totals && sort_keys_tell_code(&query->keys));
}

/* The rate is of the figure that orders the rows, and its heading says so if that is Total. */
static bool rates_are_of_self(const struct query *query)
{
	return !has_totals(query) ||
	       (shape_has_keys(query->shape) && query->order == ORDER_BY_SELF);
}

struct figures figures_shown(const struct columns *columns, const struct result *result,
			     const struct query *query)
{
	static const struct figures usual = { { FIGURE_SELF, FIGURE_TOTAL, FIGURE_RATE }, 3 };
	const struct figures *wanted = columns->chosen.count ? &columns->chosen : &usual;
	struct figures shown = { { FIGURE_CHANGE, FIGURE_BEFORE }, result->compared ? 2 : 0 };

	for (size_t i = 0; i < wanted->count; i++)
		if (wanted->items[i] != FIGURE_TOTAL || has_totals(query))
			figures_add(&shown, wanted->items[i]);
	if (columns->longest || query->by_longest)
		figures_add(&shown, FIGURE_LONGEST);
	if (columns->samples)
		figures_add(&shown, FIGURE_SAMPLES);
	if (columns->period)
		figures_add(&shown, FIGURE_PERIOD);
	return shown;
}

int figure_width(const struct columns *columns, size_t index, const struct result *result,
		 const struct query *query, int least)
{
	enum figure figure = figures_shown(columns, result, query).items[index];

	if (figure == FIGURE_PERIOD)
		least = MAX(least, snprintf(NULL, 0, " %" PRIu64, result->window.all.weight));
	return columns->widths[index]
		       ? columns->widths[index]
		       : MAX(least, text_width(figure_title(figure, result, query)) + 1);
}

const char *figure_title(enum figure figure, const struct result *result, const struct query *query)
{
	static const char *const titles[] = {
		[FIGURE_CHANGE] = N_("Change"),   [FIGURE_BEFORE] = N_("Before"),
		[FIGURE_SELF] = N_("Self"),       [FIGURE_TOTAL] = N_("Total"),
		[FIGURE_SAMPLES] = N_("Samples"), [FIGURE_PERIOD] = N_("Period"),
		[FIGURE_LONGEST] = N_("Longest"),
	};

	if (figure != FIGURE_RATE)
		return _(titles[figure]);
	if (rates_are_of_self(query))
		return label_rate_title(result, query_is_of_waits(query));
	return query_is_of_waits(query)      ? _("Threads(total)")
	       : result_counts_cores(result) ? _("Cores(total)")
					     : _("Per s(total)");
}

void figure_label(struct buffer *out, enum figure figure, const struct result *result,
		  const struct query *query, const struct row *row, int decimals)
{
	struct ranking ranking = row_ranking(query, row);
	struct change change = row_change(result, query, row);
	const struct amount *own = row->role == ROW_GROUP ? &row->self : &row->total;

	switch (figure) {
	case FIGURE_CHANGE:
		buffer_add(out, change.significant ? "" : "~");
		label_rate(out, result, change.rate, true);
		break;
	case FIGURE_BEFORE:
		label_rate(out, result, result_rate(result, &result->baseline, ranking.before),
			   false);
		break;
	case FIGURE_SELF:
		if (row->self.weight || row->role == ROW_GROUP)
			buffer_printf(out, "%.*f%%", decimals, result_percent(result, &row->self));
		break;
	case FIGURE_TOTAL:
		buffer_printf(out, "%.*f%%", decimals, result_percent(result, &row->total));
		break;
	case FIGURE_RATE:
		/* The callers below a row have no Self. */
		if (row->role == ROW_GROUP || !rates_are_of_self(query))
			label_rate(out, result, result_rate(result, &result->window, ranking.now),
				   false);
		break;
	case FIGURE_LONGEST:
		if (result->has_longest)
			label_duration(out, row->stretches.longest);
		else
			buffer_add(out, UNKNOWN_FIGURE);
		break;
	default:
		if (figure == FIGURE_PERIOD && result->event.lacks_periods)
			buffer_add(out, UNKNOWN_FIGURE);
		else
			buffer_printf(out, "%" PRIu64,
				      figure == FIGURE_PERIOD ? own->weight : own->samples);
		break;
	}
}
