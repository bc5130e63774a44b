/*
 * The screen. It runs on the main thread and never waits for the engine or for a disk.
 *
 * All parts share one struct ui (state.h). input.h reads keys and hands each to a dialog, to the
 * view or to actions.h. A key that changes what is to be shown sets `stale`, and refresh.h then
 * builds a query and sends it to the screen's own thread (requests.h). Until the result comes,
 * layout.h goes on drawing the last one and further keys wait in a queue, so each acts on what the
 * one before it has led to. Periodic refreshes take the same way, but hold up no key.
 *
 * Each view is one descriptor (view.h) in the views folder, and view_list.h lists them.
 * The trail (trail.h) is the stack of views, zooms and filters that the user has entered.
 */
#pragma once

#include "api/engine.h"
#include "ui/settings.h"

/* Whether standard output is a terminal that can show the screen. */
bool ui_can_run(void);

/* Returns when the user quits, with the terminal as it was. Print the `warnings` afterwards. */
bool ui_run(struct engine *engine, const struct ui_settings *settings, struct buffer *warnings,
	    struct error *error);

/* Restores the terminal's modes without blocking, for another thread that is about to exit. */
void ui_rescue_terminal(void);
