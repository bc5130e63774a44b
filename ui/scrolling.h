/* Moving a cursor among lines, and keeping it in view. */
#pragma once

#include "ui/keys.h"

/* Moves the cursor among `count` lines. Returns false if the action is no movement. */
bool move_cursor(enum action action, int *cursor, int count, int page);

/* Returns the first line to show so that the cursor is in view. */
int scroll_to_cursor(int top, int cursor, int count, int page);
