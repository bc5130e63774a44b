#include "ui/trail.h"

#include "api/task_names.h"
#include "base/i18n.h"
#include "base/text.h"
#include "report/labels.h"

#include <assert.h>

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

static const char *copy_string(struct trail *trail, const char *text)
{
	return text ? arena_string(&trail->strings, text) : NULL;
}

void trail_go(struct trail *trail, struct view_position position, const char *label)
{
	assert(position.view && trail->crumbs.items[0].label);
	if (!label && !vec_last(&trail->crumbs).label)
		trail->crumbs.count--;
	position.focus_dso = copy_string(trail, position.focus_dso);
	position.focus_symbol = copy_string(trail, position.focus_symbol);
	position.focus_origin = copy_string(trail, position.focus_origin);
	vec_push(&trail->crumbs, { .label = copy_string(trail, label), .position = position });
}

/* The crumbs before the latest waker are no longer in force. */
static struct crumb *first_in_force(const struct trail *trail)
{
	struct crumb *crumb = &vec_last(&trail->crumbs);

	while (crumb > trail->crumbs.items && crumb->kind != CRUMB_WAKER)
		crumb--;
	return crumb;
}

#define foreach_in_force(each, trail)                                                           \
	for (struct crumb *each = first_in_force(trail); (each) <= &vec_last(&(trail)->crumbs); \
	     (each)++)

static bool is_zoom(const struct crumb *crumb)
{
	return crumb->kind == CRUMB_ZOOM || crumb->kind == CRUMB_WAKER;
}

/* Returns a label such as "thread redis (7)" or "libc.so.6". */
static const char *zoom_label(struct trail *trail, const struct row *row, enum sort_key key)
{
	const char *word = key_descriptor(key)->zoom_word;
	auto_buffer struct buffer label = { 0 };

	buffer_add(&label, word ? _(word) : "");
	label_key(&label, row, key);
	return arena_string(&trail->strings, buffer_text(&label));
}

bool trail_zoom(struct trail *trail, const struct row *row, enum sort_key key)
{
	struct key_value value = key_descriptor(key)->value(&row->facts);

	foreach_in_force(old, trail)
		if (is_zoom(old) && old->zoom.key == key && key_value_equal(old->zoom.value, value))
			return false;
	vec_push(&trail->crumbs, { CRUMB_ZOOM,
				   zoom_label(trail, row, key),
				   *trail_position(trail),
				   { key, key_value_copy(value, &trail->strings) } });
	return true;
}

bool trail_zoom_to_row(struct trail *trail, const struct row *row)
{
	size_t before = trail->crumbs.count;

	for (size_t i = 0; i < row->keys.count; i++)
		if (trail_zoom(trail, row, row->keys.keys[i]))
			vec_last(&trail->crumbs).is_joined = trail->crumbs.count > before + 1;
	return trail->crumbs.count > before;
}

void trail_follow_waker(struct trail *trail, const struct waker *waker,
			struct view_position position)
{
	auto_buffer struct buffer label = { 0 };

	buffer_add(&label, _(key_descriptor(KEY_TID)->zoom_word));
	label_task(&label, waker->name, waker->tid);
	vec_push(&trail->crumbs, { CRUMB_WAKER,
				   copy_string(trail, label.bytes),
				   position,
				   { KEY_TID, key_descriptor(KEY_TID)->value(&(struct facts){
						      .thread = waker->thread }) } });
}

bool trail_has_waker(const struct trail *trail)
{
	return first_in_force(trail)->kind == CRUMB_WAKER;
}

static struct crumb *find_crumb(const struct trail *trail, enum crumb_kind kind)
{
	foreach_in_force(crumb, trail)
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
	crumb.label = copy_string(trail, label.bytes);
	crumb.text = copy_string(trail, text);
	crumb.position.cursor = 0;
	vec_push(&trail->crumbs, crumb);
}

const char *trail_text(const struct trail *trail)
{
	const struct crumb *crumb = find_crumb(trail, CRUMB_TEXT);

	return crumb ? crumb->text : "";
}

void trail_merge_last(struct trail *trail)
{
	struct view_position position = *trail_position(trail);

	if (!vec_last(&trail->crumbs).label && trail_back(trail))
		*trail_position(trail) = position;
}

bool trail_back(struct trail *trail)
{
	if (trail->crumbs.count == 1)
		return false;
	while (vec_last(&trail->crumbs).is_joined)
		trail->crumbs.count--;
	trail->crumbs.count--;
	return true;
}

void trail_apply(const struct trail *trail, struct filter *filter)
{
	foreach_in_force(crumb, trail) {
		filter->kernel_only |= crumb->kind == CRUMB_KERNEL;
		if (is_zoom(crumb))
			filter_require(filter, crumb->zoom.key, crumb->zoom.value);
		if (crumb->kind == CRUMB_TEXT) {
			filter->text = crumb->text;
			filter->text_in_code = crumb->text_in_code;
			filter->text_in_tasks = crumb->text_in_tasks;
		}
	}
}
