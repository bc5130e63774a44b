/* The pprof format: a gzipped profile.proto message, encoded without a protobuf library. */
#pragma once

#include "report/contents.h"

void write_pprof(const struct report *report, struct buffer *out);

/* Appends the message without compressing it. A label whose value is empty is left out. */
void pprof_encode(const struct report *report, struct buffer *out);
