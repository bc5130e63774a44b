#include "cli/tty.h"

#include "os/descendants.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

static bool is_ours(const struct tty *tty)
{
	return tty->fd >= 0 && tcgetpgrp(tty->fd) == getpgrp();
}

void tty_open(struct tty *tty)
{
	*tty = (struct tty){ open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC) };
	tty->has_modes = is_ours(tty) && tcgetattr(tty->fd, &tty->modes) == 0;
}

/* From the background, a change to the terminal would stop us unless SIGTTOU is blocked. */
static sigset_t block_sigttou(void)
{
	sigset_t stop, old;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &stop, &old);
	return old;
}

static void take_foreground(const struct tty *tty)
{
	sigset_t old = block_sigttou();

	tcsetpgrp(tty->fd, getpgrp());
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

bool tty_lend(struct tty *tty, pid_t group)
{
	if (!is_ours(tty))
		return tty->is_lent;
	tty->has_modes = tcgetattr(tty->fd, &tty->modes) == 0;
	if (tty->was_lent)
		tcsetattr(tty->fd, TCSANOW, &tty->borrowers_modes);
	tty->is_lent = tcsetpgrp(tty->fd, group) == 0;
	return tty->is_lent;
}

void tty_mend_copied_modes(const struct tty *tty, const struct termios *screens)
{
	const tcflag_t chosen = ICANON | ECHO | ECHOE | ECHOK | ECHONL | ECHOCTL | ECHOKE;
	const tcflag_t while_drawing = ISIG | NOFLSH;
	struct termios modes;

	if (!tty->is_lent || tcgetattr(tty->fd, &modes) != 0 || modes.c_iflag != screens->c_iflag ||
	    (modes.c_lflag ^ screens->c_lflag) & ~(chosen | while_drawing))
		return;
	sigset_t old = block_sigttou();

	modes.c_iflag = tty->modes.c_iflag;
	modes.c_cc[VQUIT] = tty->modes.c_cc[VQUIT];
	modes.c_cc[VSUSP] = tty->modes.c_cc[VSUSP];
	modes.c_lflag = (modes.c_lflag & chosen) | (tty->modes.c_lflag & ~chosen);
	tcsetattr(tty->fd, TCSANOW, &modes);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void tty_take_back(struct tty *tty)
{
	if (!tty->is_lent)
		return;
	take_foreground(tty);
	tty->is_lent = false;
	tty->was_lent = tcgetattr(tty->fd, &tty->borrowers_modes) == 0;
	tcsetattr(tty->fd, TCSANOW, &tty->modes);
}

/* In "heattop ... | less" the modes are the pager's. A pager is known by catching Ctrl-Z. */
static bool pipeline_has_pager(void)
{
	CLEANUP(process_vec_free) process_vec processes = { 0 };

	processes_list(&real_host, &processes);
	vec_foreach(process, &processes)
		if (signal_mask_has(process->caught_signals, SIGTSTP) &&
		    getpgid(process->pid) == getpgrp() &&
		    !descends_from(&real_host, process->pid, getpid()) &&
		    !descends_from(&real_host, getpid(), process->pid))
			return true;
	return false;
}

static bool modes_are_equal(const struct termios *a, const struct termios *b)
{
	return a->c_iflag == b->c_iflag && a->c_oflag == b->c_oflag && a->c_cflag == b->c_cflag &&
	       a->c_lflag == b->c_lflag && memcmp(a->c_cc, b->c_cc, sizeof a->c_cc) == 0;
}

void tty_restore(struct tty *tty)
{
	struct termios modes;

	tty_take_back(tty);
	if (!tty->has_modes)
		return;
	pid_t holder = tcgetpgrp(tty->fd);

	/* A command that is a shell takes the terminal for groups of its own. */
	if (holder > 1 && holder != getpgrp() &&
	    (descends_from(&real_host, holder, getpid()) ||
	     (kill(-holder, 0) != 0 && errno == ESRCH)))
		take_foreground(tty);
	if (is_ours(tty) && tcgetattr(tty->fd, &modes) == 0 &&
	    !modes_are_equal(&modes, &tty->modes) && !pipeline_has_pager())
		tcsetattr(tty->fd, TCSANOW, &tty->modes);
}
