/* Records for the BPF programs that are loaded already. */
#pragma once

#include "record/record.h"

/* Without CAP_SYS_ADMIN there are none. */
void synthesize_bpf_programs(struct record_sink sink);
