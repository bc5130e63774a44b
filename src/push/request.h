/*
 * The JSON body of a request to push.v1.PusherService/Push. Each has one profile, because the
 * server may take a part of a batch and give only one status for all of it.
 */
#pragma once

#include "push/labels.h"
#include "push/profiles.h"

/* The profile's ID is made from its contents, so it is the same each time. */
void request_write(struct buffer *out, const struct push_profile *profile, const label_vec *users);
