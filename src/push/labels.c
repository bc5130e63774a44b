#include "push/labels.h"

#include "base/i18n.h"
#include "base/text.h"
#include "push/limits.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static struct push_label *find_label(const label_vec *labels, const char *name)
{
	vec_foreach(label, labels)
		if (text_equal(label->name, name))
			return label;
	return NULL;
}

void labels_set(label_vec *labels, const char *name, const char *value)
{
	struct push_label *label = find_label(labels, name);
	struct buffer clean = { 0 };

	if (!label) {
		vec_push(labels, { xstrdup(name) });
		label = &vec_last(labels);
	}
	text_clean_utf8(&clean, value);
	free(label->value);
	label->value = buffer_take(&clean);
}

void labels_free(label_vec *labels)
{
	vec_foreach(label, labels) {
		free(label->name);
		free(label->value);
	}
	vec_free(labels);
}

static bool take_label(label_vec *labels, const char *word, struct error *error)
{
	const char *sign = strchr(word, '=');

	if (!sign || sign == word || !sign[1])
		return fail_usage(error, _("--label takes NAME=VALUE, as in region=eu, not '%s'"),
				  word);
	auto_free char *name = xstrndup(word, (size_t)(sign - word));
	const char *value = sign + 1;

	if (strlen(name) > MAX_LABEL_NAME || strlen(value) > MAX_LABEL_VALUE)
		return fail_usage(error,
				  _("a label's name may have %d bytes at most, and its value %d"),
				  MAX_LABEL_NAME, MAX_LABEL_VALUE);
	if (!strchr(LETTERS, *name) || name[strspn(name, LETTERS "0123456789")])
		return fail_usage(
			error,
			_("'%s' is no name for a label: use letters, digits and _, and begin with a letter"),
			name);
	if (text_after(name, "__") || text_equal(name, "reason") || text_equal(name, "workload"))
		return fail_usage(error, _("the label %s is reserved; choose another name"), name);
	labels_set(labels, name, value);
	return text_equal(find_label(labels, name)->value, value) ||
	       fail_usage(error, _("the value of the label %s is not printable UTF-8 text"), name);
}

bool labels_parse(label_vec *labels, const string_vec *words, struct error *error)
{
	vec_foreach(word, words)
		if (!take_label(labels, *word, error))
			return false;
	return labels->count <= MAX_USER_LABELS ||
	       fail_usage(error, _("--label can add %d labels at most"), MAX_USER_LABELS);
}

void labels_of_profile(label_vec *labels, const label_vec *users, const char *kind,
		       const char *service)
{
	labels_set(labels, "__name__", kind);
	labels_set(labels, find_label(users, "service_name") ? "workload" : "service_name",
		   service);
	vec_foreach(label, users)
		labels_set(labels, label->name, label->value);
}

/* Scopes of logins, terminals and systemd-run are new each time, and hold unrelated programs. */
static bool is_service(const char *name, const char *cgroup)
{
	if (*name == '/' || text_equal(name, UNKNOWN_NAME))
		return false;
	return !text_ends_with(name, ".scope") ||
	       !(text_after(name, "session-") || text_after(name, "run-") ||
		 text_equal(name, "init.scope") || strstr(cgroup, "/user@"));
}

struct short_name service_of(const char *cgroup, const char *process_name)
{
	struct short_name name = cgroup_name(cgroup);

	if (is_service(name.text, cgroup))
		return name;
	/* The kernel numbers its threads after a slash, as in kworker/3:1. */
	size_t length = strcspn(process_name, "/");

	snprintf(name.text, sizeof name.text, "%s", *process_name ? process_name : UNKNOWN_NAME);
	if (length && length < sizeof name.text)
		name.text[length] = '\0';
	return name;
}
