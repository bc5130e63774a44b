/*
 * Threads over time: a lane for each thread, in which a character says what it did. The lanes span
 * the time window, so a window that is chosen here holds in every other view.
 */
#pragma once

#include "ui/view.h"

extern const struct view lanes_view;
