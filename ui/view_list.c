#include "ui/view_list.h"

#include "ui/views/annotation.h"
#include "ui/views/call_tree.h"
#include "ui/views/callers.h"
#include "ui/views/flame.h"
#include "ui/views/lanes.h"
#include "ui/views/lists.h"
#include "ui/views/wakers.h"

const struct view *const views[] = {
	&functions_view, &threads_view, &dsos_view,       &call_tree_view, &flame_view,
	&lanes_view,     &callers_view, &annotation_view, &wakers_view,    NULL,
};

const struct view *view_for_key(int key)
{
	const struct view *const *view = views;

	while (*view && (*view)->key != key)
		view++;
	return *view;
}

const struct view *view_for_level(enum sort_key level)
{
	for (const struct view *const *view = views; *view; view++)
		if ((*view)->level == level)
			return *view;
	return views[0];
}

void views_describe(string_vec *lines)
{
	for (const struct view *const *view = views; *view; view++)
		vec_push(lines, key_help_line((char[]){ (char)(*view)->key, '\0' }, (*view)->help));
}
