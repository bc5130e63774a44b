/*
 * The keeper is a small process in the sampled command's process group. It sees the signals that go
 * to the whole group, such as Ctrl-C or the SIGTTIN for reading the terminal from the background,
 * which the command itself may well hide by catching them.
 *
 * It can also stand in for heattop as the command's parent, and adopt the command's orphans. It
 * writes what it sees to a pipe, and then sends heattop SIGCHLD.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct keeper_news {
	enum {
		NEWS_READY,  /* always the first: the command's pid, or a negative errno */
		NEWS_STATUS, /* the command's, as from waitpid(2), if it is the keeper's child */
		NEWS_SIGNAL, /* one that a process has sent */
		NEWS_TERMINAL_SIGNAL, /* one that the terminal has sent */
	} kind;
	int value;
};

struct keeper {
	pid_t heattop;
	pid_t command;  /* or a negative errno, if it could not be forked */
	bool own_group; /* the command leads one; otherwise both stay in heattop's */
	int news;
};

/* Makes the calling process, a child of heattop, the keeper. It dies with heattop. */
__attribute__((noreturn)) void keeper_run(const struct keeper *keeper);
