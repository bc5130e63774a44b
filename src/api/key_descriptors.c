#include "api/key_descriptors.h"

#include "api/task_names.h"
#include "api/wait_keys.h"
#include "base/i18n.h"
#include "base/text.h"

/* A key that is left out of the switch does not compile. */
#pragma GCC diagnostic error "-Wswitch"
#pragma GCC diagnostic error "-Woverride-init"

static struct key_value comm_value(const struct facts *facts)
{
	return (struct key_value){ .text = facts->comm };
}

static void comm_label(struct buffer *out, const struct facts *facts)
{
	text_clean(out, facts->comm);
}

static void comm_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "comm", facts->comm);
}

static const struct key_descriptor comm_key =
	KEY(.name = "comm", .alias = "command", .title = N_("Command"),
	    .help = N_("the thread's name"), .zoom_word = N_("command "), .group = FACTS_OF_TASK,
	    .flags = KEY_ALWAYS_SEARCHED, .next_level = KEY_SYMBOL, .value = comm_value,
	    .label = comm_label, .members = comm_members);

static struct key_value tid_value(const struct facts *facts)
{
	return (struct key_value){ .number = facts->thread };
}

static void tid_label(struct buffer *out, const struct facts *facts)
{
	label_task(out, facts->comm, facts->tid);
}

static void tid_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "comm", facts->comm);
	key_members_add_number(members, "pid", facts->pid);
	key_members_add_number(members, "tid", facts->tid);
}

static const struct key_descriptor tid_key =
	KEY(.name = "tid", .alias = "pid", .title = N_("Thread"),
	    .help = N_("each thread by itself"), .zoom_word = N_("thread "), .group = FACTS_OF_TASK,
	    .flags = KEY_ALWAYS_SEARCHED, .next_level = KEY_DSO, .value = tid_value,
	    .label = tid_label, .members = tid_members);

static struct key_value tgid_value(const struct facts *facts)
{
	return (struct key_value){ .number = facts->process };
}

static void tgid_label(struct buffer *out, const struct facts *facts)
{
	label_task(out, facts->process_name, facts->pid);
}

static void tgid_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "comm", facts->process_name);
	key_members_add_number(members, "pid", facts->pid);
	key_members_add_number(members, "tgid", facts->pid);
}

static const struct key_descriptor tgid_key =
	KEY(.name = "tgid", .alias = "process", .title = N_("Process"),
	    .help = N_("each process, with all its threads"), .zoom_word = N_("process "),
	    .group = FACTS_OF_TASK, .flags = KEY_ALWAYS_SEARCHED, .next_level = KEY_TID,
	    .value = tgid_value, .label = tgid_label, .members = tgid_members);

static struct key_value dso_value(const struct facts *facts)
{
	return (struct key_value){ .text = facts->dso };
}

static void dso_label(struct buffer *out, const struct facts *facts)
{
	text_clean(out, facts->dso);
}

static void dso_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "dso", facts->dso);
}

static const struct key_descriptor dso_key =
	KEY(.name = "dso", .alias = "dso", .title = N_("Shared object"),
	    .help = N_("the program, library or module"), .zoom_word = NULL,
	    .group = FACTS_OF_FUNCTION, .flags = KEY_ALWAYS_SEARCHED, .next_level = KEY_SYMBOL,
	    .value = dso_value, .label = dso_label, .members = dso_members);

/* A script function's value stays the same when a namesake appears and its label grows. */
static struct key_value symbol_value(const struct facts *facts)
{
	if (facts_are_of_script(facts) && *facts->script.origin)
		return (struct key_value){ facts->script.name, facts->script.origin,
					   facts->language };
	return (struct key_value){ facts->symbol, facts->dso, facts->inlined };
}

static void symbol_label(struct buffer *out, const struct facts *facts)
{
	static const char *const marks[] = { [CODE_USER] = "[.] ",
					     [CODE_KERNEL] = "[k] ",
					     [CODE_JIT] = "[j] ",
					     [CODE_LABEL] = "",
					     [CODE_WORK] = "" };

	buffer_add(out, facts->inlined ? "[i] " : marks[facts->kind]);
	text_clean(out, facts->symbol);
}

static void symbol_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "symbol", symbol_value(facts).text);
	if (facts_are_of_script(facts) && *facts->script.origin)
		key_members_add_text(members, "defined_in", facts->script.origin);
}

static const struct key_descriptor symbol_key =
	KEY(.name = "symbol", .alias = "sym", .title = N_("Symbol"), .help = N_("the function"),
	    .zoom_word = NULL, .group = FACTS_OF_FUNCTION, .flags = KEY_ALWAYS_SEARCHED,
	    .next_level = KEY_TID, .value = symbol_value, .label = symbol_label,
	    .members = symbol_members);

static struct key_value cpu_value(const struct facts *facts)
{
	return (struct key_value){ .number = facts->cpu };
}

static void cpu_label(struct buffer *out, const struct facts *facts)
{
	if (facts->cpu == UNKNOWN_CPU)
		buffer_add(out, UNKNOWN_NAME);
	else
		buffer_printf(out, "%u", facts->cpu);
}

static void cpu_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_number(members, "cpu",
			       facts->cpu == UNKNOWN_CPU ? -1 : (int64_t)facts->cpu);
}

static const struct key_descriptor cpu_key =
	KEY(.name = "cpu", .alias = "cpu", .title = N_("CPU"), .help = N_("the CPU that ran it"),
	    .zoom_word = N_("CPU "), .group = FACTS_OF_CPU, .flags = KEY_PLAIN,
	    .next_level = KEY_SYMBOL, .value = cpu_value, .label = cpu_label,
	    .members = cpu_members);

static struct key_value cgroup_value(const struct facts *facts)
{
	return (struct key_value){ .text = facts->cgroup };
}

static void cgroup_label(struct buffer *out, const struct facts *facts)
{
	text_clean(out, cgroup_name(facts->cgroup).text);
}

static void cgroup_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "cgroup", cgroup_name(facts->cgroup).text);
	key_members_add_text(members, "cgroup_path", facts->cgroup);
}

static const struct key_descriptor cgroup_key =
	KEY(.name = "cgroup", .alias = "cgroup", .title = N_("Cgroup"),
	    .help = N_("the container or systemd unit"), .zoom_word = N_("cgroup "),
	    .group = FACTS_OF_TASK, .flags = KEY_PLAIN, .next_level = KEY_TID,
	    .value = cgroup_value, .label = cgroup_label, .members = cgroup_members);

/* A kernel thread has no command line, and a process may have ended before it was read. */
static const char *command_line_or_name(const struct facts *facts)
{
	return *facts->command_line ? facts->command_line : facts->process_name;
}

static struct key_value cmdline_value(const struct facts *facts)
{
	return (struct key_value){ command_line_or_name(facts), .number = !*facts->command_line };
}

/* As ps spells it. Free it. */
static char *spell_command_line(const struct facts *facts)
{
	const char *text = command_line_or_name(facts);

	return xasprintf(*facts->command_line || *text == '[' ? "%s" : "[%s]", text);
}

static void cmdline_label(struct buffer *out, const struct facts *facts)
{
	auto_free char *text = spell_command_line(facts);

	text_clean(out, text);
}

static void cmdline_members(key_member_vec *members, const struct facts *facts)
{
	auto_free char *text = spell_command_line(facts);

	key_members_add_text(members, "cmdline", text);
}

static const struct key_descriptor cmdline_key =
	KEY(.name = "cmdline", .alias = "cmdline", .title = N_("Command line"),
	    .help = N_("the process's command line"), .zoom_word = NULL, .group = FACTS_OF_TASK,
	    .flags = KEY_ALWAYS_SEARCHED, .next_level = KEY_TID, .value = cmdline_value,
	    .label = cmdline_label, .members = cmdline_members);

static struct key_value state_value(const struct facts *facts)
{
	return (struct key_value){ .number = facts->state };
}

static void state_label(struct buffer *out, const struct facts *facts)
{
	buffer_add(out, _(task_state_name(facts->state)));
}

static void state_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "state", task_state_name(facts->state));
}

static const struct key_descriptor state_key =
	KEY(.name = "state", .alias = "state", .title = N_("State"),
	    .help = N_("for waits: sleeping or preempted"), .zoom_word = NULL,
	    .group = FACTS_OF_TASK, .flags = KEY_FILTERS_ONLY_WAITS, .next_level = KEY_SYMBOL,
	    .value = state_value, .label = state_label, .members = state_members);

static struct key_value machine_value(const struct facts *facts)
{
	return (struct key_value){ .number = (uint32_t)facts->machine };
}

static void machine_label(struct buffer *out, const struct facts *facts)
{
	buffer_add(out, machine_name(facts->machine).text);
}

static void machine_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "machine", machine_name(facts->machine).text);
}

static const struct key_descriptor machine_key =
	KEY(.name = "machine", .alias = "guest", .title = N_("Machine"),
	    .help = N_("the host or a KVM guest"), .zoom_word = NULL, .group = FACTS_OF_TASK,
	    .flags = KEY_PLAIN, .next_level = KEY_SYMBOL, .value = machine_value,
	    .label = machine_label, .members = machine_members);

static struct key_value dso_daddr_value(const struct facts *facts)
{
	return (struct key_value){ .text = facts->data_dso };
}

static void dso_daddr_label(struct buffer *out, const struct facts *facts)
{
	text_clean(out, facts->data_dso);
}

static void dso_daddr_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "dso_daddr", facts->data_dso);
}

static const struct key_descriptor dso_daddr_key =
	KEY(.name = "dso_daddr", .alias = "dso_daddr", .title = N_("Data object"),
	    .help = N_("the mapping that was accessed"), .zoom_word = N_("data in "),
	    .group = FACTS_OF_DATA, .flags = KEY_PLAIN, .next_level = KEY_SYMBOL,
	    .value = dso_daddr_value, .label = dso_daddr_label, .members = dso_daddr_members);

static struct key_value symbol_daddr_value(const struct facts *facts)
{
	return (struct key_value){ facts->data_symbol, facts->data_dso };
}

static void symbol_daddr_label(struct buffer *out, const struct facts *facts)
{
	text_clean(out, facts->data_symbol);
}

static void symbol_daddr_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "symbol_daddr", facts->data_symbol);
}

static const struct key_descriptor symbol_daddr_key =
	KEY(.name = "symbol_daddr", .alias = "sym_daddr", .title = N_("Data symbol"),
	    .help = N_("the variable that was accessed"), .zoom_word = N_("data "),
	    .group = FACTS_OF_DATA, .flags = KEY_PLAIN, .next_level = KEY_SYMBOL,
	    .value = symbol_daddr_value, .label = symbol_daddr_label,
	    .members = symbol_daddr_members);

static struct key_value srcline_value(const struct facts *facts)
{
	return (struct key_value){ text_base_name(facts->srcline), facts->srcline };
}

static void srcline_label(struct buffer *out, const struct facts *facts)
{
	text_clean(out, text_base_name(facts->srcline));
}

static void srcline_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "srcline", text_base_name(facts->srcline));
	key_members_add_text(members, "srcline_path", facts->srcline);
}

static const struct key_descriptor srcline_key =
	KEY(.name = "srcline", .alias = "line", .title = N_("Source line"),
	    .help = N_("the source file and line"), .zoom_word = NULL, .group = FACTS_OF_LINE,
	    .flags = KEY_PLAIN, .next_level = KEY_SYMBOL, .value = srcline_value,
	    .label = srcline_label, .members = srcline_members);

static struct key_value srcfile_value(const struct facts *facts)
{
	const char *path = *facts->srcfile ? facts->srcfile : UNKNOWN_NAME;

	return (struct key_value){ text_base_name(path), path };
}

static void srcfile_label(struct buffer *out, const struct facts *facts)
{
	text_clean(out, srcfile_value(facts).text);
}

static void srcfile_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "srcfile", srcfile_value(facts).text);
	key_members_add_text(members, "srcfile_path", srcfile_value(facts).qualifier);
}

static const struct key_descriptor srcfile_key =
	KEY(.name = "srcfile", .alias = "file", .title = N_("Source file"),
	    .help = N_("the source file"), .zoom_word = NULL, .group = FACTS_OF_LINE,
	    .flags = KEY_PLAIN, .next_level = KEY_SYMBOL, .value = srcfile_value,
	    .label = srcfile_label, .members = srcfile_members);

static struct key_value language_value(const struct facts *facts)
{
	return (struct key_value){ .text = language_name(facts->language) };
}

static void language_label(struct buffer *out, const struct facts *facts)
{
	buffer_add(out, language_name(facts->language));
}

static void language_members(key_member_vec *members, const struct facts *facts)
{
	key_members_add_text(members, "language", language_name(facts->language));
}

static const struct key_descriptor language_key =
	KEY(.name = "language", .alias = "lang", .title = N_("Language"),
	    .help = N_("java, javascript, native, kernel, ..."), .zoom_word = N_("language "),
	    .group = FACTS_OF_FUNCTION, .flags = KEY_PLAIN, .next_level = KEY_SYMBOL,
	    .value = language_value, .label = language_label, .members = language_members);

static struct key_value tier_value(const struct facts *facts)
{
	return (struct key_value){ *facts->tier ? facts->tier : "[none]", NULL,
				   facts->ran_inlined };
}

static void tier_label(struct buffer *out, const struct facts *facts)
{
	buffer_printf(out, "%s%s", tier_value(facts).text,
		      facts->ran_inlined ? _(" (inlined)") : "");
}

static void tier_members(key_member_vec *members, const struct facts *facts)
{
	auto_free char *tier =
		xasprintf("%s%s", tier_value(facts).text, facts->ran_inlined ? " (inlined)" : "");

	key_members_add_text(members, "tier", tier);
}

static const struct key_descriptor tier_key =
	KEY(.name = "tier", .alias = "tier", .title = N_("Tier"),
	    .help = N_("how a runtime ran the function"), .zoom_word = N_("tier "),
	    .group = FACTS_OF_TIER, .flags = KEY_PLAIN, .next_level = KEY_SYMBOL,
	    .value = tier_value, .label = tier_label, .members = tier_members);

const struct key_descriptor *key_descriptor(enum sort_key key)
{
	switch (key) {
	case KEY_COMM:
		return &comm_key;
	case KEY_TID:
		return &tid_key;
	case KEY_TGID:
		return &tgid_key;
	case KEY_DSO:
		return &dso_key;
	case KEY_SYMBOL:
		return &symbol_key;
	case KEY_CPU:
		return &cpu_key;
	case KEY_CGROUP:
		return &cgroup_key;
	case KEY_CMDLINE:
		return &cmdline_key;
	case KEY_STATE:
		return &state_key;
	case KEY_MACHINE:
		return &machine_key;
	case KEY_DSO_DADDR:
		return &dso_daddr_key;
	case KEY_SYMBOL_DADDR:
		return &symbol_daddr_key;
	case KEY_SRCLINE:
		return &srcline_key;
	case KEY_SRCFILE:
		return &srcfile_key;
	case KEY_LANGUAGE:
		return &language_key;
	case KEY_TIER:
		return &tier_key;
	case KEY_REASON:
		return &reason_key;
	case KEY_CALLER:
		return &caller_key;
	case KEY_RESOURCE:
		return &resource_key;
	case KEY_WAKER:
		return &waker_key;
	case KEY_IDLE:
		return &idle_key;
	case KEY_COUNT:
		break;
	}
	abort();
}
