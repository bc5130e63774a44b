/*
 * Makes records for the BPF programs that were loaded before sampling began. The kernel reports
 * only later ones by itself.
 */
#pragma once

#include "record/record.h"

/* Without CAP_SYS_ADMIN it finds none. */
void synthesize_bpf_programs(struct record_sink sink);
