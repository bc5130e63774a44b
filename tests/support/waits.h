/* What tests/programs/waits.c waits for. The tests of this machine and of the guests share it. */
#pragma once

#include "tests/support/reports.h"

#define WITHOUT_BPF "setpriv --bounding-set -bpf,-sys_admin "
#define ALL_WAIT_KEYS "--off-cpu --sort comm,state,reason,idle,resource,waker,caller"

/* Of that thread's sleeps, the percentage in rows that match, as for share(). */
double share_of_sleeps(const json_t *report, const char *comm, const char *pattern);

/* Both take a report on the mode "reasons" by ALL_WAIT_KEYS. The second needs the tracer. */
void assert_reasons(const json_t *report);
void assert_resources_and_wakers(const json_t *report);
