#include "runtime/v8/framing.h"

#include "base/number.h"

enum {
	LONGEST_BASELINE_PROLOGUE = 32,
	LONGEST_PROLOGUE = 256,
	LONGEST_EPILOGUE = 48,
	MOST_EPILOGUES = 1024,
};

/* Baseline code starts by calling a builtin that makes its frame, and jumps to one to return. */
static void add_baseline_prologue(v8_rule_vec *rules, struct cursor code)
{
	size_t size = v8_size_to_first_call(code);

	v8_rules_add(rules, (struct v8_rule){ .kind = size ? V8_RULE_ON_STACK : V8_RULE_UNKNOWN });
	v8_rules_add(rules, (struct v8_rule){ (uint32_t)(size ? size : code.left) });
}

/* Code that takes over a running loop has none. A regular expression starts by jumping to it. */
static void add_prologue(v8_rule_vec *rules, struct cursor code, bool is_regexp)
{
	static const uint8_t link[] = { 0x55, 0x48, 0x89, 0xe5 }; /* push %rbp; mov %rsp, %rbp */
	const uint8_t *at =
		memmem(code.at, is_regexp ? code.left : MIN(code.left, LONGEST_PROLOGUE), link,
		       sizeof link);

	if (!at)
		return;
	uint32_t offset = (uint32_t)(at - code.at);

	v8_rules_add(rules, (struct v8_rule){ .kind = V8_RULE_ON_STACK });
	if (is_regexp)
		v8_rules_add(rules, (struct v8_rule){ 1 });
	v8_rules_add(rules, (struct v8_rule){ offset, 0, V8_RULE_ON_STACK });
	v8_rules_add(rules, (struct v8_rule){ offset + 1, V8_WORD, V8_RULE_ON_STACK });
	v8_rules_add(rules, (struct v8_rule){ offset + sizeof link });
}

static void add_epilogues(v8_rule_vec *rules, struct cursor code)
{
	static const uint8_t unlink[] = { 0x48, 0x8b, 0xe5, 0x5d }; /* mov %rbp, %rsp; pop %rbp */
	const uint8_t *at = code.at, *end = at + code.left;

	for (size_t i = 0;
	     i < MOST_EPILOGUES && (at = memmem(at, (size_t)(end - at), unlink, sizeof unlink));
	     i++) {
		at += sizeof unlink;
		v8_rules_trace_epilogue(rules,
					cursor_over(at, MIN((size_t)(end - at), LONGEST_EPILOGUE)),
					(uint32_t)(at - code.at));
	}
}

bool v8_framing_read(v8_rule_vec *rules, struct v8_objects *objects,
		     const struct v8_code_head *head)
{
	bool is_baseline = head->kind == V8_CODE_BASELINE;
	size_t size = is_baseline ? MIN(head->size, LONGEST_BASELINE_PROLOGUE) : head->size;
	auto_free uint8_t *bytes = memory_copy(objects->memory, head->start, size);

	if (!bytes)
		return false;
	if (is_baseline) {
		add_baseline_prologue(rules, cursor_over(bytes, size));
	} else {
		add_prologue(rules, cursor_over(bytes, size), head->kind == V8_CODE_REGEXP);
		add_epilogues(rules, cursor_over(bytes, size));
	}
	return true;
}
