/*
 * A traced wait is reported when it ends, or once it has lasted for ANNOUNCE_AGE. So the waits that
 * were going on at the end of a run come with the records after that end.
 */
#pragma once

#include "record/record.h"

/* Moves a later record to `end`. Returns false if it tells nothing of the time before. */
bool record_clip(struct record *record, uint64_t end);

/* Makes its times count from `start`, and leaves out what lies before. */
void wait_record_shift(struct wait_record *wait, uint64_t start);
