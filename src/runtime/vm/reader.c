#include "runtime/vm/reader.h"

#include "base/text.h"

uint64_t vm_symbol(const struct vm_target *target, const char *name)
{
	vec_foreach(symbol, &target->symbols.symbols)
		if (text_equal(symtab_name(&target->symbols, symbol), name))
			return symbol->start + target->bias;
	return 0;
}
