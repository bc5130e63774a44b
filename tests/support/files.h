/* For tests of the files that heattop writes. */
#pragma once

#include "tests/support/reports.h"

/* Records a command that ends at once. */
void make_recording(const char *name);

/* The name, kind, inode, owner, mode and checksum of all that is under a directory. */
const char *state_of(const char *directory);

/* The command must fail with that status and message, and leave the working directory as it was. */
void assert_refused(const char *command, int status, const char *message);

/* Each line must be a whole JSON report. Returns the starts of their spans, as in "0 0.1 0.2". */
const char *interval_starts(const char *lines);
