#include "unwind/sites.h"

#include "base/number.h"
#include "base/text.h"
#include "runtime/generated.h"
#include "unwind/trace.h"

enum {
	MAX_SITES = 256 * 1024,
	MAX_SCAN = 16 * KIB, /* of a function, for its prologue */
	LOOK_AHEAD = 24,

	ENTRY_SIZE = 64, /* of a program's entry point, up to its one call */
};

void sites_init(struct sites *sites)
{
	*sites = (struct sites){ .known = INTERNER_OF(struct site),
				 .traced = INTERNER_OF(struct site) };
}

void sites_deinit(struct sites *sites)
{
	interner_clear(&sites->known);
	interner_clear(&sites->traced);
	code_cache_deinit(&sites->code);
}

static bool read_code(struct sites *sites, struct code code, int64_t shift, void *bytes,
		      size_t size)
{
	code.offset += (uint64_t)shift;
	return code_cache_read(&sites->code, code, bytes, size);
}

enum frame_phase sites_read_phase(struct sites *sites, struct code code, uint64_t distance,
				  size_t *links)
{
	uint8_t bytes[MAX_SCAN + LOOK_AHEAD];
	size_t at = MIN(distance, MAX_SCAN), size = at + LOOK_AHEAD;

	*links = SIZE_MAX;
	if (!arch.frame_phase || !read_code(sites, code, -(int64_t)distance, bytes, size))
		return FRAME_UNKNOWN;
	*links = arch.count_frame_links(bytes, at);
	if (distance > MAX_SCAN)
		return *links ? FRAME_LINKED : FRAME_UNKNOWN;
	return arch.frame_phase(bytes, size, at);
}

static bool can_trace(const struct dso *dso, const struct abi *abi)
{
	return abi == arch.native && dso_tables(dso)->layout.machine == arch.elf_machine;
}

static struct rule trace_site(struct sites *sites, struct code code, bool is_return,
			      const struct abi *abi)
{
	struct instructions instructions = { &sites->code, code.dso };

	if (!can_trace(code.dso, abi))
		return (struct rule){ .kind = RULE_NONE };
	return trace_rule(&instructions,
			  (struct trace_goal){ code.offset, is_return, function_around(code) });
}

/*
 * Go's runtime moves to the thread's own stack for C, the vDSO and some work of its own, and the
 * frame pointer leads back. But mcall and morestack begin that stack anew and never return, and
 * the goroutine that they have left may by now run elsewhere.
 */
static struct rule rule_for_go_switch(struct sites *sites, struct code code, const char *name,
				      const struct site *site)
{
	struct instructions instructions = { &sites->code, code.dso };
	struct trace_goal goal = { code.offset, site_is_return(&site->key), function_around(code) };
	struct rule rule = trace_stack_switch(&instructions, goal);
	bool has_switched = rule.kind != RULE_SIMPLE || site->arrival == ARRIVAL_INDIRECT_CALL;

	if (has_switched &&
	    (text_equal(name, "runtime.mcall") || text_equal(name, "runtime.morestack")))
		return (struct rule){ .kind = RULE_OUTERMOST };
	return rule;
}

/* Go links each frame of 64-bit code. On arm64, the link lies below the stack pointer. */
static struct rule rule_for_go_frame(const char *name, uint32_t size, const struct abi *abi)
{
	struct rule rule = rule_for_size(size, abi);

	rule.linked = size > 0 && abi == arch.native;
	if (size)
		rule.fp = (struct rule_slot){ -2 * abi->word_size,
					      rule.linked && !abi->lr ? BASE_CFA : BASE_LOST };
	rule.interrupts =
		text_equal(name, "runtime.asyncPreempt") || text_equal(name, "runtime.sigpanic");
	return rule;
}

static bool rule_from_go(struct sites *sites, struct code code, uint64_t address,
			 const struct abi *abi, struct site *site)
{
	const struct go_table *table = dso_tables(code.dso)->go;
	struct go_function function;
	int32_t size;

	if (!table || !go_table_find(table, address, &function))
		return false;
	if (function.outermost) {
		site->rule.kind = RULE_OUTERMOST;
		/* The runtime writes a goroutine's first return address; no call precedes it. */
		site->arrival = ARRIVAL_UNCHECKED;
	} else if (function.switches_stack) {
		if (can_trace(code.dso, abi))
			site->rule = rule_for_go_switch(sites, code, function.name, site);
	} else if (go_frame_size(table, &function, address, &size)) {
		site->rule = rule_for_go_frame(function.name, (uint32_t)size, abi);
	}
	return true;
}

static bool rule_from_cfi(const struct dso_tables *tables, uint64_t address, const struct abi *abi,
			  struct site *site)
{
	auto_free Dwarf_Frame *row = tables->cfi ? cfi_row(tables->cfi, address) : NULL;

	if (row)
		site->rule = rule_from_row(row, address + site_is_return(&site->key), abi);
	return row;
}

/* Without call frame information, the function's own code tells whether it has linked a frame. */
static struct rule infer_rule(struct sites *sites, struct code code, bool is_return,
			      const struct abi *abi)
{
	uint8_t next[LOOK_AHEAD];
	size_t links;

	if (is_return && arch.epilogue_size && read_code(sites, code, 1, next, sizeof next) &&
	    arch.epilogue_size(next, sizeof next)) {
		struct rule rule =
			rule_for_size((uint32_t)arch.epilogue_size(next, sizeof next), abi);

		rule.inferred = true;
		return rule;
	}
	struct code_name function = dso_name_at(code.dso, code.offset);

	if (function.naming == NAME_UNKNOWN || function.naming == NAME_LOADING)
		return (struct rule){ .kind = function.naming == NAME_UNKNOWN ? RULE_GUESS
									      : RULE_NONE };
	if (dso_frame_convention(code.dso, code.offset, is_return) == FRAMES_LINKED)
		return rule_for_phase(FRAME_LINKED, abi);
	enum frame_phase phase = sites_read_phase(sites, code, function.distance, &links);

	/*
	 * The offset is inside a call instruction, so the phase read there is unreliable. A caller
	 * has also moved its stack pointer, so only a linked frame can be followed.
	 */
	if (is_return)
		phase = links && links != SIZE_MAX ? FRAME_LINKED : FRAME_UNKNOWN;
	return rule_for_phase(phase, abi);
}

static void find_arrival(struct sites *sites, struct code code, struct site *site)
{
	uint8_t bytes[CALL_WINDOW + LOOK_AHEAD];
	int64_t distance = 0;

	if (!arch.call_before || !read_code(sites, code, 1 - CALL_WINDOW, bytes, sizeof bytes))
		return;
	enum call_kind call = arch.call_before(bytes, &distance);

	site->call_distance = (int32_t)distance;
	if (arch.returns_from_signal(bytes + CALL_WINDOW, LOOK_AHEAD))
		site->arrival = ARRIVAL_SIGNAL_RETURN;
	else if (call == CALL_NONE)
		site->arrival = ARRIVAL_IMPOSSIBLE;
	else
		site->arrival = call == CALL_DIRECT ? ARRIVAL_DIRECT_CALL : ARRIVAL_INDIRECT_CALL;
}

static bool starts_program_or_thread(struct sites *sites, struct code code, uint64_t address,
				     bool is_return)
{
	uint64_t entry = dso_tables(code.dso)->layout.entry;
	uint8_t bytes[CALL_WINDOW + LOOK_AHEAD];

	if (entry && address - entry < (is_return ? ENTRY_SIZE : 1))
		return true;
	return is_return && arch.starts_thread &&
	       read_code(sites, code, 1 - CALL_WINDOW, bytes, sizeof bytes) &&
	       arch.starts_thread(bytes, LOOK_AHEAD);
}

/* Returns whether the result is final, and so can be cached. */
static bool analyse_file(struct sites *sites, struct code code, const struct abi *abi,
			 struct site *site)
{
	const struct dso_tables *tables = dso_tables(code.dso);
	uint64_t address;

	if (!elf_layout_address(&tables->layout, code.offset, &address))
		return dso_is_complete(code.dso);
	if (site_is_return(&site->key))
		find_arrival(sites, code, site);
	/* A signal handler returns to the start of a trampoline, which no call precedes. */
	/* On arm64, its row describes only the frame record; so there the saved context is read. */
	if (site->arrival >= ARRIVAL_SIGNAL_RETURN && !abi->lr &&
	    rule_from_cfi(tables, address + 1, abi, site) && site->rule.interrupts) {
		site->arrival = ARRIVAL_SIGNAL_RETURN;
		return true;
	}
	site->rule =
		site->arrival == ARRIVAL_SIGNAL_RETURN ? rule_for_signal(abi) : (struct rule){ 0 };
	if (site->arrival == ARRIVAL_SIGNAL_RETURN ||
	    rule_from_go(sites, code, address, abi, site) ||
	    rule_from_cfi(tables, address, abi, site))
		return true;
	/* The symbols say where the function starts, and a debug file may bring its row. */
	dso_await_symbols(code.dso);
	if (rule_from_cfi(tables, address, abi, site))
		return true;
	bool is_return = site_is_return(&site->key);

	if (starts_program_or_thread(sites, code, address, is_return)) {
		site->rule.kind = RULE_OUTERMOST;
		return dso_is_complete(code.dso);
	}
	/* Until its symbols come, which can take long on a busy machine, it counts as stripped. */
	if (dso_name_at(code.dso, code.offset).naming == NAME_LOADING) {
		site->rule = sites_trace(sites, code, is_return, abi);
		return false;
	}
	if (site->arrival != ARRIVAL_IMPOSSIBLE)
		site->rule = trace_site(sites, code, is_return, abi);
	if (site->rule.kind == RULE_SIMPLE)
		return true;
	site->rule = infer_rule(sites, code, is_return, abi);
	return dso_is_complete(code.dso);
}

/* Where small functions do not link their frames, a pattern in the prologue is not enough. */
static struct rule rule_for_announced(struct sites *sites, struct code code, bool is_return,
				      const struct abi *abi)
{
	struct instructions instructions = { &sites->code, code.dso };
	struct effect effect;

	if (!generated_omits_links(code.dso))
		return infer_rule(sites, code, is_return, abi);
	struct trace_goal goal = { code.offset, is_return, function_around(code) };

	if (abi != arch.native || !goal.function.size ||
	    !instruction_at(&instructions, goal.function.start, &effect))
		return (struct rule){ .kind = RULE_GUESS };
	return trace_generated_rule(&instructions, goal);
}

/* For generated code that has not been announced, where only its runtime's convention is known. */
static struct rule rule_for_convention(enum frame_convention convention, const struct abi *abi)
{
	if (convention == FRAMES_LINKED)
		return rule_for_phase(FRAME_LINKED, abi);
	return (struct rule){ .kind = convention == FRAMES_GUESSED ? RULE_GUESS : RULE_NONE };
}

static const struct site *remember(struct interner *table, const struct site *site)
{
	if (interner_count(table) == MAX_SITES)
		interner_clear(table);
	return memcpy(intern_entry(table, &site->key, sizeof site->key), site, sizeof *site);
}

const struct site *sites_analyse(struct sites *sites, const struct site_key *key, struct dso *dso,
				 const struct abi *abi)
{
	struct code code = { dso, key->offset };
	struct site *site = &sites->uncached;
	enum frame_convention convention =
		dso_frame_convention(dso, code.offset, site_is_return(key));
	bool is_final = dso_offset_is_stable(dso, code.offset);

	*site = (struct site){ .key = *key };
	if (convention == FRAMES_BY_TABLES)
		is_final = analyse_file(sites, code, abi, site);
	else
		site->rule = is_final ? rule_for_announced(sites, code, site_is_return(key), abi)
				      : rule_for_convention(convention, abi);
	return is_final ? remember(&sites->known, site) : site;
}

struct rule sites_trace(struct sites *sites, struct code code, bool is_return,
			const struct abi *abi)
{
	struct site site = { .key = site_key_of(code, is_return) };
	uint32_t id = interner_find(&sites->traced, &site.key, sizeof site.key);

	if (id)
		return ((const struct site *)interner_at(&sites->traced, id))->rule;
	site.rule = trace_site(sites, code, is_return, abi);
	return remember(&sites->traced, &site)->rule;
}

enum lead sites_call_leads_to(struct sites *sites, struct code caller, struct code callee,
			      const struct abi *abi)
{
	const struct site *site = sites_find(sites, caller, true, abi);
	struct instructions instructions = { &sites->code, caller.dso };

	if (site->arrival != ARRIVAL_DIRECT_CALL)
		return site->arrival == ARRIVAL_IMPOSSIBLE ? LEADS_ELSEWHERE : LEADS_ANYWHERE;
	return call_leads_to(&instructions, site_call_target(site),
			     caller.dso == callee.dso ? function_around(callee)
						      : (struct extent){ 0 });
}
