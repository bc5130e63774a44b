/* Dispatches an action: to the view, to its display, or else to the handler for all views. */
#pragma once

#include "ui/state.h"

/* An action that cannot be carried out says why on the last line. */
void perform(struct ui *ui, enum action action);

bool action_may_open_dialog(enum action action);
