/*
 * Turns the result for one interval into a pprof profile for each service. One that is too large
 * for the server (limits.h) is split into parts, which add up to the whole. The server makes a
 * series of each set of labels on a sample, so samples have none but the reason of a wait.
 */
#pragma once

#include "api/result.h"

struct push_profile {
	char *kind; /* the server's __name__ */
	char *service;
	uint64_t time; /* of its start, since the epoch */
	size_t size;   /* before compression */
	struct buffer gzip;
};

typedef VEC(struct push_profile) profile_vec;

/*
 * Appends the profiles of a query for traces, whose window began at that wall time. The vector is
 * for one interval, in which only one event is the server's CPU time.
 */
void profiles_add(profile_vec *profiles, const struct query *query, const struct result *result,
		  uint64_t time);
void profiles_free(profile_vec *profiles);

#define auto_profiles CLEANUP(profiles_free)
