#include "ui/command.h"

#include "base/i18n.h"
#include "ui/terminal.h"

/* A command that asks again this soon was still reading, and would never let the screen be seen. */
#define SAME_REQUEST SECOND

static void lend_terminal(struct ui *ui)
{
	const struct ui_settings *settings = ui->settings;

	terminal_leave();
	ui->quitting |= settings->lend_terminal(settings->context, terminal_modes());
	terminal_return();
	ui->terminal_regained_at = clock_now();
	ui->command_state = settings->command_state(settings->context);
	ui->refresh.has_news = true;
}

void command_tend(struct ui *ui)
{
	enum command_state state = ui->settings->command_state(ui->settings->context);

	if (state == ui->command_state)
		return;
	ui->command_state = state;
	ui->needs_drawing = true;
	if (state == COMMAND_WANTS_TERMINAL && !ui->quitting &&
	    clock_now() >= ui->terminal_regained_at + SAME_REQUEST)
		lend_terminal(ui);
}

const char *command_remark(const struct ui *ui)
{
	if (ui->command_state == COMMAND_WANTS_TERMINAL)
		return _("The command is stopped, as it needs the terminal. R gives it that.");
	if (ui->command_state == COMMAND_STOPPED)
		return _("The command has been stopped by a signal. R continues it.");
	return NULL;
}

void attend_to_command(struct ui *ui, enum action action)
{
	const struct ui_settings *settings = ui->settings;
	enum command_state state = settings->command_state(settings->context);

	if (state == COMMAND_ABSENT)
		ui_say(ui, _("That key is for a command that heattop has started, while it runs."));
	else if (state == COMMAND_STOPPED)
		settings->suspend_command(settings->context, false);
	else
		lend_terminal(ui);
}

void suspend_job(struct ui *ui)
{
	const struct ui_settings *settings = ui->settings;

	settings->suspend_command(settings->context, true);
	terminal_suspend(true);
	settings->suspend_command(settings->context, false);
	/* It will ask for the terminal again, if it was waiting for it. */
	ui->terminal_regained_at = clock_now();
}
