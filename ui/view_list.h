/* The one list of views, from which their keys, their tabs and their help all come. */
#pragma once

#include "ui/view.h"

/* It ends with NULL. The screen starts in the first. */
extern const struct view *const views[];

/* Returns NULL if the key opens none. */
const struct view *view_for_key(int key);

/* Returns the view that lists by a sort key, or else the first. */
const struct view *view_for_level(enum sort_key level);

/* Appends a line of help for each. */
void views_describe(string_vec *lines);
