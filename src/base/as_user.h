/* Lets root open files with no more than another user's rights. It binds only the calling thread.
 */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

struct user_id {
	uid_t uid;
	gid_t gid;
};

struct own_rights {
	bool given_up;
	VEC(gid_t) groups;
};

/* Does nothing unless we are root and the user is not. Call rights_regain() even after a failure.
 */
bool rights_give_up(struct own_rights *own, struct user_id user);
void rights_regain(struct own_rights *own);
