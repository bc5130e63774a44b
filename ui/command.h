/* The sampled command beside the screen: its stops, and its turns at the terminal. */
#pragma once

#include "ui/state.h"

/* Looks at the command's state, and lends it the terminal if it has just asked for that. */
void command_tend(struct ui *ui);

/* Returns what to say for as long as the command is held up, or NULL. */
const char *command_remark(const struct ui *ui);

/* Continues a command that is stopped, or else lends it the terminal. */
action_handler attend_to_command;

/* Ctrl-Z stops the command along with heattop, as both are one job to the user. */
void suspend_job(struct ui *ui);
