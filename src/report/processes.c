#include "report/processes.h"

#include "api/task_names.h"
#include "base/i18n.h"
#include "base/number.h"
#include "base/text.h"

static int compare_rows(const void *a, const void *b)
{
	const struct facts *x = &(*(const struct row *const *)a)->facts,
			   *y = &(*(const struct row *const *)b)->facts;
	int order = strcmp(x->process_name, y->process_name);

	return order ? order : COMPARE(x->process, y->process);
}

static int compare_groups(const void *a, const void *b)
{
	const struct process_group *x = a, *y = b;
	int order = COMPARE(y->amount.weight, x->amount.weight);

	return order ? order : strcmp(x->name, y->name);
}

process_group_vec group_processes(const struct result *result)
{
	VEC(const struct row *) rows = { 0 };
	process_group_vec groups = { 0 };

	vec_foreach(row, &result->rows)
		if (!row->depth && row->self.weight)
			vec_push(&rows, row);
	vec_sort(&rows, compare_rows);
	vec_foreach(row, &rows) {
		const struct facts *facts = &(*row)->facts;

		if (!groups.count || !text_equal(vec_last(&groups).name, facts->process_name))
			vec_push(&groups, { facts->process_name, facts->pid });
		vec_last(&groups).count += row == rows.items || compare_rows(row - 1, row) != 0;
		amount_add(&vec_last(&groups).amount, &(*row)->self);
	}
	vec_free(&rows);
	vec_sort(&groups, compare_groups);
	return groups;
}

void label_process_group(struct buffer *out, const struct process_group *group)
{
	label_task(out, group->name, group->count == 1 ? group->pid : -1);
	if (group->count > 1)
		buffer_printf(out, ngettext(" (%zu process)", " (%zu processes)", group->count),
			      group->count);
}
