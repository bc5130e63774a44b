#include "os/user.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

enum {
	MAX_GROUPS = 1024
};

/* The C library's setgroups() would change every thread. */
static bool set_thread_groups(size_t count, const gid_t *groups)
{
#ifdef SYS_setgroups32
	return syscall(SYS_setgroups32, count, groups) == 0;
#else
	return syscall(SYS_setgroups, count, groups) == 0;
#endif
}

static size_t groups_of(struct user_id user, gid_t groups[MAX_GROUPS])
{
	struct passwd entry, *found;
	char strings[4 * KIB];
	int count = MAX_GROUPS;

	if (getpwuid_r(user.uid, &entry, strings, sizeof strings, &found) != 0 || !found ||
	    getgrouplist(entry.pw_name, user.gid, groups, &count) < 0)
		return 0;
	return (size_t)count;
}

bool rights_give_up(struct own_rights *own, struct user_id user)
{
	gid_t groups[MAX_GROUPS];
	int count = getgroups(0, NULL);

	*own = (struct own_rights){ .given_up = geteuid() == 0 && user.uid };
	if (!own->given_up)
		return true;
	vec_extend(&own->groups, count > 0 ? (size_t)count : 0);
	if (getgroups(count, own->groups.items) != count ||
	    !set_thread_groups(groups_of(user, groups), groups))
		return false;
	setfsgid(user.gid);
	setfsuid(user.uid);
	/* Only a second call tells whether the first worked. */
	return (gid_t)setfsgid(user.gid) == user.gid && (uid_t)setfsuid(user.uid) == user.uid;
}

void rights_regain(struct own_rights *own)
{
	if (own->given_up) {
		setfsuid(0);
		setfsgid(getegid());
		set_thread_groups(own->groups.count, own->groups.items);
	}
	vec_free(&own->groups);
}

/* The C library's functions for this would change every thread too. */
static void set_thread_identity(struct user_id user)
{
#ifdef SYS_setresuid32
	syscall(SYS_setresgid32, -1, user.gid, -1);
	syscall(SYS_setresuid32, -1, user.uid, -1);
#else
	syscall(SYS_setresgid, -1, user.gid, -1);
	syscall(SYS_setresuid, -1, user.uid, -1);
#endif
}

void identity_assume(struct own_identity *own, struct user_id user)
{
	*own = (struct own_identity){ getuid() == 0 && geteuid() == 0 && user.uid, getegid() };
	if (own->given_up)
		set_thread_identity(user);
}

void identity_restore(struct own_identity *own)
{
	int problem = errno;

	/* The user comes first, as only root may be able to set the group. */
	if (own->given_up) {
		set_thread_identity((struct user_id){ 0, (gid_t)-1 });
		set_thread_identity((struct user_id){ 0, own->gid });
	}
	errno = problem;
}

char *user_name(uid_t uid)
{
	struct passwd entry, *found = NULL;
	char strings[4096];

	getpwuid_r(uid, &entry, strings, sizeof strings, &found);
	return found ? xstrdup(found->pw_name) : xasprintf("%u", uid);
}

struct name_job {
	struct job job;
	uid_t uid;
	char *name;
};

static void look_up_name(struct job *base)
{
	struct name_job *job = (struct name_job *)base;

	job->name = user_name(job->uid);
}

static void discard_name(struct job *job)
{
	free(((struct name_job *)job)->name);
	free(job);
}

char *user_name_aside(struct workers *workers, uid_t uid)
{
	struct name_job *job =
		xcopy(&(struct name_job){ { look_up_name, discard_name }, uid }, sizeof *job);

	if (!workers_call(workers, &job->job))
		return xasprintf("%u", uid);
	char *name = job->name;

	free(job);
	return name;
}
