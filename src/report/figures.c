#include "report/figures.h"

#include "base/i18n.h"
#include "report/labels.h"

#include <inttypes.h>

bool figure_is_shown(enum figure figure, const struct result *result, const struct query *query,
		     bool show_samples)
{
	switch (figure) {
	case FIGURE_CHANGE:
	case FIGURE_BEFORE:
		return result->compared;
	case FIGURE_TOTAL:
		return query->shape > SHAPE_HIERARCHY ||
		       (query->totals && sort_keys_tell_code(&query->keys));
	case FIGURE_SAMPLES:
		return show_samples;
	default:
		return true;
	}
}

const char *figure_title(enum figure figure, const struct result *result, const struct query *query)
{
	static const char *const titles[] = {
		[FIGURE_CHANGE] = N_("Change"),   [FIGURE_BEFORE] = N_("Before"),
		[FIGURE_SELF] = N_("Self"),       [FIGURE_TOTAL] = N_("Total"),
		[FIGURE_SAMPLES] = N_("Samples"),
	};

	return figure == FIGURE_RATE ? label_rate_title(result, query->event == WAIT_EVENT)
				     : _(titles[figure]);
}

void figure_label(struct buffer *out, enum figure figure, const struct result *result,
		  const struct query *query, const struct row *row, int decimals)
{
	struct ranking ranking = row_ranking(query, row);
	struct change change = row_change(result, query, row);

	switch (figure) {
	case FIGURE_CHANGE:
		buffer_add(out, change.significant ? "" : "~");
		label_rate(out, result, change.rate, true);
		break;
	case FIGURE_BEFORE:
		label_rate(out, result, result_rate(result, ranking.before, result->baseline.span),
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
		label_rate(out, result, result_rate(result, ranking.now, result->window.span),
			   false);
		break;
	default:
		buffer_printf(out, "%" PRIu64,
			      (row->role == ROW_GROUP ? row->self : row->total).samples);
		break;
	}
}
