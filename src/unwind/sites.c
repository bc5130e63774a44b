#include "unwind/sites.h"

#include "base/number.h"
#include "base/text.h"
#include "dso/dso_file.h"
#include "dso/dso_jit.h"
#include "dso/dso_load.h"
#include "dso/dso_names.h"

enum {
	MAX_SITES = 256 * 1024,
	MAX_SCAN = 16 * KIB, /* of a function, for its prologue */
	LOOK_AHEAD = 24,
	V8_PROLOGUE_SIZE = 48,
	ENTRY_SIZE = 64, /* of a program's entry point, up to its one call */
};

void sites_init(struct sites *sites, struct dso_set *dsos)
{
	*sites = (struct sites){ .dsos = dsos, .known = INTERNER_OF(struct site) };
}

void sites_deinit(struct sites *sites)
{
	interner_clear(&sites->known);
}

enum frame_phase sites_read_phase(struct sites *sites, struct code code, uint64_t distance,
				  size_t *links)
{
	uint8_t bytes[MAX_SCAN + LOOK_AHEAD];
	size_t at = MIN(distance, MAX_SCAN), size = at + LOOK_AHEAD;

	*links = SIZE_MAX;
	if (!arch.frame_phase ||
	    !dso_read_code(sites->dsos, code.dso, code.offset - distance, bytes, size))
		return FRAME_UNKNOWN;
	*links = arch.count_frame_links(bytes, at);
	if (distance > MAX_SCAN)
		return *links ? FRAME_LINKED : FRAME_UNKNOWN;
	return arch.frame_phase(bytes, size, at);
}

static bool study_go(const struct dso *dso, uint64_t address, const struct abi *abi,
		     struct site *site)
{
	struct go_function function;
	int32_t size;

	if (!dso->go || !go_table_find(dso->go, address, &function))
		return false;
	if (function.outermost) {
		site->rule.kind = RULE_OUTERMOST;
		/* A goroutine's first return address is planted. */
		site->arrival = ARRIVAL_UNCHECKED;
	} else if (!function.switches_stack && go_frame_size(dso->go, &function, address, &size)) {
		site->rule = rule_for_size((uint32_t)size, abi);
		site->rule.linked = size > 0 && !abi->lr;
		site->rule.fp.base = size > 0 ? BASE_LOST : BASE_SAME;
		site->rule.interrupts = text_equal(function.name, "runtime.asyncPreempt") ||
					text_equal(function.name, "runtime.sigpanic");
	}
	return true;
}

static bool study_cfi(const struct dso *dso, uint64_t address, const struct abi *abi,
		      struct site *site)
{
	auto_free Dwarf_Frame *row = dso->cfi ? cfi_row(dso->cfi, address) : NULL;

	if (row)
		site->rule = rule_from_row(row, abi);
	return row;
}

/*
 * Generated code that always has a linked frame, though not by a prologue of its own: HotSpot's
 * interpreter has hundreds of entries, and much of V8's code has a builtin make its frame.
 */
static bool is_linked_elsewhere(const struct jit *jit, const struct code_name *function,
				bool is_return)
{
	if (jit->runtime == RUNTIME_NODE || text_after(function->name, "JS:"))
		return is_return || function->distance > V8_PROLOGUE_SIZE;
	return text_equal(function->name, "Interpreter");
}

/* Without call frame information, the function's own code tells whether it has linked a frame. */
static struct rule infer_rule(struct sites *sites, struct code code, bool is_return,
			      const struct abi *abi)
{
	struct code_name function = dso_name_at(code.dso, code.offset);
	uint8_t next[LOOK_AHEAD];
	size_t links;

	if (is_return && arch.epilogue_size &&
	    dso_read_code(sites->dsos, code.dso, code.offset + 1, next, sizeof next) &&
	    arch.epilogue_size(next, sizeof next)) {
		struct rule rule =
			rule_for_size((uint32_t)arch.epilogue_size(next, sizeof next), abi);

		rule.inferred = true;
		return rule;
	}
	if (function.naming == NAME_UNKNOWN || function.naming == NAME_LOADING)
		return (struct rule){ .kind = function.naming == NAME_UNKNOWN ? RULE_GUESS
									      : RULE_NONE };
	if (code.dso->kind == DSO_JIT && is_linked_elsewhere(code.dso->jit, &function, is_return))
		return rule_for_phase(FRAME_LINKED, abi);
	enum frame_phase phase = sites_read_phase(sites, code, function.distance, &links);

	/* One byte into a call is no place to look for a ret. And a caller has moved its stack. */
	if (is_return)
		phase = links && links != SIZE_MAX ? FRAME_LINKED : FRAME_UNKNOWN;
	return rule_for_phase(phase, abi);
}

static void study_arrival(struct sites *sites, struct code code, struct site *site)
{
	uint8_t bytes[CALL_WINDOW + LOOK_AHEAD];
	int64_t distance = 0;

	if (!arch.call_before || !dso_read_code(sites->dsos, code.dso,
						code.offset + 1 - CALL_WINDOW, bytes, sizeof bytes))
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

/* Returns whether what it found will stay true. */
static bool study_file(struct sites *sites, struct code code, const struct abi *abi,
		       struct site *site)
{
	const struct dso *dso = code.dso;
	uint64_t address;

	if (!elf_layout_address(&dso->layout, code.offset, &address))
		return dso->state == DSO_LOADED;
	if (site->key.is_return)
		study_arrival(sites, code, site);
	/* A signal handler returns to the start of a trampoline, which no call precedes. */
	/* On arm64, its row describes only the frame record; so there the saved context is read. */
	if (site->arrival >= ARRIVAL_SIGNAL_RETURN && !abi->lr &&
	    study_cfi(dso, address + 1, abi, site) && site->rule.interrupts) {
		site->arrival = ARRIVAL_SIGNAL_RETURN;
		return true;
	}
	site->rule =
		site->arrival == ARRIVAL_SIGNAL_RETURN ? rule_for_signal(abi) : (struct rule){ 0 };
	if (site->arrival == ARRIVAL_SIGNAL_RETURN || study_go(dso, address, abi, site) ||
	    study_cfi(dso, address, abi, site))
		return true;
	/* The symbols say where the function starts, and a debug file may bring its row. */
	dso_await_symbols(sites->dsos, code.dso);
	if (study_cfi(dso, address, abi, site))
		return true;
	if (dso->layout.entry &&
	    address - dso->layout.entry < (site->key.is_return ? ENTRY_SIZE : 1))
		site->rule.kind = RULE_OUTERMOST;
	else
		site->rule = infer_rule(sites, code, site->key.is_return, abi);
	return dso->state == DSO_LOADED;
}

/* V8 always keeps frame pointers. HotSpot leaves one in place that skips its compiled frames. */
static struct rule rule_for_unannounced(const struct jit *jit, const struct abi *abi)
{
	if (jit->runtime == RUNTIME_NODE)
		return rule_for_phase(FRAME_LINKED, abi);
	return (struct rule){ .kind = jit->runtime == RUNTIME_JVM ? RULE_NONE : RULE_GUESS };
}

const struct site *sites_study(struct sites *sites, const struct site_key *key, struct dso *dso,
			       const struct abi *abi)
{
	struct code code = { dso, key->offset };
	struct site *site = &sites->passing;
	bool lasting = dso->kind == DSO_JIT && dso_jit_is_settled(code.offset);

	*site = (struct site){ .key = *key };
	if (dso->kind != DSO_JIT)
		lasting = study_file(sites, code, abi, site);
	else
		site->rule = lasting ? infer_rule(sites, code, key->is_return, abi)
				     : rule_for_unannounced(dso->jit, abi);
	if (!lasting)
		return site;
	if (interner_count(&sites->known) == MAX_SITES)
		interner_clear(&sites->known);
	return memcpy(intern_entry(&sites->known, key, sizeof *key), site, sizeof *site);
}
