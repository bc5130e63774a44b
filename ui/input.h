/*
 * Reads keys and mouse events, and acts on them in order. While the screen is catching up with one
 * key, later ones wait in a queue. Those that quit, suspend or redraw do not wait.
 */
#pragma once

#include "ui/state.h"

struct input_event {
	int key; /* as action_for_key() takes it, or 0 for the mouse */
	MEVENT mouse;
};

typedef VEC(struct input_event) input_queue;

/* Reads all that the terminal has, and acts on as much as it can. */
void input_read(struct ui *ui, input_queue *queue);

/* Acts on the queued events, until one has to wait. */
void input_resume(struct ui *ui, input_queue *queue);
