/*
 * A site is a code address at which a frame has been seen. This caches, for all processes, each
 * site's rule and the kind of call that precedes it. The rule comes from Go's tables, from call
 * frame information or, failing those, from the function's instructions.
 */
#pragma once

#include "base/interner.h"
#include "dso/code.h"
#include "machine/resolve.h"
#include "unwind/instructions.h"
#include "unwind/rule.h"

/* What precedes a return address. */
enum arrival {
	ARRIVAL_UNCHECKED, /* the code cannot be read, or is not bound to use calls */
	ARRIVAL_DIRECT_CALL,
	ARRIVAL_INDIRECT_CALL,
	ARRIVAL_SIGNAL_RETURN,
	ARRIVAL_IMPOSSIBLE, /* no call precedes it, so it is no return address */
};

struct site_key {
	uint64_t offset; /* for a return address, one less than that */
	/* Twice the DSO's id, plus 1 for a return address. Bit-fields would slow each lookup. */
	uint64_t dso_and_return;
};

static inline struct site_key site_key_of(struct code code, bool is_return)
{
	return (struct site_key){ code.offset, 2 * dso_id(code.dso) + is_return };
}

static inline bool site_is_return(const struct site_key *key)
{
	return key->dso_and_return & 1;
}

struct site {
	struct site_key key;
	struct rule rule;
	uint8_t arrival;
	int32_t call_distance; /* of a direct call's target from the return address */
};

/* The offset that a direct call goes to. */
static inline uint64_t site_call_target(const struct site *site)
{
	return site->key.offset + 1 + (uint64_t)(int64_t)site->call_distance;
}

struct sites {
	struct interner known;
	/* Those whose call frame information has led to no caller, or whose symbols were late. */
	struct interner traced;
	struct code_cache code;
	struct site uncached; /* the latest site whose rule may yet change */
};

void sites_init(struct sites *sites);
void sites_deinit(struct sites *sites);

/* The slow path of sites_find(). For both, the site is valid until the next call. */
const struct site *sites_analyse(struct sites *sites, const struct site_key *key, struct dso *dso,
				 const struct abi *abi);

/* NULL if it has yet to be analysed. */
static inline const struct site *sites_find_known(const struct sites *sites, struct code code,
						  bool is_return)
{
	struct site_key key = site_key_of(code, is_return);
	uint32_t id = interner_find(&sites->known, &key, sizeof key);

	return id ? interner_at(&sites->known, id) : NULL;
}

static inline const struct site *sites_find(struct sites *sites, struct code code, bool is_return,
					    const struct abi *abi)
{
	const struct site *site = sites_find_known(sites, code, is_return);
	struct site_key key = site_key_of(code, is_return);

	return site ? site : sites_analyse(sites, &key, code.dso, abi);
}

/* The rule that a file's instructions show, whatever its tables say; or RULE_NONE. */
struct rule sites_trace(struct sites *sites, struct code code, bool is_return,
			const struct abi *abi);

/* Where the call that ends at `caller` goes, with regard to the function that holds `callee`. */
enum lead sites_call_leads_to(struct sites *sites, struct code caller, struct code callee,
			      const struct abi *abi);

/*
 * The phase at `code` if its function starts `distance` before it, and how many frames are linked
 * in between: SIZE_MAX if the code cannot be read.
 */
enum frame_phase sites_read_phase(struct sites *sites, struct code code, uint64_t distance,
				  size_t *links);
