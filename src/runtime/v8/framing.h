/*
 * Where generated machine code has no frame. It builds one at its start and keeps it until it
 * returns, so it is enough to find its prologue and its epilogues.
 */
#pragma once

#include "runtime/v8/code.h"
#include "runtime/v8/rules.h"

/* `rules` starts empty. */
bool v8_framing_read(v8_rule_vec *rules, struct v8_objects *objects,
		     const struct v8_code_head *head);
