/* Other users: their names, and acting with no more than their rights. */
#pragma once

#include "base/vec.h"
#include "os/workers.h"

#include <sys/types.h>

struct user_id {
	uid_t uid;
	gid_t gid;
};

struct own_rights {
	bool given_up;
	VEC(gid_t) groups;
};

/*
 * Has the calling thread access files as that user. It does nothing unless we are root and the user
 * is not. rights_regain() must follow, even after a failure.
 */
bool rights_give_up(struct own_rights *own, struct user_id user);
void rights_regain(struct own_rights *own);

/* The user's name or, without a passwd entry, number. Free it. */
char *user_name(uid_t uid);
/* The same in a job, as a name service can hang. Returns the number if it does. */
char *user_name_aside(struct workers *workers, uid_t uid);
