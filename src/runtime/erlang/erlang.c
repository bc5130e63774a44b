/* BEAM, the virtual machine of Erlang and Elixir. */
#include "base/i18n.h"
#include "runtime/runtime.h"

const struct runtime erlang_runtime = {
	.name = "BEAM",
	.symbols = { "enif_make_atom" },
	.remedy = N_("Start erl with +JPperf true."),
	.starts_map_anew = true,
};
