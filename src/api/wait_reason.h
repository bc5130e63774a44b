/* What threads wait for, and who ends their waits. BPF programs include this file too. */
#pragma once

/* Recordings store these numbers. */
enum wait_reason {
	REASON_NONE, /* the thread runs */
	REASON_LOCK,
	REASON_DISK,
	REASON_NETWORK,
	REASON_PIPE,
	REASON_POLL,
	REASON_TIMER,
	REASON_CHILD,
	REASON_FAULT,
	REASON_RUNQUEUE,
	REASON_THROTTLED,
	REASON_OTHER,
	REASONS
};

/* Recordings store these too. */
enum waker_kind {
	WAKER_UNKNOWN,
	WAKER_THREAD,
	WAKER_INTERRUPT,
	WAKER_TIMER,
	WAKER_KINDS
};

/* How waits are watched. Recordings store these too. */
enum wait_watch {
	WATCH_NONE,
	WATCH_TRACED,
	/* By the kernel's records of context switches, because BPF cannot be used: */
	WATCH_UNPRIVILEGED, /* these have no stacks either */
	WATCH_BPF_FORBIDDEN,
	WATCH_BPF_UNSUPPORTED,
	WATCH_BPF_NOT_BUILT,
	WATCH_RECORDED_SWITCHES, /* the recording does not say why */
	WATCH_KINDS
};
