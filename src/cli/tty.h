/*
 * The controlling terminal, as the sampled command meets it: which process group has it, and the
 * modes that it had before the command ran. Without such a terminal, these functions do nothing.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <termios.h>

struct tty {
	int fd;               /* or -1 */
	struct termios modes; /* as we found them */
	bool has_modes;       /* not if we began in the background, where they were another job's */

	bool is_lent;
	struct termios borrowers_modes; /* as they were when it was last taken back */
	bool was_lent;
};

void tty_open(struct tty *tty);

/* Makes a process group the foreground one, if ours is that now. */
bool tty_lend(struct tty *tty, pid_t group);
void tty_take_back(struct tty *tty);

/*
 * A password prompt reads the modes, turns off the echo and sets them again. If it has read the
 * screen's, Enter would end no line and Ctrl-C and Ctrl-Z would do nothing. This undoes that, and
 * leaves echo and line editing as the borrower set them.
 */
void tty_mend_copied_modes(const struct tty *tty, const struct termios *screens);

/* Undoes what a command that was cut short has left: its modes, and its hold on the terminal. */
void tty_restore(struct tty *tty);
