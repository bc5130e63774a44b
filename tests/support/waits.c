#include "tests/support/waits.h"

double share_of_sleeps(const json_t *report, const char *comm, const char *pattern)
{
	const char *sleeps = format("comm=%s;.*state=sleeping;", comm);

	return percent(share(report, format("%s.*%s", sleeps, pattern)), share(report, sleeps));
}

/* Some threads sleep between their waits too, and more so on a busy machine. */
static void assert_waits(const json_t *report, const char *comm, const char *pattern)
{
	if (share_of_sleeps(report, comm, pattern) < 25)
		give_up("%s seldom has /%s/ in:\n%s", comm, pattern,
			keep(json_dumps(json_object_get(report, "rows"), 0)));
}

void assert_reasons(const json_t *report)
{
	assert_waits(report, "locker", "reason=lock;.*caller=read_order;");
	assert_waits(report, "holder", "reason=timer;.*caller=hold_order;");
	assert_waits(report, "clerk", "reason=lock;");
	assert_waits(report, "piped", "reason=pipe;");
	assert_waits(report, "client", "reason=network;.*caller=read_reply;");
	assert_waits(report, "server", "reason=poll;");
	assert_waits(report, "backend", "reason=lock;.*caller=lock_row;");
	assert_waits(report, "query", "reason=timer;");
	assert_waits(report, "parent", "reason=child;");
}

void assert_resources_and_wakers(const json_t *report)
{
	assert_waits(report, "locker",
		     "resource=order_lock;.*waker=holder;.*waker_symbol=commit_order;");
	assert_waits(report, "holder", "waker=.timer.;");
	assert_waits(report, "clerk", "resource=/[^;]*/ledger;.*waker=keeper");
	assert_waits(report, "piped", "resource=pipe:.[0-9]+.;.*waker=feeder;.*waker_symbol=feed;");
	assert_waits(report, "client",
		     "resource=127.0.0.1:[0-9]+->127.0.0.1:[0-9]+;.*waker=feeder");
	assert_waits(report, "parent", "resource=pid [0-9]+;");
}
