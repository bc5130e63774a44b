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

struct own_identity {
	bool given_up;
	gid_t gid;
};

/*
 * Makes that user the calling thread's effective one, which is what the other end of a socket
 * sees. It does nothing unless we are root and the user is not. Restoring keeps errno.
 */
void identity_assume(struct own_identity *own, struct user_id user);
void identity_restore(struct own_identity *own);

/* The user's name or, without a passwd entry, number. Free it. */
char *user_name(uid_t uid);
/* The same in a job, as a name service can hang. Returns the number if it does. */
char *user_name_aside(struct workers *workers, uid_t uid);
