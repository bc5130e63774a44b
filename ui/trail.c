#include "ui/trail.h"

#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"

void trail_init(struct trail *trail, struct view_position first)
{
	*trail = (struct trail){ 0 };
	vec_push(&trail->crumbs, { .label = _("all"), .position = first });
}

void trail_deinit(struct trail *trail)
{
	vec_free(&trail->crumbs);
	arena_deinit(&trail->strings);
}

static const char *keep(struct trail *trail, const char *text)
{
	return text ? arena_string(&trail->strings, text) : NULL;
}

void trail_go(struct trail *trail, struct view_position position, const char *label)
{
	if (!label && !vec_last(&trail->crumbs).label)
		trail->crumbs.count--;
	position.focus_dso = keep(trail, position.focus_dso);
	position.focus_symbol = keep(trail, position.focus_symbol);
	vec_push(&trail->crumbs, { .label = keep(trail, label), .position = position });
}

/* A zoom is named once, as "thread redis (7)" or "libc.so.6". */
static const char *zoom_label(struct trail *trail, const struct row *row, enum sort_key key)
{
	static const char *const words[KEY_COUNT] = {
		[KEY_COMM] = N_("command "),      [KEY_TID] = N_("thread "),
		[KEY_TGID] = N_("process "),      [KEY_CPU] = N_("CPU "),
		[KEY_CGROUP] = N_("cgroup "),     [KEY_DSO_DADDR] = N_("data in "),
		[KEY_SYMBOL_DADDR] = N_("data "),
	};
	auto_buffer struct buffer label = { 0 };

	buffer_add(&label, words[key] ? _(words[key]) : "");
	label_key(&label, row, key);
	return arena_string(&trail->strings, buffer_text(&label));
}

bool trail_zoom(struct trail *trail, const struct row *row, enum sort_key key)
{
	struct crumb crumb = { CRUMB_ZOOM, zoom_label(trail, row, key), *trail_position(trail), key,
			       *row };

	vec_foreach(old, &trail->crumbs)
		if (old->kind == CRUMB_ZOOM && old->key == key &&
		    text_equal(old->label, crumb.label))
			return false;
	crumb.row.comm = keep(trail, row->comm);
	crumb.row.cgroup = keep(trail, row->cgroup);
	crumb.row.dso = keep(trail, row->dso);
	crumb.row.symbol = keep(trail, row->symbol);
	crumb.row.srcline = keep(trail, row->srcline);
	crumb.row.data_dso = keep(trail, row->data_dso);
	crumb.row.data_symbol = keep(trail, row->data_symbol);
	crumb.row.process_name = keep(trail, row->process_name);
	vec_push(&trail->crumbs, crumb);
	return true;
}

static struct crumb *find_crumb(const struct trail *trail, enum crumb_kind kind)
{
	vec_foreach(crumb, &trail->crumbs)
		if (crumb->kind == kind)
			return crumb;
	return NULL;
}

bool trail_zoom_to_kernel(struct trail *trail)
{
	if (find_crumb(trail, CRUMB_KERNEL))
		return false;
	vec_push(&trail->crumbs, { CRUMB_KERNEL, _("kernel"), *trail_position(trail) });
	return true;
}

void trail_set_text(struct trail *trail, const char *text, bool in_code, bool in_tasks)
{
	auto_buffer struct buffer label = { 0 };
	const struct crumb *old = find_crumb(trail, CRUMB_TEXT);
	struct crumb crumb = { CRUMB_TEXT, .position = *trail_position(trail),
			       .text_in_code = in_code, .text_in_tasks = in_tasks };

	if (old)
		vec_remove(&trail->crumbs, (size_t)(old - trail->crumbs.items), 1);
	if (!*text)
		return;
	buffer_add(&label, "/");
	text_clean(&label, text);
	crumb.label = keep(trail, label.bytes);
	crumb.text = keep(trail, text);
	crumb.position.cursor = 0;
	vec_push(&trail->crumbs, crumb);
}

const char *trail_text(const struct trail *trail)
{
	const struct crumb *crumb = find_crumb(trail, CRUMB_TEXT);

	return crumb ? crumb->text : "";
}

bool trail_back(struct trail *trail)
{
	if (trail->crumbs.count == 1)
		return false;
	trail->crumbs.count--;
	return true;
}

void filter_to_row(struct filter *filter, const struct row *row, enum sort_key key)
{
	switch (key) {
	case KEY_COMM:
		filter->comm = row->comm;
		break;
	case KEY_TID:
		filter->thread = row->thread;
		break;
	case KEY_TGID:
		filter->process = row->process;
		break;
	case KEY_SYMBOL:
		filter->symbol = row->symbol;
		__attribute__((fallthrough));
	case KEY_DSO:
		filter->dso = row->dso;
		break;
	case KEY_CPU:
		filter->has_cpu = true;
		filter->cpu = row->cpu;
		break;
	case KEY_CGROUP:
		filter->cgroup = row->cgroup;
		break;
	case KEY_SRCLINE:
		filter->srcline = row->srcline;
		break;
	case KEY_MACHINE:
		filter->has_machine = true;
		filter->machine = row->machine;
		break;
	case KEY_SYMBOL_DADDR:
		filter->data_symbol = row->data_symbol;
		__attribute__((fallthrough));
	case KEY_DSO_DADDR:
		filter->data_dso = row->data_dso;
		break;
	default:
		filter->state = row->state;
		break;
	}
}

void trail_apply(const struct trail *trail, struct filter *filter)
{
	vec_foreach(crumb, &trail->crumbs) {
		filter->kernel_only |= crumb->kind == CRUMB_KERNEL;
		if (crumb->kind == CRUMB_ZOOM)
			filter_to_row(filter, &crumb->row, crumb->key);
		if (crumb->kind == CRUMB_TEXT) {
			filter->text = crumb->text;
			filter->text_in_code = crumb->text_in_code;
			filter->text_in_tasks = crumb->text_in_tasks;
		}
	}
}
