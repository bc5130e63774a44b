#include "api/wait_keys.h"

#include "api/task_names.h"
#include "base/i18n.h"
#include "base/text.h"

const char *wait_reason_name(enum wait_reason reason)
{
	static const char *const names[REASONS] = {
		[REASON_NONE] = "running",        [REASON_LOCK] = "lock",
		[REASON_DISK] = "disk",           [REASON_NETWORK] = "network",
		[REASON_PIPE] = "pipe",           [REASON_POLL] = "poll",
		[REASON_TIMER] = "timer",         [REASON_CHILD] = "child",
		[REASON_FAULT] = "fault",         [REASON_RUNQUEUE] = "runqueue",
		[REASON_THROTTLED] = "throttled", [REASON_OTHER] = "other",
	};

	return names[reason];
}

static struct key_value reason_value(const struct facts *facts)
{
	return (struct key_value){ .text = wait_reason_name(facts->reason) };
}

static void reason_label(struct buffer *out, const struct facts *facts)
{
	buffer_add(out, wait_reason_name(facts->reason));
}

static void reason_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "reason", wait_reason_name(facts->reason));
}

const struct key_descriptor reason_key =
	KEY(.name = "reason", .alias = "reason", .title = N_("Reason"),
	    .help = N_("for waits: lock, disk, network, ..."), .zoom_word = NULL,
	    .group = FACTS_OF_CAUSE, .flags = KEY_FILTERS_ONLY_WAITS, .next_level = KEY_SYMBOL,
	    .value = reason_value, .label = reason_label, .members = reason_members);

static struct key_value caller_value(const struct facts *facts)
{
	return (struct key_value){ facts->caller, facts->caller_dso };
}

static void caller_label(struct buffer *out, const struct facts *facts)
{
	text_clean(out, facts->caller);
}

static void caller_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "caller", facts->caller);
	key_members_add_text(members, "caller_dso", facts->caller_dso);
}

const struct key_descriptor caller_key =
	KEY(.name = "caller", .alias = "caller", .title = N_("Caller"),
	    .help = N_("for waits: the function that tells why"), .zoom_word = NULL,
	    .group = FACTS_OF_CAUSE, .flags = KEY_FILTERS_ONLY_WAITS, .next_level = KEY_SYMBOL,
	    .value = caller_value, .label = caller_label, .members = caller_members);

static struct key_value idle_value(const struct facts *facts)
{
	return (struct key_value){ .number = facts->is_idle };
}

static void idle_label(struct buffer *out, const struct facts *facts)
{
	buffer_add(out, facts->is_idle ? _("yes") : _("no"));
}

static void idle_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_flag(members, "idle", facts->is_idle);
}

const struct key_descriptor idle_key =
	KEY(.name = "idle", .alias = "idle", .title = N_("Idle"),
	    .help = N_("for waits: whether only for work"), .zoom_word = N_("idle "),
	    .group = FACTS_OF_CAUSE, .flags = KEY_FILTERS_ONLY_WAITS, .next_level = KEY_SYMBOL,
	    .value = idle_value, .label = idle_label, .members = idle_members);

static struct key_value resource_value(const struct facts *facts)
{
	return (struct key_value){ .text = facts->resource };
}

static void resource_label(struct buffer *out, const struct facts *facts)
{
	text_clean(out, facts->resource);
}

static void resource_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "resource", facts->resource);
}

const struct key_descriptor resource_key =
	KEY(.name = "resource", .alias = "resource", .title = N_("Resource"),
	    .help = N_("for waits: the lock, file or socket"), .zoom_word = N_("on "),
	    .group = FACTS_OF_WAIT, .flags = KEY_FILTERS_ONLY_WAITS, .next_level = KEY_SYMBOL,
	    .value = resource_value, .label = resource_label, .members = resource_members);

static struct key_value waker_value(const struct facts *facts)
{
	return (struct key_value){ facts->waker.name, facts->waker.symbol, facts->waker.thread };
}

static void waker_label(struct buffer *out, const struct facts *facts)
{
	const struct waker *waker = &facts->waker;

	label_task(out, *waker->name ? waker->name : "[none]", waker->tid > 0 ? waker->tid : -1);
	if (!*waker->symbol)
		return;
	buffer_add(out, _(" in "));
	text_clean(out, waker->symbol);
}

static void waker_members(key_member_vec *members, const struct facts *facts)
{
	const struct waker *waker = &facts->waker;

	key_members_add_text(members, "waker", waker->name);
	key_members_add_number(members, "waker_pid", waker->pid > 0 ? waker->pid : -1);
	key_members_add_number(members, "waker_tid", waker->tid > 0 ? waker->tid : -1);
	key_members_add_text(members, "waker_symbol", waker->symbol);
}

const struct key_descriptor waker_key =
	KEY(.name = "waker", .alias = "waker", .title = N_("Waker"),
	    .help = N_("for waits: who ended them, and where"), .zoom_word = N_("woken by "),
	    .group = FACTS_OF_WAIT, .flags = KEY_FILTERS_ONLY_WAITS, .next_level = KEY_SYMBOL,
	    .value = waker_value, .label = waker_label, .members = waker_members);
